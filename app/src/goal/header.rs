//! The title, the phase, the state of the connection, and the owner's controls.

use atelier_api::Created;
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
        move || room.needs(),
        |count| {
            (count > 0).then(|| view! { <a class="button attention" href="/#needs-you">{format!("Needs you {count}")}</a> })
        },
    );
    let finished = move || !room.replaying() && room.goal(|goal| goal.yours && goal.outcome.is_some());
    let again = when_changed(finished, move |finished| {
        finished.then(|| button("primary", "Run again", move || run_again(room)))
    });
    let state = Memo::new(move |_| link_state(room));
    view! {
        <header class="bar">
            <nav class="breadcrumb" aria-label="Breadcrumb"><a href="/">"Goals"</a></nav>
            <h1>{move || room.goal(|goal| goal.title.clone())}</h1>
            {phase}
            {room.rows.peek(|rows| rows.goal.synthetic).then(|| view! { <span class="synthetic">"Synthetic load"</span> })}
            {tabs(room)}
            <span class="link-state" data-link=move || state.get().0>{move || state.get().1}</span>
            <div class="controls">{inbox} {room.actions(move || room.goal(|goal| goal.actions.clone()))} {again}</div>
        </header>
    }
    .into_any()
}

/// The selection and the replay position go along to the other view.
fn tabs(room: Room) -> AnyView {
    let lab = room.projector.get_value().map(|_| (Tab::Lab, "Lab"));
    let link = move |(tab, name): (Tab, &'static str)| {
        let href = move || {
            format!("/goals/{}{}{}", room.id(), tab.path(), Address { reel: None, ..room.address.get() })
        };
        view! { <a href=href aria-current=(tab == room.tab).then_some("page")>{name}</a> }
    };
    let views = [(Tab::Studio, "Studio")].into_iter().chain(lab).map(link).collect_view();
    view! { <nav class="tabs" aria-label="Views">{views} <a href=format!("/goals/{}/team", room.id())>"Members"</a></nav> }.into_any()
}

fn link_state(room: Room) -> (&'static str, String) {
    let lab = if room.goal(|goal| goal.lab.is_some()) { " · simulated lab" } else { "" };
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
