//! The controls for one piece. The list has them all, and the bubble those that need no typing.

use std::sync::Arc;

use atelier_api::{AccessPoint, Area, DeviceId, DeviceKind, Layout, Piece};
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::{Desk, edits, grip::Gesture};
use crate::widgets::{button, field, options, paragraph, when_changed};

type Getter = Arc<dyn Fn(&Layout) -> Option<f32> + Send + Sync>;
type Setter = Arc<dyn Fn(&mut Layout, f32) + Send + Sync>;

/// It takes effect when it is left, or on Enter. Then it shows what was kept.
pub fn number(desk: Desk, label: &str, step: &'static str, read: Getter, write: Setter) -> AnyView {
    let shown = move || {
        read(&desk.layout.read()).map(|value| edits::tidy(value, -1e6..=1e6).to_string()).unwrap_or_default()
    };
    let kept = shown.clone();
    let change = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        if let Some(value) = input.value().parse().ok().filter(|value: &f32| value.is_finite()) {
            desk.edit(|layout| write(layout, value));
        }
        input.set_value(&untrack(&kept));
    };
    field(
        label,
        "",
        view! { <input type="number" step=step value=untrack(&shown) prop:value=shown on:change=change /> },
    )
}

fn check(label: String, checked: Signal<bool>, set: impl Fn(bool) + 'static) -> AnyView {
    let set: Box<dyn Fn(bool)> = Box::new(set);
    view! {
        <label class="choice">
            <input
                type="checkbox"
                prop:checked=checked
                on:change=move |event| set(event_target_checked(&event))
            />
            <span>{label}</span>
        </label>
    }
    .into_any()
}

pub fn actions(desk: Desk, piece: Piece) -> AnyView {
    let turns = !matches!(piece, Piece::Device(device) if desk.layout.read_untracked().is_robot(device));
    view! {
        <div class="buttons">
            {turns.then(|| button("", "Rotate", move || desk.rotate(piece)))}
            {button("", "Remove", move || desk.remove(piece))}
        </div>
    }
    .into_any()
}

pub fn shape(desk: Desk, piece: Piece) -> AnyView {
    let of = |label, step, get: fn(&Area) -> f32, set: Arc<dyn Fn(Area, f32) -> Area + Send + Sync>| {
        let write = move |layout: &mut Layout, value| {
            layout.area(piece).into_iter().for_each(|area| edits::reshape(layout, piece, set(area, value)))
        };
        number(
            desk,
            label,
            step,
            Arc::new(move |layout| layout.area(piece).as_ref().map(get)),
            Arc::new(write),
        )
    };
    let end = |end: usize, axis: usize| -> Arc<dyn Fn(Area, f32) -> Area + Send + Sync> {
        Arc::new(move |area, value| {
            let mut ends = area.ends();
            ends[end][axis] = edits::tidy(value, Layout::PLACE_M);
            Area::between(ends[0], ends[1], area.size[1])
        })
    };
    let mut fields = vec![
        of("East (m)", "0.25", |area| area.at[0], Arc::new(|area, x| Area { at: [x, area.at[1]], ..area })),
        of("South (m)", "0.25", |area| area.at[1], Arc::new(|area, y| Area { at: [area.at[0], y], ..area })),
        of("Turn (°)", "15", |area| area.turn_deg, Arc::new(|area, turn_deg| Area { turn_deg, ..area })),
    ];
    let depth = Arc::new(|area: Area, side| Area { size: [area.size[0], side], ..area });
    match piece {
        Piece::Wall(_) => fields.extend([
            of("Thickness (m)", "0.01", |area| area.size[1], depth),
            of("Start, east", "0.25", |area| area.ends()[0].x, end(0, 0)),
            of("Start, south", "0.25", |area| area.ends()[0].y, end(0, 1)),
            of("End, east", "0.25", |area| area.ends()[1].x, end(1, 0)),
            of("End, south", "0.25", |area| area.ends()[1].y, end(1, 1)),
        ]),
        Piece::Device(device) if desk.layout.read_untracked().is_robot(device) => fields.truncate(2),
        Piece::Device(_) | Piece::Access(..) => {}
        Piece::Zone(_) | Piece::Occupied(_) => {
            let width = of(
                "Width (m)",
                "0.25",
                |area| area.size[0],
                Arc::new(|area, side| Area { size: [side, area.size[1]], ..area }),
            );
            fields.splice(2..2, [width, of("Depth (m)", "0.25", |area| area.size[1], depth)]);
        }
    }
    view! { <div class="pair">{fields}</div> }.into_any()
}

pub fn name(desk: Desk, device: DeviceId) -> AnyView {
    let (shown, refusal) = (move || desk.layout.read().name(device).to_owned(), RwSignal::new(""));
    let change = move |event| {
        let typed = event_target_value(&event).split_whitespace().collect::<Vec<_>>().join(" ");
        let is_anothers = typed.to_lowercase() != untrack(shown).to_lowercase()
            && edits::is_taken(&desk.layout.read_untracked(), &typed);
        refusal.set(if typed.is_empty() || is_anothers {
            "Each device needs a name of its own."
        } else {
            ""
        });
        if refusal.get_untracked().is_empty() {
            desk.edit(|layout| layout.devices[device.index()].name = typed);
        }
    };
    view! {
        {field(
            "Name",
            "",
            view! { <input maxlength=Layout::NAME_CHARS prop:value=shown on:change=change /> },
        )}
        {move || paragraph("refusal", refusal.get())}
    }
    .into_any()
}

/// Only where there is another model of its kind.
pub fn model(desk: Desk, device: DeviceId) -> Option<AnyView> {
    let layout = desk.layout.get_untracked();
    let alike = (0..).zip(&layout.models).filter(|(_, model)| model.kind == layout.model(device).kind);
    let choices: Vec<_> = alike.map(|(index, model)| (index, model.name.clone())).collect();
    let shown = move || desk.layout.read().devices.get(device.index()).map(|placed| placed.model.to_string());
    let change = move |event| {
        if let Ok(model) = event_target_value(&event).parse() {
            desk.edit(|layout| layout.devices[device.index()].model = model);
        }
    };
    (choices.len() > 1).then(|| {
        field(
            "Model",
            "",
            view! {
                <select prop:value=shown on:change=change>{options(choices)}</select>
            },
        )
    })
}

/// With `typed`, each point has numeric fields in place of the button that places it.
pub fn service(desk: Desk, device: DeviceId, typed: bool) -> AnyView {
    if desk.layout.read_untracked().is_robot(device) {
        return paragraph(
            "muted",
            "It starts here, and comes back between jobs. No other robot may cross this square.",
        )
        .into_any();
    }
    let served = Signal::derive(move || {
        desk.layout.read().devices.get(device.index()).is_some_and(|placed| placed.served)
    });
    let robots = move || {
        let layout = desk.layout.read();
        // One that cannot serve it is listed only if it has a point to remove.
        let robots = layout.of_kind(DeviceKind::Robot).filter(|&robot| {
            served.get() && (layout.can_serve(robot, device) || layout.access(device, robot).is_some())
        });
        robots.map(|robot| (robot, layout.name(robot).to_owned())).collect::<Vec<_>>()
    };
    view! {
        {check(
            "Robot service".into(),
            served,
            move |on| desk.edit(|layout| edits::set_service(layout, device, on)),
        )}
        {when_changed(
            robots,
            move |robots| {
                robots
                    .into_iter()
                    .map(|(robot, name)| point(desk, device, (robot, name), typed))
                    .collect_view()
            },
        )}
    }
    .into_any()
}

fn point(desk: Desk, device: DeviceId, (robot, name): (DeviceId, String), typed: bool) -> AnyView {
    fn own(layout: &mut Layout, device: DeviceId, robot: DeviceId) -> impl Iterator<Item = &mut AccessPoint> {
        layout.devices[device.index()].access.iter_mut().filter(move |point| point.robot == robot)
    }
    let has_one = Signal::derive(move || desk.layout.read().access(device, robot).is_some());
    let toggle = move |on| {
        desk.edit(|layout| {
            if on {
                edits::give_access(layout, device, robot)
            } else {
                edits::remove(layout, Piece::Access(device, robot))
            }
        })
    };
    let rest = when_changed(
        move || has_one.get(),
        move |has_one| {
            let allow = |label: &str, flag: fn(&mut AccessPoint) -> &mut bool| {
                let is_on = Signal::derive(move || {
                    desk.layout
                        .read()
                        .access(device, robot)
                        .copied()
                        .is_some_and(|mut point| *flag(&mut point))
                });
                check(label.into(), is_on, move |on| {
                    desk.edit(|layout| own(layout, device, robot).for_each(|point| *flag(point) = on))
                })
            };
            let offset = |label, axis: usize| {
                let write = move |layout: &mut Layout, value| {
                    own(layout, device, robot)
                        .for_each(|point| point.offset[axis] = edits::tidy(value, Layout::PLACE_M))
                };
                number(
                    desk,
                    label,
                    "0.25",
                    Arc::new(move |layout| Some(layout.access(device, robot)?.offset[axis])),
                    Arc::new(write),
                )
            };
            has_one.then(|| view! {
                {(!typed)
                    .then(|| button(
                        "quiet",
                        "Place its point",
                        move || desk.gesture.set(Gesture::Placing { device, robot }),
                    ))}
                <div class="uses">
                    {allow("Delivery", |point| &mut point.delivery)}
                    {allow("Operation", |point| &mut point.operation)}
                    {allow("Pickup", |point| &mut point.pickup)}
                </div>
                {typed
                    .then(|| {
                        view! { <div class="pair">{offset("Along (m)", 0)} {offset("In front (m)", 1)}</div> }
                    })}
            })
        },
    );
    view! {
        <div class="point" role="group" aria-label=format!("{name}'s access point")>
            {check(name.clone(), has_one, toggle)}
            {rest}
        </div>
    }
    .into_any()
}
