//! The camera over a floor: fitted to its viewport, until the user moves it.

use atelier_scene::{Angle, Camera, Nudge, Range, Vec2};
use leptos::prelude::*;

use super::{steer, zoom_buttons};

#[derive(Clone, Copy)]
pub struct Viewer {
    pub viewport: RwSignal<Option<Vec2>>,
    pub angle: RwSignal<Angle>,
    pub camera: Memo<Option<Camera>>,
    fitted: Memo<Option<Camera>>,
    moved: RwSignal<Option<Camera>>,
}

/// The closest view shows this many plan units across, or a fifth of the floor if that is less.
const CLOSEST: f32 = 300.0;

impl Viewer {
    pub fn new(angle: Angle, fit: impl Fn(Angle, Vec2) -> Camera + Send + Sync + 'static) -> Self {
        let (viewport, angle, moved) =
            (RwSignal::new(None), RwSignal::new(angle), RwSignal::new(None::<Camera>));
        let fitted = Memo::new(move |_| viewport.get().map(|size| fit(angle.get(), size)));
        let camera = Memo::new(move |_| {
            let fitted: Camera = fitted.get()?;
            Some(
                moved
                    .get()
                    .filter(|moved| (moved.viewport, moved.angle) == (fitted.viewport, fitted.angle))
                    .unwrap_or(fitted),
            )
        });
        Self { viewport, angle, camera, fitted, moved }
    }

    pub fn zoom(self) -> f32 {
        self.camera.get().zip(self.fitted.get()).map_or(1.0, |(camera, fitted)| camera.scale / fitted.scale)
    }

    pub fn nudge(self, nudge: Nudge) {
        self.moved.set(untrack(|| {
            let fitted = self.fitted.get()?;
            let most_zoom = (fitted.viewport.x / fitted.scale / CLOSEST).max(5.0);
            Some(Range::within(fitted, most_zoom).nudged(self.camera.get()?, nudge))
        }));
    }

    /// About the middle of the viewport.
    pub fn step(self, zoom: f32, shift_px: Vec2) -> Nudge {
        Nudge { about: self.viewport.get_untracked().unwrap_or_default() / 2.0, zoom, shift_px }
    }

    pub fn is_plan(self) -> bool {
        self.angle.get() == Angle::PLAN
    }

    /// Between the plan and the angled view.
    pub fn turn(self) {
        self.angle.set(if untrack(|| self.is_plan()) { Angle::ISOMETRIC } else { Angle::PLAN });
        self.moved.set(None);
    }

    /// The zoom buttons, and one called `other` that turns to the angle at which it did not start.
    pub fn controls(
        self,
        other: &'static str,
        is_turned: impl Fn() -> bool + Send + 'static,
        step: impl Fn(f32, Vec2) + Copy + 'static,
    ) -> AnyView {
        view! {
            <div class="segments camera" role="group" aria-label="Camera" on:keydown=move |key| steer(&key, step)>
                <button type="button" aria-pressed=move || is_turned().to_string() on:click=move |_| self.turn()>
                    {other}
                </button>
                {zoom_buttons(step)}
            </div>
        }
        .into_any()
    }
}
