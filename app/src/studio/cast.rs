//! Who stands where. From a dozen members on, each subteam is one cluster, and one of those may be open.

use std::collections::BTreeMap;

use atelier_api::{Activity, Destination, MemberId, MemberRow, Nature, Replica, Role};
use atelier_scene::studio::{Arrangement, slots_near};

/// People alone spread out from the top, and not round one side first.
const SLOTS_FOR_PEOPLE: [usize; 6] = [0, 1, 5, 2, 4, 3];

const CLUSTER_FROM: usize = 12;

/// More members than this with no subteam become a cluster too.
const MOST_UNGROUPED: usize = 30;
const UNGROUPED: &str = "No subteam";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cast {
    /// Each cluster is followed by its members, if it is open.
    pub spots: Vec<Spot>,
    /// Of the open cluster's members.
    pub left_out: usize,
    slots: BTreeMap<MemberId, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub slot: usize,
    /// One, or a cluster's. A cluster goes by its first.
    pub members: Vec<MemberId>,
    /// A cluster's name.
    pub cluster: Option<String>,
    /// Whether it is, or is in, the open cluster.
    pub open: bool,
}

impl Cast {
    /// `within` names any member of the cluster to open.
    pub fn of(rows: &Replica, arrangement: Arrangement, within: Option<MemberId>) -> Self {
        let mut units = units(rows);
        let has_built_ins = rows.members.iter().any(|member| member.nature == Nature::BuiltIn);
        for (order, unit) in units.iter_mut().enumerate() {
            unit.slot = SLOTS_FOR_PEOPLE.get(order).copied().filter(|_| !has_built_ins).unwrap_or(order);
        }
        let first_free = units.len().max(SLOTS_FOR_PEOPLE.len());
        // An owner who only watches a campaign has a slot, but no station in it.
        let owner = rows
            .members
            .first()
            .map(|owner| owner.id)
            .filter(|&owner| has_built_ins && !takes_part(rows, owner));
        units.retain(|unit| unit.cluster.is_some() || Some(unit.members[0]) != owner);
        units.sort_by_key(|unit| unit.slot);

        let mut cast = Self::default();
        for unit in units {
            let open = unit.cluster.is_some() && within.is_some_and(|member| unit.members.contains(&member));
            let mut shown = if open { unit.members.clone() } else { vec![] };
            let most = if arrangement == Arrangement::Chain { 20 } else { 200 };
            if shown.len() > most {
                let failed = |id| rows.member(id).is_some_and(|member| member.activity == Activity::Failed);
                shown.sort_by_key(|&id| (Some(id) != within, !failed(id), id));
                cast.left_out = shown.drain(most..).count();
                shown.sort();
            }
            let slots = if open { slots_near(unit.slot, first_free, shown.len()) } else { vec![] };
            cast.spots.push(Spot { open, ..unit });
            cast.spots.extend(shown.into_iter().zip(slots).map(|(id, slot)| Spot {
                slot,
                members: vec![id],
                cluster: None,
                open,
            }));
        }
        for (row, spot) in cast.spots.iter_mut().enumerate() {
            if arrangement == Arrangement::Chain {
                spot.slot = row;
            }
            cast.slots.extend(spot.members.iter().map(|&member| (member, spot.slot)));
        }
        cast
    }

    /// Its own or, if it has none, its cluster's.
    pub fn slot_of(&self, member: MemberId) -> Option<usize> {
        self.slots.get(&member).copied()
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.spots.iter().map(|spot| spot.slot)
    }
}

/// Built-in members first, and then in the order in which they joined. The Assistant does no teamwork.
fn units(rows: &Replica) -> Vec<Spot> {
    let (built_in, others): (Vec<_>, Vec<_>) = rows
        .members
        .iter()
        .filter(|member| member.role != Role::Assistant)
        .partition(|member| member.nature == Nature::BuiltIn);
    let stands_alone = |member: &MemberRow| {
        rows.members.len() < CLUSTER_FROM || member.id == rows.goal.lead || member.id == others[0].id
    };
    let crowded = others.iter().filter(|member| member.team.is_none()).count() > MOST_UNGROUPED;
    let (mut units, mut clusters) = (Vec::<Spot>::new(), BTreeMap::new());
    for member in built_in.iter().chain(&others) {
        let team =
            member.team.as_deref().or((crowded && member.nature != Nature::BuiltIn).then_some(UNGROUPED));
        let cluster = team.filter(|_| !stands_alone(member));
        let index = cluster.map_or(units.len(), |name| *clusters.entry(name).or_insert(units.len()));
        match units.get_mut(index) {
            Some(unit) => unit.members.push(member.id),
            None => units.push(Spot {
                slot: 0,
                members: vec![member.id],
                cluster: cluster.map(Into::into),
                open: false,
            }),
        }
    }
    units
}

fn takes_part(rows: &Replica, member: MemberId) -> bool {
    member == rows.goal.lead
        || rows.tasks.iter().any(|task| task.assignee == Some(member) || task.requester == member)
        || rows.moments.iter().any(|moment| moment.from == member && moment.to != Destination::Nowhere)
}
