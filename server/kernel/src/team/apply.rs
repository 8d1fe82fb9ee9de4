//! Folding the team's events into its records.

use atelier_api::{
    Adoption, Brief, ContentKind, MemberId, NoteId, ObjectionId, ReviewReceipt, RowKey, TaskId, TaskState,
    Validity, VersionId, WallTime, Withdrawal,
};

use super::{
    Event, Member, Note, NoteRecord, Objection, Request, Task, Team, Version, VersionRecord, WINDOW,
};
use crate::Changes;

impl Team {
    pub fn apply(&mut self, event: &Event, at: WallTime, changes: &mut Changes) {
        let mut edit = Edit { team: self, at, changes };
        match event.clone() {
            Event::Joined { name, role } => {
                edit.changes.touch(RowKey::Member(MemberId::after(edit.team.members.len())));
                edit.team.members.push(Member { name, role, read_through: None });
            }
            Event::LeadChanged { to } => edit.team.lead = Some(to),
            Event::Asked(request) => edit.add_task(request),
            Event::MadeToWait { task, on } => {
                edit.team.tasks[task.index()].request.after.push(on);
                edit.team.tasks[on.index()].dependents.push(task);
                edit.refresh(task);
            }
            Event::Taken { task } => edit.advance(task, TaskState::Running, None),
            Event::Failed { task, reason } => edit.advance(task, TaskState::Failed, Some(reason)),
            Event::Reopened { task } => edit.advance(task, TaskState::Queued, None),
            Event::Restored { task } => edit.advance(task, TaskState::Returned, None),
            Event::Cancelled { task } => edit.advance(task, TaskState::Cancelled, None),
            Event::Closed { task } => edit.advance(task, TaskState::Done, None),
            Event::Passed { task, reason } => edit.advance(task, TaskState::Done, Some(reason)),
            Event::Returned(record) => edit.add_version(record),
            Event::Objected(record) => {
                let (id, version) = (ObjectionId::after(edit.team.objections.len()), record.version);
                edit.team.objections.push(Objection { record, withdrawal: None });
                if let Some(task) = edit.team[version].record.task {
                    edit.team.tasks[task.index()].objections.push(id);
                }
                edit.version_changed(version);
            }
            Event::Withdrawn { objection, by, reason } => {
                edit.team.objections[objection.index()].withdrawal = Some(Withdrawal { by, reason });
                edit.version_changed(edit.team[objection].record.version);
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
        self.team.versions.push(Version {
            record,
            returned: self.at,
            superseded: false,
            stale: false,
            review: None,
            adoption: None,
            checks: vec![],
            used_by: vec![],
        });
        self.changes.touch(RowKey::Version(id));
        self.slide(id.0, |id| RowKey::Version(VersionId(id)));
        if let Some(task) = task {
            self.team.tasks[task.index()].output = Some(id);
            self.advance(task, TaskState::Returned, None);
        }
        if let Some(earlier) = revises {
            self.supersede(earlier);
        }
    }

    /// Everything that rests on a replaced version, however indirectly, is now stale.
    fn supersede(&mut self, id: VersionId) {
        self.team.versions[id.index()].superseded = true;
        self.version_changed(id);
        let mut users = self.team[id].used_by.clone();
        while let Some(user) = users.pop() {
            let version = &mut self.team.versions[user.index()];
            if !std::mem::replace(&mut version.stale, true) {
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
        let workable = matches!(task.progress, TaskState::Queued | TaskState::Running);
        let state = if workable && team.blocker(task).is_some() { TaskState::Blocked } else { task.progress };
        let unsettled = |version: VersionId| {
            let spent =
                matches!(task.request.brief, Brief::Plan { .. }) || team.validity(version) == Validity::Holds;
            team[version].record.is_reviewable() && !(team[version].adoption.is_some() && spent)
        };
        let live = state.is_owed() || (state == TaskState::Returned && task.output.is_some_and(unsettled));

        let checked = match task.request.brief {
            Brief::Challenge { version } | Brief::Review { version } => Some(version),
            _ => None,
        };
        let versions = task.output.into_iter().flat_map(|version| team.lineage(version)).chain(checked);
        self.changes.rows.extend(versions.map(RowKey::Version));
        self.changes.rows.extend([RowKey::Task(id), RowKey::Member(team.assignee(task))]);

        let task = &mut self.team.tasks[id.index()];
        if task.state != state {
            (task.state, task.since) = (state, self.at);
        }
        if live {
            self.team.live.insert(id);
        } else {
            self.team.live.remove(&id);
        }
    }
}
