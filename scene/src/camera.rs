//! An orthographic camera, tilted over the floor.
//!
//! Layout is done in *plan* coordinates: x to the right and y down, in CSS pixels at scale 1, as
//! the floor appears on screen. In the *world*, z is up and the floor is z = 0.

use glam::{Mat4, Vec2, Vec3, camera::rh, vec2, vec3};

const PITCH_RAD: f32 = 0.82;

/// Half the depth that is drawn, in world units. `shaders.wgsl` sizes its depth bias by it.
const DEPTH: f32 = 8_000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The plan point in the middle of the viewport.
    pub centre: Vec2,
    pub scale: f32,
    /// In CSS pixels.
    pub viewport: Vec2,
}

pub(crate) fn world_from_plan(plan: Vec2) -> Vec3 {
    vec3(plan.x, -plan.y / PITCH_RAD.sin(), 0.0)
}

/// How far up the screen a height reaches, in plan units.
pub(crate) fn rise(height: f32) -> f32 {
    height * PITCH_RAD.cos()
}

impl Camera {
    pub fn clip_from_world(&self) -> Mat4 {
        let half = self.viewport / self.scale / 2.0;
        let forward = vec3(0.0, PITCH_RAD.cos(), -PITCH_RAD.sin());
        rh::proj::directx::orthographic(-half.x, half.x, -half.y, half.y, -DEPTH, DEPTH)
            * rh::view::look_to_mat4(world_from_plan(self.centre), forward, Vec3::Z)
    }

    pub fn screen_from_plan(&self, plan: Vec2) -> Vec2 {
        let clip = self.clip_from_world().project_point3(world_from_plan(plan));
        (vec2(clip.x, -clip.y) + 1.0) * self.viewport / 2.0
    }

    pub fn plan_from_screen(&self, screen: Vec2) -> Vec2 {
        self.centre + (screen - self.viewport / 2.0) / self.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picking_undoes_projection() {
        let camera = Camera { centre: vec2(12.0, -30.0), scale: 0.8, viewport: vec2(800.0, 600.0) };
        for plan in [vec2(0.0, 0.0), vec2(-340.0, 100.0), vec2(170.0, -235.0)] {
            assert!(camera.plan_from_screen(camera.screen_from_plan(plan)).distance(plan) < 0.01);
        }
    }
}
