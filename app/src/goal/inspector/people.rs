//! A member, and a task.

use atelier_api::{
    Brief, MemberId, Nature, Observed, Role, RowKey, TaskId, TaskRow, VersionId, VersionLink, wording,
};
use leptos::{prelude::*, task::spawn_local};

use super::fact;
use crate::{
    client,
    goal::{Room, Table, forms, lists::task_status, notes},
    widgets::{button, paragraph, when_changed},
};

pub fn member(room: Room, id: MemberId) -> AnyView {
    let row = Memo::new(move |_| room.rows.read(RowKey::Member(id), |rows| rows.member(id).cloned()));
    when_changed(
        move || {
            row.get().map(|member| {
                (
                    member.name.clone(),
                    member.role,
                    member.nature,
                    format!("{}. {}", member.kind(), member.duty()),
                )
            })
        },
        move |member| {
            let Some((name, role, nature, duty)) = member else {
                return paragraph("empty", "This goal has no such member at this point.").into_any();
            };
            let owed = move || {
                let of_member = |task: &&TaskRow| task.assignee == Some(id) && task.state.is_owed();
                room.rows.read(Table::Tasks, |rows| {
                    rows.tasks
                        .iter()
                        .filter(of_member)
                        .map(|task| (task.id, task.title.clone()))
                        .collect::<Vec<_>>()
                })
            };
            let owed = when_changed(owed, move |owed| match owed.is_empty() {
                true => "Nothing".into_any(),
                false => owed
                    .into_iter()
                    .map(|(id, title)| room.selector(RowKey::Task(id), "link", title.into_any()))
                    .collect_view()
                    .into_any(),
            });
            let note = (nature.is_addressable() && role != Role::Assistant)
                .then(|| button("", "Send a note", move || notes::begin(room, |draft| draft.to = Some(id))));
            view! {
                <h2>{name}</h2>
                <p class="muted">{duty}</p>
                <dl class="facts">
                    {fact("Now", "", (move || row.get().map(|member| member.status)).into_any())}
                    {(nature != Nature::Observed).then(|| fact("Owes", "", owed))}
                    {when_changed(
                        move || row.get()?.observed,
                        move |seen| seen.map(|seen| observed(room, *seen)),
                    )}
                </dl>
                {(role == Role::Lab)
                    .then(|| {
                        view! {
                            <a class="link" href=format!("/goals/{}/lab", room.id())>
                                "See its devices on the map"
                            </a>
                        }
                    })}
                {(nature == Nature::Model && room.rows.peek(|rows| rows.goal.yours))
                    .then(|| {
                        view! {
                            <a class="link" href=format!("/goals/{}/model-runs", room.id())>
                                "See the models' runs"
                            </a>
                        }
                    })}
                <div class="buttons">
                    {room.actions(move || row.get().map(|member| member.actions).unwrap_or_default())}
                    <span class="live-only">{note}</span>
                </div>
            }
            .into_any()
        },
    )
}

fn observed(room: Room, Observed { last, model, tally, delegated }: Observed) -> AnyView {
    let link = |(to, times): (MemberId, i64)| {
        room.selector(
            RowKey::Member(to),
            "link",
            format!("{}, {}", room.name(to), wording::count(times, "time")).into_any(),
        )
    };
    let facts = [
        ("Source", Some(last.source())),
        ("Model", model),
        ("Tokens", Some(tally.tokens())),
        ("Cost", Some(tally.cost())),
        ("Tool calls", Some(tally.tools.to_string())),
        ("Failures", Some(tally.failures.to_string())),
    ];
    let facts: Vec<_> =
        facts.into_iter().filter_map(|(name, value)| Some(fact(name, "", value?.into_any()))).collect();
    view! {
        {fact("Last heard", "", (move || room.ago(last.at)).into_any())}
        {facts}
        {(!delegated.is_empty())
            .then(|| fact("Passed work to", "", delegated.into_iter().map(link).collect_view().into_any()))}
    }
    .into_any()
}

pub fn task(room: Room, id: TaskId) -> AnyView {
    let shown = Memo::new(move |_| room.rows.read(RowKey::Task(id), |rows| rows.task(id).cloned()));
    let fetched = RwSignal::new(None::<TaskRow>);
    Effect::new(move || {
        fetched.set(None);
        if shown.with(Option::is_none) && !room.replaying() {
            spawn_local(async move {
                drop(fetched.try_set(client::get(&format!("{}/tasks/{id}", room.path())).await.ok()))
            });
        }
    });
    when_changed(
        move || shown.get().or(fetched.get()),
        move |task| {
            let Some(task) = task else {
                return paragraph("empty", "This task is not among those on show.").into_any();
            };
            let link = |id: VersionId| {
                let title = room.rows.peek(|rows| rows.version(id).map(|version| version.title.clone()));
                room.version_link(VersionLink { id, title: title.unwrap_or(format!("Version {id}")) })
            };
            let (detail, about) = match &task.brief {
                Brief::Work { detail, .. } => (detail.clone(), None),
                Brief::Question => (room.rows.peek(|rows| rows.goal.purpose.clone()), None),
                Brief::Challenge { version } | Brief::Review { version } => {
                    (String::new(), Some(link(*version)))
                }
                _ => Default::default(),
            };
            let (offered, for_status) = (task.actions.clone(), task.clone());
            let film = format!("/goals/{}/lab?run={id}", room.id());
            let film = task.output.filter(|_| task.brief == Brief::Run).map(|_| {
                view! {
                    <a class="button" href=film>"▶ Watch the run"</a>
                }
            });
            view! {
                <h2>{task.title}</h2>
                <p class="muted">
                    {format!(
                        "Owed by {} to {}",
                        task.assignee.map_or("whoever takes it".into(), |member| room.name(member)),
                        room.name(task.requester),
                    )}
                </p>
                {paragraph("prose", detail)}
                <dl class="facts">
                    {fact("State", "", (move || task_status(room, &for_status).1).into_any())}
                    {about.map(|version| fact("About", "", version))}
                    {(!task.inputs.is_empty())
                        .then(|| fact(
                            "Inputs",
                            "",
                            task.inputs.into_iter().map(link).collect_view().into_any(),
                        ))} {task.output.map(|version| fact("Result", "", link(version)))}
                </dl>
                <div class="buttons">
                    {film} {task.returnable.then(|| forms::finding_button(room, id))}
                    {room.actions(move || offered.clone())}
                </div>
            }
            .into_any()
        },
    )
}
