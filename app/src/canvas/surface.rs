//! The painter's life: opening a back end, sending it what has changed, and replacing it when it is lost.

use std::{cell::RefCell, rc::Rc};

use atelier_scene::{Camera, Drawing, Layer, Palette, Shot};
use gloo_events::EventListener;
use leptos::{html, prelude::*, task::spawn_local};
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement};

use super::{Renderer, now_ms, token};
use crate::look::Look;

const BACK_ENDS: [&str; 2] = ["webgpu", "webgl2"];

/// A back end that is lost this often in a row is given up for the next.
const LIVES: usize = 3;

/// One that has lasted this long has all its lives again.
const PROVEN_MS: f64 = 30_000.0;

#[wasm_bindgen(raw_module = "./painter.js")]
extern "C" {
    type Painter;

    #[wasm_bindgen(catch, js_name = openPainter)]
    async fn open_painter(back_end: &str, canvas: &Element) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    fn upload(this: &Painter, layer: usize, bytes: &[u8]);

    #[wasm_bindgen(method)]
    fn aim(this: &Painter, shot: &[f32]);
}

#[derive(Clone, Copy)]
pub struct Surface {
    /// None on the server, and until the scene is wanted.
    shared: StoredValue<Option<SendWrapper<Shared>>>,
    palette: RwSignal<Option<Palette>>,
    camera: StoredValue<Option<Camera>>,
}

struct State {
    frame: HtmlElement,
    surface: Surface,
    /// The back end that has drawn, or "none" once all have failed.
    back_end: Renderer,
    /// The back end to try next, counted in lives.
    attempt: usize,
    open: Option<(Painter, [EventListener; 2])>,
    drawing: Drawing,
    still_after_s: f32,
}

type Shared = Rc<RefCell<State>>;

impl Surface {
    /// Under List only, no painter is fetched and nothing is drawn.
    pub fn new(frame: NodeRef<html::Div>, renderer: Renderer, look: Look) -> Self {
        let surface = Self {
            shared: StoredValue::new(None),
            palette: RwSignal::new(None),
            camera: StoredValue::new(None),
        };
        let back_end = RwSignal::new(None);
        Effect::new(move || renderer.set(if look.list_only.get() { Some("none") } else { back_end.get() }));
        Effect::new(move || {
            look.light.track();
            let frame = frame.get().filter(|_| !look.list_only.get()).map(HtmlElement::from);
            surface.palette.set(frame.as_ref().map(|frame| Palette::read(|name| token(frame, name))));
            if let Some(frame) = frame.filter(|_| surface.shared.read_value().is_none()) {
                let state = State {
                    frame,
                    surface,
                    back_end,
                    attempt: 0,
                    open: None,
                    drawing: Drawing::default(),
                    still_after_s: 0.0,
                };
                let shared = Rc::new(RefCell::new(state));
                spawn_local(open(shared.clone()));
                surface.shared.set_value(Some(SendWrapper::new(shared)));
            }
        });
        surface
    }

    /// None while there is no scene to draw.
    pub fn palette(self) -> Option<Palette> {
        self.palette.get()
    }

    /// What is on show already is not drawn again.
    pub fn show(self, drawing: Drawing) {
        let Some(shared) = &*self.shared.read_value() else { return };
        let mut state = shared.borrow_mut();
        state.still_after_s = drawing.still_after_s();
        let held = std::mem::replace(&mut state.drawing, drawing);
        state.send_changes(&held);
    }

    pub fn aim(self, camera: Camera) {
        if self.camera.write_value().replace(camera) != Some(camera) {
            self.shared.read_value().iter().for_each(|shared| shared.borrow().send_shot());
        }
    }
}

impl State {
    /// `held` is what the painter has.
    fn send_changes(&self, held: &Drawing) {
        let Some((painter, _)) = &self.open else { return };
        let changed = Layer::ALL.into_iter().filter(|&layer| held.bytes(layer) != self.drawing.bytes(layer));
        if changed.map(|layer| painter.upload(layer as usize, self.drawing.bytes(layer))).count() > 0 {
            self.send_shot();
        }
    }

    fn send_shot(&self) {
        if let (Some((painter, _)), Some(camera), Some(palette)) =
            (&self.open, self.surface.camera.get_value(), self.surface.palette.get_untracked())
        {
            painter.aim(
                Shot::new(&camera, &palette, window().device_pixel_ratio() as f32, self.still_after_s)
                    .numbers(),
            );
        }
    }
}

/// Tries the back ends in turn. With none left, the list stands in.
async fn open(shared: Shared) {
    let (frame, drawn_by) = (shared.borrow().frame.clone(), shared.borrow().back_end);
    loop {
        frame.replace_children_with_node_0();
        let Some(&back_end) = BACK_ENDS.get(shared.borrow().attempt / LIVES) else {
            return drawn_by.set(Some("none"));
        };
        let Ok(canvas) = document().create_element("canvas") else { return };
        let _ = (canvas.set_attribute("aria-hidden", "true"), frame.append_child(&canvas));
        let painter = open_painter(back_end, &canvas).await.ok().filter(|painter| !painter.is_null());
        let mut state = shared.borrow_mut();
        let Some(painter) = painter else {
            state.attempt = (state.attempt / LIVES + 1) * LIVES;
            continue;
        };
        let (loser, opened_ms) = (shared.clone(), now_ms());
        let on_loss = EventListener::once(&canvas, "lost", move |_| {
            let attempt = loser.borrow().attempt;
            loser.borrow_mut().attempt =
                if now_ms() - opened_ms > PROVEN_MS { attempt / LIVES * LIVES } else { attempt + 1 };
            spawn_local(open(loser));
        });
        let on_paint = EventListener::once(&canvas, "painted", move |_| drawn_by.set(Some(back_end)));
        state.open = Some((painter.unchecked_into(), [on_loss, on_paint]));
        state.send_changes(&Drawing::default());
        return state.send_shot();
    }
}
