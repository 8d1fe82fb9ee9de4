//! What a member can ask a goal to do.
//!
//! Each command is declared once, here. Its HTTP route, OpenAPI entry and CLI verb come from that.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::{
    Admission, Capability, Content, Digest, Entry, Fault, File, GrantId, HumanTaskId, IngestId, MemberId,
    NoteId, ObjectionId, Presence, ProcedureStep, ProposalId, Rank, RehearsalId, RequestId, Sample, TaskId,
    Value, VersionId, wire::*,
};

/// One command's body.
pub trait Verb: DeserializeOwned + JsonSchema + Into<Command> + Send + 'static {
    const NAME: &'static str;
    const SUMMARY: &'static str;
}

/// Something that is built from every command's declaration.
pub trait VerbVisitor {
    fn visit<V: Verb>(&mut self);
}

macro_rules! commands {
    ($(#[doc = $summary:literal] $verb:literal => $name:ident { $($fields:tt)* })*) => {
        $(
            #[doc = $summary]
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
            #[serde(deny_unknown_fields)]
            pub struct $name { $($fields)* }

            impl Verb for $name {
                const NAME: &'static str = $verb;
                const SUMMARY: &'static str = $summary.trim_ascii();
            }

            impl From<$name> for Command {
                fn from(body: $name) -> Self {
                    Self::$name(body)
                }
            }
        )*

        /// A verb and its body, as `{"VERB": BODY}`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub enum Command {
            $(#[serde(rename = $verb)] $name($name),)*
        }

        impl Command {
            pub fn verb(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => $verb,)*
                }
            }

            /// What is sent to the verb's route.
            pub fn body(&self) -> impl Serialize {
                #[derive(Serialize)]
                #[serde(untagged)]
                enum Body<'a> {
                    $($name(&'a $name),)*
                }
                match self {
                    $(Self::$name(body) => Body::$name(body),)*
                }
            }
        }

        pub fn visit_verbs(visitor: &mut impl VerbVisitor) {
            $(visitor.visit::<$name>();)*
        }
    };
}

commands! {
    /// Sends a note to the team, or to one member.
    "note" => Note {
        pub text: String,
        pub to: Option<MemberId>,
        pub cites: Option<VersionId>,
        pub reply_to: Option<NoteId>,
    }

    /// Sends a message to the Assistant, whose reply comes as a note. For people.
    "say" => Say {
        pub text: String,
    }

    /// Ends the reply to one message, and nothing else. For its author or the owner.
    "stop-reply" => StopReply {
        pub note: NoteId,
    }

    /// Lets a model go on from its budget or from a failure.
    "continue" => Continue {
        pub member: MemberId,
    }

    /// Makes a change that the Assistant has proposed, as your own act. For people.
    "confirm" => Confirm {
        pub proposal: ProposalId,
    }

    /// Drops a change that the Assistant has proposed. For the person who asked, or the owner.
    "dismiss" => Dismiss {
        pub proposal: ProposalId,
    }

    /// Says that you have read the notes up to this one.
    "mark-read" => MarkRead {
        pub through: NoteId,
    }

    /// Creates a task for a person or an outside agent.
    "ask" => Ask {
        /// With none, the first member to take it owes it.
        pub to: Option<MemberId>,
        pub title: String,
        #[serde(default)]
        pub detail: String,
        /// Tasks whose results must be accepted first.
        #[serde(default)]
        pub after: Vec<TaskId>,
        /// The paths that a commit delivered for it may change.
        #[serde(default)]
        pub scope: Vec<String>,
        /// The note that this acts on.
        pub applies: Option<NoteId>,
    }

    /// Starts work on a task. An outside agent gets a lease, and renews it by taking the task again.
    "take" => Take {
        pub task: TaskId,
        /// How long the lease lasts, from 2 s to a day. The default is 30 minutes.
        pub seconds: Option<u32>,
        /// The lease to renew. If it is no longer yours, you are refused and not given a new one.
        pub lease: Option<u32>,
        /// Takes over a task whose lease has lapsed, on the record.
        #[serde(default)]
        pub recover: bool,
    }

    /// Offers a task whose lease has lapsed to the team again. For its requester or the owner.
    "recover" => Recover {
        pub task: TaskId,
    }

    /// Returns a task's result. A second result is a new version of the first.
    "done" => Done {
        pub task: TaskId,
        pub content: Content,
        /// The lease that the work was done under.
        pub lease: Option<u32>,
        /// Versions that the result rests on, besides the task's own inputs.
        #[serde(default)]
        pub inputs: Vec<VersionId>,
        /// The note that this acts on.
        pub applies: Option<NoteId>,
    }

    /// Reports that you cannot do a task.
    "fail" => Fail {
        pub task: TaskId,
        pub reason: String,
    }

    /// Withdraws a task or a single action that you asked for. A disputed finding of its leaves the conclusion.
    "cancel" => Cancel {
        pub task: TaskId,
    }

    /// Attaches a file, or a new version of one.
    "attach" => Attach {
        pub file: File,
        pub revises: Option<VersionId>,
        /// Keeps it from viewers and share links.
        #[serde(default)]
        pub restricted: bool,
    }

    /// Keeps every version of a file or a finding from viewers and share links. For its author, operators and the owner.
    "restrict" => Restrict {
        pub version: VersionId,
        /// Shows it to them again. For operators and the owner.
        #[serde(default)]
        pub lift: bool,
    }

    /// Orders repeats and standards, to test the version that you are challenging.
    "order-checks" => OrderChecks {
        pub task: TaskId,
        pub samples: Vec<Sample>,
    }

    /// Requests one capability of the lab, on a vial of the standard. It is rehearsed first, and the policy applies.
    "operate" => Operate {
        /// One of dispense, weigh, react and measure.
        #[schemars(with = "String")]
        pub capability: Capability,
        /// A device's name. The default is the first that offers it.
        pub device: Option<String>,
        /// For `dispense`.
        pub ml: Option<f64>,
        /// For `react`.
        pub celsius: Option<f64>,
        /// For `react`.
        pub minutes: Option<f64>,
        /// Gives a rehearsal's id and what it predicts, and does nothing.
        #[serde(default)]
        pub rehearse_only: bool,
        /// Goes ahead only if this rehearsal of it is still good.
        pub rehearsal: Option<RehearsalId>,
    }

    /// Rehearses a plan alone. It predicts time, consumables and blockers, and starts nothing.
    "rehearse" => Rehearse {
        /// A plan's version.
        pub plan: Option<VersionId>,
        /// In place of a plan, this many typical experiments. The default is one batch.
        pub experiments: Option<u32>,
        /// In place of the goal's own.
        pub procedure: Option<Vec<ProcedureStep>>,
        /// Each strikes once.
        #[serde(default)]
        pub faults: Vec<Fault>,
    }

    /// Answers the policy's question about a run. For operators and the owner.
    "decide" => Decide {
        pub task: TaskId,
        /// One of allow and decline.
        pub answer: Consent,
    }

    /// Says that you are doing a human task. For operators and the owner.
    "claim-task" => ClaimTask {
        pub task: HumanTaskId,
    }

    /// Completes a human task. For operators and the owner.
    "submit-task" => SubmitTask {
        pub task: HumanTaskId,
        /// One for each of the task's inputs, by name.
        #[serde(default)]
        pub values: BTreeMap<String, Value>,
    }

    /// Says that a human task cannot be done. For operators and the owner.
    "reject-task" => RejectTask {
        pub task: HumanTaskId,
        pub reason: String,
    }

    /// Enters or corrects results from the bench. For operators and the owner.
    "enter" => Enter {
        #[serde(default)]
        pub entries: Vec<Entry>,
        /// Lets the campaign go on with what there is. The rest can be entered later.
        #[serde(default)]
        pub go_on: bool,
    }

    /// Puts your remark beside an analysis, or beside one step of it. The analysis is unchanged.
    "annotate" => Annotate {
        pub version: VersionId,
        /// The id of a node in its decision graph.
        pub node: Option<String>,
        pub text: String,
    }

    /// Records that you have read how an analysis got there. It is not an acceptance.
    "mark-reviewed" => MarkReviewed {
        pub version: VersionId,
    }

    /// Asks for a new version of the analysis that the conclusion rests on. For people.
    "ask-again" => AskAgain {
        pub version: VersionId,
        pub reason: String,
    }

    /// Puts every failed device and robot back in service. For operators and the owner.
    "repair" => Repair {}

    /// Changes the speed of the lab's clock. No result changes. For operators and the owner.
    "set-speed" => SetSpeed {
        /// Lab seconds for each real second.
        pub speed: f64,
    }

    /// Ends your challenge of a version with no objection.
    "pass" => Pass {
        pub task: TaskId,
        pub reason: String,
    }

    /// Objects to one version. Nobody can accept the artifact while the objection is open.
    "object" => Object {
        pub version: VersionId,
        pub reason: String,
        #[serde(default)]
        pub evidence: Vec<VersionId>,
        /// The note that this acts on.
        pub applies: Option<NoteId>,
    }

    /// Withdraws your objection. The owner may withdraw anyone's, on the record.
    "withdraw" => Withdraw {
        pub objection: ObjectionId,
        pub reason: String,
    }

    /// Accepts or rejects one exact version, of which you wrote no part.
    "review" => Review {
        pub version: VersionId,
        pub verdict: Verdict,
        /// What you checked.
        pub check: String,
    }

    /// Uses an accepted version that you requested.
    "adopt" => Adopt {
        pub version: VersionId,
    }

    /// Starts the next round. For the lead.
    "open-round" => OpenRound {
        pub experiments: u32,
    }

    /// Asks for the closing standards and an analysis of every reading. For the lead.
    "reanalyse" => Reanalyse {}

    /// Completes the goal. For the lead.
    "complete" => Complete {
        /// How the conclusion meets the goal.
        pub summary: String,
    }

    /// Stops new work from starting. For operators and the owner.
    "pause" => Pause {}

    /// Lets work start again, and retries what failed. For operators and the owner.
    "resume" => Resume {}

    /// Ends the goal for good, and keeps its record. For operators and the owner.
    "stop" => Stop {}

    /// Makes you the lead. For operators and the owner.
    "take-over" => TakeOver {}

    /// Makes another member the lead. For operators and the owner.
    "hand-over" => HandOver {
        pub to: MemberId,
    }

    /// Agrees to the goal's present terms, by their digest.
    "agree" => Agree {
        pub terms: Digest,
    }

    /// Leaves the goal. What you did stays on the record.
    "leave" => Leave {}

    /// Pauses, resumes, kicks or blocks a member. It erases nothing. For the owner.
    "set-presence" => SetPresence {
        pub member: MemberId,
        pub presence: Presence,
    }

    /// Changes what an invited person may do. For the owner.
    "set-rank" => SetRank {
        pub member: MemberId,
        /// One of operator, reviewer and viewer.
        pub rank: Rank,
    }

    /// Moves a member to a subteam, or out of theirs. It changes only how the studio draws them. For the owner.
    "set-team" => SetTeam {
        pub member: MemberId,
        pub team: Option<String>,
    }

    /// Ends a grant, and every other in its chain. For the owner.
    "revoke" => Revoke {
        pub grant: GrantId,
    }

    /// Ends an ingest token. What it has sent stays. For the owner.
    "revoke-ingest" => RevokeIngest {
        pub ingest: IngestId,
    }

    /// Answers a device's request to join. For the owner.
    "answer" => Answer {
        pub request: RequestId,
        pub answer: Admission,
    }

    /// Changes the fields that are given. For operators and the owner.
    "revise" => Revise {
        pub title: Option<String>,
        pub purpose: Option<String>,
        pub success: Option<String>,
        pub experiments: Option<u32>,
        pub target: Option<f64>,
        /// Removes the target.
        #[serde(default)]
        pub no_target: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accept,
    Reject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    Allow,
    Decline,
}

impl Take {
    pub fn plainly(task: TaskId) -> Self {
        Self { task, seconds: None, lease: None, recover: false }
    }
}

impl Done {
    pub fn with(task: TaskId, content: Content) -> Self {
        Self { task, content, lease: None, inputs: vec![], applies: None }
    }
}

impl Command {
    /// The versions whose bodies it takes to decide it.
    pub fn quotes(&self) -> Vec<VersionId> {
        match self {
            Self::Done(Done { content: Content::Finding(finding), .. }) => finding.attachments().collect(),
            Self::Rehearse(Rehearse { plan, .. }) => plan.iter().copied().collect(),
            _ => vec![],
        }
    }

    /// The words that a person adds to an offered action.
    pub fn words_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Fail(Fail { reason: words, .. })
            | Self::RejectTask(RejectTask { reason: words, .. })
            | Self::Pass(Pass { reason: words, .. })
            | Self::AskAgain(AskAgain { reason: words, .. })
            | Self::Object(Object { reason: words, .. })
            | Self::Withdraw(Withdraw { reason: words, .. })
            | Self::Review(Review { check: words, .. })
            | Self::Complete(Complete { summary: words }) => Some(words),
            _ => None,
        }
    }
}
