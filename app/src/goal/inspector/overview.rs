//! What the panel shows when nothing is selected.

use atelier_api::{RowKey, wording};
use leptos::prelude::*;

use super::fact;
use crate::{
    goal::{Room, Table, chart, conclusion, forms, replay},
    widgets::{button, paragraph, when_changed},
};

/// How many recent moments stand in for a story until there is a conclusion.
const LATEST: usize = 5;

pub fn story(room: Room) -> AnyView {
    let stories = move || match room.rows.read(RowKey::Conclusion, |rows| rows.conclusion.clone()) {
        Some(conclusion) => ("What changed it", conclusion.story, conclusion.turning_point),
        None => (
            "So far",
            room.rows.read(Table::Moments, |rows| {
                rows.moments[rows.moments.len().saturating_sub(LATEST)..].to_vec()
            }),
            None,
        ),
    };
    let content =
        when_changed(stories, move |(heading, story, turning_point)| {
            let turning_point = turning_point.map(|point| {
            let ids: Vec<_> = point.story.iter().map(|moment| moment.id).collect();
            let earlier = (point.story != story).then(|| view! {
                <h2 class="eyebrow">"Turning point"</h2>
                <p>"An objection overturned a claim of " <s>{point.fallen}</s></p>
                <p class="muted">{point.reason}</p>
            });
            view! {
                {earlier}
                {button("", "▶ Replay the turning point", move || replay::play_through(room, ids.clone()))}
            }
        });
            view! {
                <h2 class="eyebrow">{heading}</h2>
                {conclusion::story(room, story)}
                {turning_point}
            }
        });
    view! {
        <section class="changes" aria-label="What changed the conclusion">{content}</section>
    }
    .into_any()
}

pub fn about(room: Room) -> AnyView {
    let terms = move || room.goal(|goal| (goal.purpose.clone(), goal.success.clone()));
    let terms = when_changed(terms, |(purpose, success)| {
        view! {
            {paragraph(
                if purpose.is_empty() { "empty" } else { "prose" },
                if purpose.is_empty() { "It has no stated purpose beyond its title.".into() } else { purpose },
            )}
            {paragraph(
                "prose muted",
                if success.is_empty() { success } else { format!("Done when: {success}") },
            )}
        }
    });
    let lab = move || {
        room.goal(|goal| {
            goal.lab.as_ref().map(|l| {
                (
                    l.objective.clone(),
                    l.budget,
                    (!l.bench).then_some(l.speed),
                    (l.source.clone(), l.notes.clone()),
                    l.disclosure.clone(),
                )
            })
        })
    };
    let lab = when_changed(lab, |lab| {
        lab.map(|(objective, budget, speed, (source, notes), disclosure)| view! {
            <dl class="facts">
                {fact("Experiments", "", format!("{} of {}", budget.measured, budget.experiments).into_any())}
                {fact(
                    "Target",
                    "",
                    objective.target.map_or("None".into(), |target| objective.amount(target)).into_any(),
                )}
                {speed.map(|speed| fact("Lab clock", "", wording::speed(speed).into_any()))}
            </dl>
            {paragraph("muted", disclosure.unwrap_or_default())}
            {paragraph(
                "muted",
                source
                    + if speed.is_some() {
                        " The members are algorithms, slowed to the lab's pace so that you can follow them."
                    } else {
                        ""
                    },
            )}
            {paragraph("muted", notes.join(" "))}
        })
    });
    let owner = when_changed(
        move || (room.is_open() && room.goal(|goal| goal.steers), room.goal(|goal| goal.yours)),
        move |(steers, yours)| {
            steers.then(|| {
                view! {
                    <div class="buttons">
                        {yours.then(|| forms::invite_button(room))}
                        {button("", "Revise the goal…", move || forms::revise(room))}
                    </div>
                }
            })
        },
    );
    view! {
        <section class="about" aria-label="About this goal">
            {chart::progress(room)}
            <h2 class="eyebrow">"About this goal"</h2>
            {terms}
            {lab}
            {owner}
        </section>
    }
    .into_any()
}
