//! The map's host. It shows what the projector shows, and its labels are DOM.

use atelier_api::{DeviceId, RowKey};
use atelier_scene::{Angle, Drawing, Nudge, Vec2};
use leptos::{html, prelude::*};

use super::{Projector, list, model, sources};
use crate::{
    canvas::{self, Input, Renderer, Surface, Viewer},
    look::Look,
    widgets::when_changed,
};

/// In a viewport narrower or lower than this, a label is the name alone.
const ROOMY_PX: Vec2 = Vec2::new(620.0, 430.0);

/// What the page around the map gives it.
#[derive(Clone, Copy)]
pub struct Host {
    pub renderer: Renderer,
    pub selected: Signal<Option<RowKey>>,
    pub select: Callback<Option<RowKey>>,
    /// Detectors that are out of calibration.
    pub doubted: Signal<Vec<DeviceId>>,
}

fn label_size(viewport: Vec2) -> Vec2 {
    if viewport.cmplt(ROOMY_PX).any() { Vec2::new(66.0, 16.0) } else { Vec2::new(124.0, 38.0) }
}

pub fn map(projector: Projector, host: Host, controls: AnyView, caption: AnyView) -> AnyView {
    let frame = NodeRef::<html::Div>::new();
    let (look, area) = (expect_context::<Look>(), NodeRef::<html::Div>::new());
    let lab = Memo::new(move |_| {
        let followed =
            projector.tour_stop().map(|stop| stop.device.map(RowKey::Device).or(stop.rack.map(RowKey::Rack)));
        model::lab(
            &projector.layout.read_value(),
            &projector.floor.get(),
            &host.doubted.get(),
            followed.unwrap_or(host.selected.get()),
        )
    });
    let viewer = Viewer::new(Angle::ISOMETRIC, move |angle, size| {
        lab.read_untracked().fit(angle, size, label_size(size))
    });
    let Viewer { viewport, camera, .. } = viewer;
    // Under reduced motion robots go from one recorded instant to the next, and do not travel.
    let time = move || if look.is_still() { projector.floor.get().clock.0 } else { projector.time.get().0 };

    let nudge = move |nudge: Nudge| {
        if projector.stop.get_untracked().is_some() {
            projector.hold();
        }
        viewer.nudge(nudge);
    };
    let step = move |zoom, shift_px| nudge(viewer.step(zoom, shift_px));
    let under = move |at| untrack(|| lab.read().pick(&camera.get()?, time(), at).map(model::key));
    let hovered = RwSignal::new(None);
    let details = move || match hovered.get()? {
        RowKey::Device(id) => {
            let (_, status) = list::status(projector, id, host.doubted.read().contains(&id));
            let name = projector.layout.read_value().name(id).to_owned();
            Some(if status.is_empty() { name } else { format!("{name}: {status}") })
        }
        RowKey::Rack(id) => Some(format!("Rack {id}")),
        _ => None,
    };
    area.on_load(move |area| {
        canvas::measure(area.clone().into(), move |_, size| viewport.set(size));
        canvas::listen(&area, frame, move |input| match input {
            Input::Nudge(by) => nudge(by),
            Input::Hover(at) => hovered.set(under(at)),
            Input::Click(_) if projector.stop.get_untracked().is_some() => projector.hold(),
            Input::Click(at) if under(at) != host.selected.get_untracked() => host.select.run(under(at)),
            _ => {}
        });
    });
    let surface = Surface::new(frame, host.renderer, look);
    let standing = Memo::new(move |_| surface.palette().map(|palette| (lab.read().draw(&palette), palette)));
    Effect::new(move |_: Option<Option<()>>| {
        let (mut drawing, palette): (Drawing, _) = standing.get()?;
        lab.read().animate(&mut drawing, time(), &palette);
        surface.show(drawing);
        camera.get().map(|camera| surface.aim(camera))
    });

    let places = Memo::new(move |_| {
        camera.get().map(|camera| lab.read().labels(&camera, label_size(camera.viewport), time()))
    });
    let benches: Vec<_> = lab.read_untracked().benches.iter().map(|bench| DeviceId(bench.id)).collect();
    let labels = benches.into_iter().enumerate().map(|(index, id)| {
        let place = Memo::new(move |_| places.with(|places| places.as_ref()?[index]));
        let style =
            move || place.get().map(|label| format!("{}width:{}px", position(label.middle), label.size.x));
        let status = Memo::new(move |_| list::status(projector, id, host.doubted.read().contains(&id)));
        let select = move |_| host.select.run(Some(RowKey::Device(id)));
        view! {
            <li style=style hidden=move || place.get().is_none() on:click=select>
                <strong>{projector.layout.read_value().name(id).to_owned()}</strong>
                <small data-tone=move || status.get().0>{move || status.get().1}</small>
            </li>
        }
    });
    let zones = when_changed(
        move || camera.get().map(|camera| lab.read_untracked().zone_middles(&camera)).unwrap_or_default(),
        |zones| {
            zones
                .into_iter()
                .map(|at| {
                    view! {
                        <li class="zone" style=position(at)>"Keep out"</li>
                    }
                })
                .collect_view()
        },
    );
    view! {
        <section
            class="map"
            aria-label="Lab map"
            data-renderer=move || host.renderer.get()
            class:narrow=move || viewport.get().is_some_and(|size| size.cmplt(ROOMY_PX).any())
        >
            <div class="tools">
                {controls}
                {viewer.controls("Plan view", move || viewer.is_plan(), step)}
            </div>
            <div class="viewport" node_ref=area data-zoom=move || format!("{:.2}", viewer.zoom())>
                <div
                    class="frame"
                    title=details
                    class:pointing=move || hovered.read().is_some()
                    class:zoomed=move || { viewer.zoom() > 1.001 }
                    node_ref=frame
                ></div>
                <ul class="labels" aria-hidden="true">
                    {labels.collect_view()}
                    {zones}
                </ul>
                <p class="empty">
                    "The map needs WebGPU or WebGL2, and is left out under the studio's List only. The list and the schedule show the same facts."
                </p>
            </div>
            {sources::tour_card(projector)}
            <div class="caption">{caption}</div>
        </section>
    }
    .into_any()
}

pub fn position(at: Vec2) -> String {
    format!("left:{:.0}px;top:{:.0}px;", at.x, at.y)
}
