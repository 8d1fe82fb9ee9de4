//! Members, tasks, notes and artifacts, with their objections, acceptance and adoption.

mod apply;
mod consequences;
mod event;
mod judging;
mod leases;
mod notes;
mod restricting;
mod returning;
mod sources;
mod tasks;

use std::{
    collections::{BTreeSet, VecDeque},
    ops::Index,
};

use atelier_api::{
    Adoption, Brief, MemberId, Nature, NoteId, ObjectionId, Presence, Rank, ReviewReceipt, Role, TaskId,
    TaskState, Validity, VersionId, WallTime, Withdrawal, command::Verdict,
};
pub(crate) use consequences::consequence;
pub use event::*;
pub(crate) use judging::{adopt, object, pass, review, withdraw};
pub use leases::Hold;
pub(crate) use leases::{Hand, lapse, recover, take};
pub(crate) use notes::{mark_read, note};
pub(crate) use restricting::restrict;
pub(crate) use returning::{Gist, attach, done, draft_if_late, hand_in};
use serde::{Deserialize, Serialize};
pub(crate) use sources::Quoted;
pub(crate) use tasks::{ask, cancel, fail};

use crate::{Refusal, checkpoint::Ledger};

/// The workspace's owner is the first member of every goal.
pub const OWNER: MemberId = MemberId(1);

/// A lab goal's first artifact is its search space.
pub(crate) const SPACE: VersionId = VersionId(1);

/// How many settled tasks, versions or notes a snapshot keeps.
pub(crate) const WINDOW: usize = 60;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Team {
    pub members: Vec<Member>,
    lead: Option<MemberId>,
    pub tasks: Ledger<Task>,
    /// Tasks that are owed, or whose result is not yet adopted. Rules scan these, never all.
    live: BTreeSet<TaskId>,
    /// The sequence number at which a task last settled, or the lead changed.
    pub stirred: u64,
    pub versions: Ledger<Version>,
    pub objections: Vec<Objection>,
    pub recent_notes: VecDeque<Note>,
    pub applied_notes: BTreeSet<NoteId>,
    /// The first version of each restricted artifact.
    pub restricted: BTreeSet<VersionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Member {
    pub name: String,
    pub nature: Nature,
    pub role: Role,
    pub rank: Option<Rank>,
    pub presence: Presence,
    pub team: Option<String>,
    /// Whether reviews may be sent to them.
    pub judges: bool,
    /// Whether an agent has let a lease or a review lie, and done nothing since.
    silent: bool,
    pub read_through: Option<NoteId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    pub request: Request,
    /// What its assignee has done. `state` is this, or `Blocked` while a prerequisite is unmet.
    progress: TaskState,
    pub state: TaskState,
    pub since: WallTime,
    /// The sequence number at which it last came to need something new.
    pub stirred: u64,
    pub hold: Option<Hold>,
    /// Who took it each time. A lease's number is its place here.
    holders: Vec<MemberId>,
    /// Why it failed, or the verdict that it ended with.
    pub remark: Option<String>,
    pub output: Option<VersionId>,
    pub objections: Vec<ObjectionId>,
    pub dependents: Vec<TaskId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Version {
    pub record: VersionRecord,
    pub returned: WallTime,
    pub superseded: bool,
    pub stale: bool,
    /// Open objections to what it rests on.
    doubts: BTreeSet<ObjectionId>,
    pub review: Option<ReviewReceipt>,
    pub adoption: Option<Adoption>,
    /// The challenge and review tasks raised for it.
    pub checks: Vec<TaskId>,
    used_by: Vec<VersionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Objection {
    pub record: ObjectionRecord,
    pub withdrawal: Option<Withdrawal>,
}

macro_rules! records {
    ($($id:ty => $list:ident: $record:ty, $find:ident;)*) => {$(
        impl Team {
            /// For an id from outside, which may name nothing.
            pub fn $find(&self, id: $id) -> Result<&$record, Refusal> {
                self.$list.get(id.index()).ok_or(Refusal::Unknown { what: stringify!($find), id: id.0 })
            }
        }

        /// For an id from the log, which always names a record.
        impl Index<$id> for Team {
            type Output = $record;

            fn index(&self, id: $id) -> &$record {
                &self.$list[id.index()]
            }
        }
    )*};
}

records! {
    MemberId => members: Member, member;
    TaskId => tasks: Task, task;
    VersionId => versions: Version, version;
    ObjectionId => objections: Objection, objection;
}

pub(crate) fn owner_only(by: MemberId) -> Result<(), Refusal> {
    if by != OWNER {
        return Err(Refusal::NotYours { who: "the owner" });
    }
    Ok(())
}

impl Team {
    pub fn lead(&self) -> MemberId {
        self.lead.unwrap_or(OWNER)
    }

    pub fn steers(&self, member: MemberId) -> bool {
        member == OWNER || self.member(member).is_ok_and(|member| member.rank == Some(Rank::Operator))
    }

    pub fn operators_only(&self, by: MemberId) -> Result<(), Refusal> {
        self.steers(by).then_some(()).ok_or(Refusal::NotYours { who: "the owner or an operator" })
    }

    /// Whether they can be given work.
    pub fn works(&self, member: MemberId) -> bool {
        self[member].nature.is_addressable() && self[member].rank != Some(Rank::Viewer)
    }

    pub fn member_ids(&self) -> impl Iterator<Item = MemberId> + use<> {
        (0..self.members.len()).map(MemberId::after)
    }

    /// An outside agent in a role stands in for the built-in member, for as long as it is active.
    pub fn in_role(&self, role: Role) -> Result<MemberId, Refusal> {
        let holder = self
            .members
            .iter()
            .rposition(|member| member.role == role && member.presence == Presence::Active);
        holder.map(MemberId::after).ok_or(Refusal::NotNow("This goal has no lab."))
    }

    fn resolve(&self, party: Party) -> Option<MemberId> {
        match party {
            Party::Lead => Some(self.lead()),
            Party::Member(member) => Some(member),
            Party::Role(role) => self.in_role(role).ok(),
            Party::Anyone => None,
        }
    }

    pub fn requester(&self, task: &Task) -> MemberId {
        self.resolve(task.request.requester).unwrap_or(OWNER)
    }

    /// None while the task is on offer.
    pub fn owed_by(&self, task: &Task) -> Option<MemberId> {
        task.hold.map(|hold| hold.member).or_else(|| self.resolve(task.request.assignee))
    }

    /// Who answers for the task: whoever owes it or, until someone does, whoever asked for it.
    pub fn assignee(&self, task: &Task) -> MemberId {
        self.owed_by(task).unwrap_or_else(|| self.requester(task))
    }

    pub fn live(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        self.live.iter().map(|&id| (id, &self[id]))
    }

    pub fn is_live(&self, task: TaskId) -> bool {
        self.live.contains(&task)
    }

    pub fn next_version(&self) -> VersionId {
        VersionId::after(self.versions.len())
    }

    /// A task that `by` owes and that nothing blocks.
    pub fn workable(&self, by: MemberId, task: TaskId) -> Result<&Task, Refusal> {
        let task = self.task(task)?;
        if !self.owed_by(task).map_or(self.takes_offers(by), |owing| owing == by) {
            return Err(Refusal::NotYours { who: "the member who owes this task" });
        }
        match task.state {
            TaskState::Queued | TaskState::Running => Ok(task),
            state => Err(Refusal::TaskNotOpen { state }),
        }
    }

    /// The first prerequisite that is not met.
    pub fn blocker(&self, task: &Task) -> Option<TaskId> {
        task.request.after.iter().copied().find(|&before| !self.unlocks(&self[before]))
    }

    /// Whether the tasks that wait for this one may go ahead.
    fn unlocks(&self, task: &Task) -> bool {
        let output = task.output.map(|id| (id, &self[id]));
        match task.request.brief {
            Brief::Work { .. } => output.is_some_and(|(id, _)| self.is_validly_accepted(id)),
            Brief::Analyse { .. } => {
                self.is_overtaken(task)
                    || output.is_some_and(|(id, v)| v.adoption.is_some() && self.is_validly_accepted(id))
            }
            // A plan is spent once it has gone to the lab, whatever happens to its inputs later.
            Brief::Plan { .. } => output.is_some_and(|(_, version)| version.adoption.is_some()),
            _ => !task.progress.is_owed(),
        }
    }

    /// Whether a later analysis has been adopted. A corrected entry then flags this one, but nobody redoes it.
    fn is_overtaken(&self, task: &Task) -> bool {
        let is_analysis = |task: &Task| matches!(task.request.brief, Brief::Analyse { .. });
        let later = task.dependents.iter().map(|&later| &self[later]).filter(|later| is_analysis(later));
        let mut versions = later.filter_map(|later| later.output).flat_map(|newest| self.lineage(newest));
        is_analysis(task) && versions.any(|version| self[version].adoption.is_some())
    }

    /// The results of a task's prerequisites.
    pub fn inputs(&self, task: &Task) -> Vec<VersionId> {
        task.request.after.iter().filter_map(|&before| self[before].output).collect()
    }

    pub fn task_of(&self, version: VersionId) -> Option<&Task> {
        self[version].record.task.map(|task| &self[task])
    }

    /// A version and the ones that it revises, newest first.
    pub fn lineage(&self, version: VersionId) -> impl Iterator<Item = VersionId> {
        std::iter::successors(Some(version), |&version| self[version].record.revises)
    }

    pub fn wrote_part_of(&self, member: MemberId, version: VersionId) -> bool {
        self.lineage(version).any(|version| self[version].record.author == member)
    }

    pub fn open_objections<'a>(
        &'a self,
        task: &'a Task,
    ) -> impl Iterator<Item = (ObjectionId, &'a Objection)> {
        task.objections
            .iter()
            .map(|&id| (id, &self[id]))
            .filter(|(_, objection)| objection.withdrawal.is_none())
    }

    pub fn validity(&self, id: VersionId) -> Validity {
        if self[id].superseded {
            Validity::Superseded
        } else if self[id].stale {
            Validity::InputChanged
        } else if self.task_of(id).is_some_and(|task| self.open_objections(task).next().is_some()) {
            Validity::Contested
        } else if !self[id].doubts.is_empty() {
            Validity::InputContested
        } else {
            Validity::Holds
        }
    }

    pub fn verdict(&self, version: VersionId) -> Option<Verdict> {
        self[version].review.as_ref().map(|review| review.verdict)
    }

    pub fn is_validly_accepted(&self, version: VersionId) -> bool {
        self.verdict(version) == Some(Verdict::Accept) && self.validity(version) == Validity::Holds
    }

    /// The task's result, if all that it lacks is adoption.
    pub fn adoptable(&self, task: &Task) -> Option<VersionId> {
        task.output.filter(|&version| {
            task.state == TaskState::Returned
                && self[version].adoption.is_none()
                && self.is_validly_accepted(version)
        })
    }

    /// The challenges and reviews of a version that are still owed.
    pub fn open_checks(&self, version: VersionId) -> impl Iterator<Item = (TaskId, &Task)> {
        self[version].checks.iter().map(|&id| (id, &self[id])).filter(|(_, check)| check.state.is_owed())
    }
}

impl Version {
    pub fn title(&self) -> String {
        let VersionRecord { name, number, .. } = &self.record;
        if self.record.is_reviewable() || *number > 1 { format!("{name} v{number}") } else { name.clone() }
    }
}
