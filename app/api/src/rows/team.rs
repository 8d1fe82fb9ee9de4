//! Rows about members, their tasks and what they return.

use crate::{
    Action, Authority, ContentKind, Digest, GoalId, MemberId, NoteId, ObjectionId, Observed, Presence, Rank,
    TaskId, VersionId, WallTime, command::Verdict, wire::*,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemberRow {
    pub id: MemberId,
    pub name: String,
    pub nature: Nature,
    pub role: Role,
    /// For an invited person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<Rank>,
    pub presence: Presence,
    /// Whether a task can be put to them now.
    pub takes_tasks: bool,
    /// Its subteam.
    pub team: Option<String>,
    pub activity: Activity,
    /// What it is doing, in a few words.
    pub status: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Box<Observed>>,
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Nature {
    Person,
    /// An outside agent, acting through a seat.
    Agent,
    /// A language model that the server runs.
    Model,
    BuiltIn,
    /// An agent that is known only by its telemetry. It can do nothing in the goal.
    Observed,
    /// Whoever holds one share link. It is on the roster, and in no snapshot.
    Link,
}

impl Nature {
    /// Whether it chooses its own acts, and so can be given tasks and notes.
    pub fn is_addressable(self) -> bool {
        !matches!(self, Self::BuiltIn | Self::Observed | Self::Link)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// No fixed part in a round.
    #[default]
    Contributor,
    Scientist,
    Planner,
    Lab,
    Analyst,
    Critic,
    Verifier,
    /// The model that answers in the chat.
    Assistant,
}

pub const OBSERVED: &str = "You see what observed agents do, but nobody checks their results. Joined through MCP, an agent \
    could also take tasks, return findings, object and review, as the same member.";

impl MemberRow {
    /// What kind of member this is.
    pub fn kind(&self) -> &'static str {
        match (self.nature, self.role) {
            (Nature::Person, _) if self.rank == Some(Rank::Operator) => "Operator",
            (Nature::Person, _) if self.rank == Some(Rank::Viewer) => "Viewer",
            (Nature::Person, _) if self.rank == Some(Rank::Reviewer) => "Reviewer",
            (Nature::Person, _) => "Person",
            (Nature::Link, _) => "Read-only",
            (Nature::Agent, _) => "Outside agent",
            (Nature::Model, _) => "Language model",
            (Nature::Observed, _) => "Observed",
            (Nature::BuiltIn, Role::Lab) => "Simulator",
            (Nature::BuiltIn, _) => "Built-in algorithm",
        }
    }

    pub fn duty(&self) -> String {
        match (self.nature, self.role) {
            (Nature::Observed, _) => OBSERVED.into(),
            (Nature::Person, _) if let Some(rank) = self.rank => rank.meaning().into(),
            (Nature::BuiltIn, role) | (_, role @ (Role::Contributor | Role::Assistant)) => role.duty().into(),
            (_, role) => format!("Holds the {role:?}'s role."),
        }
    }
}

impl Role {
    fn duty(self) -> &'static str {
        match self {
            Self::Contributor => "Asks, returns findings, objects, reviews and adopts.",
            Self::Scientist => "Adopts accepted work, then opens the next round or completes the goal.",
            Self::Planner => "Chooses experiments by expected improvement under a Gaussian process.",
            Self::Lab => "Rehearses each run, then dispenses, reacts and measures.",
            Self::Analyst => {
                "Corrects for detector gain, ranks the conditions, and gives the winner an interval."
            }
            Self::Critic => "Orders repeats and standards, and objects when a detector misreads.",
            Self::Verifier => "Recomputes each version from the raw readings, with code of its own.",
            Self::Assistant => "Answers in the chat. It can read and propose, and can change nothing.",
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
    /// None while it is on offer to anyone.
    pub assignee: Option<MemberId>,
    /// The lease that is held now.
    pub lease: Option<Lease>,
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

/// The fenced, expiring right to do a task.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    /// Rises each time that the task is taken, so that a late result can be told apart.
    pub number: u32,
    pub expires: WallTime,
}

/// What a task asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Brief {
    /// The goal's own question, which the lead holds.
    Question,
    Work {
        detail: String,
        scope: Vec<String>,
    },
    Plan {
        experiments: u32,
    },
    Run,
    Analyse {
        /// Whether the goal is about to conclude on it.
        closing: bool,
    },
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
    /// Its holder's lease ran out. It stays so until someone recovers it.
    Lapsed,
    Failed,
    Returned,
    /// It ended with a verdict, and no artifact.
    Done,
    Cancelled,
}

impl TaskState {
    pub fn is_owed(self) -> bool {
        matches!(self, Self::Blocked | Self::Queued | Self::Running | Self::Lapsed | Self::Failed)
    }
}

/// What stands in for the words of a restricted version, and for what was said about it.
pub const RESTRICTED: &str = "Restricted";

/// One version. Returned, accepted, still valid and adopted are separate facts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VersionRow {
    pub id: VersionId,
    /// With its number, as in "Round 2 analysis v2".
    pub title: String,
    /// Its place among its artifact's versions, from 1.
    pub number: u32,
    pub kind: ContentKind,
    pub summary: String,
    /// Whether it is kept from viewers and share links.
    pub restricted: bool,
    /// Empty for those from whom it is kept.
    pub digest: Digest,
    pub authority: Authority,
    pub author: MemberId,
    pub requester: Option<MemberId>,
    pub task: Option<TaskId>,
    pub returned: WallTime,
    /// How the server knew who sent it. Everything else in it is the author's word.
    pub witnessed: Option<String>,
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
    InputContested,
}

impl Validity {
    pub fn label(self) -> &'static str {
        match self {
            Self::Holds => "Inputs unchanged",
            Self::Contested => "An objection is open",
            Self::Superseded => "A newer version exists",
            Self::InputChanged => "An input has changed",
            Self::InputContested => "An input is contested",
        }
    }
}

/// A version's facts in a word or two, for lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Recorded,
    /// A result that came too late to be the result.
    Draft,
    Unreviewed,
    Contested,
    Rejected,
    Accepted,
    Adopted,
    Superseded,
    Stale,
    Doubted,
}

impl Standing {
    pub fn label(self) -> &'static str {
        match self {
            Self::Recorded => "Recorded",
            Self::Draft => "Late draft · not the result",
            Self::Unreviewed => "Not reviewed",
            Self::Contested => "Objection open",
            Self::Rejected => "Rejected",
            Self::Accepted => "Accepted · not adopted",
            Self::Adopted => "Accepted · adopted",
            Self::Superseded => "Superseded",
            Self::Doubted => "In doubt · an input is contested",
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
    pub tag: Option<NoteTag>,
}

/// For a note of the chat that is not simply someone's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteTag {
    /// A reply, as far as it had got.
    Stopped,
    /// Why there is no reply.
    Failed,
    /// The workspace's own report of accepted work. No model wrote it.
    Result,
    Confirmed,
    Dismissed,
    /// A confirmed proposal made this goal. Only the owner is told which.
    Created(GoalId),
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
