//! A user's table of conditions and results, as a search space and its hidden truth.

mod grid;
mod numbers;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{Domain, Label, Parameter, Space, Value};
use grid::{Column, Grid};
use numbers::Convention;

pub const MAX_BYTES: usize = 16 << 20;
const MAX_ROWS: usize = 100_000;
const MAX_PARAMETERS: usize = 64;

#[derive(Debug, PartialEq)]
pub struct Table {
    pub space: Space,
    /// The results of each of the space's rows, in the file's order.
    pub results: Vec<Vec<f64>>,
    /// The result column's name, as the file spells it.
    pub measure: String,
    /// "%", if every result ends in it.
    pub unit: Option<String>,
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
}

/// Every column but `measure` and those in `ignore` is a parameter.
pub fn read(text: &str, measure: &str, ignore: &[String]) -> Result<Table, TableError> {
    if text.len() > MAX_BYTES {
        let problem = format!("The table is larger than {} MB.", MAX_BYTES >> 20);
        return Err(TableError::new(None, problem, "Remove rows or columns that the goal does not need."));
    }
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        return Err(TableError::new(
            None,
            "It is not UTF-8 text.",
            "In a spreadsheet, save it as “CSV UTF-8”.",
        ));
    }
    let grid = Grid::read(text, measure)?;
    let result = grid.find(measure, "objective.measure")?;
    let ignored =
        ignore.iter().map(|name| grid.find(name, "lab.ignore")).collect::<Result<BTreeSet<_>, _>>()?;
    let inputs: Vec<&Column> = (0..grid.columns.len())
        .filter(|i| *i != result && !ignored.contains(i))
        .map(|i| &grid.columns[i])
        .collect();
    grid.check_names(&inputs, &grid.columns[result])?;

    grid.check_for_summaries()?;

    let result = &grid.columns[result];
    let convention = Convention::of(&grid, inputs.iter().copied().chain([result]))?;
    let (values, unit) = results(&grid, result, convention)?;
    let mut rows = vec![vec![]; values.len()];
    let mut parameters = vec![];
    for column in inputs {
        let (settings, unit) = settings(&grid, column, convention)?;
        let levels: Vec<Value> = settings.iter().collect::<BTreeSet<_>>().into_iter().cloned().collect();
        for (row, setting) in rows.iter_mut().zip(&settings) {
            row.push(levels.partition_point(|level| level < setting) as u32);
        }
        parameters.push(Parameter {
            label: Label { name: column.name.clone(), unit },
            domain: Domain::Levels(levels),
        });
    }
    // Sorting also keeps the file's order, which may follow the results, from reaching the members.
    let mut by_row = BTreeMap::<Vec<u32>, Vec<f64>>::new();
    rows.into_iter().zip(values).for_each(|(row, value)| by_row.entry(row).or_default().push(value));
    let (rows, results) = by_row.into_iter().unzip();
    Ok(Table { space: Space { parameters, rows: Some(rows) }, results, measure: result.name.clone(), unit })
}

type WithUnit<T> = (Vec<T>, Option<String>);

fn results(grid: &Grid, column: &Column, convention: Convention) -> Result<WithUnit<f64>, TableError> {
    let (numbers, unit) = convention.read(column);
    match numbers.iter().position(Option::is_none) {
        Some(row) => Err(grid.bad_cell(column, row, "Give the row a numeric result, or remove it.")),
        None => Ok((numbers.into_iter().flatten().collect(), unit)),
    }
}

fn settings(grid: &Grid, column: &Column, convention: Convention) -> Result<WithUnit<Value>, TableError> {
    let if_no_parameter = format!("If it is not a parameter, add \"{}\" to `lab.ignore`.", column.name);
    if let Some(row) = column.cells.iter().position(String::is_empty) {
        return Err(grid.bad_cell(
            column,
            row,
            &format!("Fill it in, with “none” if need be. {if_no_parameter}"),
        ));
    }
    let (numbers, unit) = convention.read(column);
    let words = numbers.iter().filter(|number| number.is_none()).count();
    match numbers.iter().position(Option::is_none) {
        None => Ok((numbers.into_iter().flatten().map(Value::Number).collect(), unit)),
        // A few words among many numbers are slips. Many make the column a set of names.
        Some(row) if words * 10 <= numbers.len() || (words == 1 && numbers.len() > 3) => Err(grid.bad_cell(
            column,
            row,
            &format!("The rest of the column is numbers, so correct the cell, or remove a row of totals. {if_no_parameter}"),
        )),
        Some(_) => Ok((column.cells.iter().cloned().map(Value::Text).collect(), None)),
    }
}
