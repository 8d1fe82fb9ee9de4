//! The Team page: members, their seats and grants, and the ways to bring more in.

use std::ops::ControlFlow;

use atelier_api::{GoalId, Heartbeat, InboxItem, IngestRow, Nature, Roster, RosterEntry, SeatRow, Terms};
use leptos::prelude::*;

use super::{add_model_button, home::need, invite_button, keeping, observe_button, outage};
use crate::{
    client::{self, Clock, Link},
    widgets::{Dialogs, actions, each, paragraph, when_changed},
};

#[component]
pub fn Team(roster: Roster, heartbeat: Heartbeat) -> impl IntoView {
    let (goal, title, has_lab) =
        (StoredValue::new(roster.terms.goal.clone()), roster.terms.title.clone(), roster.has_lab);
    let yours = roster.request_url.is_some();
    let (roster, link) = (RwSignal::new(roster), RwSignal::new(Link::Unopened));
    let (clock, dialogs) = (Clock::start(heartbeat.now), Dialogs::provide());
    Effect::new(move || {
        let team = move || format!("/api/goals/{}/team", goal.get_value());
        client::listen(
            team(),
            move || team() + "/stream",
            &["roster"],
            (link, clock, "Members".into()),
            move |name, data| {
                if name == "roster" {
                    roster.set(client::read_event(data)?);
                }
                ControlFlow::Continue(())
            },
        );
    });
    let invite = when_changed(
        move || roster.with(|roster| roster.invites),
        move |invites| {
            invites.then(|| {
                view! {
                    {observe_button(Some(goal.get_value()))}
                    {invite_button(goal.get_value(), has_lab, "primary")}
                }
            })
        },
    );
    let has_runs = |roster: &Roster| {
        roster.request_url.is_some()
            && roster.members.iter().any(|entry| entry.member.nature == Nature::Model)
    };
    let models = when_changed(
        move || roster.with(|roster| (roster.profiles.clone(), has_runs(roster))),
        move |(profiles, has_runs)| {
            view! {
                {has_runs
                    .then(|| {
                        view! {
                            <a class="button quiet" href=format!("/goals/{}/model-runs", goal.get_value())>
                                "Model runs"
                            </a>
                        }
                    })}
                {(!profiles.is_empty()).then(|| add_model_button(goal.get_value(), has_lab, profiles))}
            }
        },
    );
    let requests = when_changed(
        move || roster.with(|roster| roster.requests.clone()),
        move |requests| {
            let item = |request| {
                need(InboxItem { goal: goal.get_value(), title: "Needs you".into(), need: request })
            };
            (!requests.is_empty())
                .then(|| view! { <ul class="inbox">{requests.into_iter().map(item).collect_view()}</ul> })
        },
    );
    let ingests = when_changed(
        move || roster.with(|roster| roster.ingests.clone()),
        move |ingests| {
            let row = |IngestRow { id, name, actions: offered }| {
                let whose = name.map(|name| format!(", for {name}")).unwrap_or_default();
                view! {
                    <li>
                        <div class="who">
                            <p>
                                {format!("Ingest token {id}{whose}")}
                                <small>"It can only send telemetry."</small>
                            </p>
                            {actions(goal.get_value(), offered.into(), false)}
                        </div>
                    </li>
                }
            };
            (!ingests.is_empty()).then(|| {
                view! {
                    <ul class="roster" aria-label="Ingest tokens">
                        {ingests.into_iter().map(row).collect_view()}
                    </ul>
                }
            })
        },
    );
    // The built-in members never change, so those who can come and go are first.
    let order = move || {
        let mut members = roster.with(|roster| {
            roster.members.iter().map(|entry| entry.member.nature).enumerate().collect::<Vec<_>>()
        });
        members.sort_by_key(|(_, nature)| *nature == Nature::BuiltIn);
        members.into_iter().map(|(index, _)| index).collect::<Vec<_>>()
    };
    let entry = move |index: usize| {
        member(
            goal.get_value(),
            Memo::new(move |_| roster.with(|roster| roster.members[index].clone())),
            clock,
        )
    };
    let terms = when_changed(
        move || {
            roster.with(|roster| {
                (roster.terms.clone(), roster.terms_digest.0.clone(), roster.request_url.clone())
            })
        },
        terms,
    );
    view! {
        <header class="bar">
            <nav aria-label="Breadcrumb">
                <a href="/">"Goals"</a>
                " / "
                <a href=format!("/goals/{}", goal.get_value())>{title}</a>
            </nav>
            {outage(link)}
        </header>
        <main class="page">
            <div class="page-title">
                <h1>"Members"</h1>
                <div class="buttons">
                    {models} {yours.then(|| keeping::share_button(goal.get_value()))} {invite}
                </div>
            </div>
            {requests}
            <ul class="roster" aria-label="Members">{each(order, entry)}</ul>
            {ingests}
            {terms}
            {yours.then(|| keeping::data(goal.get_value()))}
        </main>
        {dialogs.view()}
    }
}

fn member(goal: GoalId, entry: Memo<RosterEntry>, clock: Clock) -> impl IntoView {
    let name = entry.with_untracked(|entry| entry.member.name.clone());
    let offered = actions(
        goal.clone(),
        Signal::derive(move || entry.with(|entry| entry.member.actions.clone())),
        false,
    );
    let seat = move |index: usize| {
        let seat = move || entry.with(|entry| entry.seats[index].clone());
        let holder = match entry.read_untracked().member.nature {
            atelier_api::Nature::Link => "Anyone who has the link.".into(),
            _ => format!("Seat {}. {}.", untrack(seat).id, untrack(seat).proof()),
        };
        view! {
            <li>
                <p>{holder} <small>{move || SeatRow::standing(&seat(), clock.now())}</small></p>
                {actions(goal.clone(), Signal::derive(move || seat().actions), false)}
            </li>
        }
    };
    let dialogs = expect_context::<Dialogs>();
    let sign_ins = when_changed(
        move || entry.with(|entry| entry.sign_ins.clone()),
        move |all| all.into_iter().map(|row| keeping::sign_in(row, clock, dialogs)).collect_view(),
    );
    view! {
        <li>
            <div class="who">
                <p>
                    <strong>{name}</strong>
                    <small>
                        {move || {
                            entry.with(|entry| format!("{} · {}", entry.member.kind(), entry.member.status))
                        }}
                    </small>
                </p>
                <div class="buttons">{offered}</div>
            </div>
            <ul class="seats">
                {each(move || (0..entry.with(|entry| entry.seats.len())).collect(), seat)} {sign_ins}
            </ul>
        </li>
    }
}

fn terms((terms, digest, request_url): (Terms, String, Option<String>)) -> impl IntoView {
    let references = terms.references.into_iter().map(|named| {
        paragraph("muted", format!("{} ({}), SHA-256 {}", named.name, named.format, named.digest.0))
    });
    let ways = request_url.map(|url| view! {
        <h2 class="eyebrow">"Other ways in"</h2>
        <p>
            "For Claude Code or Codex on this machine, one command invites it, joins and prints how to launch it:"
        </p>
        <pre>{format!("atelier connect claude --goal {} --name NAME", terms.goal)}</pre>
        <p>"A device with no invitation can ask, and then waits for you here:"</p>
        <pre>{format!("atelier join '{url}' --name NAME")}</pre>
        <p>
            "Language models can join too, at the endpoint that you set in " <a class="link" href="/settings">
                "Settings"
            </a> "."
        </p>
    });
    view! {
        <section class="about" aria-label="Terms and ways in">
            {ways}
            <h2 class="eyebrow">"Terms"</h2>
            <p>{terms.title}</p>
            {paragraph("prose muted", terms.purpose)}
            {paragraph("prose muted", terms.success)}
            {references.collect_view()}
            <p class="muted">
                "Agents agree to these exact words. If you revise them, each must agree again before it acts."
            </p>
            <details>
                <summary>"Technical details"</summary>
                <pre>{digest}</pre>
            </details>
        </section>
    }
}
