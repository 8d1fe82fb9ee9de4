//! Step order and device locks, and turning a run's measurements into evidence.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use atelier_api::{
    Authority, Content, Detector, Purpose, Reading, ReadingId, Readings, RoundId, TaskId, VersionId, wording,
};
use serde::{Deserialize, Serialize};

use crate::{
    Body, Device, Goal, RunSpec,
    decision::Decision,
    gateway,
    team::{self, Gist},
};

/// The lab does one run at a time, in the order in which they were compiled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Runs {
    queue: VecDeque<Run>,
    /// Readings that have been handed in.
    recorded: u32,
    pub newest_readings: Option<VersionId>,
    /// The detectors that have read a standard since the last search.
    pub standards: BTreeSet<Detector>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub task: TaskId,
    round: RoundId,
    pub spec: RunSpec,
    pub schedule: Schedule,
    /// By sample.
    pub values: BTreeMap<usize, f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Compiled {
        task: TaskId,
        round: RoundId,
        spec: RunSpec,
    },
    /// The active run is over, whole or not. `values` are those of its search experiments.
    Closed {
        round: RoundId,
        readings: Option<VersionId>,
        values: Vec<f64>,
    },
}

/// Which steps are done and which hold a device. A rehearsal uses the same scheduler as a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    steps: Vec<StepState>,
    locks: BTreeMap<Device, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StepState {
    Waiting,
    Running,
    Finished,
}

impl Schedule {
    pub fn new(spec: &RunSpec) -> Self {
        Self { steps: vec![StepState::Waiting; spec.steps.len()], locks: BTreeMap::new() }
    }

    /// The earliest step that is ready and has a free device.
    pub fn next_start(&self, spec: &RunSpec) -> Option<(usize, Device)> {
        spec.steps.iter().enumerate().find_map(|(index, step)| {
            let ready = self.steps[index] == StepState::Waiting
                && step.after.is_none_or(|before| self.steps[before] == StepState::Finished);
            let free =
                |device: &Device| device.offers() == step.capability && !self.locks.contains_key(device);
            Some((index, ready.then(|| Device::ALL.into_iter().find(free))??))
        })
    }

    pub fn start(&mut self, step: usize, device: Device) {
        self.steps[step] = StepState::Running;
        self.locks.insert(device, step);
    }

    pub fn finish(&mut self, step: usize) {
        self.steps[step] = StepState::Finished;
        self.locks.retain(|_, holder| *holder != step);
    }

    fn is_complete(&self) -> bool {
        self.steps.iter().all(|step| *step == StepState::Finished)
    }
}

pub(crate) fn consequence(goal: &Goal) -> Option<Decision> {
    let run = goal.runs.active()?;
    if run.schedule.is_complete() {
        return Some(close(goal, run));
    }
    let (step, device) = run.schedule.next_start(&run.spec).filter(|_| !goal.course.paused)?;
    gateway::start(goal, run, step, device).ok()
}

/// Hands in what the run has measured. A run that was stopped keeps the readings that it took.
pub(crate) fn close(goal: &Goal, run: &Run) -> Decision {
    let Run { task, round, ref spec, .. } = *run;
    if run.values.is_empty() {
        return Decision::of(Event::Closed { round, readings: None, values: vec![] });
    }
    let reading = |(count, (&sample, &value)): (usize, (&usize, &f64))| Reading {
        id: ReadingId::after(goal.runs.recorded as usize + count),
        round,
        purpose: spec.purpose,
        conditions: spec.samples[sample].conditions.clone(),
        detector: spec.samples[sample].detector,
        value,
        authority: Authority::Simulated,
    };
    let readings: Vec<Reading> = run.values.iter().enumerate().map(reading).collect();
    let values = readings.iter().filter(|r| r.purpose == Purpose::Search).map(|r| r.value).collect();
    let headline = wording::count(readings.len(), "reading");
    let gist = Gist {
        summary: match spec.samples.len() - readings.len() {
            0 => headline.clone(),
            missing => format!("{headline}; {missing} more were cancelled"),
        },
        headline,
        authority: Authority::Simulated,
        inputs: vec![],
        sources: vec![],
        caveat: None,
        event: Some(Event::Closed { round, readings: Some(goal.team.next_version()), values }.into()),
    };
    let body = Body::new(Content::Readings(Readings { follows: goal.runs.newest_readings, readings }));
    let lab = team::Hand { member: goal.team.assignee(&goal.team[task]), seat: None };
    team::hand_in(&goal.team, task, lab, body, gist)
}

impl Runs {
    pub fn active(&self) -> Option<&Run> {
        self.queue.front()
    }

    pub fn measured(&self) -> u32 {
        self.recorded + self.active().map_or(0, |run| run.values.len() as u32)
    }

    /// Measured, or compiled into a run.
    pub fn committed(&self) -> u32 {
        self.recorded + self.queue.iter().map(|run| run.spec.samples.len() as u32).sum::<u32>()
    }

    pub fn apply(&mut self, event: &crate::Event) {
        match (event, self.queue.front_mut()) {
            (crate::Event::Run(Event::Compiled { task, round, spec }), _) => self.queue.push_back(Run {
                task: *task,
                round: *round,
                spec: spec.clone(),
                schedule: Schedule::new(spec),
                values: BTreeMap::new(),
            }),
            (crate::Event::Run(Event::Closed { readings, .. }), Some(run)) => {
                self.recorded += run.values.len() as u32;
                self.newest_readings = readings.or(self.newest_readings);
                if run.spec.purpose == Purpose::Search {
                    self.standards.clear();
                }
                self.standards.extend(
                    run.spec
                        .samples
                        .iter()
                        .filter(|sample| sample.conditions.is_none())
                        .map(|sample| sample.detector),
                );
                self.queue.pop_front();
            }
            (crate::Event::Gateway(gateway::Event::Started { step, device, .. }), Some(run)) => {
                run.schedule.start(*step, *device);
            }
            (crate::Event::Gateway(gateway::Event::Finished { step, value, .. }), Some(run)) => {
                run.schedule.finish(*step);
                run.values.extend(value.map(|value| (run.spec.steps[*step].sample, value)));
            }
            _ => {}
        }
    }
}
