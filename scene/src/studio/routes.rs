//! Edges as tracks: out from a station, along a lane, and in to another.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};

use super::{
    Arrangement, End, Plan, Route,
    plan::{LANE, LANE_CENTRE, LANE_CHAMFER, PITCH},
};
use crate::{
    models::SHEET,
    shapes::{chamfered, cut_corners},
};

const LANE_GAP: f32 = 12.0;
const PORT_GAP: f32 = 8.0;

/// Between the two stations at each side, where there is neither figure nor label.
const CORRIDOR_Y: f32 = 22.0;

impl Plan {
    /// The same line in both directions.
    pub(super) fn path(&self, route: Route) -> Vec<Vec2> {
        if matches!(route.to, End::Slot(to) if to < route.from) {
            return self.path(route.reversed()).into_iter().rev().collect();
        }
        let from = self.place(route.from);
        cut_corners(match (self.arrangement, route.to) {
            (Arrangement::Ring, End::Slot(to)) => {
                let (out, back) = (approach(from), approach(self.place(to)));
                let lane = around([&out, &back].map(|way| (way[way.len() - 1], way.len() == 1)));
                let outer = |way: Vec<Vec2>| if way.len() == 1 { vec![] } else { way };
                outer(out).into_iter().chain(lane).chain(outer(back).into_iter().rev()).collect()
            }
            (Arrangement::Ring, End::Stack) => {
                let way = approach(from);
                [&way[..], &into_the_stack(way[way.len() - 1])].concat()
            }
            (Arrangement::Chain, End::Slot(to)) => beside(from, self.place(to), to - route.from),
            (Arrangement::Chain, End::Stack) => vec![from, vec2(12.0, from.y), vec2(12.0, -10.0)],
        })
    }
}

/// From a station to where it can join the lanes. Those further out come in between the columns.
fn approach(place: Vec2) -> Vec<Vec2> {
    let column = (place.x / PITCH.x).round().abs();
    let gutter = (column - 0.5) * PITCH.x * if place.x < 0.0 { -1.0 } else { 1.0 };
    let beside_the_lanes =
        if column < 2.0 { place.y.abs() < 300.0 } else { column == 2.0 && place.y.abs() < LANE.y };
    match () {
        () if beside_the_lanes => vec![place],
        () if column < 2.0 => vec![place, vec2(gutter, place.y), vec2(gutter, 220.0 * place.y.signum())],
        () => vec![place, vec2(gutter, place.y), vec2(gutter, CORRIDOR_Y)],
    }
}

/// Neighbours take the outer lane and opposites the inner, so that few edges cross. Each end says
/// whether it is a station, which has a port for each lane.
fn around([(from, from_has_ports), (to, to_has_ports)]: [(Vec2, bool); 2]) -> Vec<Vec2> {
    let angle = |point: Vec2| (point - LANE_CENTRE).to_angle();
    let sweep = (angle(to) - angle(from) + 1.5 * TAU) % TAU - 0.5 * TAU;
    let lane = match sweep.abs().to_degrees() {
        ..85.0 => 2.0,
        ..140.0 => 1.0,
        _ => 0.0,
    };
    let half = LANE + lane * LANE_GAP;
    let cut = LANE_CHAMFER + 0.6 * lane * LANE_GAP;
    let turn = sweep.signum();
    let spur = |place: Vec2, towards: f32| {
        let offset = place - LANE_CENTRE;
        let in_a_row = offset.y.abs() > LANE.y;
        let outwards = if in_a_row { vec2(0.0, offset.y.signum()) } else { vec2(offset.x.signum(), 0.0) };
        let port = offset + outwards.perp() * towards * PORT_GAP * (lane + 0.75);
        let on_lane = match in_a_row {
            true => vec2(port.x, outwards.y * (half.y - (port.x.abs() - (half.x - cut)).max(0.0))),
            false => vec2(outwards.x * (half.x - (port.y.abs() - (half.y - cut)).max(0.0)), port.y),
        };
        [port + LANE_CENTRE, on_lane + LANE_CENTRE]
    };
    let ([start, joins], [end, leaves]) =
        (spur(from, turn * f32::from(from_has_ports)), spur(to, -turn * f32::from(to_has_ports)));
    let progress = |point: Vec2| (turn * (angle(point) - angle(joins))).rem_euclid(TAU);
    let mut corners = chamfered(half, cut).map(|corner| corner + LANE_CENTRE).to_vec();
    corners.retain(|&corner| progress(corner) < progress(leaves));
    corners.sort_by(|&a, &b| progress(a).total_cmp(&progress(b)));
    [start, joins].into_iter().chain(corners).chain([leaves, end]).collect()
}

fn into_the_stack(from: Vec2) -> Vec<Vec2> {
    let end = from.clamp(-SHEET + vec2(40.0, 0.0), SHEET - vec2(40.0, 0.0));
    match from.y.abs() > LANE.y {
        true if end.x == from.x => vec![from, end],
        true => vec![from, vec2(from.x, end.y * 1.3), vec2(end.x, end.y * 1.3), end],
        false => vec![from, vec2(SHEET.x * from.x.signum(), from.y)],
    }
}

/// A bracket to the left of a chain, wider for stations that are further apart.
fn beside(from: Vec2, to: Vec2, apart: usize) -> Vec<Vec2> {
    let lane = (apart.min(3) - 1) as f32;
    let (x, port) = (from.x - 44.0 - lane * 10.0, 11.0 - lane * 4.0);
    vec![from + vec2(0.0, port), vec2(x, from.y + port), vec2(x, to.y - port), to - vec2(0.0, port)]
}
