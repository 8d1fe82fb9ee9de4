//! State as rows, for one audience. One function projects each row, for snapshots and frames alike.

mod actions;
mod bench_rows;
mod chronicle;
mod film;
mod goal_rows;
mod lab_moments;
mod lab_rows;
mod model_rows;
mod moments;
mod needs;
mod observed_rows;
mod report;
mod roster;
mod round_records;
mod team_rows;
mod veil;

use atelier_api::{
    Cursor, Digest, Frame, MemberId, MomentId, Nature, Replica, RoundId, Row, RowKey, Sight, TaskId,
    VersionId,
};
pub(crate) use chronicle::Chronicle;
pub use film::Filming;
pub use roster::Consumed;
pub use round_records::RoundRecords;
pub use veil::Past;

use crate::{
    Goal, Refusal,
    goal::ROUND_WINDOW,
    team::{Team, WINDOW},
};

/// A goal as one member may see it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    goal: &'a Goal,
    team: &'a Team,
    audience: MemberId,
    sight: Sight,
    historical: bool,
}

impl Goal {
    pub fn view(&self, audience: MemberId) -> View<'_> {
        View { goal: self, team: &self.team, audience, sight: self.sight(audience), historical: false }
    }

    /// Where a version's bytes are stored. It checks no audience: call `View::may_read` first.
    pub fn digest_of(&self, version: VersionId) -> Result<&Digest, Refusal> {
        Ok(&self.team.version(version)?.record.digest)
    }

    fn live_keys(&self) -> impl Iterator<Item = RowKey> {
        self.team
            .live()
            .flat_map(|(id, task)| [Some(RowKey::Task(id)), task.output.map(RowKey::Version)])
            .flatten()
    }

    fn said_keys(&self) -> impl Iterator<Item = RowKey> {
        let notes = self.team.recent_notes.iter().map(|note| RowKey::Note(note.id));
        let moments = self.chronicle.recent.iter().map(|moment| RowKey::Moment(moment.id));
        notes.chain(moments).chain([RowKey::Chat])
    }

    /// The keys of the rows that later events can change.
    fn current_keys(&self) -> impl Iterator<Item = RowKey> {
        let recent = |count: usize, window| count.saturating_sub(window)..count;
        let team = &self.team;
        [RowKey::Conclusion]
            .into_iter()
            .chain(self.floor().map(|_| RowKey::Workcell))
            .chain(team.member_ids().map(RowKey::Member))
            .chain(self.live_keys())
            .chain(recent(team.tasks.len(), WINDOW).map(|index| RowKey::Task(TaskId::after(index))))
            .chain(recent(team.versions.len(), WINDOW).map(|index| RowKey::Version(VersionId::after(index))))
            .chain(
                recent(self.course.rounds.len(), ROUND_WINDOW)
                    .map(|index| RowKey::Round(RoundId::after(index))),
            )
    }
}

impl View<'_> {
    /// For a replay, in which nothing can be done.
    pub fn historical(self) -> Self {
        Self { historical: true, ..self }
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { goal: self.goal.id.clone(), audience: self.audience, seq: self.goal.seq }
    }

    pub fn snapshot(&self) -> Replica {
        let others = [RowKey::Layout, RowKey::Rehearsals]
            .into_iter()
            .chain(self.operation_keys())
            .chain(self.sheet_keys());
        self.replica(self.goal.current_keys().chain(self.goal.said_keys()).chain(others))
    }

    /// The part of the snapshot that is about open work, which is all that a built-in member reads.
    pub fn open_work(&self) -> Replica {
        self.replica(self.goal.live_keys().chain([RowKey::Conclusion]))
    }

    fn replica(&self, keys: impl Iterator<Item = RowKey>) -> Replica {
        let mut replica = Replica::new(self.cursor(), self.goal_row());
        keys.filter_map(|key| self.row(key)).for_each(|row| replica.upsert(row));
        replica
    }

    /// The frame that takes a client from `from` to now, given the rows that changed in between.
    pub fn frame(&self, from: u64, changed: impl IntoIterator<Item = RowKey>, cues: Vec<MomentId>) -> Frame {
        let to = self.cursor();
        let mut frame =
            Frame { from: Cursor { seq: from, ..to.clone() }, to, upserts: vec![], removals: vec![], cues };
        for key in changed {
            match self.row(key) {
                Some(row) => frame.upserts.push(row),
                None if self.sight == Sight::Link && matches!(key, RowKey::Note(_) | RowKey::Chat) => {}
                None => frame.removals.push(key),
            }
        }
        frame
    }

    /// None for a row that is not in the snapshot.
    fn row(&self, key: RowKey) -> Option<Row> {
        let (goal, team) = (self.goal, self.team);
        let recent = |index: usize, count: usize, window: usize| index + window >= count;
        match key {
            RowKey::Goal => Some(Row::Goal(Box::new(self.goal_row()))),
            RowKey::Conclusion => self.conclusion_row().map(|row| Row::Conclusion(Box::new(row))),
            RowKey::Member(id) => team
                .member(id)
                .ok()
                .filter(|member| member.nature != Nature::Link)
                .map(|_| Row::Member(self.member_row(id))),
            RowKey::Task(id) => {
                let shown = team.is_live(id) || recent(id.index(), team.tasks.len(), WINDOW);
                shown.then(|| self.task_row(id).ok().map(Row::Task))?
            }
            RowKey::Version(id) => {
                let open =
                    team[id].record.task.is_some_and(|task| team.is_live(task) && !team[id].superseded);
                let shown = open || recent(id.index(), team.versions.len(), WINDOW);
                shown.then(|| self.version_row(id).ok().map(|row| Row::Version(Box::new(row))))?
            }
            RowKey::Round(id) => recent(id.index(), goal.course.rounds.len(), ROUND_WINDOW)
                .then(|| Row::Round(self.round_row(id))),
            RowKey::Note(_) | RowKey::Chat if self.sight == Sight::Link => None,
            RowKey::Note(id) => {
                team.recent_notes.iter().find(|note| note.id == id).map(|note| Row::Note(self.note_row(note)))
            }
            RowKey::Moment(id) => {
                goal.chronicle.moment(id).map(|moment| Row::Moment(self.moment_row(moment)))
            }
            RowKey::Chat => Some(Row::Chat(self.chat_row())),
            RowKey::Layout => goal.floor().map(|floor| Row::Layout(floor.layout.clone())),
            RowKey::Workcell => self.workcell_row().map(|row| Row::Workcell(Box::new(row))),
            RowKey::Rehearsals => self.rehearsals_row().map(Row::Rehearsals),
            RowKey::Operation(id) => self.operation_row(id).map(Row::Operation),
            RowKey::Sheet(task) => self
                .sheet_row(task)
                .ok()
                .filter(|_| self.sheet_keys().any(|shown| shown == key))
                .map(Row::Sheet),
            RowKey::Device(_) | RowKey::Rack(_) | RowKey::HumanTask(_) => None,
        }
    }
}
