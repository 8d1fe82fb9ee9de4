//! The Analyst's arithmetic: gains, means, noise, the ranking and the winner's interval.

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{
    CERTIFIED_VALUE, Conditions, Confirmation, Correction, Detector, GAIN_TOLERANCE, Measured, Objective,
    Others, Purpose, Reading, Space,
};
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

/// A mean is ranked this many standard errors below itself, so that one lucky reading does not lead.
pub const CAUTION: f64 = 1.645;

/// How many conditions an analysis lists. Their replicates give the winner's interval its noise.
pub const RANKED: usize = 5;

/// A sample's reading, and the gain that it is divided by.
#[derive(Clone, Copy)]
pub struct Corrected<'a> {
    pub reading: &'a Reading,
    pub conditions: &'a Conditions,
    gain: f64,
}

impl Corrected<'_> {
    pub fn value(self) -> f64 {
        self.reading.value / self.gain
    }

    pub fn others(self) -> Others {
        self.reading.others.iter().map(|(name, value)| (name.clone(), value / self.gain)).collect()
    }
}

/// The readings of one set of conditions. It is never empty.
pub struct Group<'a>(Vec<Corrected<'a>>);

impl Group<'_> {
    pub fn measured(&self) -> Measured {
        Measured {
            conditions: self.0[0].conditions.clone(),
            value: self.mean(),
            others: self.others(),
            readings: self.0.iter().map(|one| one.reading.id).collect(),
        }
    }

    /// Bounds that agree show nothing of the noise.
    fn is_exact(&self) -> bool {
        !self.0.iter().any(|one| one.reading.is_inexact())
    }

    fn mean(&self) -> f64 {
        mean(self.0.iter().map(|one| one.value())).unwrap_or_default()
    }

    fn others(&self) -> Others {
        let of = |name| mean(self.0.iter().filter_map(|one| Some(one.reading.others.get(name)? / one.gain)));
        let names: BTreeSet<&String> = self.0.iter().flat_map(|one| one.reading.others.keys()).collect();
        names.into_iter().filter_map(|name| Some((name.clone(), of(name)?))).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Noise {
    pub deviation: f64,
    pub freedom: usize,
}

/// How the detector has read the standard, as a share of its certified value.
pub fn measured_gain(readings: &[&Reading], detector: Detector) -> Option<f64> {
    let standards =
        readings.iter().filter(|reading| reading.detector == Some(detector) && reading.conditions.is_none());
    mean(standards.map(|standard| standard.value)).map(|read| read / CERTIFIED_VALUE)
}

pub fn corrections(readings: &[&Reading]) -> Vec<Correction> {
    let correction = |detector| {
        let gain = measured_gain(readings, detector).filter(|gain| (gain - 1.0).abs() > GAIN_TOLERANCE)?;
        let affected = readings
            .iter()
            .filter(|reading| reading.detector == Some(detector) && reading.conditions.is_some());
        Some(Correction { detector, gain, readings: affected.count() as u32 })
    };
    Detector::BOTH.into_iter().filter_map(correction).collect()
}

pub fn gain_of(detector: Option<Detector>, corrections: &[Correction]) -> f64 {
    corrections
        .iter()
        .find(|correction| Some(correction.detector) == detector)
        .map_or(1.0, |correction| correction.gain)
}

/// The samples' readings. A table's value that comes up again is no replicate, and is left out.
pub fn corrected<'a>(readings: &[&'a Reading], corrections: &[Correction]) -> Vec<Corrected<'a>> {
    let mut seen = BTreeSet::new();
    let samples = readings.iter().filter_map(|&reading| {
        Some(Corrected {
            reading,
            conditions: reading.conditions.as_ref()?,
            gain: gain_of(reading.detector, corrections),
        })
    });
    samples
        .filter(|one| one.reading.stored.is_none_or(|stored| seen.insert((one.conditions, stored))))
        .collect()
}

/// Those that choose the winner, and the confirmations since the last search, which play no part in that.
pub fn hold_out<'a>(readings: &[Corrected<'a>]) -> (Vec<Corrected<'a>>, Vec<Corrected<'a>>) {
    let searched =
        readings.iter().rfind(|one| one.reading.purpose == Purpose::Search).map(|one| one.reading.id);
    readings
        .iter()
        .partition(|one| one.reading.purpose != Purpose::Confirmation || Some(one.reading.id) < searched)
}

pub fn groups<'a>(readings: &[Corrected<'a>]) -> Vec<Group<'a>> {
    let mut groups = BTreeMap::<&Conditions, Vec<_>>::new();
    readings.iter().for_each(|one| groups.entry(one.conditions).or_default().push(*one));
    groups.into_values().map(Group).collect()
}

/// Pooled over the groups that have replicates.
pub fn noise<'a>(groups: impl IntoIterator<Item = &'a Group<'a>>) -> Option<Noise> {
    let (mut squares, mut freedom) = (0.0, 0);
    for group in groups.into_iter().filter(|group| group.is_exact()) {
        let mean = group.mean();
        squares += group.0.iter().map(|one| (one.value() - mean).powi(2)).sum::<f64>();
        freedom += group.0.len() - 1;
    }
    (freedom > 0).then(|| Noise { deviation: (squares / freedom as f64).sqrt(), freedom })
}

/// Best first. Those outside the limits come last, and of equals the earlier stays first.
pub fn ranked<'a>(
    groups: Vec<Group<'a>>,
    noise: Option<Noise>,
    objective: &Objective,
    space: &Space,
) -> Vec<Group<'a>> {
    let scored = groups.into_iter().map(|group| {
        let error = noise.map_or(0.0, |noise| noise.deviation) / (group.0.len() as f64).sqrt();
        let admitted = objective.admits(&group.others()) && space.allows(group.0[0].conditions);
        (admitted, objective.merit(group.mean()) - CAUTION * error, group)
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by(|a, b| {
        b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then(a.2.0[0].reading.id.cmp(&b.2.0[0].reading.id))
    });
    scored.into_iter().map(|(.., group)| group).collect()
}

/// Student's interval for the mean of the winner's held-out readings.
pub fn confirmation(ranked: &[Group], held_out: &[Corrected]) -> Option<Confirmation> {
    let winner = ranked.first()?.0[0].conditions;
    let repeats = groups(held_out).into_iter().find(|group| group.0[0].conditions == winner)?;
    let Measured { value, others, readings, .. } = repeats.measured();
    let noise = noise(ranked.iter().take(RANKED).chain([&repeats]))
        .filter(|noise| noise.deviation > 0.0 && repeats.is_exact());
    let interval = noise.and_then(|Noise { deviation, freedom }| {
        let t = StudentsT::new(0.0, 1.0, freedom as f64).ok()?.inverse_cdf(0.975);
        let half = t * deviation / (readings.len() as f64).sqrt();
        Some([value - half, value + half])
    });
    Some(Confirmation { value, others, readings, interval })
}

/// How many of the sorted values lie beyond each end of the median's 95 % interval. None if too few give one.
pub fn ranks_beyond_median(count: usize) -> Option<usize> {
    let below = Binomial::new(0.5, count as u64).ok()?;
    (0..count).take_while(|&ranks| below.cdf(ranks as u64) <= 0.025).last()
}

/// Taken about the first value, so that equal values give exactly that value back.
fn mean(mut values: impl Iterator<Item = f64>) -> Option<f64> {
    let first = values.next()?;
    let (excess, count) =
        values.fold((0.0, 1.0), |(excess, count), value| (excess + (value - first), count + 1.0));
    Some(first + excess / count)
}
