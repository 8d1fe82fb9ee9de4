//! How an analysis got there: what its analyst says, what the runtime saw, and the graph of both.

use crate::{VersionId, WallTime, wire::*};

/// One step in the analyst's account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub id: String,
    pub kind: CheckpointKind,
    pub text: String,
    #[serde(default)]
    pub reason: String,
    #[serde(default)]
    pub uncertainty: String,
    /// What it rests on: earlier checkpoints' ids, `input-VERSION`, or `call-NUMBER`.
    #[serde(default)]
    pub cites: Vec<String>,
    #[serde(default)]
    pub rejected: Vec<Alternative>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckpointKind {
    Question,
    Hypothesis,
    Evidence,
    Finding,
    Decision,
    Limitation,
    Conclusion,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Alternative {
    pub option: String,
    #[serde(default)]
    pub reason: String,
}

/// A tool's use, as the runtime saw it. Calls are numbered from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    pub tool: String,
    pub input: String,
    /// The result or the error, in brief.
    pub outcome: Result<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DecisionGraph {
    pub version: VersionId,
    /// In the order in which they happened.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// References that were spelt otherwise than the one node that they could mean.
    pub repairs: Vec<String>,
    pub gaps: Vec<RecordGap>,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub id: String,
    pub kind: NodeKind,
    pub text: String,
    pub detail: String,
    pub uncertainty: String,
    pub rejected: Vec<Alternative>,
    /// The version that it stands for.
    pub version: Option<VersionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    Input,
    Call,
    Error,
    /// The analyst's own word. The runtime recorded the other kinds.
    Checkpoint(CheckpointKind),
    Check,
    Objection,
}

impl NodeKind {
    pub fn label(self) -> String {
        if let Self::Checkpoint(kind) = self { format!("{kind:?}") } else { format!("{self:?}") }
    }
}

/// Between two places in `nodes`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Supports,
    Limits,
    Triggers,
    Validates,
    Contradicts,
}

/// Something that the record should hold, and does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordGap {
    /// The id of the stage or the node that lacks it.
    pub at: String,
    pub text: String,
}

/// A person's word beside an analysis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    pub by: String,
    pub at: WallTime,
    pub kind: RemarkKind,
    pub node: Option<String>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RemarkKind {
    Annotation,
    Reviewed,
    AskedAgain,
}
