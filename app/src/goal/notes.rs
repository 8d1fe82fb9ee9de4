//! The team's notes, newest first, under the box for writing one.

use atelier_api::{
    MemberId, NoteId, NoteRow, NoteStatus, RowKey, VersionLink,
    command::{MarkRead, Note},
    wording,
};
use leptos::{ev::SubmitEvent, html, prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;

use super::{
    Room, Table, forms,
    outbox::{Outbox, Unsent},
};
use crate::{
    client::{self, Key},
    widgets::{button, each, hydrated, paragraph, when_changed},
};

const COMPOSER_ID: &str = "note-text";

/// What the note being written is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub to: Option<MemberId>,
    pub cites: Option<VersionLink>,
    pub reply_to: Option<NoteId>,
}

/// Takes the viewer to the composer, with part of the note filled in.
pub fn begin(room: Room, fill: impl FnOnce(&mut Draft)) {
    room.draft.update(fill);
    room.select(None);
    if let Some(composer) = document().get_element_by_id(COMPOSER_ID) {
        let _ = composer.unchecked_into::<web_sys::HtmlElement>().focus();
    }
}

pub fn thread(room: Room) -> AnyView {
    let outbox = Outbox::open(room);
    let text = NodeRef::<html::Textarea>::new();
    let ids = Memo::new(move |_| {
        room.rows.read(Table::Notes, |rows| {
            let of_the_team = rows.notes.iter().rev().filter(|note| !rows.is_chat(note));
            of_the_team.map(|note| note.id).collect::<Vec<_>>()
        })
    });
    let row = move |id: NoteId| {
        let note = move || room.rows.read(RowKey::Note(id), |rows| rows.note(id).cloned());
        view! { <li class="note">{when_changed(note, move |row| row.map(|row| self::note(room, row)))}</li> }
    };
    let queued =
        move || outbox.unsent.get().into_iter().rev().map(|note| unsent(outbox, note, text)).collect_view();
    let older = move || {
        let hidden =
            room.rows.read(Table::Notes, |rows| rows.notes.first().map_or(0, |oldest| oldest.id.0 - 1));
        (hidden > 0)
            .then(|| paragraph("empty", format!("{} are under Chat.", wording::count(hidden, "older note"))))
    };
    view! {
        <section aria-labelledby="notes-title">
            <div class="heading">
                <h2 id="notes-title" class="eyebrow">"Notes"</h2>
            </div>
            {composer(room, outbox, text)}
            <ul class="live-only">{queued}</ul>
            <ul class="notes">{each(move || ids.get(), row)}</ul>
            {older}
        </section>
    }
    .into_any()
}

fn composer(room: Room, outbox: Outbox, text: NodeRef<html::Textarea>) -> impl IntoView {
    let send = move |event: SubmitEvent| {
        event.prevent_default();
        let Some(text) = text.get_untracked().filter(|text| !text.value().trim().is_empty()) else { return };
        let Draft { to, cites, reply_to } = std::mem::take(&mut *room.draft.write());
        outbox.send(Note { text: text.value(), to, cites: cites.map(|version| version.id), reply_to }, false);
        text.set_value("");
    };
    let about =
        move || {
            let Draft { cites, reply_to, .. } = room.draft.get();
            let words: Vec<_> = reply_to
                .map(|note| format!("Replying to note {note}"))
                .into_iter()
                .chain(cites.map(|version| format!("Citing {}", version.title)))
                .collect();
            (!words.is_empty()).then(|| view! {
                <p class="muted">
                    {words.join(" · ")} {button("quiet", "Clear", move || room.draft.set(Draft::default()))}
                </p>
            })
        };
    let others = move || forms::others(room);
    let addressee = when_changed(others, move |others| {
        let choose =
            move |event| room.draft.write().to = event_target_value(&event).parse().ok().map(MemberId);
        let chosen = move || room.draft.with(|draft| draft.to.map(|to| to.to_string()).unwrap_or_default());
        (!others.is_empty()).then(|| {
            view! {
                <select aria-label="Addressed to" prop:value=chosen on:change=choose>
                    <option value="">"To everyone"</option>
                    {forms::options(others)}
                </select>
            }
        })
    });
    let ready = hydrated();
    let hint = if room.rows.peek(|rows| rows.goal.lab.is_some()) {
        "A note for people. The algorithms do not read it."
    } else {
        "Write a note"
    };
    view! {
        <form class="composer live-only" on:submit=send>
            {about}
            <textarea id=COMPOSER_ID node_ref=text rows="2" aria-label="Note" placeholder=hint></textarea>
            <div class="buttons">{addressee} <button disabled=move || !ready.get()>"Send"</button></div>
        </form>
    }
}

fn note(room: Room, NoteRow { id, text, by, at, to, cites, reply_to, status, .. }: NoteRow) -> impl IntoView {
    let me = room.rows.peek(|rows| rows.viewer());
    let addressee = to.map(|to| format!(" → {}", room.name(to))).unwrap_or_default();
    let answers = reply_to.map(|earlier| {
        let words = room.rows.peek(|rows| rows.note(earlier).map(|note| wording::excerpt(&note.text, 40)));
        paragraph("muted", format!("Re: {}", words.unwrap_or(format!("note {earlier}"))))
    });
    let unread = status == NoteStatus::Delivered && by != me && to.is_none_or(|to| to == me);
    let mark_read = move || {
        spawn_local(async move {
            drop(client::send_command(&room.id(), &MarkRead { through: id }.into(), &Key::new()).await)
        })
    };
    let reply = move || {
        begin(room, |draft| {
            *draft = Draft { to: Some(by).filter(|by| *by != me), cites: None, reply_to: Some(id) }
        })
    };
    view! {
        <small>
            {format!("{}{addressee} · ", room.name(by))} {move || room.ago(at)} " · "
            <span class="status">{format!("{status:?}")}</span>
        </small>
        {answers}
        <p class="prose">{text}</p>
        {cites.map(|version| room.version_link(version))}
        <div class="live-only">
            {button("quiet", "Reply", reply)} {unread.then(|| button("quiet", "Mark read", mark_read))}
        </div>
    }
}

pub fn unsent(outbox: Outbox, unsent: Unsent, composer: NodeRef<html::Textarea>) -> impl IntoView {
    let (text, refusal) = (unsent.note.text.clone(), unsent.refusal.clone());
    let take_back = move || {
        if let Some(composer) = composer.get_untracked() {
            composer.set_value(&(composer.value() + &unsent.note.text));
            outbox.discard(&unsent);
        }
    };
    view! {
        <li class="note">
            <small class="status">{if refusal.is_some() { "Not sent" } else { "Queued" }}</small>
            <p class="prose">{wording::inert(&text).into_owned()}</p>
            {refusal
                .map(|why| {
                    view! {
                        <p class="refusal" role="alert">{why}</p>
                        {button("quiet", "Edit", take_back)}
                    }
                })}
        </li>
    }
}
