//! The selected piece's actions, beside it on the floor and never over it.

use atelier_api::Piece;
use atelier_scene::Vec2;
use leptos::prelude::*;

use super::{
    Desk, fields,
    grip::{Gesture, Grip},
};
use crate::{canvas::Viewer, widgets::when_changed};

const WIDTH_PX: f32 = 292.0;
const GAP_PX: f32 = 18.0;

pub fn bubble(desk: Desk, viewer: Viewer) -> AnyView {
    let shown = move || {
        desk.whole().filter(|_| {
            viewer.is_plan() && matches!(desk.gesture.get(), Gesture::Idle | Gesture::Holding { .. })
        })
    };
    when_changed(shown, move |piece| {
        let piece = piece?;
        let service =
            if let Piece::Device(device) = piece { Some(fields::service(desk, device, false)) } else { None };
        Some(view! {
            <div class="bubble" role="group" aria-label="Actions" style=move || place(desk, viewer, piece)>
                <div class="heading">
                    <strong>{move || desk.layout.read().title(piece)}</strong>
                    {fields::actions(desk, piece)}
                </div>
                {service}
            </div>
        })
    })
}

/// To one side if there is room, and otherwise above or below.
fn place(desk: Desk, viewer: Viewer, piece: Piece) -> Option<String> {
    let (camera, layout) = (viewer.camera.get()?, desk.layout.read());
    let [low, high] = layout.area(piece)?.bounds();
    let corners = [low, high, Vec2::new(low.x, high.y), Vec2::new(high.x, low.y)];
    let handles = Grip::handles(&layout, Some(piece)).into_iter().flat_map(|(_, at)| [at - 0.2, at + 0.2]);
    let points = corners.into_iter().chain(handles).map(|at| camera.screen_from_metres(at));
    let (low, high) = points.fold((Vec2::MAX, Vec2::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let (before, after) = (low - GAP_PX, camera.viewport - high - GAP_PX);
    let across = if after.x >= before.x {
        format!("left:{:.0}px", high.x + GAP_PX)
    } else {
        format!("right:{:.0}px", camera.viewport.x - before.x)
    };
    let middle = format!(
        "left:{:.0}px",
        ((low.x + high.x - WIDTH_PX) / 2.0).min(camera.viewport.x - WIDTH_PX).max(0.0)
    );
    let (across, [top, bottom]) = match before.x.max(after.x) >= WIDTH_PX {
        true => (across, [low.y, camera.viewport.y - high.y]),
        false => (middle, [high.y + GAP_PX, camera.viewport.y - before.y]),
    };
    let (edge, inset) = if top <= bottom { ("top", top.max(0.0)) } else { ("bottom", bottom.max(0.0)) };
    Some(format!(
        "{across};{edge}:{inset:.0}px;width:{WIDTH_PX}px;max-height:{:.0}px",
        camera.viewport.y - inset
    ))
}
