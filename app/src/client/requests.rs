//! Reads and writes.

use std::hash::{DefaultHasher, Hash, Hasher};

use atelier_api::{Command, GoalId, Problem, Receipt};
use gloo_net::http::{Request, Response};
use leptos::prelude::window;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::parse;

#[derive(Clone, Debug, PartialEq)]
pub struct Failed {
    /// The cause and the remedy.
    pub message: String,
    /// None when the server did not answer.
    pub status: Option<u16>,
}

impl Failed {
    pub fn locally(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: Some(400) }
    }

    /// Whether the same request could succeed later.
    pub fn is_passing(&self) -> bool {
        self.status.is_none_or(|status| status >= 500 || matches!(status, 401 | 429))
    }
}

/// One intention. Sending the same body under it twice does the thing once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key(String);

impl Key {
    pub fn new() -> Self {
        Self(window().crypto().map(|crypto| crypto.random_uuid()).unwrap_or_default())
    }
}

pub async fn get<T: DeserializeOwned>(path: &str) -> Result<T, Failed> {
    read(answer(Request::get(path).send().await).await?)
}

pub async fn post<T: DeserializeOwned>(path: &str, body: &impl Serialize, key: &Key) -> Result<T, Failed> {
    read(post_json(path, serde_json::to_string(body).unwrap_or_default(), key).await?)
}

pub async fn send_command(goal: &GoalId, command: &Command, key: &Key) -> Result<Receipt, Failed> {
    post(&format!("/api/goals/{goal}/commands/{}", command.verb()), &command.body(), key).await
}

async fn post_json(path: &str, body: String, Key(key): &Key) -> Result<String, Failed> {
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    let request = Request::post(path)
        .header("content-type", "application/json")
        .header("idempotency-key", &format!("{key}-{:x}", hasher.finish()));
    answer(async { request.body(body)?.send().await }.await).await
}

async fn answer(response: Result<Response, gloo_net::Error>) -> Result<String, Failed> {
    let silence = || Failed {
        message: "The server did not answer. Check that it is running, and try again.".into(),
        status: None,
    };
    let response = response.map_err(|_| silence())?;
    let text = response.text().await.map_err(|_| silence())?;
    if response.ok() {
        return Ok(text);
    }
    let Problem { detail, remedy, status, .. } = parse(&text).ok_or_else(silence)?;
    Err(Failed { message: format!("{detail} {remedy}"), status: Some(status) })
}

fn read<T: DeserializeOwned>(text: String) -> Result<T, Failed> {
    parse(&text).ok_or(Failed::locally("The server's answer makes no sense to this page. Reload it."))
}
