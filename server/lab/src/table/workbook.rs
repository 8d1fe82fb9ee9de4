//! An xlsx workbook's fullest sheet as comma-separated text, with each row on the line of its number.

use std::{
    collections::BTreeMap,
    io::{self, Cursor, Read},
};

use calamine::{DataRef, Reader, Style, Xlsx};

use super::{MAX_BYTES, MAX_ROWS, TableError, grid::MAX_COLUMNS};

/// Its XML is many times the size of the same table as text.
const MOST_INFLATED_BYTES: u64 = 8 * MAX_BYTES as u64;

/// The text of each cell that has a value, by row and column.
type Cells = BTreeMap<(usize, usize), String>;

pub(super) fn as_text(bytes: &[u8]) -> Result<(String, Option<String>), TableError> {
    check_inflation(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut name, mut cells, mut most, mut count) = (String::new(), Cells::new(), 0, 0);
    for sheet in workbook.sheet_names() {
        let own = values(&mut workbook, &sheet)?;
        let filled = own.values().filter(|text| !text.is_empty()).count();
        count += usize::from(filled > 0);
        if filled > most {
            (name, most, cells) = (sheet, filled, own);
        }
    }
    check_formulas(&mut workbook, &name, &cells)?;
    cells.retain(|_, text| !text.is_empty());
    let (height, width) =
        cells.keys().fold((0, 0), |(_, width), (row, column)| (row + 1, width.max(column + 1)));
    if width * height > MAX_BYTES {
        return Err(TableError::too_large());
    }
    let cell = |row, column| cells.get(&(row, column)).map_or("", String::as_str);
    let lines = (0..height).map(|row| (0..width).map(move |column| cell(row, column)));
    let note = (count > 1)
        .then(|| format!("Of the workbook's {count} sheets, only the fullest, “{name}”, is read."));
    Ok((super::sheet::delimited(lines), note))
}

fn values(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Cells, TableError> {
    let (mut cells, mut size) = (Cells::new(), 0);
    // A chart's sheet has no cells.
    let Ok(mut reader) = workbook.worksheet_cells_reader(sheet) else { return Ok(cells) };
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        let text = shown(cell.get_value(), reader.styles().get(style));
        size += text.len();
        if row > 2 * MAX_ROWS || column >= MAX_COLUMNS || size > MAX_BYTES {
            return Err(TableError::too_large());
        }
        cells.insert((row, column), text);
    }
    Ok(cells)
}

/// A program that writes formulas may leave it to the spreadsheet to work them out.
fn check_formulas(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, cells: &Cells) -> Result<(), TableError> {
    let Ok(mut reader) = workbook.worksheet_cells_reader(sheet) else { return Ok(()) };
    while let Some(cell) = reader.next_formula().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        if !cell.get_value().is_empty() && !cells.contains_key(&(row as usize, column as usize)) {
            let remedy = "Open the workbook in a spreadsheet, and save it again.";
            return Err(TableError::new(
                u64::from(row) + 1,
                "A formula was saved without its value.",
                remedy,
            ));
        }
    }
    Ok(())
}

/// By inflating it, since the sizes that an archive states can lie.
fn check_inflation(bytes: &[u8]) -> Result<(), TableError> {
    let (mut archive, mut left) =
        (zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?, MOST_INFLATED_BYTES);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(left + 1);
        left = left
            .checked_sub(io::copy(&mut part, &mut io::sink()).map_err(unreadable)?)
            .ok_or_else(TableError::too_large)?;
    }
    Ok(())
}

fn unreadable(error: impl std::fmt::Display) -> TableError {
    TableError::new(
        None,
        format!("It cannot be read as a workbook: {error}."),
        "Save it again as xlsx, with no password.",
    )
}

/// As the spreadsheet shows it, but with every digit.
fn shown(value: &DataRef, style: Option<&Style>) -> String {
    let format =
        style.and_then(|style| style.number_format.as_ref()).map_or("", |format| &format.format_code);
    // A sign in quotes or after a backslash is only printed, and scales nothing.
    let is_percent = format.replace("\\%", "").split('"').step_by(2).any(|part| part.contains('%'));
    let number = |number: f64| match is_percent {
        true => format!("{}%", significant(number * 100.0)),
        false => significant(number).to_string(),
    };
    match value {
        DataRef::Int(whole) => number(*whole as f64),
        DataRef::Float(float) => number(*float),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => one_line(text),
        DataRef::SharedString(text) => one_line(text),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            match time.is_duration() || time.as_f64() < 1.0 {
                true => format!("{}:{minute:02}:{second:02}", (time.as_f64() * 24.0 + 1e-9) as u64),
                false if time.as_f64().fract() == 0.0 => format!("{year}-{month:02}-{day:02}"),
                false => format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}"),
            }
        }
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

/// To the 15 digits that a spreadsheet keeps, so that 0.57 × 100 is 57.
fn significant(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}

fn one_line(text: &str) -> String {
    text.trim().replace(['\r', '\n'], " ")
}
