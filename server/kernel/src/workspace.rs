//! Who is signed in, and the published layouts. The workspace has a log of its own, beside the goals'.

use std::{collections::BTreeMap, sync::Arc};

use atelier_api::{Digest, GoalId, Layout, MemberId, WallTime, wording};
use atelier_floor::{standard, survey};
use serde::{Deserialize, Serialize};

use crate::{OWNER, Refusal};

pub const SIGN_IN_LIFE_MS: u64 = 30 * 24 * 3_600_000;

#[derive(Clone, Debug, Default)]
pub struct Workspace {
    sign_ins: BTreeMap<Digest, SignIn>,
    /// From revision 2. The first is the standard floor.
    layouts: Vec<Arc<Layout>>,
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
    LayoutPublished(Arc<Layout>),
}

impl Workspace {
    pub fn identify(&self, secret: &Digest, now: WallTime) -> Option<&Identity> {
        self.sign_ins.get(secret).filter(|sign_in| now < sign_in.expires).map(|sign_in| &sign_in.identity)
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

    pub fn apply(&mut self, event: &Event, at: WallTime) {
        match event {
            Event::SignedIn { secret, identity } => {
                let sign_in =
                    SignIn { identity: identity.clone(), expires: WallTime(at.0 + SIGN_IN_LIFE_MS) };
                self.sign_ins.insert(secret.clone(), sign_in);
            }
            Event::SignedOut { secret } => drop(self.sign_ins.remove(secret)),
            Event::LayoutPublished(layout) => self.layouts.push(layout.clone()),
            Event::AllSignedOut => self.sign_ins.clear(),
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
