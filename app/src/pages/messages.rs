//! Pages that say one thing, and need no script.

use atelier_api::Invite;
use leptos::prelude::*;

use super::brand;

fn message(heading: String, body: AnyView) -> AnyView {
    view! {
        <header class="bar">{brand()}</header>
        <main class="message">
            <h1>{heading}</h1>
            {body}
        </main>
    }
    .into_any()
}

#[component]
pub fn SignedOut(wrong_link: bool) -> impl IntoView {
    let heading = if wrong_link { "That link is not for this workspace" } else { "You are signed out" };
    let body = view! {
        <p>"Open the sign-in link that the server printed when it started. To print it again, run this on the same machine:"</p>
        <pre>"atelier link"</pre>
        <p class="muted">"If you were invited to a goal, ask its owner for a new link."</p>
    };
    message(heading.into(), body.into_any())
}

#[component]
pub fn Join(title: String, invite: Invite) -> impl IntoView {
    let role = if invite.leads { ", and lead it" } else { "" };
    let body = view! {
        <p>"You are invited to join this goal as " <strong>{invite.name}</strong> {format!("{role}.")}</p>
        <p class="muted">"You can read its work, take tasks, object and review. What you do is recorded under that name."</p>
        <form method="post"><button class="primary">"Join"</button></form>
    };
    message(title, body.into_any())
}

#[component]
pub fn Refused(detail: String, remedy: String) -> impl IntoView {
    message(detail, view! { <p>{remedy}</p> <p><a class="link" href="/">"See your goals"</a></p> }.into_any())
}
