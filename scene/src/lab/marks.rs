//! What an editor draws over a floor. Each kind has a line of its own, so that colour is never alone.

use glam::{Vec2, Vec3, vec2};

use super::{BENCH_HEIGHT, Patch, UNITS_PER_METRE, WALL_HEIGHT, machines::MACHINE_HEIGHT, ring, world};
use crate::{
    Angle, Camera, Colour, Drawing, Palette,
    drawing::Stroke,
    shapes::{polygon, turned},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// Dashed.
    pub envelopes: Vec<Patch>,
    /// Dotted circles, each with its radius.
    pub reaches: Vec<(Vec2, f32)>,
    /// Arrowheads on four sides of what can move by itself.
    pub mobile: Vec<Vec2>,
    /// What can be dragged on its own.
    pub handles: Vec<Vec2>,
    /// Outlined, and crossed.
    pub faulty: Vec<Patch>,
    pub selected: Option<Patch>,
}

impl Marks {
    pub fn draw(&self, drawing: &mut Drawing, palette: &Palette, angle: Angle) {
        // From straight above, height costs nothing, and keeps a mark from being hidden.
        let over = if angle == Angle::PLAN { WALL_HEIGHT + BENCH_HEIGHT + MACHINE_HEIGHT } else { 0.02 };
        let lift = Vec3::Z * over * UNITS_PER_METRE;
        let outline = |patch: &Patch, margin: f32| {
            Patch { size: patch.size + margin, ..*patch }.corners().map(|corner| corner + lift)
        };
        let broken = |dash_px, colour: Colour| Stroke { dash_px, ..Stroke::solid(1.3, colour) };
        let lines = &mut drawing.lines;
        for envelope in &self.envelopes {
            lines.extend(
                broken(7.0, super::faint(palette).towards(palette.muted, 0.3)).around(&envelope.corners()),
            );
        }
        for &(at, radius) in &self.reaches {
            let circle: Vec<_> =
                polygon(96, radius).into_iter().map(|offset| world(at + offset, over)).collect();
            circle
                .chunks(3)
                .for_each(|dot| lines.extend(Stroke::solid(1.8, palette.active).along(&dot[..2])));
        }
        for (&at, way) in self
            .mobile
            .iter()
            .flat_map(|at| [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|way| (at, way)))
        {
            let head = [vec2(0.36, -0.07), vec2(0.43, 0.0), vec2(0.36, 0.07)]
                .map(|point| world(at + way.rotate(point), 0.02));
            lines.extend(Stroke::solid(1.5, palette.muted).along(&head));
        }
        for patch in &self.faulty {
            let (corners, stroke) = (outline(patch, 0.1), Stroke::solid(2.0, palette.problem));
            lines.extend(stroke.around(&corners));
            let cross = Patch { size: Vec2::splat(0.2), turn_deg: 0.0, ..*patch };
            let [a, b, c, d] = outline(&cross, 0.0);
            [[a, c], [b, d]].iter().for_each(|ends| lines.extend(stroke.along(ends)));
        }
        self.selected
            .iter()
            .for_each(|patch| lines.extend(Stroke::solid(1.5, palette.text).around(&outline(patch, 0.2))));
        for &at in &self.handles {
            let circle: Vec<_> = ring(at, 0.13).into_iter().map(|point| point + lift).collect();
            lines.extend(Stroke::solid(1.5, palette.text).around(&circle));
            let dot = turned(12, [0.06, 0.06], [over, over + 0.02]);
            drawing.solids.push(dot.solid(
                world(at, 0.0),
                UNITS_PER_METRE,
                palette.finish(palette.text, palette.text),
            ));
        }
    }
}

impl Camera {
    pub fn screen_from_metres(&self, metres: Vec2) -> Vec2 {
        self.screen_from_world(world(metres, 0.0))
    }

    /// The point of the floor that is under a point of the screen.
    pub fn metres_from_screen(&self, screen: Vec2) -> Vec2 {
        let [origin, east, south] =
            [Vec2::ZERO, Vec2::X, Vec2::Y].map(|metres| self.screen_from_metres(metres));
        glam::Mat2::from_cols(east - origin, south - origin).inverse() * (screen - origin)
    }
}
