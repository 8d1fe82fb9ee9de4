//! Joining a goal: invitations, terms, seats and grants, and an outside agent's inbox.

use std::collections::BTreeSet;

use crate::{
    Action, Digest, GoalId, GrantId, MemberId, MemberRow, Need, NoteRow, Phase, Role, SeatId, WallTime,
    wire::*, wording,
};

/// An Ed25519 public key, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct PublicKey(pub String);

impl PublicKey {
    /// Enough of it for two people to compare aloud.
    pub fn short(&self) -> &str {
        self.0.get(..16).unwrap_or(&self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Invite {
    /// The name under which they will appear.
    pub name: String,
    /// For a person: operator, reviewer or viewer. The default is reviewer.
    #[serde(rename = "as")]
    pub rank: Option<Rank>,
    /// Their subteam. From a dozen members on, the studio draws each as one cluster.
    pub team: Option<String>,
    /// Whether they lead the goal once they have joined.
    pub leads: bool,
    /// In a campaign, the built-in member whose part an agent takes.
    pub role: Role,
    /// What an agent's grant allows besides reading. The default is everything.
    pub may: Option<BTreeSet<Permission>>,
    /// How long each grant lasts. The default, and the most, is a day.
    pub grant_seconds: Option<u32>,
    /// For how many days an agent may renew its grant by itself. The default is 30.
    pub renew_days: Option<u16>,
    /// Adds a device for the member who already has this name.
    pub seat: bool,
    /// Gives a token in place of a link, for a client that cannot sign. It cannot be renewed.
    pub bearer_only: bool,
}

/// What an invited person may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    Operator,
    #[default]
    Reviewer,
    Viewer,
}

impl Rank {
    pub const ALL: [Self; 3] = [Self::Reviewer, Self::Operator, Self::Viewer];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Operator => {
                "Can do a reviewer's work, and also steer the goal, answer the lab and enter results."
            }
            Self::Reviewer => "Can read everything, write notes, take tasks, object and review.",
            Self::Viewer => "Can read all but restricted evidence, and change nothing.",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Share {
    /// How long the link lasts, from 1 to 365 days. The default is 30.
    pub days: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShareLink {
    pub url: String,
}

/// One browser that is signed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignInRow {
    pub id: String,
    /// The goals that it was invited to, and as whom. The owner's has none.
    pub seats: Vec<(GoalId, MemberId)>,
    pub began: WallTime,
    pub expires: WallTime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    /// Good for one use: in a browser for a person, or with `atelier join` for an agent.
    /// With a token, it is the MCP endpoint.
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    /// Send notes.
    Note,
    /// Create tasks, and adopt their results.
    Ask,
    /// Take tasks, return results and attach files.
    Work,
    /// Object and review.
    Judge,
    /// Open rounds and complete the goal, when leading.
    Lead,
    /// Rehearse, and request single actions of the lab.
    Lab,
}

impl Permission {
    pub const ALL: [Self; 6] = [Self::Note, Self::Ask, Self::Work, Self::Judge, Self::Lead, Self::Lab];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn list(may: &BTreeSet<Self>) -> String {
        ["read".into()]
            .into_iter()
            .chain(may.iter().map(|permission| permission.name()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// What a member agrees to. Its digest is that of this JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    pub goal: GoalId,
    pub title: String,
    pub purpose: String,
    pub success: String,
    pub references: Vec<Reference>,
}

/// A document, named exactly. It grants nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    pub name: String,
    /// A media type, such as `application/pdf`.
    pub format: String,
    /// The SHA-256 of its bytes.
    pub digest: Digest,
}

/// The terms, with what the invitation offers if there is one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    pub terms: Terms,
    pub invite: Option<Invite>,
}

/// Signed with the key that is joining. Only that key's public half and the token's digest are sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Joining {
    /// None for a key whose request the owner has admitted.
    pub invitation: Option<String>,
    pub terms: Digest,
    pub token: Digest,
}

/// A signed request to join, from a device with no invitation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Knock {
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Renewal {
    /// The digest of the next grant's token.
    pub token: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Granted {
    pub member: MemberId,
    pub name: String,
    pub expires: WallTime,
    /// When to renew. None if the window is over.
    pub renew_at: Option<WallTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Admission {
    Admit,
    Decline,
    /// Declines, and refuses that key from now on.
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Active,
    /// They can read, and not act.
    Paused,
    Left,
    /// They are out, and can be invited again.
    Kicked,
    /// They are out, and their keys are refused.
    Blocked,
}

impl Presence {
    pub fn is_in(self) -> bool {
        matches!(self, Self::Active | Self::Paused)
    }
}

/// The Team page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Roster {
    pub terms: Terms,
    pub terms_digest: Digest,
    /// Whether the viewer can invite.
    pub invites: bool,
    pub has_lab: bool,
    /// Those with which the viewer can add a model. There are none until an endpoint is set.
    pub profiles: Vec<String>,
    /// Where a device with no invitation asks to join. Only the owner is told.
    pub request_url: Option<String>,
    pub requests: Vec<Need>,
    /// The ingest tokens that are in force. Only the owner is told.
    pub ingests: Vec<crate::IngestRow>,
    pub members: Vec<RosterEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RosterEntry {
    pub member: MemberRow,
    pub seats: Vec<SeatRow>,
    /// Only the owner is told.
    pub sign_ins: Vec<SignInRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SeatRow {
    pub id: SeatId,
    /// None for a bearer-only seat.
    pub key: Option<PublicKey>,
    pub may: BTreeSet<Permission>,
    /// The newest link of its chain.
    pub grant: GrantId,
    pub expires: WallTime,
    pub renewable_until: Option<WallTime>,
    pub revoked: bool,
    /// Whether it has agreed to the present terms.
    pub agreed: bool,
    pub last_heard: WallTime,
    pub actions: Vec<Action>,
}

impl SeatRow {
    pub fn proof(&self) -> String {
        self.key.as_ref().map_or("Bearer only: its acts are not signed".into(), |key| {
            format!("Signs with key {}", key.short())
        })
    }

    pub fn standing(&self, now: WallTime) -> String {
        let span = |from: WallTime, to: WallTime| wording::duration(to.0.saturating_sub(from.0) / 1_000);
        let renewal = self
            .renewable_until
            .filter(|until| *until > self.expires.max(now))
            .map(|until| format!(", renewable for {}", span(now, until)));
        let grant = match () {
            () if self.revoked => "Revoked".into(),
            () if now < self.expires => format!(
                "May {}. Ends in {}{}",
                Permission::list(&self.may),
                span(now, self.expires),
                renewal.unwrap_or_default()
            ),
            () => format!("Expired{}", renewal.unwrap_or_default()),
        };
        let terms = if self.agreed || self.revoked { "" } else { " Has yet to agree to the new terms." };
        format!("{grant}. Last heard {} ago.{terms}", span(self.last_heard, now))
    }
}

/// What is addressed to one member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inbox {
    /// Pass it as `after` to say that all of this has been consumed.
    pub cursor: String,
    /// Whether anything here is newer than `after`.
    pub news: bool,
    pub phase: Phase,
    /// Why you cannot act, if the goal has ended, you are paused or the terms have changed.
    pub notice: Option<String>,
    /// Whether the whole goal is paused, so that no new work starts.
    pub paused: bool,
    pub you: MemberId,
    /// Each member's name, by id from 1.
    pub names: Vec<String>,
    pub needs: Vec<Need>,
    pub notes: Vec<NoteRow>,
}

impl Inbox {
    pub fn name(&self, member: MemberId) -> &str {
        self.names.get(member.index()).map_or("A member", String::as_str)
    }
}
