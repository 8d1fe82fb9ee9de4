//! A column's numbers, by the convention that the whole file shows.

use std::collections::BTreeSet;

use atelier_api::{
    cell::{self, Cell, Convention},
    wording::UNITS,
};

use super::{
    TableError,
    grid::{Column, Grid},
};

/// The convention that the file's cells show. Where it matters and they do not show it, we ask.
pub(super) fn convention<'a>(
    grid: &Grid,
    columns: impl Iterator<Item = &'a Column>,
) -> Result<Convention, TableError> {
    let (mut points, mut commas, mut doubts) = (0, 0, vec![]);
    for (row, cell) in columns.flat_map(|column| column.cells.iter().enumerate()) {
        let digits = split_unit(cell::digits(cell)).0;
        match (Convention::DecimalPoint.parse(digits), Convention::DecimalComma.parse(digits)) {
            (Some(_), None) => points += 1,
            (None, Some(_)) => commas += 1,
            (a, b) if a != b => doubts.push((row, cell)),
            _ => {}
        }
    }
    // Where commas or tabs part the cells, 1.234 speaks for decimal points.
    let shows_a_point = |cell: &str| grid.delimiter != b';' && !cell.contains(',');
    let is_unclear = |cell: &str| match (points > 0, commas > 0) {
        (true, true) => true,
        (true, false) => false,
        (false, true) => shows_a_point(cell),
        (false, false) => !shows_a_point(cell),
    };
    match doubts.into_iter().find(|(_, cell)| is_unclear(cell)) {
        Some((row, cell)) => Err(TableError::new(
            grid.lines[row],
            format!(
                "“{cell}” could hold a decimal mark or a thousands separator, and the other cells do not settle which."
            ),
            "Save the table with commas between cells, decimal points, and no thousands separators.",
        )),
        _ if commas > points => Ok(Convention::DecimalComma),
        _ => Ok(Convention::DecimalPoint),
    }
}

fn split_unit(cell: &str) -> (&str, Option<&'static str>) {
    let ends_in_a_digit = |rest: &&str| rest.ends_with(|c: char| c.is_ascii_digit());
    let split = |unit| Some((Some(cell.strip_suffix(unit)?.trim_end()).filter(ends_in_a_digit)?, Some(unit)));
    (!cell.ends_with(|c: char| c.is_ascii_digit()))
        .then(|| UNITS.into_iter().find_map(split))
        .flatten()
        .unwrap_or((cell, None))
}

/// Each cell as a result, if it is one, and the unit that is written after them.
pub(super) fn read(
    grid: &Grid,
    column: &Column,
    convention: Convention,
) -> Result<(Vec<Option<Cell>>, Option<String>), TableError> {
    let read = |cell: &String| {
        let (digits, unit) = split_unit(cell);
        convention.result(digits).map(|cell| (cell, unit))
    };
    let cells: Vec<_> = column.cells.iter().map(read).collect();
    let units: BTreeSet<_> = cells.iter().filter_map(|cell| cell.as_ref()?.1).collect();
    let bare = || {
        cells.iter().enumerate().filter_map(|(row, cell)| match cell {
            Some((Cell::Exact(value), None)) if *value != 0.0 => Some((row, *value)),
            _ => None,
        })
    };
    let other_unit = cells
        .iter()
        .position(|cell| cell.is_some_and(|cell| cell.1.is_some() && cell.1.as_ref() == units.iter().nth(1)));
    let fraction =
        bare().next().filter(|_| units.contains("%") && bare().all(|(_, value)| value.abs() <= 1.0));
    if let Some(row) = other_unit.or(fraction.map(|(row, _)| row)) {
        let problem = format!(
            "Column “{}” holds “{}”, and other cells are in {}.",
            column.name,
            column.cells[row],
            units.first().unwrap_or(&"")
        );
        return Err(TableError::new(grid.lines[row], problem, "Write the whole column in one unit."));
    }
    Ok((
        cells.iter().map(|cell| cell.map(|cell| cell.0)).collect(),
        units.first().map(|unit| unit.to_string()),
    ))
}
