//! An xlsx workbook's fullest sheet as comma-separated text, with each row on the line of its number.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, Style, Xlsx};

use super::{MAX_BYTES, MAX_ROWS, TableError};

/// Its XML is many times the size of the same table as text.
const MOST_INFLATED_BYTES: u64 = 8 * MAX_BYTES as u64;
const MOST_COLUMNS: usize = 1_000;

pub(super) fn as_text(bytes: &[u8]) -> Result<(String, Option<String>), TableError> {
    check_inflation(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut sheets = vec![];
    for name in workbook.sheet_names() {
        // A chart's sheet has no cells.
        let Ok(mut cells) = workbook.worksheet_cells_reader(&name) else { continue };
        let (mut rows, mut size) = (Vec::<Vec<(usize, String)>>::new(), 0);
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
            let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
            let text = shown(cell.get_value(), cells.styles().get(style));
            size += text.len();
            match text.is_empty() {
                true => continue,
                _ if row > 2 * MAX_ROWS || column >= MOST_COLUMNS || size > MAX_BYTES => {
                    return Err(TableError::too_large());
                }
                _ => rows.resize_with(rows.len().max(row + 1), Vec::new),
            }
            rows[row].push((column, text));
        }
        sheets.extend((!rows.is_empty()).then_some((name, rows)));
    }
    let count = sheets.len();
    let fullest = sheets.into_iter().rev().max_by_key(|(_, rows)| rows.iter().map(Vec::len).sum::<usize>());
    let (name, rows) = fullest.unwrap_or_default();
    let width = rows.iter().flatten().map(|(column, _)| column + 1).max().unwrap_or(0);
    if width * rows.len() > MAX_BYTES {
        return Err(TableError::too_large());
    }
    let lines = rows.iter().map(|cells| {
        let mut record = vec![""; width];
        cells.iter().for_each(|(column, text)| record[*column] = text);
        record
    });
    let note = (count > 1)
        .then(|| format!("Of the workbook's {count} sheets, only the fullest, “{name}”, is read."));
    Ok((super::sheet::delimited(lines), note))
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
