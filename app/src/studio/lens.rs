//! The studio's camera. Only the user moves it, and zooming past either end of a scale goes on to the next.

use atelier_scene::{Camera, Nudge, Range, Vec2};
use leptos::{html, prelude::*};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    canvas::{Surface, now_ms},
    look::Look,
    widgets::Lasting,
};

#[wasm_bindgen(raw_module = "./painter.js")]
extern "C" {
    fn shift(layer: &web_sys::Element, x: f32, y: f32);
}

const GLIDE_MS: f64 = 280.0;

/// How much further than its range one must zoom to change scale.
const THRESHOLD: f32 = 1.22;

#[derive(Clone, Copy)]
pub struct Lens {
    camera: StoredValue<Option<Camera>>,
    /// Follows the camera in coarse steps, so that a pan does not place the labels again at every frame.
    pub settled: Lasting<RwSignal<Option<Camera>>>,
    /// What is pinned to the plan's origin: the labels, and the conclusion.
    pub layers: [NodeRef<html::Div>; 2],
    pub surface: Surface,
    /// Whether the user has moved the camera since it was fitted. A resize then leaves it where it is.
    pub steered: StoredValue<bool>,
    /// The zoom that the range has refused so far.
    strain: StoredValue<f32>,
    glide: StoredValue<Option<(Camera, Camera, f64)>>,
    /// The rest of the gesture that changed scale is ignored until then.
    deaf_until_ms: StoredValue<f64>,
    look: Look,
}

impl Lens {
    pub fn new(surface: Surface, look: Look) -> Self {
        Self {
            camera: StoredValue::new(None),
            settled: Lasting(RwSignal::new(None)),
            layers: [NodeRef::new(), NodeRef::new()],
            surface,
            steered: StoredValue::new(false),
            strain: StoredValue::new(1.0),
            glide: StoredValue::new(None),
            deaf_until_ms: StoredValue::new(0.0),
            look,
        }
    }

    pub fn camera(self) -> Option<Camera> {
        self.camera.get_value()
    }

    /// It writes to the page directly, since it runs at every frame of a pan.
    fn set(self, camera: Camera) {
        self.camera.set_value(Some(camera));
        self.surface.aim(camera);
        let Vec2 { x, y } = camera.screen_from_plan(Vec2::ZERO).round();
        for layer in self.layers.iter().filter_map(|layer| layer.get_untracked()) {
            shift(&layer, x, y);
        }
        let is_close = |settled: Camera| {
            (settled.scale, settled.viewport) == (camera.scale, camera.viewport)
                && settled.centre.distance(camera.centre) * camera.scale < Camera::NEAR_PX / 2.0
        };
        if !self.settled.get_untracked().is_some_and(is_close) {
            self.settled.set(Some(camera));
        }
    }

    pub fn jump(self, to: Camera) {
        self.glide.set_value(None);
        self.strain.set_value(1.0);
        self.set(to);
    }

    pub fn glide(self, from: Camera, to: Camera) {
        if untrack(|| self.look.is_still()) {
            return self.jump(to);
        }
        let began_ms = now_ms();
        self.jump(from);
        self.glide.set_value(Some((from, to, began_ms)));
        request_animation_frame(move || self.tick(began_ms));
    }

    fn tick(self, began_ms: f64) {
        let Some((from, to, _)) = self.glide.get_value().filter(|glide| glide.2 == began_ms) else { return };
        let left = 1.0 - ((now_ms() - began_ms) / GLIDE_MS).min(1.0) as f32;
        self.set(if left > 0.0 { from.towards(to, 1.0 - left.powi(3)) } else { to });
        if left > 0.0 {
            request_animation_frame(move || self.tick(began_ms));
        }
    }

    /// Brings a point of the plan into view, at no less than a scale.
    pub fn reveal(self, at: Vec2, least_scale: f32) {
        let Some(camera) = self.glide.get_value().map(|glide| glide.1).or(self.camera()) else { return };
        let inside = (camera.screen_from_plan(at) - camera.viewport / 2.0)
            .abs()
            .cmplt(camera.viewport / 2.0 - 40.0)
            .all();
        if !inside || camera.scale < least_scale {
            self.glide(
                self.camera().unwrap_or(camera),
                Camera { centre: at, scale: camera.scale.max(least_scale), ..camera },
            );
        }
    }

    /// Gives 1 or -1 when the zoom goes on to the next scale or back to the last.
    pub fn nudge(self, nudge: Nudge, range: Range) -> isize {
        let Some(camera) =
            self.camera().filter(|_| nudge.zoom == 1.0 || now_ms() >= self.deaf_until_ms.get_value())
        else {
            return 0;
        };
        let moved = range.nudged(camera, nudge);
        let refused = nudge.zoom * camera.scale / moved.scale;
        let strain = if moved.scale == camera.scale { self.strain.get_value() * refused } else { refused };
        self.jump(moved);
        self.steered.set_value(true);
        let step = isize::from(strain > THRESHOLD) - isize::from(strain < 1.0 / THRESHOLD);
        self.strain.set_value(if step == 0 { strain } else { 1.0 });
        step
    }

    pub fn rest(self) {
        self.deaf_until_ms.set_value(now_ms() + GLIDE_MS);
    }
}
