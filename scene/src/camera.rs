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
    pub angle: Angle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Angle {
    /// Down from the horizon.
    pitch_rad: f32,
    /// How far the floor is turned, anticlockwise.
    yaw_rad: f32,
}

impl Angle {
    pub const STUDIO: Self = Self { pitch_rad: PITCH_RAD, yaw_rad: 0.0 };
    pub const ISOMETRIC: Self = Self { pitch_rad: 0.68, yaw_rad: -0.68 };
    pub const PLAN: Self = Self { pitch_rad: std::f32::consts::FRAC_PI_2, yaw_rad: 0.0 };
}

/// At the studio's angle, as is `rise`.
pub(crate) fn world_from_plan(plan: Vec2) -> Vec3 {
    vec3(plan.x, -plan.y / PITCH_RAD.sin(), 0.0)
}

/// How far up the screen a height reaches, in plan units.
pub(crate) fn rise(height: f32) -> f32 {
    height * PITCH_RAD.cos()
}

impl Camera {
    pub const NEAR_PX: f32 = 400.0;

    pub fn clip_from_world(&self) -> Mat4 {
        let half = self.viewport / self.scale / 2.0;
        let (sin, cos) = self.angle.pitch_rad.sin_cos();
        let target = vec3(self.centre.x, -self.centre.y / sin, 0.0);
        rh::proj::directx::orthographic(-half.x, half.x, -half.y, half.y, -DEPTH, DEPTH)
            * rh::view::look_to_mat4(target, vec3(0.0, cos, -sin), vec3(0.0, sin, cos))
            * Mat4::from_rotation_z(self.angle.yaw_rad)
    }

    /// The place on the screen, and the depth.
    pub(crate) fn project(&self, world: Vec3) -> Vec3 {
        let clip = self.clip_from_world().project_point3(world);
        ((vec2(clip.x, -clip.y) + 1.0) * self.viewport / 2.0).extend(clip.z)
    }

    pub(crate) fn screen_from_world(&self, world: Vec3) -> Vec2 {
        self.project(world).truncate()
    }

    pub fn screen_from_plan(&self, plan: Vec2) -> Vec2 {
        (plan - self.centre) * self.scale + self.viewport / 2.0
    }

    /// Whether a point of the screen is in view, or would be after a short pan.
    pub fn is_near(&self, screen: Vec2) -> bool {
        (screen - self.viewport / 2.0).abs().cmplt(self.viewport / 2.0 + Self::NEAR_PX).all()
    }

    /// `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f32) -> Self {
        Self {
            centre: self.centre.lerp(other.centre, share),
            scale: self.scale * (other.scale / self.scale).powf(share),
            ..other
        }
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
        let camera = Camera {
            centre: vec2(12.0, -30.0),
            scale: 0.8,
            viewport: vec2(800.0, 600.0),
            angle: Angle::STUDIO,
        };
        for plan in [vec2(0.0, 0.0), vec2(-340.0, 100.0), vec2(170.0, -235.0)] {
            assert!(
                camera.plan_from_screen(camera.screen_from_world(world_from_plan(plan))).distance(plan)
                    < 0.01
            );
        }
    }
}
