//! Dragging, pinching and the wheel, as changes to a camera.

use glam::Vec2;

use crate::Camera;

/// A pointer that has moved less than this is still a click.
const SLOP_PX: f32 = 5.0;

/// Where a camera may go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The middle and half the size of what there is to see, in plan units.
    pub centre: Vec2,
    pub half: Vec2,
    /// How far beyond that the view may be dragged.
    pub slack_px: f32,
    pub scales: [f32; 2],
}

/// A zoom about a point on the screen, and then a shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nudge {
    pub about: Vec2,
    pub zoom: f32,
    pub shift_px: Vec2,
}

impl Range {
    /// What a camera shows, at up to `most_zoom` times its scale.
    pub fn within(whole: Camera, most_zoom: f32) -> Self {
        Self {
            centre: whole.centre,
            half: whole.viewport / whole.scale / 2.0,
            slack_px: 0.0,
            scales: [whole.scale, whole.scale * most_zoom],
        }
    }

    /// What is under the pointer stays there, as far as the range allows.
    pub fn nudged(&self, camera: Camera, nudge: Nudge) -> Camera {
        let scale = (camera.scale * nudge.zoom)
            .clamp(self.scales[0].min(camera.scale), self.scales[1].max(camera.scale));
        let centre = camera.plan_from_screen(nudge.about)
            - (nudge.about + nudge.shift_px - camera.viewport / 2.0) / scale;
        self.holding(Camera { centre, scale, ..camera })
    }

    pub fn holding(&self, camera: Camera) -> Camera {
        let reach = (self.half - camera.viewport / camera.scale / 2.0).abs() + self.slack_px / camera.scale;
        Camera { centre: camera.centre.clamp(self.centre - reach, self.centre + reach), ..camera }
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

    pub fn is_held(&self) -> bool {
        !self.pointers.is_empty()
    }

    pub fn is_dragging(&self) -> bool {
        self.travelled_px >= SLOP_PX
    }

    pub fn slide(&mut self, pointer: i32, to: Vec2) -> Option<Nudge> {
        let (about, spread) = self.grip();
        let (_, at) = self.pointers.iter_mut().find(|(id, _)| *id == pointer)?;
        self.travelled_px += std::mem::replace(at, to).distance(to);
        let (middle, new_spread) = self.grip();
        let zoom = if spread > 0.0 { new_spread / spread } else { 1.0 };
        self.is_dragging().then_some(Nudge { about, zoom, shift_px: middle - about })
    }

    /// Whether that ends a click.
    pub fn release(&mut self, pointer: i32) -> bool {
        let was_down = self.pointers.iter().any(|(id, _)| *id == pointer);
        self.pointers.retain(|(id, _)| *id != pointer);
        was_down && !self.is_dragging()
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
        let camera = Range::within(fitted, 4.0).nudged(fitted, gesture.slide(2, vec2(300.0, 150.0)).unwrap());
        assert_eq!(camera.scale, 1.0);
        assert_eq!(camera.plan_from_screen(vec2(200.0, 150.0)), fitted.plan_from_screen(vec2(150.0, 150.0)));
        assert!(!gesture.release(2) && !gesture.release(1));
    }
}
