//! The rules, in the words of the people who meet them.

mod agents;
mod lab;
mod people;

use atelier_api::{Command, GoalId, MemberId, Replica, VersionId, VersionRow, WallTime};

use crate::{Charter, Goal, Input, OWNER, Refusal};

struct Play {
    goal: Goal,
    now: WallTime,
}

impl Play {
    fn new(charter: Charter) -> Self {
        Self { goal: Goal::create(GoalId("test".into()), charter, None, WallTime(0)).0, now: WallTime(0) }
    }

    /// Gives the id of what was created, or 0. A refusal must leave no trace.
    fn input(&mut self, input: Input) -> Result<u32, Refusal> {
        let before = self.rows();
        let outcome = self.goal.execute(input, self.now);
        if outcome.is_err() {
            assert_eq!(self.rows(), before);
        }
        outcome.map(|commit| commit.receipt.id.unwrap_or_default())
    }

    fn act(&mut self, by: MemberId, command: impl Into<Command>) -> Result<u32, Refusal> {
        self.input(Input::command(by, command))
    }

    fn rows(&self) -> Replica {
        self.goal.view(OWNER).snapshot()
    }

    fn version(&self, id: VersionId) -> VersionRow {
        self.goal.view(OWNER).version_row(id).unwrap()
    }

    fn needs(&self, member: MemberId) -> Vec<String> {
        self.goal.view(member).needs().into_iter().map(|need| need.reason).collect()
    }
}
