//! Numbers and text as people read them, the same on the page and in the terminal.

use std::{borrow::Cow, fmt::Write};

use crate::{Conditions, Label};

/// What may follow a number, or end a heading. Other letters make a column's cells names, as in "1a" and "2a".
pub const UNITS: [&str; 24] = [
    "%", "mol%", "mol %", "wt%", "°C", "ºC", "K", "h", "min", "s", "M", "mM", "µM", "mL", "µL", "uL", "mg",
    "g", "equiv", "eq", "bar", "rpm", "nm", "V",
];

/// Rounded to three significant figures, or to a whole number where that has more.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 {
        return "0".into();
    }
    if !(1e-4..1e9).contains(&size) {
        return format!("{value:.2e}");
    }
    let decimals = (2.0 - size.log10().floor()).max(0.0) as usize;
    // 99.98 must not read as 100, which may be a ceiling or a target.
    let round_figure = 10f64.powf(size.log10().floor() + 1.0);
    let keeps_short = |decimals: &usize| size < round_figure - 0.5 / 10f64.powi(*decimals as i32);
    let decimals = (decimals..decimals + 3).find(keeps_short).unwrap_or(decimals);
    format!("{value:.decimals$}")
}

/// As in "1 reading" and "3 readings".
pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or_default() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

pub fn duration(seconds: u64) -> String {
    match seconds {
        0..90 => format!("{seconds} s"),
        90..5_400 => format!("{} min", (seconds + 30) / 60),
        5_400..172_800 => format!("{} h", (seconds + 1_800) / 3_600),
        _ => format!("{} days", (seconds + 43_200) / 86_400),
    }
}

/// The lab's clock, as in "60× real time".
pub fn speed(speed: f64) -> String {
    if speed == 1.0 { "Real time".into() } else { format!("{speed}× real time") }
}

/// A detector's gain, as in "10 % high".
pub fn gain(gain: f64) -> String {
    format!("{:.0}\u{a0}% {}", (gain - 1.0).abs() * 100.0, if gain > 1.0 { "high" } else { "low" })
}

/// Each setting in the parameters' order: "52 °C" where the unit tells it from the others, else "Temp_C 52".
pub fn settings(conditions: &Conditions, parameters: &[Label]) -> Vec<String> {
    let units: Vec<_> = parameters.iter().map(|label| named(&label.name, &label.unit).1).collect();
    let setting = |label: &Label| {
        let (name, amount) = setting(conditions, label)?;
        let unit = named(&label.name, &label.unit).1;
        let tells = unit.is_some() && units.iter().filter(|other| **other == unit).count() == 1;
        Some(if tells { amount } else { format!("{name} {amount}") })
    };
    parameters.iter().filter_map(setting).collect()
}

/// As in ("Time", "11 h").
pub fn setting<'a>(conditions: &Conditions, label: &'a Label) -> Option<(&'a str, String)> {
    let ((name, unit), value) = (named(&label.name, &label.unit), conditions.get(&label.name)?);
    Some((name, unit.map_or_else(|| value.to_string(), |unit| format!("{value} {unit}"))))
}

/// As in "yield (%)". A name that gives the unit already stays as it is.
pub fn titled(name: &str, unit: &Option<String>) -> String {
    match (unit, named(name, unit)) {
        (Some(unit), (bare, _)) if bare == name => format!("{name} ({unit})"),
        _ => name.into(),
    }
}

/// A name without the unit that ends it, as in "Yield (%)", "time [min]" or "Yield %", and that unit.
pub fn named<'a>(name: &'a str, declared: &'a Option<String>) -> (&'a str, Option<&'a str>) {
    let split = match name.strip_suffix([')', ']']) {
        Some(open) => open.rsplit_once(['(', '[']),
        None => name
            .rsplit_once(' ')
            .filter(|_| name.ends_with('%'))
            .or(name.strip_suffix('%').map(|bare| (bare, "%"))),
    };
    let is_unit = |unit| declared.as_deref().map_or(UNITS.contains(&unit), |declared| declared == unit);
    match split.map(|(bare, unit)| (bare.trim(), unit.trim())) {
        Some((bare, unit)) if is_unit(unit) => (if bare.is_empty() { name } else { bare }, Some(unit)),
        _ => (name, declared.as_deref()),
    }
}

/// The settings on one line, with long names such as SMILES cut short.
pub fn brief_settings(conditions: &Conditions, parameters: &[Label]) -> String {
    settings(conditions, parameters)
        .iter()
        .map(|setting| excerpt(setting, 30))
        .collect::<Vec<_>>()
        .join(" · ")
}

/// The first `most` characters, with an ellipsis if that is not all.
pub fn excerpt(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    }
}

/// The choice that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, choices: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = excerpt(typed, 100).to_lowercase();
    let scored = choices.map(|choice| (strsim::jaro_winkler(&typed, &choice.to_lowercase()), choice));
    scored
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, choice)| choice)
}

/// Spells out the characters that could reorder nearby text, drive a terminal, or say to a model what a person cannot see.
pub fn inert(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
            || (c.is_control() && !matches!(c, '\n' | '\t'))
    };
    if !text.contains(acts) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) {
            let _ = write!(shown, "[U+{:04X}]", c as u32);
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_figures() {
        let cases = [
            (90.39, "90.4"),
            (100.0, "100"),
            (99.98, "99.98"),
            (0.169341, "0.169"),
            (27122.4, "27122"),
            (-5.471, "-5.47"),
        ];
        for (value, shown) in cases {
            assert_eq!(number(value), shown);
        }
        assert_eq!(number(0.0), "0");
        assert_eq!(number(1.234e-7), "1.23e-7");
    }

    #[test]
    fn controls_are_spelt_out() {
        assert_eq!(inert("a\u{202e}b\u{1b}[2J\nc"), "a[U+202E]b[U+001B][2J\nc");
    }
}
