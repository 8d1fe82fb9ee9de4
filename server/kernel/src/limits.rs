//! The stated limits, and the checks on people's words.

use crate::Refusal;

pub const NAME_CHARS: usize = 60;
pub const UNIT_CHARS: usize = 20;
pub const TITLE_CHARS: usize = 200;
pub const CLAIM_CHARS: usize = 500;
pub const TEXT_CHARS: usize = 20_000;
pub const FILE_BYTES: usize = 8 << 20;
/// Inputs, sources, evidence or prerequisites that one act may name.
pub const REFERENCES: usize = 50;
pub const MEMBERS: usize = 5_000;
pub const OPEN_TASKS: usize = 2_000;
pub const VERSIONS_OF_AN_ARTIFACT: u32 = 50;
pub const BATCH: u32 = 96;
pub const EXPERIMENTS: u32 = 2_000;
/// Lab seconds for each real second.
pub const SPEED: f64 = 1e9;
/// Vials or millilitres, at the start or in one restock.
pub const MOST_STOCK: f64 = 1e6;

/// Text that must say something, on one line.
pub fn line(field: &'static str, text: &str, most: usize) -> Result<String, Refusal> {
    let line = prose(field, text, most)?.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(line)
}

/// Text that must say something. It is kept exactly as it was written.
pub fn prose(field: &'static str, text: &str, most: usize) -> Result<String, Refusal> {
    if text.trim().is_empty() {
        return Err(Refusal::Blank { field });
    }
    optional(field, text, most)
}

pub fn optional(field: &'static str, text: &str, most: usize) -> Result<String, Refusal> {
    if text.chars().nth(most).is_some() {
        return Err(Refusal::TooMany { what: format!("characters in `{field}`"), most });
    }
    Ok(text.into())
}

pub(crate) fn at_most(what: &str, count: usize, most: usize) -> Result<(), Refusal> {
    if count > most {
        return Err(Refusal::TooMany { what: what.into(), most });
    }
    Ok(())
}

pub fn speed(speed: f64) -> Result<f64, Refusal> {
    if !(1.0..=SPEED).contains(&speed) {
        return Err(Refusal::invalid(
            format!("A speed of {speed} is out of range."),
            "Use 1 for real time, or more.",
        ));
    }
    Ok(speed)
}
