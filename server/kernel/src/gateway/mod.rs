//! The one way to a device: the floor, the rehearsals that open it, and the tasks that it gives people.

mod gate;
mod human;

use std::{collections::BTreeMap, sync::Arc};

use atelier_api::{
    Fault, Forecast, HumanTaskId, LabTime, MemberId, OperationId, RehearsalId, RehearsalRow, RowKey,
    Supplied, TaskId, WallTime,
};
use atelier_floor::{self as floor, Floor, Incident, RunSpec};
pub(crate) use gate::{Rehearsal, start};
pub(crate) use human::{HumanTask, claim, expire, raise_or_withdraw, reject, repair, submit};
use serde::{Deserialize, Serialize};

use crate::{
    Changes, Goal, Refusal,
    decision::{Decided, Decision, canonical},
    digest, goal, run,
};

/// How many operations a snapshot keeps.
pub(crate) const OPERATION_WINDOW: u32 = 120;

/// How many of the rehearsals that members asked for are kept.
const TRIALS_KEPT: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Gateway {
    /// None for a goal with no lab.
    pub floor: Option<Floor>,
    /// When the floor last changed.
    pub observed: WallTime,
    pub rehearsals: BTreeMap<RehearsalId, Rehearsal>,
    pub human_tasks: BTreeMap<HumanTaskId, HumanTask>,
    pub human_tasks_raised: usize,
    /// Of the event that was applied last, for the timeline.
    #[serde(skip)]
    pub incident: Option<Incident>,
}

/// What the lab tells the kernel.
#[derive(Clone, Debug)]
pub enum LabReport {
    /// Only what `Floor::expects`.
    Floor(floor::Event),
    /// Whether the owner's decision reached the lab's controller.
    Delivery { run: TaskId, reached: bool },
    /// With nobody watching, the simulator fills the store itself.
    Restock,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Rehearsed {
        of: Rehearsed,
        forecast: Forecast,
    },
    Raised(HumanTask),
    Claimed {
        task: HumanTaskId,
        by: MemberId,
    },
    Submitted {
        task: HumanTaskId,
        by: MemberId,
        run: TaskId,
        supplied: Supplied,
    },
    /// Rejected, expired, or no longer needed.
    Dropped {
        task: HumanTaskId,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rehearsed {
    Run(TaskId),
    /// At a member's wish. It starts nothing.
    Trial {
        by: MemberId,
        title: String,
        spec: Arc<RunSpec>,
        faults: Vec<Fault>,
    },
}

pub(crate) fn receive(goal: &Goal, report: LabReport) -> Decided {
    match report {
        LabReport::Floor(report) if goal.needs_floor()?.expects(&report) => Ok(Decision::of(report)),
        LabReport::Floor(_) => Err(Refusal::NotNow("No running operation fits that report.")),
        LabReport::Delivery { run, reached } => run::deliver(goal, run, reached),
        LabReport::Restock => human::restock_unattended(goal),
    }
}

impl Goal {
    pub fn floor(&self) -> Option<&Floor> {
        self.gateway.floor.as_ref()
    }

    pub(crate) fn needs_floor(&self) -> Result<&Floor, Refusal> {
        self.floor().ok_or(Refusal::NotNow("This goal has no simulated lab."))
    }

    /// Where a paced lab has got to between two of its steps.
    pub(crate) fn lab_time_at(&self, now: WallTime) -> Option<LabTime> {
        let (floor, speed) = (self.floor()?, self.course.campaign()?.speed);
        let elapsed_ms = now.0.saturating_sub(self.gateway.observed.0) as f64 * speed;
        Some(LabTime(floor.clock.0.saturating_add(elapsed_ms as u64)).min(floor.quiet_until()))
    }
}

impl Gateway {
    pub fn next_rehearsal(&self) -> RehearsalId {
        RehearsalId(self.rehearsals.last_key_value().map_or(1, |(id, _)| id.0 + 1))
    }

    pub fn apply(
        &mut self,
        event: &crate::Event,
        (seq, at): (u64, WallTime),
        goal: Others,
        changes: &mut Changes,
    ) {
        match event {
            crate::Event::Goal(goal::Event::Created { charter }) => {
                self.observed = at;
                self.floor = charter.campaign.as_ref().filter(|campaign| !campaign.bench).map(|campaign| {
                    let layout = campaign.lab.layout.clone();
                    Floor::new(layout.clone(), digest(&canonical(&layout)), campaign.lab.stock)
                });
                changes.rows.extend([RowKey::Layout, RowKey::Rehearsals]);
            }
            crate::Event::Floor(event) => self.apply_to_floor(event, at, changes),
            crate::Event::Run(run::Event::Cleared { task, rehearsal, .. }) => {
                self.rehearsals.entry(*rehearsal).and_modify(|rehearsal| rehearsal.run = Some(*task));
                self.forget_old_rehearsals(goal.runs);
                changes.touch(RowKey::Rehearsals);
            }
            crate::Event::Gateway(Event::Rehearsed { of, forecast }) => {
                self.keep_rehearsal(of, forecast.clone(), goal);
                changes.touch(RowKey::Rehearsals);
            }
            crate::Event::Gateway(Event::Raised(task)) => {
                let task = HumanTask { raised: (seq, at), ..task.clone() };
                self.human_tasks.insert(HumanTaskId::after(self.human_tasks_raised), task);
                self.human_tasks_raised += 1;
            }
            crate::Event::Gateway(Event::Claimed { task, by }) => {
                self.human_tasks.entry(*task).and_modify(|task| task.claimed_by = Some(*by));
            }
            crate::Event::Gateway(Event::Submitted { task, .. } | Event::Dropped { task }) => {
                self.human_tasks.remove(task);
            }
            _ => {}
        }
    }

    fn apply_to_floor(&mut self, event: &floor::Event, at: WallTime, changes: &mut Changes) {
        let Some(floor) = &mut self.floor else { return };
        let applied = floor.apply(event);
        (self.observed, self.incident) = (at, applied.incident);
        changes.rows.extend(applied.operations.into_iter().map(RowKey::Operation));
        if let floor::Event::Started(operation) = event {
            let pushed_out = operation.row.id.0.checked_sub(OPERATION_WINDOW).filter(|id| *id > 0);
            changes.rows.extend(pushed_out.map(|id| RowKey::Operation(OperationId(id))));
            if let Some(rehearsal) = operation.row.rehearsal.and_then(|id| self.rehearsals.get_mut(&id)) {
                rehearsal.spend(operation);
            }
        }
    }

    fn keep_rehearsal(&mut self, of: &Rehearsed, forecast: Forecast, goal: Others) {
        let (run, by, title, spec, faults) = match of.clone() {
            Rehearsed::Trial { by, title, spec, faults } => (None, Some(by), title, Some(spec), faults),
            Rehearsed::Run(run) => {
                let spec = goal.runs.get(run).map(|run| run.spec.clone());
                (Some(run), None, goal.team[run].request.title.clone(), spec, vec![])
            }
        };
        let (Some(floor), Some(spec)) = (&self.floor, spec) else { return };
        let row = RehearsalRow { id: self.next_rehearsal(), title, by, faults, forecast };
        self.rehearsals.insert(row.id, Rehearsal::new(row, floor, run, &spec));
        self.forget_old_rehearsals(goal.runs);
    }

    fn forget_old_rehearsals(&mut self, runs: &run::Runs) {
        let newest_first =
            |trial: bool| self.rehearsals.values().rev().filter(move |kept| kept.row.by.is_some() == trial);
        let recent = newest_first(true).take(TRIALS_KEPT).chain(newest_first(false).take(1));
        let kept: Vec<_> =
            recent.map(|kept| kept.row.id).chain(runs.queue.iter().filter_map(|run| run.rehearsal)).collect();
        self.rehearsals.retain(|id, _| kept.contains(id));
    }
}

/// The modules that the gateway reads while it applies an event.
#[derive(Clone, Copy)]
pub(crate) struct Others<'a> {
    pub runs: &'a run::Runs,
    pub team: &'a crate::team::Team,
}
