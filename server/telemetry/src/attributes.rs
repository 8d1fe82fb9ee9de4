//! The allow-list. An attribute that is not named here is never copied.

use atelier_api::{Act, Reporter};

use crate::names::{agent, id, last_part, name};

#[derive(Clone, Copy)]
pub(crate) enum Scalar<'a> {
    Text(&'a str),
    Number(f64),
    Flag(bool),
}

#[derive(Default)]
pub(crate) struct Attributes {
    pub act: Act,
    pub service: Option<String>,
    pub agent: Option<String>,
    pub node: Option<String>,
    pub follows: Option<String>,
    pub tool: Option<String>,
    pub model: Option<String>,
    pub tokens: [Option<u32>; 2],
    pub micro_usd: Option<u32>,
    pub failed: bool,
    pub event: Event,
}

/// What the two harnesses put on their own log records.
#[derive(Default)]
pub(crate) struct Event {
    pub name: Option<String>,
    pub session: u64,
    pub subagent: u64,
    pub call: u64,
    pub sequence: u32,
    pub tokens: [Option<u32>; 2],
}

impl Attributes {
    pub fn set(&mut self, key: &str, value: Scalar) {
        let (text, count) = (value.text(), || value.number().map(|number| number as u32));
        match key {
            "gen_ai.operation.name" | "openinference.span.kind" => self.act = self.act.max(act(text)),
            "service.name" => self.service = name(text),
            "gen_ai.agent.name" | "agent.name" | "agent_type" => self.agent = agent(text),
            "graph.node.id" => self.node = agent(text),
            "graph.node.parent_id" => self.follows = agent(text),
            "gen_ai.tool.name" | "tool.name" | "tool_name" => self.tool = name(text),
            "gen_ai.request.model" | "llm.model_name" | "model" => self.model = last_part(text),
            "gen_ai.usage.input_tokens" | "gen_ai.usage.prompt_tokens" | "llm.token_count.prompt" => {
                self.tokens[0] = self.tokens[0].max(count())
            }
            "gen_ai.usage.output_tokens"
            | "gen_ai.usage.completion_tokens"
            | "llm.token_count.completion" => self.tokens[1] = self.tokens[1].max(count()),
            "llm.cost.total" | "cost_usd" => {
                self.micro_usd = value.number().map(|usd| (usd * 1e6).round() as u32)
            }
            "error.type" => self.failed = true,
            "success" => self.failed |= text == "false",
            "event.name" => self.event.name = name(text),
            "session.id" | "conversation.id" => self.event.session = id(text),
            "agent_id" => self.event.subagent = id(text),
            "tool_use_id" | "call_id" => self.event.call = id(text),
            "event.sequence" => self.event.sequence = count().unwrap_or_default(),
            // Claude Code counts cached input apart, and the conventions count it in.
            "input_tokens" | "cache_read_tokens" | "cache_creation_tokens" | "input_token_count" => {
                let sum = &mut self.event.tokens[0];
                *sum = count().map(|count| count.saturating_add(sum.unwrap_or_default())).or(*sum)
            }
            "output_tokens" | "output_token_count" => self.event.tokens[1] = count(),
            _ => {}
        }
    }

    /// For a resource's attributes.
    pub fn reporter(&self) -> Reporter {
        match self.service.as_deref().unwrap_or_default() {
            "claude-code" => Reporter::ClaudeCode,
            "codex_exec" | "codex_cli_rs" | "codex-tui" | "codex_tui" | "codex-app-server" => Reporter::Codex,
            _ => Reporter::OpenTelemetry,
        }
    }
}

fn act(operation: &str) -> Act {
    match operation {
        "invoke_agent" | "AGENT" => Act::Run,
        "create_agent" => Act::Opened,
        "execute_tool" | "TOOL" => Act::Tool,
        "chat" | "text_completion" | "generate_content" | "LLM" => Act::Model,
        _ => Act::Other,
    }
}

impl<'a> Scalar<'a> {
    fn text(self) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Flag(false) => "false",
            _ => "",
        }
    }

    /// JSON gives whole numbers as text, and so does Codex.
    fn number(self) -> Option<f64> {
        let number = if let Self::Number(number) = self { Some(number) } else { self.text().parse().ok() };
        number.filter(|number| *number >= 0.0 && number.is_finite())
    }
}
