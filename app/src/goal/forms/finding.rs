//! Returning a finding, or revising one.

use atelier_api::{
    Content, ContentKind, Finding, NoteId, Origin, Source, TaskId, Validity, VersionId, command::Done,
};
use leptos::{prelude::*, task::spawn_local};

use super::{applies_field, options};
use crate::{
    client,
    goal::Room,
    widgets::{Fields, button, each, field, long_field},
};

pub fn finding_button(room: Room, task: TaskId) -> AnyView {
    let earlier = room.rows.peek(|rows| rows.task(task).and_then(|task| task.output));
    let open = move || {
        spawn_local(async move {
            let start = match earlier {
                Some(version) => {
                    client::get(&format!("{}/versions/{version}/content", room.path())).await.map(Some)
                }
                None => Ok(None),
            };
            match start {
                Ok(Some(Content::Finding(start))) => show(room, task, start),
                Ok(_) => show(room, task, Finding::default()),
                Err(failed) => room.dialogs.tell(vec![failed.message]),
            }
        });
    };
    button("primary", if earlier.is_some() { "Revise…" } else { "Return a finding…" }, open)
}

fn show(room: Room, task: TaskId, start: Finding) {
    let commit = StoredValue::new(start.commit.clone());
    let command = move |fields: Fields| async move {
        let rows =
            fields.all("attachment").into_iter().zip(fields.all("address")).zip(fields.all("quotation"));
        let source = |((attachment, address), quotation): ((String, String), String)| {
            let origin = match attachment.parse() {
                Ok(version) => Origin::Attachment(VersionId(version)),
                Err(_) if address.trim().is_empty() && quotation.trim().is_empty() => return None,
                Err(_) if address.trim().to_lowercase().starts_with("http") => Origin::Url(address),
                Err(_) => Origin::Doi(address),
            };
            Some(Source { origin, quotation })
        };
        let finding = Finding {
            claim: fields.text("claim"),
            detail: fields.text("detail"),
            sources: rows.filter_map(source).collect(),
            commit: fields.given("commit").and_then(|_| commit.get_value()),
        };
        Ok(Done {
            task,
            content: Content::Finding(finding),
            lease: None,
            inputs: fields.all("input").iter().flat_map(|id| id.parse().map(VersionId)).collect(),
            applies: fields.number("applies")?.map(NoteId),
        }
        .into())
    };
    room.dialogs.show("Return a finding", move || {
        let (count, sources) = (RwSignal::new(start.sources.len().max(1)), start.sources.clone());
        let fields = view! {
            {field(
                "Claim",
                "One or two sentences. This is what enters the conclusion.",
                view! { <input name="claim" required value=start.claim.clone() /> },
            )}
            {long_field("Reasoning, in Markdown", "detail", &start.detail, false)}
            {each(
                move || (0..count.get()).collect(),
                move |index: usize| source_fields(room, index, sources.get(index).cloned()),
            )}
            {button("quiet", "Add another source", move || *count.write() += 1)}
            {carried_over(room, task, &start)}
            {applies_field(room)}
        };
        room.dialogs.command_form(room.id(), "Return", command).around(fields.into_any())
    });
}

/// What an earlier version named that this form has no field for. Each is kept unless it is unticked.
fn carried_over(room: Room, task: TaskId, start: &Finding) -> Option<AnyView> {
    let kept = |name: &'static str, value: String, words: String| {
        view! {
            <label class="choice">
                <input type="checkbox" name=name value=value checked />
                <span>{words}</span>
            </label>
        }
    };
    let (given, inputs) = room.rows.peek(|rows| {
        let task = rows.task(task)?;
        Some((task.inputs.clone(), rows.version(task.output?)?.inputs.clone()))
    })?;
    let is_quoted = |id| start.sources.iter().any(|source| source.origin == Origin::Attachment(id));
    let inputs = inputs.into_iter().filter(|input| !is_quoted(input.id)).filter_map(|input| {
        let id = Some(newest_of(room, input.id)).filter(|id| !given.contains(id))?;
        let title = room.rows.peek(|rows| rows.version(id).map_or(input.title, |row| row.title.clone()));
        Some(kept("input", id.to_string(), format!("It rests on {title}")))
    });
    let commit = start
        .commit
        .iter()
        .map(|commit| kept("commit", commit.id.clone(), format!("It is about commit {:.8}", commit.id)));
    Some(inputs.chain(commit).collect_view().into_any())
}

fn source_fields(room: Room, index: usize, start: Option<Source>) -> impl IntoView {
    let (origin, quotation) = start.map(|source| (source.origin, source.quotation)).unzip();
    let (attached, address) = match origin {
        Some(Origin::Attachment(version)) => (Some(newest_of(room, version)), String::new()),
        Some(Origin::Url(address) | Origin::Doi(address)) => (None, address),
        None => Default::default(),
    };
    let files: Vec<_> = room.rows.peek(|rows| {
        let files = rows
            .versions
            .iter()
            .filter(|version| version.kind == ContentKind::File && version.validity != Validity::Superseded);
        let too_old = attached
            .filter(|&id| rows.version(id).is_none())
            .map(|id| (id.0, "The same attachment".to_owned()));
        files.map(|file| (file.id.0, file.title.clone())).chain(too_old).collect()
    });
    let chosen = RwSignal::new(attached.map(|version| version.to_string()).unwrap_or_default());
    let select = view! {
        <select
            name="attachment"
            prop:value=move || chosen.get()
            on:change=move |event| chosen.set(event_target_value(&event))
        >
            <option value="">"A web page or a paper"</option>
            {options(files)}
        </select>
    };
    view! {
        <fieldset class="source">
            <legend>{format!("Source {}", index + 1)}</legend>
            {field("From", "", select)}
            <div hidden=move || !chosen.with(String::is_empty)>
                {field("URL or DOI", "", view! { <input name="address" value=address /> })}
            </div>
            {long_field("Quotation", "quotation", &quotation.unwrap_or_default(), false)}
        </fieldset>
    }
}

fn newest_of(room: Room, version: VersionId) -> VersionId {
    room.rows.peek(|rows| {
        let revises = |later: &atelier_api::VersionRow, id| {
            later.revises.as_ref().is_some_and(|earlier| earlier.id == id)
        };
        rows.versions
            .iter()
            .fold(version, |newest, later| if revises(later, newest) { later.id } else { newest })
    })
}
