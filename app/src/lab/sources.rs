//! Choosing between the live floor, a run's replay and a rehearsal, and saying which is on show.

use std::sync::Arc;

use atelier_api::{Authority, Film, LabTime, RowKey, wording};
use leptos::{prelude::*, task::spawn_local};

use super::{Projector, projector::clock_face};
use crate::{
    Address,
    address::Reel,
    client::{self, Link},
    goal::{History, Room},
    widgets::{button, when_changed},
};

/// Keeps the projector on what the address names.
pub fn follow(room: Room, projector: Projector) {
    let reel = Memo::new(move |_| room.address.with(|address| address.reel));
    Effect::new(move || {
        let Some(wanted) = reel.get() else { return projector.load(None) };
        let path = match wanted {
            Reel::Rehearsal(id) => format!("{}/rehearsals/{id}", room.path()),
            Reel::Run(task) | Reel::Tour(task) => format!("{}/runs/{task}", room.path()),
        };
        spawn_local(async move {
            match client::get::<Film>(&path).await {
                _ if reel.get_untracked() != Some(wanted) => {}
                Ok(film) => {
                    projector.load(Some(Arc::new(film)));
                    if matches!(wanted, Reel::Tour(_)) { projector.tour_from(0) } else { projector.play() }
                }
                Err(failed) => {
                    room.dialogs.tell(vec![failed.message]);
                    show(room, None);
                }
            }
        });
    });

    let speed = Memo::new(move |_| room.goal(|goal| goal.lab.as_ref().map_or(1.0, |lab| lab.speed)));
    Effect::new(move |last: Option<Option<LabTime>>| {
        let cell = room.rows.read(RowKey::Workcell, |rows| {
            rows.workcell.as_ref().map(|cell| (cell.floor.clock, cell.floor.horizon, cell.observed))
        });
        let (clock, horizon, observed) = cell.filter(|_| projector.film.with(Option::is_none))?;
        if room.replaying() {
            projector.seek(clock);
            return None;
        }
        let from = match last.flatten() {
            Some(last) if last == clock => projector.time.get_untracked(),
            Some(_) => clock,
            // The page has opened between two of the lab's steps.
            None => LabTime(
                clock.0
                    + (untrack(|| room.clock.now()).0.saturating_sub(observed.0) as f64 * speed.get()) as u64,
            ),
        };
        match room.link.get() {
            Link::Lost { .. } => projector.hold(),
            _ => projector.run(from.clamp(clock, horizon), horizon, speed.get()),
        }
        Some(clock)
    });
}

pub fn show(room: Room, reel: Option<Reel>) {
    room.go(Address { reel, at: None, ..room.address.get_untracked() }, History::Push);
}

pub fn switch(room: Room, projector: Projector) -> AnyView {
    let choices = move || {
        let rehearsal =
            room.rows.read_live(RowKey::Rehearsals, |rows| rows.rehearsals.0.last().map(|row| row.id));
        let run = room.rows.read_live(RowKey::Workcell, |rows| rows.workcell.as_ref()?.last_run);
        [rehearsal.map(Reel::Rehearsal), run.map(Reel::Tour)]
    };
    let pressed = move || match room.address.get() {
        Address { reel: None, at: None, .. } => Some(0),
        Address { reel: Some(Reel::Rehearsal(_)), .. } => Some(1),
        Address { reel: Some(Reel::Tour(_)), .. } => Some(2),
        _ => None,
    };
    let one = move |(index, name): (usize, &'static str)| {
        let reel = move || index.checked_sub(1).map(|choice| choices()[choice]);
        let choose = move |_| match untrack(|| (reel().flatten(), room.address.get().reel)) {
            (Some(Reel::Tour(run)), Some(Reel::Tour(shown))) if run == shown => projector.tour_from(0),
            (reel, _) => show(room, reel),
        };
        let is_pressed = move || (pressed() == Some(index)).to_string();
        view! {
            <button
                type="button"
                aria-pressed=is_pressed
                disabled=move || reel() == Some(None)
                on:click=choose
            >
                {name}
            </button>
        }
    };
    view! {
        <div class="segments" role="group" aria-label="Source">
            {["Live", "Rehearsal", "Tour"].into_iter().enumerate().map(one).collect_view()}
        </div>
    }
    .into_any()
}

pub fn caption(room: Room, projector: Projector) -> AnyView {
    let source = Memo::new(move |_| match projector.film.get() {
        Some(film) if film.authority == Authority::Predicted => {
            ("Rehearsal", format!("{} · predicted, not evidence", film.title))
        }
        Some(film) => ("Replay", film.title.clone()),
        None => {
            let observed =
                room.rows.read(RowKey::Workcell, |rows| rows.workcell.as_ref().map(|cell| cell.observed));
            let age = format!("observed {}", room.ago(observed.unwrap_or_default()));
            let speed = room.goal(|goal| goal.lab.as_ref().map_or(1.0, |lab| lab.speed));
            match room.link.get() {
                _ if room.replaying() => ("Replay", age),
                Link::Lost { .. } => ("Disconnected", age),
                _ => ("Live", format!("{age} · {}", wording::speed(speed))),
            }
        }
    });
    let transport = when_changed(
        move || projector.span().filter(|_| projector.stop.get().is_none()),
        move |span| {
            span.map(|(start, end)| {
                let seek = move |event| {
                    projector.seek(LabTime(event_target_value(&event).parse().unwrap_or(start.0)))
                };
                let position = move || projector.seconds.get() * 1_000;
                view! {
                    <span class="transport">
                        {play_or_hold(projector)}
                        <input
                            type="range"
                            aria-label="Position in the film"
                            min=start.0
                            max=end.0
                            prop:value=position
                            on:input=seek
                        />
                    </span>
                }
            })
        },
    );
    let layout = match projector.layout.read_value().revision {
        0 => "its own layout".into(),
        revision => format!("layout {revision}"),
    };
    view! {
        {transport}
        <span>
            <strong class="source">{move || source.get().0}</strong>
            {move || format!(" · {} · {layout} · ", source.get().1)}
            <span class="clock">{move || clock_face(projector.seconds.get())}</span>
        </span>
    }
    .into_any()
}

pub fn play_or_hold(projector: Projector) -> AnyView {
    let toggle =
        move |_| if untrack(|| projector.is_playing()) { projector.hold() } else { projector.play() };
    view! {
        <button type="button" on:click=toggle>
            {move || if projector.is_playing() { "Hold" } else { "Play" }}
        </button>
    }
    .into_any()
}

/// A tour's words, with the ways to interrupt it.
pub fn tour_card(projector: Projector) -> AnyView {
    let card = when_changed(
        move || projector.stop.get().is_some(),
        move |touring| {
            // Stepping by hand holds the tour at that stop.
            let step = move |by: isize| {
                projector
                    .stop
                    .get_untracked()
                    .into_iter()
                    .for_each(|stop| projector.tour_from(stop.saturating_add_signed(by)));
                projector.hold();
            };
            let count = move || {
                projector
                    .film
                    .get()
                    .zip(projector.stop.get())
                    .map(|(film, stop)| format!("{} of {}", stop + 1, film.tour.len()))
            };
            touring.then(|| {
                view! {
                    <div class="tour">
                        <p>
                            <small>{count}</small>
                            <strong>{move || projector.tour_stop().map(|stop| stop.title)}</strong>
                        </p>
                        <p class="muted">{move || projector.tour_stop().map(|stop| stop.text)}</p>
                        <div class="buttons">
                            {play_or_hold(projector)} {button("", "Back", move || step(-1))}
                            {button("", "Next", move || step(1))}
                            {button(
                                "quiet",
                                "End the tour",
                                move || projector.seek(projector.time.get_untracked()),
                            )}
                        </div>
                    </div>
                }
            })
        },
    );
    view! { <div aria-live="polite">{card}</div> }.into_any()
}
