//! One streamed call to an OpenAI-compatible endpoint, and the ways in which it fails.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, ensure};
use async_openai::{Client, config::OpenAIConfig, error::OpenAIError, middleware::HttpRequestFactory};
use atelier_api::wording;
use futures::StreamExt;
use reqwest::{Response, header};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Cost, Usage, context::tokens_in};
use crate::{http::is_loopback, tls};

const MOST_REPLY_BYTES: usize = 1 << 20;
const LONGEST_PAUSE_S: u64 = 60;

pub struct Endpoint {
    pub model: String,
    pub origin: String,
    pub prices: Option<Prices>,
    client: Client<OpenAIConfig>,
    key: String,
    /// For the first word, and for each one after it.
    patience: Duration,
}

/// For a million tokens.
#[derive(Clone, Copy)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
}

#[derive(Default)]
pub struct Ask {
    pub messages: Vec<Value>,
    pub tools: Vec<Value>,
    /// That of the answer, if it must be JSON.
    pub schema: Option<Value>,
    pub generation: Map<String, Value>,
}

/// It is whole, and holds no hidden reasoning.
#[derive(Debug)]
pub struct Answer {
    pub text: String,
    /// Each tool's name, and its arguments as they were written.
    pub calls: Vec<(String, String)>,
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{} {detail}", kind.words())]
pub struct Trouble {
    pub kind: TroubleKind,
    pub detail: String,
    /// The pause that the endpoint asked for.
    pub retry_after_s: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    BadKey,
    RateLimit,
    Timeout,
    CutStream,
    Unavailable,
    Refused,
    Garbled,
}

impl Endpoint {
    pub fn new(url: &str, model: String, key: &str, patience: Duration) -> anyhow::Result<Self> {
        let parsed = url::Url::parse(url).context("The endpoint is not an address")?;
        let (key, local) = (key.trim(), parsed.host_str().is_some_and(is_loopback));
        ensure!(
            parsed.query().is_none() && parsed.username().is_empty() && parsed.password().is_none(),
            "The endpoint's address holds a query or a password. Put the key in ATELIER_MODEL_KEY."
        );
        ensure!(
            key.bytes().all(|byte| byte.is_ascii_graphic()),
            "The key holds a space or an odd character."
        );
        ensure!(
            key.is_empty() || local || parsed.scheme() == "https",
            "A key is sent only over https, or to this machine."
        );
        tls::install_provider();
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = if local { http.no_proxy() } else { http }.build()?;
        // Every field is set, since the defaults come from another provider's variables.
        let config = OpenAIConfig::new()
            .with_api_base(url.trim_end_matches('/').trim_end_matches("/chat/completions"))
            .with_api_key(key)
            .with_org_id("")
            .with_project_id("");
        // In place of the client's own handling, which retries unseen and logs what the endpoint echoes.
        let sender = http.clone();
        let service = tower::service_fn(move |request| send(sender.clone(), request));
        let client = Client::build(http, config).with_http_service(service);
        Ok(Self {
            model,
            origin: parsed.origin().ascii_serialization(),
            prices: None,
            client,
            key: key.into(),
            patience,
        })
    }

    /// Dropping the future cancels the call. `on_chunk` is told of each piece that arrives.
    pub async fn ask(&self, ask: &Ask, on_chunk: impl FnMut()) -> Result<Answer, Trouble> {
        self.stream(ask, on_chunk).await.map_err(|trouble| {
            let detail =
                if self.key.is_empty() { trouble.detail } else { trouble.detail.replace(&self.key, "[key]") };
            Trouble { detail: wording::excerpt(&detail, 300), ..trouble }
        })
    }

    async fn stream(&self, ask: &Ask, mut on_chunk: impl FnMut()) -> Result<Answer, Trouble> {
        let silence =
            |_| TroubleKind::Timeout.with(format!("Nothing came for {} s.", self.patience.as_secs()));
        let chat = self.client.chat();
        let opening = chat.create_stream_byot::<_, Chunk>(ask.body(&self.model));
        let mut chunks = tokio::time::timeout(self.patience, opening).await.map_err(silence)??;
        let mut reply = Pieces::default();
        while let Some(chunk) = tokio::time::timeout(self.patience, chunks.next()).await.map_err(silence)? {
            reply.add(chunk?)?;
            on_chunk();
        }
        if !reply.finished {
            return Err(TroubleKind::CutStream.with("No part of it is used."));
        }
        let usage = match reply.usage {
            Some(Counted { prompt_tokens, completion_tokens, cost }) => Usage {
                input_tokens: prompt_tokens,
                output_tokens: completion_tokens,
                measured: true,
                cost: cost.map_or(self.price(prompt_tokens, completion_tokens), Cost::Measured),
            },
            None => self.estimate(ask, tokens_in(reply.bytes)),
        };
        // Some servers leave reasoning in the text, and some of those drop its opening tag.
        let said = reply.text.rsplit("</think>").next().and_then(|rest| rest.split("<think>").next());
        Ok(Answer {
            text: said.unwrap_or_default().trim().into(),
            calls: reply.calls.into_values().collect(),
            usage,
        })
    }

    pub(super) fn estimate(&self, ask: &Ask, output_tokens: u64) -> Usage {
        let input_tokens = ask.tokens();
        Usage { input_tokens, output_tokens, measured: false, cost: self.price(input_tokens, output_tokens) }
    }

    fn price(&self, input: u64, output: u64) -> Cost {
        let cost = |prices: Prices| (prices.input * input as f64 + prices.output * output as f64) / 1e6;
        self.prices.map(cost).map_or(Cost::Unavailable, Cost::Estimated)
    }
}

impl Ask {
    pub fn tokens(&self) -> u64 {
        tokens_in(self.messages.iter().chain(&self.tools).map(|part| part.to_string().len()).sum())
    }

    fn body(&self, model: &str) -> Map<String, Value> {
        let format = |schema| json!({"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}});
        let fields = [
            ("model", Some(model.into())),
            ("messages", Some(self.messages.clone().into())),
            ("stream", Some(true.into())),
            ("stream_options", Some(json!({"include_usage": true}))),
            ("tools", (!self.tools.is_empty()).then(|| self.tools.clone().into())),
            ("response_format", self.schema.as_ref().map(format)),
        ];
        let mut body = self.generation.clone();
        body.extend(fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        body
    }
}

async fn send(http: reqwest::Client, request: HttpRequestFactory) -> Result<Response, OpenAIError> {
    let mut response = http.execute(request.build().await?).await?;
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let streams = header(header::CONTENT_TYPE).is_some_and(|media| media.starts_with("text/event-stream"));
    let retry_after_s = header(header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
    let status = response.status();
    let kind = match status.as_u16() {
        200 if streams => return Ok(response),
        200 => TroubleKind::Garbled,
        401 | 403 => TroubleKind::BadKey,
        408 | 504 => TroubleKind::Timeout,
        429 => TroubleKind::RateLimit,
        500.. => TroubleKind::Unavailable,
        _ => TroubleKind::Refused,
    };
    let body = response.chunk().await?.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    let said = body.as_ref().map_or("", |body| message_in(&body["error"]));
    Err(OpenAIError::Boxed(Box::new(Trouble {
        kind,
        detail: format!("It said {status}. {said}"),
        retry_after_s,
    })))
}

fn message_in(error: &Value) -> &str {
    error["message"].as_str().or(error.as_str()).unwrap_or_default()
}

impl From<OpenAIError> for Trouble {
    fn from(error: OpenAIError) -> Self {
        match error {
            OpenAIError::Boxed(error) => {
                error.downcast().map_or_else(|other| TroubleKind::Garbled.with(other), |own| *own)
            }
            OpenAIError::Reqwest(error) => {
                TroubleKind::Unavailable.with(anyhow::Error::new(error).root_cause())
            }
            OpenAIError::StreamError(_) => TroubleKind::CutStream.with("No part of it is used."),
            // The rest quote the stream, which may hold reasoning.
            _ => TroubleKind::Garbled.with("A piece of the stream could not be read."),
        }
    }
}

impl Trouble {
    /// None where asking again cannot help. Asking is safe, since no tool runs until a reply is whole.
    pub(super) fn pause(&self, attempt: usize) -> Option<Duration> {
        let usual_ms = [500, 2_000, 8_000].get(attempt)?;
        let passes = !matches!(self.kind, TroubleKind::BadKey | TroubleKind::Refused | TroubleKind::Garbled);
        let pause = self.retry_after_s.map_or(Duration::from_millis(*usual_ms), Duration::from_secs);
        (passes && pause.as_secs() <= LONGEST_PAUSE_S).then_some(pause)
    }
}

impl TroubleKind {
    fn with(self, detail: impl ToString) -> Trouble {
        Trouble { kind: self, detail: detail.to_string(), retry_after_s: None }
    }

    pub(super) fn words(self) -> &'static str {
        match self {
            Self::BadKey => "The endpoint refused the key.",
            Self::RateLimit => "The endpoint's rate limit was reached.",
            Self::Timeout => "The endpoint timed out.",
            Self::CutStream => "The reply was cut off.",
            Self::Unavailable => "The endpoint is unavailable.",
            Self::Refused => "The endpoint refused the request.",
            Self::Garbled => "The endpoint did not answer with a chat stream.",
        }
    }
}

/// Only what is used is declared, so fields of reasoning are never read.
#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Counted>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    tool_calls: Option<Vec<CallPiece>>,
}

#[derive(Deserialize)]
struct CallPiece {
    index: Option<usize>,
    function: Option<Function>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<String>,
}

#[derive(Deserialize)]
struct Counted {
    prompt_tokens: u64,
    completion_tokens: u64,
    cost: Option<f64>,
}

#[derive(Default)]
struct Pieces {
    text: String,
    calls: BTreeMap<usize, (String, String)>,
    usage: Option<Counted>,
    finished: bool,
    bytes: usize,
}

impl Pieces {
    fn add(&mut self, Chunk { choices, usage, error }: Chunk) -> Result<(), Trouble> {
        if let Some(error) = error {
            return Err(TroubleKind::CutStream.with(message_in(&error)));
        }
        self.usage = usage.or(self.usage.take());
        let choice = choices.into_iter().flatten().next();
        self.finished |= choice
            .as_ref()
            .is_some_and(|choice| choice.finish_reason.as_ref().is_some_and(|why| !why.is_empty()));
        let Delta { content, tool_calls } = choice.and_then(|choice| choice.delta).unwrap_or_default();
        let mut bytes = content.as_ref().map_or(0, String::len);
        self.text.extend(content);
        for CallPiece { index, function } in tool_calls.into_iter().flatten() {
            let Function { name, arguments } = function.unwrap_or_default();
            bytes += [&name, &arguments].into_iter().flatten().map(String::len).sum::<usize>();
            // With no index, a name starts the next call.
            let index = index.unwrap_or(self.calls.len().saturating_sub(name.is_none().into()));
            let call = self.calls.entry(index).or_default();
            call.0.extend(name.filter(|_| call.0.is_empty()));
            call.1.extend(arguments);
        }
        // Empty pieces count too, so that no stream is endless.
        self.bytes += bytes.max(1);
        match self.bytes > MOST_REPLY_BYTES {
            true => Err(TroubleKind::Garbled.with("The reply is longer than 1 MB.")),
            false => Ok(()),
        }
    }
}
