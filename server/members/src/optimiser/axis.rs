//! One parameter as the model sees it: the values that occur, and how far apart any two are.

use std::collections::BTreeMap;

use atelier_api::{Domain, Value, cell::could_be_smiles};

/// Comparing molecules is quadratic, so with more than this they are only names.
const MOST_MOLECULES: usize = 300;

/// Levels that span this factor are compared by their logarithms.
const LOGARITHMIC_SPAN: f64 = 50.0;

/// The longest run of a SMILES string's characters that counts as a shared part.
const FRAGMENT: usize = 4;

/// The share of two molecules' squared gap that their fragments decide. The rest is for being different.
const BY_FRAGMENTS: f64 = 0.7;

pub(super) struct Axis {
    /// For each point, its value's place among the values.
    pub places: Vec<u32>,
    pub values: usize,
    kind: Kind,
}

enum Kind {
    /// Scaled to run from 0 to 1 over the domain.
    Numbers(Vec<f64>),
    Names,
    /// The gap between each pair.
    Molecules(Vec<f64>),
}

impl Axis {
    /// The points are `known`, which may lie outside the domain, and then `candidates`, as indices into it.
    pub fn new<'a>(
        domain: &Domain,
        known: impl Iterator<Item = &'a Value>,
        candidates: impl Iterator<Item = u32>,
    ) -> Self {
        let (mut values, mut places) = (Vec::<Value>::new(), vec![]);
        let (mut of_index, mut of_stray) = (vec![u32::MAX; domain.size() as usize], BTreeMap::new());
        let known = known.map(|value| domain.index_of(value).ok_or(value));
        for point in known.chain(candidates.map(Ok)) {
            let place = match point {
                Ok(index) => &mut of_index[index as usize],
                Err(stray) => of_stray.entry(stray).or_insert(u32::MAX),
            };
            if *place == u32::MAX {
                *place = values.len() as u32;
                values.push(point.map_or_else(Value::clone, |index| domain.at(index)));
            }
            places.push(*place);
        }
        let kind =
            scaled(domain, &values).map(Kind::Numbers).or_else(|| molecules(&values).map(Kind::Molecules));
        Self { places, values: values.len(), kind: kind.unwrap_or(Kind::Names) }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, Kind::Numbers(_))
    }

    /// Different names are 1 apart, and so are the ends of a range.
    pub fn gap(&self, a: usize, b: usize) -> f64 {
        match &self.kind {
            Kind::Numbers(shares) => (shares[a] - shares[b]).abs(),
            Kind::Names => f64::from(a != b),
            Kind::Molecules(gaps) => gaps[a * self.values + b],
        }
    }
}

fn scaled(domain: &Domain, values: &[Value]) -> Option<Vec<f64>> {
    let (low, high) = (domain.at(0).number()?, domain.at(domain.size() - 1).number()?);
    let numbers: Vec<f64> = values.iter().map(Value::number).collect::<Option<_>>()?;
    let logarithmic = matches!(domain, Domain::Levels(_))
        && high >= LOGARITHMIC_SPAN * low
        && numbers.iter().chain([&low]).all(|number| *number > 0.0);
    let scale = |number: f64| if logarithmic { number.ln() } else { number };
    let span = if high > low { scale(high) - scale(low) } else { low.abs().max(1.0) };
    Some(numbers.into_iter().map(|number| ((scale(number) - scale(low)) / span).clamp(-1e3, 1e3)).collect())
}

/// Molecules that share more fragments are nearer. A word among them, such as "none", shares none.
fn molecules(values: &[Value]) -> Option<Vec<f64>> {
    let count = values.len();
    (3..=MOST_MOLECULES).contains(&count).then_some(())?;
    let texts: Vec<String> = values.iter().map(Value::to_string).collect();
    (texts.iter().filter(|text| could_be_smiles(text)).count() * 4 >= count * 3).then_some(())?;
    let fragments: Vec<Vec<u64>> = texts.iter().map(|text| fragments(text)).collect();
    let mut unlike = vec![0.0; count * count];
    for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let shared = shared(&fragments[a], &fragments[b]);
        let apart = 1.0 - shared as f64 / (fragments[a].len() + fragments[b].len() - shared).max(1) as f64;
        (unlike[a * count + b], unlike[b * count + a]) = (apart, apart);
    }
    let mean = (unlike.iter().sum::<f64>() / (count * (count - 1)) as f64).max(1e-9);
    let gap = |(pair, unlike): (usize, f64)| {
        if pair % (count + 1) == 0 { 0.0 } else { (1.0 - BY_FRAGMENTS + BY_FRAGMENTS * unlike / mean).sqrt() }
    };
    Some(unlike.into_iter().enumerate().map(gap).collect())
}

/// Sorted. Ring numbers are arbitrary, so all count as one.
fn fragments(smiles: &str) -> Vec<u64> {
    let letters: Vec<u8> =
        smiles.bytes().map(|byte| if byte.is_ascii_digit() { b'1' } else { byte }).collect();
    let runs = (1..=FRAGMENT).flat_map(|length| letters.windows(length));
    let mut fragments: Vec<u64> =
        runs.map(|run| run.iter().fold(0, |code, &byte| code << 8 | u64::from(byte))).collect();
    fragments.sort_unstable();
    fragments
}

fn shared(a: &[u64], b: &[u64]) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while let Some((x, y)) = a.get(i).zip(b.get(j)) {
        (i, j, count) = (i + usize::from(x <= y), j + usize::from(y <= x), count + usize::from(x == y));
    }
    count
}
