//! The endpoint, with its test, and the profiles.

use atelier_api::{EndpointSettings, ModelSettings, ProfileRow, Role};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    pages::brand,
    widgets::{field, paragraph},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct SettingsPage {
    pub settings: ModelSettings,
    /// A form that has just been sent, and what came of it.
    pub posted: Option<(SettingsForm, Result<String, String>)>,
}

/// Any of the page's forms.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SettingsForm {
    pub verb: String,
    pub url: String,
    pub model: String,
    pub key: String,
    pub timeout: String,
    pub price_in: String,
    pub price_out: String,
    /// The name of the profile whose form it is. Empty for the endpoint's.
    pub profile: String,
    pub text: String,
}

pub fn settings(page: SettingsPage) -> AnyView {
    view! {
        <header class="bar">{brand()}</header>
        <main class="page narrow settings">
            <h1>"Settings"</h1>
            <section id="endpoint" aria-labelledby="endpoint-title">
                <h2 id="endpoint-title">"Language model"</h2>
                {paragraph(
                    "muted",
                    "Optional. With an OpenAI-compatible endpoint, models can take seats, answer in the chat and explain evidence. It is sent what they read, and nothing until you use one.",
                )}
                {endpoint(&page)}
            </section>
            <section id="profiles" aria-labelledby="profiles-title">
                <h2 id="profiles-title">"Profiles"</h2>
                {paragraph(
                    "muted",
                    "Each gives a model its prompt, tools and budgets. Raise the version to edit one, or change the name to copy it.",
                )}
                {page
                    .posted
                    .as_ref()
                    .filter(|(form, done)| !form.profile.is_empty() && done.is_ok())
                    .map(|(_, done)| outcome(done))}
                <ul class="roster folded">
                    {page.settings.profiles.iter().map(|row| profile(&page, row)).collect_view()}
                </ul>
            </section>
        </main>
    }
    .into_any()
}

fn outcome(done: &Result<String, String>) -> AnyView {
    match done.clone() {
        Ok(words) => view! {
            <p class="done prose" role="status">{words}</p>
        }
        .into_any(),
        Err(words) => view! {
            <p class="refusal prose" role="alert">{words}</p>
        }
        .into_any(),
    }
}

fn endpoint(SettingsPage { settings, posted }: &SettingsPage) -> AnyView {
    let posted = posted.as_ref().filter(|(form, _)| form.profile.is_empty());
    let EndpointSettings { url, model, timeout_seconds, prices, .. } =
        settings.endpoint.clone().unwrap_or_default();
    let [price_in, price_out] =
        prices.map(|prices| prices.map(|price| price.to_string())).unwrap_or_default();
    let timeout = timeout_seconds.map(|seconds| seconds.to_string()).unwrap_or_default();
    let saved = SettingsForm { url, model, timeout, price_in, price_out, ..Default::default() };
    let shown = posted.filter(|(_, done)| done.is_err()).map_or(saved, |(typed, _)| typed.clone());
    let number = |name: &'static str, value: String, placeholder: &'static str| view! { <input name=name type="number" min="0" step="any" value=value placeholder=placeholder /> };
    let key_hint = match settings.has_key {
        true => "One is saved. Leave this empty to keep it; it is dropped if the host changes.",
        false => {
            "Leave it empty for Ollama or llama.cpp. It is kept in the data folder, and never shown again."
        }
    };
    view! {
        <form class="form" method="post" action="/settings">
            {field(
                "Address",
                "",
                view! {
                    <input
                        name="url"
                        type="url"
                        required
                        value=shown.url
                        placeholder="http://localhost:11434/v1"
                    />
                },
            )}
            {field(
                "Model",
                "Its name at that address.",
                view! { <input name="model" required value=shown.model /> },
            )}
            {field(
                "Key",
                key_hint,
                view! { <input name="key" type="password" autocomplete="new-password" /> },
            )}
            <details>
                <summary>"Timeout and prices"</summary>
                <div class="form">
                    {field(
                        "Seconds of silence before a call fails",
                        "",
                        number("timeout", shown.timeout, "120"),
                    )}
                    <div class="pair">
                        {field("A million tokens in", "", number("price_in", shown.price_in, ""))}
                        {field("A million tokens out", "", number("price_out", shown.price_out, ""))}
                    </div>
                    {paragraph("muted", "Prices give an estimate of cost, where the endpoint gives none.")}
                </div>
            </details>
            {posted.map(|(_, done)| outcome(done))}
            <div class="buttons">
                <button class="primary" name="verb" value="save">"Save and test"</button>
                {settings
                    .endpoint
                    .is_some()
                    .then(|| {
                        view! {
                            <button name="verb" value="remove" formnovalidate>"Remove"</button>
                        }
                    })}
            </div>
        </form>
    }
    .into_any()
}

fn profile(page: &SettingsPage, row: &ProfileRow) -> AnyView {
    let refused = page.posted.as_ref().filter(|(form, done)| form.profile == row.name && done.is_err());
    let origin = match (row.built_in, row.saved) {
        (true, false) => "built in",
        (true, true) => "edited",
        _ => "your own",
    };
    let purpose = match row.role {
        Role::Assistant => "takes no seat".into(),
        Role::Contributor => "takes ordinary tasks".into(),
        role => format!("for the {role:?}'s seat"),
    };
    let text = refused.map_or(&row.text, |(form, _)| &form.text).clone();
    view! {
        <li>
            <details open=refused.is_some()>
                <summary>
                    <strong>{row.name.clone()}</strong>
                    {format!(" v{} · {origin} · {purpose}", row.version)}
                </summary>
                <form class="form" method="post" action="/settings#profiles">
                    <input type="hidden" name="profile" value=row.name.clone() />
                    {refused.map(|(_, done)| outcome(done))}
                    <textarea
                        name="text"
                        rows="24"
                        spellcheck="false"
                        aria-label=format!("{}'s profile", row.name)
                    >
                        {text}
                    </textarea>
                    <div class="buttons">
                        <button name="verb" value="save-profile">"Save"</button>
                        {row
                            .saved
                            .then(|| {
                                view! {
                                    <button name="verb" value="delete-profile">
                                        {if row.built_in { "Go back to the built-in one" } else { "Delete" }}
                                    </button>
                                }
                            })}
                    </div>
                </form>
            </details>
        </li>
    }
    .into_any()
}
