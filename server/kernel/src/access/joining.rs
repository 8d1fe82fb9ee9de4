//! The ways in: an invitation, an admitted request, and the renewal of a grant.

use atelier_api::{
    Admission, Digest, GrantId, Invite, MemberId, Nature, Permission, Presence, PublicKey, Rank, RequestId,
    Role, SeatId, WallTime, agent_key,
    command::{Answer, SetTeam},
};

use super::{Event, Invitation, Seat, terms_digest};
use crate::{
    Goal, OWNER, Refusal,
    decision::{Decided, Decision},
    limits, team,
};

const DAY_S: u32 = 24 * 3_600;
pub(super) const DAY_MS: u64 = 1_000 * DAY_S as u64;
const INVITATION_DAYS: u64 = 7;
const RENEW_DAYS: u16 = 30;

/// Anyone who can reach the server and knows the goal's id can knock, so few may wait.
const WAITING_REQUESTS: usize = 10;

/// Who is using an invitation.
#[derive(Clone, Debug)]
pub enum Entrant {
    Person,
    /// With no key, the seat is bearer-only.
    Agent {
        key: Option<PublicKey>,
        token: Digest,
        terms: Digest,
    },
}

pub(crate) fn invite(goal: &Goal, by: MemberId, token: Digest, invite: Invite, now: WallTime) -> Decided {
    team::owner_only(by)?;
    let invite = Invite {
        name: limits::line("name", &invite.name, limits::NAME_CHARS)?,
        team: team_name(invite.team.as_deref())?,
        ..invite
    };
    if namesake(goal, &invite)?
        .is_some_and(|known| ![Role::Contributor, goal.team[known].role].contains(&invite.role))
    {
        return Err(Refusal::invalid(
            "A member keeps the role that they joined with.",
            "Invite a new name for that role.",
        ));
    }
    limits::at_most("members", goal.team.members.len() + 1, limits::MEMBERS)?;
    limits::at_most(
        "open invitations",
        goal.access.invitations.values().filter(|open| now < open.expires).count() + 1,
        limits::MEMBERS,
    )?;
    let is_for_an_agent = invite.may.is_some() || invite.bearer_only || invite.role != Role::Contributor;
    // People can still come to read a goal that has ended.
    if is_for_an_agent || invite.leads {
        goal.course.still_open()?;
    }
    if invite
        .rank
        .is_some_and(|rank| is_for_an_agent || invite.seat || (rank == Rank::Viewer && invite.leads))
    {
        return Err(Refusal::invalid(
            "`as` is for a new person: not for an agent, a seat, or a viewer who would lead.",
            "Limit an agent with `may`, and change a member with `set-rank`.",
        ));
    }
    if invite.role != Role::Contributor {
        goal.course.needs_campaign()?;
    }
    if matches!(invite.role, Role::Lab | Role::Assistant) {
        return Err(Refusal::invalid("The server itself holds that role.", "Choose another role."));
    }
    if invite.grant_seconds.is_some_and(|seconds| !(2..=DAY_S).contains(&seconds)) {
        return Err(Refusal::invalid(
            "A grant lasts from 2 seconds to 24 hours.",
            "Set how long it may be renewed instead.",
        ));
    }
    let invitation = Invitation { invite, expires: WallTime(now.0 + INVITATION_DAYS * DAY_MS) };
    Ok(Decision::of(Event::Invited { token, invitation }))
}

pub(crate) fn set_team(goal: &Goal, by: MemberId, SetTeam { member, team }: SetTeam) -> Decided {
    team::owner_only(by)?;
    goal.team.member(member)?;
    Ok(Decision::of(team::Event::Grouped { member, team: team_name(team.as_deref())? }))
}

fn team_name(given: Option<&str>) -> Result<Option<String>, Refusal> {
    given.map(|name| limits::line("team", name, limits::NAME_CHARS)).transpose()
}

/// The member that an invitation is for, if it is not for a new one. Someone who comes back is the
/// same member, so that they still cannot judge what they wrote before.
pub(crate) fn namesake(goal: &Goal, invite: &Invite) -> Result<Option<MemberId>, Refusal> {
    let team = &goal.team;
    let same = team
        .member_ids()
        .filter(|&member| match &team[member] {
            known if known.nature == Nature::Observed => agent_key(&known.name) == agent_key(&invite.name),
            known => known.name.to_lowercase() == invite.name.to_lowercase(),
        })
        .last();
    match same.map(|member| (team[member].presence, team[member].nature)) {
        None if invite.seat => {
            Err(Refusal::invalid(format!("No member is called {}.", invite.name), "Invite them first."))
        }
        Some((Presence::Left | Presence::Kicked, Nature::Person)) if invite.seat => Err(Refusal::invalid(
            format!("{} is no longer a member.", invite.name),
            "Invite them afresh, with a rank.",
        )),
        None | Some((Presence::Left | Presence::Kicked, _) | (_, Nature::Observed)) => Ok(same),
        Some((Presence::Active | Presence::Paused, Nature::Agent | Nature::Person))
            if invite.seat && same != Some(OWNER) =>
        {
            Ok(same)
        }
        Some(_) => Err(Refusal::invalid(
            format!("A member is already called {}.", invite.name),
            "If it is the same person or agent on another device, invite a seat. Otherwise choose another name.",
        )),
    }
}

pub(crate) fn join(goal: &Goal, invitation: Digest, entrant: Entrant, now: WallTime) -> Decided {
    let invite = goal.invitation(&invitation, now)?;
    if !matches!(entrant, Entrant::Person) || invite.leads {
        goal.course.still_open()?;
    }
    // Telemetry can give any name, and must not keep a person out.
    let is_person = matches!(entrant, Entrant::Person);
    let known =
        namesake(goal, invite)?.filter(|&known| !is_person || goal.team[known].nature != Nature::Observed);
    let member = known.unwrap_or(MemberId::after(goal.team.members.len()));
    let nature = if is_person { Nature::Person } else { Nature::Agent };
    let for_an_agent = invite.may.is_some() || invite.role != Role::Contributor;
    let was_observed = known.is_some_and(|known| goal.team[known].nature == Nature::Observed);
    let expected = known.map(|known| if was_observed { Nature::Agent } else { goal.team[known].nature });
    let for_a_person = nature == Nature::Agent && invite.rank.is_some();
    if for_a_person
        || expected.map_or(nature == Nature::Person && for_an_agent, |expected| expected != nature)
    {
        let problem = format!(
            "This invitation is for {}.",
            if nature == Nature::Person { "an agent" } else { "a person" }
        );
        return Err(Refusal::invalid(
            problem,
            "A person opens the link in a browser, and an agent runs `atelier join` on it.",
        ));
    }
    let may = invite.may.clone().unwrap_or(Permission::ALL.into());
    let judges = may.contains(&Permission::Judge);
    // A further seat adds to what a member may do, and a return starts afresh.
    let entrusted = known
        .filter(|&known| judges != goal.team[known].judges && (judges || !goal.team[known].presence.is_in()))
        .map(|member| team::Event::Entrusted { member, judges });
    let arrival = match known {
        None => Some(team::Event::Joined { name: invite.name.clone(), nature, role: invite.role, judges }),
        Some(member) if was_observed => Some(team::Event::Embodied { member }),
        Some(member) if goal.team[member].presence.is_in() => None,
        Some(member) => Some(team::Event::PresenceChanged { member, presence: Presence::Active }),
    };
    let is_new = nature == Nature::Person && known.is_none_or(|known| !goal.team[known].presence.is_in());
    let ranked = is_new.then_some(team::Event::Ranked { member, rank: invite.rank.unwrap_or_default() });
    let leads =
        (invite.leads || invite.role == Role::Scientist).then_some(team::Event::LeadChanged { to: member });
    let joined = Decision::of(Event::Redeemed { token: invitation })
        .then_all(arrival)
        .then_all(entrusted)
        .then_all(ranked)
        .then_all(leads)
        .then_all(invite.team.is_some().then(|| team::Event::Grouped { member, team: invite.team.clone() }))
        .creating(member.0);

    let Entrant::Agent { key, token, terms } = entrant else { return Ok(joined) };
    if terms != terms_digest(&goal.terms()) {
        return Err(Refusal::TermsChanged);
    }
    key.as_ref().map(|key| key_is_free(goal, key, known)).transpose()?;
    let renewable_until =
        key.as_ref().map(|_| WallTime(now.0 + u64::from(invite.renew_days.unwrap_or(RENEW_DAYS)) * DAY_MS));
    let grant_ms = 1_000 * u64::from(invite.grant_seconds.unwrap_or(DAY_S));
    let granted = grant(goal, SeatId::after(goal.access.seats.len()), token, WallTime(now.0 + grant_ms))?;
    let seat =
        Seat { member, key, may, agreed: terms, grant_ms, renewable_until, revoked: false, last_act: now };
    Ok(joined.then(Event::Seated(seat)).then(granted))
}

/// One key is one identity: it can never be a second member, who could then review the first.
fn key_is_free(goal: &Goal, key: &PublicKey, member: Option<MemberId>) -> Result<(), Refusal> {
    if goal.access.blocked.contains(key) {
        return Err(Refusal::NoLongerAMember);
    }
    match goal.access.seats.iter().find(|seat| seat.key.as_ref() == Some(key) && Some(seat.member) != member)
    {
        Some(seat) => Err(Refusal::invalid(
            format!("This key has already joined the goal, as {}.", goal.team[seat.member].name),
            "Give each agent its own ATELIER_HOME.",
        )),
        None => Ok(()),
    }
}

pub(super) fn grant(goal: &Goal, seat: SeatId, token: Digest, expires: WallTime) -> Result<Event, Refusal> {
    if token.0.len() != 64 || goal.access.tokens.contains_key(&token) {
        return Err(Refusal::invalid(
            "That token cannot be used.",
            "Send the SHA-256 of a new one, in hexadecimal.",
        ));
    }
    Ok(Event::Granted { seat, token, expires })
}

/// Any link may ask for the next, even once it has expired, while the owner's window is open.
pub(crate) fn renew(goal: &Goal, link: GrantId, token: Digest, now: WallTime) -> Decided {
    let access = &goal.access;
    let (id, seat) = access.seat_of(link).filter(|(_, seat)| !seat.revoked).ok_or(Refusal::GrantRevoked)?;
    if access.tokens.get(&token).and_then(|&next| access.seat_of(next)).is_some_and(|(same, _)| same == id) {
        return Ok(Decision::default());
    }
    let until = seat.renewable_until.filter(|until| now < *until).ok_or(Refusal::GrantExpired)?;
    grant(goal, id, token, WallTime(now.0 + seat.grant_ms).min(until)).map(Decision::of)
}

/// Where an admitted key's invitation is kept. It is not a digest, so no token can be made to match it.
pub fn ticket(key: &PublicKey) -> Digest {
    Digest(format!("key:{}", key.0))
}

pub(crate) fn knock(goal: &Goal, name: &str, key: PublicKey, now: WallTime) -> Decided {
    goal.course.still_open()?;
    let requests = &goal.access.requests;
    if requests.values().any(|request| request.key == key) || goal.invitation(&ticket(&key), now).is_ok() {
        return Ok(Decision::default());
    }
    let name = limits::line("name", name, limits::NAME_CHARS)?;
    key_is_free(goal, &key, namesake(goal, &Invite { name: name.clone(), ..Default::default() })?)?;
    limits::at_most("requests waiting for the owner", requests.len() + 1, WAITING_REQUESTS)?;
    Ok(Decision::of(Event::Knocked { name, key }).creating(RequestId::after(goal.access.requests_made).0))
}

pub(crate) fn answer(
    goal: &Goal,
    by: MemberId,
    Answer { request, answer }: Answer,
    now: WallTime,
) -> Decided {
    team::owner_only(by)?;
    let asked = goal
        .access
        .requests
        .get(&request)
        .ok_or(Refusal::Unknown { what: "waiting request", id: request.0 })?;
    let decision = match answer {
        Admission::Admit => invite(
            goal,
            by,
            ticket(&asked.key),
            Invite { name: asked.name.clone(), ..Default::default() },
            now,
        )?,
        Admission::Decline => Decision::default(),
        Admission::Block => Decision::of(Event::KeyBlocked { key: asked.key.clone() }),
    };
    Ok(decision.then(Event::Answered { request }))
}

impl Goal {
    /// The invitation behind a token's digest, if it can still be used.
    pub fn invitation(&self, token: &Digest, now: WallTime) -> Result<&Invite, Refusal> {
        let open = self.access.invitations.get(token).filter(|invitation| now < invitation.expires);
        open.map(|invitation| &invitation.invite).ok_or(Refusal::InvitationVoid)
    }

    /// The member whom an invitation brings back, after they left or were put out.
    pub fn returning(&self, token: &Digest, now: WallTime) -> Option<MemberId> {
        namesake(self, self.invitation(token, now).ok()?)
            .ok()?
            .filter(|&member| !self.team[member].presence.is_in())
    }

    /// The invitation of a key that has asked to join.
    pub fn admission(&self, key: &PublicKey, now: WallTime) -> Result<&Invite, Refusal> {
        if self.access.requests.values().any(|request| request.key == *key) {
            return Err(Refusal::AwaitingOwner);
        }
        self.invitation(&ticket(key), now)
    }
}
