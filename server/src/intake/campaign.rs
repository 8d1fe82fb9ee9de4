//! A goal's objective, lab and past results, as a campaign.

use std::{fmt::Display, ops::RangeInclusive, sync::Arc};

use atelier_api::{
    Direction, GoalFile, LabSection, Label, Layout, Measure, Model, Objective, ObjectiveSection, Readings,
    Requirement, Space, Stock, cell::same_name, wording,
};
use atelier_kernel::{
    Campaign, Lab,
    limits::{self, MOST_STOCK},
};
use atelier_lab::{
    Chemistry, Truth, snar,
    table::{self, Columns, Roles, TableError},
};

use super::{Mistake, Place, expression, history, mistake, policy, space, words};

const DEFAULT_EXPERIMENTS: u32 = 60;
const DEFAULT_BATCH: u32 = 5;
const DEFAULT_SEED: u64 = 1;
const DEFAULT_SPEED: f64 = 1_000.0;
const MOST_MEASURES: usize = 10;
const MOST_WORDS: usize = 100;

/// Above this, a robot would seldom get anywhere.
const MOST_FAULT_RATE: f64 = 20.0;

/// What a model, a table or the bench gives a campaign.
struct Source {
    /// None at the bench.
    space: Option<Space>,
    chemistry: Chemistry,
    /// The objective first.
    measures: Vec<Label>,
    words: String,
    notes: Vec<String>,
}

pub(super) fn found(
    file: &GoalFile,
    lab: &LabSection,
    floor: Arc<Layout>,
) -> Result<(Campaign, Truth, Option<Readings>), Mistake> {
    let wanted = file.objective.clone().unwrap_or_default();
    let mut objective = objective(&wanted, lab)?;
    let others: Vec<_> = objective.others.iter().map(|other| other.name.clone()).collect();
    let measure = objective.measure.clone();
    within("lab.words", lab.words.len(), 0..=MOST_WORDS)?;
    let meanings: Vec<_> =
        lab.words.iter().map(|(word, meaning)| (word.clone(), meaning.to_string())).collect();
    let roles =
        Roles { measure: &measure, others: &others, ignore: &lab.ignore, parameters: &[], words: &meanings };
    space::check_names(&file.parameters)?;
    let Source { space, mut chemistry, mut measures, words: source, mut notes } = source(file, lab, roles)?;
    let bench = space.is_none();

    let names: Vec<_> = match &space {
        Some(space) => space.parameters.iter().map(|parameter| parameter.label.name.clone()).collect(),
        None => file.parameters.iter().map(|section| section.name.clone()).collect(),
    };
    let roles =
        Roles { parameters: &names, ignore: if lab.table.is_some() { &[] } else { &lab.ignore }, ..roles };
    let text = uploaded("lab.history", &lab.history, &lab.history_text)?;
    let mut past = text
        .map(|(name, text)| Ok((name, Columns::read(text, roles).map_err(|error| in_file(name, error))?)))
        .transpose()?;
    let seen = past.as_ref().map_or(&[][..], |(_, past)| &past.parameters);
    let mut space = match space {
        Some(mut space) => space::narrow(&file.parameters, &mut space, &mut chemistry).map(|()| space)?,
        None => space::declared(&file.parameters, seen)?,
    };
    if let Some((_, past)) = past.as_ref().filter(|_| bench) {
        measures = past.measures.iter().map(|results| results.label.clone()).collect();
    }
    label(&mut objective, measures, &wanted, &space)?;

    let setup = setup(file, lab, &space, floor)?;
    policy::narrow(&setup.policy, &mut space, &mut chemistry)?;
    let mixture = table::mixture(seen).filter(|_| bench && lab.constraints.is_none());
    notes.extend(mixture.iter().map(|sum| {
        format!("Every past result keeps to {sum}, so proposals do too. `constraints = []` lifts that.")
    }));
    space::constrain(
        &lab.constraints.clone().unwrap_or(mixture.into_iter().collect()),
        &mut space,
        &mut chemistry,
    )?;
    let history =
        past.as_mut().map(|(name, past)| history::readings(name, past, &space, &objective)).transpose()?;
    history.iter().try_for_each(|history| leaves_something(history, &space))?;
    let start = past.as_ref().map(|(name, past)| {
        format!(" It starts from {} of {}.", wording::count(past.lines.len(), "row"), file_name(name))
    });
    notes.extend(past.into_iter().flat_map(|(_, past)| past.notes));

    let truth = Truth {
        seed: file.seed.unwrap_or(DEFAULT_SEED),
        chemistry,
        faults: lab.faults.clone(),
        fault_rate: within("lab.fault_rate", lab.fault_rate.unwrap_or(1.0), 0.0..=MOST_FAULT_RATE)?,
    };
    let budget = file.budget.clone().unwrap_or_default();
    // At the bench there is no lab to watch, and someone is waiting for the next sheet.
    let speed = lab.speed.unwrap_or(if bench { limits::SPEED } else { DEFAULT_SPEED });
    let campaign = Campaign {
        objective,
        experiments: within(
            "budget.experiments",
            budget.experiments.unwrap_or(DEFAULT_EXPERIMENTS),
            1..=limits::EXPERIMENTS,
        )?,
        batch: within("budget.batch", budget.batch.unwrap_or(DEFAULT_BATCH), 1..=limits::BATCH)?,
        space: Arc::new(space),
        source: format!("{source}{}", start.unwrap_or_default()),
        notes,
        bench,
        repeats: truth.repeats(),
        disclosure: truth.disclosure(),
        speed: words("lab.speed", limits::speed(speed))?,
        lab: setup.into(),
    };
    if !bench {
        words("lab.procedure", campaign.check_procedure(&campaign.lab.procedure))?;
        words("parameters", campaign.check_search())?;
    }
    Ok((campaign, truth, history))
}

fn objective(wanted: &ObjectiveSection, lab: &LabSection) -> Result<Objective, Mistake> {
    if wanted.target.is_some_and(|target| !target.is_finite()) {
        return mistake(
            "objective.target",
            "The target is not a finite number.",
            "Give a number, or remove it.",
        );
    }
    if lab.model.is_none() && lab.table.is_none() && lab.history.is_none() && !lab.bench {
        return mistake(
            "lab",
            "The lab has no source of results.",
            "Add `bench = true`, `table = \"FILE.csv\"` or `model = \"snar\"`.",
        );
    }
    let Some(measure) = wanted.measure.clone().or(lab.model.map(|_| "yield".into())) else {
        let remedy = "Under [objective], set `measure` to its name, or to its column's.";
        return mistake("objective.measure", "The goal does not say what is measured.", remedy);
    };
    let Some(direction) = wanted.direction.or(lab.model.map(|_| Direction::Maximize)) else {
        let remedy = "Under [objective], set `direction` to \"maximize\" or \"minimize\".";
        return mistake(
            "objective.direction",
            format!("The goal does not say whether more {measure} is better."),
            remedy,
        );
    };
    let measure = words("objective.measure", limits::line("measure", &measure, limits::TITLE_CHARS))?;
    let others = others(wanted)?;
    if others.iter().any(|other| same_name(&other.name, &measure)) {
        return mistake(
            "objective",
            format!("{measure} is the objective, and cannot be another measure too."),
            "To finish at a value, set `target`.",
        );
    }
    Ok(Objective { measure, unit: None, direction, target: wanted.target, others })
}

fn others(wanted: &ObjectiveSection) -> Result<Vec<Measure>, Mistake> {
    const KEY: &str = "objective.limits";
    if wanted.limits.len() + wanted.also.len() > 2 * MOST_MEASURES {
        return mistake(
            "objective",
            format!("There are more than {} limits and other measures.", 2 * MOST_MEASURES),
            "Name fewer.",
        );
    }
    let mut others: Vec<Measure> = vec![];
    let limited = wanted.limits.iter().map(|text| {
        let text = words(KEY, limits::line("limit", text, limits::TITLE_CHARS))?;
        let (name, bounds) = expression::limit(&text)
            .or_else(|(problem, remedy)| mistake(KEY, format!("In “{text}”, {problem}."), remedy))?;
        Ok((name, Some(Requirement { text, bounds })))
    });
    let recorded = wanted
        .also
        .iter()
        .map(|name| Ok((words("objective.also", limits::line("also", name, limits::TITLE_CHARS))?, None)));
    for named in limited.chain(recorded) {
        let (name, limit) = named?;
        match (others.iter_mut().find(|other| same_name(&other.name, &name)), limit) {
            (None, limit) => others.push(Measure { name, unit: None, limit }),
            (Some(Measure { limit: Some(Requirement { text, bounds }), .. }), Some(further)) => {
                *text = format!("{text} and {}", further.text);
                bounds.at_least = bounds.at_least.into_iter().chain(further.bounds.at_least).reduce(f64::max);
                bounds.at_most = bounds.at_most.into_iter().chain(further.bounds.at_most).reduce(f64::min);
                if bounds.at_least.zip(bounds.at_most).is_some_and(|(least, most)| least > most) {
                    return mistake(KEY, format!("Nothing can meet {text}."), "Change one of them.");
                }
            }
            _ => {}
        }
    }
    Ok(others)
}

/// Takes the measures' spellings and units from where they were found.
fn label(
    objective: &mut Objective,
    found: Vec<Label>,
    wanted: &ObjectiveSection,
    space: &Space,
) -> Result<(), Mistake> {
    let others = objective.others.iter_mut().map(|other| (&mut other.name, &mut other.unit));
    for ((name, unit), label) in
        [(&mut objective.measure, &mut objective.unit)].into_iter().chain(others).zip(found)
    {
        (*name, *unit) = (label.name, label.unit);
        if space.parameters.iter().any(|parameter| parameter.label.name == *name) {
            return mistake(
                "parameters",
                format!("{name} is both a parameter and a measure."),
                "Give it one role.",
            );
        }
    }
    if let Some(unit) = &wanted.unit {
        objective.unit = Some(words("objective.unit", limits::line("unit", unit, limits::UNIT_CHARS))?);
    }
    Ok(())
}

fn source(file: &GoalFile, lab: &LabSection, roles: Roles) -> Result<Source, Mistake> {
    let names = || [roles.measure].into_iter().chain(roles.others.iter().map(String::as_str));
    if lab.table.is_none() && lab.history.is_none() && !lab.ignore.is_empty() {
        return mistake(
            "lab.ignore",
            "`ignore` names a table's columns, and the goal has no table.",
            "Remove it.",
        );
    }
    match (lab.model, uploaded("lab.table", &lab.table, &lab.table_text)?, lab.bench) {
        (Some(Model::Snar), None, false) => {
            let place = |name| match snar::MEASURES.iter().position(|(known, _)| same_name(known, name)) {
                None => mistake(
                    "objective.measure",
                    format!("The snar model does not measure “{name}”."),
                    "Use \"yield\" or \"productivity\".",
                ),
                Some(place) => Ok(place),
            };
            let places: Vec<usize> = names().map(place).collect::<Result<_, _>>()?;
            let label = |&place: &usize| Label {
                name: snar::MEASURES[place].0.into(),
                unit: Some(snar::MEASURES[place].1.into()),
            };
            let measures = places.iter().map(label).collect();
            Ok(Source {
                space: Some(snar::space()),
                chemistry: Chemistry::Snar(places),
                measures,
                words: snar::SOURCE.into(),
                notes: vec![],
            })
        }
        (None, Some((name, text)), false) => {
            let table::Table { space, results, measures, notes } =
                table::read(text, roles).map_err(|error| in_file(name, error))?;
            let rows = wording::count(results.iter().map(Vec::len).sum::<usize>(), "row");
            let words = format!(
                "The table {}, with {rows}. The lab adds no noise; the time that each step takes is an assumption.",
                file_name(name)
            );
            Ok(Source {
                space: Some(space),
                chemistry: Chemistry::Table { results, replicates: lab.replicates },
                measures,
                words,
                notes,
            })
        }
        (None, None, _) => {
            let simulated = LabSection {
                faults: vec![],
                fault_rate: None,
                procedure: None,
                layout: None,
                vials: None,
                reagent_ml: None,
                ..lab.clone()
            };
            if file.policy.is_some() || simulated != *lab {
                return mistake(
                    "lab.bench",
                    "The bench has no simulated devices, so it takes no policy, procedure, layout, faults or stock.",
                    "Remove those.",
                );
            }
            let measures = names().map(|name| Label { name: name.into(), unit: None }).collect();
            Ok(Source {
                space: None,
                chemistry: Chemistry::Bench,
                measures,
                words: "People do the experiments, and enter the results.".into(),
                notes: vec![],
            })
        }
        (Some(_), Some(_), _) => {
            mistake("lab.model", "The lab has both a model and a table.", "Keep one of them.")
        }
        _ => mistake(
            "lab.bench",
            "The lab is both the bench and simulated.",
            "For results that the bench should start from, use `history`.",
        ),
    }
}

/// A file's name and its text.
fn uploaded<'a>(
    key: &'static str,
    name: &'a Option<String>,
    text: &'a Option<String>,
) -> Result<Option<(&'a str, &'a str)>, Mistake> {
    match (name, text) {
        (Some(name), Some(text)) => Ok(Some((name, text))),
        (None, None) => Ok(None),
        (None, _) => mistake(key, format!("`{key}_text` has no name."), format!("Give one in `{key}`.")),
        _ => mistake(
            key,
            "The server reads no file by its path.",
            format!(
                "Put the file's content in `{key}_text`, or use `atelier goal create`, which uploads it."
            ),
        ),
    }
}

pub fn in_file(name: &str, TableError { line, problem, remedy }: TableError) -> Mistake {
    Mistake { place: Place::File { name: name.into(), line }, problem, remedy }
}

fn file_name(path: &str) -> String {
    wording::excerpt(path.rsplit(['/', '\\']).next().unwrap_or(path), 100)
}

fn leaves_something(history: &Readings, space: &Space) -> Result<(), Mistake> {
    let measured = history.readings.iter().filter_map(|reading| reading.conditions.as_ref());
    let tried = measured.chain(history.unmeasured.iter().map(|run| &run.conditions));
    let tried: std::collections::BTreeSet<_> =
        tried.filter_map(|conditions| space.row_of(conditions)).collect();
    if space.rows.as_ref().is_some_and(|rows| rows.len() == tried.len()) {
        return mistake(
            "lab.history",
            "The past results already cover every combination.",
            "Widen a parameter, or use a finer step.",
        );
    }
    Ok(())
}

fn setup(file: &GoalFile, lab: &LabSection, space: &Space, floor: Arc<Layout>) -> Result<Lab, Mistake> {
    let standard = Lab::default();
    let own = uploaded("lab.layout", &lab.layout, &lab.layout_text)?;
    let own = own
        .map(|(name, text)| super::read_layout(&file_name(name), text, &standard.layout))
        .transpose()?
        .map(|import| import.layout);
    own.iter().try_for_each(|layout| words("lab.layout", atelier_kernel::workspace::usable(layout)))?;
    let procedure = lab.procedure.clone().unwrap_or(standard.procedure);
    Ok(Lab {
        policy: policy::checked(file.policy.clone().unwrap_or_default(), space, &procedure)?,
        procedure,
        stock: Stock {
            vials: within("lab.vials", lab.vials.unwrap_or(standard.stock.vials).into(), 0.0..=MOST_STOCK)?
                as u32,
            reagent_ml: within(
                "lab.reagent_ml",
                lab.reagent_ml.unwrap_or(standard.stock.reagent_ml),
                0.0..=MOST_STOCK,
            )?,
        },
        layout: own.map_or(floor, Arc::new),
    })
}

fn within<T: PartialOrd + Display>(
    key: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, Mistake> {
    if !range.contains(&value) {
        let remedy = format!("Use a number from {} to {}.", range.start(), range.end());
        return mistake(key, format!("`{key}` is {value}."), remedy);
    }
    Ok(value)
}
