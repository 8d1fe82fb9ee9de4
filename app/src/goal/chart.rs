//! Each round's readings, and the best value that the lead had adopted.

use atelier_api::{RoundRow, wording};
use leptos::prelude::*;

use super::{Room, Table};
use crate::widgets::when_changed;

const LEFT: f64 = 40.0;
const WIDTH: f64 = 258.0;
const TOP: f64 = 8.0;
const HEIGHT: f64 = 92.0;

pub fn progress(room: Room) -> AnyView {
    let measured = move || {
        room.rows.read(Table::Rounds, |rows| {
            rows.rounds.iter().filter(|round| !round.values.is_empty()).cloned().collect()
        })
    };
    let measure = room
        .rows
        .peek(|rows| rows.goal.lab.as_ref().map(|lab| lab.objective.measure.clone()))
        .unwrap_or_default();
    when_changed(measured, move |rounds: Vec<RoundRow>| plot(&rounds, &measure))
}

fn plot(rounds: &[RoundRow], measure: &str) -> Option<AnyView> {
    let (first, last) = (rounds.first()?, rounds.last()?);
    let all = || rounds.iter().flat_map(|round| round.values.iter().copied().chain(round.adopted));
    let (low, high) = (all().reduce(f64::min)?, all().reduce(f64::max)?);
    let y = |value: f64| TOP + HEIGHT * if high > low { (high - value) / (high - low) } else { 0.5 };
    let step = WIDTH / rounds.len() as f64;

    // Each dot is a stroke of no length with round ends, so that one path draws them all.
    let (mut dots, mut adopted) = (String::new(), String::new());
    for (index, round) in rounds.iter().enumerate() {
        let start = LEFT + step * index as f64;
        for (place, &value) in round.values.iter().enumerate() {
            dots += &format!(
                "M{:.1} {:.1}h0",
                start + step * (place as f64 + 1.0) / (round.values.len() as f64 + 1.0),
                y(value)
            );
        }
        if let Some(value) = round.adopted {
            adopted += &format!(
                "{}{start:.1} {:.1}h{step:.1}",
                if adopted.is_empty() { "M" } else { "L" },
                y(value)
            );
        }
    }
    let label =
        format!("Raw readings of {measure} run from {} to {}.", wording::number(low), wording::number(high));
    let text = |x: f64, y: f64, anchor: &'static str, words: String| {
        view! {
            <text x=x y=y text-anchor=anchor>{words}</text>
        }
    };
    let view = view! {
        <h2 class="eyebrow">{format!("{measure} by round")}</h2>
        <svg class="chart" viewBox="0 0 300 120" role="img" aria-label=label>
            <path class="axis" d=format!("M{LEFT} {TOP}h{WIDTH}M{LEFT} {}h{WIDTH}", TOP + HEIGHT) />
            <path class="adopted" d=adopted />
            <path class="dots" d=dots />
            {text(LEFT - 6.0, TOP + 4.0, "end", wording::number(high))}
            {text(LEFT - 6.0, TOP + HEIGHT + 4.0, "end", wording::number(low))}
            {text(LEFT, 117.0, "start", format!("Round {}", first.id))}
            {(last.id != first.id).then(|| text(LEFT + WIDTH, 117.0, "end", format!("Round {}", last.id)))}
        </svg>
        <p class="legend">
            <span data-tone="active">"● Raw reading"</span>
            <span data-tone="adopted">"— Adopted best"</span>
        </p>
    };
    Some(view.into_any())
}
