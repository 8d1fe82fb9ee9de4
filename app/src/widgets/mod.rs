//! Small parts that several pages use.

mod dialog;
mod each;
mod form;
mod lasting;

use atelier_api::{Mark, Phase};
pub use dialog::{Dialogs, actions};
pub use each::each;
pub use form::{Fields, Form, field, hydrated, long_field, options};
pub use lasting::Lasting;
use leptos::prelude::*;

pub fn mark_name(mark: Mark) -> &'static str {
    match mark {
        Mark::Request => "request",
        Mark::Artifact => "artifact",
        Mark::Objection => "objection",
        Mark::Acceptance => "acceptance",
        Mark::Adoption => "adoption",
        Mark::Failure => "failure",
        Mark::Step => "step",
    }
}

/// The same shapes as in the scene. The words beside it say what it means.
pub fn mark(mark: Mark) -> impl IntoView {
    view! { <span class="mark" data-mark=mark_name(mark) aria-hidden="true"></span> }
}

pub fn phase_pill(phase: Phase, words: String) -> impl IntoView {
    let phase = match phase {
        Phase::Working => "working",
        Phase::NeedsYou => "needs_you",
        Phase::Paused => "paused",
        Phase::Completed => "completed",
        Phase::Problem => "problem",
    };
    view! {
        <span class="phase" data-phase=phase>{words}</span>
    }
}

pub fn paragraph(class: &'static str, text: impl Into<String>) -> Option<AnyView> {
    let text: String = text.into();
    (!text.is_empty()).then(|| view! { <p class=class>{text}</p> }.into_any())
}

pub fn button(class: &'static str, label: impl Into<String>, on_click: impl Fn() + 'static) -> AnyView {
    let (label, on_click): (String, Box<dyn Fn()>) = (label.into(), Box::new(on_click));
    view! {
        <button type="button" class=class on:click=move |_| on_click()>{label}</button>
    }
    .into_any()
}

/// A part of the page that is drawn again only when `value` gives something new.
pub fn when_changed<T, V>(
    value: impl Fn() -> T + Send + Sync + 'static,
    draw: impl Fn(T) -> V + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + PartialEq + Send + Sync + 'static,
    V: IntoView + 'static,
{
    let value = Memo::new(move |_| value());
    let draw: Box<dyn Fn() -> AnyView + Send + Sync> = Box::new(move || draw(value.get()).into_any());
    draw.into_any()
}

/// One line of a `dl`.
pub fn fact(name: impl Into<String>, tone: &'static str, value: AnyView) -> AnyView {
    let name: String = name.into();
    view! {
        <div>
            <dt>{name}</dt>
            <dd data-tone=tone>{value}</dd>
        </div>
    }
    .into_any()
}

/// For a button that is about to go, so that the keyboard is not left nowhere.
pub fn keep_focus(selector: &str) {
    let found = document().query_selector(selector).ok().flatten();
    drop(found.map(|found| wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(found).focus()));
}
