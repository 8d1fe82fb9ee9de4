//! The Analyst's checkpoints. Each states something that was computed, and cites the call.

use atelier_api::{
    Alternative, Analysis, Authority, CERTIFIED_VALUE, Checkpoint,
    CheckpointKind::{self, Conclusion, Decision, Evidence, Finding, Limitation, Question},
    Conditions, Detector, Direction, LabRow, Measured, Reading, Repeats, wording,
};

use crate::statistics::{self, Corrected, Noise};

pub(super) struct Facts<'a> {
    pub lab: &'a LabRow,
    pub analysis: &'a Analysis,
    pub raw: &'a [&'a Reading],
    pub choosing: &'a [Corrected<'a>],
    pub noise: Option<Noise>,
    /// Whether the search space allows the winner.
    pub within_space: bool,
}

/// The ids of the runtime's calls.
pub(super) struct Calls {
    pub gains_call: Option<String>,
    pub means_call: String,
    pub noise_call: String,
    pub ranking_call: String,
    pub interval_call: Option<String>,
}

fn checkpoint(id: &str, kind: CheckpointKind, text: String, cites: &[&str]) -> Checkpoint {
    let cites = cites.iter().map(|id| id.to_string()).collect();
    Checkpoint {
        id: id.into(),
        kind,
        text,
        cites,
        reason: String::new(),
        uncertainty: String::new(),
        rejected: vec![],
    }
}

impl Facts<'_> {
    pub fn account(&self, calls: Calls) -> Vec<Checkpoint> {
        let objective = &self.lab.objective;
        let most = if objective.direction == Direction::Maximize { "highest" } else { "lowest" };
        let limits = objective
            .others
            .iter()
            .filter_map(|measure| Some(format!(", with {}", measure.limit.as_ref()?.text)));
        let question =
            format!("Which conditions give the {most} {}{}?", objective.measure, limits.collect::<String>());
        let mut steps = vec![checkpoint("question", Question, question, &[]), self.data(&calls)];
        let Some(winner) = self.analysis.ranking.first() else {
            steps.push(checkpoint(
                "conclusion",
                Conclusion,
                "Nothing has been measured, so nothing is ranked.".into(),
                &["data"],
            ));
            return steps;
        };
        steps.extend(calls.gains_call.iter().flat_map(|call| self.calibration(call)));
        steps.push(self.noise(&calls.noise_call));
        let basis: Vec<_> =
            steps[1..].iter().map(|step| step.id.as_str()).chain([&*calls.ranking_call]).collect();
        steps.push(self.choice(winner, &basis));
        steps.extend(calls.interval_call.and_then(|call| self.confirmation(&call)));
        steps.extend(self.limitations(winner));

        let value = self.analysis.confirmation.as_ref().map_or(winner.value, |confirmed| confirmed.value);
        let text =
            format!("The best is {}, at {}.", objective.amount(value), self.settings(&winner.conditions));
        let last = steps.iter().skip_while(|step| step.id != "choice").map(|step| step.id.as_str());
        steps.push(checkpoint("conclusion", Conclusion, text, &last.collect::<Vec<_>>()));
        steps
    }

    fn settings(&self, conditions: &Conditions) -> String {
        wording::brief_settings(conditions, &self.lab.parameters)
    }

    fn data(&self, calls: &Calls) -> Checkpoint {
        let samples = self.raw.iter().filter(|reading| reading.conditions.is_some()).count();
        let text = format!(
            "{} of samples, of which {} go into the ranking.",
            wording::count(samples, "reading"),
            self.choosing.len()
        );
        let reason = match samples > self.choosing.len() {
            true if self.lab.repeats == Repeats::Fresh => "Repeats of the chosen winner are held out.",
            true => "A table's value counts only once, and repeats of the chosen winner are held out.",
            false => "",
        };
        let input = format!("input-{}", self.analysis.through);
        Checkpoint {
            reason: reason.into(),
            ..checkpoint("data", Evidence, text, &["question", &input, &calls.means_call])
        }
    }

    fn calibration(&self, call: &str) -> Vec<Checkpoint> {
        let state = |detector| match statistics::measured_gain(self.raw, detector) {
            Some(gain) => format!(
                "Detector {detector:?} read {} for a standard of {CERTIFIED_VALUE}.",
                wording::number(gain * CERTIFIED_VALUE)
            ),
            None => format!("Detector {detector:?} had read no standard by then."),
        };
        let gains = checkpoint("gains", Finding, Detector::BOTH.map(state).join(" "), &["data", call]);
        let corrections = self.analysis.corrections.iter().map(|correction| {
            let readings = wording::count(correction.readings, "reading");
            let text = format!("Divide {readings} from {} by {:.3}.", correction.detector, correction.gain);
            let reject = |option: &str, reason: String| Alternative { option: option.into(), reason };
            Checkpoint {
                reason: format!(
                    "It reads {}, which is beyond the tolerance of 5 %.",
                    wording::gain(correction.gain)
                ),
                uncertainty: "The gain comes from a few standards, and is taken to be constant.".into(),
                rejected: vec![
                    reject(
                        "Use them as they are",
                        "The two detectors' readings could not be compared.".into(),
                    ),
                    reject(
                        "Leave them out",
                        format!("That would lose {readings} to an error that is known."),
                    ),
                ],
                ..checkpoint(
                    &format!("correct-{:?}", correction.detector).to_lowercase(),
                    Decision,
                    text,
                    &["gains"],
                )
            }
        });
        [gains].into_iter().chain(corrections).collect()
    }

    fn noise(&self, call: &str) -> Checkpoint {
        let Some(Noise { deviation, freedom }) = self.noise else {
            return checkpoint(
                "noise",
                Finding,
                "No conditions have replicates, so the noise is unknown.".into(),
                &["data", call],
            );
        };
        let text = format!("Replicates differ with a standard deviation of {}.", wording::number(deviation));
        let uncertainty = format!("That rests on {} of freedom.", wording::count(freedom, "degree"));
        Checkpoint { uncertainty, ..checkpoint("noise", Finding, text, &["data", call]) }
    }

    fn choice(&self, winner: &Measured, basis: &[&str]) -> Checkpoint {
        let objective = &self.lab.objective;
        let from = |mean: &Measured| {
            format!(
                "{} from {}",
                objective.amount(mean.value),
                wording::count(mean.readings.len(), "reading")
            )
        };
        let runner_up = self.analysis.ranking.get(1).map(|other| Alternative {
            option: self.settings(&other.conditions),
            reason: format!("It ranks second, with {}.", from(other)),
        });
        let single = self
            .choosing
            .iter()
            .max_by(|a, b| objective.merit(a.value()).total_cmp(&objective.merit(b.value())));
        let single = single.filter(|one| *one.conditions != winner.conditions).map(|one| Alternative {
            option: format!("The best single reading, {} at {}", objective.amount(one.value()), self.settings(one.conditions)),
            reason: match objective.admits(&one.others()) {
                true => "Those conditions rank lower, once their other readings, the noise and the search space are allowed for.",
                false => "It does not keep to the limits.",
            }
            .into(),
        });
        Checkpoint {
            reason: format!(
                "It has {}, and leads once each mean is marked down for its noise.",
                from(winner)
            ),
            rejected: runner_up.into_iter().chain(single).collect(),
            ..checkpoint("choice", Decision, format!("Choose {}.", self.settings(&winner.conditions)), basis)
        }
    }

    fn confirmation(&self, call: &str) -> Option<Checkpoint> {
        let confirmed = self.analysis.confirmation.as_ref()?;
        let (repeats, value) =
            (wording::count(confirmed.readings.len(), "repeat"), self.lab.objective.amount(confirmed.value));
        Some(Checkpoint {
            reason: "A winner is picked for reading well, so only later readings measure it fairly.".into(),
            uncertainty: match confirmed.interval.map(|ends| ends.map(wording::number)) {
                Some([low, high]) => {
                    format!("The 95 % interval is {low} to {high}, if the leaders are all as noisy.")
                }
                None => "No replicates differ, so there is no interval.".into(),
            },
            ..checkpoint(
                "repeats",
                Finding,
                format!("{repeats} taken after the choice gave {value}."),
                &["choice", call],
            )
        })
    }

    fn limitations(&self, winner: &Measured) -> Vec<Checkpoint> {
        let (lab, confirmed) = (self.lab, self.analysis.confirmation.as_ref());
        let used = confirmed.map_or(&winner.readings, |confirmed| &confirmed.readings);
        let used = || self.raw.iter().filter(|reading| used.contains(&reading.id));
        let stored = lab.repeats == Repeats::Identical
            && used().all(|reading| reading.authority == Authority::Simulated);
        let within = self.within_space
            && lab.objective.admits(confirmed.map_or(&winner.others, |confirmed| &confirmed.others));
        let limitations = [
            (
                "stored",
                stored,
                "The table holds one value for these conditions. Reading it again is no replicate, so its uncertainty is unknown.",
            ),
            (
                "unconfirmed",
                !stored && confirmed.is_none(),
                "This analysis came before any repeat of its winner, so its value may flatter it.",
            ),
            (
                "outside",
                !within,
                "The winner breaks a limit, has no reading for one, or lies outside the search space.",
            ),
            (
                "bounded",
                used().any(|reading| !reading.bounded.is_empty()),
                "One of the winner's readings was given only as a bound, which stands in for it.",
            ),
            ("untried", true, "Only conditions that were tried are ranked. Others may be better."),
        ];
        let holding = limitations.into_iter().filter(|(_, holds, _)| *holds);
        holding.map(|(id, _, text)| checkpoint(id, Limitation, text.into(), &["choice"])).collect()
    }
}
