//! Rows as shapes.

use std::collections::BTreeMap;

use atelier_api::{
    Activity, Destination, Mark, MemberId, Moment, Nature, Replica, Role, RowKey, Standing, Validity,
};
use atelier_scene::{
    Light, Sign,
    studio::{Edge, End, Figure, Route, Stack, Station, Studio},
};
use leptos::prelude::Get;

use crate::{
    client::Link,
    goal::{Room, Table},
};

/// People alone spread out from the top, and not round one side first.
const SLOTS_FOR_PEOPLE: [usize; 6] = [0, 1, 5, 2, 4, 3];

/// Each member on show, with its slot, in the order of the slots.
pub fn seats(room: Room) -> Vec<(MemberId, usize)> {
    room.rows.read(Table::Tasks, |_| ());
    room.rows.read(Table::Members, |rows| {
        let (people, built_in): (Vec<_>, Vec<_>) =
            rows.members.iter().partition(|member| member.nature != Nature::BuiltIn);
        // An owner who only watches a campaign has a slot, but no station in it.
        let takes_part = |id: MemberId| {
            let works = rows.tasks.iter().any(|task| task.assignee == Some(id) || task.requester == id);
            built_in.is_empty()
                || id != people[0].id
                || id == rows.goal.lead
                || works
                || rows.moments.iter().any(|m| m.from == id && m.to != Destination::Nowhere)
        };
        let slot = |order: usize| {
            SLOTS_FOR_PEOPLE.get(order).copied().filter(|_| built_in.is_empty()).unwrap_or(order)
        };
        let all = built_in.iter().chain(&people).enumerate().map(|(order, member)| (member.id, slot(order)));
        let mut seats: Vec<_> = all.filter(|(id, _)| takes_part(*id)).collect();
        seats.sort_by_key(|(_, slot)| *slot);
        seats
    })
}

pub fn studio(room: Room, seats: &[(MemberId, usize)]) -> Studio {
    let (selected, subject) = (room.selected(), room.subject());
    // With no stream we do not know who is working, so nobody is lit.
    let known = !matches!(room.link.get(), Link::Lost { .. });
    let stations = room.rows.read(Table::Members, |rows| {
        let station = |&(id, slot): &(MemberId, usize)| {
            let member = rows.member(id)?;
            let light = match member.activity {
                Activity::Working if known => Light::On,
                Activity::Working | Activity::Waiting => Light::Standby,
                Activity::Idle => Light::Off,
                Activity::Failed => Light::Fault,
            };
            Some(Station {
                slot,
                figure: figure(member.nature, member.role),
                light,
                selected: subject == Some(RowKey::Member(id)),
            })
        };
        seats.iter().filter_map(station).collect()
    });
    let stack = room.rows.read(RowKey::Conclusion, |rows| Stack {
        sheets: rows.conclusion.as_ref().map_or(0, |conclusion| conclusion.number),
        in_doubt: rows
            .conclusion
            .iter()
            .flat_map(|conclusion| &conclusion.findings)
            .any(|f| f.validity != Validity::Holds),
        selected: selected == Some(RowKey::Conclusion),
    });
    let edges = room.rows.read(Table::Moments, |rows| {
        let mut edges: BTreeMap<Route, Option<Sign>> =
            rows.moments.iter().filter_map(|moment| Some((route(moment, seats)?, None))).collect();
        edges.extend(
            bright(rows, selected)
                .into_iter()
                .filter_map(|moment| Some((route(moment, seats)?, Some(sign(moment.mark))))),
        );
        edges.into_iter().map(|(route, sign)| Edge { route, sign }).collect()
    });
    Studio { stations, stack, edges }
}

/// The selected exchange, or else the current one with any open objection.
fn bright(rows: &Replica, selected: Option<RowKey>) -> Vec<&Moment> {
    let delivered = || rows.moments.iter().filter(|moment| moment.to != Destination::Nowhere);
    let story = || rows.conclusion.iter().flat_map(|conclusion| &conclusion.story).collect();
    match selected {
        Some(RowKey::Moment(id)) => rows.moment(id).into_iter().collect(),
        Some(RowKey::Conclusion) => story(),
        Some(RowKey::Member(id)) => delivered().rfind(|moment| moment.from == id).into_iter().collect(),
        Some(RowKey::Version(id)) => {
            let revises = rows
                .version(id)
                .and_then(|version| version.revises.as_ref())
                .map(|earlier| RowKey::Version(earlier.id));
            let prompted_it = |moment: &Moment| {
                Some(moment.subject) == revises && matches!(moment.mark, Mark::Objection | Mark::Failure)
            };
            delivered().filter(|moment| Some(moment.subject) == selected || prompted_it(moment)).collect()
        }
        Some(task) => delivered().filter(|moment| moment.subject == task).collect(),
        None if rows.goal.outcome.is_some() => story(),
        None => {
            let contested = rows.versions.iter().filter(|version| version.standing == Standing::Contested);
            let open: Vec<_> = contested
                .flat_map(|version| &version.objections)
                .filter(|objection| objection.withdrawal.is_none())
                .collect();
            let is_open = |moment: &&Moment| {
                moment.mark == Mark::Objection
                    && open.iter().any(|objection| moment.subject == RowKey::Version(objection.against.id))
            };
            delivered().filter(is_open).chain(delivered().next_back()).collect()
        }
    }
}

pub fn route(moment: &Moment, seats: &[(MemberId, usize)]) -> Option<Route> {
    let slot = |id| seats.iter().find(|(member, _)| *member == id).map(|(_, slot)| *slot);
    let to = match moment.to {
        Destination::Nowhere => return None,
        Destination::Member(id) => End::Slot(slot(id)?),
        Destination::Conclusion => End::Stack,
    };
    Some(Route { from: slot(moment.from)?, to })
}

pub fn sign(mark: Mark) -> Sign {
    match mark {
        Mark::Request => Sign::Triangle,
        Mark::Artifact => Sign::Diamond,
        Mark::Objection => Sign::Alarm,
        Mark::Acceptance => Sign::Tick,
        Mark::Adoption => Sign::Square,
        Mark::Failure => Sign::Cross,
        Mark::Step => Sign::Dot,
    }
}

fn figure(nature: Nature, role: Role) -> Figure {
    match role {
        Role::Contributor if nature == Nature::Person => Figure::Pawn,
        Role::Contributor => Figure::Cube,
        Role::Scientist => Figure::Spire,
        Role::Planner => Figure::Tiles,
        Role::Lab => Figure::Flask,
        Role::Analyst => Figure::Bars,
        Role::Critic => Figure::Beacon,
        Role::Verifier => Figure::Gate,
    }
}
