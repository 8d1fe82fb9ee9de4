//! Ids, positions and times.

use std::{fmt, str::FromStr};

use crate::wire::*;

macro_rules! counted_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub struct $name(pub u32);

        impl $name {
            /// The id of the record that follows `count` others.
            pub fn after(count: usize) -> Self {
                Self(count as u32 + 1)
            }

            /// The record's place in its list. Id 0 gives a place that no list has.
            pub fn index(self) -> usize {
                (self.0 as usize).wrapping_sub(1)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

counted_ids! {
    /// A member of one goal's team.
    MemberId,
    /// Work that one member owes another.
    TaskId,
    /// One immutable version of an artifact.
    VersionId,
    /// An objection to one version.
    ObjectionId,
    /// A note, numbered in the order in which it was stored.
    NoteId,
    /// A round's number.
    RoundId,
    /// An experiment's number.
    ReadingId,
    /// A device or harness that acts for a member.
    SeatId,
    /// One link in a seat's chain of grants.
    GrantId,
    /// A device's request to join.
    RequestId,
    /// An entry in the timeline.
    MomentId,
    /// A device or a robot.
    DeviceId,
    /// A rack's number.
    RackId,
    /// A vial's number.
    VialId,
    /// One device action.
    OperationId,
    /// A rehearsal's number.
    RehearsalId,
    /// Work in the lab that only a person can do.
    HumanTaskId,
    /// A change that the Assistant has proposed.
    ProposalId,
    /// A token that sends telemetry to one goal.
    IngestId,
}

/// A goal's id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct GoalId(pub String);

impl GoalId {
    pub fn is_well_formed(&self) -> bool {
        (1..=64).contains(&self.0.len()) && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric())
    }
}

impl fmt::Display for GoalId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The SHA-256 of some bytes, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Digest(pub String);

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct WallTime(pub u64);

/// Milliseconds on the simulated lab's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LabTime(pub u64);

/// A position in one goal's log as one member sees it, written `GOAL.MEMBER.SEQUENCE`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub struct Cursor {
    pub goal: GoalId,
    pub audience: MemberId,
    pub seq: u64,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.goal, self.audience, self.seq)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = || {
            let (goal, rest) = text.split_once('.')?;
            let (audience, seq) = rest.split_once('.')?;
            Some(Self {
                goal: GoalId(goal.into()),
                audience: MemberId(audience.parse().ok()?),
                seq: seq.parse().ok()?,
            })
        };
        parsed().ok_or("a cursor looks like GOAL.MEMBER.SEQUENCE")
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> Self {
        cursor.to_string()
    }
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
