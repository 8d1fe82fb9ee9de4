//! A station: a plinth, and on it a figure that is known by its silhouette.

use std::f32::consts::{FRAC_PI_4, TAU};

use glam::{Vec2, Vec3, vec2};

use super::{Figure, Light, Plan, Station};
use crate::{
    Colour, Drawing, Palette,
    camera::world_from_plan,
    drawing::{Finish, Solid, Stroke},
};

const PLINTH_RADIUS: f32 = 44.0;
const PLINTH_HEIGHT: f32 = 13.0;

/// Blocks are turned this far, to show two of their sides.
const YAW_RAD: f32 = 0.5;

/// A prism, measured from the top of the plinth.
struct Part {
    at: Vec2,
    outline: Vec<Vec2>,
    heights: [f32; 2],
    taper: f32,
}

fn polygon(sides: usize, radius: f32) -> Vec<Vec2> {
    (0..sides).map(|corner| Vec2::from_angle(TAU * corner as f32 / sides as f32) * radius).collect()
}

fn turned(sides: usize, [below, above]: [f32; 2], heights: [f32; 2]) -> Part {
    Part { at: Vec2::ZERO, outline: polygon(sides, below), heights, taper: above / below }
}

fn block(at: Vec2, half: Vec2, heights: [f32; 2], yaw_rad: f32) -> Part {
    let turn = Vec2::from_angle(yaw_rad);
    let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
    Part {
        at: turn.rotate(at),
        outline: corners.map(|corner| turn.rotate(corner * half)).into(),
        heights,
        taper: 1.0,
    }
}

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
    let (plinth, figure) = finishes(station.light, palette);
    let base = turned(6, [PLINTH_RADIUS, PLINTH_RADIUS - 2.0], [-PLINTH_HEIGHT, 0.0]);
    let parts = parts(station.figure).into_iter().map(|part| (part, figure));
    for (Part { at, outline, heights: [low, high], taper }, finish) in
        [(base, plinth)].into_iter().chain(parts)
    {
        let outline: Vec<Vec2> = outline.into_iter().map(|corner| corner * size).collect();
        let base = place + at.extend(low + PLINTH_HEIGHT) * size;
        drawing.solids.push(Solid::new(base, &outline, (high - low) * size, taper, finish));
    }
    if station.selected {
        let ring: Vec<Vec3> =
            polygon(6, (PLINTH_RADIUS + 9.0) * size).into_iter().map(|at| place + at.extend(0.0)).collect();
        drawing.lines.extend(Stroke::solid(1.5, palette.text).around(&ring));
    }
}

/// Of the plinth, and of the figure.
fn finishes(light: Light, palette: &Palette) -> (Finish, Finish) {
    let steel = palette.line.towards(palette.active, 0.1);
    let finish = |top: Colour, edge| Finish {
        top,
        lit: top.towards(palette.field, 0.25),
        shaded: top.towards(palette.field, 0.68),
        edge,
    };
    let plinth = |edge| finish(palette.raised.towards(steel, 0.3), edge);
    let lit = |colour: Colour| {
        (plinth(steel.towards(colour, 0.6)), finish(colour, colour.towards(palette.text, 0.45)))
    };
    match light {
        Light::Off => {
            (plinth(steel.towards(palette.muted, 0.15)), finish(steel, steel.towards(palette.muted, 0.5)))
        }
        Light::Standby => (
            plinth(steel.towards(palette.muted, 0.3)),
            finish(steel.towards(palette.muted, 0.2), palette.muted),
        ),
        Light::On => lit(palette.active),
        Light::Fault => lit(palette.problem),
    }
}
