//! A station: a plinth, and on it a figure that is known by its silhouette.

use std::f32::consts::FRAC_PI_4;

use glam::{Vec2, Vec3, vec2};

use super::{Figure, Plan, Station};
use crate::{
    Drawing, Palette,
    camera::world_from_plan,
    drawing::Stroke,
    shapes::{Part, block, polygon, turned},
};

const PLINTH_RADIUS: f32 = 44.0;
const PLINTH_HEIGHT: f32 = 13.0;

/// Blocks are turned this far, to show two of their sides.
const YAW_RAD: f32 = 0.5;

/// Measured from the top of the plinth.
fn parts(figure: Figure) -> Vec<Part> {
    match figure {
        Figure::Spire => vec![
            turned(6, [27.0, 25.0], [0.0, 8.0]),
            turned(6, [18.0, 14.0], [8.0, 52.0]),
            turned(6, [14.0, 0.1], [52.0, 80.0]),
        ],
        Figure::Tiles => {
            let heights = [7.0, 13.0, 18.0, 13.0, 25.0, 33.0, 18.0, 33.0, 46.0];
            let at = |index: usize| vec2((index % 3) as f32 - 1.0, (index / 3) as f32 - 1.0) * 15.5;
            (0..9).map(|index| block(at(index), Vec2::splat(6.0), [0.0, heights[index]], FRAC_PI_4)).collect()
        }
        Figure::Flask => vec![
            turned(8, [27.0, 8.0], [0.0, 48.0]),
            turned(8, [8.0, 8.0], [48.0, 68.0]),
            turned(8, [11.0, 11.0], [68.0, 72.0]),
        ],
        Figure::Bars => [(-19.0, 22.0), (0.0, 40.0), (19.0, 60.0)]
            .map(|(x, height)| block(vec2(x, 0.0), vec2(7.0, 9.0), [0.0, height], YAW_RAD))
            .into(),
        Figure::Beacon => vec![
            block(Vec2::ZERO, Vec2::splat(6.5), [0.0, 13.0], FRAC_PI_4),
            Part { taper: 2.1, ..block(Vec2::ZERO, Vec2::splat(5.0), [30.0, 76.0], FRAC_PI_4) },
        ],
        Figure::Gate => vec![
            block(vec2(-19.0, 0.0), Vec2::splat(5.5), [0.0, 50.0], YAW_RAD),
            block(vec2(19.0, 0.0), Vec2::splat(5.5), [0.0, 50.0], YAW_RAD),
            block(Vec2::ZERO, vec2(29.0, 7.0), [50.0, 61.0], YAW_RAD),
        ],
        Figure::Cube => vec![
            block(Vec2::ZERO, Vec2::splat(17.0), [0.0, 12.0], FRAC_PI_4),
            block(Vec2::ZERO, Vec2::splat(17.0), [17.0, 29.0], FRAC_PI_4),
            block(Vec2::ZERO, Vec2::splat(11.0), [36.0, 58.0], FRAC_PI_4),
        ],
        Figure::Pawn => vec![
            turned(8, [22.0, 11.0], [0.0, 38.0]),
            turned(8, [6.0, 13.0], [44.0, 52.0]),
            turned(8, [13.0, 13.0], [52.0, 62.0]),
            turned(8, [13.0, 6.0], [62.0, 70.0]),
        ],
    }
}

pub(super) fn draw(station: &Station, plan: &Plan, palette: &Palette, drawing: &mut Drawing) {
    let (place, size) = (world_from_plan(plan.place(station.slot)), plan.figure_size());
    let (plinth, figure) = palette.finishes(station.light);
    let base = turned(6, [PLINTH_RADIUS, PLINTH_RADIUS - 2.0], [-PLINTH_HEIGHT, 0.0]);
    let parts = parts(station.figure).into_iter().map(|part| (part, figure));
    let origin = place + Vec3::Z * PLINTH_HEIGHT * size;
    drawing.solids.extend(
        [(base, plinth)].into_iter().chain(parts).map(|(part, finish)| part.solid(origin, size, finish)),
    );
    if station.selected {
        let ring: Vec<Vec3> =
            polygon(6, (PLINTH_RADIUS + 9.0) * size).into_iter().map(|at| place + at.extend(0.0)).collect();
        drawing.lines.extend(Stroke::solid(1.5, palette.text).around(&ring));
    }
}
