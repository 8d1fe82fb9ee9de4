//! A client's copy of a goal. The law: a snapshot plus its frames equals a fresh snapshot.

use std::sync::Arc;

use crate::{
    ChatRow, ConclusionRow, Cursor, GoalRow, Layout, MemberId, MemberRow, Moment, MomentId, NoteId, NoteRow,
    OperationRow, Rehearsals, Role, RoundId, RoundRow, Row, RowKey, SheetRow, TaskId, TaskRow, VersionId,
    VersionRow, WorkcellRow, wire::*,
};

/// A bounded snapshot: all open work, and the recent part of everything else, each sorted by id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Replica {
    pub cursor: Cursor,
    #[serde(flatten)]
    pub goal: GoalRow,
    pub conclusion: Option<ConclusionRow>,
    pub members: Vec<MemberRow>,
    pub tasks: Vec<TaskRow>,
    pub versions: Vec<VersionRow>,
    pub rounds: Vec<RoundRow>,
    pub notes: Vec<NoteRow>,
    pub moments: Vec<Moment>,
    pub chat: ChatRow,
    /// This and the rest are for a goal with a lab.
    pub layout: Option<Arc<Layout>>,
    pub workcell: Option<WorkcellRow>,
    pub rehearsals: Rehearsals,
    pub operations: Vec<OperationRow>,
    /// For a goal at the bench.
    pub sheets: Vec<SheetRow>,
}

/// What changed between two cursors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    pub from: Cursor,
    pub to: Cursor,
    pub upserts: Vec<Row>,
    pub removals: Vec<RowKey>,
    /// Moments to animate. A frame that catches a client up has none.
    pub cues: Vec<MomentId>,
}

/// A fresh snapshot, in place of frames that cannot be sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reset {
    /// Null when the client gave no cursor.
    pub gap: Option<Gap>,
    pub snapshot: Replica,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// The cursor is older than the frames that the server keeps.
    Expired,
    /// The cursor belongs to another goal, member or history.
    Foreign,
    /// The client read too slowly.
    Overflow,
}

/// What became of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patched {
    Applied,
    /// The replica already had it.
    Duplicate,
    /// It does not start where the replica ends.
    OutOfStep,
}

impl Replica {
    pub fn new(cursor: Cursor, goal: GoalRow) -> Self {
        Self {
            cursor,
            goal,
            conclusion: None,
            members: vec![],
            tasks: vec![],
            versions: vec![],
            rounds: vec![],
            notes: vec![],
            moments: vec![],
            chat: ChatRow::default(),
            layout: None,
            workcell: None,
            rehearsals: Rehearsals::default(),
            operations: vec![],
            sheets: vec![],
        }
    }

    pub fn patch(&mut self, frame: Frame) -> Patched {
        if frame.from != self.cursor {
            let seen =
                Cursor { seq: self.cursor.seq, ..frame.to } == self.cursor && frame.to.seq <= self.cursor.seq;
            return if seen { Patched::Duplicate } else { Patched::OutOfStep };
        }
        frame.removals.into_iter().for_each(|key| self.remove(key));
        frame.upserts.into_iter().for_each(|row| self.upsert(row));
        self.cursor = frame.to;
        Patched::Applied
    }

    pub fn upsert(&mut self, row: Row) {
        match row {
            Row::Goal(row) => self.goal = *row,
            Row::Conclusion(row) => self.conclusion = Some(*row),
            Row::Member(row) => upsert(&mut self.members, row, |row| row.id.0),
            Row::Task(row) => upsert(&mut self.tasks, row, |row| row.id.0),
            Row::Version(row) => upsert(&mut self.versions, *row, |row| row.id.0),
            Row::Round(row) => upsert(&mut self.rounds, row, |row| row.id.0),
            Row::Note(row) => upsert(&mut self.notes, row, |row| row.id.0),
            Row::Moment(row) => upsert(&mut self.moments, row, |row| row.id.0),
            Row::Chat(row) => self.chat = row,
            Row::Layout(row) => self.layout = Some(row),
            Row::Workcell(row) => self.workcell = Some(*row),
            Row::Rehearsals(row) => self.rehearsals = row,
            Row::Sheet(row) => upsert(&mut self.sheets, row, |row| row.task.0),
            Row::Operation(row) => upsert(&mut self.operations, row, |row| row.id.0),
        }
    }

    fn remove(&mut self, key: RowKey) {
        match key {
            RowKey::Conclusion => self.conclusion = None,
            RowKey::Member(id) => self.members.retain(|row| row.id != id),
            RowKey::Task(id) => self.tasks.retain(|row| row.id != id),
            RowKey::Version(id) => self.versions.retain(|row| row.id != id),
            RowKey::Round(id) => self.rounds.retain(|row| row.id != id),
            RowKey::Note(id) => self.notes.retain(|row| row.id != id),
            RowKey::Moment(id) => self.moments.retain(|row| row.id != id),
            RowKey::Sheet(id) => self.sheets.retain(|row| row.task != id),
            RowKey::Operation(id) => self.operations.retain(|row| row.id != id),
            _ => {}
        }
    }

    /// The member whose view this is.
    pub fn viewer(&self) -> MemberId {
        self.cursor.audience
    }

    pub fn member(&self, id: MemberId) -> Option<&MemberRow> {
        find(&self.members, id.0, |row| row.id.0)
    }

    pub fn name(&self, id: MemberId) -> &str {
        self.member(id).map_or("A member", |member| &member.name)
    }

    /// As in "Planner → Scientist".
    pub fn parties(&self, task: &TaskRow) -> String {
        if task.assignee == Some(task.requester) {
            return self.name(task.requester).into();
        }
        format!(
            "{} → {}",
            task.assignee.map_or("Anyone", |assignee| self.name(assignee)),
            self.name(task.requester)
        )
    }

    pub fn task(&self, id: TaskId) -> Option<&TaskRow> {
        find(&self.tasks, id.0, |row| row.id.0)
    }

    pub fn version(&self, id: VersionId) -> Option<&VersionRow> {
        find(&self.versions, id.0, |row| row.id.0)
    }

    pub fn round(&self, id: RoundId) -> Option<&RoundRow> {
        find(&self.rounds, id.0, |row| row.id.0)
    }

    pub fn sheet(&self, id: TaskId) -> Option<&SheetRow> {
        find(&self.sheets, id.0, |row| row.task.0)
    }

    pub fn note(&self, id: NoteId) -> Option<&NoteRow> {
        find(&self.notes, id.0, |row| row.id.0)
    }

    /// Whether a note is to or from the Assistant.
    pub fn is_chat(&self, note: &NoteRow) -> bool {
        note.to
            .into_iter()
            .chain([note.by])
            .any(|id| self.member(id).is_some_and(|member| member.role == Role::Assistant))
    }

    pub fn moment(&self, id: MomentId) -> Option<&Moment> {
        find(&self.moments, id.0, |row| row.id.0)
    }
}

fn find<T>(rows: &[T], id: u32, id_of: fn(&T) -> u32) -> Option<&T> {
    rows.binary_search_by_key(&id, id_of).ok().map(|index| &rows[index])
}

fn upsert<T>(rows: &mut Vec<T>, row: T, id_of: fn(&T) -> u32) {
    match rows.binary_search_by_key(&id_of(&row), id_of) {
        Ok(index) => rows[index] = row,
        Err(index) => rows.insert(index, row),
    }
}
