//! The conversation with the Assistant. Its words are notes; this is what is still open in it.

use crate::{Action, MemberId, NoteId, ProposalId, WallTime, wire::*};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChatRow {
    /// Messages that await a reply. The first is being answered, and the rest queue.
    pub turns: Vec<TurnRow>,
    pub proposals: Vec<ProposalRow>,
    /// As the last reply left them.
    pub ledgers: Option<Ledgers>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnRow {
    pub note: NoteId,
    pub by: MemberId,
    /// When it was sent or, for the first, when its reply began or was continued.
    pub since: WallTime,
    pub stopping: bool,
    pub halt: Option<Halt>,
    pub actions: Vec<Action>,
}

/// Why a model waits for a person. Its work is saved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Halt {
    /// Whether it reached a limit. Otherwise something failed.
    pub at_budget: bool,
    pub reason: String,
}

/// A change that happens only if a person confirms it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalRow {
    pub id: ProposalId,
    /// The message that it answers.
    pub turn: NoteId,
    pub title: String,
    /// Every field that it sets.
    pub facts: Vec<(String, String)>,
    pub actions: Vec<Action>,
}

/// In tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ledgers {
    /// The estimate of what the last call carried in.
    pub context: u64,
    pub context_limit: u64,
    pub segment: u64,
    pub segment_limit: u64,
}

/// The reply that is being written. It is sent whole, as a `reply` event, and is never stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LiveReply {
    pub turn: NoteId,
    pub phase: String,
    /// Each tool that it has used, and how that went. Arguments and results are left out.
    pub tools: Vec<String>,
    pub text: String,
    pub ledgers: Ledgers,
}
