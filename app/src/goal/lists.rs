//! The accessible lists: what needs attention, who owes what, and what has been returned.

use atelier_api::{
    Liveness, MemberId, Need, NeedKind, Phase, RowKey, Standing, TaskId, TaskRow, TaskState, VersionId,
};
use leptos::prelude::*;

use super::{Room, Table, forms};
use crate::{
    Tab,
    client::Clock,
    widgets::{actions, button, each, paragraph, when_changed},
};

/// How many versions are listed before "Show more".
const RETURNED_SHOWN: usize = 5;

/// The same for open tasks. Failures come first.
const OWED_SHOWN: usize = 12;

pub fn attention(room: Room) -> AnyView {
    let blocked = move || {
        room.goal(|goal| {
            goal.reason.clone().filter(|_| goal.phase != Phase::NeedsYou).map(|why| (goal.phase, why))
        })
    };
    let blocked = when_changed(blocked, |blocked| {
        blocked.map(|(phase, why)| {
            view! {
                <p class="banner" class:problem=phase == Phase::Problem>
                    <strong>{phase.label()}</strong>
                    {why}
                </p>
            }
        })
    });
    let gap = move || {
        room.gap.get().then(|| {
            view! {
                <p class="banner">
                    <strong>"Recovered"</strong>
                    "Some updates were missed, so the page was loaded afresh. Replay has them all."
                    {button("quiet", "Dismiss", move || room.gap.set(false))}
                </p>
            }
        })
    };
    let needs = when_changed(
        move || {
            (room.goal(|goal| goal.needs.clone()), room.rows.read(Table::Members, |rows| rows.members.len()))
        },
        move |(mut needs, _)| {
            needs.retain(|item| room.tab != Tab::Bench || item.subject == RowKey::Goal);
            needs.into_iter().map(|item| need(room, item)).collect_view()
        },
    );
    view! {
        <section class="attention" aria-label="Needs attention">
            {blocked}
            {gap}
            {needs}
        </section>
    }
    .into_any()
}

fn need(room: Room, Need { kind, reason, detail, subject, choices, .. }: Need) -> impl IntoView {
    let reason = match subject {
        RowKey::Goal | RowKey::Sheet(_) => view! { <strong>{reason}</strong> }.into_any(),
        _ => room.selector(subject, "link", reason.into_any()),
    };
    let live = !untrack(|| room.replaying());
    let own_way = match subject {
        RowKey::Goal if kind != NeedKind::Decide => None,
        RowKey::Goal if live && room.rows.peek(|rows| rows.members.len() == 1) => Some(
            view! {
                {forms::invite_button(room)}
                {forms::ask_button(room)}
            }
            .into_any(),
        ),
        RowKey::Goal if live && room.rows.peek(|rows| rows.goal.lab.is_none()) => {
            Some(forms::ask_button(room))
        }
        RowKey::Task(id) if room.rows.peek(|rows| rows.task(id).is_some_and(|task| task.returnable)) => {
            Some(forms::finding_button(room, id))
        }
        RowKey::Sheet(_) => Some(
            view! {
                <a class="button primary" href=format!("/goals/{}/bench", room.id())>"Open the run sheet"</a>
            }
            .into_any(),
        ),
        RowKey::HumanTask(id) => crate::lab::human_task_button(room, id),
        RowKey::Version(_) if live && choices.is_empty() => Some(forms::invite_button(room)),
        _ => None,
    };
    view! {
        <div class="need">
            <small>"Needs you"</small>
            {reason}
            {paragraph("muted", detail)}
            <div class="buttons">{own_way} {actions(room.id(), choices.into(), false)}</div>
        </div>
    }
}

pub fn owed(room: Room) -> AnyView {
    let expanded = RwSignal::new(false);
    let all = Memo::new(move |_| {
        room.rows.read(Table::Tasks, |rows| {
            let mut owed: Vec<_> = rows.tasks.iter().filter(|task| task.state.is_owed()).collect();
            owed.sort_by_key(|task| !matches!(task.state, TaskState::Failed | TaskState::Lapsed));
            owed.into_iter().map(|task| task.id).collect::<Vec<_>>()
        })
    });
    let ids = Memo::new(move |_| {
        all.read()
            .iter()
            .copied()
            .take(if expanded.get() { usize::MAX } else { OWED_SHOWN })
            .collect::<Vec<_>>()
    });
    let row = move |id: TaskId| {
        let task = move || room.rows.read(RowKey::Task(id), |rows| rows.task(id).cloned());
        let content = when_changed(task, move |task| task.map(|task| task_line(room, task)));
        view! { <li>{room.selector(RowKey::Task(id), "row", content)}</li> }
    };
    let can_ask = when_changed(
        move || room.is_open(),
        move |open| open.then(|| button("quiet", "New task", move || forms::ask(room))),
    );
    view! {
        <section aria-labelledby="owed-title">
            <div class="heading">
                <h2 id="owed-title" class="eyebrow">"Who owes what"</h2>
                {can_ask}
            </div>
            <ul class="owed">{each(move || ids.get(), row)}</ul>
            {move || ids.with(Vec::is_empty).then(|| paragraph("empty", "No task is open."))}
            {more(expanded, move || all.read().len().saturating_sub(OWED_SHOWN))}
        </section>
    }
    .into_any()
}

/// Absent until there is one.
pub fn observed(room: Room) -> AnyView {
    let ids = Memo::new(move |_| {
        room.rows.read(Table::Members, |rows| {
            rows.members.iter().filter(|row| row.observed.is_some()).map(|row| row.id).collect::<Vec<_>>()
        })
    });
    let row = move |id: MemberId| {
        let last = Memo::new(move |_| {
            room.rows
                .read(RowKey::Member(id), |rows| Some(rows.member(id)?.observed.as_ref()?.last.clone()))
                .unwrap_or_default()
        });
        let tone = move || match last.get() {
            last if last.failed => "problem",
            last if last.status == Liveness::Working => "active",
            last if last.status == Liveness::Waiting => "attention",
            _ => "",
        };
        let content = view! {
            <strong>{room.name(id)}</strong>
            <small data-tone=tone>{move || last.read().words()}</small>
            <small>
                {move || match last.get() {
                    last if last.saved && room.replaying() => last.source(),
                    last => format!("{} · {}", last.source(), room.ago(last.at)),
                }}
            </small>
        };
        view! { <li>{room.selector(RowKey::Member(id), "row", content.into_any())}</li> }
    };
    when_changed(
        move || (!ids.read().is_empty(), room.goal(|goal| goal.watching)),
        move |(any, watching)| {
            (any || watching).then(|| view! {
                <section aria-label="Observed">
                    <div class="heading">
                        <h2 class="eyebrow">"Observed"</h2>
                    </div>
                    <ul class="owed">{each(move || ids.get(), row)}</ul>
                    {(!any)
                        .then(|| paragraph(
                            "empty",
                            "No agent has been heard from yet. If one is running, atelier doctor says why.",
                        ))}
                </section>
            })
        },
    )
}

fn task_line(room: Room, task: TaskRow) -> impl IntoView {
    let parties = room.rows.peek(|rows| rows.parties(&task));
    let title = task.title.clone();
    let status = Memo::new(move |_| task_status(room, &task));
    view! {
        <strong>{parties}</strong>
        <small>{title}</small>
        <small data-tone=move || status.get().0>{move || status.get().1}</small>
    }
}

/// The tone, and the words.
pub fn task_status(room: Room, task: &TaskRow) -> (&'static str, String) {
    let age = || Clock::between(task.since, room.now());
    match task.state {
        TaskState::Running => ("active", format!("{} · {}", task.status, age())),
        TaskState::Failed | TaskState::Lapsed => ("problem", task.status.clone()),
        _ if task.neglected_at.is_some_and(|at| room.now() > at) => {
            ("problem", format!("Nobody has picked it up for {}", age()))
        }
        _ => ("", task.status.clone()),
    }
}

pub fn standing_tone(standing: Standing) -> &'static str {
    match standing {
        Standing::Contested | Standing::Rejected | Standing::Stale | Standing::Doubted => "problem",
        Standing::Accepted => "accepted",
        Standing::Adopted => "adopted",
        Standing::Recorded | Standing::Draft | Standing::Unreviewed | Standing::Superseded => "",
    }
}

pub fn returned(room: Room) -> AnyView {
    let expanded = RwSignal::new(false);
    let all = Memo::new(move |_| {
        room.rows.read(Table::Versions, |rows| {
            rows.versions.iter().rev().map(|version| version.id).collect::<Vec<_>>()
        })
    });
    let shown = move || {
        all.with(|all| {
            all.iter()
                .copied()
                .take(if expanded.get() { usize::MAX } else { RETURNED_SHOWN })
                .collect::<Vec<_>>()
        })
    };
    let row = move |id: VersionId| {
        let facts = move || {
            room.rows.read(RowKey::Version(id), |rows| {
                rows.version(id).map(|v| (v.title.clone(), v.standing, v.restricted))
            })
        };
        let content = when_changed(facts, |facts| {
            facts.map(|(title, standing, restricted)| {
                view! {
                    <strong>{title}</strong>
                    <small data-tone=standing_tone(
                        standing,
                    )>{standing.label()} {restricted.then_some(" · restricted")}</small>
                }
            })
        });
        view! { <li>{room.selector(RowKey::Version(id), "row", content)}</li> }
    };
    let more = more(expanded, move || all.read().len().saturating_sub(RETURNED_SHOWN));
    let remark = move || {
        all.with(|all| match all.first() {
            None => paragraph("empty", "Nothing has been returned yet."),
            Some(newest) if expanded.get() && newest.0 as usize > all.len() => {
                paragraph("empty", format!("{} older ones are in Replay.", newest.0 as usize - all.len()))
            }
            _ => None,
        })
    };
    let can_attach = when_changed(
        move || room.is_open(),
        move |open| open.then(|| button("quiet", "Attach a file", move || forms::attach(room, None))),
    );
    view! {
        <section aria-labelledby="returned-title">
            <div class="heading">
                <h2 id="returned-title" class="eyebrow">"Returned"</h2>
                {can_attach}
            </div>
            <ul class="returned">{each(shown, row)}</ul>
            {remark}
            {more}
        </section>
    }
    .into_any()
}

fn more(expanded: RwSignal<bool>, hidden: impl Fn() -> usize + Copy + Send + Sync + 'static) -> AnyView {
    let label =
        Signal::derive(
            move || if expanded.get() { "Show fewer".into() } else { format!("Show {} more", hidden()) },
        );
    when_changed(
        move || hidden() > 0,
        move |any| {
            any.then(|| {
                view! {
                    <button
                        type="button"
                        class="quiet"
                        aria-expanded=move || expanded.get().to_string()
                        on:click=move |_| expanded.update(|open| *open ^= true)
                    >
                        {label}
                    </button>
                }
            })
        },
    )
}
