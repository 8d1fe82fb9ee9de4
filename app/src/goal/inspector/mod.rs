//! The panel for the selection. With none, it says what changed the conclusion.

pub mod document;
mod overview;
mod people;
mod version;

use atelier_api::{MomentId, RowKey};
use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{Room, Table, conclusion, replay};
use crate::{
    Address,
    widgets::{button, fact, mark, paragraph, when_changed},
};

pub fn overview(room: Room) -> AnyView {
    view! {
        {overview::story(room)}
        {overview::about(room)}
    }
    .into_any()
}

/// `otherwise` is what it shows with no selection.
pub fn panel(room: Room, otherwise: AnyView) -> AnyView {
    Effect::new(move || {
        window_event_listener(ev::keydown, move |event| {
            let in_dialog = document().query_selector("dialog[open]").is_ok_and(|dialog| dialog.is_some());
            let address = room.address.get_untracked();
            let outer = match address.selected {
                Some(_) => Address { selected: None, ..address },
                None => address.opening(None),
            };
            if event.key() == "Escape" && !in_dialog && outer != address {
                room.go(outer, super::History::Push);
            }
        });
    });
    keep_focus(room);
    let selection = when_changed(
        move || room.selected(),
        move |selected| {
            selected.map(|key| {
                view! {
                    <section class="inspector" aria-label="Selected" tabindex="-1">
                        <div class="heading">
                            <p class="eyebrow">"Selected"</p>
                            {button("quiet", "Close", move || room.select(None))}
                        </div>
                        {subject(room, key)}
                    </section>
                }
            })
        },
    );
    view! { <div class="side">{otherwise} {selection}</div> }.into_any()
}

/// A selection made by keyboard takes the focus to the inspector, and closing that gives it back.
fn keep_focus(room: Room) {
    let (selected, mut opener) = (Memo::new(move |_| room.selected()), None::<HtmlElement>);
    let find = |selector| {
        document().query_selector(selector).ok().flatten().map(JsCast::unchecked_into::<HtmlElement>)
    };
    Effect::new(move || match selected.get() {
        Some(_) => {
            let by_keyboard = find("a:focus-visible");
            if by_keyboard.is_some() || (opener.is_some() && find(":focus").is_none()) {
                request_animation_frame(move || drop(find(".inspector").map(|inspector| inspector.focus())));
            }
            opener = by_keyboard.or(opener.take());
        }
        // By the next frame, what the inspector hid is on show again.
        None => {
            opener.take().into_iter().for_each(|opener| request_animation_frame(move || drop(opener.focus())))
        }
    });
}

fn subject(room: Room, key: RowKey) -> AnyView {
    match key {
        RowKey::Conclusion => view! {
            <h2>"Conclusion"</h2>
            {conclusion::folio(room)}
        }
        .into_any(),
        RowKey::Member(id) => people::member(room, id),
        RowKey::Task(id) => people::task(room, id),
        RowKey::Version(id) => version::version(room, id),
        RowKey::Moment(id) => moment(room, id),
        _ => crate::lab::subject(room, key).into_any(),
    }
}

fn moment(room: Room, id: MomentId) -> AnyView {
    // It stays on show when newer moments push it out of the snapshot.
    let kept = Memo::new(move |last: Option<&Option<atelier_api::Moment>>| {
        let found = room.rows.read(Table::Moments, |rows| rows.moment(id).cloned());
        found.or(last.cloned().flatten().filter(|_| !room.replaying()))
    });
    when_changed(
        move || kept.get(),
        move |moment| {
            let replay = button("", "Replay from here", move || replay::seek(room, Some(id)));
            let Some(moment) = moment else {
                return view! {
                    {paragraph("empty", "This moment is not among those on show.")}
                    {replay}
                }
                .into_any();
            };
            view! {
                <div class="moment">
                    <p>{mark(moment.mark)} <strong>{moment.text}</strong></p>
                    {paragraph("muted", moment.detail)}
                    <div class="buttons">{replay} <small>{move || room.ago(moment.at)}</small></div>
                </div>
                {subject(room, moment.subject)}
            }
            .into_any()
        },
    )
}
