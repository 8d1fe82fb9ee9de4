//! Past results, as the readings from which a campaign starts.

use std::collections::BTreeMap;

use atelier_api::{
    Conditions, Domain, Lack, Objective, Parameter, Purpose, Reading, ReadingId, Readings, RoundId, Space,
    Unmeasured, Value,
    cell::{Cell, same_name},
    wording,
};
use atelier_lab::table::Columns;

use super::{Mistake, Place};

const MOST_ROWS: usize = 10_000;

/// Adds to the table's notes whatever was not a plain result inside the space.
pub(super) fn readings(
    name: &str,
    table: &mut Columns,
    space: &Space,
    objective: &Objective,
) -> Result<Readings, Mistake> {
    let mistake = |row: usize, problem: String, remedy: &str| Mistake {
        place: Place::File { name: name.into(), line: Some(table.lines[row]) },
        problem,
        remedy: remedy.into(),
    };
    if table.lines.len() > MOST_ROWS {
        return Err(mistake(
            MOST_ROWS,
            format!("There are more than {MOST_ROWS} past results."),
            "Use a part of them.",
        ));
    }
    let mut rows = vec![Conditions::new(); table.lines.len()];
    for Parameter { label, domain } in &space.parameters {
        let columns = || table.parameters.iter();
        let column = columns()
            .find(|column| column.0.name == label.name)
            .or(columns().find(|column| same_name(&column.0.name, &label.name)));
        let Some((written, values)) = column else {
            return Err(mistake(
                0,
                format!("“{}” is a parameter, and is ignored or measured too.", label.name),
                "Give it one role.",
            ));
        };
        if let Some((theirs, ours)) =
            written.unit.as_ref().zip(label.unit.as_ref()).filter(|(theirs, ours)| theirs != ours)
        {
            return Err(mistake(
                0,
                format!("{} is in {theirs}, and the parameter is in {ours}.", label.name),
                "Use one unit.",
            ));
        }
        for (row, value) in values.iter().enumerate() {
            let not_a_number = || {
                mistake(
                    row,
                    format!("{} is “{value}”, and the parameter is a number.", label.name),
                    "Correct the cell.",
                )
            };
            rows[row].insert(label.name.clone(), as_declared(value, domain).ok_or_else(not_a_number)?);
        }
    }
    let outside = rows.iter().filter(|conditions| !space.allows(conditions)).count();

    let names: Vec<_> =
        [&objective.measure].into_iter().chain(objective.others.iter().map(|other| &other.name)).collect();
    let mut past =
        Readings { follows: None, replaces: None, readings: vec![], unmeasured: vec![], record: None };
    for (row, conditions) in rows.into_iter().enumerate() {
        let (id, round, purpose) = (ReadingId::after(row), RoundId(0), Purpose::History);
        let cells = || {
            names
                .iter()
                .zip(&table.measures)
                .map(|(&name, results)| (name.clone(), results.cells[row], &results.written[row]))
        };
        let bounded = cells().filter(|(_, cell, _)| matches!(cell, Cell::Bound(_)));
        let bounded: BTreeMap<_, _> = bounded.map(|(name, _, written)| (name, written.clone())).collect();
        let others = cells().skip(1).zip(&objective.others).filter_map(|((name, cell, _), other)| {
            other.standing_for(value(cell).ok()?, bounded.get(&name)).map(|value| (name, value))
        });
        match value(table.measures[0].cells[row]) {
            Ok(value) => past.readings.push(Reading {
                others: others.collect(),
                bounded,
                ..Reading::by_hand(id, round, purpose, conditions, value)
            }),
            Err(why) => {
                past.unmeasured.push(Unmeasured { id, round, purpose, conditions, why, note: String::new() })
            }
        }
    }
    let odd: Vec<_> = table.measures.iter().flat_map(|results| results.notes(&table.lines)).collect();
    table.notes.extend(odd);
    table.notes.extend((outside > 0).then(|| {
        format!(
            "Outside the search space: {}. They inform the model, and rank last.",
            wording::count(outside, "past result")
        )
    }));
    Ok(past)
}

fn value(cell: Cell) -> Result<f64, Lack> {
    match cell {
        Cell::Exact(value) | Cell::Bound(value) => Ok(value),
        Cell::Lacking(lack) => Err(lack),
    }
}

/// None for a name where the parameter is a number.
fn as_declared(value: &Value, domain: &Domain) -> Option<Value> {
    if domain.is_numeric() {
        value.number().map(Value::Number)
    } else {
        Some(domain.name(&value.to_string()))
    }
}
