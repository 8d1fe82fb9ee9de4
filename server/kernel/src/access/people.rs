//! What invited people may do, and links for those who only look on.

use atelier_api::{Digest, MemberId, Nature, Rank, Role, SeatId, Share, Sight, WallTime, command::SetRank};

use super::{
    Event, Seat,
    joining::{DAY_MS, grant},
    terms_digest,
};
use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    limits, team,
};

const SHARE_DAYS: u16 = 30;

pub(crate) fn set_rank(Goal { team, .. }: &Goal, by: MemberId, SetRank { member, rank }: SetRank) -> Decided {
    team::owner_only(by)?;
    let has_work =
        || team.live().any(|(_, task)| [team.assignee(task), team.requester(task)].contains(&member));
    match team.member(member)?.rank {
        None => Err(Refusal::NotNow("Only an invited person is an operator, a reviewer or a viewer.")),
        Some(now) if now == rank || !team[member].presence.is_in() => {
            Err(Refusal::NotNow("That would change nothing."))
        }
        Some(_) if rank == Rank::Viewer && (member == team.lead() || has_work()) => {
            Err(Refusal::NotNow("They lead or have open work. Kick them, and invite them again as a viewer."))
        }
        Some(_) => Ok(Decision::of(team::Event::Ranked { member, rank })),
    }
}

/// A link is a member of its own, with one seat that permits nothing. So it expires, and is revoked, as any grant is.
pub(crate) fn share(goal: &Goal, token: Digest, Share { days }: Share, now: WallTime) -> Decided {
    let (team, days) = (&goal.team, days.unwrap_or(SHARE_DAYS));
    if !(1..=365).contains(&days) {
        return Err(Refusal::invalid("A share link lasts from 1 to 365 days.", "Choose one of those."));
    }
    limits::at_most("members and share links", team.members.len() + 1, limits::MEMBERS)?;
    let number = team.members.iter().filter(|member| member.nature == Nature::Link).count() + 1;
    let (member, grant_ms) = (MemberId::after(team.members.len()), u64::from(days) * DAY_MS);
    let (name, agreed) = (format!("Share link {number}"), terms_digest(&goal.terms()));
    let seat = Seat {
        member,
        key: None,
        may: [].into(),
        agreed,
        grant_ms,
        renewable_until: None,
        revoked: false,
        last_act: now,
    };
    Ok(Decision::of(team::Event::Joined {
        name,
        nature: Nature::Link,
        role: Role::Contributor,
        judges: false,
    })
    .then(Event::Seated(seat))
    .then(grant(goal, SeatId::after(goal.access.seats.len()), token, WallTime(now.0 + grant_ms))?))
}

impl Goal {
    pub fn sight(&self, audience: MemberId) -> Sight {
        match self.team.member(audience).map(|member| (member.nature, member.rank)) {
            Ok((Nature::Link, _)) | Err(_) => Sight::Link,
            Ok((_, Some(Rank::Viewer))) => Sight::Viewer,
            Ok(_) => Sight::Member,
        }
    }
}
