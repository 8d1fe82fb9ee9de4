//! Where stations and their labels go. Edges run inside the first ring and between columns, and so meet no label.

use glam::{Vec2, vec2};

use crate::{
    Angle, Camera, Range,
    labels::{self, Label},
    models::SHEET,
};

/// Half the size of the innermost lane.
pub(super) const LANE: Vec2 = vec2(216.0, 150.0);
pub(super) const LANE_CHAMFER: f32 = 46.0;

/// The lanes also go around the sheets beneath, so their centre is lower.
pub(super) const LANE_CENTRE: Vec2 = vec2(0.0, 13.0);

/// The distance between stations, beyond the first ring.
pub(super) const PITCH: Vec2 = vec2(170.0, 190.0);

const FIRST_RING: usize = 14;

const LABEL_HEIGHT_PX: f32 = 42.0;
const NARROWEST_LABEL_PX: f32 = 84.0;

/// In a chain, the height of a row. The styles size the host by the same figure.
const CHAIN_ROW: f32 = 72.0;
const CHAIN_FIGURE: f32 = 0.6;
const CHAIN_X: f32 = 88.0;

/// How far a figure reaches to the side of, above and below its place, at full size.
const REACH_X: f32 = 48.0;
const REACH_UP: f32 = 66.0;
const REACH_DOWN: f32 = 38.0;

const LARGEST_SCALE: f32 = 1.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrangement {
    Ring,
    /// One station under another, for a narrow screen. The stack is above it, off the canvas.
    Chain,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub arrangement: Arrangement,
    /// By slot.
    places: Vec<Vec2>,
}

/// Where a label attaches, in plan units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub at: Vec2,
    /// The side of that point on which the label lies.
    pub side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Above,
    Below,
    Right,
}

/// Every place in the ring's arrangement, from the stack outwards. The first six go round it in order.
fn lattice() -> impl Iterator<Item = Vec2> {
    let first = [
        (0, 0),
        (-2, 1),
        (-2, 2),
        (0, 3),
        (2, 2),
        (2, 1),
        (-1, 0),
        (1, 0),
        (-1, 3),
        (1, 3),
        (-2, 0),
        (2, 0),
        (-2, 3),
        (2, 3),
    ];
    let ring = |out: i32| {
        let cells = (0..=2 + out).flat_map(move |column| (-out..=3 + out).map(move |row| (column, row)));
        let rim = cells.filter(move |&(column, row)| column == 2 + out || row == -out || row == 3 + out);
        rim.flat_map(|(column, row)| [Some((-column, row)), (column > 0).then_some((column, row))]).flatten()
    };
    first.into_iter().chain((1..).flat_map(ring)).map(|(column, row)| {
        let y = match row {
            ..=0 => -236.0 + PITCH.y * row as f32,
            1 => -88.0,
            2 => 114.0,
            _ => 270.0 + PITCH.y * (row - 3) as f32,
        };
        vec2(PITCH.x * column as f32, y)
    })
}

/// `count` slots beside `slot`, outside the ring that the first `taken` reach. A greater count only adds to them.
pub fn slots_near(slot: usize, taken: usize, count: usize) -> Vec<usize> {
    let places: Vec<_> = lattice().take(taken + 16 * count + 200).collect();
    let reach = places[..taken.max(FIRST_RING)].iter().fold(Vec2::ZERO, |reach, at| reach.max(at.abs()));
    let side = Vec2::X * if places[slot].x < 0.0 { -1.0 } else { 1.0 };
    let edge = vec2(side.x * reach.x, places[slot].y);
    // Circles that touch the ring's edge, from the smallest up.
    let circle = |other: usize| (places[other] - edge).length_squared() / (places[other] - edge).dot(side);
    let mut free: Vec<_> =
        (taken..places.len()).filter(|&other| (places[other] - edge).dot(side) > 1.0).collect();
    free.sort_by_key(|&other| circle(other) as u64);
    free.truncate(count);
    free
}

impl Plan {
    pub fn new(arrangement: Arrangement, slots: usize) -> Self {
        let places = match arrangement {
            Arrangement::Ring => lattice().take(slots).collect(),
            Arrangement::Chain => {
                (0..slots).map(|row| vec2(CHAIN_X, CHAIN_ROW * (row as f32 + 0.75))).collect()
            }
        };
        Self { arrangement, places }
    }

    pub fn place(&self, slot: usize) -> Vec2 {
        self.places.get(slot).copied().unwrap_or_default()
    }

    /// Shows these slots and, if it is asked for, the first ring.
    pub fn fit(&self, slots: impl Iterator<Item = usize>, with_the_stack: bool, viewport: Vec2) -> Camera {
        if self.arrangement == Arrangement::Chain {
            return Camera { centre: viewport / 2.0, scale: 1.0, viewport, angle: Angle::STUDIO };
        }
        let ring = [vec2(-340.0, -236.0), vec2(340.0, 270.0)].into_iter().filter(|_| with_the_stack);
        let places = slots.map(|slot| self.place(slot)).chain(ring);
        let (low, high) = places.fold((Vec2::MAX, Vec2::MIN), |(low, high), at| (low.min(at), high.max(at)));
        let (low, high) = (low - vec2(82.0, 116.0), high + vec2(82.0, 88.0));
        let scale = (viewport / (high - low)).min_element().min(LARGEST_SCALE);
        Camera { centre: low.midpoint(high), scale, viewport, angle: Angle::STUDIO }
    }

    pub fn range(&self, slots: impl Iterator<Item = usize>, viewport: Vec2) -> Range {
        let whole = self.fit(slots, true, viewport);
        match self.arrangement {
            Arrangement::Chain => Range::within(whole, 1.0),
            Arrangement::Ring => {
                Range { slack_px: 160.0, ..Range::within(whole, (1.0 / whole.scale).max(1.0) * 1.5) }
            }
        }
    }

    pub(super) fn figure_size(&self) -> f32 {
        if self.arrangement == Arrangement::Chain { CHAIN_FIGURE } else { 1.0 }
    }

    pub fn label(&self, slot: usize) -> Anchor {
        let place = self.place(slot);
        let (offset, side) = match self.arrangement {
            Arrangement::Chain => (vec2(REACH_X * CHAIN_FIGURE + 12.0, -10.0), Side::Right),
            Arrangement::Ring if slot < FIRST_RING && place.y < -LANE.y => {
                (vec2(0.0, -REACH_UP), Side::Above)
            }
            Arrangement::Ring => (vec2(0.0, REACH_DOWN), Side::Below),
        };
        Anchor { at: place + offset, side }
    }

    /// Once stations are too close for two lines, a label is the name alone.
    pub fn label_size(scale: f32) -> Vec2 {
        let height = if scale < 0.66 { LABEL_HEIGHT_PX / 2.0 } else { LABEL_HEIGHT_PX };
        vec2(((PITCH.x - 14.0) * scale).max(NARROWEST_LABEL_PX), height)
    }

    /// Of these slots, in order of importance, those whose labels are near the view and cover no other.
    pub fn labelled(&self, slots: &[usize], camera: &Camera) -> Vec<usize> {
        if self.arrangement == Arrangement::Chain {
            return slots.into();
        }
        let size = Self::label_size(camera.scale);
        let label = |&slot: &usize| {
            let Anchor { at, side } = self.label(slot);
            let shift = if side == Side::Above { -size.y } else { size.y } / 2.0;
            Some(Label { middle: camera.screen_from_plan(at) + vec2(0.0, shift), size })
                .filter(|label| camera.is_near(label.middle))
        };
        let sheet = Label { middle: camera.screen_from_plan(Vec2::ZERO), size: 2.0 * SHEET * camera.scale };
        let kept = labels::apart(slots.iter().map(label), vec![sheet]);
        slots.iter().zip(kept).filter_map(|(&slot, label)| label.map(|_| slot)).collect()
    }

    pub fn sheet_width_px(scale: f32) -> f32 {
        2.0 * SHEET.x * scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::studio::{End, Route};

    #[test]
    fn stations_keep_their_places_as_others_join_and_share_none() {
        let (few, many) = (Plan::new(Arrangement::Ring, 14), Plan::new(Arrangement::Ring, 1_000));
        assert_eq!(few.places, many.places[..14]);
        assert!((0..1_000).all(|slot| !many.places[..slot].contains(&many.places[slot])));
    }

    #[test]
    fn no_edge_crosses_a_label_or_the_sheet() {
        let plan = Plan::new(Arrangement::Ring, 70);
        let label = |slot| {
            let Anchor { at, side } = plan.label(slot);
            (at + vec2(0.0, if side == Side::Above { -22.0 } else { 22.0 }), Plan::label_size(1.0) / 2.0)
        };
        let boxes: Vec<_> = (0..70).map(label).chain([(Vec2::ZERO, SHEET)]).collect();
        for (from, to) in (0..70).flat_map(|from| {
            (0..from).filter(move |to| from < 14 || (from + to) % 3 == 0).map(move |to| (from, to))
        }) {
            for leg in plan.path(Route { from, to: End::Slot(to) }).windows(2) {
                let mut points = (0..=20).map(|step| leg[0].lerp(leg[1], step as f32 / 20.0));
                let crosses = |point: Vec2| {
                    boxes.iter().any(|(centre, half)| (point - *centre).abs().cmplt(*half).all())
                };
                assert!(!points.any(crosses), "from {from} to {to}");
            }
        }
    }
}
