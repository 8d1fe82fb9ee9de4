//! Made-up traces, in OTLP's own types.

use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{AnyValue, KeyValue, any_value::Value},
    trace::v1::{ResourceSpans, ScopeSpans, Span, Status},
};
use prost::Message;
use reqwest::Method;
use serde_json::json;

use super::{Caller, Server, caller::Answer};

pub const MARKER: &str = "zebra-marker";

pub fn now_ms() -> u64 {
    std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

/// Ten spans that end by `end_ms`. The lead uses 300 input tokens, and the helper 50 and a tool that fails.
/// Usage is repeated on the spans above each call.
pub fn trace(number: u64, end_ms: u64) -> Vec<Span> {
    let prompt = format!("{MARKER} /home/{MARKER} {MARKER}@example.org ").repeat(8);
    let span = |id: u64, parent: u64, [start, end]: [u64; 2], attributes: &[(&str, &str)]| {
        let always = [("input.value", prompt.as_str()), ("user.email", "zebra-marker@example.org")];
        let attribute = |(key, text): &(&str, &str)| KeyValue {
            key: key.to_string(),
            value: Some(AnyValue {
                value: Some(text.parse().map_or(Value::StringValue(text.to_string()), Value::IntValue)),
            }),
            ..Default::default()
        };
        let bytes = |id: u64| if id == 0 { vec![] } else { (number * 100 + id).to_be_bytes().into() };
        Span {
            trace_id: [7u64.to_be_bytes(), number.to_be_bytes()].concat(),
            span_id: bytes(id),
            parent_span_id: bytes(parent),
            name: MARKER.into(),
            start_time_unix_nano: (end_ms - 100 + start) * 1_000_000,
            end_time_unix_nano: (end_ms - 100 + end) * 1_000_000,
            attributes: attributes.iter().chain(&always).map(attribute).collect(),
            status: (id == 9).then(|| Status { code: 2, message: MARKER.into() }),
            ..Default::default()
        }
    };
    let (operation, kind, input) =
        ("gen_ai.operation.name", "openinference.span.kind", "gen_ai.usage.input_tokens");
    vec![
        span(1, 0, [0, 100], &[(kind, "AGENT")]),
        span(2, 1, [1, 99], &[(operation, "invoke_agent"), ("gen_ai.agent.name", "lead"), (input, "300")]),
        span(3, 2, [2, 70], &[(input, "100")]),
        span(4, 3, [3, 69], &[(operation, "chat"), (input, "100"), ("gen_ai.usage.output_tokens", "7")]),
        span(5, 4, [20, 60], &[(operation, "execute_tool"), ("gen_ai.tool.name", "ask")]),
        span(6, 5, [21, 59], &[(kind, "AGENT"), ("agent.name", "helper")]),
        span(7, 6, [22, 58], &[(kind, "CHAIN")]),
        span(
            8,
            7,
            [23, 30],
            &[
                (kind, "LLM"),
                ("llm.token_count.prompt", "50"),
                ("llm.model_name", "/home/zebra-marker/small"),
            ],
        ),
        span(9, 7, [31, 40], &[(kind, "TOOL"), ("tool.name", "/home/zebra-marker/run")]),
        span(10, 2, [71, 98], &[(operation, "chat"), (input, "200"), ("gen_ai.agent.name", "lead")]),
    ]
}

pub fn encode(spans: Vec<Span>) -> Vec<u8> {
    let scope_spans = vec![ScopeSpans { spans, ..Default::default() }];
    ExportTraceServiceRequest { resource_spans: vec![ResourceSpans { scope_spans, ..Default::default() }] }
        .encode_to_vec()
}

impl Server {
    /// A new goal's path, and a sender with its ingest token.
    pub async fn sender(&self) -> (String, Caller) {
        let goal = self.question().await;
        let ingest =
            self.owner.post("/api/ingest-tokens", json!({"goal": goal.rsplit('/').next()})).await.ok();
        let sender =
            self.stranger().with("authorization", &format!("Bearer {}", ingest["token"].as_str().unwrap()));
        (goal, sender)
    }
}

impl Caller {
    pub async fn export(&self, body: Vec<u8>) -> Answer {
        Self::send(
            self.request(Method::POST, "/v1/traces")
                .header("content-type", "application/x-protobuf")
                .body(body),
        )
        .await
    }
}
