//! Who holds a task. An outside agent holds it under a lease, which expires and is fenced by its number.

use atelier_api::{
    Brief, Lease, MemberId, Nature, Presence, SeatId, TaskState, WallTime,
    command::{Recover, Take},
};
use serde::{Deserialize, Serialize};

use super::{Event, Party, Task, Team};
use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
};

const DEFAULT_LEASE_S: u32 = 30 * 60;
const REVIEW_PATIENCE_MS: u64 = 10 * 60_000;
const LONGEST_LEASE_S: u32 = 24 * 3_600;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hold {
    pub member: MemberId,
    pub seat: Option<SeatId>,
    pub lease: Option<Lease>,
}

/// A member, and the seat that they act through if they have one.
#[derive(Clone, Copy)]
pub(crate) struct Hand {
    pub member: MemberId,
    pub seat: Option<SeatId>,
}

pub(crate) fn take(
    goal: &Goal,
    hand: Hand,
    Take { task: id, seconds, lease, recover }: Take,
    now: WallTime,
) -> Decided {
    let (team, seconds) = (&goal.team, seconds.unwrap_or(DEFAULT_LEASE_S));
    let task = team.task(id)?;
    if !(2..=LONGEST_LEASE_S).contains(&seconds) {
        return Err(Refusal::invalid(
            "A lease lasts from 2 seconds to a day.",
            "Take a shorter one, and renew it.",
        ));
    }
    let expires = WallTime(now.0 + 1_000 * u64::from(seconds));
    let hold = |number| Hold {
        member: hand.member,
        seat: hand.seat,
        lease: hand.seat.map(|_| Lease { number, expires }),
    };
    match task.lease_of(hand, now) {
        Some(held) if lease.is_none_or(|number| number == held.number) => {
            return Ok(Decision::of(Event::Taken { task: id, hold: hold(held.number) }).creating(held.number));
        }
        _ if lease.is_some() => return Err(Refusal::LeaseLost),
        _ => {}
    }
    if goal.course.paused && team[hand.member].nature != Nature::Person {
        return Err(Refusal::NotNow("The goal is paused, so no new work starts."));
    }
    let recovered = match task.state {
        TaskState::Running if team.owed_by(task) != Some(hand.member) || task.lease().is_some() => {
            return Err(Refusal::AlreadyTaken { by: team[team.assignee(task)].name.clone() });
        }
        TaskState::Lapsed if !team.may_recover(task, hand.member) => {
            return Err(Refusal::NotYours { who: "the member who owes this task" });
        }
        TaskState::Lapsed if recover => Some(Event::Recovered { task: id, by: hand.member }),
        TaskState::Lapsed => return Err(Refusal::MustRecover),
        _ => match team.workable(hand.member, id)?.state {
            TaskState::Queued => None,
            state => return Err(Refusal::TaskNotOpen { state }),
        },
    };
    let number = task.holders.len() as u32 + 1;
    let taken = Decision::default().then_all(recovered).then(Event::Taken { task: id, hold: hold(number) });
    Ok(if hand.seat.is_some() { taken.creating(number) } else { taken })
}

pub(crate) fn recover(team: &Team, by: MemberId, Recover { task: id }: Recover) -> Decided {
    let task = team.task(id)?;
    if !team.steers(by) && by != team.requester(task) {
        return Err(Refusal::NotYours { who: "its requester or the owner" });
    }
    match task.state {
        TaskState::Lapsed => Ok(Decision::of(Event::Recovered { task: id, by })),
        state => Err(Refusal::TaskNotOpen { state }),
    }
}

/// The passing of time, as events.
pub(crate) fn lapse(team: &Team, now: WallTime) -> Decision {
    let over = team.live().filter(|(_, task)| task.lease().is_some_and(|lease| lease.expires <= now));
    let lapses = over.flat_map(|(id, task)| {
        [Event::Lapsed { task: id }, Event::FellSilent { member: team.assignee(task) }]
    });
    let overdue =
        team.reviews_due().filter(|(due, _)| *due <= now).map(|(_, member)| Event::FellSilent { member });
    Decision::default().then_all(lapses).then_all(overdue)
}

impl Task {
    pub fn lease(&self) -> Option<Lease> {
        self.hold.filter(|_| self.progress == TaskState::Running)?.lease
    }

    /// The lease, if this seat holds it and it has not run out.
    pub fn lease_of(&self, hand: Hand, now: WallTime) -> Option<Lease> {
        self.lease()
            .filter(|lease| now < lease.expires && self.hold.is_some_and(|hold| hold.seat == hand.seat))
    }

    /// Whether a result from this seat comes under a lease that it has lost.
    pub(super) fn is_late(&self, hand: Hand, lease: Option<u32>, now: WallTime) -> bool {
        let held = self.lease_of(hand, now).map(|held| held.number);
        match lease {
            Some(number) => {
                held != Some(number)
                    && self.holders.get((number as usize).wrapping_sub(1)) == Some(&hand.member)
            }
            None => {
                let free = self.progress == TaskState::Queued
                    || (self.progress == TaskState::Returned
                        && self.hold.is_some_and(|h| h.member == hand.member));
                hand.seat.is_some() && held.is_none() && !free && self.holders.contains(&hand.member)
            }
        }
    }
}

impl Team {
    pub fn next_lapse(&self) -> Option<WallTime> {
        self.live()
            .filter_map(|(_, task)| Some(task.lease()?.expires))
            .chain(self.reviews_due().map(|(due, _)| due))
            .min()
    }

    /// When each review that an agent has not picked up should go to someone else.
    fn reviews_due(&self) -> impl Iterator<Item = (WallTime, MemberId)> {
        let waiting = self.live().filter(|(_, task)| {
            task.state == TaskState::Queued && matches!(task.request.brief, Brief::Review { .. })
        });
        let due = waiting.map(|(_, task)| (WallTime(task.since.0 + REVIEW_PATIENCE_MS), self.assignee(task)));
        due.filter(|&(_, member)| self[member].nature == Nature::Agent && !self[member].silent)
    }

    pub fn heard_from(&mut self, member: MemberId) {
        self.members[member.index()].silent = false;
    }

    pub fn may_recover(&self, task: &Task, member: MemberId) -> bool {
        let open = task.request.assignee == Party::Anyone && self.takes_offers(member);
        open || self.owed_by(task) == Some(member)
    }

    pub fn takes_offers(&self, member: MemberId) -> bool {
        self.works(member) && self[member].presence == Presence::Active
    }

    /// Once a task has been recovered, a role's is its holder's again and a check stays its own.
    /// Anyone may do the rest.
    pub(super) fn reoffered(task: &Task) -> Party {
        if matches!(task.request.brief, Brief::Work { .. }) { Party::Anyone } else { task.request.assignee }
    }
}
