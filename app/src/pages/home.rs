//! The list of goals, under what needs you across them.

use std::ops::ControlFlow;

use atelier_api::{GoalId, GoalList, GoalSummary, Heartbeat, InboxItem, Overview};
use leptos::prelude::*;

use super::{brand, outage};
use crate::{
    Address,
    client::{self, Clock, Link},
    shell::tab_title,
    widgets::{Dialogs, actions, each, paragraph, phase_pill, when_changed},
};

#[component]
pub fn Home(overview: Overview, yours: bool, heartbeat: Heartbeat) -> impl IntoView {
    let (overview, link) = (RwSignal::new(overview), RwSignal::new(Link::Unopened));
    let (clock, dialogs) = (Clock::start(heartbeat.now), Dialogs::provide());
    Effect::new(move || {
        client::listen(
            "/api/overview".into(),
            || "/api/stream".into(),
            &["overview"],
            (link, clock, "Goals".into()),
            move |name, data| {
                if name == "overview" {
                    overview.set(client::read_event(data)?);
                }
                ControlFlow::Continue(())
            },
        );
    });
    Effect::new(move || {
        document().set_title(&tab_title("Goals", overview.with(|overview| overview.needs.len())))
    });

    let needs = when_changed(
        move || overview.with(|overview| overview.needs.clone()),
        |needs| {
            (!needs.is_empty()).then(|| {
                view! {
                    <section id="needs-you" aria-labelledby="needs-title">
                        <h2 id="needs-title" class="eyebrow">"Needs you"</h2>
                        <ul class="inbox">{needs.into_iter().map(need).collect_view()}</ul>
                    </section>
                }
            })
        },
    );
    let ids = move || {
        overview.with(|overview| overview.goals.iter().map(|goal| goal.id.clone()).collect::<Vec<_>>())
    };
    let row = move |id: GoalId| {
        let href = format!("/goals/{id}");
        let summary =
            move || overview.with(|overview| overview.goals.iter().find(|goal| goal.id == id).cloned());
        view! {
            <li>
                <a href=href>{when_changed(summary, move |goal| goal.map(|goal| line(goal, clock)))}</a>
            </li>
        }
    };
    let empty = move || {
        let advice =
            if yours { "There are no goals yet. Start one with New goal." } else { "You belong to no goal." };
        overview.with(|overview| overview.goals.is_empty()).then(|| paragraph("empty", advice))
    };
    view! {
        <header class="bar">
            {brand()} {outage(link)}
            {yours
                .then(|| {
                    view! {
                        <a class="button quiet" href="/phone">"Open on phone"</a>
                        <a class="button quiet" href="/settings">"Settings"</a>
                    }
                })}
            <form method="post" action="/sign-out">
                <button class="quiet">"Sign out"</button>
            </form>
        </header>
        <main class="page">
            <div class="page-title">
                <h1>"Goals"</h1>
                {yours
                    .then(|| {
                        view! {
                            <div class="buttons">
                                {super::observe_button(None)}
                                <a class="button" href="/layouts">"Lab layout"</a>
                                <a class="button primary" href="/goals/new">"New goal"</a>
                            </div>
                        }
                    })}
            </div>
            {needs}
            <ul class="goals" aria-label="Goals">{each(ids, row)}</ul>
            {empty}
            {move || {
                overview
                    .with(|overview| overview.goals.len() == GoalList::SIZE)
                    .then(|| paragraph("empty", "These are the newest. atelier goal list has them all."))
            }}
        </main>
        {dialogs.view()}
    }
}

fn line(goal: GoalSummary, clock: Clock) -> impl IntoView {
    let phase = goal.standing();
    view! {
        <strong>{goal.title}</strong>
        <span class="muted">
            {move || {
                format!("{} · started {} ago", goal.progress, Clock::between(goal.created, clock.now()))
            }}
        </span>
        <span class="verdict" class:muted=goal.conclusion.is_none()>
            {goal.conclusion.clone().unwrap_or("No conclusion yet".into())}
        </span>
        {phase_pill(goal.phase, phase)}
    }
}

pub(super) fn need(InboxItem { goal, title, need }: InboxItem) -> impl IntoView {
    let href = match need.subject {
        atelier_api::RowKey::Sheet(_) => format!("/goals/{goal}/bench"),
        subject => format!("/goals/{goal}{}", Address { selected: Some(subject), ..Default::default() }),
    };
    view! {
        <li class="need">
            <small>{title}</small>
            <a class="link" href=href>{need.reason}</a>
            {paragraph("muted", need.detail)}
            <div class="choices">{actions(goal, need.choices.into(), true)}</div>
        </li>
    }
}
