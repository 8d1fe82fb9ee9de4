//! Rectangles on the floor.

use glam::{Vec2, vec2};

use crate::{Metres, wire::*};

/// Two things that overlap by less than this only touch.
const TOUCH_M: f32 = 0.002;

/// A rectangle, turned clockwise about its middle. A wall's length is its first side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Area {
    pub at: Metres,
    pub size: Metres,
    #[serde(default)]
    pub turn_deg: f32,
}

impl Area {
    /// A strip between two points.
    pub fn between(from: Vec2, to: Vec2, thickness: f32) -> Self {
        let turn_deg = (to - from).to_angle().to_degrees();
        Self { at: from.midpoint(to).into(), size: [from.distance(to), thickness], turn_deg }
    }

    fn axis(&self) -> Vec2 {
        Vec2::from_angle(self.turn_deg.to_radians())
    }

    fn half(&self) -> Vec2 {
        Vec2::from(self.size) / 2.0
    }

    /// `local` is from its middle, with y towards its front.
    pub fn floor_from_local(&self, local: Vec2) -> Vec2 {
        Vec2::from(self.at) + self.axis().rotate(local)
    }

    pub fn local_from_floor(&self, point: Vec2) -> Vec2 {
        (self.axis() * vec2(1.0, -1.0)).rotate(point - Vec2::from(self.at))
    }

    pub fn ends(&self) -> [Vec2; 2] {
        [-1.0, 1.0].map(|side| self.floor_from_local(vec2(side * self.half().x, 0.0)))
    }

    /// Of its points, the one nearest to `point`.
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        self.floor_from_local(self.local_from_floor(point).clamp(-self.half(), self.half()))
    }

    pub fn distance(&self, point: Vec2) -> f32 {
        self.nearest(point).distance(point)
    }

    /// The north-west and south-east corners of the box around it.
    pub fn bounds(&self) -> [Vec2; 2] {
        let (middle, reach) = (Vec2::from(self.at), vec2(self.reach(Vec2::X), self.reach(Vec2::Y)));
        [middle - reach, middle + reach]
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let apart = Vec2::from(other.at) - Vec2::from(self.at);
        let separates = |axis: Vec2| apart.dot(axis).abs() + TOUCH_M >= self.reach(axis) + other.reach(axis);
        apart.length() < self.half().length() + other.half().length()
            && ![self.axis(), other.axis()].into_iter().flat_map(|axis| [axis, axis.perp()]).any(separates)
    }

    /// How far it extends from its middle, in a direction.
    fn reach(&self, direction: Vec2) -> f32 {
        let axis = self.axis();
        self.half().dot(vec2(axis.dot(direction), axis.perp_dot(direction)).abs())
    }
}
