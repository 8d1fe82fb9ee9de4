//! The timeline's entries.

use crate::{MemberId, MomentId, RoundId, RowKey, WallTime, wire::*};

/// Something that happened. It never changes afterwards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    pub id: MomentId,
    pub at: WallTime,
    pub round: Option<RoundId>,
    pub mark: Mark,
    pub from: MemberId,
    pub to: Destination,
    pub text: String,
    pub detail: String,
    /// A caption of a few words. Only material moments have one.
    pub caption: Option<String>,
    pub subject: RowKey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Request,
    Artifact,
    Objection,
    Acceptance,
    Adoption,
    Failure,
    /// A step that is none of the others.
    Step,
}

/// Where a moment delivered something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    Nowhere,
    Member(MemberId),
    Conclusion,
}
