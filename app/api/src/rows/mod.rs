//! The projection: what one member may see of a goal, as rows.

mod bench;
mod chat;
mod goal;
mod lab;
mod team;
mod timeline;

use std::sync::Arc;

pub use bench::*;
pub use chat::*;
pub use goal::*;
pub use lab::*;
pub use team::*;
pub use timeline::*;

use crate::{
    Command, DeviceId, HumanTaskId, Layout, MemberId, MomentId, NoteId, OperationId, RackId, RoundId, TaskId,
    VersionId, wire::*,
};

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
    Layout(Arc<Layout>),
    Workcell(Box<WorkcellRow>),
    Rehearsals(Rehearsals),
    Operation(OperationRow),
    Sheet(SheetRow),
    Chat(ChatRow),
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
    Layout,
    Workcell,
    Rehearsals,
    Operation(OperationId),
    Sheet(TaskId),
    Chat,
    /// This and the next two are parts of the workcell's row.
    Device(DeviceId),
    Rack(RackId),
    HumanTask(HumanTaskId),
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
            Self::Chat(_) => RowKey::Chat,
            Self::Layout(_) => RowKey::Layout,
            Self::Workcell(_) => RowKey::Workcell,
            Self::Rehearsals(_) => RowKey::Rehearsals,
            Self::Sheet(row) => RowKey::Sheet(row.task),
            Self::Operation(row) => RowKey::Operation(row.id),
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
