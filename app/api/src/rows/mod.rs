//! The projection: what one member may see of a goal, as rows.

mod goal;
mod team;
mod timeline;

pub use goal::*;
pub use team::*;
pub use timeline::*;

use crate::{Command, MemberId, MomentId, NoteId, RoundId, TaskId, VersionId, wire::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    Goal(Box<GoalRow>),
    Conclusion(Box<ConclusionRow>),
    Member(MemberRow),
    Task(TaskRow),
    Version(Box<VersionRow>),
    Round(RoundRow),
    Note(NoteRow),
    Moment(Moment),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RowKey {
    Goal,
    Conclusion,
    Member(MemberId),
    Task(TaskId),
    Version(VersionId),
    Round(RoundId),
    Note(NoteId),
    Moment(MomentId),
}

impl Row {
    pub fn key(&self) -> RowKey {
        match self {
            Self::Goal(_) => RowKey::Goal,
            Self::Conclusion(_) => RowKey::Conclusion,
            Self::Member(row) => RowKey::Member(row.id),
            Self::Task(row) => RowKey::Task(row.id),
            Self::Version(row) => RowKey::Version(row.id),
            Self::Round(row) => RowKey::Round(row.id),
            Self::Note(row) => RowKey::Note(row.id),
            Self::Moment(row) => RowKey::Moment(row.id),
        }
    }
}

/// Something that the viewer may do now. Clients offer these, and hold no rule of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub label: String,
    /// What it will do.
    pub effect: String,
    /// The question to put first, when the command needs the person's words.
    pub prompt: Option<String>,
    pub command: Command,
}
