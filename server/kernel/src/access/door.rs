//! Who may read a goal, and who may do what in it.

use atelier_api::{
    Command, Digest, GrantId, Granted, MemberId, Nature, Permission, Presence, PublicKey, Rank, SeatId,
    WallTime,
};

use super::{Access, Ingest, terms_digest};
use crate::{Actor, Goal, Refusal};

/// A copy of what admits readers, small enough to consult without the goal.
#[derive(Clone, Debug, Default)]
pub struct Door {
    access: Access,
    presence: Vec<Presence>,
    has_ended: bool,
}

/// What a token stands for. It may have expired or been revoked.
#[derive(Clone, Debug)]
pub struct Credential {
    pub member: MemberId,
    pub seat: SeatId,
    pub grant: GrantId,
    pub key: Option<PublicKey>,
    pub expires: WallTime,
}

impl Goal {
    pub fn door(&self) -> Door {
        Door {
            access: self.access.clone(),
            has_ended: self.course.ending.is_some(),
            presence: self.team.members.iter().map(|member| member.presence).collect(),
        }
    }

    pub fn credential_for(&self, grant: GrantId) -> Option<Credential> {
        credential(&self.access, grant)
    }

    /// What a client needs to know about one of its grants.
    pub fn granted(&self, token: &Digest) -> Option<Granted> {
        let grant = *self.access.tokens.get(token)?;
        let ((_, seat), expires) = (self.access.seat_of(grant)?, self.access.grants[grant.index()].expires);
        let renew_at = seat
            .renewable_until
            .filter(|until| *until > expires)
            .map(|_| WallTime(expires.0 - seat.grant_ms / 2));
        Some(Granted { member: seat.member, name: self.team[seat.member].name.clone(), expires, renew_at })
    }
}

impl Door {
    pub fn credential(&self, token: &Digest) -> Option<Credential> {
        credential(&self.access, *self.access.tokens.get(token)?)
    }

    /// None if it is not an ingest token that is in force.
    pub fn ingest(&self, token: &Digest) -> Option<Result<Ingest, Refusal>> {
        let ingest = self.access.ingests.get(token)?.clone();
        Some(if self.has_ended { Err(Refusal::Completed) } else { Ok(ingest) })
    }

    pub fn admits(&self, member: MemberId, grant: Option<GrantId>, now: WallTime) -> Result<(), Refusal> {
        admits(&self.access, self.presence.get(member.index()).copied(), grant, now)
    }
}

fn credential(access: &Access, grant: GrantId) -> Option<Credential> {
    let (id, seat) = access.seat_of(grant)?;
    let expires = access.grants[grant.index()].expires;
    Some(Credential { member: seat.member, seat: id, grant, key: seat.key.clone(), expires })
}

fn admits(
    access: &Access,
    presence: Option<Presence>,
    grant: Option<GrantId>,
    now: WallTime,
) -> Result<(), Refusal> {
    if !presence.is_some_and(Presence::is_in) {
        return Err(Refusal::NoLongerAMember);
    }
    let Some(grant) = grant else { return Ok(()) };
    match access.seat_of(grant) {
        Some((_, seat)) if !seat.revoked && now < access.grants[grant.index()].expires => Ok(()),
        Some((_, seat)) if !seat.revoked => Err(Refusal::GrantExpired),
        _ => Err(Refusal::GrantRevoked),
    }
}

/// The last word on a command, given in the same step that decides it.
pub(crate) fn authorise(goal: &Goal, actor: &Actor, command: &Command, now: WallTime) -> Result<(), Refusal> {
    let presence = goal.team.member(actor.member)?.presence;
    admits(&goal.access, Some(presence), actor.grant, now)?;
    let (member, needed) = (&goal.team[actor.member], permission_for(command));
    if member.nature == Nature::Link || (member.rank == Some(Rank::Viewer) && needed.is_some()) {
        return Err(Refusal::ReadOnly);
    }
    if member.rank == Some(Rank::Reviewer) && matches!(command, Command::Operate(_)) {
        goal.team.operators_only(actor.member)?;
    }
    let Some(needed) = needed else { return Ok(()) };
    if presence == Presence::Paused {
        return Err(Refusal::MemberPaused);
    }
    if goal.models.hosted.get(&actor.member).is_some_and(|model| !model.may.contains(&needed)) {
        return Err(Refusal::NotGranted(needed.name()));
    }
    match actor.grant.and_then(|grant| goal.access.seat_of(grant)) {
        Some((_, seat)) if seat.member != actor.member => Err(Refusal::GrantRevoked),
        Some((_, seat)) if !seat.may.contains(&needed) => Err(Refusal::NotGranted(needed.name())),
        Some((_, seat)) if seat.agreed != terms_digest(&goal.terms()) => Err(Refusal::TermsChanged),
        _ => Ok(()),
    }
}

impl Goal {
    /// What keeps a member from acting at all, so that they learn it before they do the work.
    pub(crate) fn hindrance(&self, member: MemberId, grant: Option<GrantId>) -> Option<String> {
        let seat = grant.and_then(|grant| self.access.seat_of(grant));
        if let Some(ending) = &self.course.ending {
            Some(format!("The goal has ended: {}.", ending.outcome.label()))
        } else if self.team[member].presence == Presence::Paused {
            Some(Refusal::MemberPaused.to_string())
        } else {
            let stale = seat.is_some_and(|(_, seat)| seat.agreed != terms_digest(&self.terms()));
            stale.then(|| "The terms have changed. Whoever runs you must run `atelier agree`.".into())
        }
    }
}

/// None for what any member may always do.
fn permission_for(command: &Command) -> Option<Permission> {
    use Command::*;
    Some(match command {
        MarkRead(_) | Agree(_) | Leave(_) => return None,
        Note(_) | Annotate(_) => Permission::Note,
        Ask(_) | Cancel(_) | Recover(_) | Adopt(_) => Permission::Ask,
        Take(_) | Done(_) | Fail(_) | Attach(_) | Restrict(_) => Permission::Work,
        OrderChecks(_) | Pass(_) | Object(_) | Withdraw(_) | Review(_) | MarkReviewed(_) => Permission::Judge,
        OpenRound(_) | Reanalyse(_) | Complete(_) => Permission::Lead,
        Operate(_) | Rehearse(_) => Permission::Lab,
        // These are for the owner or other people, who have no grant. Their own rules refuse everyone else.
        Pause(_) | Resume(_) | Stop(_) | TakeOver(_) | HandOver(_) | Revise(_) | SetPresence(_)
        | Revoke(_) | RevokeIngest(_) | Answer(_) | Decide(_) | Repair(_) | SetSpeed(_) | SetTeam(_)
        | SetRank(_) | ClaimTask(_) | SubmitTask(_) | RejectTask(_) | Enter(_) | AskAgain(_) | Say(_)
        | StopReply(_) | Continue(_) | Confirm(_) | Dismiss(_) => Permission::Lead,
    })
}
