//! The moments, newest first in the document. On a wide screen the styles run them right to left.

use atelier_api::{Moment, RowKey};
use leptos::{ev::KeyboardEvent, html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::{Room, Table};
use crate::widgets::{Lasting, each, mark, paragraph};

pub fn strip(room: Room) -> AnyView {
    let list = NodeRef::<html::Ol>::new();
    let ids = Lasting(Memo::new(move |_| {
        room.rows.read(Table::Moments, |rows| {
            rows.moments.iter().rev().map(|moment| moment.id).collect::<Vec<_>>()
        })
    }));
    let entry = move |id| {
        let (moment, before) = room.rows.peek(|rows| {
            (rows.moment(id).cloned(), rows.moment(atelier_api::MomentId(id.0 - 1)).map(|m| m.round))
        });
        let Moment { mark: kind, text, detail, caption, round, .. } = moment?;
        let opens = round.filter(|_| before != Some(round));
        // The caption may be all that shows, and is what someone would say to press it.
        let label =
            format!("{}{text} {detail}", caption.as_ref().map(|it| format!("{it}: ")).unwrap_or_default());
        let content = view! {
            {mark(kind)}
            {caption
                .clone()
                .map(|caption| {
                    view! {
                        <span class="caption" aria-hidden="true">{caption}</span>
                    }
                })}
            <strong>{text.clone()}</strong>
            <small>{detail}</small>
        };
        // One stop for the Tab key. The arrows move within the list.
        let tab_stop = move || if ids.with(|ids| ids.first() == Some(&id)) { 0 } else { -1 };
        let link = room
            .selector(RowKey::Moment(id), "step", content.into_any())
            .attr("tabindex", tab_stop)
            .attr("aria-label", label);
        Some(view! {
            <li
                class:material=caption.is_some()
                data-round=opens.map(|round| format!("Round {round}"))
                title=text
            >
                {link}
            </li>
        })
    };
    keep_place(list, move || ids.track());
    let partial = move || {
        ids.with(|ids| ids.last().is_some_and(|oldest| oldest.0 > 1)).then(
            || view! { <li class="earlier">{paragraph("muted", "Earlier moments are in Replay.")}</li> },
        )
    };
    view! {
        <ol class="moments" node_ref=list on:keydown=move_focus>
            {each(move || ids.get(), entry)}
            {partial}
        </ol>
    }
    .into_any()
}

/// New moments arrive at the scroll's origin. Someone who has scrolled away must not be moved by them.
fn keep_place(list: NodeRef<html::Ol>, track: impl Fn() + 'static) {
    Effect::new(move |newest: Option<Option<Element>>| {
        track();
        let list = list.get()?;
        let siblings = std::iter::successors(
            newest.flatten().and_then(|was| was.previous_element_sibling()),
            Element::previous_element_sibling,
        );
        let added: i32 = siblings.map(|item| item.client_width()).sum();
        if list.scroll_left() != 0 && added > 0 {
            list.set_scroll_left(list.scroll_left() - added);
        }
        list.first_element_child()
    });
}

fn move_focus(event: KeyboardEvent) {
    let item = event_target::<Element>(&event).parent_element();
    let next = item.and_then(|item| match event.key().as_str() {
        "ArrowLeft" | "ArrowDown" => item.next_element_sibling(),
        "ArrowRight" | "ArrowUp" => item.previous_element_sibling(),
        _ => None,
    });
    if let Some(link) = next.and_then(|item| item.first_element_child()) {
        event.prevent_default();
        let _ = link.unchecked_into::<HtmlElement>().focus();
    }
}
