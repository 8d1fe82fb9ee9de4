//! One version: its objections, what changed, its separate facts and its content.

use atelier_api::{
    ContentKind, Document, Fact, Mark, ObjectionRow, Replica, RowKey, VersionId, VersionLink, VersionRow,
};
use leptos::{prelude::*, task::spawn_local};

use super::{document, fact};
use crate::{
    client::{self, Failed},
    goal::{Room, Table, forms, notes},
    widgets::{button, paragraph, when_changed},
};

pub fn version(room: Room, id: VersionId) -> AnyView {
    let shown = Memo::new(move |_| room.rows.read(RowKey::Version(id), |rows| rows.version(id).cloned()));
    let fetched = RwSignal::new(None::<Result<Document, Failed>>);
    // The snapshot's row follows the stream. For an older version, the fetched one stands in, and is
    // fetched again when anything is done to a version.
    let wanted = Memo::new(move |_| {
        let digest = shown.with(|row| row.as_ref().map(|row| row.digest.clone()));
        let latest = |rows: &Replica| {
            rows.moments.iter().rfind(|it| matches!(it.subject, RowKey::Version(_))).map(|it| it.id)
        };
        let deed = digest.is_none().then(|| room.rows.read(Table::Moments, latest));
        (room.player.shown.get(), digest, deed)
    });
    Effect::new(move || {
        let asked = wanted.get();
        let url = format!(
            "{}/versions/{id}{}",
            room.path(),
            asked.0.map(|at| format!("?at={at}")).unwrap_or_default()
        );
        spawn_local(async move {
            let document = client::get(&url).await;
            if wanted.try_get_untracked().is_some_and(|now| (now.0, now.1) == (asked.0, asked.1)) {
                fetched.set(Some(document));
            }
        });
    });
    let document = Memo::new(move |_| fetched.get().and_then(Result::ok));
    let row = Memo::new(move |_| shown.get().or_else(|| document.get().map(|document| document.version)));

    let head = when_changed(move || row.get(), move |row| row.map(|row| head(room, row)));
    let changes = when_changed(
        move || document.get().map(|document| document.changes),
        |lines| lines.and_then(document::changes),
    );
    let facts = when_changed(move || row.get(), move |row| row.map(|row| facts(room, row)));
    let content = when_changed(
        move || fetched.get().map(|fetched| fetched.map(|document| document.blocks)),
        |fetched| match fetched {
            None => paragraph("empty", "Loading its content…").into_any(),
            Some(Err(failed)) => paragraph("empty", failed.message).into_any(),
            Some(Ok(blocks)) => document::blocks(blocks),
        },
    );
    let own_ways = when_changed(
        move || row.get().filter(|_| room.is_open()),
        move |row| row.map(|row| own_ways(room, row)),
    );
    let technical = when_changed(
        move || row.get().map(|row| row.digest).filter(|digest| !digest.0.is_empty()),
        move |digest| {
            digest.map(|digest| {
                view! {
                    <details>
                        <summary>"Technical details"</summary>
                        <p class="muted">
                            {format!("Version {id}. The SHA-256 of its ")}
                            <a class="link" href=format!("{}/versions/{id}/content", room.path())>
                                "exact bytes"
                            </a> ":"
                        </p>
                        <pre>{digest.0}</pre>
                    </details>
                }
            })
        },
    );
    view! {
        {head}
        {changes}
        {facts}
        <div class="buttons">
            {room.actions(move || row.get().map(|row| row.actions).unwrap_or_default())} {own_ways}
        </div>
        {content}
        {technical}
    }
    .into_any()
}

fn head(room: Room, row: VersionRow) -> impl IntoView {
    let requester =
        row.requester.map(|requester| format!(", for {}", room.name(requester))).unwrap_or_default();
    view! {
        <h2>{row.title}</h2>
        <p class="muted">{format!("By {}{requester}", room.name(row.author))}</p>
        {paragraph("prose", row.summary)}
        {row.objections.into_iter().map(|row| objection(room, row)).collect_view()}
    }
}

fn objection(
    room: Room,
    ObjectionRow { by, against, reason, evidence, withdrawal, .. }: ObjectionRow,
) -> impl IntoView {
    let state = withdrawal
        .map_or("Still open.".into(), |gone| format!("Withdrawn by {}: {}", room.name(gone.by), gone.reason));
    view! {
        <div class="objection">
            <small data-tone="problem">
                {format!("{} objected to ", room.name(by))} {room.version_link(against)}
            </small>
            <p class="prose">{reason}</p>
            {(!evidence.is_empty())
                .then(|| view! { <p class="muted links">"Evidence: " {links(room, evidence)}</p> })}
            <p class="muted">{state}</p>
        </div>
    }
}

fn facts(room: Room, row: VersionRow) -> impl IntoView {
    let line = |Fact { name, value, mark }| {
        let tone = match mark {
            Some(Mark::Acceptance) => "accepted",
            Some(Mark::Adoption) => "adopted",
            Some(_) => "problem",
            None => "",
        };
        fact(name, tone, value.into_any())
    };
    let lines: Vec<_> = row.facts(|member| room.name(member)).map(line).collect();
    let VersionRow { returned, review, inputs, revises, restricted, .. } = row;
    view! {
        <dl class="facts">
            {lines} {fact("Freshness", "", (move || format!("Returned {}", room.ago(returned))).into_any())}
            {review.map(|review| fact("Check", "", review.check.into_any()))}
            {restricted.then(|| fact("Access", "", "Kept from viewers and share links".into_any()))}
            {(!inputs.is_empty()).then(|| fact("Rests on", "", links(room, inputs)))}
            {revises.map(|earlier| fact("Revises", "", room.version_link(earlier)))}
        </dl>
    }
}

/// What takes a form of its own, and so is not among the row's actions.
fn own_ways(room: Room, row: VersionRow) -> impl IntoView {
    let current = row.validity != atelier_api::Validity::Superseded;
    let revisable = row.task.filter(|&task| {
        current && room.rows.peek(|rows| rows.task(task).is_some_and(|task| task.returnable))
    });
    let attachment = current && row.task.is_none() && row.kind == ContentKind::File;
    let cited = VersionLink { id: row.id, title: row.title };
    view! {
        {revisable.map(|task| forms::finding_button(room, task))}
        {attachment.then(|| button("", "Attach a new version…", move || forms::attach(room, Some(row.id))))}
        {button("", "Cite in a note", move || notes::begin(room, |draft| draft.cites = Some(cited.clone())))}
    }
}

fn links(room: Room, versions: Vec<VersionLink>) -> AnyView {
    versions.into_iter().map(|version| room.version_link(version)).collect_view().into_any()
}
