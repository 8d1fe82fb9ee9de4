//! What the drivers should do next. It follows from the state alone, so a restart needs no outbox.

use atelier_api::{MemberId, Nature, Role, TaskId, TaskState, WallTime};

use crate::{Goal, RunSpec};

#[derive(Clone, Copy, Debug)]
pub enum Due<'a> {
    /// A built-in member has something to do: this task, or, as the lead, to adopt or decide.
    Turn {
        member: MemberId,
        task: Option<TaskId>,
    },
    Rehearsal {
        run: TaskId,
        spec: &'a RunSpec,
    },
    /// Nothing else is due at this instant, so the lab's clock may advance.
    LabStep,
}

impl Goal {
    pub fn due(&self) -> Option<Due<'_>> {
        self.course.still_open().ok()?;
        let new_work = || self.due_turn().or_else(|| self.due_rehearsal());
        let operating = self.operations().next().is_some();
        (!self.course.paused).then(new_work).flatten().or(operating.then_some(Due::LabStep))
    }

    /// Whether a driver has anything to do, now or later.
    pub fn is_driven(&self) -> bool {
        self.due().is_some() || self.next_timer().is_some()
    }

    /// When an `Input::Tick` would next change something.
    pub fn next_timer(&self) -> Option<WallTime> {
        self.team.next_lapse()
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
        for_a_task.or_else(|| self.awaits_decision().then(|| turn(team.lead(), None))?)
    }

    fn due_rehearsal(&self) -> Option<Due<'_>> {
        let run = self.runs.active().filter(|run| self.gateway.forecast_for(run).is_none())?;
        Some(Due::Rehearsal { run: run.task, spec: &run.spec })
    }
}
