//! What every scene's host shares: its size, its pointers, and the painter.

mod surface;

use atelier_scene::{Gesture, Nudge, Vec2};
use gloo_events::{EventListener, EventListenerOptions};
use leptos::prelude::*;
pub use surface::Surface;
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Element, HtmlElement, MouseEvent, PointerEvent, ResizeObserver, WheelEvent};

/// "webgpu" or "webgl2" once it has drawn, or "none" when the list stands in.
pub type Renderer = RwSignal<Option<&'static str>>;

pub fn token(element: &Element, name: &str) -> String {
    let style = window().get_computed_style(element).ok().flatten();
    style.and_then(|style| style.get_property_value(name).ok()).unwrap_or_default().trim().into()
}

pub fn now_ms() -> f64 {
    window().performance().map_or(0.0, |performance| performance.now())
}

pub fn prefers_stillness() -> bool {
    window()
        .match_media("(prefers-reduced-motion: reduce)")
        .ok()
        .flatten()
        .is_some_and(|query| query.matches())
}

/// Tells of each new size. None while the element has no room.
pub fn measure(host: HtmlElement, resized: impl Fn(&HtmlElement, Option<Vec2>) + 'static) {
    let measured = host.clone();
    let resized = Closure::<dyn Fn()>::new(move || {
        let size = Vec2::new(measured.client_width() as f32, measured.client_height() as f32);
        resized(&measured, (size.min_element() > 0.0).then_some(size));
    });
    if let Ok(observer) = ResizeObserver::new(resized.into_js_value().unchecked_ref()) {
        observer.observe(&host);
    }
}

pub enum Input {
    Nudge(Nudge),
    Hover(Vec2),
    Click(Vec2),
}

/// Turns the frame's pointers and wheel into inputs, for as long as the page lives.
pub fn listen(frame: &HtmlElement, hear: impl Fn(Input) + Clone + 'static) {
    let gesture = StoredValue::new(Gesture::default());
    for kind in ["pointerdown", "pointermove", "pointerup", "pointercancel", "wheel"] {
        let (element, hear) = (frame.clone(), hear.clone());
        let handle = move |event: &web_sys::Event| {
            let (mouse, corner) = (event.unchecked_ref::<MouseEvent>(), element.get_bounding_client_rect());
            let at = Vec2::new(
                (f64::from(mouse.client_x()) - corner.x()) as f32,
                (f64::from(mouse.client_y()) - corner.y()) as f32,
            );
            let pointer = || event.unchecked_ref::<PointerEvent>().pointer_id();
            let input = match kind {
                "pointerdown" if mouse.button() == 0 => {
                    gesture.write_value().press(pointer(), at);
                    return drop(element.set_pointer_capture(pointer()));
                }
                "pointermove" => {
                    Some(gesture.write_value().slide(pointer(), at).map_or(Input::Hover(at), Input::Nudge))
                }
                "wheel" => Some(Input::Nudge(wheel(event.unchecked_ref(), at))),
                _ => (gesture.write_value().release(pointer()) && kind == "pointerup")
                    .then_some(Input::Click(at)),
            };
            input.into_iter().for_each(&hear);
        };
        EventListener::new_with_options(frame, kind, EventListenerOptions::enable_prevent_default(), handle)
            .forget();
    }
}

/// A notch is about 100 pixels or 3 lines. A trackpad's pinch comes with Ctrl, in far smaller steps.
fn wheel(event: &WheelEvent, about: Vec2) -> Nudge {
    event.prevent_default();
    let pixels = event.delta_y() * if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 33.0 };
    let doublings = (-pixels * if event.ctrl_key() { 0.015 } else { 0.003 }).clamp(-0.6, 0.6);
    Nudge { about, zoom: doublings.exp2() as f32, shift_px: Vec2::ZERO }
}
