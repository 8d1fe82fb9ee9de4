//! Fitting the floor to its viewport, and placing labels where they cover nothing that moves.

use glam::{Vec2, vec2};

use super::{
    Bench, Lab, Patch, WALL_HEIGHT,
    machines::{BENCH_HEIGHT, MACHINE_HEIGHT, ROBOT_HEIGHT},
    world,
};
use crate::{Angle, Camera, Label, labels};

const GAP_PX: f32 = 4.0;
const MARGIN_PX: f32 = 10.0;

impl Lab {
    /// With room for labels of this size.
    pub fn fit(&self, angle: Angle, viewport: Vec2, label: Vec2) -> Camera {
        let floor = Patch { at: self.size / 2.0, size: self.size, turn_deg: 0.0 };
        let tops =
            self.walls.iter().flat_map(Patch::corners).map(|corner| corner + world(Vec2::ZERO, WALL_HEIGHT));
        let room: Vec<_> = floor.corners().into_iter().chain(tops).collect();
        let mut camera = Camera { centre: Vec2::ZERO, scale: 0.5, viewport, angle };
        // Labels keep their size as the floor is scaled, so the fit is approached in steps.
        for _ in 0..6 {
            let labels = self.benches.iter().map(|bench| bench.label(&camera, label));
            let corners =
                labels.flat_map(|label| [label.middle - label.size / 2.0, label.middle + label.size / 2.0]);
            let points = room.iter().map(|&corner| camera.screen_from_world(corner)).chain(corners);
            let (low, high) =
                points.fold((Vec2::MAX, Vec2::MIN), |(low, high), at| (low.min(at), high.max(at)));
            camera.centre = camera.plan_from_screen(low.midpoint(high));
            camera.scale *= ((viewport - 2.0 * MARGIN_PX) / (high - low)).min_element().max(0.1);
        }
        camera
    }

    /// For each bench. None where it would lie on another label or on a rover.
    pub fn labels(&self, camera: &Camera, size: Vec2, time: u64) -> Vec<Option<Label>> {
        let rover_px = camera.scale * super::UNITS_PER_METRE * 0.48;
        let rovers = self
            .rovers
            .iter()
            .map(|rover| camera.screen_from_world(world(rover.pose(time).0, ROBOT_HEIGHT / 2.0)));
        let taken = rovers.map(|middle| Label { middle, size: Vec2::splat(rover_px) }).collect();
        labels::apart(self.benches.iter().map(|bench| Some(bench.label(camera, size))), taken)
    }

    pub fn zone_middles(&self, camera: &Camera) -> Vec<Vec2> {
        self.zones.iter().map(|zone| camera.screen_from_world(world(zone.at, 0.0))).collect()
    }
}

impl Bench {
    /// Behind the bench, away from where robots come.
    fn label(&self, camera: &Camera, size: Vec2) -> Label {
        let height = BENCH_HEIGHT + MACHINE_HEIGHT;
        let [middle, back] = [0.0, 0.62]
            .map(|y| camera.screen_from_world(self.patch.point(vec2(0.0, y * self.patch.size.y), height)));
        let away = (back - middle).normalize_or(Vec2::NEG_Y);
        let (outwards, size) = match camera.angle == Angle::PLAN {
            // Benches along a wall stand side by side, so each label keeps to its own stretch.
            true if away.y.abs() > 0.7 => (
                away,
                size.min(vec2(self.patch.size.x * 1.3 * super::UNITS_PER_METRE * camera.scale, size.y)),
            ),
            true => (away, size),
            false => (vec2(away.x * 0.8, -1.0), size),
        };
        Label { middle: back + outwards * (size / 2.0 + GAP_PX), size }
    }
}
