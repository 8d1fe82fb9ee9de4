//! Rows about members, their tasks and what they return.

use crate::{
    Action, Authority, ContentKind, Digest, MemberId, NoteId, ObjectionId, TaskId, VersionId, WallTime,
    command::Verdict, wire::*,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemberRow {
    pub id: MemberId,
    pub name: String,
    pub role: Role,
    pub activity: Activity,
    /// What it is doing, in a few words.
    pub status: String,
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Person,
    Scientist,
    Planner,
    Lab,
    Analyst,
    Critic,
    Verifier,
}

impl Role {
    /// What kind of member this is.
    pub fn nature(self) -> &'static str {
        match self {
            Self::Person => "Person",
            Self::Lab => "Simulator",
            _ => "Built-in algorithm",
        }
    }

    pub fn duty(self) -> &'static str {
        match self {
            Self::Person => "Asks, returns findings, objects, reviews and adopts.",
            Self::Scientist => "Adopts accepted work, then opens the next round or completes the goal.",
            Self::Planner => "Chooses experiments by expected improvement under a Gaussian process.",
            Self::Lab => "Rehearses each run, then dispenses, reacts and measures.",
            Self::Analyst => "Corrects the readings for detector gain, and ranks conditions by their means.",
            Self::Critic => "Orders repeats and reference standards, and objects when a detector misreads.",
            Self::Verifier => "Recomputes each version from the raw readings, with code of its own.",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Idle,
    Waiting,
    Working,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskRow {
    pub id: TaskId,
    pub title: String,
    pub brief: Brief,
    pub requester: MemberId,
    pub assignee: MemberId,
    pub state: TaskState,
    /// The state in words, with what blocks it.
    pub status: String,
    /// When it entered this state.
    pub since: WallTime,
    /// When to flag it, if nobody has picked it up by then.
    pub neglected_at: Option<WallTime>,
    /// The tasks that it waits for.
    pub after: Vec<TaskId>,
    /// Their results.
    pub inputs: Vec<VersionId>,
    /// The newest version returned.
    pub output: Option<VersionId>,
    /// Whether the viewer may return a finding for it now.
    pub returnable: bool,
    pub actions: Vec<Action>,
}

/// What a task asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Brief {
    /// The goal's own question, which the lead holds.
    Question,
    Work {
        detail: String,
    },
    Plan {
        experiments: u32,
    },
    Run,
    Analyse,
    /// Look for a reason to object.
    Challenge {
        version: VersionId,
    },
    Review {
        version: VersionId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// It waits for another task.
    Blocked,
    /// Nobody has picked it up.
    Queued,
    Running,
    Failed,
    Returned,
    /// It ended with a verdict, and no artifact.
    Done,
    Cancelled,
}

impl TaskState {
    pub fn is_owed(self) -> bool {
        matches!(self, Self::Blocked | Self::Queued | Self::Running | Self::Failed)
    }
}

/// One version. Returned, accepted, still valid and adopted are separate facts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VersionRow {
    pub id: VersionId,
    /// With its number, as in "Round 2 analysis v2".
    pub title: String,
    pub kind: ContentKind,
    pub summary: String,
    pub digest: Digest,
    pub authority: Authority,
    pub author: MemberId,
    pub requester: Option<MemberId>,
    pub task: Option<TaskId>,
    pub returned: WallTime,
    pub inputs: Vec<VersionLink>,
    pub revises: Option<VersionLink>,
    /// Those against any version of this artifact.
    pub objections: Vec<ObjectionRow>,
    /// Raw readings and attachments are recorded, and never reviewed.
    pub reviewable: bool,
    pub review: Option<ReviewReceipt>,
    pub validity: Validity,
    pub adoption: Option<Adoption>,
    pub standing: Standing,
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VersionLink {
    pub id: VersionId,
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectionRow {
    pub id: ObjectionId,
    pub by: MemberId,
    pub against: VersionLink,
    pub reason: String,
    pub evidence: Vec<VersionLink>,
    pub withdrawal: Option<Withdrawal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Withdrawal {
    pub by: MemberId,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewReceipt {
    pub by: MemberId,
    pub verdict: Verdict,
    pub check: String,
    pub at: WallTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Adoption {
    pub by: MemberId,
    pub at: WallTime,
}

/// Whether an acceptance of a version would hold now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Validity {
    Holds,
    Contested,
    Superseded,
    InputChanged,
}

impl Validity {
    pub fn label(self) -> &'static str {
        match self {
            Self::Holds => "Inputs unchanged",
            Self::Contested => "An objection is open",
            Self::Superseded => "A newer version exists",
            Self::InputChanged => "An input has changed",
        }
    }
}

/// A version's facts in a word or two, for lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Recorded,
    Unreviewed,
    Contested,
    Rejected,
    Accepted,
    Adopted,
    Superseded,
    Stale,
}

impl Standing {
    pub fn label(self) -> &'static str {
        match self {
            Self::Recorded => "Recorded",
            Self::Unreviewed => "Not reviewed",
            Self::Contested => "Objection open",
            Self::Rejected => "Rejected",
            Self::Accepted => "Accepted · not adopted",
            Self::Adopted => "Accepted · adopted",
            Self::Superseded => "Superseded",
            Self::Stale => "Stale · an input changed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NoteRow {
    pub id: NoteId,
    pub text: String,
    pub by: MemberId,
    pub at: WallTime,
    pub to: Option<MemberId>,
    pub cites: Option<VersionLink>,
    pub reply_to: Option<NoteId>,
    pub status: NoteStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteStatus {
    Delivered,
    /// Its addressee said so, or, if it has none, anyone but its author did.
    Read,
    /// A later act cites it.
    Applied,
}
