//! What Claude Code and Codex give their hooks. The fields here are the allow-list.

use atelier_api::{Act, Observation, Reporter};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Unreadable,
    names::{agent, id, last_part, name},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Payload {
    hook_event_name: String,
    session_id: String,
    agent_id: Option<String>,
    agent_type: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    tool_response: Value,
    model: Value,
    source: Value,
    /// This and the next only tell the two harnesses apart.
    transcript_path: Option<String>,
    turn_id: Value,
}

/// None for an event that says nothing of what the agent is doing.
pub fn read_hook(bytes: &[u8], reporter: Reporter, now_us: u64) -> Result<Option<Observation>, Unreadable> {
    let payload: Payload = serde_json::from_slice(bytes)?;
    if payload.is_present() {
        Ok(payload.observe(Some(reporter), now_us, now_us))
    } else {
        Err(Unreadable::Foreign)
    }
}

impl Payload {
    pub fn is_present(&self) -> bool {
        !self.hook_event_name.is_empty() && !self.session_id.is_empty()
    }

    pub fn likeness(&self) -> u64 {
        id(&format!(
            "{}/{}/{}",
            self.session_id,
            self.hook_event_name,
            self.agent_id.as_deref().unwrap_or_default()
        ))
    }

    /// `repeat` tells it from the others of its likeness.
    pub fn observe(self, reporter: Option<Reporter>, at_us: u64, repeat: u64) -> Option<Observation> {
        let act = match self.hook_event_name.as_str() {
            // Compacting starts a session again in the middle of a turn.
            "SessionStart" if self.source != "compact" => Act::Opened,
            "UserPromptSubmit" | "SubagentStart" => Act::Prompted,
            "PreToolUse" => Act::ToolBegun,
            "PermissionRequest" => Act::Asking,
            "PostToolUse" | "PostToolUseFailure" => Act::Tool,
            "Stop" | "StopFailure" | "SubagentStop" => Act::TurnEnded,
            "SessionEnd" => Act::Closed,
            _ => return None,
        };
        let is_codex = !self.turn_id.is_null()
            || self.transcript_path.as_deref().is_some_and(|path| path.contains(".codex"));
        let call = self.tool_use_id.as_deref().filter(|_| act == Act::Tool).map(id);
        Some(Observation {
            trace: id(&self.session_id),
            id: call.unwrap_or(self.likeness().wrapping_add(repeat)),
            hooked: true,
            parent: self.agent_id.as_deref().map_or(0, id),
            child: self.tool_response["agentId"].as_str().map_or(0, id),
            at_us,
            reporter: reporter.unwrap_or(if is_codex { Reporter::Codex } else { Reporter::ClaudeCode }),
            act,
            agent: self.agent_type.as_deref().and_then(agent),
            tool: self.tool_name.as_deref().and_then(name),
            model: self.model.as_str().and_then(last_part),
            failed: self.hook_event_name.ends_with("Failure"),
            ..Default::default()
        })
    }
}
