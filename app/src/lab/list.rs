//! The floor as a list: exceptions first, then current work. It is complete without the map.

use atelier_api::{Activity, DeviceId, RowKey, wording};
use leptos::prelude::*;

use super::Projector;
use crate::{
    goal::Room,
    widgets::{Lasting, each, paragraph, when_changed},
};

/// It is the conclusion that says so, which a film knows nothing of.
pub fn miscalibrated(room: Room, projector: Projector) -> Vec<DeviceId> {
    let detectors =
        room.goal(|goal| goal.lab.iter().flat_map(|lab| lab.miscalibrated.clone()).collect::<Vec<_>>());
    let live = detectors.into_iter().filter(|_| projector.film.with(Option::is_none));
    live.filter_map(|detector| projector.layout.read_value().detector(detector)).collect()
}

/// The tone, and the words.
pub fn status(projector: Projector, id: DeviceId, doubted: bool) -> (&'static str, String) {
    let floor = projector.floor.get();
    let Some(device) = floor.devices.get(id.index()) else { return Default::default() };
    match device.activity {
        Activity::Failed => ("problem", device.status.clone()),
        Activity::Working => ("active", device.status.clone()),
        Activity::Idle if doubted => ("problem", "Out of calibration".into()),
        Activity::Idle if device.status == "Idle" => Default::default(),
        _ => ("", device.status.clone()),
    }
}

pub fn list(room: Room, projector: Projector) -> AnyView {
    let doubted = Lasting(Memo::new(move |_| miscalibrated(room, projector)));
    let group = move |id: DeviceId, activity| match activity {
        _ if activity == Activity::Failed || doubted.read().contains(&id) => 0,
        Activity::Idle => 2,
        _ => 1,
    };
    let row = move |id: DeviceId| {
        let status = Memo::new(move |_| status(projector, id, doubted.read().contains(&id)));
        let left = move || {
            let ends = projector.floor.get().devices.get(id.index())?.operation?.ends.0 / 1_000;
            Some(
                ends.checked_sub(projector.seconds.get())
                    .map_or(" · overdue".into(), |left| format!(" · {}", wording::duration(left))),
            )
        };
        let content = view! {
            <strong>{projector.layout.read_value().name(id).to_owned()}</strong>
            <small data-tone=move || status.get().0>{move || status.get().1} {left}</small>
        };
        view! { <li>{room.selector(RowKey::Device(id), "row", content.into_any())}</li> }
    };
    let section = move |(index, title): (usize, &'static str)| {
        let ids = Memo::new(move |_| {
            let floor = projector.floor.get();
            floor
                .devices
                .iter()
                .filter(|device| group(device.id, device.activity) == index)
                .map(|device| device.id)
                .collect::<Vec<_>>()
        });
        let blocked = move || {
            (index == 0 && !projector.floor.get().obstacles.is_empty()).then(|| {
                view! {
                    <li class="row">
                        <strong>"An aisle"</strong>
                        <small data-tone="problem">"Blocked; robots go around or wait"</small>
                    </li>
                }
            })
        };
        let is_empty = move || ids.with(Vec::is_empty) && blocked().is_none();
        view! {
            <section aria-label=title hidden=move || index != 1 && is_empty()>
                <div class="heading">
                    <h2 class="eyebrow">{title}</h2>
                </div>
                <ul class:compact=index == 2>{each(move || ids.get(), row)} {blocked}</ul>
                {move || is_empty().then(|| paragraph("empty", "No device is at work."))}
            </section>
        }
    };
    let racks = when_changed(
        move || projector.floor.get().racks.iter().map(|rack| (rack.id, rack.place)).collect::<Vec<_>>(),
        move |racks| {
            let row = |(id, place)| {
                let content = view! {
                    <strong>{format!("Rack {id}")}</strong>
                    <small>{projector.layout.read_value().name(place).to_owned()}</small>
                };
                view! { <li>{room.selector(RowKey::Rack(id), "row", content.into_any())}</li> }
            };
            (!racks.is_empty()).then(|| {
                view! {
                    <section aria-label="Racks">
                        <div class="heading">
                            <h2 class="eyebrow">"Racks"</h2>
                        </div>
                        <ul class="compact">{racks.into_iter().map(row).collect_view()}</ul>
                    </section>
                }
            })
        },
    );
    let sections = ["Exceptions", "In progress", "Idle"].into_iter().enumerate().map(section);
    view! { <div class="lists">{sections.collect_view()} {racks}</div> }.into_any()
}
