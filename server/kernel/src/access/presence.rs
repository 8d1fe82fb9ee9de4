//! Agreeing afresh, and the ways out. None of them erases anything.

use atelier_api::{
    Brief, MemberId, Nature, Presence, Role, SeatId, TaskState,
    command::{Agree, Revoke, SetPresence},
};

use super::{Event, terms_digest};
use crate::{
    Actor, Goal, OWNER, Refusal,
    decision::{Decided, Decision},
    team::{self, Party},
};

pub(crate) fn agree(goal: &Goal, actor: &Actor, Agree { terms }: Agree) -> Decided {
    let seat = actor.grant.and_then(|grant| goal.access.seat_of(grant));
    let (seat, _) = seat.ok_or(Refusal::NotYours { who: "an outside agent" })?;
    if terms != terms_digest(&goal.terms()) {
        return Err(Refusal::TermsChanged);
    }
    Ok(Decision::of(Event::Agreed { seat, terms }))
}

pub(crate) fn revoke(goal: &Goal, by: MemberId, Revoke { grant }: Revoke) -> Decided {
    team::owner_only(by)?;
    let (id, seat) = goal.access.seat_of(grant).ok_or(Refusal::Unknown { what: "grant", id: grant.0 })?;
    if seat.revoked {
        return Err(Refusal::NotNow("That chain of grants has already ended."));
    }
    let effect = format!(
        "Seat {id} of {} is refused from now on, and its streams and waits end.",
        goal.team[seat.member].name
    );
    Ok(Decision::of(Event::Revoked { seat: id }).then_all(lapses(goal, id)).reporting(vec![effect]))
}

fn lapses(goal: &Goal, seat: SeatId) -> impl Iterator<Item = team::Event> {
    let held = goal.team.live().filter(move |(_, task)| {
        task.lease().is_some() && task.hold.is_some_and(|hold| hold.seat == Some(seat))
    });
    held.map(|(task, _)| team::Event::Lapsed { task })
}

pub(crate) fn leave(goal: &Goal, by: MemberId) -> Decided {
    change(goal, by, Presence::Left)
}

pub(crate) fn set_presence(
    goal: &Goal,
    by: MemberId,
    SetPresence { member, presence }: SetPresence,
) -> Decided {
    team::owner_only(by)?;
    let now = goal.team.member(member)?.presence;
    let possible = match presence {
        Presence::Active => now == Presence::Paused,
        Presence::Paused => now == Presence::Active,
        Presence::Kicked => now.is_in(),
        Presence::Blocked => now != Presence::Blocked,
        Presence::Left => false,
    };
    if !possible {
        return Err(Refusal::NotNow(
            "The member cannot go from where they are to there. To bring one back, invite them.",
        ));
    }
    change(goal, member, presence)
}

fn change(goal: &Goal, member: MemberId, presence: Presence) -> Decided {
    let team = &goal.team;
    if member == OWNER || !team[member].nature.is_addressable() || team[member].role == Role::Assistant {
        return Err(Refusal::NotNow(
            "The owner, the Assistant, and built-in and observed members are always present.",
        ));
    }
    let mut decision = Decision::of(team::Event::PresenceChanged { member, presence });
    for (id, task) in
        team.live().filter(|(_, task)| task.state.is_owed() && team.owed_by(task) == Some(member))
    {
        let (event, fate) = match task.request.brief {
            _ if presence == Presence::Active => continue,
            Brief::Challenge { .. } | Brief::Review { .. } => {
                (team::Event::Cancelled { task: id }, "goes to someone else")
            }
            Brief::Question => continue,
            _ if presence == Presence::Paused => continue,
            _ => (team::Event::Recovered { task: id, by: OWNER }, "is offered again"),
        };
        decision.effects.push(format!("“{}” {fate}.", task.request.title));
        decision = decision.then(event);
    }
    if presence.is_in() {
        return Ok(decision);
    }
    // What they asked for would otherwise wait for ever to be adopted.
    let theirs = team.live().filter(|(_, task)| {
        task.request.requester == Party::Member(member) && task.state != TaskState::Cancelled
    });
    decision = decision.then_all(theirs.map(|(task, _)| team::Event::Bequeathed { task }));
    if member == team.lead() {
        let scientist = team
            .member_ids()
            .find(|&other| team[other].role == Role::Scientist && team[other].nature == Nature::BuiltIn);
        decision = decision.then(team::Event::LeadChanged { to: scientist.unwrap_or(OWNER) });
    }
    for (seat, held) in goal.access.seats_of(member) {
        let blocked =
            held.key.clone().filter(|_| presence == Presence::Blocked).map(|key| Event::KeyBlocked { key });
        decision = decision.then_all((!held.revoked).then_some(Event::Revoked { seat })).then_all(blocked);
    }
    Ok(decision)
}
