//! A selected device, rack or human task.

use atelier_api::{
    Ability, Activity, Capability, DeviceId, HumanTaskId, RackId, RowKey, Verification, WorkcellRow, wording,
};
use leptos::prelude::*;

use super::{Projector, forms, list};
use crate::{
    client::Clock,
    goal::Room,
    widgets::{button, fact, paragraph, when_changed},
};

pub fn subject(room: Room, key: RowKey) -> Option<AnyView> {
    let projector = room.projector.get_value()?;
    match key {
        RowKey::Device(id) => {
            projector.layout.read_value().devices.get(id.index()).map(|_| device(room, projector, id))
        }
        RowKey::Rack(id) => Some(rack(projector, id)),
        RowKey::HumanTask(id) => Some(human_task(room, id)),
        _ => None,
    }
}

fn device(room: Room, projector: Projector, id: DeviceId) -> AnyView {
    let layout = projector.layout.get_value();
    let now = move || {
        let operation = projector.floor.get().devices.get(id.index())?.operation;
        let policy = room
            .rows
            .read(RowKey::Workcell, |rows| Some(rows.workcell.as_ref()?.run.as_ref()?.policy.clone()));
        let status = list::status(projector, id, list::miscalibrated(room, projector).contains(&id));
        Some((status, operation, policy.filter(|_| projector.film.with(Option::is_none))))
    };
    let now = when_changed(now, |now| {
        now.map(|((tone, status), operation, policy)| {
            let lineage = operation.map(|operation| {
                let (tone, rehearsed) = match (operation.rehearsal, operation.capability) {
                    (Some(id), _) => ("accepted", format!("Yes, in rehearsal {id}")),
                    (None, Capability::Park | Capability::Reset) => ("", "Safety needs none".into()),
                    (None, _) => ("", "This is the rehearsal".into()),
                };
                let verified = if operation.effect == Verification::Verified { "accepted" } else { "" };
                view! {
                    {fact("Rehearsed", tone, rehearsed.into_any())}
                    {policy.map(|policy| fact("Policy", "", policy.into_any()))}
                    {fact("Effect", verified, operation.effect.label().into_any())}
                }
            });
            view! {
                <dl class="facts">
                    {fact(
                        "Doing",
                        tone,
                        if status.is_empty() { "Nothing".into() } else { status }.into_any(),
                    )}
                    {lineage}
                </dl>
            }
        })
    });
    let model = layout.model(id);
    let direct = model
        .offers
        .iter()
        .map(|ability| ability.capability)
        .find(|capability| Capability::DIRECT.contains(capability) && layout.devices[id.index()].served);
    let repairs = move || {
        let has_failed = |cell: &&WorkcellRow| cell.floor.devices[id.index()].activity == Activity::Failed;
        room.rows.read(RowKey::Workcell, |rows| {
            rows.workcell.iter().filter(has_failed).flat_map(|cell| cell.actions.clone()).collect()
        })
    };
    let controls = when_changed(
        move || room.is_open() && projector.film.with(Option::is_none),
        move |live| {
            live.then(|| {
                view! {
                    <div class="buttons">
                        {direct
                            .map(|capability| button(
                                "primary",
                                "Request an action…",
                                move || forms::operate(room, projector, id, capability),
                            ))} {room.actions(repairs)}
                    </div>
                }
            })
        },
    );
    view! {
        <h2>{layout.name(id).to_owned()}</h2>
        {now}
        {controls}
        <h3 class="eyebrow">"It can"</h3>
        {model.offers.iter().map(|ability| paragraph("", words(ability))).collect_view()}
        {paragraph(
            "muted",
            format!(
                "{:?} model, version {}. Safe state: {}. Its times are assumptions.",
                model.kind,
                model.version,
                model.safe_state,
            ),
        )}
    }
    .into_any()
}

fn words(ability: &Ability) -> String {
    let limits: String = ability
        .limits
        .iter()
        .map(|limit| format!(", {} to {} {}", limit.min, limit.max, forms::unit(&limit.input)))
        .collect();
    format!("{:?}{limits}. Checked by {}.", ability.capability, ability.readback)
}

fn rack(projector: Projector, id: RackId) -> AnyView {
    let content = when_changed(
        move || projector.floor.get().racks.iter().find(|rack| rack.id == id).cloned(),
        move |rack| {
            let Some(rack) = rack else {
                return paragraph("empty", "It is not out on the floor.").into_any();
            };
            let vials = rack.vials.iter().map(|vial| {
                let tone = if vial.written_off.is_some() { "problem" } else { "" };
                fact(format!("Vial {}", vial.id), tone, vial.words().into_any())
            });
            let place = projector.layout.read_value().name(rack.place).to_owned();
            view! { <dl class="facts">{fact("At", "", place.into_any())} {vials.collect_view()}</dl> }
                .into_any()
        },
    );
    view! {
        <h2>{format!("Rack {id}")}</h2>
        {content}
    }
    .into_any()
}

fn human_task(room: Room, id: HumanTaskId) -> AnyView {
    when_changed(
        move || forms::open_task(room, id),
        move |task| {
            let Some(task) = task else {
                return paragraph("empty", "This task is no longer open.").into_any();
            };
            let (expires, actions) = (task.expires, task.actions);
            view! {
                <h2>{task.title}</h2>
                {paragraph("prose", task.instructions)}
                <dl class="facts">
                    {fact(
                        "Claimed by",
                        "",
                        task.claimed_by.map_or("Nobody".into(), |member| room.name(member)).into_any(),
                    )}
                    {fact("Expires in", "", (move || Clock::between(room.now(), expires)).into_any())}
                    {fact("It asks for", "", wording::count(task.inputs.len(), "value").into_any())}
                </dl>
                <div class="buttons">
                    {forms::human_task_button(room, id)} {room.actions(move || actions.clone())}
                </div>
            }
            .into_any()
        },
    )
}
