//! Every piece, and every edit, for the keyboard and for a phone.

use std::sync::Arc;

use atelier_api::{DeviceKind, Layout, Piece};
use atelier_scene::Vec2;
use leptos::{html, prelude::*};

use super::{
    Desk,
    edits::{self, Addition},
    fields,
};
use crate::widgets::{Dialogs, button, each, when_changed};

const AREAS: [(&str, Addition); 3] =
    [("Wall", Addition::Wall), ("Occupied area", Addition::Occupied), ("Keep-out zone", Addition::Zone)];

pub fn list(desk: Desk) -> AnyView {
    let section = NodeRef::<html::Section>::new();
    let side = |label, axis: usize| {
        let write = move |layout: &mut Layout, value| layout.size[axis] = edits::tidy(value, Layout::FLOOR_M);
        fields::number(desk, label, "0.5", Arc::new(move |layout| Some(layout.size[axis])), Arc::new(write))
    };
    let pieces = Memo::new(move |_| desk.settled.read().pieces().collect::<Vec<_>>());
    // Removing a piece takes its buttons away, and the keyboard must not be left nowhere.
    Effect::new(move |before: Option<usize>| {
        let count = pieces.read().len();
        if before.is_some_and(|before| count < before) {
            let is_lost = || document().active_element().is_none_or(|focused| focused.tag_name() == "BODY");
            request_animation_frame(move || {
                drop(section.get_untracked().filter(|_| is_lost()).map(|section| section.focus()))
            });
        }
        count
    });
    view! {
        <section class="lists" aria-label="Objects" tabindex="-1" node_ref=section>
            {adder(desk)}
            <div class="pair">{side("Floor, east (m)", 0)} {side("Floor, south (m)", 1)}</div>
            <ul>{each(move || pieces.get(), move |piece| entry(desk, piece))}</ul>
        </section>
    }
    .into_any()
}

fn adder(desk: Desk) -> AnyView {
    let (dialogs, choice) = (expect_context::<Dialogs>(), NodeRef::<html::Select>::new());
    let add = move || {
        let (layout, chosen) = (
            desk.settled.get_untracked(),
            choice.get_untracked().map_or(0, |select| select.selected_index() as usize),
        );
        let addition = chosen
            .checked_sub(layout.models.len())
            .map_or(Addition::Device { model: chosen }, |area| AREAS[area].1);
        let is_a_robot = layout.models.get(chosen).is_some_and(|model| model.kind == DeviceKind::Robot);
        if layout.pieces().count() >= Layout::MOST_OBJECTS
            || is_a_robot && layout.of_kind(DeviceKind::Robot).count() >= Layout::MOST_ROBOTS
        {
            return dialogs.tell(vec![format!(
                "A floor holds {} objects, of which {} may be robots.",
                Layout::MOST_OBJECTS,
                Layout::MOST_ROBOTS
            )]);
        }
        let mut added = None;
        desk.edit(|layout| added = Some(edits::add(layout, addition, Vec2::from(layout.size) / 2.0)));
        desk.selected.set(added);
    };
    let names = move || desk.settled.read().models.iter().map(|model| model.name.clone()).collect::<Vec<_>>();
    let options = when_changed(names, |names| {
        names
            .into_iter()
            .chain(AREAS.map(|(name, _)| name.into()))
            .map(|name| view! { <option>{name}</option> })
            .collect_view()
    });
    view! {
        <div class="adder">
            <select aria-label="What to add" node_ref=choice>{options}</select>
            {button("", "Add", add)}
        </div>
    }
    .into_any()
}

fn entry(desk: Desk, piece: Piece) -> AnyView {
    let is_open = Memo::new(move |_| desk.selected.get().map(Piece::whole) == Some(piece));
    let words = Memo::new(move |_| {
        let layout = desk.layout.read();
        let area = layout.area(piece)?;
        let note = match piece {
            Piece::Device(device) if layout.is_robot(device) => " · mobile",
            Piece::Device(device) if !layout.devices[device.index()].served => " · no robot service",
            _ => "",
        };
        Some((layout.title(piece), format!("{}, {} m{note}", area.at[0], area.at[1])))
    });
    let is_blocked = move || {
        desk.standing.read().blockers.iter().any(|blocker| blocker.piece.map(Piece::whole) == Some(piece))
    };
    let item = NodeRef::<html::Li>::new();
    let details = when_changed(
        move || is_open.get() && words.read().is_some(),
        move |is_open| {
            is_open.then(|| {
                request_animation_frame(move || {
                    item.try_get_untracked().flatten().iter().for_each(|item| reveal(item))
                });
                let device = if let Piece::Device(device) = piece { Some(device) } else { None };
                view! {
                    <div class="piece">
                        {device.map(|device| fields::name(desk, device))}
                        {device.map(|device| fields::model(desk, device))}
                        {device
                            .map(|device| {
                                view! {
                                    <small>
                                        {move || {
                                            desk.layout
                                                .read()
                                                .area(piece)
                                                .map(|_| describe(&desk.layout.read(), device))
                                        }}
                                    </small>
                                }
                            })}
                        {fields::shape(desk, piece)}
                        {device.map(|device| fields::service(desk, device, true))}
                        {fields::actions(desk, piece)}
                    </div>
                }
            })
        },
    );
    view! {
        <li node_ref=item>
            <button
                type="button"
                class="row"
                aria-expanded=move || is_open.get().to_string()
                on:click=move |_| desk.selected.set((!is_open.get_untracked()).then_some(piece))
            >
                <strong>{move || words.get().map(|words| words.0)}</strong>
                <small>
                    {move || words.get().map(|words| words.1)}
                    {move || is_blocked().then(|| view! { <span data-tone="problem">" · blocker"</span> })}
                </small>
            </button>
            {details}
        </li>
    }
    .into_any()
}

fn describe(layout: &Layout, device: atelier_api::DeviceId) -> String {
    let model = layout.model(device);
    let reach = model
        .reach_m
        .zip(model.speed_m_s)
        .map(|(reach, speed)| format!(" It goes at {speed} m/s, and reaches {reach} m."));
    let loading =
        model.loading_seconds.map(|seconds| format!(" A robot must operate it, for {seconds} s a rack."));
    let [width, depth] = model.size;
    format!(
        "{} v{}, {width} by {depth} m.{}",
        model.name,
        model.version,
        reach.or(loading).unwrap_or_default()
    )
}

fn reveal(item: &web_sys::Element) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    item.scroll_into_view_with_scroll_into_view_options(&options);
}
