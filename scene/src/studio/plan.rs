//! Where stations and their labels go. Labels face outwards and edges run inside, so they never meet.

use glam::{Vec2, vec2};

use crate::Angle;
use crate::Camera;

/// Half the size of the top sheet, which is centred on the plan's origin.
pub(super) const SHEET: Vec2 = vec2(184.0, 106.0);

/// The innermost lane's half height, and its least half width.
pub(super) const LANE: Vec2 = vec2(216.0, 150.0);
pub(super) const LANE_CHAMFER: f32 = 46.0;

/// The lanes also go around the sheets beneath, so their centre is lower.
pub(super) const LANE_CENTRE: Vec2 = vec2(0.0, 13.0);

/// The distance between stations along the top and bottom rows.
const PITCH: f32 = 170.0;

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
    pub camera: Camera,
    /// Half the width of the innermost lane.
    pub(super) lane_x: f32,
    /// The slots in use, in order.
    slots: Vec<usize>,
}

/// Where a label attaches, in the viewport's CSS pixels.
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

impl Plan {
    pub fn new(arrangement: Arrangement, mut slots: Vec<usize>, viewport: Vec2) -> Self {
        slots.sort_unstable();
        let columns = slots.last().map_or(0, |last| last.saturating_sub(2) / 4);
        let lane_x = LANE.x.max(PITCH * columns as f32 + LANE_CHAMFER);
        let camera = match arrangement {
            Arrangement::Ring => {
                let size = vec2(2.0 * (lane_x + 200.0), 724.0);
                Camera {
                    angle: Angle::STUDIO,
                    centre: vec2(0.0, 0.0),
                    scale: (viewport / size).min_element().min(LARGEST_SCALE),
                    viewport,
                }
            }
            Arrangement::Chain => {
                Camera { centre: viewport / 2.0, scale: 1.0, viewport, angle: Angle::STUDIO }
            }
        };
        Self { arrangement, camera, lane_x, slots }
    }

    /// The first six go round the stack in order. Later ones fill the top and bottom rows outwards.
    pub(super) fn place(&self, slot: usize) -> Vec2 {
        if self.arrangement == Arrangement::Chain {
            let row = self.slots.partition_point(|&other| other < slot);
            return vec2(CHAIN_X, CHAIN_ROW * (row as f32 + 1.15));
        }
        let (side, top, bottom) = (self.lane_x + 122.0, -236.0, 270.0);
        let ring = [
            vec2(0.0, top),
            vec2(-side, -88.0),
            vec2(-side, 114.0),
            vec2(0.0, bottom),
            vec2(side, 114.0),
            vec2(side, -88.0),
        ];
        ring.get(slot).copied().unwrap_or_else(|| {
            let (column, corner) = ((slot - 2) / 4, (slot - 2) % 4);
            vec2(
                PITCH * column as f32 * if corner % 2 == 0 { -1.0 } else { 1.0 },
                if corner < 2 { top } else { bottom },
            )
        })
    }

    pub(super) fn figure_size(&self) -> f32 {
        if self.arrangement == Arrangement::Chain { CHAIN_FIGURE } else { 1.0 }
    }

    pub(super) fn covers(&self, slot: usize, point: Vec2) -> bool {
        let offset = (point - self.place(slot)) / self.figure_size();
        offset.x.abs() <= REACH_X && (-REACH_UP..=REACH_DOWN).contains(&offset.y)
    }

    pub fn label(&self, slot: usize) -> Anchor {
        let place = self.place(slot);
        let (offset, side) = match self.arrangement {
            Arrangement::Chain => (vec2(REACH_X * CHAIN_FIGURE + 12.0, -10.0), Side::Right),
            Arrangement::Ring if place.y < -LANE.y => (vec2(0.0, -REACH_UP), Side::Above),
            Arrangement::Ring => (vec2(0.0, REACH_DOWN), Side::Below),
        };
        Anchor { at: self.camera.screen_from_plan(place + offset), side }
    }

    /// The size of the top sheet, which is always in the middle of the viewport.
    pub fn sheet_size(&self) -> Vec2 {
        2.0 * SHEET * self.camera.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::studio::{End, Route};

    fn ring(count: usize) -> Plan {
        Plan::new(Arrangement::Ring, (0..count).collect(), vec2(832.0, 724.0))
    }

    #[test]
    fn stations_keep_their_places_as_others_join() {
        for slot in 0..3 {
            assert_eq!(ring(3).place(slot), ring(10).place(slot));
        }
    }

    #[test]
    fn no_edge_crosses_a_label_or_the_sheet() {
        for plan in [ring(6), ring(10), ring(23)] {
            let label = |&slot: &usize| {
                let Anchor { at, side } = plan.label(slot);
                (
                    plan.camera.plan_from_screen(at)
                        + vec2(0.0, if side == Side::Above { -22.0 } else { 22.0 }),
                    vec2(78.0, 21.0),
                )
            };
            let boxes: Vec<_> = plan.slots.iter().map(label).chain([(Vec2::ZERO, SHEET)]).collect();
            for (from, to) in plan.slots.iter().flat_map(|&from| (0..from).map(move |to| (from, to))) {
                for leg in plan.path(Route { from, to: End::Slot(to) }).windows(2) {
                    let mut points = (0..=50).map(|step| leg[0].lerp(leg[1], step as f32 / 50.0));
                    let crosses = |point: Vec2| {
                        boxes.iter().any(|(centre, half)| (point - *centre).abs().cmplt(*half).all())
                    };
                    assert!(!points.any(crosses), "from {from} to {to}");
                }
            }
        }
    }
}
