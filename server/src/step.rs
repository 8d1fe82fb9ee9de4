//! Turning what is due into the next input. Served and headless goals share this, so they agree.

use atelier_api::{Brief, MemberId, Replica, Results, TaskId, TaskState, command::Fail};
use atelier_kernel::{Due, Goal, Input, LabReport};
use atelier_lab::Truth;
use atelier_members::{Desk, Shelf, Stumble};

/// A member needs milliseconds. In a paced goal each of its acts takes this long on the lab's
/// scale, so that people can follow the hand-overs. It is not added to the lab's clock.
const HANDOVER_LAB_MS: u64 = 50_000;

pub struct Step {
    /// How long a paced goal waits first, in lab milliseconds.
    pub wait_ms: u64,
    work: Work,
}

enum Work {
    Turn { member: MemberId, task: Option<TaskId>, rows: Box<Replica>, seed: u64 },
    Report(LabReport),
}

impl Step {
    pub fn next(goal: &Goal, truth: &Truth) -> Option<Self> {
        Some(match goal.due()? {
            Due::Turn { member, task } => {
                let rows = Box::new(goal.view(member).open_work());
                Self {
                    wait_ms: HANDOVER_LAB_MS,
                    work: Work::Turn { member, task, rows, seed: truth.team_seed() },
                }
            }
            Due::Delivery { run, attempt } => Self {
                wait_ms: 0,
                work: Work::Report(LabReport::Delivery { run, reached: truth.delivers(run, attempt) }),
            },
            Due::LabStep(floor) => {
                let report = truth.next_report(floor, &goal.charter().campaign.as_ref()?.space)?;
                Self {
                    wait_ms: report.time()?.0 - floor.clock.0,
                    work: Work::Report(LabReport::Floor(report)),
                }
            }
        })
    }

    /// Does the member's computing, which may take a while.
    pub fn perform(&self, shelf: &dyn Shelf) -> Result<Input, Stumble> {
        match &self.work {
            Work::Report(report) => Ok(Input::Lab(report.clone())),
            Work::Turn { member, task, rows, seed } => {
                Ok(Input::command(*member, Desk { rows, shelf, seed: *seed }.take_turn(*task)?))
            }
        }
    }

    /// If the step is to make a plan: who owes it, and what they are given.
    pub fn planning(&self, shelf: &dyn Shelf) -> Option<(MemberId, Results)> {
        let Work::Turn { member, task: Some(task), rows, seed } = &self.work else { return None };
        rows.task(*task)
            .filter(|task| task.state == TaskState::Running && matches!(task.brief, Brief::Plan { .. }))?;
        Some((*member, Desk { rows, shelf, seed: *seed }.results().ok()?))
    }

    /// The input that makes a failed step a visible Problem. Only a task can fail.
    pub fn failure(&self, reason: String) -> Option<Input> {
        match self.work {
            Work::Turn { member, task: Some(task), .. } => {
                Some(Input::command(member, Fail { task, reason }))
            }
            _ => None,
        }
    }
}
