//! Run sheets: what to do at the bench, and where its results are entered or corrected.

mod drafts;

use atelier_api::{
    BenchRun, Entry, LabRow, Label, Lack, ReadingId, Receipt, RowKey, SheetRow, TaskId, Validity, Value,
    command::Enter,
    wording::{self, titled},
};
use drafts::Drafts;
use leptos::{html, prelude::*};
use wasm_bindgen::JsCast;

use crate::{
    client::{self, Failed, Key},
    goal::{Room, Table},
    widgets::{Fields, Form, button, each, field, paragraph, when_changed},
};

const OUTDATED: &str = "These were proposed before an earlier entry was corrected. \
    Run them anyway, or skip them: the next sheet is planned on the corrected value.";

pub fn sheets(room: Room) -> AnyView {
    let Some(lab) = room.rows.peek(|rows| rows.goal.lab.clone()) else { return ().into_any() };
    let lab = StoredValue::new(lab);
    let standing = move || {
        let best = room.rows.read(RowKey::Conclusion, |rows| rows.conclusion.as_ref()?.best.clone());
        let is_open =
            room.rows.read(Table::Sheets, |rows| rows.sheets.iter().any(|sheet| sheet.version.is_none()));
        (best, !is_open && room.goal(|goal| goal.phase == atelier_api::Phase::Working))
    };
    let standing = when_changed(standing, move |(best, planning)| {
        let lab = lab.read_value();
        let best = best.map(|best| {
            let settings = wording::brief_settings(&best.conditions, &lab.parameters);
            view! {
                <a class="best" href=format!("/goals/{}/evidence", room.id())>
                    <span class="eyebrow">"Best so far"</span>
                    <strong>{lab.objective.amount(best.value)}</strong>
                    <small>{format!("{}, {}", lab.objective.name(), best.basis(lab.repeats))}</small>
                    <span>{settings}</span>
                </a>
            }
        });
        view! {
            {best}
            {planning.then(|| paragraph("empty", "The team is working out what to run next."))}
        }
    });
    let tasks = move || {
        room.rows.read(Table::Sheets, |rows| rows.sheets.iter().rev().map(|sheet| sheet.task).collect())
    };
    view! {
        {standing}
        {each(tasks, move |task| sheet(room, lab, task))}
    }
    .into_any()
}

fn sheet(room: Room, lab: StoredValue<LabRow>, task: TaskId) -> Option<AnyView> {
    let first = room.rows.peek(|rows| rows.sheet(task).cloned())?;
    let (title, ids) = (first.title.clone(), first.runs.iter().map(|run| run.id).collect::<Vec<_>>());
    let row = Memo::new(move |_| {
        room.rows.read(RowKey::Sheet(task), |rows| rows.sheet(task).unwrap_or(&first).clone())
    });
    let is_open = Memo::new(move |_| row.read().version.is_none());
    let progress = move || {
        let runs = &row.read().runs;
        format!(
            "{} of {} entered",
            runs.iter().filter(|run| run.result != Err(Lack::Pending)).count(),
            runs.len()
        )
    };
    let refusal = RwSignal::new(String::new());
    let card = move |(place, id): (usize, ReadingId)| {
        when_changed(
            move || row.read().runs[place].clone(),
            move |run| run_card(room, &lab.read_value(), (id, run), refusal),
        )
    };
    let save = move |fields: Fields| async move {
        let entries = entries(&fields, &lab.read_value(), &row.read_untracked());
        let saved =
            client::send_command(&room.id(), &Enter { entries, go_on: false }.into(), &fields.key).await;
        refusal.try_set(saved.as_ref().err().map(|failed| failed.message.clone()).unwrap_or_default());
        room.dialogs.tell([vec!["Saved.".into()], saved?.effects].concat());
        Ok(())
    };
    let list = NodeRef::<html::Ol>::new();
    let unsaved = move || {
        let form = list.get_untracked()?.closest("form").ok()??;
        Some(entries(&Fields::of(form.dyn_ref()?, Key::new())?, &lab.read_value(), &row.read_untracked()))
    };
    let runs = view! {
        <ol class="runs" node_ref=list>{ids.into_iter().enumerate().map(card).collect_view()}</ol>
    };
    let go_on = move || go_on(room, unsaved().unwrap_or_default());
    let others = move || is_open.get().then(|| button("", "Go on without the rest…", go_on));
    let form = Form::new(format!("Save {}", title.to_lowercase()), save);
    let form = form.with_cancel(others.into_any()).around(runs.into_any());
    let is_outdated = move || {
        room.rows.read(Table::Versions, |rows| {
            let mut plans = rows.task(task).into_iter().flat_map(|task| &task.inputs);
            plans.any(|&plan| rows.version(plan).is_some_and(|plan| plan.validity == Validity::InputChanged))
        })
    };
    let view = view! {
        <details class="run-sheet" class:filed=move || !is_open.get() open=is_open>
            <summary>
                <h2>{title}</h2>
                <small>{progress}</small>
            </summary>
            <div class="buttons">
                <a class="button quiet" href=format!("{}/sheets/{task}/file", room.path()) download>
                    "Download the sheet"
                </a>
                {when_changed(move || room.is_open(), move |open| open.then(|| button("quiet", "Upload…", move || upload(room))))}
                {button("quiet", "Print", || drop(window().print()))}
            </div>
            {move || {
                (!is_open.get())
                    .then(|| paragraph(
                        "muted",
                        "A change here makes a new version, and the analysis is done again.",
                    ))
            }}
            {move || (is_open.get() && is_outdated()).then(|| paragraph("caution", OUTDATED))}
            <fieldset disabled=move || !room.is_open()>{form}</fieldset>
        </details>
    };
    Some(view.into_any())
}

fn input(label: String, name: String, value: String) -> AnyView {
    field(label, "", view! { <input name=name value=value autocomplete="off" /> })
}

/// What each of a run's fields holds when it is drawn.
fn shown(lab: &LabRow, run: &BenchRun) -> (String, &'static str) {
    match run.result {
        Err(lack @ (Lack::Failed | Lack::Skipped)) => (String::new(), lack.label()),
        _ => (run.result_cell(&lab.objective.measure), ""),
    }
}

fn run_card(
    room: Room,
    lab: &LabRow,
    (id, run): (ReadingId, BenchRun),
    refusal: RwSignal<String>,
) -> AnyView {
    let (objective, (result, lack)) = (&lab.objective, shown(lab, &run));
    let used = |name: &String| run.used.get(name).map(Value::to_string).unwrap_or_default();
    let setting = |label @ Label { name, .. }: &Label| {
        let (heading, amount) = wording::setting(&run.used, label).unwrap_or_default();
        let was = run.proposed.get(name).filter(|proposed| run.used.get(name) != Some(proposed));
        let was = was.map(|proposed| {
            view! {
                " "
                <small>{format!("(proposed {proposed})")}</small>
            }
        });
        view! {
            <div>
                <dt>{heading.to_owned()}</dt>
                <dd>{amount}{was}</dd>
            </div>
        }
    };
    let others = objective.others.iter().enumerate().map(|(place, other)| {
        input(titled(&other.name, &other.unit), format!("other-{id}-{place}"), run.other_cell(&other.name))
    });
    let edits = lab.parameters.iter().enumerate().map(|(place, label)| {
        input(titled(&label.name, &label.unit), format!("used-{id}-{place}"), used(&label.name))
    });
    let outcomes = [("", "As normal"), ("failed", "It failed"), ("skipped", "Skip it")];
    let outcomes = outcomes.map(|(value, words)| {
        view! {
            <option value=value selected=value == lack>{words}</option>
        }
    });
    let (tone, state) = match run.result {
        Ok(_) => ("accepted", "✓ Entered"),
        Err(Lack::Pending) => ("", ""),
        Err(Lack::Skipped) => ("", "Skipped"),
        Err(Lack::Failed) => ("problem", "Failed"),
    };
    let held = run.cells(&objective.measure).into_values().collect::<Vec<_>>().join(".");
    let drafts = Drafts(format!("{}.{held}.{}.{}", room.id(), run.corrected.len(), run.note));
    let (card, kept) = (NodeRef::<html::Li>::new(), drafts.clone());
    card.on_load(move |card| kept.restore(&card));
    let fault = move || {
        let why =
            refusal.read().strip_prefix(&format!("Run {id}: ")).and_then(|why| paragraph("refusal", why))?;
        // In the next frame, since the form first scrolls to its own copy of the refusal.
        request_animation_frame(move || {
            card.try_get_untracked().flatten().iter().for_each(|card| card.scroll_into_view())
        });
        Some(why)
    };
    view! {
        <li
            class="run"
            aria-label=format!("Run {id}")
            node_ref=card
            on:input=move |event| _ = drafts.keep(&event)
        >
            <p>
                <strong>{format!("Run {id}")}</strong>
                <small>{run.kind()}</small>
                <small data-tone=tone>{state}</small>
            </p>
            <dl>{lab.parameters.iter().map(setting).collect_view()}</dl>
            <div class="entries">
                {input(titled(&objective.measure, &objective.unit), format!("result-{id}"), result)}
                {others.collect_view()}
            </div>
            {fault}
            {paragraph("muted prose", run.note.clone())}
            <details>
                <summary>"Skip, failed, other conditions or a note"</summary>
                <div class="entries">
                    {field("Outcome", "", view! { <select name=format!("lack-{id}")>{outcomes}</select> })}
                    {edits.collect_view()} {input("Note".into(), format!("note-{id}"), run.note.clone())}
                </div>
            </details>
        </li>
    }
    .into_any()
}

/// Only what was changed is sent, so two people can fill in one sheet.
fn entries(fields: &Fields, lab: &LabRow, sheet: &SheetRow) -> Vec<Entry> {
    let changed = |name: String, was: &str| {
        Some(fields.text(&name).trim().to_owned()).filter(|text| text != was.replace(['\r', '\n'], "").trim())
    };
    let entry = |run: &BenchRun| {
        let (id, (result, lack)) = (run.id, shown(lab, run));
        let others = lab.objective.others.iter().enumerate().filter_map(|(place, other)| {
            Some((
                other.name.clone(),
                Value::Text(changed(format!("other-{id}-{place}"), &run.other_cell(&other.name))?),
            ))
        });
        let conditions = lab.parameters.iter().enumerate().filter_map(|(place, Label { name, .. })| {
            Some((
                name.clone(),
                Value::Text(changed(format!("used-{id}-{place}"), &run.used.get(name)?.to_string())?),
            ))
        });
        let (typed, chosen) = (changed(format!("result-{id}"), &result), changed(format!("lack-{id}"), lack));
        let result = chosen.clone().filter(|word| !word.is_empty()).or(typed).or(chosen);
        Entry {
            run: id,
            result: result.map(Value::Text),
            others: others.collect(),
            conditions: conditions.collect(),
            note: changed(format!("note-{id}"), &run.note),
        }
    };
    sheet.runs.iter().map(entry).collect()
}

fn go_on(room: Room, entries: Vec<Entry>) {
    room.dialogs.show("Go on without the rest", move || {
        let enter = Enter { entries: entries.clone(), go_on: true };
        let command = move |_| std::future::ready(Ok(enter.clone().into()));
        let effect = "What you have typed is saved, and the team goes on with it.\nThe other runs stay pending, and you can enter them later.";
        room.dialogs.command_form(room.id(), "Go on", command).around(paragraph("effect", effect).into_any())
    });
}

fn upload(room: Room) {
    let send = move |fields: Fields| async move {
        let receipt: Receipt =
            client::post(&format!("{}/sheets", room.path()), &fields.file("file").await?, &fields.key)
                .await?;
        room.dialogs.tell(receipt.effects);
        room.dialogs.close();
        Ok::<_, Failed>(())
    };
    room.dialogs.show("Upload a run sheet", move || {
        let file = field(
            "File",
            "The downloaded sheet, filled in, as CSV or xlsx. Empty cells change nothing.",
            view! { <input name="file" type="file" required /> },
        );
        Form::new("Upload", send).in_dialog(room.dialogs).around(file)
    });
}
