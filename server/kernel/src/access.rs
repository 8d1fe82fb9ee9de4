//! Invitations to one goal. Only a token's digest is ever stored.

use std::collections::BTreeMap;

use atelier_api::{Digest, Invite, MemberId, Role, WallTime};
use serde::{Deserialize, Serialize};

use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    limits, team,
};

const INVITATION_LIFE_MS: u64 = 7 * 24 * 3_600_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Access {
    invitations: BTreeMap<Digest, Invitation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invitation {
    invite: Invite,
    expires: WallTime,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Invited { token: Digest, invitation: Invitation },
    Redeemed { token: Digest },
}

pub(crate) fn invite(goal: &Goal, by: MemberId, token: Digest, invite: Invite, now: WallTime) -> Decided {
    team::owner_only(by)?;
    goal.course.still_open()?;
    let name = limits::line("name", &invite.name, limits::NAME_CHARS)?;
    goal.team.name_is_free(&name)?;
    let invitation =
        Invitation { invite: Invite { name, ..invite }, expires: WallTime(now.0 + INVITATION_LIFE_MS) };
    Ok(Decision::of(Event::Invited { token, invitation }))
}

pub(crate) fn join(goal: &Goal, token: Digest, now: WallTime) -> Decided {
    let Invite { name, leads } = goal.invitation(&token, now)?.clone();
    goal.team.name_is_free(&name)?;
    let member = MemberId::after(goal.team.members.len());
    Ok(Decision::of(Event::Redeemed { token })
        .then(team::Event::Joined { name, role: Role::Person })
        .then_all(leads.then_some(team::Event::LeadChanged { to: member }))
        .creating(member.0))
}

impl Goal {
    /// The invitation behind a token, if it can still be used.
    pub fn invitation(&self, token: &Digest, now: WallTime) -> Result<&Invite, Refusal> {
        self.course.still_open()?;
        let open = self.access.invitations.get(token).filter(|invitation| now < invitation.expires);
        open.map(|invitation| &invitation.invite).ok_or(Refusal::InvitationVoid)
    }
}

impl Access {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Invited { token, invitation } => {
                self.invitations.insert(token.clone(), invitation.clone())
            }
            Event::Redeemed { token } => self.invitations.remove(token),
        };
    }
}
