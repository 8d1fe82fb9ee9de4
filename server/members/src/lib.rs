//! The built-in members. Each is an algorithm that reads its own rows and returns one command, which
//! passes the same checks as anyone's. They know nothing of the kernel, the store or the lab's truth.

mod analyst;
mod critic;
mod notebook;
pub mod optimiser;
mod planner;
mod scientist;
pub mod statistics;
#[cfg(test)]
mod tests;
mod verifier;

use std::sync::Arc;

use atelier_api::{
    Analysis, Brief, Command, Content, LabRow, Replica, TaskId, TaskState, VersionId,
    command::{Done, Take},
};

pub use notebook::Notebook;
pub use planner::plan;

/// Where a member reads artifacts.
pub trait Shelf {
    fn read(&self, version: VersionId) -> Result<Arc<Content>, Stumble>;
}

/// Why a member could not take its turn.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Stumble {
    #[error("An artifact could not be read: {0}")]
    Unreadable(String),
    #[error("It found no {0}.")]
    Missing(&'static str),
}

/// All that a member is given.
#[derive(Clone, Copy)]
pub struct Desk<'a> {
    pub rows: &'a Replica,
    pub shelf: &'a dyn Shelf,
    pub seed: u64,
}

impl Desk<'_> {
    /// The viewer's next command: for this task, or with none, as the lead.
    pub fn take_turn(self, task: Option<TaskId>) -> Result<Command, Stumble> {
        let Some(task) = task else { return scientist::lead(self) };
        let task = self.rows.task(task).ok_or(Stumble::Missing("such task"))?;
        if task.state == TaskState::Queued {
            return Ok(Take::plainly(task.id).into());
        }
        let done = |content| Done::with(task.id, content).into();
        match task.brief {
            Brief::Plan { .. } => plan(&self.results()?, self.seed).map(Content::Plan).map(done),
            Brief::Analyse { .. } => self.analyse().map(Content::Analysis).map(done),
            Brief::Challenge { version } => critic::challenge(self, task.id, version),
            Brief::Review { version } => verifier::review(self, version).map(Into::into),
            Brief::Question | Brief::Work { .. } | Brief::Run => {
                Err(Stumble::Missing("way to do such a task"))
            }
        }
    }

    /// Of every reading so far.
    pub fn analyse(self) -> Result<Analysis, Stumble> {
        analyst::analyse(self)
    }

    fn lab(&self) -> Result<&LabRow, Stumble> {
        self.rows.goal.lab.as_ref().ok_or(Stumble::Missing("lab"))
    }
}
