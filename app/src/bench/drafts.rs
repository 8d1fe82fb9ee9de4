//! What is typed for a run and not yet saved. It outlasts a reload, or a look at another tab.

use leptos::{ev::Event, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, Storage};

/// Named by all that the run holds, so that a draft lapses once the run changes.
#[derive(Clone)]
pub struct Drafts(pub String);

impl Drafts {
    pub fn keep(&self, event: &Event) -> Option<()> {
        let field: Element = event.target()?.dyn_into().ok()?;
        storage()?.set_item(&self.key(&field)?, &event_target_value(event)).ok()
    }

    pub fn restore(&self, card: &Element) {
        let fields = card.query_selector_all("[name]").ok();
        for field in fields.iter().flat_map(|fields| js_sys::Array::from(fields)).map(Element::from) {
            if let Some(draft) = self.key(&field).and_then(|key| storage()?.get_item(&key).ok()?) {
                let _ = js_sys::Reflect::set(&field, &"value".into(), &draft.into());
            }
        }
    }

    fn key(&self, field: &Element) -> Option<String> {
        Some(format!("atelier.draft.{}.{}", field.get_attribute("name")?, self.0))
    }
}

fn storage() -> Option<Storage> {
    window().session_storage().ok()?
}
