//! The pages around a goal.

mod home;
mod messages;
mod new_goal;

pub use home::Home;
use leptos::prelude::*;
pub use messages::{Join, Refused, SignedOut};
pub use new_goal::NewGoal;

fn brand() -> impl IntoView {
    view! { <a class="brand" href="/">"Atelier"</a> }
}
