//! The Chat page: every note in order, the Assistant's reply as it is written, and its proposals.

mod composer;
mod turns;

use std::collections::BTreeMap;

use atelier_api::{MomentPage, NoteId, NotePage, NoteRow, NoteTag, RowKey, wording};
use leptos::{html, prelude::*, task::spawn_local};

use super::{Room, Table, notes, outbox::Outbox};
use crate::{
    Address, client,
    widgets::{Lasting, button, each, paragraph, when_changed},
};

/// Notes from before the snapshot's window, and all that have come since they were asked for.
type Earlier = Lasting<RwSignal<BTreeMap<NoteId, NoteRow>>>;

pub fn page(room: Room, has_model: bool) -> AnyView {
    let (outbox, text) = (Outbox::open(room), NodeRef::<html::Textarea>::new());
    let earlier: Earlier = Lasting(RwSignal::default());
    Effect::new(move || {
        let recent = room.rows.read(Table::Notes, |rows| rows.notes.clone());
        if !earlier.with_untracked(BTreeMap::is_empty) {
            earlier.update(|kept| kept.extend(recent.into_iter().map(|note| (note.id, note))));
        }
    });
    let ids = Memo::new(move |_| {
        let mut ids: Vec<_> = earlier.with(|kept| kept.keys().copied().collect());
        let newest = ids.last().copied();
        room.rows.read(Table::Notes, |rows| {
            ids.extend(rows.notes.iter().map(|note| note.id).filter(|id| Some(*id) > newest))
        });
        ids
    });
    // A proposal stands under the reply that it came with or, until there is one on show, above the live reply.
    let reply_to = move |turn| {
        room.rows.read(Table::Notes, |rows| {
            rows.notes
                .iter()
                .find(|note| note.reply_to == Some(turn) && rows.is_chat(note))
                .map(|note| note.id)
        })
    };
    let row = move |id: NoteId| {
        let note = room
            .rows
            .peek(|rows| rows.note(id).cloned())
            .or_else(|| earlier.with_untracked(|kept| kept.get(&id).cloned()));
        note.map(|note| {
            view! {
                {message(room, note)}
                {turns::proposals(room, move |turn| reply_to(turn) == Some(id))}
            }
        })
    };
    let opening = when_changed(
        move || ids.with(|ids| ids.first().copied()),
        move |oldest| match oldest {
            None => welcome(room, has_model),
            Some(NoteId(1)) => ().into_any(),
            Some(oldest) => {
                button("quiet", "Show earlier notes", move || fetch_before(room, oldest, earlier))
            }
        },
    );
    let unsent =
        move || outbox.unsent.get().into_iter().map(|note| notes::unsent(outbox, note, text)).collect_view();
    view! {
        <main class="chat">
            <div class="scroller" tabindex="0" role="region" aria-label="Conversation">
                <div class="thread">
                    {opening}
                    <div role="log" aria-label="Messages">{each(move || ids.get(), row)}</div>
                    {turns::proposals(room, move |turn| reply_to(turn).is_none())}
                    {turns::reply(room)}
                    <ul>{unsent}</ul>
                </div>
            </div>
            {composer::composer(room, has_model, outbox, text)}
        </main>
    }
    .into_any()
}

fn fetch_before(room: Room, oldest: NoteId, earlier: Earlier) {
    spawn_local(async move {
        let after = oldest.0.saturating_sub(MomentPage::SIZE as u32 + 1);
        match client::get::<NotePage>(&format!("{}/notes?after={after}", room.path())).await {
            Ok(page) => {
                let notes = page.notes.into_iter().chain(room.rows.peek(|rows| rows.notes.clone()));
                earlier.update(|kept| kept.extend(notes.map(|note| (note.id, note))))
            }
            Err(failed) => room.dialogs.tell(vec![failed.message]),
        }
    })
}

fn welcome(room: Room, has_model: bool) -> AnyView {
    let (title, words) = match has_model {
        true => (
            "Ask about this goal",
            "The Assistant reads the record, and answers from it. Tell it what to change, what work you want or what goal to start, and it drafts a proposal for you to confirm.",
        ),
        false => {
            ("No notes yet", "Write to the people and agents in this goal. Notes are kept with its record.")
        }
    };
    let setting = (!has_model && room.rows.peek(|rows| rows.goal.yours)).then(|| {
        view! {
            <p class="muted">
                "A language model can answer here too. " <a class="link" href="/settings">
                    "Set one up"
                </a>
            </p>
        }
    });
    view! {
        <div class="welcome">
            <h2>{title}</h2>
            {paragraph("muted", words)}
            {setting}
        </div>
    }
    .into_any()
}

fn message(room: Room, note: NoteRow) -> AnyView {
    let (is_chat, is_mine) = room.rows.peek(|rows| (rows.is_chat(&note), note.by == rows.viewer()));
    let NoteRow { id, text, by, at, to, cites, reply_to, tag, .. } = note;
    let name = room.name(by);
    let (kind, heading) = match &tag {
        None if is_chat => (if is_mine { "mine" } else { "words" }, name),
        None => (
            if is_mine { "mine" } else { "words" },
            format!("{name} → {}", to.map_or("everyone".into(), |to| room.name(to))),
        ),
        Some(NoteTag::Stopped) => ("words", format!("{name} · stopped")),
        Some(NoteTag::Failed) => ("failed", format!("{name} could not answer")),
        Some(NoteTag::Result) => ("result", "Accepted result".into()),
        Some(NoteTag::Dismissed) => ("decision", format!("{name} dismissed")),
        Some(NoteTag::Confirmed | NoteTag::Created(_)) => ("decision", format!("{name} confirmed")),
    };
    let answers = reply_to.filter(|earlier| earlier.0 + 1 != id.0).and_then(|earlier| {
        paragraph(
            "muted",
            format!(
                "Re: {}",
                room.rows.peek(|rows| rows.note(earlier).map(|note| wording::excerpt(&note.text, 60)))?
            ),
        )
    });
    let studio = |selected| format!("/goals/{}{}", room.id(), Address { selected, ..Default::default() });
    let link = match tag {
        Some(NoteTag::Created(goal)) => Some((format!("/goals/{goal}"), "Open the new goal".into())),
        _ => cites.map(|version| (studio(Some(RowKey::Version(version.id))), version.title)),
    };
    view! {
        <article class="said" data-kind=kind>
            <small>{heading} <span aria-hidden="true">" · " {move || room.ago(at)}</span></small>
            {answers}
            {paragraph("prose", text)}
            {link
                .map(|(href, label)| {
                    view! {
                        <a class="link" href=href>{label}</a>
                    }
                })}
            {turns::queued(room, id)}
        </article>
    }
    .into_any()
}
