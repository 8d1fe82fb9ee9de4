//! Prisms, from which every figure and machine is built.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2};

use crate::{
    Colour, Palette,
    drawing::{Finish, Solid},
};

/// How brightly a thing is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    Off,
    Standby,
    On,
    Fault,
}

pub(crate) struct Part {
    pub at: Vec2,
    pub outline: Vec<Vec2>,
    pub heights: [f32; 2],
    pub taper: f32,
}

pub(crate) fn polygon(sides: usize, radius: f32) -> Vec<Vec2> {
    (0..sides).map(|corner| Vec2::from_angle(TAU * corner as f32 / sides as f32) * radius).collect()
}

pub(crate) fn turned(sides: usize, [below, above]: [f32; 2], heights: [f32; 2]) -> Part {
    Part { at: Vec2::ZERO, outline: polygon(sides, below), heights, taper: above / below }
}

pub(crate) fn block(at: Vec2, half: Vec2, heights: [f32; 2], yaw_rad: f32) -> Part {
    let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
    Part { at, outline: corners.map(|corner| corner * half).into(), heights, taper: 1.0 }.rotated(yaw_rad)
}

impl Part {
    pub fn rotated(self, yaw_rad: f32) -> Self {
        let turn = Vec2::from_angle(yaw_rad);
        Self {
            at: turn.rotate(self.at),
            outline: self.outline.into_iter().map(|corner| turn.rotate(corner)).collect(),
            ..self
        }
    }

    pub fn moved(self, by: Vec2) -> Self {
        Self { at: self.at + by, ..self }
    }

    pub fn solid(self, origin: Vec3, size: f32, finish: Finish) -> Solid {
        let Self { at, outline, heights: [low, high], taper } = self;
        let outline: Vec<Vec2> = outline.into_iter().map(|corner| corner * size).collect();
        Solid::new(origin + at.extend(low) * size, &outline, (high - low) * size, taper, finish)
    }
}

impl Palette {
    pub(crate) fn steel(&self) -> Colour {
        self.line.towards(self.active, 0.1)
    }

    pub(crate) fn finish(&self, top: Colour, edge: Colour) -> Finish {
        Finish { top, lit: top.towards(self.field, 0.25), shaded: top.towards(self.field, 0.68), edge }
    }

    /// Of a plinth or a bench, and of what stands on it.
    pub(crate) fn finishes(&self, light: Light) -> (Finish, Finish) {
        let steel = self.steel();
        let plinth = |edge| self.finish(self.raised.towards(steel, 0.3), edge);
        let lit = |colour: Colour| {
            (plinth(steel.towards(colour, 0.6)), self.finish(colour, colour.towards(self.text, 0.45)))
        };
        match light {
            Light::Off => {
                (plinth(steel.towards(self.muted, 0.15)), self.finish(steel, steel.towards(self.muted, 0.5)))
            }
            Light::Standby => (
                plinth(steel.towards(self.muted, 0.3)),
                self.finish(steel.towards(self.muted, 0.2), self.muted),
            ),
            Light::On => lit(self.active),
            Light::Fault => lit(self.problem),
        }
    }
}

/// The corners of a rectangle with cut corners, by rising angle.
pub(crate) fn chamfered(half: Vec2, cut: f32) -> [Vec2; 8] {
    let (wide, tall) = (vec2(half.x, half.y - cut), vec2(half.x - cut, half.y));
    let mirror = vec2(-1.0, 1.0);
    [wide, tall, tall * mirror, wide * mirror, -wide, -tall, -tall * mirror, -wide * mirror]
}

/// Turns each right angle into two half ones.
pub(crate) fn cut_corners(mut points: Vec<Vec2>) -> Vec<Vec2> {
    const CORNER: f32 = 10.0;
    points.dedup_by(|a, b| a.distance(*b) < 0.5);
    let inner = points.windows(3).flat_map(|bend| {
        let (back, on) = (bend[0] - bend[1], bend[2] - bend[1]);
        let square = back.normalize().dot(on.normalize()).abs() < 0.1;
        let cut = CORNER.min(back.length() / 2.1).min(on.length() / 2.1);
        let ends = [bend[1] + back.normalize() * cut, bend[1] + on.normalize() * cut];
        if square { ends.to_vec() } else { vec![bend[1]] }
    });
    points.first().copied().into_iter().chain(inner).chain(points.last().copied()).collect()
}
