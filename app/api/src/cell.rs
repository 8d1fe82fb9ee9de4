//! What people type into a cell: numbers in either convention, bounds, and words for no result.

use crate::Lack;

/// Larger values would overflow when the statistics square and sum them.
pub const LARGEST: f64 = 1e100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    DecimalPoint,
    DecimalComma,
}

/// A cell that should hold a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Exact(f64),
    /// As in `<5`.
    Bound(f64),
    Lacking(Lack),
}

/// Without a bound's sign and a per cent sign.
pub fn digits(cell: &str) -> &str {
    cell.trim().trim_start_matches(['<', '>', '≤', '≥', '=']).trim_end_matches('%').trim()
}

/// A bound's sign, as one character.
pub fn sign(bound: &str) -> char {
    match (bound.contains(['<', '≤']), bound.contains(['=', '≤', '≥'])) {
        (true, false) => '<',
        (true, true) => '≤',
        (false, false) => '>',
        (false, true) => '≥',
    }
}

pub fn same_name(a: &str, b: &str) -> bool {
    folded(a) == folded(b)
}

/// A name's words, without its letter case and spacing.
pub fn folded(name: &str) -> Vec<String> {
    name.split_whitespace().map(str::to_lowercase).collect()
}

/// Whether it could be a molecule, in which letter case carries meaning.
pub fn could_be_smiles(text: &str) -> bool {
    let outside_brackets = text.split('[').map(|part| part.rsplit(']').next().unwrap_or(part));
    let atoms = outside_brackets.collect::<String>().replace("Cl", "C").replace("Br", "B");
    atoms.chars().all(|c| c.is_ascii_digit() || "BCNOPSFIbcnops()=#-+./\\@%:*".contains(c))
}

impl Convention {
    /// For a cell with no others to go by. None if its comma could be either mark.
    pub fn of_one(cell: &str) -> Option<Self> {
        match [Self::DecimalPoint, Self::DecimalComma].map(|convention| convention.parse(digits(cell))) {
            [None, Some(_)] => Some(Self::DecimalComma),
            [Some(_), Some(_)] if cell.contains(',') => None,
            _ => Some(Self::DecimalPoint),
        }
    }

    pub fn result(self, cell: &str) -> Option<Cell> {
        Some(match cell.trim().to_lowercase().as_str() {
            "" | "pending" | "tbd" | "running" => Cell::Lacking(Lack::Pending),
            "skipped" | "skip" => Cell::Lacking(Lack::Skipped),
            "failed" | "fail" => Cell::Lacking(Lack::Failed),
            cell if cell.starts_with(['<', '>', '≤', '≥']) => Cell::Bound(self.parse(digits(cell))?),
            cell => Cell::Exact(self.parse(cell.trim_end_matches('%'))?),
        })
    }

    pub fn parse(self, cell: &str) -> Option<f64> {
        let (mark, separator) = match self {
            Self::DecimalPoint => ('.', ','),
            Self::DecimalComma => (',', '.'),
        };
        let cell = cell.trim();
        let unsigned = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
            return None;
        }
        let (whole, fraction) = unsigned.split_at(unsigned.find([mark, 'e', 'E']).unwrap_or(unsigned.len()));
        let groups: Vec<&str> = whole.split([separator, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        let well_grouped = match groups.as_slice() {
            [first, rest @ ..] if !rest.is_empty() => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && rest.iter().all(|group| group.len() == 3)
            }
            _ => true,
        };
        if !well_grouped || fraction.contains(separator) {
            return None;
        }
        let size: f64 = (groups.concat() + &fraction.replace(mark, ".")).parse().ok()?;
        (size <= LARGEST).then_some(if cell.starts_with(['-', '−']) { -size } else { size })
    }
}
