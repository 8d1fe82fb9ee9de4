//! The commands that need more than a few words from a person.

mod finding;

use atelier_api::{
    Brief, MemberId, MemberRow, Nature, NoteId, Role, TaskId, TaskState, VersionId,
    command::{Ask, Attach, Revise},
    wording,
};
pub use finding::finding_button;
use leptos::prelude::*;

use super::{Room, Table};
pub use crate::widgets::options;
use crate::widgets::{Fields, button, field, long_field};

/// Those who take tasks, others first.
fn people(room: Room) -> Vec<(u32, String)> {
    room.rows.peek(|rows| {
        let mut people: Vec<_> = rows.members.iter().filter(|member| member.takes_tasks).collect();
        people.sort_by_key(|member| member.id == rows.viewer());
        let label =
            |id: MemberId| format!("{}{}", rows.name(id), if id == rows.viewer() { " (you)" } else { "" });
        people.into_iter().map(|member| (member.id.0, label(member.id))).collect()
    })
}

/// Those to whom the viewer can write. The Assistant is reached through the chat.
pub fn others(room: Room) -> Vec<(u32, String)> {
    room.rows.read(Table::Members, |rows| {
        let is_seated =
            |it: &MemberRow| it.nature == Nature::Model && it.role != Role::Assistant && it.presence.is_in();
        let others =
            rows.members.iter().filter(|it| it.id != rows.viewer() && (it.takes_tasks || is_seated(it)));
        others.map(|member| (member.id.0, member.name.clone())).collect()
    })
}

/// Lets an act cite the note that prompted it, which is what makes that note "applied".
fn applies_field(room: Room) -> Option<AnyView> {
    let notes: Vec<_> = room.rows.peek(|rows| {
        let from_others = rows.notes.iter().rev().filter(|note| note.by != rows.viewer());
        from_others
            .map(|note| (note.id.0, format!("{}: {}", rows.name(note.by), wording::excerpt(&note.text, 50))))
            .collect()
    });
    let select = |notes| {
        view! {
            <select name="applies">
                <option value="">"None"</option>
                {options(notes)}
            </select>
        }
    };
    (!notes.is_empty()).then(|| field("The note that this acts on", "", select(notes)))
}

pub fn ask_button(room: Room) -> AnyView {
    button("primary", "New task…", move || ask(room))
}

pub fn ask(room: Room) {
    let command = |fields: Fields| async move {
        let ask = Ask {
            to: fields.number("to")?.map(MemberId),
            scope: vec![],
            title: fields.text("title"),
            detail: fields.text("detail"),
            after: fields.number("after")?.map(TaskId).into_iter().collect(),
            applies: fields.number("applies")?.map(NoteId),
        };
        Ok(ask.into())
    };
    room.dialogs.show("New task", move || {
        let earlier: Vec<_> = room.rows.peek(|rows| {
            let work = rows.tasks.iter().filter(|task| {
                matches!(task.brief, Brief::Work { .. }) && task.state != TaskState::Cancelled
            });
            work.map(|task| (task.id.0, task.title.clone())).collect()
        });
        let after = |earlier| {
            view! {
                <select name="after">
                    <option value="">"Nothing"</option>
                    {options(earlier)}
                </select>
            }
        };
        let fields = view! {
            {field("What do you need?", "", view! { <input name="title" required /> })}
            {field(
                "From",
                "Built-in members take no tasks. The owner can invite people and agents.",
                view! {
                    <select name="to">{options(people(room))}<option value="">"Any agent"</option></select>
                },
            )}
            {long_field("Detail", "detail", "", false)}
            {(!earlier.is_empty())
                .then(|| field("It waits for", "It unlocks when that result is accepted.", after(earlier)))}
            {applies_field(room)}
        };
        room.dialogs.command_form(room.id(), "Ask", command).around(fields.into_any())
    });
}

pub fn attach(room: Room, revises: Option<VersionId>) {
    let command = move |fields: Fields| async move {
        Ok(Attach {
            file: fields.file("file").await?,
            revises,
            restricted: fields.given("restricted").is_some(),
        }
        .into())
    };
    let hint = match revises {
        Some(_) => "Findings that rest on the old version will be flagged, and go back to their authors.",
        None => "Up to 8 MB. Findings can quote a text file, and the quotation is checked against it.",
    };
    room.dialogs.show("Attach a file", move || {
        let fields = view! {
            {field("File", hint, view! { <input name="file" type="file" required /> })}
            <label class="choice">
                <input type="checkbox" name="restricted" />
                <span>"Restrict it"</span>
                <small>"Viewers and share links see only its name."</small>
            </label>
        };
        room.dialogs.command_form(room.id(), "Attach", command).around(fields.into_any())
    });
}

pub fn revise(room: Room) {
    room.dialogs.show("Revise the goal", move || {
        let goal = room.rows.peek(|rows| rows.goal.clone());
        let was = (goal.title.clone(), goal.purpose.clone(), goal.success.clone());
        let experiments = goal.lab.as_ref().map(|lab| lab.budget.experiments);
        let target = goal.lab.as_ref().and_then(|lab| lab.objective.target);
        let command = move |fields: Fields| {
            // What was not edited is not sent, so that it stays as it is, or as someone else has made it.
            let edited = |name, was: &String| Some(fields.text(name)).filter(|text| text != was);
            let (title, purpose, success) =
                (edited("title", &was.0), edited("purpose", &was.1), edited("success", &was.2));
            async move {
                Ok(Revise {
                    title,
                    purpose,
                    success,
                    experiments: fields.number("experiments")?.filter(|&new| Some(new) != experiments),
                    target: fields.number("target")?.filter(|&new| Some(new) != target),
                    no_target: target.is_some() && fields.given("target").is_none(),
                }
                .into())
            }
        };
        let campaign = goal.lab.map(|lab| {
            view! {
                <div class="pair">
                    {field(
                        "Experiments",
                        "",
                        view! { <input name="experiments" type="number" value=lab.budget.experiments /> },
                    )}
                    {field(
                        "Target",
                        "",
                        view! { <input name="target" type="number" step="any" value=lab.objective.target /> },
                    )}
                </div>
            }
        });
        let fields = view! {
            {field("Title", "", view! { <input name="title" required value=goal.title /> })}
            {long_field("Purpose", "purpose", &goal.purpose, false)}
            {long_field("Success criteria", "success", &goal.success, false)}
            {campaign}
        };
        room.dialogs.command_form(room.id(), "Revise", command).around(fields.into_any())
    });
}

pub fn invite_button(room: Room) -> AnyView {
    crate::pages::invite_button(room.id(), room.rows.peek(|rows| rows.goal.lab.is_some()), "")
}
