//! Why the kernel said no, and what to do about it.

use atelier_api::{TaskState, Validity};

#[derive(Clone, Debug, PartialEq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Refusal {
    #[error("This goal has no {what} {id}.")]
    Unknown { what: &'static str, id: u32 },
    #[error("`{field}` is empty.")]
    Blank { field: &'static str },
    #[error("There are more than {most} {what}.")]
    TooMany { what: String, most: usize },
    #[error("{problem}")]
    Invalid { problem: String, remedy: &'static str },
    #[error("Only {who} may do that.")]
    NotYours { who: &'static str },
    #[error("You may only read this goal.")]
    ReadOnly,
    #[error("That is restricted to the members who work on this goal.")]
    Restricted,
    #[error("You wrote part of this version, so you cannot judge it.")]
    OwnWork,
    #[error("An objection to this artifact is open.")]
    Contested,
    #[error("This version is still being challenged.")]
    StillChallenged,
    #[error("{title} no longer holds. {}.", validity.label())]
    NoLongerHolds { title: String, validity: Validity },
    #[error("Nobody has accepted this version.")]
    NotAccepted,
    #[error("The task is {}.", format!("{state:?}").to_lowercase())]
    TaskNotOpen { state: TaskState },
    #[error("The quotation is not in {title}.")]
    Misquoted { title: String },
    #[error("That needs {wanted} experiments, and {left} are available.")]
    OverBudget { wanted: usize, left: u32 },
    #[error("There is no such rehearsal, or it is too old to have been kept.")]
    NotRehearsed,
    #[error("That rehearsal was of other input.")]
    RehearsedOtherInput,
    #[error("That rehearsal has been used.")]
    RehearsalUsed,
    #[error("The lab has changed since that rehearsal.")]
    RehearsalStale,
    #[error("The goal's policy denies it. {0}")]
    Denied(String),
    #[error("{0}")]
    NotNow(&'static str),
    #[error("The goal is completed.")]
    Completed,
    #[error("This invitation was used, has expired or never existed.")]
    InvitationVoid,
    #[error("The owner has not answered the request yet.")]
    AwaitingOwner,
    #[error("You are no longer a member of this goal.")]
    NoLongerAMember,
    #[error("The owner has paused you in this goal.")]
    MemberPaused,
    #[error("This grant has been revoked.")]
    GrantRevoked,
    #[error("This grant has expired.")]
    GrantExpired,
    #[error("Your grant does not include `{0}`.")]
    NotGranted(String),
    #[error("The goal's terms are not the ones that you agreed to.")]
    TermsChanged,
    #[error("{by} has taken this task.")]
    AlreadyTaken { by: String },
    #[error("The lease on this task ran out, and its holder may still be working.")]
    MustRecover,
    #[error("Your lease on this task has ended.")]
    LeaseLost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalClass {
    Unknown,
    Invalid,
    Forbidden,
    /// The request is sound, but not in the goal's present state.
    Conflict,
}

impl Refusal {
    pub fn invalid(problem: impl Into<String>, remedy: &'static str) -> Self {
        Self::Invalid { problem: problem.into(), remedy }
    }

    pub fn class(&self) -> RefusalClass {
        match self {
            Self::Unknown { .. } => RefusalClass::Unknown,
            Self::Blank { .. } | Self::TooMany { .. } | Self::Invalid { .. } | Self::Misquoted { .. } => {
                RefusalClass::Invalid
            }
            Self::NotYours { .. }
            | Self::OwnWork
            | Self::ReadOnly
            | Self::Restricted
            | Self::Denied(_)
            | Self::InvitationVoid
            | Self::NoLongerAMember
            | Self::MemberPaused
            | Self::GrantRevoked
            | Self::GrantExpired
            | Self::NotGranted(_) => RefusalClass::Forbidden,
            _ => RefusalClass::Conflict,
        }
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Unknown { .. } => "Read the goal for the ids that it has.",
            Self::Blank { .. } => "Write something there.",
            Self::TooMany { .. } => "Send less at a time.",
            Self::Invalid { remedy, .. } => remedy,
            Self::NotYours { .. } => "Send them a note and ask.",
            Self::OwnWork => "Ask another member to review it, or invite one.",
            Self::Contested => "Whoever objected, or the owner, must withdraw the objection first.",
            Self::StillChallenged => "Wait until each challenger has passed it or objected.",
            Self::NoLongerHolds { .. } => "Use the newest version, once it has been returned.",
            Self::NotAccepted => "Wait for a review by a member who wrote no part of it.",
            Self::Misquoted { .. } => {
                "Copy the words exactly from a text attachment, or quote nothing from it."
            }
            Self::OverBudget { .. } => "Ask for fewer, or raise the goal's budget.",
            Self::NotRehearsed | Self::RehearsedOtherInput | Self::RehearsalUsed | Self::RehearsalStale => {
                "Rehearse it again, or name no rehearsal and the lab will."
            }
            Self::Denied(_) => "Keep within the policy. It is fixed when the goal is created.",
            Self::TaskNotOpen { .. } | Self::NotNow(_) => "Read the goal for what can be done now.",
            Self::Completed => "Run it again, or create a new goal.",
            Self::ReadOnly
            | Self::Restricted
            | Self::InvitationVoid
            | Self::NoLongerAMember
            | Self::GrantRevoked
            | Self::GrantExpired
            | Self::NotGranted(_) => "Ask the goal's owner for a new invitation.",
            Self::AwaitingOwner | Self::MemberPaused => "Wait for the owner.",
            Self::TermsChanged => "Read them and agree again, with `atelier agree`.",
            Self::AlreadyTaken { .. } => "Take another, or wait.",
            Self::MustRecover => "Take it with `recover`, which goes on the record.",
            Self::LeaseLost => "Stop working on it. What you return now is kept as a draft.",
        }
    }
}
