//! The pages around a goal.

mod home;
mod invite;
mod keeping;
mod messages;
mod new_goal;
mod observe;
mod team;

pub use home::Home;
pub use invite::{add_model_button, invite_button};
use leptos::prelude::*;
pub use messages::{Join, Pair, Pairing, Phone, Refused, SignedOut};
pub use new_goal::NewGoal;
pub use observe::observe_button;
pub use team::Team;

use crate::client::Link;

pub fn brand() -> impl IntoView {
    view! {
        <a class="brand" href="/">"Atelier"</a>
    }
}

fn outage(link: RwSignal<Link>) -> impl IntoView {
    let words = move || matches!(link.get(), Link::Lost { .. }).then_some("Disconnected · reconnecting");
    view! {
        <span class="link-state" data-link="lost">{words}</span>
    }
}
