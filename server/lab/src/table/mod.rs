//! People's tables: past results, a lab's hidden truth, and run sheets that come back filled in.

mod columns;
mod grid;
mod numbers;
mod preview;
pub mod sheet;
#[cfg(test)]
mod tests;
mod workbook;

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{Domain, Label, Parameter, Space, Value, cell::Cell};
pub use columns::{Columns, Roles};
pub use preview::{default_step, mixture, observed, preview};

pub const MAX_BYTES: usize = 16 << 20;
const MAX_ROWS: usize = 100_000;
pub const MAX_PARAMETERS: usize = 64;

/// A table that a simulated lab answers from.
#[derive(Debug, PartialEq)]
pub struct Table {
    pub space: Space,
    /// For each of the space's rows, its replicates in the file's order. Each holds every measure.
    pub results: Vec<Vec<Vec<f64>>>,
    /// As the file spells them, with the objective first.
    pub measures: Vec<Label>,
    pub notes: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct TableError {
    pub line: Option<u64>,
    pub problem: String,
    pub remedy: String,
}

impl TableError {
    fn new(line: impl Into<Option<u64>>, problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { line: line.into(), problem: problem.into(), remedy: remedy.into() }
    }

    fn too_large() -> Self {
        let problem = format!("The table is larger than {} MB.", MAX_BYTES >> 20);
        Self::new(None, problem, "Remove rows or columns that the goal does not need.")
    }

    fn not_text() -> Self {
        Self::new(
            None,
            "It is not UTF-8 text, or an xlsx workbook.",
            "In a spreadsheet, save it as xlsx or as “CSV UTF-8”.",
        )
    }
}

/// A file as delimited text, and a note if it is only one of a workbook's sheets.
pub fn text_of(name: &str, bytes: &[u8]) -> Result<(String, Option<String>), TableError> {
    if bytes.len() > MAX_BYTES {
        return Err(TableError::too_large());
    }
    if [".xlsx", ".xlsm"].iter().any(|end| name.to_lowercase().ends_with(end)) {
        return workbook::as_text(bytes);
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok((text.into_owned(), None)),
        _ => Err(TableError::not_text()),
    }
}

pub fn read(text: &str, roles: Roles) -> Result<Table, TableError> {
    let Columns { parameters: columns, measures, lines, notes } = Columns::read(text, roles)?;
    let mut rows = vec![(vec![], vec![]); lines.len()];
    for results in &measures {
        for (row, cell) in results.cells.iter().enumerate() {
            let Cell::Exact(value) = cell else {
                let problem = grid::not_a_number(&results.label.name, &results.written[row]);
                let remedy = "A simulated lab must answer for every row. Give this one a numeric result, or remove it.";
                return Err(TableError::new(lines[row], problem, remedy));
            };
            rows[row].1.push(*value);
        }
    }
    let mut parameters = vec![];
    for (label, settings) in columns {
        let levels: Vec<Value> = settings.iter().collect::<BTreeSet<_>>().into_iter().cloned().collect();
        for (row, setting) in rows.iter_mut().zip(&settings) {
            row.0.push(levels.partition_point(|level| level < setting) as u32);
        }
        parameters.push(Parameter { label, domain: Domain::Levels(levels) });
    }
    // Sorting also keeps the file's order, which may follow the results, from reaching the members.
    let mut by_row = BTreeMap::<Vec<u32>, Vec<Vec<f64>>>::new();
    rows.into_iter().for_each(|(row, values)| by_row.entry(row).or_default().push(values));
    let (rows, results) = by_row.into_iter().unzip();
    let space = Space { parameters, constraints: vec![], rows: Some(rows) };
    Ok(Table { space, results, measures: measures.into_iter().map(|results| results.label).collect(), notes })
}
