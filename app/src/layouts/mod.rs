//! The layout editor. It drags and snaps, and the server says what stands in the way.

mod board;
mod bubble;
mod checks;
mod desk;
mod edits;
mod fields;
mod grip;
mod list;
mod review;
mod saving;

use atelier_api::Draft;
use desk::Desk;
use leptos::{ev::KeyboardEvent, prelude::*};

use crate::{look::Look, widgets::Dialogs};

pub fn page(draft: Draft) -> AnyView {
    let (dialogs, desk) = (Dialogs::provide(), Desk::open(draft));
    Look::provide();
    Effect::new(move || {
        drop(window_event_listener(leptos::ev::keydown, move |event| shortcut(desk, &event)))
    });
    let history = |label: &'static str, keys: &'static str, forwards: bool| {
        view! {
            <button
                type="button"
                title=keys
                aria-disabled=move || (!desk.can_travel(forwards)).to_string()
                on:click=move |_| desk.travel(forwards)
            >
                {label}
            </button>
        }
    };
    view! {
        <div class="goal editor">
            <header class="bar">
                <nav class="breadcrumb" aria-label="Breadcrumb">
                    <a href="/">"Goals"</a>
                </nav>
                <h1>"Lab layout"</h1>
                {saving::status(desk)}
                <div class="controls">
                    {history("Undo", "Ctrl+Z", false)} {history("Redo", "Ctrl+Shift+Z", true)}
                    {review::file_button(desk, dialogs)} {review::publish_button(desk, dialogs)}
                </div>
            </header>
            <main>
                {saving::trouble(desk, dialogs)} {board::board(desk)}
                <div class="side">{checks::blockers(desk)} {review::comparison(desk)}</div> {list::list(desk)}
            </main>
        </div>
        {dialogs.view()}
    }
    .into_any()
}

fn shortcut(desk: Desk, event: &KeyboardEvent) {
    let within = |selector| {
        event_target::<web_sys::Element>(event).closest(selector).is_ok_and(|found| found.is_some())
    };
    let (key, with_control) = (event.key().to_lowercase(), event.ctrl_key() || event.meta_key());
    // A number has taken effect by the time that it is undone, so its field has no history of its own.
    let undoes_a_number =
        with_control && ["z", "y"].contains(&key.as_str()) && within(".lists [type=number]");
    if within("input:not([type=checkbox]), select, dialog") && !undoes_a_number {
        return;
    }
    match (key.as_str(), desk.selected.get_untracked()) {
        ("z", _) if with_control => desk.travel(event.shift_key()),
        ("y", _) if with_control => desk.travel(true),
        _ if with_control || event.alt_key() => return,
        ("escape", _) => desk.escape(),
        ("delete", Some(piece)) => desk.remove(piece),
        ("r", Some(piece)) => desk.rotate(piece),
        _ => return,
    }
    event.prevent_default();
}
