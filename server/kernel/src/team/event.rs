//! The team's stored facts.

use atelier_api::{
    Authority, Brief, ContentKind, Digest, MemberId, Nature, NoteId, NoteTag, ObjectionId, Presence, Rank,
    Role, RoundId, SeatId, TaskId, VersionId, WallTime, command::Verdict,
};
use serde::{Deserialize, Serialize};

use super::Hold;

/// A new member, task, version or objection takes the next id of its kind.
#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Joined {
        name: String,
        nature: Nature,
        role: Role,
        judges: bool,
    },
    /// An observed member has joined as an outside agent.
    Embodied {
        member: MemberId,
    },
    PresenceChanged {
        member: MemberId,
        presence: Presence,
    },
    /// Whether reviews may go to them.
    Entrusted {
        member: MemberId,
        judges: bool,
    },
    Ranked {
        member: MemberId,
        rank: Rank,
    },
    /// `first` is the artifact's first version.
    Restricted {
        first: VersionId,
        by: MemberId,
        lifted: bool,
    },
    /// Into a subteam, or out of one.
    Grouped {
        member: MemberId,
        team: Option<String>,
    },
    LeadChanged {
        to: MemberId,
    },
    Asked(Request),
    MadeToWait {
        task: TaskId,
        on: TaskId,
    },
    /// Taken again with the same lease number, it is renewed.
    Taken {
        task: TaskId,
        hold: Hold,
    },
    Lapsed {
        task: TaskId,
    },
    FellSilent {
        member: MemberId,
    },
    /// Its holder no longer holds it, and it is owed again.
    Recovered {
        task: TaskId,
        by: MemberId,
    },
    /// Its requester has gone, and the owner asks for it instead.
    Bequeathed {
        task: TaskId,
    },
    Failed {
        task: TaskId,
        reason: String,
    },
    /// The task is owed again: its result must be revised, or it is being retried.
    Reopened {
        task: TaskId,
    },
    /// The reason for a revision is gone, so the last result stands.
    Restored {
        task: TaskId,
    },
    Cancelled {
        task: TaskId,
    },
    /// A check or the goal's question is over.
    Closed {
        task: TaskId,
    },
    Passed {
        task: TaskId,
        reason: String,
    },
    Returned(VersionRecord),
    /// Its task was cancelled, so nothing may rest on it.
    Abandoned {
        version: VersionId,
    },
    Objected(ObjectionRecord),
    Withdrawn {
        objection: ObjectionId,
        by: MemberId,
        reason: String,
    },
    Reviewed {
        version: VersionId,
        by: MemberId,
        verdict: Verdict,
        check: String,
    },
    Adopted {
        version: VersionId,
        by: MemberId,
    },
    Noted(NoteRecord),
    NotesRead {
        by: MemberId,
        through: NoteId,
    },
    NoteApplied {
        note: NoteId,
    },
}

impl Event {
    /// The member whose word this is, if it can come only from their own command.
    pub fn speaker(&self) -> Option<MemberId> {
        match self {
            Self::Returned(VersionRecord { author: by, .. })
            | Self::Objected(ObjectionRecord { by, .. })
            | Self::Noted(NoteRecord { by, .. })
            | Self::Reviewed { by, .. }
            | Self::Adopted { by, .. } => Some(*by),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub title: String,
    pub brief: Brief,
    pub requester: Party,
    pub assignee: Party,
    /// Set for a campaign's own work.
    pub round: Option<RoundId>,
    pub after: Vec<TaskId>,
}

/// What the lead asked for, or owes, passes to whoever leads next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Party {
    Lead,
    Member(MemberId),
    Role(Role),
    /// The first to take it.
    Anyone,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VersionRecord {
    /// None for an attachment.
    pub task: Option<TaskId>,
    pub name: String,
    pub number: u32,
    pub revises: Option<VersionId>,
    pub author: MemberId,
    /// The seat that the server saw it come from.
    pub seat: Option<SeatId>,
    /// Whether it came too late to be a task's result.
    pub draft: bool,
    pub kind: ContentKind,
    pub digest: Digest,
    pub authority: Authority,
    pub inputs: Vec<VersionId>,
    /// Its claim in a few words, and in a sentence.
    pub headline: String,
    pub summary: String,
    /// Fingerprints, the same for each way of writing one source.
    pub sources: Vec<u64>,
    /// What nobody has checked about it.
    pub caveat: Option<String>,
}

impl VersionRecord {
    pub fn is_reviewable(&self) -> bool {
        self.task.is_some() && self.kind != ContentKind::Readings
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ObjectionRecord {
    pub version: VersionId,
    pub by: MemberId,
    pub reason: String,
    pub evidence: Vec<VersionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoteRecord {
    pub by: MemberId,
    pub text: String,
    pub to: Option<MemberId>,
    pub cites: Option<VersionId>,
    pub reply_to: Option<NoteId>,
    pub tag: Option<NoteTag>,
}

impl NoteRecord {
    /// To the whole team.
    pub(crate) fn plain(by: MemberId, text: String) -> Self {
        Self { by, text, to: None, cites: None, reply_to: None, tag: None }
    }
}

/// A note as the notes table keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub id: NoteId,
    pub at: WallTime,
    pub record: NoteRecord,
}
