//! A run sheet as a file: written for the bench, and read when it comes back.

use std::collections::BTreeSet;

use atelier_api::{
    BenchRun, Entry, GoalId, LabRow, ReadingId, SheetRow, Value,
    cell::{self, Convention},
};

use super::{TableError, grid::Grid, numbers};

const RUN: &str = "Run id";
const KIND: &str = "Run kind";
const NOTE: &str = "Run note";

/// What makes a spreadsheet take a cell for a formula.
const FORMULA_SIGNS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub(super) fn delimited<R: IntoIterator<Item: AsRef<[u8]>>>(rows: impl IntoIterator<Item = R>) -> String {
    let mut writer = csv::Writer::from_writer(vec![]);
    rows.into_iter().for_each(|row| writer.write_record(row).expect("the rows are of one length"));
    String::from_utf8(writer.into_inner().expect("memory takes every write")).expect("the cells are text")
}

/// For a spreadsheet: it is marked as UTF-8, and no cell can run as a formula.
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let disarm = |cell: String| match cell.trim_start_matches([' ', '\'']).starts_with(FORMULA_SIGNS)
        && cell.parse::<f64>().is_err()
    {
        true => format!("'{cell}"),
        false => cell,
    };
    format!("\u{feff}{}", delimited(rows.into_iter().map(|row| row.into_iter().map(disarm))))
}

fn rearm(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| rest.trim_start_matches([' ', '\'']).starts_with(FORMULA_SIGNS))
        .unwrap_or(cell)
}

/// It names the goal, so that another goal's sheet is refused.
fn tag(run: ReadingId, goal: &GoalId) -> String {
    format!("R{run}-{}", &goal.0[..goal.0.len().min(6)])
}

pub fn write(goal: &GoalId, lab: &LabRow, sheet: &SheetRow) -> String {
    let (parameters, objective) = (|| lab.parameters.iter().map(|label| &label.name), &lab.objective);
    let others = || objective.others.iter().map(|measure| &measure.name);
    let names = parameters().chain([&objective.measure]).chain(others()).cloned();
    let head = [RUN.into(), KIND.into()].into_iter().chain(names).chain([NOTE.into()]).collect();
    let row = |run: &BenchRun| {
        let settings = parameters().map(|name| run.used.get(name).map(Value::to_string).unwrap_or_default());
        let results = [run.result_cell(&objective.measure)]
            .into_iter()
            .chain(others().map(|name| run.other_cell(name)));
        [tag(run.id, goal), run.kind().into()]
            .into_iter()
            .chain(settings)
            .chain(results)
            .chain([run.note.clone()])
            .collect()
    };
    csv([head].into_iter().chain(sheet.runs.iter().map(row)))
}

/// An empty cell changes nothing, so an old copy of the sheet cannot erase a result.
pub fn read<'a>(
    text: &str,
    goal: &GoalId,
    lab: &LabRow,
    find: impl Fn(ReadingId) -> Option<&'a BenchRun>,
) -> Result<Vec<Entry>, TableError> {
    let mut grid = Grid::read(text, None)?;
    grid.columns.iter_mut().for_each(|column| column.name = rearm(&column.name).into());
    let objective = &lab.objective;
    let column = |name: &str| grid.find(name, "").ok().map(|index| &grid.columns[index]);
    let (Some(tags), Some(results)) = (column(RUN), column(&objective.measure)) else {
        let problem = format!("It needs the columns “{RUN}” and “{}”.", objective.measure);
        return Err(TableError::new(
            grid.header_line,
            problem,
            "Download the run sheet, fill it in, and upload that.",
        ));
    };
    let named = |name: &'_ String| Some((name.clone(), column(name)?));
    let parameters: Vec<_> = lab.parameters.iter().filter_map(|label| named(&label.name)).collect();
    let others: Vec<_> = objective.others.iter().filter_map(|measure| named(&measure.name)).collect();
    let known = || parameters.iter().chain(&others).map(|named| named.1).chain([results]);
    let is_ours = |name: &str| {
        known().any(|column| column.name == name)
            || [RUN, KIND, NOTE].iter().any(|ours| cell::same_name(ours, name))
    };
    if let Some(stray) = grid
        .columns
        .iter()
        .find(|column| !is_ours(&column.name) && column.cells.iter().any(|cell| !cell.is_empty()))
    {
        let problem = format!("The goal has no place for column “{}”.", stray.name);
        return Err(TableError::new(
            grid.header_line,
            problem,
            format!("Move its cells to “{NOTE}”, or remove it."),
        ));
    }
    let convention = numbers::convention(&grid, known())?;

    let (mut entries, mut seen) = (vec![], BTreeSet::new());
    for (row, written) in tags.cells.iter().enumerate() {
        let id = written.get(1..).and_then(|rest| rest.split('-').next()?.parse().ok()).map(ReadingId);
        let run =
            id.filter(|&id| tag(id, goal).eq_ignore_ascii_case(written) && seen.insert(id)).and_then(&find);
        if written.is_empty() {
            let remedy =
                "To record an experiment of your own, put it in the row of a run that you will not do.";
            return Err(TableError::new(grid.lines[row], format!("The row has no “{RUN}”."), remedy));
        }
        let Some(run) = run else {
            let problem = format!("“{written}” is not a run of this goal, or is listed twice.");
            return Err(TableError::new(
                grid.lines[row],
                problem,
                format!("Leave the column “{RUN}” as it was downloaded."),
            ));
        };
        let value =
            |cells: &[String]| (!cells[row].is_empty()).then(|| typed(rearm(&cells[row]), convention));
        let result = value(&results.cells);
        // A setting that is as proposed may only be an old copy's.
        let settings = parameters.iter().filter_map(|(name, column)| {
            let setting = match run.proposed.get(name)? {
                Value::Text(_) => {
                    (!column.cells[row].is_empty()).then(|| Value::Text(rearm(&column.cells[row]).into()))
                }
                Value::Number(_) => value(&column.cells),
            };
            setting
                .filter(|setting| run.proposed.get(name) != Some(setting))
                .map(|setting| (name.clone(), setting))
        });
        let entry = Entry {
            run: run.id,
            conditions: settings.collect(),
            others: others
                .iter()
                .filter_map(|(name, column)| Some((name.clone(), value(&column.cells)?)))
                .collect(),
            note: column(NOTE)
                .map(|notes| rearm(&notes.cells[row]).to_owned())
                .filter(|note| !note.is_empty()),
            result,
        };
        if let Some(problem) = undone_by(&entry, run, &objective.measure) {
            let remedy = "Download the sheet again, or empty the cell. To change it back, enter it by hand.";
            return Err(TableError::new(grid.lines[row], problem, remedy));
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// The correction that an old copy of the sheet would undo.
fn undone_by(entry: &Entry, run: &BenchRun, measure: &String) -> Option<String> {
    let result = entry.result.iter().map(|result| (measure, result));
    result.chain(&entry.others).chain(&entry.conditions).find_map(|(name, typed)| {
        let typed = typed.to_string();
        let is_typed =
            |(of, was): &&(String, String)| of == name && cell::same_name(was, typed.trim_end_matches('%'));
        let (_, was) = run.corrected.iter().find(is_typed)?;
        Some(format!("Run {} has {name} {was}, which has since been corrected.", run.id))
    })
}

/// With the file's convention taken out of it, since each entry is then read alone.
fn typed(cell: &str, convention: Convention) -> Value {
    let digits = cell::digits(cell);
    match convention.parse(digits) {
        Some(number) if digits == cell => Value::Number(number),
        Some(number) => Value::Text(cell.replacen(digits, &number.to_string(), 1)),
        None => Value::Text(cell.into()),
    }
}
