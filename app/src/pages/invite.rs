//! Inviting a person or an agent, and adding a model.

use atelier_api::{AddModel, GoalId, Invitation, Invite, Permission, Receipt};
use leptos::prelude::*;

use crate::{
    client::{self, Failed},
    widgets::{Dialogs, Fields, Form, button, field, paragraph},
};

pub fn invite_button(goal: GoalId, has_lab: bool, class: &'static str) -> AnyView {
    let dialogs = expect_context::<Dialogs>();
    let form = move || {
        let goal = goal.clone();
        let send = move |fields: Fields| {
            let path = format!("/api/goals/{goal}/invitations");
            async move {
                let invite = invite(&fields)?;
                let invitation: Invitation = client::post(&path, &invite, &fields.key).await?;
                dialogs.show(format!("For {}", invite.name), move || made(invitation.clone(), dialogs));
                Ok::<_, Failed>(())
            }
        };
        Form::new("Invite", send).in_dialog(dialogs).around(fields(has_lab))
    };
    button(class, "Invite…", move || dialogs.show("Invite a person or an agent", form.clone()))
}

pub fn add_model_button(goal: GoalId, has_lab: bool, profiles: Vec<String>) -> AnyView {
    let dialogs = expect_context::<Dialogs>();
    let form = move || {
        let path = format!("/api/goals/{goal}/models");
        let send = move |fields: Fields| {
            let (path, model) =
                (path.clone(), AddModel { profile: fields.text("profile"), name: fields.given("name") });
            async move { client::post::<Receipt>(&path, &model, &fields.key).await.map(|_| dialogs.close()) }
        };
        let hint = match has_lab {
            true => "It takes the seat of that built-in member, until you remove it.",
            false => "A Scientist leads, an Analyst takes tasks, and a Critic or Reviewer checks them.",
        };
        let choices = profiles.iter().map(|name| view! { <option>{name.clone()}</option> }).collect_view();
        let fields = view! {
            {field("Profile", hint, view! { <select name="profile">{choices}</select> })}
            {field("Its name", "Optional.", view! { <input name="name" /> })}
            {paragraph(
                "muted",
                "It starts at once. What it reads of this goal goes to the endpoint in Settings.",
            )}
        };
        Form::new("Add", send).in_dialog(dialogs).around(fields.into_any())
    };
    button("", "Add a model…", move || dialogs.show("Add a language model", form.clone()))
}

fn choice(name: &'static str, value: String, label: String, meaning: &'static str, checked: bool) -> AnyView {
    view! {
        <label class="choice">
            <input type="checkbox" name=name value=value checked=checked />
            <span>{label}</span>
            <small>{meaning}</small>
        </label>
    }
    .into_any()
}

fn fields(has_lab: bool) -> AnyView {
    let flag = |name, label: &str, meaning| choice(name, "on".into(), label.into(), meaning, false);
    let permission =
        |permission: Permission| choice("may", permission.name(), format!("{permission:?}"), "", true);
    let role = |name: &'static str| view! { <option value=name.to_lowercase()>{name}</option> };
    let roles = view! { <select name="role">{["Contributor", "Planner", "Analyst", "Critic", "Verifier"].map(role)}</select> };
    let ranks = view! {
        <select name="rank">
            <option value="">"A reviewer, or an agent"</option>
            <option value="operator">"An operator"</option>
            <option value="viewer">"A viewer"</option>
        </select>
    };
    view! {
        {field("Their name", "", view! { <input name="name" required /> })}
        {field(
            "As",
            "A reviewer joins in the work. An operator also steers the goal. A viewer only reads.",
            ranks,
        )}
        {field(
            "Subteam",
            "Optional. A large team is drawn by its subteams.",
            view! { <input name="team" /> },
        )}
        {flag("leads", "They lead the goal", "The lead asks for work, adopts it and completes the goal.")}
        {flag(
            "seat",
            "They are a member already",
            "For another device, or after signing out. They stay the same member.",
        )}
        <details>
            <summary>"For an agent"</summary>
            <div class="form">
                {has_lab.then(|| field("Role", "It takes that built-in member's place.", roles))}
                <fieldset class="permissions">
                    <legend>"Besides reading, it may"</legend>
                    {Permission::ALL.map(permission)}
                </fieldset>
                {field(
                    "Days for which it renews its own grant",
                    "",
                    view! { <input name="days" type="number" min="0" placeholder="30" /> },
                )}
                {flag(
                    "bearer",
                    "It cannot sign requests",
                    "You get a token that lasts a day. Anyone who has it can act as this agent.",
                )}
            </div>
        </details>
    }
    .into_any()
}

fn invite(fields: &Fields) -> Result<Invite, Failed> {
    let ticked = fields.all("may");
    let may = Permission::ALL.into_iter().filter(|permission| ticked.contains(&permission.name()));
    Ok(Invite {
        name: fields.text("name"),
        rank: client::parse(&format!("\"{}\"", fields.text("rank"))),
        team: fields.given("team"),
        leads: fields.given("leads").is_some(),
        role: client::parse(&format!("\"{}\"", fields.text("role"))).unwrap_or_default(),
        may: (ticked.len() < Permission::ALL.len()).then(|| may.collect()),
        grant_seconds: None,
        renew_days: fields.number("days")?,
        seat: fields.given("seat").is_some(),
        bearer_only: fields.given("bearer").is_some(),
    })
}

pub(super) fn copyable(label: &'static str, hint: &'static str, value: String) -> AnyView {
    let select_all =
        |event: leptos::ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    field(label, hint, view! { <input readonly value=value on:focus=select_all /> })
}

fn made(Invitation { url, token }: Invitation, dialogs: Dialogs) -> AnyView {
    let ways = match token {
        Some(token) => {
            [copyable("MCP endpoint", "", url), copyable("Bearer token", "It is shown only now.", token)]
        }
        None => [
            copyable(
                "Invitation link",
                "A person opens it, in a browser that is not signed in as you.",
                url.clone(),
            ),
            copyable(
                "Command",
                "An agent's machine runs this instead. Either works once, for seven days.",
                format!("atelier join '{url}'"),
            ),
        ],
    };
    view! {
        <div class="form">
            {ways} <div class="buttons">{button("primary", "Done", move || dialogs.close())}</div>
        </div>
    }
    .into_any()
}
