//! What a run did. It is saved before and after every tool call, and is all that a restart needs.

use std::{collections::BTreeMap, fmt};

use atelier_api::{Digest, Ledgers, NeedKind, RowKey, WallTime};
use atelier_kernel::digest;
use serde::{Deserialize, Serialize};

use super::{Profile, Trouble, toolbox};
use crate::system;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub number: u32,
    pub started: WallTime,
    pub profile: Profile,
    /// Each profile whose budget or generation a restart changed, and the step before which that happened.
    pub retuned: Vec<(usize, Profile)>,
    /// Of the tools' names, descriptions and schemas.
    pub tools: Digest,
    /// In the chat, as much of the conversation as the model was reminded of.
    pub earlier: Vec<Said>,
    /// The work, as it was shown to the model.
    pub opening: String,
    /// For a seat: each need that was open when it began, with its subject and sequence number.
    pub woken_by: Vec<(NeedKind, RowKey, u64)>,
    pub steps: Vec<Step>,
    /// How many segments it may use.
    pub segments: usize,
    /// The estimate of what its last call carried in.
    pub context_tokens: u64,
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Said {
    pub by_the_model: bool,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Reply(Reply),
    Trouble(Trouble),
    /// The model is asked again for the answer that ends the run, and told what was wrong.
    Repair(String),
    Checkpoint(Checkpoint),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub endpoint: String,
    pub model: String,
    /// Results up to this call's were left out of the model's copy. With the steps before, it gives the context.
    pub folded: usize,
    pub text: String,
    pub calls: Vec<Call>,
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// From 1, through the run.
    pub number: usize,
    pub tool: String,
    pub arguments: String,
    pub state: CallState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallState {
    Waiting,
    Started,
    Done(String),
    Refused(String),
    /// It named no allowed tool, or its arguments did not fit.
    Invalid(String),
    /// The runtime stopped while it ran.
    Interrupted,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub limit: Limit,
    /// What the segment spent.
    pub tokens: u64,
    pub calls: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Context,
    TaskBudget,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Answered(BTreeMap<String, String>),
    Failed(String),
    /// Its segments are used up.
    Paused,
    GoalEnded,
    /// A person ended it.
    Stopped,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Whether the endpoint counted them.
    pub measured: bool,
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cost {
    Measured(f64),
    Estimated(f64),
    Unavailable,
}

impl Run {
    pub fn open(number: u32, profile: Profile, opening: String) -> Self {
        Self {
            number,
            started: system::now(),
            tools: digest(serde_json::json!(toolbox::declared(&profile)).to_string().as_bytes()),
            segments: profile.budget.segments,
            profile,
            retuned: vec![],
            earlier: vec![],
            opening,
            woken_by: vec![],
            steps: vec![],
            context_tokens: 0,
            ending: None,
        }
    }

    /// If it paused at its budget, it gets its segments again.
    pub fn go_on(&mut self, profile: &Profile) {
        if self.ending == Some(Ending::Paused) {
            (self.ending, self.segments) = (None, self.segments.saturating_add(profile.budget.segments));
        }
    }

    pub fn ledgers(&self) -> Ledgers {
        let (budget, paused) = (self.profile.budget, self.ending == Some(Ending::Paused));
        Ledgers {
            context: self.context_tokens,
            context_limit: budget.context_tokens,
            segment: self
                .checkpoints()
                .last()
                .filter(|_| paused)
                .map_or(self.spent().0, |saved| saved.tokens),
            segment_limit: budget.segment_tokens,
        }
    }

    pub fn outcome(&self) -> String {
        match &self.ending {
            None => match self.steps.last() {
                Some(Step::Trouble(trouble)) => format!("Not finished. {}", trouble.kind.words()),
                _ => "Not finished.".into(),
            },
            Some(Ending::Answered(fields)) => fields.values().cloned().collect::<Vec<_>>().join(" "),
            Some(Ending::Failed(why)) => format!("Failed. {why}"),
            Some(Ending::Paused) => "Paused at its budget.".into(),
            Some(Ending::GoalEnded) => "The goal ended.".into(),
            Some(Ending::Stopped) => "Stopped.".into(),
        }
    }

    /// So that a setting which the endpoint refused can be mended.
    pub fn retune(&mut self, Profile { budget, generation, .. }: &Profile) {
        if (budget, generation) != (&self.profile.budget, &self.profile.generation) {
            self.retuned.push((self.steps.len(), self.profile.clone()));
            (self.profile.budget, self.profile.generation) = (*budget, generation.clone());
        }
    }

    pub fn replies(&self) -> impl DoubleEndedIterator<Item = &Reply> {
        self.steps.iter().filter_map(Step::reply)
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.replies().flat_map(|reply| &reply.calls)
    }

    pub(super) fn settle(&mut self, number: usize, state: CallState) {
        let replies = self
            .steps
            .iter_mut()
            .filter_map(|step| if let Step::Reply(reply) = step { Some(reply) } else { None });
        if let Some(call) = replies.flat_map(|reply| &mut reply.calls).find(|call| call.number == number) {
            call.state = state;
        }
    }

    pub(super) fn checkpoints(&self) -> impl Iterator<Item = &Checkpoint> {
        self.steps
            .iter()
            .filter_map(|step| if let Step::Checkpoint(saved) = step { Some(saved) } else { None })
    }

    /// The tokens and the tool calls of the present segment.
    pub(super) fn spent(&self) -> (u64, usize) {
        let segment = self.steps.iter().rev().take_while(|step| !matches!(step, Step::Checkpoint(_)));
        let tokens =
            segment.filter_map(Step::usage).fold(0, |sum: u64, usage| sum.saturating_add(usage.tokens()));
        let calls = self.calls().filter(|call| call.state != CallState::Waiting).count();
        (tokens, calls - self.checkpoints().map(|saved| saved.calls).sum::<usize>())
    }

    pub fn usage(&self) -> Option<Usage> {
        self.steps.iter().filter_map(Step::usage).reduce(Usage::plus)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ending = self.outcome();
        let tools: Vec<_> = self.calls().map(|call| call.tool.as_str()).collect();
        let usage = self.usage().map_or("No tokens".into(), |usage| usage.to_string());
        write!(
            f,
            "Run {}, as {} v{}: {ending}\n  {usage}. Calls: {}",
            self.number,
            self.profile.name,
            self.profile.version,
            if tools.is_empty() { "none".into() } else { tools.join(", ") }
        )
    }
}

impl Step {
    pub(super) fn reply(&self) -> Option<&Reply> {
        if let Self::Reply(reply) = self { Some(reply) } else { None }
    }

    fn usage(&self) -> Option<Usage> {
        if let Self::Trouble(trouble) = self { trouble.usage } else { self.reply().map(|reply| reply.usage) }
    }
}

impl Call {
    pub fn result(&self) -> &str {
        match &self.state {
            CallState::Waiting => "",
            CallState::Done(text) | CallState::Refused(text) | CallState::Invalid(text) => text,
            _ => {
                "The runtime stopped during this call, and did not make it again. Call `inbox` to see whether it took effect."
            }
        }
    }
}

impl Usage {
    fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// A sum is only as sure as its least sure part.
    fn plus(self, other: Self) -> Self {
        let cost = match (self.cost, other.cost) {
            (Cost::Measured(a), Cost::Measured(b)) => Cost::Measured(a + b),
            (Cost::Measured(a) | Cost::Estimated(a), Cost::Measured(b) | Cost::Estimated(b)) => {
                Cost::Estimated(a + b)
            }
            _ => Cost::Unavailable,
        };
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            measured: self.measured && other.measured,
            cost,
        }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let how = if self.measured { "measured" } else { "estimated" };
        write!(f, "{} tokens in and {} out, {how}; cost ", self.input_tokens, self.output_tokens)?;
        match self.cost {
            Cost::Measured(cost) => write!(f, "{cost:.4}, measured"),
            Cost::Estimated(cost) => write!(f, "{cost:.4}, estimated"),
            Cost::Unavailable => f.write_str("unavailable"),
        }
    }
}
