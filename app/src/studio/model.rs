//! Rows as shapes.

use std::collections::BTreeMap;

use atelier_api::{
    Activity, Destination, Mark, MemberId, Moment, Nature, Replica, Role, RowKey, Standing, Validity,
};
use atelier_scene::{
    Light, Sign,
    studio::{Body, Edge, End, Figure, Route, Slips, Stack, Station, Studio},
};
use leptos::prelude::Get;

use super::{
    boards::sign_of,
    cast::{Cast, Spot},
};
use crate::{
    client::Link,
    goal::{Room, Table},
};

pub fn studio(room: Room, cast: &Cast) -> Studio {
    let (selected, subject) = (room.selected(), room.subject());
    // With no stream we do not know who is working, so nobody is lit.
    let known = !matches!(room.link.get(), Link::Lost { .. });
    let slips: BTreeMap<MemberId, Slips> = room.rows.read(Table::Versions, |rows| {
        let in_play = rows.versions.iter().filter_map(|version| {
            let sign = sign_of(version.standing).filter(|sign| *sign != Sign::Square)?;
            Some((version.author, Slips { key: version.task?.0, versions: version.number, sign }))
        });
        // Of one author's, a disputed one comes last, and so is the one kept.
        let (disputed, others): (Vec<_>, Vec<_>) = in_play.partition(|(_, slips)| slips.is_disputed());
        others.into_iter().chain(disputed).collect()
    });
    let stations = room.rows.read(Table::Members, |rows| {
        let light = |id: &MemberId| match rows.member(*id).map(|member| member.activity) {
            Some(Activity::Working) if known => Light::On,
            Some(Activity::Working | Activity::Waiting) => Light::Standby,
            Some(Activity::Failed) => Light::Fault,
            _ => Light::Off,
        };
        let station = |Spot { slot, members, cluster, open }: &Spot| {
            let (member, alone) = (rows.member(members[0])?, cluster.is_none());
            Some(Station {
                slot: *slot,
                body: if alone {
                    Body::One(figure(member.nature, member.role), light(&member.id))
                } else {
                    Body::Cluster(members.iter().map(light).collect())
                },
                selected: alone && subject == Some(RowKey::Member(member.id)),
                raised: *open,
                slips: members
                    .iter()
                    .filter_map(|id| slips.get(id).copied())
                    .find(|slips| alone || (slips.is_disputed() && !open)),
            })
        };
        cast.spots.iter().filter_map(station).collect()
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
            rows.moments.iter().filter_map(|moment| Some((route(moment, cast)?, None))).collect();
        let delegations = rows.members.iter().flat_map(|from| {
            from.observed.iter().flat_map(|seen| &seen.delegated).map(|(to, _)| (from.id, *to))
        });
        edges.extend(
            delegations.filter_map(|(from, to)| Some((way(from, Destination::Member(to), cast)?, None))),
        );
        edges.extend(
            bright(rows, selected)
                .into_iter()
                .filter_map(|moment| Some((route(moment, cast)?, Some(sign(moment.mark))))),
        );
        edges.into_iter().map(|(route, sign)| Edge { route, sign }).collect()
    });
    Studio { stations, stack, edges }
}

/// The selected exchange, or else the current one with the newest open objections.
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
            // Many bright edges would say nothing, and the rest are on the Work scale.
            delivered().filter(is_open).rev().take(2).chain(delivered().next_back()).collect()
        }
    }
}

pub fn route(moment: &Moment, cast: &Cast) -> Option<Route> {
    way(moment.from, moment.to, cast)
}

fn way(from: MemberId, to: Destination, cast: &Cast) -> Option<Route> {
    let to = match to {
        Destination::Nowhere => return None,
        Destination::Member(id) => End::Slot(cast.slot_of(id)?),
        Destination::Conclusion => End::Stack,
    };
    // What stays within a cluster has no edge to cross.
    Some(Route { from: cast.slot_of(from)?, to }).filter(|route| route.to != End::Slot(route.from))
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
        Role::Contributor | Role::Assistant => Figure::Cube,
        Role::Scientist => Figure::Spire,
        Role::Planner => Figure::Tiles,
        Role::Lab => Figure::Flask,
        Role::Analyst => Figure::Bars,
        Role::Critic => Figure::Beacon,
        Role::Verifier => Figure::Gate,
    }
}
