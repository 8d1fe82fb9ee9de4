//! What a person can ask of the lab, and do for it.

use atelier_api::{
    Capability, ContentKind, DeviceId, Fault, HumanInput, HumanTaskId, HumanTaskRow, InputKind, RehearsalId,
    RowKey, TaskId, TourLink, Value, VersionId,
    command::{Operate, Rehearse, SubmitTask},
};
use leptos::{prelude::*, task::spawn_local};

use super::{Projector, sources};
use crate::{
    address::Reel,
    client::{self, Failed},
    goal::Room,
    widgets::{Fields, Form, button, field, options, paragraph},
};

pub fn unit(input: &str) -> &'static str {
    match input {
        "ml" => "mL",
        "celsius" => "°C",
        _ => "min",
    }
}

pub fn operate(room: Room, projector: Projector, device: DeviceId, capability: Capability) {
    let layout = projector.layout.get_value();
    let name = layout.name(device).to_owned();
    room.dialogs.show(format!("{capability:?} with {name}"), move || {
        let name = name.clone();
        let command = move |fields: Fields| {
            let device = Some(name.clone());
            async move {
                let (ml, celsius, minutes) = (fields.number("ml")?, fields.number("celsius")?, fields.number("minutes")?);
                Ok(Operate { capability, device, ml, celsius, minutes, rehearse_only: false, rehearsal: None }.into())
            }
        };
        let inputs = layout.ability(device, capability).into_iter().flat_map(|ability| &ability.limits).map(|limit| {
            let control = view! { <input name=limit.input.clone() type="number" step="any" min=limit.min max=limit.max required /> };
            field(format!("{} to {} {}", limit.min, limit.max, unit(&limit.input)), "", control)
        });
        let cost = if capability == Capability::Measure { " The reading counts against the budget." } else { "" };
        let effect = format!("A robot brings a vial of the standard. It is rehearsed first, and the policy applies.{cost}");
        let fields = view! {
            {paragraph("effect", effect)}
            {inputs.collect_view()}
        };
        room.dialogs.command_form(room.id(), "Request", command).around(fields.into_any())
    });
}

pub fn rehearse(room: Room) {
    room.dialogs.show("Rehearse a plan", move || {
        let send = move |fields: Fields| async move {
            let plan = fields.number("plan")?.map(VersionId);
            let chosen = fields.all("faults");
            let faults = Fault::ON_THE_FLOOR
                .into_iter()
                .filter(|fault| chosen.iter().any(|name| name == fault.label()))
                .collect();
            let command = Rehearse {
                plan,
                experiments: fields.number("experiments")?.filter(|_| plan.is_none()),
                procedure: None,
                faults,
            };
            let receipt = client::send_command(&room.id(), &command.into(), &fields.key).await?;
            room.dialogs.close();
            sources::show(room, receipt.id.map(|id| Reel::Rehearsal(RehearsalId(id))));
            Ok(())
        };
        let (plans, batch) = room.rows.peek(|rows| {
            let plans = rows.versions.iter().rev().filter(|version| version.kind == ContentKind::Plan);
            (
                plans.map(|version| (version.id.0, version.title.clone())).collect(),
                rows.goal.lab.as_ref().map(|lab| lab.budget.batch),
            )
        });
        let fault = |fault: Fault| {
            view! {
                <label class="choice">
                    <input type="checkbox" name="faults" value=fault.label() />
                    <span>{fault.label()}</span>
                </label>
            }
        };
        let fields = view! {
            <p class="effect">"It runs on a copy of the floor, starts nothing and takes no readings."</p>
            <div class="pair">
                {field(
                    "Plan",
                    "",
                    view! {
                        <select name="plan">
                            <option value="">"Typical experiments"</option>
                            {options(plans)}
                        </select>
                    },
                )}
                {field(
                    "How many, with no plan",
                    "",
                    view! { <input name="experiments" type="number" min="1" value=batch /> },
                )}
            </div>
            <fieldset class="permissions">
                <legend>"Inject, once each"</legend>
                {Fault::ON_THE_FLOOR.map(fault)}
            </fieldset>
        };
        Form::new("Rehearse", send).in_dialog(room.dialogs).around(fields.into_any())
    });
}

pub fn open_task(room: Room, id: HumanTaskId) -> Option<HumanTaskRow> {
    room.rows.read(RowKey::Workcell, |rows| {
        rows.workcell.as_ref()?.human_tasks.iter().find(|task| task.id == id).cloned()
    })
}

pub fn human_task_button(room: Room, id: HumanTaskId) -> Option<AnyView> {
    let task = untrack(|| open_task(room, id)).filter(|task| task.submittable)?;
    Some(button("primary", "Do it…", move || submit(room, task.clone())))
}

fn submit(room: Room, HumanTaskRow { id, title, instructions, inputs, .. }: HumanTaskRow) {
    room.dialogs.show(title, move || {
        let controls = inputs.iter().map(control).collect_view();
        let inputs = inputs.clone();
        let command = move |fields: Fields| {
            let value = |input: &HumanInput| {
                let number = matches!(input.kind, InputKind::Number | InputKind::Integer)
                    .then(|| fields.number(&input.name));
                let value = number
                    .transpose()?
                    .flatten()
                    .map_or_else(|| Value::Text(fields.text(&input.name)), Value::Number);
                Ok::<_, Failed>((input.name.clone(), value))
            };
            let values = inputs.iter().map(value).collect::<Result<_, _>>();
            async move { Ok(SubmitTask { task: id, values: values? }.into()) }
        };
        let fields = view! {
            {paragraph("effect", instructions.clone())}
            {controls}
            {paragraph("muted", "It is recorded as human-supplied, under your name.")}
        };
        room.dialogs.command_form(room.id(), "Submit", command).around(fields.into_any())
    });
}

fn control(input: &HumanInput) -> AnyView {
    let name = input.name.clone();
    let label = input.unit.as_ref().map_or(name.clone(), |unit| format!("{name}, {unit}"));
    let control = match input.kind {
        InputKind::Choice => {
            let choices = input
                .choices
                .iter()
                .map(|choice| view! { <option value=choice.clone()>{choice.clone()}</option> });
            view! {
                <select name=name required>
                    <option value="">"Choose…"</option>
                    {choices.collect_view()}
                </select>
            }
            .into_any()
        }
        kind => {
            let (control, step) = (
                if kind == InputKind::Text { "text" } else { "number" },
                if kind == InputKind::Integer { "1" } else { "any" },
            );
            let min = if kind == InputKind::Integer { input.min.map(f64::ceil) } else { input.min };
            view! { <input name=name type=control step=step min=min max=input.max required /> }.into_any()
        }
    };
    field(label, "", control)
}

pub fn embed(room: Room, run: TaskId) {
    spawn_local(async move {
        match client::get::<TourLink>(&format!("{}/runs/{run}/link", room.path())).await {
            Ok(TourLink { url }) => room.dialogs.show("Embed this tour", move || {
                let code = format!(r#"<iframe src="{url}" title="A sample's tour of the lab" width="900" height="680"></iframe>"#);
                view! {
                    <div class="form">
                        <p class="effect">
                            "Anyone who has this address can watch this one run, with one sample's conditions and reading. They can see and do nothing else."
                        </p>
                        {field("HTML", "", view! { <textarea readonly rows="5" prop:value=code></textarea> })}
                        <div class="buttons">{button("", "Close", move || room.dialogs.close())}</div>
                    </div>
                }
                .into_any()
            }),
            Err(failed) => room.dialogs.tell(vec![failed.message]),
        }
    });
}
