//! Numbers as spreadsheets write them: with a decimal point or comma, and perhaps in groups of three.

use super::{
    TableError,
    grid::{Column, Grid},
};

/// Larger values would overflow when the statistics square and sum them.
const LARGEST: f64 = 1e100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Convention {
    DecimalPoint,
    DecimalComma,
}

impl Convention {
    /// The convention that the file's cells show. Where it matters and they do not show it, we ask.
    pub fn of<'a>(grid: &Grid, columns: impl Iterator<Item = &'a Column>) -> Result<Self, TableError> {
        let (mut points, mut commas, mut doubt) = (0, 0, None);
        for (row, cell) in columns.flat_map(|column| column.cells.iter().enumerate()) {
            let digits = cell.trim_end_matches('%');
            match (Self::DecimalPoint.parse(digits), Self::DecimalComma.parse(digits)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                // Where commas or tabs part the cells, 1.234 is just what it seems.
                (a, b) if a != b && (grid.delimiter == b';' || cell.contains(',')) => {
                    doubt = doubt.or(Some((row, cell)))
                }
                _ => {}
            }
        }
        match doubt {
            Some((row, cell)) if points + commas == 0 => Err(TableError::new(
                grid.lines[row],
                format!(
                    "“{cell}” could hold a decimal mark or a thousands separator, and no other cell shows which."
                ),
                "Save the table with commas between cells, decimal points, and no thousands separators.",
            )),
            _ if commas > points => Ok(Self::DecimalComma),
            _ => Ok(Self::DecimalPoint),
        }
    }

    /// Each cell's number, if it is one, and "%" if they all end in it.
    pub fn read(self, column: &Column) -> (Vec<Option<f64>>, Option<String>) {
        let percentages =
            column.cells.iter().filter(|cell| cell.ends_with('%')).count() * 2 > column.cells.len();
        let number = |cell: &String| self.parse(if percentages { cell.strip_suffix('%')? } else { cell });
        (column.cells.iter().map(number).collect(), percentages.then(|| "%".into()))
    }

    fn parse(self, cell: &str) -> Option<f64> {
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
