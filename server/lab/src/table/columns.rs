//! Which column is what, and each one's values.

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{
    Label, Value,
    cell::{Cell, Convention, could_be_smiles, folded},
    wording,
};

use super::{
    TableError,
    grid::{Column, Grid},
    numbers,
};

/// The columns that a goal names.
#[derive(Clone, Copy, Default)]
pub struct Roles<'a> {
    pub measure: &'a str,
    pub others: &'a [String],
    pub ignore: &'a [String],
    /// With none, every other column is one.
    pub parameters: &'a [String],
    /// Words among the results, and what to read in their place.
    pub words: &'a [(String, String)],
}

/// A table with its columns' roles, and its cells as values.
#[derive(Debug, PartialEq)]
pub struct Columns {
    pub parameters: Vec<(Label, Vec<Value>)>,
    /// The objective first.
    pub measures: Vec<Results>,
    /// The file's line for each row.
    pub lines: Vec<u64>,
    /// Each thing that was not read just as it was written.
    pub notes: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Results {
    pub label: Label,
    pub cells: Vec<Cell>,
    pub written: Vec<String>,
}

impl Columns {
    pub fn read(text: &str, roles: Roles) -> Result<Self, TableError> {
        let mut grid = Grid::read(text, Some(roles.measure))?;
        let find = |names: &[String], key| {
            names.iter().map(|name| grid.find(name, key)).collect::<Result<Vec<_>, _>>()
        };
        let measures =
            [vec![grid.find(roles.measure, "objective.measure")?], find(roles.others, "objective")?].concat();
        let (ignored, declared) = (find(roles.ignore, "lab.ignore")?, find(roles.parameters, "parameters")?);
        let mut notes = vec![];
        for (word, meaning) in roles.words {
            for &index in &measures {
                let Column { name, cells } = &mut grid.columns[index];
                notes.extend(cells.contains(word).then(|| format!("{name}: “{word}” is read as {meaning}.")));
                cells.iter_mut().filter(|cell| *cell == word).for_each(|cell| cell.clone_from(meaning));
            }
        }
        let rest =
            (0..grid.columns.len()).filter(|index| !measures.contains(index) && !ignored.contains(index));
        let (inputs, unused): (Vec<_>, Vec<_>) =
            rest.partition(|index| declared.is_empty() || declared.contains(index));
        let [inputs, measures, unused] = [inputs, measures, unused]
            .map(|indices| indices.into_iter().map(|index| &grid.columns[index]).collect::<Vec<_>>());
        grid.check_names(&inputs, &measures)?;
        grid.check_for_summaries()?;

        let convention = numbers::convention(&grid, inputs.iter().chain(&measures).copied())?;
        notes.extend(
            unused.iter().map(|column| {
                format!("Column “{}” is no parameter or measure, and is left out.", column.name)
            }),
        );
        let measures =
            measures.iter().map(|column| results(&grid, column, convention)).collect::<Result<_, _>>()?;
        let parameters = inputs
            .iter()
            .map(|column| settings(&grid, column, convention, &mut notes))
            .collect::<Result<_, _>>()?;
        Ok(Self { parameters, measures, lines: grid.lines, notes })
    }
}

pub(super) fn results(grid: &Grid, column: &Column, convention: Convention) -> Result<Results, TableError> {
    let (cells, unit) = numbers::read(grid, column, convention)?;
    if let Some(row) = cells.iter().position(Option::is_none) {
        let unread = column
            .cells
            .iter()
            .zip(&cells)
            .filter(|(written, cell)| cell.is_none() && **written != column.cells[row]);
        let others: BTreeSet<_> =
            unread.map(|(written, _)| format!("“{}”", wording::excerpt(written, 20))).collect();
        let others = others.into_iter().take(5).collect::<Vec<_>>().join(", ");
        let likewise = if others.is_empty() { others } else { format!(" Do the same for {others}.") };
        let remedy = format!(
            "Write a number, a bound such as <5, or one of pending, failed and skipped, there or in `lab.words`.{likewise}"
        );
        return Err(grid.bad_cell(column, row, &remedy));
    }
    let label = Label {
        name: column.name.clone(),
        unit: unit.or(wording::named(&column.name, &None).1.map(Into::into)),
    };
    Ok(Results { label, cells: cells.into_iter().flatten().collect(), written: column.cells.clone() })
}

impl Results {
    /// What was not a plain number, and what becomes of it.
    pub fn notes(&self, lines: &[u64]) -> impl Iterator<Item = String> {
        let mut odd = BTreeMap::<String, Vec<u64>>::new();
        for ((cell, written), line) in self.cells.iter().zip(&self.written).zip(lines) {
            let meaning = match cell {
                Cell::Exact(_) => continue,
                Cell::Bound(bound) => format!("“{written}” is a bound, and {bound} stands in for it"),
                Cell::Lacking(lack) => format!("no value, and counts as {}", lack.label()),
            };
            odd.entry(meaning).or_default().push(*line);
        }
        let name = self.label.name.clone();
        odd.into_iter().take(10).map(move |(meaning, lines)| {
            let listed = lines.iter().take(5).map(u64::to_string).collect::<Vec<_>>().join(", ");
            let more = if lines.len() > 5 { format!(" and {} more", lines.len() - 5) } else { String::new() };
            format!("{name}, {} {listed}{more}: {meaning}.", if lines.len() == 1 { "row" } else { "rows" })
        })
    }
}

pub(super) fn settings(
    grid: &Grid,
    column: &Column,
    convention: Convention,
    notes: &mut Vec<String>,
) -> Result<(Label, Vec<Value>), TableError> {
    let if_no_parameter = format!("If it is not a parameter, add \"{}\" to `lab.ignore`.", column.name);
    if let Some(row) = column.cells.iter().position(String::is_empty) {
        return Err(grid.bad_cell(
            column,
            row,
            &format!("Fill it in, with “none” if need be. {if_no_parameter}"),
        ));
    }
    let (cells, unit) = numbers::read(grid, column, convention)?;
    let number = |cell| if let Some(Cell::Exact(number)) = cell { Some(Value::Number(number)) } else { None };
    let numbers: Vec<_> = cells.into_iter().map(number).collect();
    let (words, name) = (numbers.iter().filter(|number| number.is_none()).count(), column.name.clone());
    match numbers.iter().position(Option::is_none) {
        None => Ok((Label { name, unit }, numbers.into_iter().flatten().collect())),
        // A few words among many numbers are slips. Many make the column a set of names.
        Some(row) if words * 10 <= numbers.len() || (words == 1 && numbers.len() > 3) => {
            let remedy = "The rest of the column is numbers, so correct the cell, or remove a row of totals.";
            Err(grid.bad_cell(column, row, &format!("{remedy} {if_no_parameter}")))
        }
        Some(row) => {
            if words * 2 < numbers.len() {
                let word = wording::excerpt(&column.cells[row], 40);
                notes.push(format!(
                    "{name} holds “{word}” among numbers, so its values are read as names, \
                     and nothing between them is tried."
                ));
            }
            Ok((Label { name, unit: None }, names(column, notes)))
        }
    }
}

/// Spellings that differ only in case or spacing become the commonest, unless they could be molecules.
fn names(column: &Column, notes: &mut Vec<String>) -> Vec<Value> {
    let mut counts = BTreeMap::<&str, usize>::new();
    column.cells.iter().for_each(|cell| *counts.entry(cell).or_default() += 1);
    let mut alike = BTreeMap::<_, BTreeSet<&str>>::new();
    for &name in counts.keys() {
        alike.entry(folded(name)).or_default().insert(name);
    }
    let (mut spelt, mut remarks) = (BTreeMap::new(), vec![]);
    for spellings in alike.values().filter(|spellings| spellings.len() > 1) {
        let Some(&usual) = spellings.iter().rev().max_by_key(|name| counts[*name]) else { continue };
        for &other in spellings.iter().filter(|other| **other != usual) {
            let apart = could_be_smiles(usual) && could_be_smiles(other);
            spelt.extend((!apart).then_some((other, usual)));
            let [other, usual] = [other, usual].map(|name| wording::excerpt(name, 40));
            remarks.push(match apart {
                true => format!(
                    "{}: “{other}” and “{usual}” could be different molecules, and are kept apart.",
                    column.name
                ),
                false => format!("{}: “{other}” is read as “{usual}”.", column.name),
            });
        }
    }
    notes.extend(remarks.into_iter().take(10));
    column
        .cells
        .iter()
        .map(|cell| Value::Text(spelt.get(cell.as_str()).copied().unwrap_or(cell).into()))
        .collect()
}
