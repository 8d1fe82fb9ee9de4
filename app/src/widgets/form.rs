//! Forms that keep what was typed when the server refuses it.

use std::{rc::Rc, str::FromStr};

use atelier_api::File;
use base64::{Engine, prelude::BASE64_STANDARD};
use futures::{FutureExt, future::LocalBoxFuture};
use leptos::{ev::SubmitEvent, prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{FormData, HtmlFormElement};

use crate::client::{Failed, Key};

/// The server refuses less than this. The check only spares the browser reading a huge file.
const LARGEST_FILE_BYTES: f64 = 17.0 * 1024.0 * 1024.0;

/// What a form held when it was sent.
pub struct Fields {
    data: FormData,
    pub key: Key,
}

impl Fields {
    pub fn of(form: &HtmlFormElement, key: Key) -> Option<Self> {
        Some(Self { data: FormData::new_with_form(form).ok()?, key })
    }

    pub fn text(&self, name: &str) -> String {
        self.data.get(name).as_string().unwrap_or_default()
    }

    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.text(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, Failed> {
        let parse = |text: String| {
            text.parse().map_err(|_| Failed::locally(format!("“{text}” will not do for {name}.")))
        };
        self.given(name).map(parse).transpose()
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.data.get_all(name).iter().filter_map(|value| value.as_string()).collect()
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.data.get(name).dyn_into::<web_sys::File>().is_ok_and(|file| !file.name().is_empty())
    }

    pub async fn file(&self, name: &str) -> Result<File, Failed> {
        let file = self.chosen(name)?;
        let buffer = JsFuture::from(file.array_buffer()).await.map_err(|_| unreadable())?;
        Ok(File {
            name: file.name(),
            base64: BASE64_STANDARD.encode(js_sys::Uint8Array::new(&buffer).to_vec()),
        })
    }

    fn chosen(&self, name: &str) -> Result<web_sys::File, Failed> {
        match self.data.get(name).dyn_into::<web_sys::File>().ok().filter(|file| !file.name().is_empty()) {
            Some(file) if file.size() > LARGEST_FILE_BYTES => {
                Err(Failed::locally("That file is too large. Use a part of it."))
            }
            file => file.ok_or(Failed::locally("Choose a file.")),
        }
    }
}

fn unreadable() -> Failed {
    Failed::locally("The file could not be read. Choose it again.")
}

type Sender = Rc<dyn Fn(Fields) -> LocalBoxFuture<'static, Result<(), Failed>>>;

pub struct Form {
    submit: String,
    send: Sender,
    cancel: Option<AnyView>,
}

impl Form {
    pub fn new<F>(submit: impl Into<String>, send: impl Fn(Fields) -> F + 'static) -> Self
    where
        F: Future<Output = Result<(), Failed>> + 'static,
    {
        Self { submit: submit.into(), send: Rc::new(move |fields| send(fields).boxed_local()), cancel: None }
    }

    pub fn with_cancel(self, cancel: AnyView) -> Self {
        Self { cancel: Some(cancel), ..self }
    }

    pub fn in_dialog(self, dialogs: super::Dialogs) -> Self {
        self.with_cancel(super::button("", "Cancel", move || dialogs.close()))
    }

    pub fn around(self, fields: AnyView) -> AnyView {
        let Self { submit, send, cancel } = self;
        let (sending, refusal) = (RwSignal::new(false), RwSignal::new(None::<String>));
        let key = StoredValue::new(None::<Key>);
        let ready = hydrated();
        let on_submit = move |event: SubmitEvent| {
            event.prevent_default();
            if sending.get_untracked() {
                return;
            }
            let intention = key.write_value().get_or_insert_with(Key::new).clone();
            let Some(sent) = Fields::of(&event_target(&event), intention).map(&*send) else { return };
            sending.set(true);
            spawn_local(async move {
                let outcome = sent.await;
                sending.try_set(false);
                if outcome.is_ok() {
                    // What it sends next is a new intention, even if it was sent before.
                    key.try_set_value(None);
                }
                refusal.try_set(outcome.err().map(|failed| failed.message));
            });
        };
        view! {
            <form class="form" on:submit=on_submit>
                {fields}
                {move || refusal.get().map(alert)}
                <div class="buttons">
                    <button
                        class="primary"
                        disabled=move || !ready.get()
                        aria-disabled=move || sending.get().then_some("true")
                    >
                        {submit}
                    </button>
                    {cancel}
                </div>
            </form>
        }
        .into_any()
    }
}

/// Until then, submitting a form would only reload the page and lose what was typed.
pub fn hydrated() -> RwSignal<bool> {
    let hydrated = RwSignal::new(false);
    Effect::new(move || hydrated.set(true));
    hydrated
}

/// A long form's button stays on screen, so its refusal may be out of sight.
fn alert(message: String) -> AnyView {
    let shown = NodeRef::<leptos::html::P>::new();
    shown.on_load(|shown| shown.scroll_into_view_with_bool(false));
    view! {
        <p class="refusal" role="alert" node_ref=shown>{message}</p>
    }
    .into_any()
}

/// A label with its control, and a hint if there is one.
pub fn field(label: impl Into<String>, hint: &'static str, control: impl IntoView + 'static) -> AnyView {
    labelled(label.into(), hint, control.into_any())
}

fn labelled(label: String, hint: &'static str, control: AnyView) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            {control}
            {(!hint.is_empty()).then(|| view! { <small>{hint}</small> })}
        </label>
    }
    .into_any()
}

pub fn long_field(label: impl Into<String>, name: &'static str, value: &str, required: bool) -> AnyView {
    field(
        label,
        "",
        view! { <textarea name=name rows="3" required=required prop:value=value.to_owned()></textarea> },
    )
}

pub fn options(choices: Vec<(u32, String)>) -> AnyView {
    choices
        .into_iter()
        .map(|(id, label)| view! { <option value=id>{label}</option> })
        .collect_view()
        .into_any()
}
