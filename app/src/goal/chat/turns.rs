//! What is still open in the conversation: the reply, the queue behind it, and proposals.

use atelier_api::{Action, ChatRow, Command, Halt, LiveReply, NoteId, ProposalId, RowKey, TurnRow};
use leptos::prelude::*;

use crate::{
    client::{Clock, Link},
    goal::Room,
    widgets::{actions, each, fact, paragraph, when_changed},
};

pub fn chat<T>(room: Room, look: impl FnOnce(&ChatRow) -> T) -> T {
    room.rows.read(RowKey::Chat, |rows| look(&rows.chat))
}

fn offered(room: Room, note: NoteId) -> Vec<Action> {
    chat(room, |chat| chat.turns.iter().find(|turn| turn.note == note).map(|turn| turn.actions.clone()))
        .unwrap_or_default()
}

/// Under a message that waits behind another.
pub fn queued(room: Room, note: NoteId) -> AnyView {
    let place = move || {
        chat(room, |chat| chat.turns.iter().position(|turn| turn.note == note)).filter(|place| *place > 0)
    };
    when_changed(place, move |place| {
        place.map(|place| {
            view! {
                <div class="buttons">
                    <small>{format!("Queued, behind {place}")}</small>
                    {room.actions(move || offered(room, note))}
                </div>
            }
        })
    })
}

pub fn reply(room: Room) -> AnyView {
    let first =
        move || chat(room, |chat| chat.turns.first().map(|turn| TurnRow { actions: vec![], ..turn.clone() }));
    when_changed(first, move |turn| {
        let TurnRow { note, by, since, stopping, halt, .. } = turn?;
        let buttons = view! { <div class="buttons">{room.actions(move || offered(room, note))}</div> };
        if let Some(Halt { at_budget, reason }) = halt {
            let settings = (!at_budget && room.rows.peek(|rows| rows.goal.yours)).then(|| {
                view! {
                    <a class="link" href="/settings">"Check the settings"</a>
                }
            });
            let kind = if at_budget { "paused" } else { "failed" };
            return Some(
                view! {
                    <section class="said" data-kind=kind aria-label="Reply">
                        <small>{format!("Assistant → {}", room.name(by))}</small>
                        <p role="status">{reason} " " {settings}</p>
                        {buttons}
                    </section>
                }
                .into_any(),
            );
        }
        let live = move |part: fn(&LiveReply) -> String| {
            room.reply.with(|live| live.as_ref().filter(|live| live.turn == note).map(part))
        };
        let phase = Memo::new(move |_| match room.link.get() {
            Link::Lost { .. } => "Not connected".into(),
            _ if stopping => "Stopping".into(),
            _ => live(|live| live.phase.clone()).unwrap_or("Starting".into()),
        });
        Some(
            view! {
                <section class="said" data-kind="live" aria-label="Reply">
                    <small>
                        "Assistant · " <span role="status">{phase}</span> " · "
                        {move || Clock::between(since, room.clock.now())}
                    </small>
                    <p class="tools">{move || live(|live| live.tools.join(" · "))}</p>
                    <p class="prose">{move || live(|live| live.text.clone())}</p>
                    {buttons}
                </section>
            }
            .into_any(),
        )
    })
}

/// Those that answer the messages that are `wanted`.
pub fn proposals(room: Room, wanted: impl Fn(NoteId) -> bool + Send + Sync + 'static) -> AnyView {
    let card = move |id: ProposalId| {
        let row = move || chat(room, |chat| chat.proposals.iter().find(|row| row.id == id).cloned());
        let choices = Signal::derive(move || row().map(|row| row.actions).unwrap_or_default());
        let (title, facts) = row().map(|row| (row.title, row.facts)).unzip();
        let facts =
            facts.into_iter().flatten().map(|(name, value)| fact(name, "", value.into_any())).collect_view();
        view! {
            <section class="need proposal" aria-label="Proposal">
                <small>"Proposal · nothing has changed yet"</small>
                <h2>{title}</h2>
                <dl class="facts">{facts}</dl>
                <div class="choices">{actions(room.id(), choices, true)}</div>
                {move || {
                    choices
                        .with(|all| !all.iter().any(|action| matches!(action.command, Command::Confirm(_))))
                        .then(|| paragraph(
                            "muted",
                            "You cannot confirm it as the goal stands. Changing or starting a goal is for the owner.",
                        ))
                }}
            </section>
        }
    };
    let open =
        move || chat(room, |chat| chat.proposals.iter().map(|row| (row.id, row.turn)).collect::<Vec<_>>());
    each(move || open().into_iter().filter(|(_, turn)| wanted(*turn)).map(|(id, _)| id).collect(), card)
}
