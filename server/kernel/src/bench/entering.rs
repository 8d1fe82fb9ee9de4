//! What a person types for a run, as they type it.

use std::collections::BTreeMap;

use atelier_api::{
    BenchRun, Entry, Lack, MemberId, Nature, Objective, Parameter, TaskId, Value,
    cell::{self, Cell, Convention, LARGEST},
    command::Enter,
    wording,
};

use super::Event;
use crate::{
    Campaign, Goal, Refusal,
    decision::{Decided, Decision},
    limits,
};

const NOTE_CHARS: usize = 2_000;
const EFFECTS_SHOWN: usize = 10;

/// A yield can read a little over 100 %. Beyond this it is more likely a missing decimal point.
const CREDIBLE_PERCENT: f64 = 110.0;

pub(crate) fn enter(goal: &Goal, by: MemberId, Enter { entries, go_on }: Enter) -> Decided {
    let campaign = goal.course.campaign().filter(|campaign| campaign.bench);
    let campaign = campaign.ok_or(Refusal::NotNow("This goal's results do not come from the bench."))?;
    if goal.team[by].nature != Nature::Person {
        return Err(Refusal::NotYours { who: "a person" });
    }
    goal.team.operators_only(by)?;
    limits::at_most("entries", entries.len(), limits::EXPERIMENTS as usize)?;
    let sheets = &goal.bench.sheets;
    let stored: BTreeMap<_, _> = sheets
        .iter()
        .flat_map(|(&task, sheet)| sheet.runs.iter().map(move |run| (run.id, (task, run))))
        .collect();
    let mut amended = BTreeMap::new();
    for entry in entries {
        let id = entry.run;
        let (_, run) = stored.get(&id).ok_or(Refusal::Unknown { what: "run", id: id.0 })?;
        amend(amended.entry(id).or_insert_with(|| BenchRun::clone(run)), entry, campaign)
            .map_err(|refusal| Refusal::invalid(format!("Run {id}: {refusal}"), refusal.remedy()))?;
    }
    amended.retain(|id, run| run != stored[id].1);
    let is_high = |run: &BenchRun| run.result.is_ok_and(|value| value > CREDIBLE_PERCENT);
    if is_a_share(&campaign.objective)
        && !stored.values().any(|(_, run)| is_high(run))
        && let Some(run) = amended.values().find(|run| is_high(run) && run.note.is_empty())
    {
        let problem =
            format!("Run {}: {} is well over 100 %.", run.id, run.result_cell(&campaign.objective.measure));
        return Err(Refusal::invalid(problem, "Correct it or, if it is right, give that run a note."));
    }
    for (id, run) in &mut amended {
        let [before, now] = [stored[id].1, &*run].map(|run| run.cells(&campaign.objective.measure));
        run.corrected.extend(before.into_iter().filter(|(_, cell)| !cell.is_empty()));
        run.corrected.retain(|(name, cell)| now.get(name) != Some(cell));
    }

    let mut effects: Vec<_> =
        amended.values().take(EFFECTS_SHOWN).map(|run| effect(run, stored[&run.id].1, campaign)).collect();
    effects.extend(
        (amended.len() > EFFECTS_SHOWN).then(|| format!("And {} more.", amended.len() - EFFECTS_SHOWN)),
    );
    let mut changed = BTreeMap::<TaskId, Vec<BenchRun>>::new();
    amended.into_values().for_each(|run| changed.entry(stored[&run.id].0).or_default().push(run));
    let corrected = changed.keys().filter(|task| sheets[task].version.is_some());
    effects.extend(corrected.map(|&task| {
        format!("“{}” gets a new version, and the analysis is done again.", goal.team[task].request.title)
    }));
    let open = sheets.iter().filter(|(_, sheet)| go_on && sheet.version.is_none());
    let released: Vec<_> = open.map(|(&task, _)| Event::Released { task, by }).collect();
    effects.extend(released.first().map(|_| "The campaign goes on. The rest can be entered later.".into()));
    if effects.is_empty() {
        return Err(Refusal::invalid("That changes nothing.", "Enter a result that is new, or different."));
    }
    let entered = changed.into_iter().map(|(task, runs)| Event::Entered { task, by, runs });
    Ok(Decision::default().then_all(entered).then_all(released).reporting(effects))
}

fn amend(
    run: &mut BenchRun,
    Entry { result, others, conditions, note, .. }: Entry,
    campaign: &Campaign,
) -> Result<(), Refusal> {
    let objective = &campaign.objective;
    if let Some(typed) = result {
        run.result = measure(run, (&objective.measure, &objective.unit), &typed)?;
    }
    for (name, typed) in others {
        let other = named(&name, objective.others.iter(), |other| &other.name)?;
        let value = measure(run, (&other.name, &other.unit), &typed)?.ok();
        match value.and_then(|value| other.standing_for(value, run.bounded.get(&other.name))) {
            Some(value) => run.others.insert(other.name.clone(), value),
            None => run.others.remove(&other.name),
        };
    }
    for (name, typed) in conditions {
        let parameter = named(&name, campaign.space.parameters.iter(), |parameter| &parameter.label.name)?;
        run.used.insert(parameter.label.name.clone(), setting(parameter, &typed)?);
    }
    if let Some(note) = note {
        run.note = limits::optional("note", note.trim(), NOTE_CHARS)?;
    }
    Ok(())
}

fn named<'a, T>(
    typed: &str,
    all: impl Iterator<Item = &'a T> + Clone,
    name: fn(&T) -> &String,
) -> Result<&'a T, Refusal> {
    let found = all
        .clone()
        .find(|one| name(one) == typed)
        .or(all.clone().find(|one| cell::same_name(name(one), typed)));
    let unknown = || {
        Refusal::invalid(
            format!("The goal has no “{}”.", wording::excerpt(typed, 60)),
            "Use the names on the run sheet.",
        )
    };
    found.ok_or_else(unknown)
}

fn read(typed: &Value, name: &str, unit: &Option<String>) -> Result<Cell, Refusal> {
    let text = match typed {
        Value::Number(number) if number.abs() <= LARGEST => return Ok(Cell::Exact(*number)),
        typed => typed.to_string(),
    };
    let refuse = |problem: &str, remedy| {
        Refusal::invalid(format!("“{}” for {name} {problem}.", wording::excerpt(&text, 40)), remedy)
    };
    if text.trim().ends_with('%') && unit.as_ref().is_some_and(|unit| !unit.contains('%')) {
        return Err(refuse("is in another unit", "Give the number alone, in the goal's unit."));
    }
    let digits = text.trim().strip_suffix(unit.as_deref().unwrap_or_default()).unwrap_or(&text);
    let convention = Convention::of_one(digits).ok_or_else(|| {
        refuse(
            "could hold a decimal mark or a thousands separator",
            "Write a decimal point, and no separators.",
        )
    })?;
    convention.result(digits).ok_or_else(|| {
        refuse(
            "is not a number",
            "Write a number, a bound such as <5, failed or skipped. Words go in the note.",
        )
    })
}

fn measure(
    run: &mut BenchRun,
    (name, unit): (&String, &Option<String>),
    typed: &Value,
) -> Result<Result<f64, Lack>, Refusal> {
    run.bounded.remove(name);
    Ok(match read(typed, name, unit)? {
        Cell::Exact(value) => Ok(value),
        Cell::Lacking(lack) => Err(lack),
        Cell::Bound(bound) => {
            let sign = cell::sign(&typed.to_string());
            run.bounded.insert(name.clone(), format!("{sign}{bound}"));
            Ok(bound)
        }
    })
}

/// What was really used may lie outside the search space.
fn setting(Parameter { label, domain }: &Parameter, typed: &Value) -> Result<Value, Refusal> {
    match domain {
        _ if !domain.is_numeric() => {
            Ok(domain.name(&limits::line("setting", &typed.to_string(), NOTE_CHARS)?))
        }
        _ => match read(typed, &label.name, &label.unit)? {
            Cell::Exact(number) => Ok(Value::Number(number)),
            _ => Err(Refusal::invalid(
                format!("{} needs a number.", label.name),
                "Give the setting that was used.",
            )),
        },
    }
}

fn is_a_share(objective: &Objective) -> bool {
    objective.measure.contains('%') || objective.unit.as_deref() == Some("%")
}

fn effect(run: &BenchRun, before: &BenchRun, Campaign { objective, space, .. }: &Campaign) -> String {
    let measure = &objective.measure;
    let [now, was] = [run, before].map(|run| run.result_cell(measure));
    let result = run.result.map_or_else(|lack| lack.label().into(), |_| format!("{measure} {now}"));
    let was = (!was.is_empty() && was != now).then(|| format!(", in place of {was}"));
    let doubt = (is_a_share(objective) && run.result.is_ok_and(|value| value > 100.0))
        .then(|| " That is over 100 %. Is it a slip?".into());
    let flaw = space.flaw_in(&run.used).map(|flaw| format!(" It {flaw}, which is outside the search space."));
    let [was, doubt, flaw] = [was, doubt, flaw].map(Option::unwrap_or_default);
    format!("Run {}: {result}{was}.{doubt}{flaw}", run.id)
}
