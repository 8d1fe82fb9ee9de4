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

pub fn brand() -> impl IntoView {
    view! { <a class="brand" href="/">"Atelier"</a> }
}
