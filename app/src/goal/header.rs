//! The title, the phase, the state of the connection, and the owner's controls.

use atelier_api::{Created, GoalId, Sight};
use leptos::{prelude::*, task::spawn_local};

use super::Room;
use crate::{
    Address, Tab,
    client::{self, Clock, Key, Link},
    widgets::{button, phase_pill, when_changed},
};

/// With no event for this long, a working goal is called quiet.
const QUIET_MS: u64 = 60_000;

pub fn header(room: Room) -> AnyView {
    let phase = when_changed(
        move || room.goal(|goal| (goal.phase, goal.standing())),
        |(phase, words)| phase_pill(phase, words),
    );
    let inbox = when_changed(
        move || (room.needs(), room.goal(|goal| goal.needs.is_empty())),
        |(count, elsewhere)| {
            let words = if elsewhere { format!("{count} elsewhere") } else { format!("Needs you {count}") };
            (count > 0).then(|| {
                view! {
                    <a class="button attention" href="/#needs-you" title="What needs you, in every goal">
                        {elsewhere.then(|| view! { <span class="if-roomy">"Needs you:\u{a0}"</span> })}
                        {words}
                    </a>
                }
            })
        },
    );
    let finished = move || !room.replaying() && room.goal(|goal| goal.yours && goal.outcome.is_some());
    let again = when_changed(finished, move |finished| {
        finished.then(|| button("primary", "Run again", move || run_again(room)))
    });
    let state = Memo::new(move |_| link_state(room));
    view! {
        <header class="bar">
            {breadcrumb(room.rows.peek(|rows| rows.goal.sight))}
            <h1>{move || room.goal(|goal| goal.title.clone())}</h1> {phase}
            {room
                .rows
                .peek(|rows| rows.goal.synthetic)
                .then(|| view! { <span class="synthetic">"Synthetic load"</span> })}
            {tabs(
                room.id(),
                room.rows.peek(|rows| rows.goal.lab.as_ref().map(|lab| lab.bench)),
                (room.tab, room.rows.peek(|rows| rows.goal.sight)),
                move || room.address.get(),
            )}
            <span class="link-state" data-link=move || state.get().0>{move || state.get().1}</span>
            <div class="controls">
                {move || {
                    room.goal(|goal| goal.sight != Sight::Member)
                        .then(|| view! { <span class="muted">"Read-only"</span> })
                }}
                {inbox}
                {room.actions(move || room.goal(|goal| goal.actions.clone()))}
                {again}
            </div>
        </header>
    }
    .into_any()
}

pub fn breadcrumb(sight: Sight) -> AnyView {
    match sight {
        Sight::Link => view! { <span class="breadcrumb">"Atelier"</span> }.into_any(),
        _ => view! {
            <nav class="breadcrumb" aria-label="Breadcrumb">
                <a href="/">"Goals"</a>
            </nav>
        }
        .into_any(),
    }
}

/// The selection and the replay position go along between the studio and the lab.
pub fn tabs(
    goal: GoalId,
    bench: Option<bool>,
    (current, sight): (Tab, Sight),
    address: impl Fn() -> Address + Copy + Send + Sync + 'static,
) -> AnyView {
    let link = |tab: Tab| {
        let path = format!("/goals/{goal}{}", tab.path());
        let carried =
            move || matches!(tab, Tab::Studio | Tab::Lab).then(|| Address { reel: None, ..address() });
        let href = move || format!("{path}{}", carried().unwrap_or_default());
        view! {
            <a href=href aria-current=(tab == current).then_some("page")>{tab.label()}</a>
        }
    };
    let views = [
        Some(Tab::Studio),
        Tab::of_lab(bench),
        Some(Tab::Evidence),
        (sight != Sight::Link).then_some(Tab::Chat),
    ]
    .into_iter()
    .flatten()
    .map(link)
    .collect_view();
    view! {
        <nav class="tabs" aria-label="Views">
            {views}
            {(sight != Sight::Link).then(|| view! { <a href=format!("/goals/{goal}/team")>"Members"</a> })}
        </nav>
    }
    .into_any()
}

fn link_state(room: Room) -> (&'static str, String) {
    let lab = if room.goal(|goal| goal.lab.as_ref().is_some_and(|lab| !lab.bench)) {
        " · simulated lab"
    } else {
        ""
    };
    let updated = room.goal(|goal| goal.outcome.is_none().then_some(goal.updated));
    match room.link.get() {
        _ if room.replaying() => ("replay", "Historical · replay".into()),
        Link::Unopened => ("unopened", format!("As loaded{lab}")),
        Link::Lost { since } => {
            ("lost", format!("Disconnected · facts are {} old", Clock::between(since, room.clock.now())))
        }
        Link::Live => match updated.filter(|updated| room.clock.now().0 > updated.0 + QUIET_MS) {
            Some(updated) => {
                ("live", format!("Live · quiet for {}", Clock::between(updated, room.clock.now())))
            }
            None if updated.is_none() => ("live", format!("Finished{lab}")),
            None => ("live", format!("Live{lab}")),
        },
    }
}

fn run_again(room: Room) {
    spawn_local(async move {
        match client::post(&format!("{}/again", room.path()), &serde_json::Map::new(), &Key::new()).await {
            Ok(Created { id }) => client::go_to(&format!("/goals/{id}")),
            Err(failed) => room.dialogs.tell(vec![failed.message]),
        }
    });
}
