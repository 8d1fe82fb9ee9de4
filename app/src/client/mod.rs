//! The browser's side of the public API.

mod clock;
mod requests;
mod stream;

use atelier_api::wording;
pub use clock::Clock;
pub use requests::{Failed, Key, get, post, send_command};
use serde::de::DeserializeOwned;
pub use stream::{Link, listen, read_event};

/// Everything from the server passes here, so no text can reorder the page around it.
pub fn parse<T: DeserializeOwned>(json: &str) -> Option<T> {
    // The browser's parser is there already, and each type's reader for it is half the size of serde_json's.
    serde_wasm_bindgen::from_value(js_sys::JSON::parse(&wording::inert(json)).ok()?).ok()
}

pub fn go_to(url: &str) {
    let _ = leptos::prelude::window().location().set_href(url);
}
