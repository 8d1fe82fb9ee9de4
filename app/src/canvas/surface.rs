//! The painter's life: opening a back end, sending it what changed, and drawing only while something moves.

use std::{cell::RefCell, rc::Rc};

use atelier_scene::{Camera, Drawing, Layer, Palette};
use gloo_events::EventListener;
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement};

use super::{Renderer, now_ms, token};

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

#[derive(Clone)]
pub struct Surface(Shared);

struct State {
    frame: HtmlElement,
    renderer: Renderer,
    palette: Palette,
    /// The back end to try next, counted in lives.
    attempt: usize,
    open: Option<Open>,
    wanted: Option<(Drawing, Camera)>,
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
    pub fn start(frame: HtmlElement, renderer: Renderer) -> Self {
        let palette = Palette::read(|name| token(&frame, name));
        let state =
            State { frame, renderer, palette, attempt: 0, open: None, wanted: None, frame_requested: false };
        let surface = Rc::new(RefCell::new(state));
        spawn_local(open(surface.clone()));
        Self(surface)
    }

    pub fn palette(&self) -> Palette {
        self.0.borrow().palette
    }

    /// What is on show already is not drawn again.
    pub fn show(&self, drawing: Drawing, camera: Camera) {
        let wanted = Some((drawing, camera));
        if self.0.borrow().wanted != wanted {
            self.0.borrow_mut().wanted = wanted;
            request_frame(&self.0);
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
        let (Some(Open { painter, uploaded, .. }), Some((drawing, camera))) = (&mut self.open, &self.wanted)
        else {
            return Painted::Still;
        };
        if uploaded != drawing {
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
        if now <= drawing.still_after_s() { Painted::Moving } else { Painted::Still }
    }
}
