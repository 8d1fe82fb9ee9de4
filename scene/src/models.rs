//! The shapes that repeat. The painter tessellates each once, and draws all its instances together.

use std::f32::consts::FRAC_PI_4;

use glam::{Vec2, Vec3, vec2};

use crate::{
    Colour,
    camera::world_from_plan,
    drawing::{Finish, Solid},
    shapes::{Part, block, chamfered, turned},
};

pub(crate) const PLINTH_RADIUS: f32 = 44.0;
const PLINTH_HEIGHT: f32 = 13.0;

/// Half the size of the conclusion's sheet, in plan units.
pub(crate) const SHEET: Vec2 = vec2(184.0, 106.0);

/// Blocks are turned this far, to show two of their sides.
const YAW_RAD: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Model {
    /// A box that reaches 1 to each side, and 1 up.
    Slab,
    /// The same, turned to stand on its corners.
    Diamond,
    /// The conclusion's, 1 thick.
    Sheet,
    /// A plinth, and on it a figure that is known by its silhouette.
    Station(Figure),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Spire,
    Tiles,
    Flask,
    Bars,
    Beacon,
    Gate,
    Pawn,
    Cube,
}

impl Model {
    pub const ALL: [Self; 11] = {
        use Figure::*;
        use Model::Station;
        [
            Self::Slab,
            Self::Diamond,
            Self::Sheet,
            Station(Spire),
            Station(Tiles),
            Station(Flask),
            Station(Bars),
            Station(Beacon),
            Station(Gate),
            Station(Pawn),
            Station(Cube),
        ]
    };

    /// Their colours are a recipe for the shader: red says how shaded a face is, and green that it is the figure's.
    pub fn solids(self) -> Vec<Solid> {
        let finish = |figure: u8| {
            let [top, lit, shaded] = [0, 64, 173].map(|shade| Colour([shade, figure, 0, u8::MAX]));
            Finish { top, lit, shaded, edge: top }
        };
        let plain = |part: Part| vec![part.solid(Vec3::ZERO, 1.0, finish(0))];
        match self {
            Self::Slab => plain(block(Vec2::ZERO, Vec2::ONE, [0.0, 1.0], 0.0)),
            Self::Diamond => plain(turned(4, [1.0, 1.0], [0.0, 1.0])),
            Self::Sheet => {
                let outline =
                    chamfered(SHEET, 22.0).into_iter().rev().map(|corner| world_from_plan(corner).truncate());
                plain(Part { at: Vec2::ZERO, outline: outline.collect(), heights: [0.0, 1.0], taper: 1.0 })
            }
            Self::Station(figure) => {
                let figure = parts(figure)
                    .into_iter()
                    .map(|part| part.solid(Vec3::Z * PLINTH_HEIGHT, 1.0, finish(u8::MAX)));
                plain(turned(6, [PLINTH_RADIUS, PLINTH_RADIUS - 2.0], [0.0, PLINTH_HEIGHT]))
                    .into_iter()
                    .chain(figure)
                    .collect()
            }
        }
    }
}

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
