//! Turning what is due into the next input. Served and headless goals share this, so they agree.

use atelier_api::{MemberId, Replica, TaskId, command::Fail};
use atelier_kernel::{Due, Goal, Input, LabReport};
use atelier_lab::Truth;
use atelier_members::{Desk, Shelf};

/// A member needs milliseconds. In a paced goal each of its acts takes this long on the lab's
/// scale, so that people can follow the hand-overs. It is not added to the lab's clock.
const HANDOVER_LAB_SECONDS: u64 = 70;

pub struct Step {
    /// How long a paced goal waits first, in lab seconds.
    pub wait: u64,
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
                    wait: HANDOVER_LAB_SECONDS,
                    work: Work::Turn { member, task, rows, seed: truth.team_seed() },
                }
            }
            Due::Rehearsal { run, spec } => {
                let report = LabReport::Rehearsed {
                    run,
                    spec: spec.digest.clone(),
                    forecast: atelier_lab::rehearse(spec),
                };
                Self { wait: HANDOVER_LAB_SECONDS, work: Work::Report(report) }
            }
            Due::LabStep => {
                let completion = atelier_lab::next_completion(goal, truth)?;
                Self {
                    wait: completion.at.0 - goal.lab_clock().0,
                    work: Work::Report(LabReport::Finished(completion)),
                }
            }
        })
    }

    /// Does the member's computing, which may take a while.
    pub fn perform(&self, shelf: &dyn Shelf) -> Result<Input, String> {
        match &self.work {
            Work::Report(report) => Ok(Input::Lab(report.clone())),
            Work::Turn { member, task, rows, seed } => {
                match (Desk { rows, shelf, seed: *seed }).take_turn(*task) {
                    Ok(command) => Ok(Input::command(*member, command)),
                    Err(stumble) => Err(stumble.to_string()),
                }
            }
        }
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
