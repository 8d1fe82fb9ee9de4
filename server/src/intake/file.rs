//! Goal files on disk. A mistake names the file and the line.

use std::{fs::File, io::Read, path::Path};

use atelier_api::{GoalFile, Layout};
use atelier_lab::table;
use toml::de::DeTable;

use super::{Founding, Mistake, Place, found_on, in_file, in_plain_words, remedy_for};

pub fn example() -> GoalFile {
    toml::from_str(include_str!("../../example.toml")).expect("the example is a valid goal file")
}

/// The goal with its table's text filled in, and what it founds.
pub fn read(path: &Path, seed: Option<u64>, floor: Layout) -> Result<(GoalFile, Founding), Mistake> {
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
    let text = read_toml(path)?;
    let name = path.display().to_string();
    let at = |offset| place_in(&name, &text, offset);
    let mut file: GoalFile = parse(&name, &text)?;
    file.seed = seed.or(file.seed);
    let mut notes = vec![];
    let tables = file.lab.iter_mut().flat_map(|lab| {
        [
            ("lab.table", &mut lab.table, &mut lab.table_text),
            ("lab.history", &mut lab.history, &mut lab.history_text),
            ("lab.layout", &mut lab.layout, &mut lab.layout_text),
        ]
    });
    for (key, name, content) in tables {
        let Some(name) = name.as_mut().filter(|_| content.is_none()) else { continue };
        let beside = path.with_file_name(&*name);
        let (table, note) = read_table(&beside).map_err(|unread| Mistake {
            place: at(offset_of(&text, key)),
            problem: format!("{}: {}", unread.place, unread.problem),
            remedy: if beside.exists() {
                unread.remedy
            } else {
                format!("{} It starts from the goal file's folder.", unread.remedy)
            },
        })?;
        (*name, *content) = (beside.display().to_string(), Some(table));
        notes.extend(note);
    }
    let mut founding = found_on(&file, floor.into()).map_err(|mistake| match mistake.place {
        Place::Key(key) => Mistake { place: at(offset_of(&text, key)), ..mistake },
        Place::File { .. } => mistake,
    })?;
    founding.charter.campaign.iter_mut().for_each(|campaign| campaign.notes.append(&mut notes));
    Ok((file, founding))
}

pub(super) fn parse<T: serde::de::DeserializeOwned>(name: &str, text: &str) -> Result<T, Mistake> {
    toml::from_str(text).map_err(|error| Mistake {
        place: place_in(name, text, error.span().map(|span| span.start)),
        problem: format!("{}.", in_plain_words(error.message())),
        remedy: remedy_for(error.message()).unwrap_or(
            "Write `key = value`, with text in straight double quotes and numbers without.".into(),
        ),
    })
}

fn place_in(name: &str, text: &str, offset: Option<usize>) -> Place {
    let line = |offset| 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count() as u64;
    Place::File { name: name.into(), line: offset.map(line) }
}

/// The text of a goal file or a layout file.
pub fn read_toml(path: &Path) -> Result<String, Mistake> {
    let read = read_table(path)
        .map_err(|unread| Mistake { remedy: "Check the path, and save it as UTF-8.".into(), ..unread });
    Ok(read?.0)
}

/// Its text, and a note if that is only one of a workbook's sheets.
pub fn read_table(path: &Path) -> Result<(String, Option<String>), Mistake> {
    let (name, mut bytes) = (path.display().to_string(), vec![]);
    let read =
        File::open(path).and_then(|file| file.take(table::MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Mistake {
        place: Place::File { name: name.clone(), line: None },
        problem: format!("It cannot be read: {error}."),
        remedy: "Check the path.".into(),
    })?;
    table::text_of(&name, &bytes).map_err(|error| in_file(&name, error))
}

/// Where a dotted key is written or, if it is not, its section.
fn offset_of(text: &str, key: &str) -> Option<usize> {
    let root = DeTable::parse(text).ok()?;
    let (section, field) = key.split_once('.').unwrap_or((key, ""));
    let section = root.get_ref().get(section)?;
    Some(section.get_ref().get(field).unwrap_or(section).span().start)
}
