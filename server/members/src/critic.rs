//! Tests an analysis with evidence that the Analyst did not have.
//!
//! An objection rests on standards alone. The winner was picked for reading high, so its repeat is
//! usually lower even when nothing is wrong.

use atelier_api::{
    Analysis, Brief, CERTIFIED_VALUE, Command, Detector, GAIN_TOLERANCE, LabRow, Measured, Purpose, Reading,
    Repeats, Sample, TaskId, VersionId,
    command::{Object, OrderChecks, Pass, Withdraw},
    wording,
};

use crate::{Desk, Stumble, statistics};

/// How many repeats confirm a winner, unless nothing else could use the rest of the budget.
const CONFIRMATIONS: u32 = 3;

pub(crate) fn challenge(desk: Desk, task: TaskId, version: VersionId) -> Result<Command, Stumble> {
    let (rows, lab) = (desk.rows, desk.lab()?);
    let analysis = desk.analysis(version)?;
    let Some(winner) = analysis.ranking.first() else {
        return Ok(Pass { task, reason: "It claims nothing.".into() }.into());
    };
    let notebook = desk.notebook(lab.readings)?;
    let adopted = rows.conclusion.as_ref().and_then(|conclusion| conclusion.best.as_ref());
    let allowed = desk.with_space(|space| space.allows(&winner.conditions))?;
    let case = Case {
        meets_target: allowed
            && lab.objective.admits(&winner.others)
            && lab.objective.is_met_by(winner.value),
        lab,
        analysis: &analysis,
        winner,
        closing: rows
            .version(version)
            .and_then(|row| rows.task(row.task?))
            .is_some_and(|task| task.brief == Brief::Analyse { closing: true }),
        is_new: adopted.is_none_or(|best| best.conditions != winner.conditions),
        repeatable: allowed && !lab.declined.contains(&winner.conditions),
        readings: notebook.readings(),
    };

    if let Some(reason) = case.misreading() {
        let unseen = notebook.runs().map(|(run, _)| run).filter(|run| *run > analysis.through);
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
    winner: &'a Measured,
    /// Whether the winner differs from the adopted one.
    is_new: bool,
    /// Whether the lead has said that the goal is about to conclude.
    closing: bool,
    /// Includes readings taken since the analysis.
    readings: Vec<&'a Reading>,
    /// A past result can lie outside what may be run.
    repeatable: bool,
    meets_target: bool,
}

impl Case<'_> {
    /// The grounds for an objection: a detector's standards disagree with the gain that was assumed.
    fn misreading(&self) -> Option<String> {
        Detector::BOTH.into_iter().find_map(|detector| {
            let gain = statistics::measured_gain(&self.readings, detector)?;
            let assumed = statistics::gain_of(Some(detector), &self.analysis.corrections);
            ((gain - assumed).abs() > GAIN_TOLERANCE).then(|| {
                let (read, certified) =
                    (wording::number(gain * CERTIFIED_VALUE), wording::number(CERTIFIED_VALUE));
                let repeat = self.repeat().filter(|repeat| repeat.detector != Some(detector));
                let repeat =
                    repeat.map(|repeat| format!(" {}", self.tell_repeat(repeat))).unwrap_or_default();
                format!(
                    "Detector {detector:?} reads {}: {read} for a standard of {certified}.{repeat}",
                    wording::gain(gain)
                )
            })
        })
    }

    /// Standards and a repeat come first, since what they show can change the winner.
    fn checks_to_order(&self) -> Vec<Sample> {
        let budget = self.lab.budget;
        let ending = self.closing || budget.searchable == 0 || self.meets_target;
        let mut samples = if self.lab.bench { vec![] } else { self.tests(ending) };
        let is_settled = self.closing && self.lab.readings == Some(self.analysis.through);
        if samples.is_empty() && is_settled && self.repeatable && !self.confirmation_was_ordered() {
            let count = match self.lab.repeats {
                Repeats::Identical => 0,
                _ if budget.left == budget.reserved => budget.left,
                _ => CONFIRMATIONS,
            };
            samples.extend(
                self.trusted()
                    .into_iter()
                    .cycle()
                    .take(count as usize)
                    .map(|detector| self.repeat_on(detector)),
            );
        }
        samples.truncate(if ending { budget.left } else { budget.left - budget.reserved } as usize);
        samples
    }

    fn tests(&self, ending: bool) -> Vec<Sample> {
        let found_on = self.of_winner().find_map(|reading| reading.detector).unwrap_or(Detector::A);
        // A repeat that disagrees points at one detector or the other, so both need a standard.
        let suspect = self.repeat().filter(|repeat| {
            (self.corrected(repeat) - self.winner.value).abs() > GAIN_TOLERANCE * self.winner.value.abs()
        });
        let suspect = suspect
            .and_then(|repeat| repeat.detector)
            .filter(|&detector| statistics::measured_gain(&self.readings, detector).is_none());
        let needs_standard = |detector: &Detector| {
            let wanted = ending || (self.is_new && *detector == found_on) || suspect == Some(*detector);
            wanted && !self.standards_this_round().any(|standard| standard.detector == Some(*detector))
        };
        let standards = [found_on, found_on.other()].into_iter().filter(needs_standard);
        let mut samples: Vec<_> = standards.map(|detector| Sample { conditions: None, detector }).collect();
        if self.is_new && self.repeatable && self.repeat().is_none() && !self.closing {
            let detector =
                self.trusted().into_iter().find(|detector| *detector != found_on).unwrap_or(found_on);
            samples.push(self.repeat_on(detector));
        }
        samples
    }

    fn trusted(&self) -> Vec<Detector> {
        Detector::trusted(self.analysis.corrections.iter().map(|correction| correction.detector))
    }

    fn repeat_on(&self, detector: Detector) -> Sample {
        Sample { conditions: Some(self.winner.conditions.clone()), detector }
    }

    fn confirmation_was_ordered(&self) -> bool {
        self.lab.confirming.as_ref() == Some(&self.winner.conditions)
    }

    fn corrected(&self, reading: &Reading) -> f64 {
        reading.value / statistics::gain_of(reading.detector, &self.analysis.corrections)
    }

    /// What the checks showed, for a challenge that passes.
    fn findings(&self) -> String {
        if self.confirmation_was_ordered() {
            let taken = self.of_winner().filter(|reading| {
                reading.purpose == Purpose::Confirmation && Some(reading.round) == self.lab.round
            });
            let values: Vec<_> = taken.map(|repeat| wording::number(self.corrected(repeat))).collect();
            return match values.is_empty() {
                true => "The repeats of the winner were not run.".into(),
                false => format!("Repeats of the chosen winner gave {}.", values.join(", ")),
            };
        }
        if self.lab.bench {
            return "There are no standards to check at the bench. Repeats of the best are optional.".into();
        }
        let repeat = self.repeat().filter(|repeat| Some(repeat.round) == self.lab.round);
        let standards = self.standards_this_round().map(|standard| {
            let allowed_for = statistics::gain_of(standard.detector, &self.analysis.corrections) != 1.0;
            format!(
                "{}{}{}",
                wording::number(standard.value),
                on(standard),
                if allowed_for { " (allowed for)" } else { "" }
            )
        });
        let standards = standards.collect::<Vec<_>>().join(" and ");
        let standards = (!standards.is_empty())
            .then(|| format!("The standard of {} read {standards}.", wording::number(CERTIFIED_VALUE)));
        let unrepeated =
            (self.is_new && self.repeat().is_none()).then(|| "The winner could not be repeated yet.".into());
        let said: Vec<String> =
            [repeat.map(|r| self.tell_repeat(r)), standards, unrepeated].into_iter().flatten().collect();
        if said.is_empty() {
            "The winner has been checked before, so no check was ordered.".into()
        } else {
            said.join(" ")
        }
    }

    fn tell_repeat(&self, repeat: &Reading) -> String {
        let value = self.corrected(repeat);
        let note = if value == repeat.value { "" } else { ", once corrected" };
        format!("A repeat of the winner gave {}{}{note}.", self.lab.objective.amount(value), on(repeat))
    }

    fn of_winner(&self) -> impl Iterator<Item = &Reading> {
        self.readings
            .iter()
            .copied()
            .filter(|reading| reading.conditions.as_ref() == Some(&self.winner.conditions))
    }

    fn repeat(&self) -> Option<&Reading> {
        self.of_winner().filter(|reading| reading.purpose == Purpose::Check).last()
    }

    fn standards_this_round(&self) -> impl Iterator<Item = &Reading> {
        self.readings
            .iter()
            .copied()
            .filter(|reading| reading.conditions.is_none() && Some(reading.round) == self.lab.round)
    }
}

fn on(reading: &Reading) -> String {
    reading.detector.map(|detector| format!(" on {detector}")).unwrap_or_default()
}
