//! Suggesting what each column is for, and which values a campaign should search.

use std::collections::BTreeSet;

use atelier_api::{
    ColumnPreview, ColumnRole, Direction, Label, ParameterSection, TablePreview, Value,
    cell::{Cell, Convention},
    wording,
};

use super::{
    TableError, columns,
    grid::{Column, Grid},
    numbers, text_of,
};

const CELLS_SHOWN: usize = 4;
const WORDS_ASKED_ABOUT: usize = 10;

/// With more steps than this, the data's own precision is finer than anyone would set.
const MOST_STEPS: f64 = 1_000.0;

const BOOKKEEPING: [&str; 22] = [
    "entry",
    "id",
    "no",
    "nr",
    "#",
    "run",
    "exp",
    "experiment",
    "sample",
    "index",
    "row",
    "date",
    "timestamp",
    "note",
    "notes",
    "comment",
    "comments",
    "remarks",
    "observations",
    "operator",
    "initials",
    "notebook",
];

/// In the order in which they make the likeliest objective.
const MORE_IS_BETTER: [&str; 16] = [
    "objective",
    "yield",
    "productivity",
    "score",
    "toughness",
    "strength",
    "efficiency",
    "activity",
    "titer",
    "titre",
    "selectivity",
    "ee",
    "conversion",
    "purity",
    "result",
    "response",
];
const LESS_IS_BETTER: [&str; 9] =
    ["loss", "error", "cost", "impurity", "impurities", "byproduct", "instability", "waste", "pdi"];

pub fn preview(name: &str, bytes: &[u8]) -> Result<TablePreview, TableError> {
    let (text, sheet) = text_of(name, bytes)?;
    let grid = Grid::read(&text, None)?;
    grid.check_for_summaries()?;
    let convention =
        numbers::convention(&grid, grid.columns.iter().filter(|column| !is_bookkeeping(column)))?;
    let mut notes: Vec<String> = sheet.into_iter().collect();
    notes.extend(
        (grid.header_line > 1)
            .then(|| format!("The header is row {}. What is above it is skipped.", grid.header_line)),
    );
    notes.extend(
        (convention == Convention::DecimalComma).then(|| "Commas in numbers are decimal marks.".into()),
    );

    let is_measure = |column: &Column| {
        let cells = numbers::read(&grid, column, convention).map(|read| read.0).unwrap_or_default();
        let numbers = cells.iter().filter(|cell| matches!(cell, Some(Cell::Exact(_) | Cell::Bound(_))));
        !is_bookkeeping(column)
            && numbers.count() * 2 >= column.cells.iter().filter(|cell| !cell.is_empty()).count().max(1)
    };
    let named = |column: &Column| {
        let words = words(column);
        let place = |list: &[&str]| list.iter().position(|word| words.iter().any(|own| own == word));
        place(&LESS_IS_BETTER)
            .map(|place| (100 + place, Direction::Minimize))
            .or(place(&MORE_IS_BETTER).map(|place| (place, Direction::Maximize)))
    };
    let measures = || {
        grid.columns.iter().enumerate().filter(|(_, column)| {
            is_measure(column) || named(column).is_some() && column.cells.iter().all(String::is_empty)
        })
    };
    let objective = measures()
        .filter_map(|(index, column)| Some((named(column)?.0, index)))
        .min()
        .map(|(_, index)| index);
    let objective = objective.or(measures().next_back().map(|(index, _)| index));

    let (mut previews, mut parameters) = (vec![], vec![]);
    for (index, column) in grid.columns.iter().enumerate() {
        let mut own_notes = vec![];
        let settings = columns::settings(&grid, column, convention, &mut own_notes);
        let (role, reason) = match (&settings, named(column)) {
            (_, Some((_, direction))) if Some(index) == objective => {
                (ColumnRole::Objective(direction), "Its name suggests a result.".into())
            }
            _ if Some(index) == objective => {
                (ColumnRole::Objective(Direction::Maximize), "It is the last column of numbers.".into())
            }
            _ if is_bookkeeping(column) => {
                (ColumnRole::Ignored, "It looks like an id, a date or a note.".into())
            }
            (_, Some(_)) if is_measure(column) => (ColumnRole::Outcome, "Its name suggests a result.".into()),
            _ if Some(index) > objective && is_measure(column) => {
                (ColumnRole::Outcome, "It follows the result.".into())
            }
            (Err(error), _) => (
                ColumnRole::Ignored,
                format!(
                    "It cannot be a parameter. Row {}: {}",
                    error.line.unwrap_or_default(),
                    error.problem
                ),
            ),
            (Ok(_), _) => (ColumnRole::Parameter, String::new()),
        };
        let is_result = matches!(role, ColumnRole::Objective(_) | ColumnRole::Outcome);
        let unread = if is_result || is_measure(column) { unread(&grid, column, convention) } else { vec![] };
        match (role, &settings) {
            (ColumnRole::Parameter, Ok(settings)) => {
                notes.append(&mut own_notes);
                parameters.push(settings.clone());
            }
            (ColumnRole::Ignored, Err(_)) if !is_bookkeeping(column) => {
                notes.push(format!("“{}” is left out. {reason}", column.name))
            }
            _ if is_result && unread.is_empty() => match columns::results(&grid, column, convention) {
                Ok(results) => notes.extend(results.notes(&grid.lines)),
                Err(error) => notes.push(format!(
                    "Row {}: {} {}",
                    error.line.unwrap_or_default(),
                    error.problem,
                    error.remedy
                )),
            },
            _ => {}
        }
        let unknown = ParameterSection { name: column.name.clone(), ..Default::default() };
        previews.push(ColumnPreview {
            parameter: settings.map_or(unknown, |(label, values)| observed(label, &values)),
            role,
            reason,
            unread,
            cells: column
                .cells
                .iter()
                .filter(|cell| !cell.is_empty())
                .take(CELLS_SHOWN)
                .map(|cell| wording::excerpt(cell, 24))
                .collect(),
        });
    }
    let constraints = mixture(&parameters).into_iter().collect();
    Ok(TablePreview {
        name: name.into(),
        rows: grid.lines.len() as u32,
        columns: previews,
        constraints,
        notes,
        text,
    })
}

/// None if there are too many to ask about.
fn unread(grid: &Grid, column: &Column, convention: Convention) -> Vec<String> {
    let cells = numbers::read(grid, column, convention).map(|read| read.0).unwrap_or_default();
    let words: BTreeSet<_> =
        column.cells.iter().zip(cells).filter(|(_, cell)| cell.is_none()).map(|(word, _)| word).collect();
    if words.len() > WORDS_ASKED_ABOUT { vec![] } else { words.into_iter().cloned().collect() }
}

fn words(column: &Column) -> Vec<String> {
    let name = column.name.to_lowercase();
    name.split(|c: char| !c.is_alphanumeric() && c != '#')
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

fn is_bookkeeping(column: &Column) -> bool {
    let words = words(column);
    let is_date = |cell: &String| {
        let parts: Vec<_> = cell.split(' ').next().unwrap_or_default().split(['-', '/', '.']).collect();
        cell.is_empty()
            || (parts.len() == 3
                && parts.iter().any(|part| part.len() == 4)
                && parts.iter().all(|part| part.parse::<u16>().is_ok()))
    };
    let named = |word: &String| BOOKKEEPING.contains(&word.as_str());
    words.iter().all(|word| named(word) || word == "number")
        || words.last().is_some_and(|word| word == "notes" || word == "date")
        || (column.cells.iter().all(is_date) && column.cells.iter().any(|cell| !cell.is_empty()))
}

/// A round number, near a hundredth of the range.
pub fn default_step(min: f64, max: f64) -> f64 {
    10f64.powi(((max - min) / 30.0).log10().floor() as i32)
}

/// The values that a column shows: its names, or its range at the precision to which it is written.
pub fn observed(Label { name, unit }: Label, values: &[Value]) -> ParameterSection {
    let distinct: Vec<Value> = values.iter().collect::<BTreeSet<_>>().into_iter().cloned().collect();
    let section = ParameterSection { name, unit, ..Default::default() };
    let numbers: Option<Vec<f64>> = distinct.iter().map(Value::number).collect();
    let Some(numbers @ &[min, .., max]) = numbers.as_deref() else {
        return ParameterSection { values: Some(distinct), ..section };
    };
    let decimals = numbers
        .iter()
        .map(|number| number.to_string().split_once('.').map_or(0, |parts| parts.1.len()))
        .max();
    let written = 10f64.powi(-(decimals.unwrap_or(0) as i32));
    let in_fives =
        max - min >= 40.0 * written && numbers.iter().all(|number| (number / written).round() % 5.0 == 0.0);
    let written = if in_fives { 5.0 / written.recip().round() } else { written };
    let step = if (max - min) / written > MOST_STEPS { default_step(min, max) } else { written };
    let onto_grid = |steps: f64| if step < 1.0 { steps / (1.0 / step).round() } else { steps * step };
    let (min, max) = (onto_grid((min / step + 1e-6).floor()), onto_grid((max / step - 1e-6).ceil()));
    ParameterSection { min: Some(min), max: Some(max), step: Some(step), ..section }
}

/// The constraint, if some neighbouring columns add up to 1 or to 100 in every row.
pub fn mixture(columns: &[(Label, Vec<Value>)]) -> Option<String> {
    let runs = (2..=columns.len()).flat_map(|length| columns.windows(length));
    let varies = |(_, values): &(Label, Vec<Value>)| {
        values.len() >= 4 && values.iter().any(|value| *value != values[0])
    };
    runs.filter(|run| run.iter().all(varies)).find_map(|run| {
        let sum = |row: usize| run.iter().map(|(_, values)| values[row].number()).sum::<Option<f64>>();
        let adds_up = |total: &f64| {
            (0..run[0].1.len()).all(|row| sum(row).is_some_and(|sum| (sum - total).abs() <= 0.011 * total))
        };
        let total = [1.0, 100.0].into_iter().find(adds_up)?;
        Some(format!(
            "{} = {total}",
            run.iter().map(|(label, _)| label.name.as_str()).collect::<Vec<_>>().join(" + ")
        ))
    })
}
