//! The box for writing, and the ring that shows how much of the model's context is left.

use atelier_api::{Ledgers, MemberId, command::Note};
use leptos::{ev, html, prelude::*};

use super::turns::chat;
use crate::{
    goal::{Room, forms, outbox::Outbox},
    widgets::{fact, hydrated, when_changed},
};

const ASSISTANT: &str = "assistant";

/// With less than this part of the context left, the ring is no longer quiet.
const LOW: f64 = 0.2;

pub fn composer(room: Room, has_model: bool, outbox: Outbox, text: NodeRef<html::Textarea>) -> AnyView {
    let to = RwSignal::new(if has_model { ASSISTANT.to_owned() } else { String::new() });
    let send = move || {
        let Some(text) = text.get_untracked().filter(|text| !text.value().trim().is_empty()) else { return };
        let to = to.get_untracked();
        outbox.send(
            Note { text: text.value(), to: to.parse().ok().map(MemberId), cites: None, reply_to: None },
            to == ASSISTANT,
        );
        text.set_value("");
    };
    let key = move |event: ev::KeyboardEvent| {
        if event.key() == "Enter" && !event.shift_key() && !event.is_composing() {
            event.prevent_default();
            send();
        }
    };
    let others = move || forms::others(room);
    let addressee = when_changed(others, move |others| {
        (has_model || !others.is_empty()).then(|| {
            view! {
                <select
                    aria-label="Addressed to"
                    prop:value=move || to.get()
                    on:change=move |event| to.set(event_target_value(&event))
                >
                    {has_model.then(|| view! { <option value=ASSISTANT>"To the Assistant"</option> })}
                    <option value="">"To everyone"</option>
                    {forms::options(others)}
                </select>
            }
        })
    });
    let ready = hydrated();
    let hint = move || if to.get() == ASSISTANT { "Ask, or say what to change" } else { "Write a note" };
    view! {
        <form
            class="composer"
            on:submit=move |event| {
                event.prevent_default();
                send()
            }
        >
            <textarea node_ref=text rows="2" aria-label="Message" placeholder=hint on:keydown=key></textarea>
            <div class="buttons">
                {has_model.then(|| ring(room))} {addressee}
                <button class="primary" disabled=move || !ready.get()>"Send"</button>
            </div>
        </form>
    }
    .into_any()
}

fn ring(room: Room) -> AnyView {
    let ledgers = Memo::new(move |_| {
        let (turn, last) = chat(room, |chat| {
            (chat.turns.first().filter(|turn| turn.halt.is_none()).map(|turn| turn.note), chat.ledgers)
        });
        let live = room
            .reply
            .with(|live| live.as_ref().filter(|live| Some(live.turn) == turn).map(|live| live.ledgers));
        live.filter(|live| live.context > 0).or(last)
    });
    let left =
        move || ledgers.get().map_or(1.0, |it| 1.0 - (it.context as f64 / it.context_limit as f64).min(1.0));
    let counters = when_changed(
        move || ledgers.get(),
        |ledgers| {
            let Some(Ledgers { context, context_limit, segment, segment_limit }) = ledgers else {
                return fact("Context", "", "Nothing has been sent yet".into_any());
            };
            view! {
                {fact(
                    "Context",
                    "",
                    format!("About {context} of {context_limit} tokens, in the last call").into_any(),
                )}
                {fact(
                    "Task budget",
                    "",
                    format!("{segment} of {segment_limit} tokens, in the last reply").into_any(),
                )}
            }
            .into_any()
        },
    );
    view! {
        <details class="ring" class:low=move || { left() < LOW }>
            <summary>
                <span aria-hidden="true" style=move || format!("--left: {:.0}%", 100.0 * left())></span>
                {move || format!("{:.0} % context left", 100.0 * left())}
            </summary>
            <dl class="facts">{counters}</dl>
        </details>
    }
    .into_any()
}
