//! Who is signed in, and the published layouts. The workspace has a log of its own, beside the goals'.

use std::{collections::BTreeMap, sync::Arc};

use atelier_api::{Digest, GoalId, Layout, MemberId, SignInRow, WallTime, wording};
use atelier_floor::{standard, survey};
use serde::{Deserialize, Serialize};

use crate::{OWNER, Refusal};

pub const SIGN_IN_LIFE_MS: u64 = 30 * 24 * 3_600_000;
const CODE_LIFE_MS: u64 = 5 * 60_000;

/// How much of its digest names a sign-in.
const ID_CHARS: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Workspace {
    sign_ins: BTreeMap<Digest, SignIn>,
    /// From revision 2. The first is the standard floor.
    layouts: Vec<Arc<Layout>>,
    /// For a phone, each with its expiry.
    codes: BTreeMap<Digest, WallTime>,
    /// The next two are for servers that share a database. Each has a token, under a name that outlasts it.
    pub owner_tokens: BTreeMap<String, Digest>,
    pub salt: Option<String>,
    /// In order. What was known of an earlier goal with the same id is void.
    pub imported: Vec<GoalId>,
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
    SignedIn {
        secret: Digest,
        identity: Identity,
    },
    SignedOut {
        secret: Digest,
    },
    /// A member is coming back, and browsers from before they were put out must not come with them.
    Unseated {
        goal: GoalId,
        member: MemberId,
    },
    AllSignedOut,
    CodeMade {
        code: Digest,
    },
    CodeUsed {
        code: Digest,
    },
    Importing {
        goal: GoalId,
    },
    ServerEnrolled {
        name: String,
        owner_token: Digest,
        salt: String,
    },
    LayoutPublished(Arc<Layout>),
}

impl Workspace {
    pub fn identify(&self, secret: &Digest, now: WallTime) -> Option<&Identity> {
        self.sign_ins.get(secret).filter(|sign_in| now < sign_in.expires).map(|sign_in| &sign_in.identity)
    }

    pub fn sign_ins(&self, now: WallTime) -> impl Iterator<Item = (&Digest, SignInRow)> {
        self.sign_ins.iter().filter(move |(_, sign_in)| now < sign_in.expires).filter_map(
            |(secret, SignIn { identity, expires })| {
                let seats = match identity {
                    Identity::Owner => vec![],
                    Identity::Guest(seats) if seats.is_empty() => return None,
                    Identity::Guest(seats) => seats.clone().into_iter().collect(),
                };
                Some((
                    secret,
                    SignInRow {
                        id: secret.0[..ID_CHARS].into(),
                        seats,
                        began: WallTime(expires.0 - SIGN_IN_LIFE_MS),
                        expires: *expires,
                    },
                ))
            },
        )
    }

    pub fn expiry(&self, secret: &Digest) -> Option<WallTime> {
        self.sign_ins.get(secret).map(|sign_in| sign_in.expires)
    }

    pub fn has_code(&self, code: &Digest, now: WallTime) -> bool {
        self.codes.get(code).is_some_and(|expires| now < *expires)
    }

    pub fn knows_owner_token(&self, token: &Digest) -> bool {
        self.owner_tokens.values().any(|known| known == token)
    }

    /// The one that new goals get.
    pub fn current_layout(&self) -> Arc<Layout> {
        self.layouts.last().cloned().unwrap_or_else(|| standard::layout().into())
    }

    pub fn layout(&self, revision: u32) -> Option<Arc<Layout>> {
        let published = self.layouts.iter().find(|layout| layout.revision == revision).cloned();
        published.or_else(|| (revision == 1).then(|| standard::layout().into()))
    }

    pub fn differs_from_current(&self, draft: &Layout) -> bool {
        let current = self.current_layout();
        *current != Layout { revision: current.revision, ..draft.clone() }
    }

    /// None if it is the current revision already, so that publishing twice makes one.
    pub fn publish(&self, draft: &Layout) -> Result<Option<Event>, Refusal> {
        usable(draft)?;
        let next = Layout { revision: self.current_layout().revision + 1, ..draft.clone() };
        Ok(self.differs_from_current(draft).then(|| Event::LayoutPublished(next.into())))
    }

    fn unseat(&mut self, is_out: impl Fn(&GoalId, MemberId) -> bool) {
        for sign_in in self.sign_ins.values_mut() {
            if let Identity::Guest(seats) = &mut sign_in.identity {
                seats.retain(|goal, member| !is_out(goal, *member));
            }
        }
    }

    pub fn apply(&mut self, event: &Event, at: WallTime) {
        match event {
            Event::SignedIn { secret, identity } => {
                let sign_in =
                    SignIn { identity: identity.clone(), expires: WallTime(at.0 + SIGN_IN_LIFE_MS) };
                self.sign_ins.insert(secret.clone(), sign_in);
            }
            Event::SignedOut { secret } => drop(self.sign_ins.remove(secret)),
            Event::LayoutPublished(layout) => self.layouts.push(layout.clone()),
            Event::Unseated { goal, member } => self.unseat(|id, seated| (id, seated) == (goal, *member)),
            Event::AllSignedOut => (self.sign_ins, self.codes, self.owner_tokens) = Default::default(),
            Event::CodeMade { code } => {
                self.codes.retain(|_, expires| at < *expires);
                self.codes.insert(code.clone(), WallTime(at.0 + CODE_LIFE_MS));
            }
            Event::CodeUsed { code } => drop(self.codes.remove(code)),
            Event::Importing { goal } => {
                self.imported.push(goal.clone());
                self.unseat(|id, _| id == goal);
            }
            Event::ServerEnrolled { name, owner_token, salt } => {
                self.owner_tokens.insert(name.clone(), owner_token.clone());
                self.salt.get_or_insert(salt.clone());
            }
        }
    }
}

/// Refuses a layout that no goal could run on.
pub fn usable(layout: &Layout) -> Result<(), Refusal> {
    survey::well_formed(layout).map_err(|problem| Refusal::invalid(problem, "Correct it."))?;
    let blockers = survey::blockers(layout);
    blockers.first().map_or(Ok(()), |first| {
        let problem =
            format!("The layout has {}. {}", wording::count(blockers.len(), "blocker"), first.cause);
        Err(Refusal::invalid(problem, "Clear each one first."))
    })
}
