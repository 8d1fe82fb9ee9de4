//! Tests an analysis with evidence that the Analyst did not have.
//!
//! An objection rests on standards alone. The winner was picked for reading high, so its repeat is
//! usually lower even when nothing is wrong.

use atelier_api::{
    Analysis, Brief, CERTIFIED_VALUE, Command, Detector, Estimate, GAIN_TOLERANCE, LabRow, Purpose, Reading,
    Sample, TaskId, VersionId,
    command::{Object, OrderChecks, Pass, Withdraw},
    wording,
};

use crate::{Desk, Stumble, analyst, notebook::Notebook, planner::trusted_detectors};

pub(crate) fn challenge(desk: Desk, task: TaskId, version: VersionId) -> Result<Command, Stumble> {
    let (rows, lab) = (desk.rows, desk.lab()?);
    let analysis = desk.analysis(version)?;
    let winner = analysis.ranking.first().ok_or(Stumble::Missing("winner"))?;
    let adopted = rows.conclusion.as_ref().and_then(|conclusion| conclusion.best.as_ref());
    let case = Case {
        lab,
        analysis: &analysis,
        winner,
        closing: rows
            .version(version)
            .and_then(|row| rows.task(row.task?))
            .is_some_and(|task| task.brief == Brief::Analyse { closing: true }),
        is_new: adopted.is_none_or(|best| best.conditions != winner.conditions),
        notebook: desk.notebook(lab.readings)?,
    };

    if let Some(reason) = case.misreading() {
        let unseen = case.notebook.runs().map(|(run, _)| run).filter(|run| *run > analysis.through);
        return Ok(Object { version, reason, evidence: unseen.collect(), applies: None }.into());
    }
    let mut objections = rows.version(version).into_iter().flat_map(|row| &row.objections);
    if let Some(open) = objections.find(|open| open.by == rows.viewer() && open.withdrawal.is_none()) {
        let reason = "The revision allows for what the standards read.".into();
        return Ok(Withdraw { objection: open.id, reason }.into());
    }
    let samples = case.checks_to_order();
    Ok(if samples.is_empty() {
        Pass { task, reason: case.findings() }.into()
    } else {
        OrderChecks { task, samples }.into()
    })
}

struct Case<'a> {
    lab: &'a LabRow,
    analysis: &'a Analysis,
    winner: &'a Estimate,
    /// Whether the winner differs from the adopted one.
    is_new: bool,
    /// Whether the lead has said that the goal is about to conclude.
    closing: bool,
    /// Includes readings taken since the analysis.
    notebook: Notebook,
}

impl Case<'_> {
    /// The grounds for an objection: a detector's standards disagree with the gain that was assumed.
    fn misreading(&self) -> Option<String> {
        Detector::BOTH.into_iter().find_map(|detector| {
            let gain = analyst::measured_gain(&self.notebook, detector)?;
            let assumed = analyst::gain_of(detector, &self.analysis.corrections);
            ((gain - assumed).abs() > GAIN_TOLERANCE).then(|| {
                let (read, certified) =
                    (wording::number(gain * CERTIFIED_VALUE), wording::number(CERTIFIED_VALUE));
                let repeat = self.repeat().filter(|repeat| repeat.detector != detector);
                let repeat =
                    repeat.map(|repeat| format!(" {}", self.tell_repeat(repeat))).unwrap_or_default();
                format!(
                    "Detector {detector:?} reads {}: {read} for a standard of {certified}.{repeat}",
                    wording::gain(gain)
                )
            })
        })
    }

    fn checks_to_order(&self) -> Vec<Sample> {
        let budget = self.lab.budget;
        let closing =
            self.closing || budget.searchable == 0 || self.lab.objective.is_met_by(self.winner.value);
        let found_on = self.of_winner().next().map_or(Detector::A, |reading| reading.detector);
        // A repeat that disagrees points at one detector or the other, so both need a standard.
        let suspect = self.repeat().filter(|repeat| {
            let gap = analyst::corrected(repeat, &self.analysis.corrections) - self.winner.value;
            gap.abs() > GAIN_TOLERANCE * self.winner.value.abs()
                && analyst::measured_gain(&self.notebook, repeat.detector).is_none()
        });
        let needs_standard = |detector: &Detector| {
            let wanted = closing
                || (self.is_new && *detector == found_on)
                || suspect.is_some_and(|r| r.detector == *detector);
            wanted && !self.standards_this_round().any(|standard| standard.detector == *detector)
        };
        let standards = [found_on, found_on.other()].into_iter().filter(needs_standard);
        let mut samples: Vec<_> = standards.map(|detector| Sample { conditions: None, detector }).collect();

        let trusted =
            trusted_detectors(self.analysis.corrections.iter().map(|correction| correction.detector));
        let detector = trusted.into_iter().find(|detector| *detector != found_on).unwrap_or(found_on);
        let repeat = Sample { conditions: Some(self.winner.conditions.clone()), detector };
        if self.is_new && self.repeat().is_none() {
            samples.push(repeat.clone());
        }
        if budget.left == budget.reserved {
            // Nothing else can use the last of the budget, so the winner gets it.
            samples.resize(budget.left as usize, repeat);
        }
        samples.truncate(if closing { budget.left } else { budget.left - budget.reserved } as usize);
        samples
    }

    /// What the checks showed, for a challenge that passes.
    fn findings(&self) -> String {
        let repeat = self.repeat().filter(|repeat| Some(repeat.round) == self.lab.round);
        let standards = self.standards_this_round().map(|standard| {
            let allowed_for = analyst::gain_of(standard.detector, &self.analysis.corrections) != 1.0;
            format!(
                "{} on {}{}",
                wording::number(standard.value),
                standard.detector,
                if allowed_for { " (allowed for)" } else { "" }
            )
        });
        let standards = standards.collect::<Vec<_>>().join(" and ");
        let standards = (!standards.is_empty())
            .then(|| format!("The standard of {} read {standards}.", wording::number(CERTIFIED_VALUE)));
        let unrepeated = (self.is_new && self.repeat().is_none())
            .then(|| "The budget left no room to repeat the winner.".into());
        let said: Vec<String> =
            [repeat.map(|r| self.tell_repeat(r)), standards, unrepeated].into_iter().flatten().collect();
        if said.is_empty() {
            "The winner has been checked before, so no check was ordered.".into()
        } else {
            said.join(" ")
        }
    }

    fn tell_repeat(&self, repeat: &Reading) -> String {
        let value = analyst::corrected(repeat, &self.analysis.corrections);
        let note = if value == repeat.value { "" } else { ", once corrected" };
        format!(
            "A repeat of the winner gave {} on {}{note}.",
            self.lab.objective.amount(value),
            repeat.detector
        )
    }

    fn of_winner(&self) -> impl Iterator<Item = &Reading> {
        self.notebook
            .readings()
            .filter(|reading| reading.conditions.as_ref() == Some(&self.winner.conditions))
    }

    fn repeat(&self) -> Option<&Reading> {
        self.of_winner().filter(|reading| reading.purpose == Purpose::Check).last()
    }

    fn standards_this_round(&self) -> impl Iterator<Item = &Reading> {
        self.notebook
            .readings()
            .filter(|reading| reading.conditions.is_none() && Some(reading.round) == self.lab.round)
    }
}
