//! Goal files on disk. A mistake names the file and the line.

use std::{fs::File, io::Read, path::Path};

use atelier_api::GoalFile;
use atelier_lab::table;
use toml::de::DeTable;

use super::{Founding, Mistake, Place, found, in_plain_words, remedy_for};

pub fn example() -> GoalFile {
    toml::from_str(include_str!("../../example.toml")).expect("the example is a valid goal file")
}

/// The goal with its table's text filled in, and what it founds.
pub fn read(path: &Path, seed: Option<u64>) -> Result<(GoalFile, Founding), Mistake> {
    if path
        .extension()
        .is_some_and(|end| ["csv", "tsv", "xlsx"].iter().any(|table| end.eq_ignore_ascii_case(table)))
    {
        return Err(Mistake {
            place: Place::File { name: path.display().to_string(), line: None },
            problem: "This is a table, and not a goal file.".into(),
            remedy: "Write a TOML file that names it under [lab], as the README shows.".into(),
        });
    }
    let text = read_text(path)?;
    let at = |offset: Option<usize>| Place::File {
        name: path.display().to_string(),
        line: offset.map(|offset| 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count() as u64),
    };
    let mut file: GoalFile = toml::from_str(&text).map_err(|error| Mistake {
        place: at(error.span().map(|span| span.start)),
        problem: format!("{}.", in_plain_words(error.message())),
        remedy: remedy_for(error.message()).unwrap_or(
            "Write `key = value`, with text in straight double quotes and numbers without.".into(),
        ),
    })?;
    file.seed = seed.or(file.seed);
    if let Some(lab) = file.lab.as_mut().filter(|lab| lab.table_text.is_none())
        && let Some(name) = &mut lab.table
    {
        let beside = path.with_file_name(&*name);
        lab.table_text = Some(read_text(&beside).map_err(|unread| Mistake {
            place: at(offset_of(&text, "lab.table")),
            problem: format!("{}: {}", unread.place, unread.problem),
            remedy: if beside.exists() {
                unread.remedy
            } else {
                format!("{} It starts from the goal file's folder.", unread.remedy)
            },
        })?);
        *name = beside.display().to_string();
    }
    let founding = found(&file).map_err(|mistake| match mistake.place {
        Place::Key(key) => Mistake { place: at(offset_of(&text, key)), ..mistake },
        Place::File { .. } => mistake,
    })?;
    Ok((file, founding))
}

fn read_text(path: &Path) -> Result<String, Mistake> {
    let mistake = |problem: String, remedy: &str| Mistake {
        place: Place::File { name: path.display().to_string(), line: None },
        problem,
        remedy: remedy.into(),
    };
    let mut bytes = vec![];
    File::open(path)
        .and_then(|file| file.take(table::MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| mistake(format!("It cannot be read: {error}."), "Check the path."))?;
    if bytes.len() > table::MAX_BYTES {
        return Err(mistake(
            format!("It is larger than {} MB.", table::MAX_BYTES >> 20),
            "Use a part of it.",
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(mistake(
            "It is not UTF-8 text.".into(),
            "Save it as UTF-8; in a spreadsheet, choose “CSV UTF-8”.",
        )),
    }
}

/// Where a dotted key is written or, if it is not, its section.
fn offset_of(text: &str, key: &str) -> Option<usize> {
    let root = DeTable::parse(text).ok()?;
    let (section, field) = key.split_once('.').unwrap_or((key, ""));
    let section = root.get_ref().get(section)?;
    Some(section.get_ref().get(field).unwrap_or(section).span().start)
}
