//! Reviews one exact version against the raw readings.
//!
//! It shares no arithmetic with the Analyst on purpose: a fault there must not pass here too.

use std::collections::BTreeSet;

use atelier_api::{
    Analysis, CERTIFIED_VALUE, Conditions, Content, Detector, GAIN_TOLERANCE, Objective, Plan, Reading,
    VersionId,
    command::{Review, Verdict},
    wording,
};

use crate::{Desk, Stumble};

/// What was checked, or the first thing that failed.
type Check = Result<String, String>;

pub(crate) fn review(desk: Desk, version: VersionId) -> Result<Review, Stumble> {
    let lab = desk.lab()?;
    let outcome = match desk.shelf.read(version)?.as_ref() {
        Content::Plan(plan) => {
            let notebook = desk.notebook(lab.readings)?;
            let tried = notebook.readings().filter_map(|reading| reading.conditions.as_ref()).collect();
            desk.with_space(|space| check_plan(plan, tried, |conditions| space.allows(conditions)))?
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
                    check_analysis(analysis, &notebook.readings().collect::<Vec<_>>(), &lab.objective)
                }
            }
        }
        _ => return Err(Stumble::Missing("plan or analysis to review")),
    };
    let verdict = if outcome.is_ok() { Verdict::Accept } else { Verdict::Reject };
    Ok(Review { version, verdict, check: outcome.unwrap_or_else(|failure| failure) })
}

fn check_plan<'a>(
    plan: &'a Plan,
    mut tried: BTreeSet<&'a Conditions>,
    allowed: impl Fn(&Conditions) -> bool,
) -> Check {
    for (number, proposal) in (1..).zip(&plan.proposals) {
        if !allowed(&proposal.conditions) {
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

pub(crate) fn check_analysis(analysis: &Analysis, raw: &[&Reading], objective: &Objective) -> Check {
    let gains = Detector::BOTH.map(|detector| gain(raw, detector));
    for (detector, gain) in Detector::BOTH.into_iter().zip(gains) {
        let claimed = analysis.corrections.iter().find(|correction| correction.detector == detector);
        if !close(claimed.map_or(1.0, |correction| correction.gain), gain) {
            return Err(format!(
                "The standards give {detector} a gain of {gain:.3}, which is not what was used."
            ));
        }
    }
    let mut samples: Vec<&Reading> =
        raw.iter().copied().filter(|reading| reading.conditions.is_some()).collect();
    if samples.len() != analysis.readings as usize {
        return Err(format!("It uses {} readings, and there are {}.", analysis.readings, samples.len()));
    }
    samples.sort_by(|a, b| a.conditions.cmp(&b.conditions));
    let mean = |group: &[&Reading]| {
        group.iter().map(|reading| reading.value / gains[reading.detector as usize]).sum::<f64>()
            / group.len() as f64
    };
    let mut groups: Vec<(f64, &[&Reading])> =
        samples.chunk_by(|a, b| a.conditions == b.conditions).map(|group| (mean(group), group)).collect();
    groups.sort_by(|a, b| objective.merit(b.0).total_cmp(&objective.merit(a.0)));

    for (place, claimed) in analysis.ranking.iter().enumerate() {
        let found =
            groups.iter().find(|(_, group)| group[0].conditions.as_ref() == Some(&claimed.conditions));
        let (rank, said) = (place + 1, objective.amount(claimed.value));
        let Some((value, group)) = found else {
            return Err(format!("No reading has the conditions of rank {rank}."));
        };
        if !group.iter().map(|reading| reading.id).eq(claimed.readings.iter().copied()) {
            return Err(format!("Rank {rank} does not use exactly the readings of its conditions."));
        }
        if !close(*value, claimed.value) {
            return Err(format!(
                "Rank {rank} claims {said}, and its readings give {}.",
                objective.amount(*value)
            ));
        }
        if let Some((better, _)) = groups.get(place).filter(|(due, _)| !close(*due, *value)) {
            return Err(format!(
                "Rank {rank} claims {said}, and that place belongs to {}.",
                objective.amount(*better)
            ));
        }
    }
    Ok(format!("Recomputed the gains, means and ranking from {}.", wording::count(raw.len(), "raw reading")))
}

/// 1 for a detector that is within tolerance, or has read no standard.
fn gain(raw: &[&Reading], detector: Detector) -> f64 {
    let standards = raw.iter().filter(|reading| reading.conditions.is_none() && reading.detector == detector);
    let (read, certified) =
        standards.fold((0.0, 0.0), |(read, due), s| (read + s.value, due + CERTIFIED_VALUE));
    if (read - certified).abs() > GAIN_TOLERANCE * certified { read / certified } else { 1.0 }
}

/// Equal but for rounding.
fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs()) + 1e-300
}
