//! Who is signed in. The workspace has a log of its own, beside the goals'.

use std::collections::BTreeMap;

use atelier_api::{Digest, GoalId, MemberId, WallTime};
use serde::{Deserialize, Serialize};

use crate::OWNER;

pub const SIGN_IN_LIFE_MS: u64 = 30 * 24 * 3_600_000;

#[derive(Clone, Debug, Default)]
pub struct Workspace {
    sign_ins: BTreeMap<Digest, SignIn>,
}

#[derive(Clone, Debug)]
struct SignIn {
    identity: Identity,
    expires: WallTime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    Owner,
    /// A person who has joined these goals by invitation.
    Guest(BTreeMap<GoalId, MemberId>),
}

impl Identity {
    pub fn member_of(&self, goal: &GoalId) -> Option<MemberId> {
        match self {
            Self::Owner => Some(OWNER),
            Self::Guest(goals) => goals.get(goal).copied(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    SignedIn { secret: Digest, identity: Identity },
    SignedOut { secret: Digest },
    AllSignedOut,
}

impl Workspace {
    pub fn identify(&self, secret: &Digest, now: WallTime) -> Option<&Identity> {
        self.sign_ins.get(secret).filter(|sign_in| now < sign_in.expires).map(|sign_in| &sign_in.identity)
    }

    pub fn apply(&mut self, event: &Event, at: WallTime) {
        match event {
            Event::SignedIn { secret, identity } => {
                let sign_in =
                    SignIn { identity: identity.clone(), expires: WallTime(at.0 + SIGN_IN_LIFE_MS) };
                self.sign_ins.insert(secret.clone(), sign_in);
            }
            Event::SignedOut { secret } => drop(self.sign_ins.remove(secret)),
            Event::AllSignedOut => self.sign_ins.clear(),
        }
    }
}
