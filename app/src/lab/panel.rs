//! With nothing selected: what the lab has cost so far, and the rehearsals side by side.

use atelier_api::{Blocker, RehearsalRow, RowKey, command::SetSpeed, wording};
use leptos::{prelude::*, task::spawn_local};

use super::{Projector, forms, sources};
use crate::{
    address::Reel,
    client::{self, Key},
    goal::Room,
    widgets::{button, fact, field, paragraph, when_changed},
};

const SPEEDS: [f64; 7] = [1.0, 5.0, 15.0, 30.0, 60.0, 200.0, 1_000.0];

pub fn panel(room: Room, projector: Projector) -> AnyView {
    let totals = move || {
        let cell = room
            .rows
            .read(RowKey::Workcell, |rows| rows.workcell.clone())
            .filter(|_| projector.film.with(Option::is_none))?;
        Some((
            cell.run,
            wording::duration(cell.floor.clock.0 / 1_000),
            cell.floor.used,
            cell.floor.stock,
            cell.interruptions,
        ))
    };
    let totals = when_changed(totals, move |totals| {
        totals.map(|(run, time, used, stock, interruptions)| {
            let amount = |stock: atelier_api::Stock| {
                format!("{} · {} mL", wording::count(stock.vials, "vial"), stock.reagent_ml).into_any()
            };
            view! {
                <h2 class="eyebrow">"This goal's lab"</h2>
                <dl class="facts">
                    {fact(
                        "On the floor",
                        "",
                        run
                            .map_or(
                                "Nothing".into_any(),
                                |run| room.selector(RowKey::Task(run.task), "link", run.title.into_any()),
                            ),
                    )}
                    {fact("Lab time", "", time.into_any())}
                    {fact("Used", "", amount(used))}
                    {fact("In the store", "", amount(stock))}
                    {fact("Human tasks", "", interruptions.into_any())}
                </dl>
            }
        })
    });
    let controls = when_changed(
        move || {
            (
                room.goal(|goal| goal.yours),
                room.is_open() && room.goal(|goal| goal.steers),
                room.address.with(|address| address.reel),
            )
        },
        move |state| match state {
            (true, _, Some(Reel::Tour(run))) => {
                Some(button("", "Embed this tour…", move || forms::embed(room, run)))
            }
            (_, true, None) => Some(speed(room)),
            _ => None,
        },
    );
    let branches = when_changed(
        move || room.rows.read(RowKey::Rehearsals, |rows| rows.rehearsals.0.clone()),
        move |rehearsals| {
            let longest =
                rehearsals.iter().map(|row| row.forecast.duration_s).max().unwrap_or_default().max(1);
            let none = rehearsals.is_empty().then(|| {
                paragraph(
                    "empty",
                    "The lab rehearses each run before it starts. You can try a plan of your own.",
                )
            });
            view! {
                <ul class="branches">
                    {rehearsals.into_iter().rev().map(|row| branch(room, row, longest)).collect_view()}
                </ul>
                {none}
            }
        },
    );
    view! {
        <section class="about" aria-label="The lab and its rehearsals">
            {totals}
            {controls}
            <div class="heading">
                <h2 class="eyebrow">"Rehearsals · predicted"</h2>
                <span class="live-only">{button("quiet", "Rehearse…", move || forms::rehearse(room))}</span>
            </div>
            {branches}
        </section>
    }
    .into_any()
}

fn speed(room: Room) -> AnyView {
    let current = Memo::new(move |_| room.goal(|goal| goal.lab.as_ref().map_or(1.0, |lab| lab.speed)));
    let choices = move || {
        let mut speeds: Vec<_> = SPEEDS.into_iter().filter(|speed| *speed != current.get()).collect();
        speeds.insert(speeds.partition_point(|speed| *speed < current.get()), current.get());
        let option = |speed: f64| {
            view! {
                <option value=speed selected=speed == current.get() prop:selected=speed == current.get()>
                    {wording::speed(speed)}
                </option>
            }
        };
        speeds.into_iter().map(option).collect_view()
    };
    let change = move |event| {
        let command = SetSpeed { speed: event_target_value(&event).parse().unwrap_or(1.0) }.into();
        spawn_local(async move {
            if let Err(failed) = client::send_command(&room.id(), &command, &Key::new()).await {
                room.dialogs.tell(vec![failed.message]);
            }
        });
    };
    field("Lab clock", "", view! { <select on:change=change>{choices}</select> })
}

fn branch(
    room: Room,
    RehearsalRow { id, title, by, faults, forecast }: RehearsalRow,
    longest_s: u64,
) -> AnyView {
    let shown =
        move || (room.address.with(|address| address.reel) == Some(Reel::Rehearsal(id))).then_some("true");
    let whose = by.map_or("The lab's own".into(), |member| format!("By {}", room.name(member)));
    let injected: String = faults.iter().map(|fault| format!(" · {}", fault.label())).collect();
    let figures = format!(
        "{} · {} m by robot · busiest: {}",
        forecast.consumables.words(),
        forecast.travel_m,
        forecast.bottleneck
    );
    let blockers = forecast.blockers.iter().map(Blocker::words).collect::<Vec<_>>().join(" ");
    view! {
        <li>
            <button
                type="button"
                class="row"
                aria-current=shown
                on:click=move |_| sources::show(room, Some(Reel::Rehearsal(id)))
            >
                <span>
                    <strong>{title}</strong>
                    <strong>
                        {(!blockers.is_empty()).then_some("Blocked · ")}
                        {wording::duration(forecast.duration_s)}
                    </strong>
                </span>
                <span class="length" style=format!("width:{}%", forecast.duration_s * 100 / longest_s)></span>
                <small>{format!("{whose}{injected}")}</small>
                <small>{figures}</small>
                {(!blockers.is_empty()).then(|| view! { <small data-tone="problem">{blockers}</small> })}
            </button>
        </li>
    }
    .into_any()
}
