//! Agents that are watched through their telemetry: what is kept of it, and what follows from it.

use std::{collections::BTreeMap, ops::AddAssign};

use crate::{Action, File, GoalId, IngestId, MemberId, WallTime, wire::*, wording};

/// What a member's telemetry says of it. It is the agent's own word.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Observed {
    pub last: Glimpse,
    pub model: Option<String>,
    pub tally: Tally,
    /// How many times it has delegated, or handed over, to each member.
    pub delegated: Vec<(MemberId, i64)>,
}

/// How an agent stood when it was last heard.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Glimpse {
    pub at: WallTime,
    pub status: Liveness,
    /// When the status was last true, if another copy of the agent has been heard since.
    pub held_at: Option<WallTime>,
    pub tool: Option<String>,
    /// Whether its last run or turn failed.
    pub failed: bool,
    pub reporter: Reporter,
    /// Whether it came from a file.
    pub saved: bool,
}

/// At one instant, a later one here outweighs an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Liveness {
    #[default]
    NotHeardFrom,
    Working,
    /// For a person, at a permission prompt.
    Waiting,
    Idle,
    Ended,
}

impl Liveness {
    /// How long it is believed with no further word.
    pub fn lasts_ms(self) -> Option<u64> {
        match self {
            Self::Working => Some(2 * 60_000),
            Self::Waiting => Some(60 * 60_000),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reporter {
    #[default]
    OpenTelemetry,
    ClaudeCode,
    Codex,
}

impl Reporter {
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenTelemetry => "OpenTelemetry",
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
        }
    }
}

impl Glimpse {
    pub fn words(&self) -> String {
        match (self.status, &self.tool) {
            (Liveness::Working, Some(tool)) => format!("Working · {tool}"),
            (Liveness::Working, None) => "Working".into(),
            (Liveness::Waiting, _) => "Waiting for you in its terminal".into(),
            (Liveness::Idle, _) if self.failed => "Idle · its last run failed".into(),
            (Liveness::Idle, _) => "Idle".into(),
            (Liveness::NotHeardFrom, _) => "Not heard from".into(),
            (Liveness::Ended, _) => "Ended".into(),
        }
    }

    pub fn source(&self) -> String {
        format!("{}{}", self.reporter.name(), if self.saved { ", from a file" } else { "" })
    }
}

/// A change to it can be negative, when a later span shows that an earlier one repeated its usage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    /// The model calls that reported usage. With none, the tokens are unknown.
    pub calls: i64,
    /// With those that were cached.
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// The calls that reported a cost.
    pub priced: i64,
    pub micro_usd: i64,
    pub tools: i64,
    pub failures: i64,
}

impl Tally {
    pub fn times(self, factor: i64) -> Self {
        Self::default().with(self, |_, theirs| theirs * factor)
    }

    fn with(self, other: Self, join: impl Fn(i64, i64) -> i64) -> Self {
        Self {
            calls: join(self.calls, other.calls),
            input_tokens: join(self.input_tokens, other.input_tokens),
            output_tokens: join(self.output_tokens, other.output_tokens),
            priced: join(self.priced, other.priced),
            micro_usd: join(self.micro_usd, other.micro_usd),
            tools: join(self.tools, other.tools),
            failures: join(self.failures, other.failures),
        }
    }

    pub fn tokens(&self) -> String {
        match self.calls {
            0 => "Unknown".into(),
            calls => format!(
                "{} in, {} out, over {}",
                self.input_tokens,
                self.output_tokens,
                wording::count(calls, "call")
            ),
        }
    }

    pub fn cost(&self) -> String {
        let dollars = wording::number(self.micro_usd as f64 / 1e6);
        match self.priced {
            0 => "Unknown".into(),
            priced if priced < self.calls => format!("At least ${dollars}, by its own estimate"),
            _ => format!("${dollars}, by its own estimate"),
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = self.with(other, i64::saturating_add);
    }
}

/// Names that differ only in case, spaces, hyphens or underscores are one agent's.
pub fn agent_key(name: &str) -> String {
    let key: String = name
        .chars()
        .filter(|letter| !matches!(letter, ' ' | '-' | '_'))
        .flat_map(char::to_lowercase)
        .collect();
    if key.is_empty() { name.into() } else { key }
}

/// What has changed, coalesced. Agents go by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct News {
    /// In the order in which they happened.
    pub exchanges: Vec<Exchange>,
    pub sightings: Vec<Sighting>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    pub deed: Deed,
    pub from: String,
    pub to: Option<String>,
    /// Of whichever of them is left working, or has stopped.
    pub glimpse: Glimpse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Delegated,
    HandedOver,
    Finished,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    pub name: String,
    pub last: Glimpse,
    pub model: Option<String>,
    pub added: Tally,
    pub delegated: BTreeMap<String, i64>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// All that is kept of one span or event. It has no room for a prompt, a path or an address.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Observation {
    /// Its trace, or its session.
    pub trace: u64,
    pub id: u64,
    /// Whether a hook made it. That outweighs a log of the same event.
    #[serde(skip_serializing_if = "is_default")]
    pub hooked: bool,
    /// A span's parent, or the subagent that an event is from. 0 is none.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: u64,
    /// Whether its parent is in another process, which may never report it.
    #[serde(skip_serializing_if = "is_default")]
    pub remote: bool,
    /// The subagent that a tool call started.
    #[serde(skip_serializing_if = "is_default")]
    pub child: u64,
    /// When it ended, in microseconds since the Unix epoch.
    pub at_us: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub took_us: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub reporter: Reporter,
    #[serde(skip_serializing_if = "is_default")]
    pub act: Act,
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// The agent that handed over to it.
    #[serde(skip_serializing_if = "is_default")]
    pub follows: Option<String>,
    /// The name for work that no named agent did.
    #[serde(skip_serializing_if = "is_default")]
    pub program: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// Input, and then output.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    pub micro_usd: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub saved: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: bool,
}

impl Observation {
    /// Whether it is about an agent, a model or a tool.
    pub fn tells(&self) -> bool {
        self.act != Act::Other || self.tokens.is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    /// A span that only joins others up.
    #[default]
    Other,
    Opened,
    Prompted,
    ToolBegun,
    Asking,
    Answered,
    Model,
    Tool,
    /// An agent's whole run.
    Run,
    TurnEnded,
    Closed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewIngest {
    /// With none, a goal is made for it.
    pub goal: Option<GoalId>,
    /// The member that is credited with a harness's session, or with work that names no agent.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ingest {
    pub goal: GoalId,
    pub id: IngestId,
    /// The OTLP endpoint.
    pub url: String,
    /// The fingerprint of a self-signed certificate.
    pub pin: Option<String>,
    /// It sends telemetry to this goal, and can do nothing else.
    pub token: String,
}

impl Ingest {
    /// For a shell.
    pub fn exports(&self) -> String {
        format!(
            "export OTEL_EXPORTER_OTLP_ENDPOINT={}\nexport OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n\
            export OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20{}",
            self.url, self.token
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IngestRow {
    pub id: IngestId,
    pub name: Option<String>,
    pub actions: Vec<Action>,
}

/// Give `file`, or else `observations` and `title`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Import {
    /// With none, a goal is made for it.
    pub goal: Option<GoalId>,
    pub file: Option<File>,
    pub title: Option<String>,
    pub observations: Vec<Observation>,
}

/// What the file held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub goal: GoalId,
    pub members: Vec<ImportedMember>,
    /// Null if no call reported any.
    pub input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportedMember {
    pub name: String,
    #[serde(flatten)]
    pub tally: Tally,
    pub delegated: BTreeMap<String, i64>,
}

/// What this server has been sent since it started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Arrivals {
    pub since: WallTime,
    pub now: WallTime,
    pub goals: BTreeMap<GoalId, Arrived>,
    /// The last few causes, newest last.
    pub refused: Vec<TurnedAway>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Arrived {
    pub batches: u64,
    pub last: WallTime,
    pub kept: u64,
    /// Of those kept, the ones about an agent, a model or a tool.
    pub telling: u64,
    /// Log records of other kinds, and spans with no ids.
    pub ignored: u64,
    /// Batches of metrics, which are dropped.
    pub metrics: u64,
    /// Model and tool spans whose parents have not come, so that their agent is not known.
    pub adrift: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnedAway {
    pub goal: Option<GoalId>,
    pub status: u16,
    pub reason: String,
    pub times: u64,
    pub last: WallTime,
}
