//! Dragging, pinching and the wheel, as changes to a camera.

use glam::Vec2;

use crate::Camera;

/// A pointer that has moved less than this is still a click.
const SLOP_PX: f32 = 5.0;

/// The user's own change to the camera that fits the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rig {
    pub zoom: f32,
    /// In plan units.
    pub pan: Vec2,
}

/// A zoom about a point on the screen, and then a shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nudge {
    pub about: Vec2,
    pub zoom: f32,
    pub shift_px: Vec2,
}

impl Rig {
    pub const FITTED: Self = Self { zoom: 1.0, pan: Vec2::ZERO };

    pub fn aim(self, fitted: Camera) -> Camera {
        Camera { centre: fitted.centre + self.pan, scale: fitted.scale * self.zoom, ..fitted }
    }

    /// What is under the pointer stays there, as far as the view can keep within what the fitted camera shows.
    pub fn nudged(self, fitted: Camera, nudge: Nudge, most_zoom: f32) -> Self {
        let zoom = (self.zoom * nudge.zoom).clamp(1.0, most_zoom);
        let held = self.aim(fitted).plan_from_screen(nudge.about);
        let centre = held - (nudge.about + nudge.shift_px - fitted.viewport / 2.0) / (fitted.scale * zoom);
        let reach = fitted.viewport / fitted.scale / 2.0 * (1.0 - 1.0 / zoom);
        Self { zoom, pan: (centre - fitted.centre).clamp(-reach, reach) }
    }
}

/// The pointers that are down.
#[derive(Clone, Debug, Default)]
pub struct Gesture {
    pointers: Vec<(i32, Vec2)>,
    travelled_px: f32,
}

impl Gesture {
    pub fn press(&mut self, pointer: i32, at: Vec2) {
        self.travelled_px = if self.pointers.is_empty() { 0.0 } else { SLOP_PX };
        self.pointers.push((pointer, at));
    }

    pub fn slide(&mut self, pointer: i32, to: Vec2) -> Option<Nudge> {
        let (about, spread) = self.grip();
        let (_, at) = self.pointers.iter_mut().find(|(id, _)| *id == pointer)?;
        self.travelled_px += std::mem::replace(at, to).distance(to);
        let (middle, new_spread) = self.grip();
        let zoom = if spread > 0.0 { new_spread / spread } else { 1.0 };
        Some(Nudge { about, zoom, shift_px: middle - about }).filter(|_| self.travelled_px >= SLOP_PX)
    }

    /// Whether that ends a click.
    pub fn release(&mut self, pointer: i32) -> bool {
        let was_down = self.pointers.iter().any(|(id, _)| *id == pointer);
        self.pointers.retain(|(id, _)| *id != pointer);
        was_down && self.travelled_px < SLOP_PX
    }

    /// The pointers' middle, and how far they are from it.
    fn grip(&self) -> (Vec2, f32) {
        let points = || self.pointers.iter().map(|(_, at)| *at);
        let middle = points().sum::<Vec2>() / self.pointers.len().max(1) as f32;
        (middle, points().map(|at| at.distance(middle)).sum())
    }
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;
    use crate::Angle;

    #[test]
    fn a_pinch_keeps_what_is_between_the_fingers_and_is_no_click() {
        let fitted =
            Camera { centre: Vec2::ZERO, scale: 0.5, viewport: vec2(400.0, 400.0), angle: Angle::STUDIO };
        let mut gesture = Gesture::default();
        gesture.press(1, vec2(100.0, 150.0));
        gesture.press(2, vec2(200.0, 150.0));
        let rig = Rig::FITTED.nudged(fitted, gesture.slide(2, vec2(300.0, 150.0)).unwrap(), 4.0);
        assert_eq!(rig.zoom, 2.0);
        assert_eq!(
            rig.aim(fitted).plan_from_screen(vec2(200.0, 150.0)),
            fitted.plan_from_screen(vec2(150.0, 150.0))
        );
        assert!(!gesture.release(2) && !gesture.release(1));
    }
}
