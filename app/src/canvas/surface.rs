//! The painter's life: opening a back end, sending it what changed, and drawing only while something moves.

use std::{cell::RefCell, rc::Rc};

use atelier_scene::{Camera, Drawing, Layer, Palette};
use gloo_events::EventListener;
use leptos::{html, prelude::*, task::spawn_local};
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement};

use super::{Renderer, now_ms, token};
use crate::look::Look;

const BACK_ENDS: [&str; 2] = ["webgpu", "webgl2"];

/// A back end that is lost this often is given up for the next.
const LIVES: usize = 3;

#[wasm_bindgen(raw_module = "./painter.js")]
extern "C" {
    type Painter;

    #[wasm_bindgen(catch, js_name = openPainter)]
    async fn open_painter(back_end: &str, canvas: &Element) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method, catch)]
    fn upload(this: &Painter, layer: usize, bytes: &[u8]) -> Result<(), JsValue>;

    #[wasm_bindgen(method, catch)]
    fn draw(
        this: &Painter,
        clip_from_world: &[f32],
        background: &[u8],
        size: &[f32],
        pixel_ratio: f32,
        time_s: f32,
    ) -> Result<bool, JsValue>;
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
    renderer: Renderer,
    palette: Palette,
    /// The back end to try next, counted in lives.
    attempt: usize,
    open: Option<Open>,
    drawing: Drawing,
    /// Whether the painter has yet to be given it.
    changed: bool,
    still_after_s: f32,
    camera: Option<Camera>,
    hidden: bool,
    frame_requested: bool,
}

struct Open {
    painter: Painter,
    /// What the painter holds.
    uploaded: Drawing,
    _on_loss: EventListener,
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
        Effect::new(move |_: Option<Option<()>>| {
            let (frame, hidden): (HtmlElement, _) = (frame.get()?.into(), look.list_only.get());
            look.light.track();
            let palette = Palette::read(|name| token(&frame, name));
            if hidden {
                renderer.set(Some("none"));
            } else if surface.shared.read_value().is_none() {
                let state = State {
                    frame,
                    renderer,
                    palette,
                    attempt: 0,
                    open: None,
                    drawing: Drawing::default(),
                    changed: false,
                    still_after_s: 0.0,
                    camera: surface.camera.get_value(),
                    hidden,
                    frame_requested: false,
                };
                let shared = Rc::new(RefCell::new(state));
                spawn_local(open(shared.clone()));
                surface.shared.set_value(Some(SendWrapper::new(shared)));
            }
            surface.change(|state| {
                (state.palette, state.hidden) = (palette, hidden);
                true
            });
            surface.palette.set((!hidden).then_some(palette));
            Some(())
        });
        surface
    }

    /// None while there is no scene to draw.
    pub fn palette(self) -> Option<Palette> {
        self.palette.get()
    }

    /// What is on show already is not drawn again.
    pub fn show(self, drawing: Drawing) {
        self.change(|state| {
            if state.drawing != drawing {
                (state.still_after_s, state.drawing, state.changed) =
                    (drawing.still_after_s(), drawing, true);
            }
            state.changed
        });
    }

    pub fn aim(self, camera: Camera) {
        self.camera.set_value(Some(camera));
        self.change(|state| state.camera.replace(camera) != Some(camera));
    }

    /// `change` says whether a frame is needed.
    fn change(self, change: impl FnOnce(&mut State) -> bool) {
        if let Some(shared) = &*self.shared.read_value() {
            let needed = change(&mut shared.borrow_mut());
            needed.then(|| request_frame(shared));
        }
    }
}

/// Tries the back ends in turn. With none left, the list stands in.
async fn open(surface: Shared) {
    let (frame, renderer) = (surface.borrow().frame.clone(), surface.borrow().renderer);
    loop {
        frame.replace_children_with_node_0();
        let Some(back_end) = BACK_ENDS.get(surface.borrow().attempt / LIVES) else {
            return renderer.set(Some("none"));
        };
        let Ok(canvas) = document().create_element("canvas") else { return };
        let _ = (canvas.set_attribute("aria-hidden", "true"), frame.append_child(&canvas));
        match open_painter(back_end, &canvas).await {
            Ok(painter) if !painter.is_null() => {
                let loser = surface.clone();
                let on_loss = EventListener::once(&canvas, "webglcontextlost", move |_| {
                    queue_microtask(move || lose(&loser))
                });
                surface.borrow_mut().open = Some(Open {
                    painter: painter.unchecked_into(),
                    uploaded: Drawing::default(),
                    _on_loss: on_loss,
                });
                surface.borrow_mut().changed = true;
                return request_frame(&surface);
            }
            _ => {
                let attempt = &mut surface.borrow_mut().attempt;
                *attempt = (*attempt / LIVES + 1) * LIVES;
            }
        }
    }
}

fn lose(surface: &Shared) {
    if surface.borrow_mut().open.take().is_some() {
        surface.borrow_mut().attempt += 1;
        spawn_local(open(surface.clone()));
    }
}

fn request_frame(surface: &Shared) {
    if std::mem::replace(&mut surface.borrow_mut().frame_requested, true) {
        return;
    }
    let surface = surface.clone();
    request_animation_frame(move || {
        let painted = surface.borrow_mut().paint();
        match painted {
            Painted::Moving => request_frame(&surface),
            Painted::Still => {}
            Painted::Lost => lose(&surface),
        }
    });
}

enum Painted {
    Still,
    Moving,
    Lost,
}

impl State {
    fn paint(&mut self) -> Painted {
        self.frame_requested = false;
        let (Some(Open { painter, uploaded, .. }), Some(camera), false) =
            (&mut self.open, self.camera, self.hidden)
        else {
            return Painted::Still;
        };
        let drawing = &self.drawing;
        if std::mem::take(&mut self.changed) {
            let mut changed = Layer::ALL
                .into_iter()
                .enumerate()
                .filter(|(_, layer)| uploaded.bytes(*layer) != drawing.bytes(*layer));
            if changed.try_for_each(|(index, layer)| painter.upload(index, drawing.bytes(layer))).is_err() {
                return Painted::Lost;
            }
            uploaded.clone_from(drawing);
        }
        let (matrix, now) = (camera.clip_from_world().to_cols_array(), (now_ms() / 1_000.0) as f32);
        if painter.draw(
            &matrix,
            &self.palette.field.0,
            &camera.viewport.to_array(),
            window().device_pixel_ratio() as f32,
            now,
        ) != Ok(true)
        {
            return Painted::Lost;
        }
        let back_end = BACK_ENDS.get(self.attempt / LIVES).copied();
        if self.renderer.get_untracked() != back_end {
            self.renderer.set(back_end);
        }
        if now <= self.still_after_s { Painted::Moving } else { Painted::Still }
    }
}
