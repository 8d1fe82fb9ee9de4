//! The painter's life: opening a back end, sending it what changed, and drawing only while something moves.

use std::{cell::RefCell, rc::Rc};

use atelier_scene::{
    Camera, Drawing, Layer, Palette,
    studio::{FLIGHT_S, Packet, Studio},
};
use gloo_events::EventListener;
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement};

use super::{Stage, model};
use crate::goal::Room;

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

struct Surface {
    frame: HtmlElement,
    stage: Stage,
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

type Shared = Rc<RefCell<Surface>>;

pub fn token(element: &Element, name: &str) -> String {
    let style = window().get_computed_style(element).ok().flatten();
    style.and_then(|style| style.get_property_value(name).ok()).unwrap_or_default().trim().into()
}

fn now_s() -> f32 {
    window().performance().map_or(0.0, |performance| performance.now() / 1_000.0) as f32
}

pub fn start(frame: HtmlElement, room: Room, stage: Stage, studio: Memo<Studio>) {
    let palette = Palette::read(|name| token(&frame, name));
    let surface = Rc::new(RefCell::new(Surface {
        frame,
        stage,
        palette,
        attempt: 0,
        open: None,
        wanted: None,
        frame_requested: false,
    }));
    spawn_local(open(surface.clone()));
    let reduced_motion = window().match_media("(prefers-reduced-motion: reduce)").ok().flatten();
    let mut packets: Vec<Packet> = vec![];
    Effect::new(move || {
        room.cues.track();
        let (cues, now) = (std::mem::take(&mut *room.cues.write_untracked()), now_s());
        packets.retain(|packet| now < packet.start_s + FLIGHT_S);
        if !reduced_motion.as_ref().is_some_and(|query| query.matches()) && !cues.is_empty() {
            let seats = untrack(|| model::seats(room));
            let packet = |moment| {
                Some(Packet {
                    route: model::route(moment, &seats)?,
                    sign: model::sign(moment.mark),
                    start_s: now,
                })
            };
            packets.extend(cues.iter().filter_map(packet));
        }
        let Some(plan) = stage.plan.get() else { return };
        surface.borrow_mut().wanted =
            Some((studio.with(|studio| studio.draw(&plan, &packets, &palette)), plan.camera));
        request_frame(&surface);
    });
}

/// Tries the back ends in turn. With none left, the list stands in.
async fn open(surface: Shared) {
    let (frame, stage) = (surface.borrow().frame.clone(), surface.borrow().stage);
    loop {
        frame.replace_children_with_node_0();
        let Some(back_end) = BACK_ENDS.get(surface.borrow().attempt / LIVES) else {
            return stage.renderer.set(Some("none"));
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

impl Surface {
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
        let (matrix, now) = (camera.clip_from_world().to_cols_array(), now_s());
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
        if self.stage.renderer.get_untracked() != back_end {
            self.stage.renderer.set(back_end);
        }
        if now <= drawing.still_after_s() { Painted::Moving } else { Painted::Still }
    }
}
