//! A goal's page. The list, the timeline and the scene read the same rows and share one selection.

mod chart;
mod chat;
mod conclusion;
mod forms;
mod header;
mod inspector;
mod lists;
mod notes;
mod outbox;
mod replay;
mod room;
mod rows;
mod timeline;

use atelier_api::{Heartbeat, Replica, Sight};
use leptos::prelude::*;
pub use lists::standing_tone;
pub use room::{History, Room};
pub use rows::Table;
#[cfg(feature = "ssr")]
pub use {
    header::{breadcrumb, tabs},
    inspector::document::laid_out as document,
};

use crate::{Address, Tab, bench, client::Link, lab, look::Look, studio};

#[component]
pub fn GoalPage(
    snapshot: Box<Replica>,
    past: Option<Box<Replica>>,
    address: Address,
    tab: Tab,
    has_model: bool,
    heartbeat: Heartbeat,
) -> impl IntoView {
    let room = Room::open(*snapshot, past.map(|past| *past), (tab, address), heartbeat);
    let sight = room.rows.peek(|rows| rows.goal.sight);
    let read_only = move || room.goal(|goal| goal.sight != Sight::Member);
    if tab == Tab::Bench {
        let page = view! { <main class="page bench">{lists::attention(room)} {bench::sheets(room)}</main> };
        return view! {
            <div class="goal flowing">{header::header(room)} {page}</div>
            {room.dialogs.view()}
        }
        .into_any();
    }
    if tab == Tab::Chat {
        return view! {
            <div class="goal talking" class:read-only=read_only>
                {header::header(room)}
                {chat::page(room, has_model)}
            </div>
            {room.dialogs.view()}
        }
        .into_any();
    }
    let renderer = RwSignal::new(None);
    Look::provide();
    let middle = match room.projector.get_value().filter(|_| tab == Tab::Lab) {
        Some(projector) => view! {
            {lab::floor(room, projector, renderer)}
            {lab::list(room, projector)}
            {inspector::panel(room, lab::panel(room, projector))}
        }
        .into_any(),
        None => {
            let stage = studio::Stage::new(room, renderer);
            view! {
                {conclusion::card(room, stage)}
                {inspector::panel(room, inspector::overview(room))}
                {studio::host(room, stage, renderer)}
                <div class="lists">
                    {lists::observed(room)} {lists::owed(room)} {lists::returned(room)}
                    {(sight != Sight::Link).then(|| notes::thread(room))}
                </div>
            }
            .into_any()
        }
    };
    view! {
        <div
            class="goal"
            class:read-only=read_only
            class:watching=move || room.goal(|goal| goal.watching)
            class:replaying=move || room.replaying()
            class:stale=move || matches!(room.link.get(), Link::Lost { .. })
            class:inspecting=move || room.selected().is_some()
            data-renderer-state=move || renderer.get()
            data-scale=move || room.address.read().scale.label()
        >
            {header::header(room)}
            <main>
                {lists::attention(room)}
                {middle}
                <section class="timeline" aria-label="Timeline">
                    <h2 class="eyebrow">"Timeline"</h2>
                    {replay::controls(room)}
                    {timeline::strip(room)}
                </section>
            </main>
            <p class="unseen" aria-live="polite">{move || room.announcement.get()}</p>
        </div>
        {room.dialogs.view()}
    }
    .into_any()
}
