//! The one way to a device. No operation starts without a rehearsal of its exact run spec.

use std::collections::BTreeMap;

use atelier_api::{Digest, LabTime, Sample, TaskId};
use serde::{Deserialize, Serialize};

use crate::{
    Capability, Device, Goal, Refusal,
    decision::{Decided, Decision},
    run::{self, Run},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Gateway {
    pub clock: LabTime,
    /// That of the active run. Closing the run uses it up.
    rehearsal: Option<(Digest, Forecast)>,
    /// By step of the active run.
    running: BTreeMap<usize, (Device, LabTime)>,
}

/// What a rehearsal predicts. It is never evidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub duration_s: u64,
    pub bottleneck: Device,
}

/// What the lab tells the kernel.
#[derive(Clone, Debug)]
pub enum LabReport {
    Rehearsed { run: TaskId, spec: Digest, forecast: Forecast },
    Finished(Completion),
}

#[derive(Clone, Copy, Debug)]
pub struct Completion {
    pub run: TaskId,
    pub step: usize,
    pub at: LabTime,
    /// For a measurement.
    pub value: Option<f64>,
}

/// One device action that is under way.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub run: TaskId,
    pub step: usize,
    pub device: Device,
    pub started: LabTime,
    pub sample: &'a Sample,
    /// The sample's place in its run, from 1.
    pub vial: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Rehearsed { run: TaskId, spec: Digest, forecast: Forecast },
    Started { run: TaskId, step: usize, device: Device },
    Finished { run: TaskId, step: usize, at: LabTime, value: Option<f64> },
    Cancelled { run: TaskId, step: usize },
}

pub(crate) fn start(goal: &Goal, run: &Run, step: usize, device: Device) -> Decided {
    goal.gateway.forecast_for(run).ok_or(Refusal::NotRehearsed)?;
    Ok(Decision::of(Event::Started { run: run.task, step, device }))
}

pub(crate) fn receive(goal: &Goal, report: LabReport) -> Decided {
    goal.course.still_open()?;
    match report {
        LabReport::Rehearsed { run, spec, forecast } => {
            let awaited = |active: &Run| {
                active.task == run && active.spec.digest == spec && goal.gateway.rehearsal.is_none()
            };
            if !goal.runs.active().is_some_and(awaited) {
                return Err(Refusal::NotNow("No run with those steps waits for a rehearsal."));
            }
            Ok(Decision::of(Event::Rehearsed { run, spec, forecast }))
        }
        LabReport::Finished(Completion { run, step, at, value }) => {
            let operation =
                goal.operations().find(|operation| (operation.run, operation.step) == (run, step));
            let operation = operation.ok_or(Refusal::NotNow("That operation is not running."))?;
            let measures = matches!(operation.device.offers(), Capability::Measure(_));
            if at < goal.gateway.clock || measures != value.is_some_and(f64::is_finite) {
                return Err(Refusal::invalid(
                    "The report does not fit the operation.",
                    "Read its status again.",
                ));
            }
            Ok(Decision::of(Event::Finished { run, step, at, value }))
        }
    }
}

impl Goal {
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        self.runs.active().into_iter().flat_map(|run| {
            self.gateway.running.iter().map(move |(&step, &(device, started))| {
                let sample = run.spec.steps[step].sample;
                Operation {
                    run: run.task,
                    step,
                    device,
                    started,
                    sample: &run.spec.samples[sample],
                    vial: sample + 1,
                }
            })
        })
    }

    pub fn lab_clock(&self) -> LabTime {
        self.gateway.clock
    }
}

impl Operation<'_> {
    /// As in "measuring vial 3".
    pub(crate) fn activity(&self) -> String {
        let verb = match self.device.offers() {
            Capability::Dispense => "dispensing",
            Capability::React => "reacting",
            Capability::Measure(_) => "measuring",
        };
        match self.sample.conditions {
            Some(_) => format!("{verb} vial {}", self.vial),
            None => format!("{verb} the standard"),
        }
    }
}

impl Gateway {
    pub fn forecast_for(&self, run: &Run) -> Option<Forecast> {
        self.rehearsal.as_ref().filter(|(spec, _)| *spec == run.spec.digest).map(|(_, forecast)| *forecast)
    }

    pub fn apply(&mut self, event: &crate::Event) {
        match event {
            crate::Event::Gateway(Event::Rehearsed { spec, forecast, .. }) => {
                self.rehearsal = Some((spec.clone(), *forecast));
            }
            crate::Event::Gateway(Event::Started { step, device, .. }) => {
                self.running.insert(*step, (*device, self.clock));
            }
            crate::Event::Gateway(Event::Finished { step, at, .. }) => {
                self.running.remove(step);
                self.clock = *at;
            }
            crate::Event::Gateway(Event::Cancelled { step, .. }) => drop(self.running.remove(step)),
            crate::Event::Run(run::Event::Closed { .. }) => self.rehearsal = None,
            _ => {}
        }
    }
}
