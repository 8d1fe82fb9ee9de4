//! Requests and answers that are not commands, rows or frames.

use crate::{GoalId, Moment, MomentId, Need, NoteId, NoteRow, Outcome, Phase, WallTime, wire::*};

/// Proof that a command is durable. The same idempotency key and body gives the same receipt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    /// The note, task, version or objection that the command created.
    pub id: Option<u32>,
    /// The sequence number of the command's last event.
    pub seq: u64,
    /// What the command did to each member and device that it touched.
    pub effects: Vec<String>,
    /// A late result is stored, but as a draft and not as the result. It is answered with a refusal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kept_as_draft: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Created {
    pub id: GoalId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GoalList {
    /// Newest first.
    pub goals: Vec<GoalSummary>,
    /// Pass it as `?after=` for the next page. Null at the end.
    pub next: Option<u32>,
}

impl GoalList {
    pub const SIZE: usize = 500;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GoalSummary {
    pub id: GoalId,
    pub title: String,
    pub phase: Phase,
    pub outcome: Option<Outcome>,
    /// The conclusion in a few words.
    pub conclusion: Option<String>,
    pub progress: String,
    /// Whether its only work is that of observed agents.
    pub watching: bool,
    pub created: WallTime,
}

impl GoalSummary {
    pub fn standing(&self) -> String {
        match self.outcome {
            Some(outcome) => format!("{} · {}", self.phase.label(), outcome.label()),
            None if self.watching && self.phase == Phase::Working => crate::WATCHING.into(),
            None => self.phase.label().into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NotePage {
    pub notes: Vec<NoteRow>,
    /// Pass it as `?after=` for the next page. Null at the end.
    pub next: Option<NoteId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MomentPage {
    pub moments: Vec<Moment>,
    /// Pass it as `?after=` for the next page. Null at the end.
    pub next: Option<MomentId>,
}

impl MomentPage {
    pub const SIZE: usize = 200;
}

/// Your goals, and what waits for you across them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    pub goals: Vec<GoalSummary>,
    pub needs: Vec<InboxItem>,
}

/// Sent on every stream every few seconds, so that silence means a lost connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub now: WallTime,
    /// How many things wait for you in other goals.
    pub needs_elsewhere: u32,
}

impl Heartbeat {
    pub const INTERVAL_MS: u64 = 5_000;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InboxItem {
    pub goal: GoalId,
    pub title: String,
    pub need: Need,
}

/// What a goal owns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Holdings {
    pub events: u64,
    pub notes: u64,
    pub artifacts: u64,
    pub artifact_bytes: u64,
    pub model_runs: u64,
    pub telemetry_batches: u64,
}

impl Holdings {
    pub fn words(&self) -> String {
        let counts = [
            (self.events, "event"),
            (self.notes, "note"),
            (self.model_runs, "model run"),
            (self.telemetry_batches, "telemetry record"),
        ];
        let counts = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| crate::wording::count(count, noun) + ", ");
        let artifacts = crate::wording::count(self.artifacts, "artifact");
        format!("{}and {artifacts} of {} kB", counts.collect::<String>(), self.artifact_bytes.div_ceil(1_000))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeletionPreview {
    pub title: String,
    pub holdings: Holdings,
    /// What stopping its work would do. It is empty for a goal that has ended.
    pub effects: Vec<String>,
}

/// All that is left of a deleted goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeletionReceipt {
    pub goal: GoalId,
    pub at: WallTime,
    pub holdings: Holdings,
}
