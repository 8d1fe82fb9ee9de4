//! Reviews one exact version against the raw readings.
//!
//! It shares no arithmetic with the Analyst on purpose: a fault there must not pass here too.

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{
    Analysis, CERTIFIED_VALUE, Conditions, Content, Detector, GAIN_TOLERANCE, Objective, Others, Plan,
    Purpose, Reading, ReadingId, Space, VersionId,
    command::{Review, Verdict},
    wording,
};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::{
    Desk, Stumble,
    statistics::{CAUTION, RANKED},
};

/// What was checked, or the first thing that failed.
type Check = Result<String, String>;

pub(crate) fn review(desk: Desk, version: VersionId) -> Result<Review, Stumble> {
    let lab = desk.lab()?;
    let outcome = match desk.shelf.read(version)?.as_ref() {
        Content::Plan(plan) => {
            let notebook = desk.notebook(lab.readings)?;
            let tried =
                notebook.readings().into_iter().filter_map(|reading| reading.conditions.as_ref()).collect();
            desk.with_space(|space| check_plan(plan, tried, space))?
        }
        Content::Analysis(analysis) => {
            let row = desk.rows.version(version).ok_or(Stumble::Missing("such version"))?;
            let objections = row.objections.iter().filter(|objection| objection.against.id != version);
            let mut owed = row.inputs.iter().chain(objections.flat_map(|objection| &objection.evidence));
            let is_readings =
                |id| desk.shelf.read(id).is_ok_and(|body| matches!(*body, Content::Readings(_)));
            match owed.find(|input| input.id > analysis.through && is_readings(input.id)) {
                Some(omitted) => Err(format!("It leaves out {}.", omitted.title)),
                None => {
                    let notebook = desk.notebook(Some(analysis.through))?;
                    desk.with_space(|space| {
                        check_analysis(analysis, &notebook.readings(), &lab.objective, space)
                    })?
                }
            }
        }
        _ => return Err(Stumble::Missing("plan or analysis to review")),
    };
    let verdict = if outcome.is_ok() { Verdict::Accept } else { Verdict::Reject };
    Ok(Review { version, verdict, check: outcome.unwrap_or_else(|failure| failure) })
}

fn check_plan<'a>(plan: &'a Plan, mut tried: BTreeSet<&'a Conditions>, space: &Space) -> Check {
    for (number, proposal) in (1..).zip(&plan.proposals) {
        if !space.allows(&proposal.conditions) {
            return Err(format!("Experiment {number} is outside the search space."));
        }
        if !tried.insert(&proposal.conditions) {
            return Err(format!(
                "Experiment {number} repeats conditions that were tried or planned already."
            ));
        }
    }
    Ok("Checked that every experiment is new, and inside the search space.".into())
}

pub(crate) fn check_analysis(
    analysis: &Analysis,
    raw: &[&Reading],
    objective: &Objective,
    space: &Space,
) -> Check {
    let gains = Detector::BOTH.map(|detector| gain(raw, detector));
    for (detector, gain) in Detector::BOTH.into_iter().zip(gains) {
        let claimed = analysis.corrections.iter().find(|correction| correction.detector == detector);
        if !close(claimed.map_or(1.0, |correction| correction.gain), gain) {
            return Err(format!(
                "The standards give {detector} a gain of {gain:.3}, which is not what was used."
            ));
        }
    }
    let (choosing, held_out) = tally(raw, gains);
    let count: usize = choosing.values().map(|tally| tally.values.len()).sum();
    if count != analysis.readings as usize {
        return Err(format!("It uses {} readings, and there are {count}.", analysis.readings));
    }
    let deviation = pooled(choosing.values()).map_or(0.0, |(deviation, _)| deviation);
    let standing = |conditions: &Conditions, tally: &Tally| {
        let marked_down = objective.merit(average(&tally.values))
            - CAUTION * deviation / (tally.values.len() as f64).sqrt();
        (objective.admits(&tally.others()) && space.allows(conditions), marked_down)
    };
    let mut order: Vec<_> =
        choosing.iter().map(|(conditions, tally)| (standing(conditions, tally), tally)).collect();
    order.sort_by(|(a, first), (b, second)| {
        b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then(first.ids.cmp(&second.ids))
    });
    if analysis.ranking.is_empty() && !order.is_empty() {
        return Err("It ranks nothing, although there are readings.".into());
    }

    for (place, claimed) in analysis.ranking.iter().enumerate() {
        let (rank, said) = (place + 1, objective.amount(claimed.value));
        let tally = choosing
            .get(&claimed.conditions)
            .ok_or(format!("No reading has the conditions of rank {rank}."))?;
        tally.bears_out(
            &format!("Rank {rank}"),
            (claimed.value, &claimed.others, &claimed.readings),
            objective,
        )?;
        let own = standing(&claimed.conditions, tally);
        if let Some((_, better)) = order.get(place).filter(|(due, _)| due.0 != own.0 || !close(due.1, own.1))
        {
            let better = objective.amount(average(&better.values));
            return Err(format!("Rank {rank} claims {said}, and that place belongs to {better}."));
        }
    }
    let repeated = analysis.ranking.first().and_then(|winner| held_out.get(&winner.conditions));
    match (&analysis.confirmation, repeated) {
        (None, None) => {}
        (Some(claimed), Some(tally)) => {
            tally.bears_out(
                "The confirmation",
                (claimed.value, &claimed.others, &claimed.readings),
                objective,
            )?;
            let leaders = order.iter().take(RANKED).map(|(_, tally)| *tally);
            check_interval(
                claimed.interval,
                tally,
                pooled(leaders.chain([tally])).filter(|_| !tally.inexact),
            )?;
        }
        (None, Some(_)) => return Err("It leaves out the repeats that confirm the winner.".into()),
        (Some(_), None) => return Err("No repeat of the winner was taken after it was chosen.".into()),
    }
    let interval = if repeated.is_some() { ", the interval" } else { "" };
    let gains = if raw.iter().any(|reading| reading.detector.is_some()) { "gains, " } else { "" };
    Ok(format!(
        "Recomputed the {gains}means{interval} and ranking from {}.",
        wording::count(raw.len(), "raw reading")
    ))
}

/// Each end must leave 2.5 % of Student's distribution beyond it.
fn check_interval(
    claimed: Option<[f64; 2]>,
    repeats: &Tally,
    noise: Option<(f64, f64)>,
) -> Result<(), String> {
    let holds = match (claimed, noise.filter(|(deviation, _)| *deviation > 0.0)) {
        (Some(ends), Some((deviation, freedom))) => {
            let error = deviation / (repeats.values.len() as f64).sqrt();
            StudentsT::new(average(&repeats.values), error, freedom).is_ok_and(|student| {
                ends.iter().zip([0.025, 0.975]).all(|(end, share)| (student.cdf(*end) - share).abs() < 1e-3)
            })
        }
        (claimed, noise) => claimed.is_none() && noise.is_none(),
    };
    holds.then_some(()).ok_or("Its interval is not the one that the replicates give.".into())
}

/// The corrected readings of one set of conditions.
#[derive(Default)]
struct Tally {
    ids: Vec<ReadingId>,
    values: Vec<f64>,
    others: BTreeMap<String, Vec<f64>>,
    inexact: bool,
}

type Tallies<'a> = BTreeMap<&'a Conditions, Tally>;

/// Those that choose the winner, and those that confirm it.
fn tally<'a>(raw: &[&'a Reading], gains: [f64; 2]) -> (Tallies<'a>, Tallies<'a>) {
    let last_search = raw.iter().rposition(|reading| reading.purpose == Purpose::Search);
    let (mut choosing, mut held_out, mut drawn) = (Tallies::new(), Tallies::new(), BTreeSet::new());
    for (place, reading) in raw.iter().enumerate() {
        let Some(conditions) = &reading.conditions else { continue };
        let gain = reading.detector.map_or(1.0, |detector| gains[detector as usize]);
        if reading.stored.is_some() && !drawn.insert((conditions, reading.stored)) {
            continue;
        }
        let confirms = reading.purpose == Purpose::Confirmation && Some(place) > last_search;
        let tally = if confirms { &mut held_out } else { &mut choosing }.entry(conditions).or_default();
        tally.ids.push(reading.id);
        tally.inexact |= reading.is_inexact();
        tally.values.push(reading.value / gain);
        reading
            .others
            .iter()
            .for_each(|(name, value)| tally.others.entry(name.clone()).or_default().push(value / gain));
    }
    (choosing, held_out)
}

impl Tally {
    fn others(&self) -> Others {
        self.others.iter().map(|(name, values)| (name.clone(), average(values))).collect()
    }

    fn bears_out(
        &self,
        what: &str,
        (value, others, ids): (f64, &Others, &[ReadingId]),
        objective: &Objective,
    ) -> Result<(), String> {
        let own = self.others();
        if self.ids != ids {
            Err(format!("{what} does not use exactly the readings of its conditions."))
        } else if !close(average(&self.values), value) {
            let [said, found] = [value, average(&self.values)].map(|value| objective.amount(value));
            Err(format!("{what} claims {said}, and its readings give {found}."))
        } else if !own.keys().eq(others.keys())
            || own.values().zip(others.values()).any(|(a, b)| !close(*a, *b))
        {
            Err(format!("{what} does not give the means of the other measures."))
        } else {
            Ok(())
        }
    }
}

fn average(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The deviation within conditions, from the differences between their pairs, and its degrees of freedom.
fn pooled<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Option<(f64, f64)> {
    let (squares, freedom) = tallies.filter(|tally| !tally.inexact).fold(
        (0.0, 0.0),
        |(squares, freedom), Tally { values, .. }| {
            let count = values.len() as f64;
            let differences = values.iter().flat_map(|a| values.iter().map(move |b| (a - b) * (a - b)));
            (squares + differences.sum::<f64>() / (2.0 * count), freedom + count - 1.0)
        },
    );
    (freedom > 0.0).then(|| ((squares / freedom).sqrt(), freedom))
}

/// 1 for a detector that is within tolerance, or has read no standard.
fn gain(raw: &[&Reading], detector: Detector) -> f64 {
    let standards =
        raw.iter().filter(|reading| reading.conditions.is_none() && reading.detector == Some(detector));
    let (read, certified) =
        standards.fold((0.0, 0.0), |(read, due), s| (read + s.value, due + CERTIFIED_VALUE));
    if (read - certified).abs() > GAIN_TOLERANCE * certified { read / certified } else { 1.0 }
}

/// Equal but for rounding, which near zero can change the sign.
fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs()) + 1e-12 * f64::from(a * b <= 0.0)
}
