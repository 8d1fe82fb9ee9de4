//! What the server says stands in the draft's way.

use atelier_api::{LayoutBlocker, wording};
use leptos::prelude::*;

use super::{Desk, edits, saving::Saving};
use crate::widgets::{button, keep_focus, paragraph, when_changed};

const SHOWN: usize = 30;

pub fn blockers(desk: Desk) -> AnyView {
    let count = move || desk.standing.read().blockers.len();
    let first = move || desk.standing.read().blockers.iter().take(SHOWN).cloned().collect::<Vec<_>>();
    let list = when_changed(first, move |blockers| match blockers.is_empty() {
        true => paragraph(
            "muted",
            "Everything has room, and robots can take a rack through the standard procedure.",
        )
        .into_any(),
        false => {
            view! { <ul>{blockers.into_iter().map(|one| blocker(desk, one)).collect_view()}</ul> }.into_any()
        }
    });
    view! {
        <section
            class="checks"
            aria-label="Checks"
            tabindex="-1"
            class:stale=move || desk.saving.get() != Saving::Saved
        >
            <h2 aria-live="polite" data-tone=move || if count() == 0 { "accepted" } else { "problem" }>
                {move || if count() == 0 { "No blockers".into() } else { wording::count(count(), "blocker") }}
            </h2>
            {list}
            {move || (count() > SHOWN).then(|| paragraph("muted", format!("The first {SHOWN} are shown.")))}
        </section>
    }
    .into_any()
}

fn blocker(desk: Desk, LayoutBlocker { check, piece, cause, remedy, repair }: LayoutBlocker) -> AnyView {
    let repair = piece.zip(repair).map(|(piece, to)| {
        let [x, y] = edits::tidy_place(to.into());
        let what = if piece == piece.whole() {
            desk.layout.read_untracked().title(piece)
        } else {
            "the point".into()
        };
        button("", format!("Move {what} to {x}, {y}"), move || {
            desk.edit(|layout| edits::move_to(layout, piece, to.into()));
            desk.selected.set(Some(piece));
            keep_focus(".checks");
        })
    });
    view! {
        <li>
            <button
                type="button"
                class="row"
                aria-current=move || (piece.is_some() && desk.selected.get() == piece).then_some("true")
                on:click=move |_| desk.selected.set(piece)
            >
                <span class="eyebrow">{format!("{check:?}")}</span>
                <strong>{cause}</strong>
                <small>{remedy}</small>
            </button>
            {repair}
        </li>
    }
    .into_any()
}
