//! Constraints and limits as people write them: `a + 2 * b <= 10`, `yield > 85 %`.

use std::collections::BTreeMap;

use atelier_api::{Bounds, Constraint, Parameter, cell::LARGEST, wording};

/// The problem, and its remedy.
type Flaw = (String, String);

/// Longer signs first. Each says whether the left may be less, equal and more.
const COMPARISONS: [(&str, [bool; 3]); 8] = [
    ("<=", [true, true, false]),
    (">=", [false, true, true]),
    ("==", [false, true, false]),
    ("≤", [true, true, false]),
    ("≥", [false, true, true]),
    ("<", [true, false, false]),
    (">", [false, false, true]),
    ("=", [false, true, false]),
];

fn comparison(text: &str) -> Option<(&str, [bool; 3])> {
    COMPARISONS.into_iter().find_map(|(sign, allows)| Some((text.strip_prefix(sign)?.trim_start(), allows)))
}

fn bounds([less, equal, more]: [bool; 3], bound: f64) -> Bounds {
    // Enough to outweigh the slack that bounds are given for rounding.
    let inset = if equal { 0.0 } else { 1e-8 * bound.abs().max(1.0) };
    Bounds { at_least: (!less).then_some(bound + inset), at_most: (!more).then_some(bound - inset) }
}

fn number(text: &str) -> Option<(f64, &str)> {
    let starts = text.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let length = text.find(|c: char| !c.is_ascii_digit() && !".eE+-".contains(c)).unwrap_or(text.len());
    let longest = (1..=length)
        .rev()
        .filter(|_| starts)
        .find_map(|end| Some((text[..end].parse().ok()?, text[end..].trim_start())));
    longest.filter(|(number, _)| *number <= LARGEST)
}

/// A measure's name, and its bounds.
pub(super) fn limit(text: &str) -> Result<(String, Bounds), Flaw> {
    let parsed = text.find(['<', '>', '≤', '≥']).and_then(|at| {
        let (rest, allows) = comparison(&text[at..])?;
        let (size, unit) = number(rest.trim_start_matches(['-', '−']))?;
        let bound = if rest.starts_with(['-', '−']) { -size } else { size };
        Some((text[..at].trim().to_owned(), bounds(allows, bound)))
            .filter(|(name, _)| !name.is_empty() && matches!(unit.trim(), "" | "%"))
    });
    parsed.ok_or((
        "it is not a measure, a sign and a number".into(),
        "Write it as in \"yield > 85\", with a decimal point.".into(),
    ))
}

pub(super) fn constraint(text: &str, parameters: &[Parameter]) -> Result<Constraint, Flaw> {
    let shape = || {
        (
            "it is not two sums with one sign between them".into(),
            "Write it as in \"a + 2 * b <= 10\" or \"a + b + c = 1\".".into(),
        )
    };
    let (mut weights, mut constant, mut allows) = (BTreeMap::<String, f64>::new(), 0.0, None);
    let mut rest = text.trim();
    loop {
        let side = if allows.is_some() { -1.0 } else { 1.0 };
        let mut weight = if rest.starts_with(['-', '−']) { -side } else { side };
        rest = rest.strip_prefix(['+', '-', '−']).unwrap_or(rest).trim_start();
        // Names come first, since one may start with a digit.
        let factor = number(rest).filter(|_| name(rest, parameters).is_none());
        if let Some((factor, after)) = factor {
            (weight, rest) = (weight * factor, after.strip_prefix(['*', '×']).unwrap_or(after).trim_start());
        }
        match name(rest, parameters) {
            Some((parameter, _)) if !parameter.domain.is_numeric() => {
                return Err((
                    format!("{} is not a number", parameter.label.name),
                    "Use only numeric parameters.".into(),
                ));
            }
            Some((parameter, after)) => {
                *weights.entry(parameter.label.name.clone()).or_default() += weight;
                rest = after;
            }
            None if rest.starts_with(char::is_alphabetic) => return Err(unknown(rest, parameters)),
            None => constant += factor.map(|_| weight).ok_or_else(shape)?,
        }
        match comparison(rest) {
            _ if rest.is_empty() => break,
            Some((after, sign)) if allows.is_none() => (rest, allows) = (after, Some(sign)),
            None if rest.starts_with(['+', '-', '−']) => {}
            _ => return Err(shape()),
        }
    }
    weights.retain(|_, weight| *weight != 0.0);
    let allows = allows.filter(|_| !weights.is_empty()).ok_or_else(shape)?;
    Ok(Constraint { text: text.trim().into(), weights, bounds: bounds(allows, -constant) })
}

/// The longest that fits, since names may hold spaces and signs. Letter case counts only where it tells two apart.
fn name<'a, 'b>(text: &'a str, parameters: &'b [Parameter]) -> Option<(&'b Parameter, &'a str)> {
    let fits = parameters.iter().filter_map(|parameter| {
        let name = &parameter.label.name;
        let (written, rest) = text.split_at_checked(name.len())?;
        let is_whole = !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        (is_whole && written.eq_ignore_ascii_case(name)).then_some((
            (name.len(), written == name),
            parameter,
            rest.trim_start(),
        ))
    });
    fits.max_by_key(|fit| fit.0).map(|(_, parameter, rest)| (parameter, rest))
}

fn unknown(text: &str, parameters: &[Parameter]) -> Flaw {
    let typed = text.split(['+', '-', '<', '>', '=', '*', '≤', '≥']).next().unwrap_or(text).trim();
    let names = || parameters.iter().map(|parameter| parameter.label.name.as_str());
    let remedy = match wording::nearest(typed, names()) {
        Some(near) => format!("Did you mean “{near}”?"),
        None => format!(
            "Use {}. A limit on a measure goes in `objective.limits`.",
            names().collect::<Vec<_>>().join(", ")
        ),
    };
    (format!("“{typed}” is no parameter"), remedy)
}
