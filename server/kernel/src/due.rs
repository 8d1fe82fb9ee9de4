//! What the drivers should do next. It follows from the state alone, so a restart needs no outbox.

use atelier_api::{MemberId, Nature, Role, TaskId, TaskState, WallTime};
use atelier_floor::Floor;

use crate::{Goal, run::Leave};

#[derive(Clone, Copy, Debug)]
pub enum Due<'a> {
    /// A built-in member has something to do: this task, or, as the lead, to adopt or decide.
    Turn { member: MemberId, task: Option<TaskId> },
    /// The owner's stored decision has yet to reach the lab.
    Delivery { run: TaskId, attempt: u32 },
    /// Nothing else is due at this instant, so the lab's clock may advance.
    LabStep(&'a Floor),
}

/// The drivers come in four kinds, which can run in different processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Duty {
    /// Timers, the Scientist and the Planner, and language models.
    Control,
    /// Carrying decisions to the lab.
    Execution,
    /// The devices, and the lab's clock.
    Lab,
    /// The Analyst, the Critic and the Verifier.
    Analysis,
}

impl Duty {
    pub const ALL: [Self; 4] = [Self::Control, Self::Execution, Self::Lab, Self::Analysis];
}

impl Goal {
    /// Whose step is due.
    pub fn duty(&self) -> Option<Duty> {
        Some(match self.due()? {
            Due::Turn { member, .. } if matches!(self.team[member].role, Role::Scientist | Role::Planner) => {
                Duty::Control
            }
            Due::Turn { .. } => Duty::Analysis,
            Due::Delivery { .. } => Duty::Execution,
            Due::LabStep(_) => Duty::Lab,
        })
    }

    pub fn is_chatting(&self) -> bool {
        !self.models.chat.turns.is_empty()
    }

    /// Whether a driver or a model has anything to do, now or later.
    pub fn needs_a_server(&self) -> bool {
        self.is_driven() || self.running_models().next().is_some()
    }

    pub fn due(&self) -> Option<Due<'_>> {
        let going = self.course.ending.is_none() && !self.course.paused;
        let new_work = going.then(|| self.due_delivery().or_else(|| self.due_turn())).flatten();
        new_work.or(self.floor().filter(|floor| !floor.is_still()).map(Due::LabStep))
    }

    /// Whether a driver has anything to do, now or later.
    pub fn is_driven(&self) -> bool {
        self.due().is_some() || self.next_timer().is_some()
    }

    /// When an `Input::Tick` would next change something.
    pub fn next_timer(&self) -> Option<WallTime> {
        self.gateway
            .human_tasks
            .values()
            .map(|task| task.expires())
            .chain(self.team.next_lapse())
            .chain(self.watched.next_lapse())
            .min()
    }

    fn due_turn(&self) -> Option<Due<'_>> {
        let team = &self.team;
        let turn = |member: MemberId, task| {
            (team[member].nature == Nature::BuiltIn && team[member].role != Role::Lab)
                .then_some(Due::Turn { member, task })
        };
        let for_a_task = team.live().find_map(|(id, task)| match task.state {
            TaskState::Queued | TaskState::Running => turn(team.owed_by(task)?, Some(id)),
            _ => team.adoptable(task).and_then(|_| turn(team.requester(task), None)),
        });
        for_a_task.or_else(|| {
            (self.awaits_decision() && !self.awaits_a_last_look()).then(|| turn(team.lead(), None))?
        })
    }

    fn due_delivery(&self) -> Option<Due<'_>> {
        let mut going = self.runs.queue.iter().filter(|run| self.team[run.task].state == TaskState::Running);
        let run = going.find(|run| run.leave() == Leave::Undelivered)?;
        Some(Due::Delivery { run: run.task, attempt: run.answer?.deliveries })
    }
}
