//! Runs, from their compiled spec to their evidence. The floor takes one at a time.

mod evidence;
mod leave;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use atelier_api::{
    Blocker, Conditions, Detector, Forecast, Purpose, RehearsalId, RoundId, Ruling, Supplied, TaskId,
    TaskState, VersionId,
};
use atelier_floor::{self as floor, Floor, RunSpec};
pub(crate) use leave::{Leave, cancel, decide, deliver};
use serde::{Deserialize, Serialize};

use crate::{
    Goal, Refusal, bench,
    decision::Decision,
    gateway::{self, Rehearsed},
    goal::{Judgement, judge},
    plan, team,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Runs {
    /// In the order in which they were compiled.
    pub queue: Vec<Run>,
    /// Readings that have been handed in.
    pub recorded: u32,
    /// How many numbers experiments have been given, and how many of those are past results'.
    pub numbered: u32,
    pub inherited: u32,
    pub history: Option<VersionId>,
    /// The winner whose repeats have been ordered since the last search.
    pub confirming: Option<Conditions>,
    pub newest_readings: Option<VersionId>,
    /// The detectors that have read a standard since the last search.
    pub standards: BTreeSet<Detector>,
    /// The first and last sequence numbers at which each run was on the floor.
    pub spans: BTreeMap<TaskId, (u64, u64)>,
    /// The newest search that is over or, until there is one, any run that is.
    pub showpiece: Option<TaskId>,
    /// The rules that the owner has allowed any run to pass.
    pub allowed: BTreeSet<Option<usize>>,
    /// Whether a limit on spend has ended the campaign's experiments.
    pub spending_ended: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub task: TaskId,
    round: Option<RoundId>,
    pub spec: Arc<RunSpec>,
    pub rehearsal: Option<RehearsalId>,
    /// What its first rehearsal predicted.
    forecast: Option<Forecast>,
    pub judgement: Option<Judgement>,
    /// How many times in a row the policy has given that ruling.
    pub judgings: u32,
    pub answer: Option<leave::Answer>,
    /// The rules that the owner has answered for this spec.
    answered: BTreeSet<Option<usize>>,
    supplied: Vec<Supplied>,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    /// Past results, and the rows of the space that they cover.
    Inherited {
        version: VersionId,
        count: u32,
        rows: BTreeSet<usize>,
    },
    Compiled {
        task: TaskId,
        round: Option<RoundId>,
        spec: Arc<RunSpec>,
    },
    /// The run now rests on this rehearsal, and the policy has seen what that predicts.
    Cleared {
        task: TaskId,
        rehearsal: RehearsalId,
        judgement: Judgement,
    },
    Decided {
        task: TaskId,
        allow: bool,
    },
    /// One try at giving the decision to the lab.
    Delivered {
        task: TaskId,
        reached: bool,
    },
    /// No later plan should propose these.
    Declined {
        conditions: Vec<Conditions>,
    },
    SpendingEnded,
    /// A new spec, without the samples that were declined.
    Trimmed {
        task: TaskId,
        spec: Arc<RunSpec>,
    },
    /// The run is over, whole or not.
    Closed {
        task: TaskId,
        round: Option<RoundId>,
        /// The version, if it holds any reading, and how many.
        readings: Option<(VersionId, u32)>,
        /// Those of its search experiments.
        values: Vec<f64>,
        standards: BTreeSet<Detector>,
    },
}

/// Resets and parking come whatever the goal's phase. They wait for no gate.
pub(crate) fn consequence(goal: &Goal) -> Option<Decision> {
    let floor = goal.floor()?;
    let advanced = || goal.runs.queue.iter().find_map(|run| advance(goal, floor, run));
    floor.reset().map(Decision::of).or_else(advanced).or_else(|| floor.park().map(Decision::of))
}

fn advance(goal: &Goal, floor: &Floor, run: &Run) -> Option<Decision> {
    let (task, loaded) = (run.task, floor.job_of(run.task).is_some());
    match goal.team[task].state {
        _ if goal.course.ending.is_some() || (loaded && floor.job_is_over()) => {
            return Some(evidence::close(goal, run));
        }
        TaskState::Cancelled => return Some(evidence::close(goal, run)),
        TaskState::Queued => {
            let renewed = (loaded && floor.recovery_is_spent()).then_some(floor::Event::Renewed);
            return Some(Decision::of(plan::taken_by_the_lab(goal, task).ok()?).then_all(renewed));
        }
        TaskState::Running => {}
        _ => return None,
    }
    if let Some(revision) = floor.revision().filter(|_| loaded) {
        return Some(Decision::of(revision));
    }
    if loaded && floor.recovery_is_spent() {
        return Some(Decision::of(team::Event::Failed { task, reason: Blocker::RecoverySpent.words() }));
    }
    // One that waits its turn is rehearsed again only when that comes.
    let (rehearsal, free) =
        (goal.rehearsal_for(run.rehearsal, task, &run.spec), floor.job.is_none() && floor.is_still());
    if rehearsal.is_err() && (loaded || free || run.rehearsal.is_none()) {
        return Some(rehearse(goal, floor, run));
    }
    if run.leave() != Leave::Granted {
        return leave::withheld(goal, run);
    }
    if goal.course.paused || !rehearsal.ok()?.row.forecast.blockers.is_empty() {
        return None;
    }
    if !loaded {
        return free.then(|| Decision::of(floor::Event::Loaded { run: task, spec: run.spec.clone() }));
    }
    match gateway::start(goal, run, floor.next_operation()?) {
        Err(Refusal::RehearsalUsed) => Some(rehearse(goal, floor, run)),
        Err(refusal) => Some(Decision::of(team::Event::Failed { task, reason: refusal.to_string() })),
        Ok(started) => Some(started),
    }
}

fn rehearse(goal: &Goal, floor: &Floor, run: &Run) -> Decision {
    let (task, forecast) = (run.task, floor.fork(Some(run.task), &run.spec, vec![]).forecast());
    let judgement = match floor.job_of(task).is_some_and(|job| job.abandoned) {
        // All that is left is to take its racks back.
        true => Judgement::allowing(),
        false => judge(goal, &run.spec, goal.team.requester(&goal.team[task]), &forecast),
    };
    Decision::of(gateway::Event::Rehearsed { of: Rehearsed::Run(task), forecast }).then(Event::Cleared {
        task,
        rehearsal: goal.gateway.next_rehearsal(),
        judgement,
    })
}

impl Goal {
    /// The run on the floor.
    pub(crate) fn active_run(&self) -> Option<(&Run, &floor::Job)> {
        let job = self.floor()?.job.as_ref()?;
        Some((self.runs.get(job.run)?, job))
    }

    pub(crate) fn measured(&self) -> u32 {
        self.runs.recorded
            + self.bench.measured
            + self.active_run().map_or(0, |(_, job)| job.readings.len() as u32)
    }
}

impl Runs {
    pub fn get(&self, task: TaskId) -> Option<&Run> {
        self.queue.iter().find(|run| run.task == task)
    }

    /// Measured, or compiled into a run. A single action counts only once it may go ahead.
    pub fn committed(&self) -> u32 {
        let counted =
            self.queue.iter().filter(|run| run.spec.direct.is_none() || run.leave() != Leave::Asked);
        self.recorded + counted.map(|run| run.spec.readings()).sum::<u32>()
    }

    fn change(&mut self, task: TaskId, change: impl FnOnce(&mut Run)) {
        self.queue.iter_mut().find(|run| run.task == task).map(change);
    }

    /// `on_the_floor` is the run that was there before the event.
    pub fn apply(&mut self, event: &crate::Event, seq: u64, on_the_floor: Option<TaskId>) {
        match event {
            crate::Event::Run(event) => self.apply_own(event.clone()),
            crate::Event::Floor(floor::Event::Loaded { run, .. }) => {
                self.spans.insert(*run, (seq, seq));
            }
            crate::Event::Floor(_) => {
                on_the_floor
                    .and_then(|run| self.spans.get_mut(&run))
                    .into_iter()
                    .for_each(|span| span.1 = seq);
            }
            crate::Event::Gateway(gateway::Event::Submitted { run, supplied, .. }) => {
                self.change(*run, |run| run.supplied.push(supplied.clone()));
            }
            crate::Event::Gateway(gateway::Event::Rehearsed { of: Rehearsed::Run(task), forecast }) => {
                self.change(*task, |run| run.forecast = run.forecast.take().or(Some(forecast.clone())));
            }
            crate::Event::Bench(bench::Event::Issued { runs, .. }) => {
                self.numbered += runs.len() as u32;
                self.ordered(runs[0].purpose, Some(&runs[0].proposed));
            }
            crate::Event::Bench(bench::Event::Filed { version, .. }) => self.newest_readings = Some(*version),
            // Trying again asks the policy afresh, and reopens a refusal. Leave that was given stands.
            crate::Event::Team(team::Event::Reopened { task }) => self.change(*task, |run| {
                (run.rehearsal, run.judgings) = (None, 0);
                run.answer.take_if(|answer| answer.delivered && !answer.allow);
            }),
            _ => {}
        }
    }

    fn ordered(&mut self, purpose: Purpose, first: Option<&Conditions>) {
        if purpose != Purpose::Check {
            self.confirming = first.filter(|_| purpose == Purpose::Confirmation).cloned();
        }
    }

    fn apply_own(&mut self, event: Event) {
        match event {
            Event::Inherited { version, count, .. } => {
                (self.history, self.newest_readings) = (Some(version), Some(version));
                (self.numbered, self.inherited) = (count, count);
            }
            Event::Compiled { task, round, spec } => {
                self.ordered(spec.purpose, spec.samples[0].conditions.as_ref());
                self.queue.push(Run {
                    task,
                    round,
                    spec,
                    rehearsal: None,
                    forecast: None,
                    judgement: None,
                    judgings: 0,
                    answer: None,
                    answered: BTreeSet::new(),
                    supplied: vec![],
                });
            }
            Event::Cleared { task, rehearsal, judgement } => self.change(task, |run| {
                // An answer is to the question that was put, and to no later one.
                run.answer.take_if(|answer| {
                    answer.delivered
                        && judgement.ruling == Ruling::Ask
                        && !judgement.rules.is_subset(&run.answered)
                });
                let same = run.judgement.as_ref().is_some_and(|last| last.ruling == judgement.ruling);
                (run.rehearsal, run.judgement, run.judgings) =
                    (Some(rehearsal), Some(judgement), if same { run.judgings + 1 } else { 1 });
            }),
            Event::Decided { task, allow } => {
                let rules = self
                    .get(task)
                    .and_then(|run| run.judgement.clone())
                    .map(|judgement| judgement.rules)
                    .unwrap_or_default();
                self.allowed.extend(rules.iter().filter(|_| allow));
                self.change(task, |run| {
                    run.answered.extend(rules);
                    run.answer = Some(leave::Answer { allow, delivered: false, deliveries: 0 });
                });
            }
            Event::Declined { .. } => {}
            Event::SpendingEnded => self.spending_ended = true,
            Event::Delivered { task, reached } => self.change(task, |run| {
                run.answer.iter_mut().for_each(|answer| {
                    (answer.delivered, answer.deliveries) = (reached, answer.deliveries + 1)
                });
            }),
            Event::Trimmed { task, spec } => self.change(task, |run| {
                (run.spec, run.rehearsal, run.forecast, run.answered) = (spec, None, None, BTreeSet::new())
            }),
            Event::Closed { task, readings, standards, .. } => {
                let is_search = self.get(task).is_some_and(|run| run.spec.purpose == Purpose::Search);
                if is_search && self.spans.contains_key(&task) {
                    self.standards.clear();
                }
                if self.spans.contains_key(&task) && (is_search || self.showpiece.is_none()) {
                    self.showpiece = Some(task);
                }
                self.standards.extend(standards);
                self.recorded += readings.map_or(0, |(_, count)| count);
                self.numbered += readings.map_or(0, |(_, count)| count);
                self.newest_readings = readings.map(|(version, _)| version).or(self.newest_readings);
                self.queue.retain(|run| run.task != task);
            }
        }
    }
}
