//! One streamed call to an OpenAI-compatible endpoint.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use async_openai::{Client, config::OpenAIConfig, error::OpenAIError, middleware::HttpRequestFactory};
use atelier_api::wording;
use futures::StreamExt;
use reqwest::{Response, header};
use serde_json::{Map, Value, json};

use super::{
    Cost, Trouble, TroubleKind, Usage,
    context::tokens_in,
    pieces::{Chunk, Counted, Pieces, without_reasoning},
    trouble::message_in,
};
use crate::tls::{self, is_loopback};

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

impl Endpoint {
    pub fn new(url: &str, model: String, key: &str, patience: Duration) -> anyhow::Result<Self> {
        let parsed = url::Url::parse(url).context("The endpoint is not an address")?;
        let (key, local) = (key.trim(), parsed.host_str().is_some_and(is_loopback));
        ensure!(
            matches!(parsed.scheme(), "http" | "https"),
            "The endpoint's address must start with http:// or https://."
        );
        ensure!(!model.trim().is_empty(), "The model has no name.");
        ensure!(
            parsed.query().is_none() && parsed.username().is_empty() && parsed.password().is_none(),
            "The endpoint's address holds a query or a password. Give the key on its own."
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
        // llama.cpp closes a connection after a stream without saying so, and a call on it then fails.
        let http =
            reqwest::Client::builder().pool_max_idle_per_host(0).redirect(reqwest::redirect::Policy::none());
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

    /// Dropping the future cancels the call. `on_chunk` is told the text so far, at each piece that arrives.
    pub async fn ask(&self, ask: &Ask, on_chunk: impl FnMut(&str)) -> Result<Answer, Trouble> {
        self.stream(ask, on_chunk).await.map_err(|trouble| {
            let detail =
                if self.key.is_empty() { trouble.detail } else { trouble.detail.replace(&self.key, "[key]") };
            let was_read = matches!(trouble.kind, TroubleKind::CutStream | TroubleKind::Timeout);
            let usage = trouble.usage.or(was_read.then(|| self.estimate(ask, 0)));
            Trouble { detail: wording::excerpt(&detail, 300), usage, ..trouble }
        })
    }

    /// Asks one short question, and says what came back.
    pub async fn test(&self) -> Result<String, Trouble> {
        let fields = json!({"ready": {"type": "boolean"}});
        let ask = Ask {
            messages: vec![json!({"role": "user", "content": "Answer with the JSON {\"ready\": true}."})],
            schema: Some(
                json!({"type": "object", "properties": fields, "required": ["ready"], "additionalProperties": false}),
            ),
            ..Ask::default()
        };
        let (started, mut pieces) = (Instant::now(), 0);
        let answer = self.ask(&ask, |_| pieces += 1).await?;
        let fits = serde_json::from_str::<Value>(&answer.text).is_ok_and(|json| json["ready"].is_boolean());
        Ok(format!(
            "{} answered in {:.1} s, in {pieces} pieces.\nIts answer {} the schema.\n{}.",
            self.model,
            started.elapsed().as_secs_f64(),
            if fits { "fits" } else { "does not fit" },
            answer.usage
        ))
    }

    async fn stream(&self, ask: &Ask, mut on_chunk: impl FnMut(&str)) -> Result<Answer, Trouble> {
        let silence =
            |_| TroubleKind::Timeout.with(format!("Nothing came for {} s.", self.patience.as_secs()));
        let chat = self.client.chat();
        let opening = chat.create_stream_byot::<_, Chunk>(ask.body(&self.model));
        let mut chunks = tokio::time::timeout(self.patience, opening).await.map_err(silence)??;
        let mut reply = Pieces::default();
        while let Some(chunk) = tokio::time::timeout(self.patience, chunks.next()).await.map_err(silence)? {
            reply.add(chunk?)?;
            on_chunk(&reply.text);
        }
        if reply.finish.is_none() {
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
        if reply.finish.as_deref() == Some("length") {
            return Err(Trouble {
                usage: Some(usage),
                ..TroubleKind::TooLong.with("No part of it is used. Raise `max_tokens`.")
            });
        }
        Ok(Answer {
            text: without_reasoning(&reply.text).trim_end().into(),
            calls: reply.calls.into_iter().map(|call| (call.name, call.arguments)).collect(),
            usage,
        })
    }

    fn estimate(&self, ask: &Ask, output_tokens: u64) -> Usage {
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
            ("tool_choice", (!self.tools.is_empty() && self.schema.is_some()).then(|| "none".into())),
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
        usage: None,
        retry_after_s,
    })))
}
