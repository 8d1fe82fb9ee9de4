//! The lab's page. Its map, list, schedule and inspector all show what the projector shows.

mod forms;
mod inspector;
mod list;
pub mod map;
pub mod model;
mod panel;
mod projector;
mod schedule;
mod sources;

use std::sync::Arc;

use atelier_api::{Film, Layout};
pub use forms::human_task_button;
pub use inspector::subject;
use leptos::prelude::*;
pub use list::list;
pub use panel::panel;
pub use projector::Projector;

use crate::{canvas::Renderer, goal::Room};

/// The middle of the page.
pub fn floor(room: Room, projector: Projector, renderer: Renderer) -> AnyView {
    sources::follow(room, projector);
    let host = map::Host {
        renderer,
        selected: Signal::derive(move || room.subject()),
        select: Callback::new(move |key| room.select(key)),
        doubted: Signal::derive(move || list::miscalibrated(room, projector)),
    };
    view! {
        <div class="lab">
            {map::map(projector, host, sources::switch(room, projector), sources::caption(room, projector))}
            {schedule::chart(room, projector)}
        </div>
    }
    .into_any()
}

/// One run's tour alone, for another page to embed. It has no stream, and can send nothing.
pub fn tour_page(layout: Arc<Layout>, film: Film) -> AnyView {
    let Some(first) = film.frames.first().cloned() else { return ().into_any() };
    let (projector, title) = (Projector::new(layout, Signal::stored(Arc::new(first))), film.title.clone());
    projector.load(Some(film.into()));
    crate::look::Look::provide();
    let host = map::Host {
        renderer: RwSignal::new(None),
        selected: Signal::stored(None),
        select: Callback::new(|_| {}),
        doubted: Signal::stored(vec![]),
    };
    let start = crate::widgets::button("primary", "Start the tour", move || projector.tour_from(0));
    let caption = view! {
        <span>
            <strong>"Replay"</strong>
            " · "
            {title.clone()}
            " · a simulated lab"
        </span>
    };
    view! {
        <main class="lab embedded">
            <h1 class="unseen">{title}</h1>
            {map::map(projector, host, start, caption.into_any())}
        </main>
    }
    .into_any()
}
