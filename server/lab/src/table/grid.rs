//! Finding the header and the cells in a delimited file.

use std::collections::BTreeSet;

use atelier_api::{cell::same_name, wording};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::{MAX_BYTES, MAX_PARAMETERS, MAX_ROWS, TableError};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// How far down the header may be, below titles and notes.
const HEADER_WITHIN: usize = 30;

pub(super) const MAX_COLUMNS: usize = 1_000;
const MAX_CELL_CHARS: usize = 2_000;
const SUMMARY_ROWS: usize = 5;
const SUMMARIES: [&str; 8] = ["total", "grand total", "subtotal", "sum", "average", "avg", "mean", "median"];

pub(super) struct Grid {
    pub delimiter: u8,
    pub header_line: u64,
    pub columns: Vec<Column>,
    /// The file's line for each row.
    pub lines: Vec<u64>,
}

pub(super) struct Column {
    pub name: String,
    pub cells: Vec<String>,
}

/// A row that holds something, and the line on which it starts.
type Record = (u64, StringRecord);

impl Grid {
    pub fn read(text: &str, measure: Option<&str>) -> Result<Self, TableError> {
        if text.len() > MAX_BYTES {
            return Err(TableError::too_large());
        }
        if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            return Err(TableError::not_text());
        }
        let text = text.trim_start_matches('\u{feff}');
        let Some((delimiter, (header_line, header))) = find_header(text, measure) else {
            return Err(TableError::new(
                None,
                "The table is empty.",
                "Give it a header row and a row for each experiment.",
            ));
        };
        if header.len() > MAX_COLUMNS {
            let problem = format!("The table has more than {MAX_COLUMNS} columns.");
            return Err(TableError::new(header_line, problem, "Remove those that are not needed."));
        }
        let columns = header.iter().map(|name| Column { name: name.into(), cells: vec![] }).collect();
        let mut grid = Self { delimiter, header_line, columns, lines: vec![] };
        measure.map(|measure| grid.find(measure, "objective.measure")).transpose()?;
        for record in records(text, delimiter).filter(|(line, row)| *line > header_line && *row != header) {
            grid.push(record)?;
        }
        if grid.lines.is_empty() {
            return Err(TableError::new(
                header_line,
                "No rows follow the header.",
                "Add a row for each experiment.",
            ));
        }
        grid.columns
            .retain(|column| !column.name.is_empty() || column.cells.iter().any(|cell| !cell.is_empty()));
        // pandas and R write their row numbers as a first column with no name.
        let numbers_the_rows = |column: &Column| {
            let numbers: Option<BTreeSet<u64>> = column.cells.iter().map(|cell| cell.parse().ok()).collect();
            column.name.is_empty() && numbers.is_some_and(|numbers| numbers.len() == column.cells.len())
        };
        if grid.columns.first().is_some_and(numbers_the_rows) {
            grid.columns.remove(0);
        }
        Ok(grid)
    }

    fn push(&mut self, (line, row): Record) -> Result<(), TableError> {
        let width = self.columns.len();
        if self.lines.len() == MAX_ROWS {
            return Err(TableError::new(
                line,
                format!("The table has more than {MAX_ROWS} rows."),
                "Use a part of it.",
            ));
        }
        // Short rows are filled out, so the cells can outnumber the bytes.
        if width * self.lines.len() > MAX_BYTES {
            return Err(TableError::too_large());
        }
        if row.iter().any(|cell| cell.len() > MAX_CELL_CHARS) {
            let problem = format!("A cell is longer than {MAX_CELL_CHARS} characters.");
            return Err(TableError::new(line, problem, "Look for a quotation mark that is never closed."));
        }
        let named =
            self.columns.iter().rposition(|column| !column.name.is_empty()).map_or(0, |last| last + 1);
        if row.len() < named || row.iter().skip(width).any(|cell| !cell.is_empty()) {
            let problem =
                format!("The row has {}, and the header has {named}.", wording::count(row.len(), "cell"));
            let remedy =
                "Give it one cell for each column, quoting any that holds the separator, or remove it.";
            return Err(TableError::new(line, problem, remedy));
        }
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.cells.push(row.get(index).unwrap_or_default().into());
        }
        self.lines.push(line);
        Ok(())
    }

    /// The column that the goal's `key` names. Letter case counts only where it tells two apart.
    pub fn find(&self, name: &str, key: &str) -> Result<usize, TableError> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        let found =
            names().position(|n| n == name.trim()).or_else(|| names().position(|n| same_name(n, name)));
        found.ok_or_else(|| {
            let listed = names().take(MAX_PARAMETERS).map(|n| format!("“{}”", wording::excerpt(n, 40)));
            let remedy = match wording::nearest(name, names()) {
                Some(near) => format!("Did you mean “{near}”?"),
                None => format!("Use one of {}.", listed.collect::<Vec<_>>().join(", ")),
            };
            TableError::new(
                self.header_line,
                format!("`{key}` names “{name}”, and there is no such column."),
                remedy,
            )
        })
    }

    pub fn check_names(&self, inputs: &[&Column], measures: &[&Column]) -> Result<(), TableError> {
        let error = |problem: String, remedy: &str| Err(TableError::new(self.header_line, problem, remedy));
        if !(1..=MAX_PARAMETERS).contains(&inputs.len()) {
            let problem =
                format!("The table has {} parameter columns, and needs 1 to {MAX_PARAMETERS}.", inputs.len());
            return error(problem, "Every column but the result and those in `lab.ignore` is a parameter.");
        }
        for (index, Column { name, .. }) in inputs.iter().enumerate() {
            if name.is_empty() {
                return error("A column holds values but has no name.".into(), "Name it, or remove it.");
            }
            if inputs[..index].iter().chain(measures).any(|earlier| earlier.name == *name) {
                return error(format!("Two columns are called “{name}”."), "Rename or remove one of them.");
            }
        }
        Ok(())
    }

    /// A row of totals would pass for the best experiment. Its label is near the end, and appears once.
    pub fn check_for_summaries(&self) -> Result<(), TableError> {
        for row in self.lines.len().saturating_sub(SUMMARY_ROWS)..self.lines.len() {
            for Column { cells, .. } in &self.columns {
                let label = &cells[row];
                if SUMMARIES.contains(&label.trim_end_matches([':', 's', 'S']).to_lowercase().as_str())
                    && cells.iter().filter(|cell| *cell == label).count() == 1
                {
                    return Err(TableError::new(
                        self.lines[row],
                        format!("The row labelled “{label}” looks like a summary of the others."),
                        "Remove it. If it is an experiment, give it another label.",
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn bad_cell(&self, column: &Column, row: usize, remedy: &str) -> TableError {
        TableError::new(self.lines[row], not_a_number(&column.name, &column.cells[row]), remedy)
    }
}

pub(super) fn not_a_number(column: &str, cell: &str) -> String {
    match cell {
        "" => format!("Column “{column}” is empty."),
        _ => format!("Column “{column}” holds “{}”, which is not a number.", wording::excerpt(cell, 40)),
    }
}

/// The header is the fullest early row that names the measure, under whichever separator gives it.
fn find_header(text: &str, measure: Option<&str>) -> Option<(u8, Record)> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        records(text, delimiter).take(HEADER_WITHIN).map(move |record| (delimiter, record))
    });
    candidates.min_by_key(|(_, (line, row))| {
        let filled = row.iter().filter(|cell| !cell.is_empty()).count();
        let names_measure =
            measure.map_or(filled > 1, |measure| row.iter().any(|cell| same_name(cell, measure)));
        let has_numbers = row.iter().any(|cell| cell.parse::<f64>().is_ok());
        (!names_measure, has_numbers, std::cmp::Reverse(filled), *line)
    })
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    // Flexible reading of a str has no way to fail.
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    let (mut line, mut counted) = (1, 0);
    rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).map(move |row| {
        // The reader's own line count misses lone carriage returns, and stops before blank lines.
        let after_last = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[after_last..].trim_start_matches(['\r', '\n']).len();
        line += text[counted..start].replace("\r\n", "\n").matches(['\r', '\n']).count() as u64;
        counted = start;
        (line, row)
    })
}
