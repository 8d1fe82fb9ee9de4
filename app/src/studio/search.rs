//! Jumping to a member, a task or a version.

use std::collections::BTreeMap;

use atelier_api::{Replica, RowKey};
use leptos::{ev, prelude::*};

use super::Stage;
use crate::{
    Address,
    address::Scale,
    goal::{History, Room},
    widgets::{button, paragraph},
};

const SHOWN: usize = 8;

pub fn opener(room: Room, stage: Stage) -> AnyView {
    Effect::new(move || {
        window_event_listener(ev::keydown, move |event| {
            let is_busy = document()
                .query_selector(":is(input, textarea, select):focus, dialog[open]")
                .is_ok_and(|found| found.is_some());
            if !is_busy
                && (event.key() == "/" || (event.key() == "k" && (event.ctrl_key() || event.meta_key())))
            {
                event.prevent_default();
                open(room, stage);
            }
        });
    });
    button("", "Search", move || open(room, stage))
        .attr("aria-keyshortcuts", "/ Control+K")
        .attr("title", "Press / or Ctrl+K")
        .into_any()
}

/// Each with its name and what it is. Every word must be in one or the other.
fn matches(rows: &Replica, query: &str) -> Vec<(RowKey, String, String)> {
    let members = rows.members.iter().map(|row| {
        (
            RowKey::Member(row.id),
            row.name.clone(),
            format!("{} · {}", row.team.as_deref().unwrap_or(row.kind()), row.status),
        )
    });
    let mut subteams = BTreeMap::new();
    for row in rows.members.iter().rev() {
        subteams.extend(row.team.clone().map(|team| (team, row.id)));
    }
    let subteams = subteams.into_iter().map(|(name, first)| (RowKey::Member(first), name, "Subteam".into()));
    let tasks = rows.tasks.iter().rev().map(|row| {
        (
            RowKey::Task(row.id),
            row.title.clone(),
            format!("Task {} · {} · {}", row.id, rows.parties(row), row.status),
        )
    });
    let versions = rows.versions.iter().rev().map(|row| {
        (
            RowKey::Version(row.id),
            row.title.clone(),
            format!("Version by {} · {}", rows.name(row.author), row.standing.label()),
        )
    });
    let query = query.trim().to_lowercase();
    let fits = |(_, name, what): &(RowKey, String, String)| {
        let text = format!("{name} {what}").to_lowercase();
        query.split_whitespace().all(|word| text.contains(word))
    };
    let mut found: Vec<_> = subteams.chain(members).chain(versions).chain(tasks).filter(fits).collect();
    found.sort_by_cached_key(|(_, name, _)| {
        Some(name.to_lowercase())
            .map(|name| (name != query, !name.starts_with(&query), !name.contains(&query)))
    });
    found
}

fn open(room: Room, stage: Stage) {
    let jump = move |key: RowKey| {
        let scale = match key {
            RowKey::Task(_) => Scale::Work,
            RowKey::Version(_) => Scale::Evidence,
            _ => Scale::Team,
        };
        room.dialogs.close();
        room.go(
            Address { selected: Some(key), scale, open: None, ..room.address.get_untracked() },
            History::Push,
        );
        stage.refit.notify();
    };
    room.dialogs.show("Search", move || {
        let query = RwSignal::new(String::new());
        let found = Memo::new(move |_| room.rows.peek(|rows| matches(rows, &query.get())));
        let results = move || {
            let result = |(key, name, what): &(RowKey, String, String)| {
                let key = *key;
                view! {
                    <li>
                        <button type="button" class="row" on:click=move |_| jump(key)>
                            <strong>{name.clone()}</strong>
                            <small>{what.clone()}</small>
                        </button>
                    </li>
                }
            };
            let more = match found.read().len() {
                0 => "Nothing among the members, the open work and the last 60 tasks and versions.".into(),
                1..=SHOWN => String::new(),
                count => format!("{} more. Type to narrow them down.", count - SHOWN),
            };
            view! {
                <ul class="branches">{found.read().iter().take(SHOWN).map(result).collect_view()}</ul>
                {paragraph("muted", more)}
            }
        };
        let first = move |event: ev::SubmitEvent| {
            event.prevent_default();
            found.get_untracked().first().into_iter().for_each(|(key, ..)| jump(*key));
        };
        view! {
            <form class="form" role="search" on:submit=first>
                <input
                    type="text"
                    aria-label="A member, a task or a version"
                    placeholder="A member, a task or a version"
                    autocomplete="off"
                    on:input=move |event| query.set(event_target_value(&event))
                />
                {results}
            </form>
        }
        .into_any()
    });
}
