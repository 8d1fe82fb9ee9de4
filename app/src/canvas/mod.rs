//! What every scene's host shares: its size, its pointers, and the painter.

mod surface;
mod viewer;

use atelier_scene::{Gesture, Nudge, Vec2};
use gloo_events::{EventListener, EventListenerOptions};
use leptos::{ev::KeyboardEvent, html, prelude::*};
pub use surface::Surface;
pub use viewer::Viewer;
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Element, HtmlElement, MouseEvent, PointerEvent, ResizeObserver, WheelEvent};

/// "webgpu" or "webgl2" once it has drawn, or "none" when the list stands in.
pub type Renderer = RwSignal<Option<&'static str>>;

const ZOOM_STEP: f32 = 1.4;

pub fn token(element: &Element, name: &str) -> String {
    let style = window().get_computed_style(element).ok().flatten();
    style.and_then(|style| style.get_property_value(name).ok()).unwrap_or_default().trim().into()
}

pub fn now_ms() -> f64 {
    window().performance().map_or(0.0, |performance| performance.now())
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
    Press(Vec2),
    /// It comes before the click, if there is one.
    Lift,
    /// The browser has taken the pointer away.
    Cancel,
}

/// Turns the pointers and the wheel over `area` into inputs in the frame's coordinates, for as long as the page lives.
pub fn listen(area: &HtmlElement, frame: NodeRef<html::Div>, hear: impl Fn(Input) + Clone + 'static) {
    // The corner is kept through a gesture, since reading it makes the browser lay the page out.
    let held = StoredValue::new((Gesture::default(), Vec2::ZERO));
    for kind in ["pointerdown", "pointermove", "pointerup", "pointercancel", "pointerleave", "wheel"] {
        let (element, hear) = (area.clone(), hear.clone());
        let handle = move |event: &web_sys::Event| {
            let (mouse, mut held) = (event.unchecked_ref::<MouseEvent>(), held.write_value());
            let (gesture, corner) = &mut *held;
            if let Some(bounds) = frame
                .get_untracked()
                .filter(|_| !gesture.is_held())
                .map(|frame| frame.get_bounding_client_rect())
            {
                *corner = Vec2::new(bounds.x() as f32, bounds.y() as f32);
            }
            let at = Vec2::new(mouse.client_x() as f32, mouse.client_y() as f32) - *corner;
            let pointer = || event.unchecked_ref::<PointerEvent>().pointer_id();
            let is_on_the_scene = || event_target::<Element>(event).matches(".frame, canvas") == Ok(true);
            let mut first = None;
            let input = match kind {
                "pointerdown" if mouse.button() == 0 => {
                    gesture.press(pointer(), at);
                    is_on_the_scene().then_some(Input::Press(at))
                }
                "pointermove" if !gesture.is_held() => Some(Input::Hover(at)),
                "pointermove" => {
                    // Only a drag is captured, so that a click still reaches its link.
                    let was_dragging = gesture.is_dragging();
                    let nudge = gesture.slide(pointer(), at);
                    if nudge.is_some() && !was_dragging {
                        let _ = element.set_pointer_capture(pointer());
                    }
                    nudge.map(Input::Nudge)
                }
                "wheel" => wheel(event.unchecked_ref(), &element, at).map(Input::Nudge),
                "pointerup" => {
                    first = Some(Input::Lift);
                    (gesture.release(pointer()) && is_on_the_scene()).then_some(Input::Click(at))
                }
                _ => {
                    first = Some(Input::Cancel);
                    gesture.release(pointer());
                    Some(Input::Hover(Vec2::MIN))
                }
            };
            drop(held);
            first.into_iter().chain(input).for_each(&hear);
        };
        EventListener::new_with_options(area, kind, EventListenerOptions::enable_prevent_default(), handle)
            .forget();
    }
}

/// `step` takes a zoom and a shift in pixels.
pub fn steer(event: &KeyboardEvent, step: impl Fn(f32, Vec2)) {
    const SHIFT_PX: f32 = 60.0;
    match event.key().as_str() {
        _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
        "+" | "=" => step(ZOOM_STEP, Vec2::ZERO),
        "-" => step(1.0 / ZOOM_STEP, Vec2::ZERO),
        "ArrowLeft" => step(1.0, Vec2::X * SHIFT_PX),
        "ArrowRight" => step(1.0, Vec2::NEG_X * SHIFT_PX),
        "ArrowUp" => step(1.0, Vec2::Y * SHIFT_PX),
        "ArrowDown" => step(1.0, Vec2::NEG_Y * SHIFT_PX),
        _ => return,
    }
    event.prevent_default();
}

pub fn zoom_buttons(step: impl Fn(f32, Vec2) + Copy + 'static) -> AnyView {
    let button = |(name, sign, zoom)| {
        let button = crate::widgets::button("zoom", sign, move || step(zoom, Vec2::ZERO));
        button.attr("aria-label", name).attr("title", "From here, + and − zoom and the arrow keys pan.")
    };
    [("Zoom out", "−", 1.0 / ZOOM_STEP), ("Zoom in", "+", ZOOM_STEP)].map(button).into_any()
}

/// A notch is about 100 pixels or 3 lines. A trackpad's pinch comes with Ctrl, in far smaller steps.
fn wheel(event: &WheelEvent, area: &Element, about: Vec2) -> Option<Nudge> {
    match token(area, "--wheel").as_str() {
        "zoom" => {}
        "pinch" if event.ctrl_key() => {}
        _ => return None,
    }
    event.prevent_default();
    let pixels = event.delta_y() * if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 33.0 };
    let doublings = (-pixels * if event.ctrl_key() { 0.015 } else { 0.003 }).clamp(-0.6, 0.6);
    Some(Nudge { about, zoom: doublings.exp2() as f32, shift_px: Vec2::ZERO })
}
