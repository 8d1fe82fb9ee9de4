//! What telemetry says of members. It shows activity, and no rule about work reads it.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use atelier_api::{
    Deed, Exchange, Glimpse, Liveness, MemberId, Nature, Observed, Role, RowKey, Sighting, WallTime,
    agent_key,
};
use serde::{Deserialize, Serialize};

use crate::{
    Changes, Goal, Refusal,
    decision::{Decided, Decision},
    team,
};

/// Further names share one member.
const MOST_OBSERVED: usize = 200;
const THE_REST: &str = "Other agents";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watched {
    pub members: BTreeMap<MemberId, Observed>,
    /// Those known only from another's run, until their own word comes.
    presumed: BTreeSet<MemberId>,
    /// How far the goal's stored observations have been folded in.
    through: u64,
}

/// Each is refused unless the goal has got exactly to `follows`, so that nothing is counted twice.
#[derive(Clone, Debug)]
pub enum Report {
    Exchange { follows: u64, exchange: Exchange },
    Sightings { follows: u64, through: u64, sightings: Vec<Sighting> },
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Exchanged {
        deed: Deed,
        from: MemberId,
        to: Option<MemberId>,
        glimpse: Glimpse,
    },
    /// Its tally and delegations are what has been added.
    Sighted {
        member: MemberId,
        news: Observed,
    },
    Folded {
        through: u64,
    },
    FellSilent {
        member: MemberId,
    },
}

pub(crate) fn receive(goal: &Goal, report: Report, now: WallTime) -> Decided {
    let (Report::Exchange { follows, .. } | Report::Sightings { follows, .. }) = report;
    if follows != goal.watched.through {
        return Err(Refusal::NotNow("Those observations have been folded in already."));
    }
    let mut roll = Roll::of(goal);
    let events = match report {
        Report::Exchange { exchange: Exchange { deed, from, to, glimpse }, .. } => {
            let (from, to) = (roll.member(&from), to.map(|to| roll.member(&to)));
            vec![Event::Exchanged { deed, from, to, glimpse }]
        }
        Report::Sightings { through, sightings, .. } => {
            let mut merged = BTreeMap::<MemberId, Observed>::new();
            let members: Vec<_> = sightings.iter().map(|sighting| roll.member(&sighting.name)).collect();
            for (member, Sighting { mut last, model, added, delegated, .. }) in
                members.into_iter().zip(sightings)
            {
                if silent_at(&last).is_some_and(|silent| silent <= now) {
                    last.status = Liveness::NotHeardFrom;
                }
                let delegated = delegated.iter().map(|(to, times)| (roll.member(to), *times)).collect();
                add(merged.entry(member).or_default(), &Observed { last, model, tally: added, delegated });
            }
            let sighted = merged.into_iter().map(|(member, news)| Event::Sighted { member, news });
            sighted.chain([Event::Folded { through }]).collect()
        }
    };
    Ok(Decision::default().then_all(roll.joined).then_all(events))
}

pub(crate) fn lapse(watched: &Watched, now: WallTime) -> Decision {
    let silent =
        watched.members.iter().filter(|(_, seen)| silent_at(&seen.last).is_some_and(|silent| silent <= now));
    Decision::default().then_all(silent.map(|(&member, _)| Event::FellSilent { member }))
}

fn silent_at(last: &Glimpse) -> Option<WallTime> {
    Some(WallTime(last.held_at.unwrap_or(last.at).0 + last.status.lasts_ms()?))
}

fn add(known: &mut Observed, news: &Observed) {
    if news.last.at >= known.last.at {
        known.last = news.last.clone();
        known.model = news.model.clone().or(known.model.take());
    }
    known.tally += news.tally;
    for &(to, times) in &news.delegated {
        match known.delegated.binary_search_by_key(&to, |(to, _)| *to) {
            Ok(place) => known.delegated[place].1 += times,
            Err(place) => known.delegated.insert(place, (to, times)),
        }
    }
    known.delegated.retain(|(_, times)| *times != 0);
}

/// Finds the member for each name, and adds those that are new.
struct Roll {
    /// None for a person, or for anything that the server runs. Telemetry never speaks for them.
    by_key: BTreeMap<String, Option<MemberId>>,
    members: usize,
    observed: usize,
    joined: Vec<team::Event>,
}

impl Roll {
    fn of(Goal { team, watched, .. }: &Goal) -> Self {
        let entry = |id: MemberId| {
            (
                agent_key(&team[id].name),
                matches!(team[id].nature, Nature::Agent | Nature::Observed).then_some(id),
            )
        };
        let observed = team.members.iter().filter(|member| member.nature == Nature::Observed).count();
        let by_key = team.member_ids().map(entry).collect();
        Self {
            by_key,
            members: team.members.len(),
            observed: observed.max(watched.members.len()),
            joined: vec![],
        }
    }

    fn member(&mut self, name: &str) -> MemberId {
        match self.by_key.get(&agent_key(name)) {
            Some(&Some(member)) => member,
            Some(None) => self.member(&format!("{name} (observed)")),
            None if self.observed + self.joined.len() >= MOST_OBSERVED
                && name.trim_end_matches(" (observed)") != THE_REST =>
            {
                self.member(THE_REST)
            }
            None => {
                let member = MemberId::after(self.members + self.joined.len());
                self.by_key.insert(agent_key(name), Some(member));
                let (nature, role) = (Nature::Observed, Role::Contributor);
                self.joined.push(team::Event::Joined { name: name.into(), nature, role, judges: false });
                member
            }
        }
    }
}

impl Watched {
    pub fn next_lapse(&self) -> Option<WallTime> {
        self.members.values().filter_map(|seen| silent_at(&seen.last)).min()
    }

    pub fn apply(&mut self, event: &Event, changes: &mut Changes) {
        if let &Event::Exchanged {
            deed: deed @ (Deed::Delegated | Deed::HandedOver), from, ref glimpse, ..
        } = event
            && let Entry::Vacant(place) = self.members.entry(from)
        {
            let status = if deed == Deed::Delegated { Liveness::Working } else { Liveness::Idle };
            place.insert(Observed { last: Glimpse { status, ..glimpse.clone() }, ..Default::default() });
            self.presumed.insert(from);
            changes.touch(RowKey::Member(from));
        }
        let mut edit = |member: MemberId, change: &dyn Fn(&mut Observed)| {
            if self.presumed.remove(&member) && !matches!(event, Event::FellSilent { .. }) {
                self.members.remove(&member);
            }
            change(self.members.entry(member).or_default());
            changes.touch(RowKey::Member(member));
        };
        match event {
            Event::Exchanged { deed, from, to, glimpse } => {
                let about =
                    to.filter(|_| matches!(deed, Deed::Delegated | Deed::HandedOver)).unwrap_or(*from);
                edit(about, &|known| add(known, &Observed { last: glimpse.clone(), ..Default::default() }));
            }
            Event::Sighted { member, news } => edit(*member, &|known| add(known, news)),
            Event::FellSilent { member } => {
                edit(*member, &|known| known.last.status = Liveness::NotHeardFrom)
            }
            Event::Folded { through } => self.through = *through,
        }
    }
}

impl Goal {
    pub fn observed_through(&self) -> u64 {
        self.watched.through
    }

    /// Whether its only work is that of observed agents.
    pub(crate) fn is_watching(&self) -> bool {
        let awaits_telemetry = self.access.ingests_made > 0
            && self.team.members[1..].iter().all(|member| member.nature == Nature::Link);
        (awaits_telemetry || !self.watched.members.is_empty())
            && self.course.campaign().is_none()
            && self.team.tasks.len() <= 1
    }
}
