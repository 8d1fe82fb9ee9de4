//! Folding the team's events into its records.

use atelier_api::{
    Adoption, Brief, ContentKind, MemberId, Nature, NoteId, ObjectionId, Presence, ReviewReceipt, RowKey,
    TaskId, TaskState, Validity, VersionId, WallTime, Withdrawal,
};

use super::{
    Event, Hold, Member, Note, NoteRecord, OWNER, Objection, Party, Request, Task, Team, Version,
    VersionRecord, WINDOW,
};
use crate::Changes;

impl Team {
    pub fn apply(&mut self, event: &Event, (seq, at): (u64, WallTime), changes: &mut Changes) {
        let mut edit = Edit { team: self, seq, at, changes };
        match event.clone() {
            Event::Joined { name, nature, role, judges } => {
                edit.changes.door = true;
                edit.changes.touch(RowKey::Member(MemberId::after(edit.team.members.len())));
                edit.team.members.push(Member {
                    name,
                    nature,
                    role,
                    presence: Presence::Active,
                    rank: None,
                    team: None,
                    judges,
                    silent: false,
                    read_through: None,
                });
            }
            Event::Embodied { member } => {
                edit.changes.touch(RowKey::Member(member));
                edit.team.members[member.index()].nature = Nature::Agent;
            }
            Event::PresenceChanged { member, presence } => {
                edit.changes.door = true;
                edit.team.members[member.index()].presence = presence;
            }
            Event::Entrusted { member, judges } => {
                edit.changes.door = true;
                edit.team.members[member.index()].judges = judges;
            }
            Event::Ranked { member, rank } => edit.team.members[member.index()].rank = Some(rank),
            Event::Restricted { first, lifted: true, .. } => _ = edit.team.restricted.remove(&first),
            Event::Restricted { first, .. } => _ = edit.team.restricted.insert(first),
            Event::Grouped { member, team } => {
                edit.changes.touch(RowKey::Member(member));
                edit.team.members[member.index()].team = team;
            }
            Event::LeadChanged { to } => (edit.team.lead, edit.team.stirred) = (Some(to), seq),
            Event::Asked(request) => edit.add_task(request),
            Event::MadeToWait { task, on } => {
                edit.team.tasks[task.index()].request.after.push(on);
                edit.team.tasks[on.index()].dependents.push(task);
                edit.refresh(task);
            }
            Event::Taken { task: id, hold } => {
                let task = &mut edit.team.tasks[id.index()];
                if task.progress != TaskState::Running {
                    task.holders.push(hold.member);
                }
                task.hold = Some(hold);
                edit.advance(id, TaskState::Running, None);
            }
            Event::Lapsed { task } => edit.advance(task, TaskState::Lapsed, None),
            Event::FellSilent { member } => edit.team.members[member.index()].silent = true,
            Event::Recovered { task: id, .. } => {
                edit.changes.touch(RowKey::Member(edit.team.assignee(&edit.team[id])));
                let task = &mut edit.team.tasks[id.index()];
                (task.hold, task.stirred, task.request.assignee) = (None, seq, Team::reoffered(task));
                edit.advance(id, TaskState::Queued, None);
            }
            Event::Bequeathed { task } => {
                edit.team.tasks[task.index()].request.requester = Party::Member(OWNER);
                edit.refresh(task);
            }
            Event::Failed { task, reason } => edit.advance(task, TaskState::Failed, Some(reason)),
            Event::Reopened { task } => edit.advance(task, TaskState::Queued, None),
            Event::Restored { task } => edit.advance(task, TaskState::Returned, None),
            Event::Cancelled { task } => edit.advance(task, TaskState::Cancelled, None),
            Event::Closed { task } => edit.advance(task, TaskState::Done, None),
            Event::Passed { task, reason } => edit.advance(task, TaskState::Done, Some(reason)),
            Event::Returned(record) => edit.add_version(record),
            Event::Abandoned { version } => edit.spoil(version),
            Event::Objected(record) => {
                let (id, version) = (ObjectionId::after(edit.team.objections.len()), record.version);
                edit.team.objections.push(Objection { record, withdrawal: None });
                if let Some(task) = edit.team[version].record.task {
                    edit.team.tasks[task.index()].objections.push(id);
                }
                edit.version_changed(version);
                edit.for_users_of(version, |user| user.doubts.insert(id));
            }
            Event::Withdrawn { objection, by, reason } => {
                edit.team.objections[objection.index()].withdrawal = Some(Withdrawal { by, reason });
                let version = edit.team[objection].record.version;
                edit.version_changed(version);
                edit.for_users_of(version, |user| user.doubts.remove(&objection));
            }
            Event::Reviewed { version, by, verdict, check } => {
                edit.team.versions[version.index()].review = Some(ReviewReceipt { by, verdict, check, at });
                edit.version_changed(version);
            }
            Event::Adopted { version, by } => {
                edit.team.versions[version.index()].adoption = Some(Adoption { by, at });
                edit.version_changed(version);
            }
            Event::Noted(record) => edit.add_note(record),
            Event::NotesRead { by, through } => {
                edit.team.members[by.index()].read_through = Some(through);
                edit.changes.rows.extend(edit.team.recent_notes.iter().map(|note| RowKey::Note(note.id)));
            }
            Event::NoteApplied { note } => {
                edit.team.applied_notes.insert(note);
                edit.changes.touch(RowKey::Note(note));
            }
        }
    }
}

struct Edit<'a> {
    team: &'a mut Team,
    seq: u64,
    at: WallTime,
    changes: &'a mut Changes,
}

impl Edit<'_> {
    fn add_task(&mut self, request: Request) {
        let id = TaskId::after(self.team.tasks.len());
        for before in &request.after {
            self.team.tasks[before.index()].dependents.push(id);
        }
        if let Brief::Challenge { version } | Brief::Review { version } = request.brief {
            self.team.versions[version.index()].checks.push(id);
        }
        self.team.tasks.push(Task {
            request,
            progress: TaskState::Queued,
            state: TaskState::Queued,
            since: self.at,
            stirred: self.seq,
            hold: None,
            holders: vec![],
            remark: None,
            output: None,
            objections: vec![],
            dependents: vec![],
        });
        self.refresh(id);
        self.slide(id.0, |id| RowKey::Task(TaskId(id)));
    }

    fn advance(&mut self, id: TaskId, progress: TaskState, remark: Option<String>) {
        let task = &mut self.team.tasks[id.index()];
        (task.progress, task.remark) = (progress, remark);
        self.task_changed(id);
    }

    fn add_version(&mut self, record: VersionRecord) {
        let id = self.team.next_version();
        // A measurement stands whatever led to it, so a changed plan does not make it stale.
        if record.kind != ContentKind::Readings {
            record.inputs.iter().for_each(|input| self.team.versions[input.index()].used_by.push(id));
        }
        let (task, revises) = (record.task, record.revises);
        let hold = Hold { member: record.author, seat: record.seat, lease: None };
        self.team.versions.push(Version {
            record,
            returned: self.at,
            superseded: false,
            stale: false,
            doubts: Default::default(),
            review: None,
            adoption: None,
            checks: vec![],
            used_by: vec![],
        });
        self.changes.touch(RowKey::Version(id));
        self.slide(id.0, |id| RowKey::Version(VersionId(id)));
        if let Some(task) = task {
            // Its author keeps it, so that a revision is theirs to make.
            let returned = &mut self.team.tasks[task.index()];
            (returned.output, returned.hold) = (Some(id), Some(hold));
            self.advance(task, TaskState::Returned, None);
        }
        if let Some(earlier) = revises {
            self.supersede(earlier);
        }
    }

    fn supersede(&mut self, id: VersionId) {
        self.team.versions[id.index()].superseded = true;
        self.version_changed(id);
        self.spoil(id);
    }

    fn spoil(&mut self, id: VersionId) {
        self.for_users_of(id, |user| !std::mem::replace(&mut user.stale, true));
    }

    /// Visits everything that rests on a version, however indirectly. `change` says whether it changed anything.
    fn for_users_of(&mut self, id: VersionId, change: impl Fn(&mut Version) -> bool) {
        let mut users = self.team[id].used_by.clone();
        while let Some(user) = users.pop() {
            let version = &mut self.team.versions[user.index()];
            if change(version) {
                users.extend(&version.used_by);
                self.version_changed(user);
            }
        }
    }

    fn add_note(&mut self, record: NoteRecord) {
        let note = Note { id: self.team.next_note(), at: self.at, record };
        self.changes.touch(RowKey::Note(note.id));
        self.slide(note.id.0, |id| RowKey::Note(NoteId(id)));
        self.changes.notes.push(note.clone());
        self.team.recent_notes.push_back(note);
        if self.team.recent_notes.len() > WINDOW {
            self.team.recent_notes.pop_front();
        }
    }

    /// Touches the row that a new one pushes out of the snapshot.
    fn slide(&mut self, newest: u32, key: fn(u32) -> RowKey) {
        if newest as usize > WINDOW {
            self.changes.touch(key(newest - WINDOW as u32));
        }
    }

    fn version_changed(&mut self, id: VersionId) {
        self.changes.touch(RowKey::Version(id));
        if let Some(task) = self.team[id].record.task {
            self.team.tasks[task.index()].stirred = self.seq;
            self.task_changed(task);
        }
    }

    fn task_changed(&mut self, id: TaskId) {
        self.refresh(id);
        let task = &self.team[id];
        let checks = task.output.map(|version| self.team[version].checks.clone()).unwrap_or_default();
        for affected in task.dependents.clone().into_iter().chain(checks) {
            self.refresh(affected);
        }
    }

    /// Works out the task's state again, and touches every row that shows part of it.
    fn refresh(&mut self, id: TaskId) {
        let team = &*self.team;
        let task = &team[id];
        let checked = match task.request.brief {
            Brief::Challenge { version } | Brief::Review { version } => Some(version),
            _ => None,
        };
        let waits =
            team.blocker(task).is_some() || checked.is_some_and(|version| !team[version].doubts.is_empty());
        let workable = matches!(task.progress, TaskState::Queued | TaskState::Running);
        let state = if workable && waits { TaskState::Blocked } else { task.progress };
        let unsettled = |version: VersionId| {
            let spent = matches!(task.request.brief, Brief::Plan { .. })
                || team.validity(version) == Validity::Holds
                || team.is_overtaken(task);
            team[version].record.is_reviewable() && !(team[version].adoption.is_some() && spent)
        };
        let live = state.is_owed() || (state == TaskState::Returned && task.output.is_some_and(unsettled));

        let versions = task.output.into_iter().flat_map(|version| team.lineage(version)).chain(checked);
        self.changes.rows.extend(versions.map(RowKey::Version));
        self.changes.rows.extend([RowKey::Task(id), RowKey::Member(team.assignee(task))]);

        let task = &mut self.team.tasks[id.index()];
        if task.state != state {
            (task.state, task.since, task.stirred) = (state, self.at, self.seq);
        }
        if live {
            self.team.live.insert(id);
        } else if self.team.live.remove(&id) {
            self.team.stirred = self.seq;
        }
    }
}
