//! A span or a log record, however it was encoded, as an observation.

use atelier_api::{Act, Observation, Reporter};
use opentelemetry_proto::tonic::trace::v1::SpanFlags;

use crate::{
    attributes::Attributes,
    names::{id, name},
};

#[derive(Default)]
pub(crate) struct Record {
    pub trace: u64,
    pub id: u64,
    pub parent: u64,
    /// OTLP's `SpanFlags`.
    pub flags: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    pub failed: bool,
    pub attributes: Attributes,
}

/// What made a record.
#[derive(Clone, Copy)]
pub(crate) struct Maker<'a> {
    pub resource: &'a Attributes,
    /// The instrumentation's name.
    pub scope: &'a str,
}

impl Maker<'_> {
    fn program(self) -> Option<String> {
        let service = self.resource.service.clone().filter(|service| !service.starts_with("unknown_service"));
        service.or_else(|| name(self.scope.rsplit(['.', '/', '-']).next()?))
    }
}

impl Record {
    /// A harness's spans repeat its logs, and are left out.
    pub fn span(self, maker: Maker) -> Option<Observation> {
        (self.trace != 0 && self.id != 0 && maker.resource.reporter() == Reporter::OpenTelemetry)
            .then_some(())?;
        let Attributes { act, agent, node, follows, tool, model, tokens, micro_usd, failed, .. } =
            self.attributes;
        let (agent, tokens) = (agent.or(node.filter(|_| act == Act::Run)), either(tokens));
        let act = match act {
            // A whole workflow is often an AGENT span with no name.
            Act::Run | Act::Opened if agent.is_none() => Act::Other,
            act => act,
        };
        let bare = Observation {
            trace: self.trace,
            id: self.id,
            parent: self.parent,
            remote: self.flags & SpanFlags::ContextIsRemoteMask as u32 != 0,
            at_us: self.end_ns / 1_000,
            ..Default::default()
        };
        if act == Act::Other && tokens.is_none() {
            return Some(bare);
        }
        Some(Observation {
            took_us: self.end_ns.saturating_sub(self.start_ns) / 1_000,
            act,
            program: agent.is_none().then(|| maker.program()).flatten(),
            agent,
            follows: follows.filter(|_| act == Act::Run),
            tool: tool.filter(|_| act == Act::Tool),
            model,
            tokens,
            micro_usd,
            failed: failed || self.failed,
            ..bare
        })
    }

    /// `id` is that of the span that it was logged in.
    pub fn log(self, maker: Maker) -> Option<Observation> {
        let event = self.attributes.event.name.clone().unwrap_or_default();
        let (reporter, event) = match event.strip_prefix("codex.") {
            Some(event) => (Reporter::Codex, event),
            None => (maker.resource.reporter(), event.as_str()),
        };
        let own_id = id(&format!("{}/{}/{}", self.id, self.end_ns, self.attributes.event.sequence));
        if reporter != Reporter::OpenTelemetry {
            return self.of_a_harness(reporter, event, own_id);
        }
        // As a child of its span, so that the two are counted once.
        either(self.attributes.tokens)?;
        let trace = if self.trace == 0 { own_id } else { self.trace };
        let attributes = Attributes { act: Act::Model, ..self.attributes };
        Self { trace, id: own_id, parent: self.id, start_ns: self.end_ns, attributes, ..self }.span(maker)
    }

    fn of_a_harness(self, reporter: Reporter, name: &str, own_id: u64) -> Option<Observation> {
        let Attributes { agent, tool, model, micro_usd, failed, event, .. } = self.attributes;
        let tokens = either(event.tokens);
        let act = match name {
            "conversation_starts" => Act::Opened,
            "user_prompt" => Act::Prompted,
            "api_request" | "sse_event" | "websocket_event" if tokens.is_some() => Act::Model,
            "api_error" => Act::Model,
            "tool_decision" => Act::Answered,
            "tool_result" => Act::Tool,
            "subagent_completed" => Act::TurnEnded,
            _ => return None,
        };
        (event.session != 0).then_some(Observation {
            trace: event.session,
            // A hook gives the same call the same id.
            id: if act == Act::Tool && event.call != 0 { event.call } else { own_id },
            parent: event.subagent,
            at_us: self.end_ns / 1_000,
            reporter,
            act,
            agent,
            tool,
            model,
            tokens: tokens.filter(|_| act == Act::Model),
            micro_usd,
            failed: failed || name == "api_error",
            ..Default::default()
        })
    }
}

fn either(tokens: [Option<u32>; 2]) -> Option<[u32; 2]> {
    tokens[0].or(tokens[1]).map(|_| tokens.map(Option::unwrap_or_default))
}
