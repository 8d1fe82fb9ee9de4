//! The floor, drawn by the lab's own renderer. A drag changes only this tab until it ends.

use atelier_api::{Area, DeviceId, DeviceKind, Layout, Piece};
use atelier_scene::{
    Angle, Camera, Nudge, Vec2,
    lab::{Lab, Marks, Thing},
};
use leptos::{html, prelude::*};

use super::{
    Desk, bubble, edits,
    grip::{Gesture, Grip},
};
use crate::{
    canvas::{self, Input, Surface, Viewer},
    lab::{map::position, model},
    look::Look,
    widgets::each,
};

/// How near the pointer must be to a thing.
const SLACK_PX: f32 = 6.0;
const LABEL_PX: Vec2 = Vec2::new(76.0, 16.0);

/// In a narrower viewport only the selected device has a label.
const NARROW_PX: f32 = 500.0;

pub fn board(desk: Desk) -> AnyView {
    let (frame, area) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new());
    let (renderer, pointing) = (RwSignal::new(None), RwSignal::new(false));
    // Equipment that a smaller floor has left outside stays in view.
    let size = Memo::new(move |_| {
        let layout = desk.settled.read();
        let places = layout.devices.iter().map(|placed| Vec2::from(placed.at));
        places.fold(
            Vec2::from(layout.size),
            |size, at| if at.cmple(size).all() { size } else { size.max(at + 1.0) },
        )
    });
    let viewer = Viewer::new(Angle::PLAN, move |angle, viewport| {
        // It fits the bare floor, so that no edit within it moves the camera.
        let inner = viewport - 2.0 * (LABEL_PX + 10.0) * f32::from(viewport.x > NARROW_PX);
        Camera { viewport, ..Lab { size: size.get(), ..Lab::default() }.fit(angle, inner, LABEL_PX) }
    });
    let lab = Memo::new(move |_| model::at_rest(&desk.layout.read()));
    let hand = Hand { desk, viewer, lab, pointing };
    area.on_load(move |area| {
        canvas::measure(area.clone().into(), move |_, size| viewer.viewport.set(size));
        canvas::listen(&area, frame, move |input| untrack(|| hand.hear(input)));
    });
    let surface = Surface::new(frame, renderer, expect_context::<Look>());
    Effect::new(move |_: Option<Option<()>>| {
        let (palette, lab) = (surface.palette()?, lab.read());
        let mut drawing = lab.draw(&palette);
        lab.animate(&mut drawing, 0, &palette);
        marks(desk).draw(&mut drawing, &palette, viewer.angle.get());
        surface.show(drawing);
        Some(())
    });
    Effect::new(move |_: Option<Option<()>>| {
        surface.palette().and(viewer.camera.get()).map(|camera| surface.aim(camera))
    });

    let labels = Memo::new(move |_| {
        viewer.camera.get().map(|camera| labels(desk, &lab.read(), &camera)).unwrap_or_default()
    });
    let label = |(words, x, y): (String, i32, i32)| view! { <li style=position(Vec2::new(x as f32, y as f32))>{words}</li> };
    let step = move |zoom, shift_px| viewer.nudge(viewer.step(zoom, shift_px));
    let hint = move || match desk.gesture.get() {
        Gesture::Placing { robot, .. } => {
            format!("Click where {} should stand. Escape gives up.", desk.layout.read().name(robot))
        }
        _ if !viewer.is_plan() => "A preview. Go back to the plan to move things.".into(),
        _ => "Drag to move. R turns, and Delete removes.".into(),
    };
    let key = |(kind, words): (&'static str, &'static str)| view! { <li data-line=kind>{words}</li> };
    view! {
        <section class="map" aria-label="Draft floor" data-renderer=move || renderer.get()>
            <div class="tools">
                <label class="choice snap">
                    <input
                        type="checkbox"
                        checked
                        prop:checked=desk.snaps
                        on:change=move |event| desk.snaps.set(event_target_checked(&event))
                    />
                    <span>"Snap to the grid"</span>
                </label>
                {viewer.controls("Angled preview", move || !viewer.is_plan(), step)}
            </div>
            <div class="stage">
                <div class="viewport" node_ref=area>
                    <div
                        class="frame"
                        class:pointing=pointing
                        class:zoomed=move || { viewer.zoom() > 1.001 }
                        node_ref=frame
                    ></div>
                    <ul class="labels" aria-hidden="true">{each(move || labels.get(), label)}</ul>
                    <p class="empty">
                        "The drawing needs WebGPU or WebGL2, and is left out under the studio's List only. Every edit can be made from the list."
                    </p>
                </div>
                {bubble::bubble(desk, viewer)}
            </div>
            <div class="caption">
                <p class="hint">{hint}</p>
                <ul class="lines">
                    {[
                        ("footprint", "Footprint"),
                        ("envelope", "Safety envelope"),
                        ("reach", "Declared reach"),
                        ("point", "Access point"),
                        ("mobile", "Mobile: it only starts here"),
                    ]
                        .map(key)}
                </ul>
            </div>
        </section>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Hand {
    desk: Desk,
    viewer: Viewer,
    lab: Memo<Lab>,
    pointing: RwSignal<bool>,
}

impl Hand {
    fn hear(self, input: Input) {
        let (Self { desk, viewer, .. }, Some(camera)) = (self, self.viewer.camera.get()) else { return };
        match (input, desk.gesture.get()) {
            (Input::Hover(at), _) => self.pointing.set(self.under(&camera, at).is_some()),
            (Input::Press(at), Gesture::Idle) if viewer.is_plan() => {
                let from = camera.metres_from_screen(at);
                desk.gesture.set(
                    self.under(&camera, at).map_or(Gesture::Idle, |grip| Gesture::Holding { grip, from }),
                );
            }
            // A second finger makes it a pinch.
            (Input::Press(_) | Input::Cancel, Gesture::Holding { .. } | Gesture::Dragging { .. }) => {
                desk.escape()
            }
            (
                Input::Nudge(Nudge { about, shift_px, zoom: 1.0 }),
                Gesture::Holding { grip, from } | Gesture::Dragging { grip, from },
            ) => {
                if desk.gesture.get() != (Gesture::Dragging { grip, from }) {
                    desk.gesture.set(Gesture::Dragging { grip, from });
                    desk.selected.set(Some(grip.piece()));
                }
                desk.preview(|layout| {
                    grip.drag(layout, camera.metres_from_screen(about + shift_px) - from, desk.snaps.get())
                });
            }
            (Input::Nudge(nudge), _) => viewer.nudge(nudge),
            (Input::Lift, Gesture::Holding { .. } | Gesture::Dragging { .. }) => {
                desk.gesture.set(Gesture::Idle);
                desk.settle();
            }
            (Input::Click(at), Gesture::Placing { device, robot }) => desk.edit(|layout| {
                let place = camera.metres_from_screen(at);
                let offset = edits::offset_for(
                    layout,
                    device,
                    if desk.snaps.get() { Layout::stop_for(place) } else { place },
                );
                layout.devices[device.index()]
                    .access
                    .iter_mut()
                    .filter(|point| point.robot == robot)
                    .for_each(|point| point.offset = offset);
            }),
            (Input::Click(at), _) => desk.selected.set(self.under(&camera, at).map(Grip::piece)),
            _ => {}
        }
    }

    fn under(self, camera: &Camera, at: Vec2) -> Option<Grip> {
        let solid = (!self.viewer.is_plan()).then(|| self.lab.read().pick(camera, 0, at)).flatten();
        if let Some(Thing::Device(id)) = solid {
            return Some(Grip::Whole(Piece::Device(DeviceId(id))));
        }
        let point = camera.metres_from_screen(at);
        let slack = point.distance(camera.metres_from_screen(at + Vec2::X * SLACK_PX));
        Grip::at(&self.desk.layout.read(), self.desk.selected.get(), point, slack)
    }
}

fn marks(desk: Desk) -> Marks {
    let (layout, selected) = (desk.layout.read(), desk.whole());
    let outline = |piece| {
        let area = layout.area(piece)?;
        Some(model::patch(&if matches!(piece, Piece::Access(..)) {
            Area { size: [0.3; 2], ..area }
        } else {
            area
        }))
    };
    let handles = Grip::handles(&layout, selected);
    let reach = |robot, at| Some((Layout::stop_for(at), layout.model(robot).reach_m?));
    let from_points = handles.iter().filter_map(|&(grip, at)| {
        if let Grip::Whole(Piece::Access(_, robot)) = grip { reach(robot, at) } else { None }
    });
    let own = if let Some(Piece::Device(device)) = selected {
        reach(device, layout.devices[device.index()].at.into())
    } else {
        None
    };
    let mut reaches: Vec<_> = from_points.chain(own).collect();
    reaches.dedup();
    Marks {
        envelopes: layout.equipment().map(|device| model::patch(&layout.envelope(device))).collect(),
        reaches,
        mobile: layout
            .of_kind(DeviceKind::Robot)
            .map(|robot| layout.devices[robot.index()].at.into())
            .collect(),
        handles: handles.iter().map(|(_, at)| *at).collect(),
        faulty: desk.standing.read().blockers.iter().filter_map(|blocker| outline(blocker.piece?)).collect(),
        selected: selected.and_then(outline),
    }
}

/// Each with its place in whole pixels, so that one which has not moved is left alone.
fn labels(desk: Desk, lab: &Lab, camera: &Camera) -> Vec<(String, i32, i32)> {
    let layout = desk.layout.read();
    let name = |id| layout.name(DeviceId(id)).to_owned();
    let benches = lab
        .benches
        .iter()
        .zip(lab.labels(camera, LABEL_PX, 0))
        .filter_map(|(bench, label)| Some((name(bench.id), label?.middle)));
    let below = |at: Vec2| camera.screen_from_metres(at + Vec2::splat(0.45) * Vec2::Y) + Vec2::Y * 10.0;
    let rovers = lab.rovers.iter().map(|rover| (name(rover.id), below(rover.dock)));
    let zones = lab.zone_middles(camera).into_iter().map(|at| ("Keep out".to_owned(), at));
    let mut labels: Vec<_> =
        benches.chain(rovers).chain(zones).map(|(words, at)| (words, at.x as i32, at.y as i32)).collect();
    if camera.viewport.x <= NARROW_PX {
        let place = |piece| Some((layout.title(piece), below(Vec2::from(layout.area(piece)?.at) + Vec2::Y)));
        labels = desk
            .whole()
            .and_then(place)
            .map(|(words, at)| (words, at.x as i32, at.y as i32))
            .into_iter()
            .collect();
    }
    labels.sort();
    labels.dedup();
    labels
}
