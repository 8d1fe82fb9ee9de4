//! What one trace, or one session, says.

use std::collections::BTreeMap;

use atelier_api::{Act, Deed, Exchange, Glimpse, Liveness, Observation, Tally, WallTime, agent_key};

#[derive(Default)]
pub(crate) struct Summary {
    /// By `agent_key`.
    pub agents: BTreeMap<String, Agent>,
    /// By the run that each is about, with its time in microseconds.
    pub exchanges: BTreeMap<(u64, Deed), (u64, Exchange)>,
    /// Model and tool spans that wait for their parents.
    pub adrift: u64,
}

#[derive(Default)]
pub(crate) struct Agent {
    pub name: String,
    pub first_us: u64,
    pub tally: Tally,
    /// With when it was used.
    pub model: Option<(u64, String)>,
    pub delegated: BTreeMap<String, i64>,
    /// One for each copy of it that may be running.
    pub states: Vec<State>,
}

#[derive(Clone)]
pub(crate) struct State {
    pub at_us: u64,
    /// Hooks see a turn end, and logs do not.
    pub hooked: bool,
    pub glimpse: Glimpse,
}

/// What a span reports that is counted on another, below it.
#[derive(Default)]
pub(crate) struct Repeats {
    pub tokens: bool,
    pub cost: bool,
}

impl State {
    pub fn of(seen: &Observation, status: Liveness) -> Self {
        let glimpse = Glimpse {
            at: WallTime(seen.at_us / 1_000),
            // A file cannot say what is happening now.
            status: if seen.saved && status.lasts_ms().is_some() { Liveness::NotHeardFrom } else { status },
            held_at: None,
            tool: seen
                .tool
                .clone()
                .filter(|_| matches!(seen.act, Act::ToolBegun | Act::Asking | Act::Answered)),
            failed: seen.failed && matches!(seen.act, Act::Run | Act::TurnEnded),
            reporter: seen.reporter,
            saved: seen.saved,
        };
        Self { at_us: seen.at_us, hooked: seen.hooked, glimpse }
    }

    /// A stream can end after the run that it belongs to.
    pub fn until(mut self, child: &Observation) -> Self {
        self.at_us = self.at_us.max(child.at_us);
        self.glimpse.at = WallTime(self.at_us / 1_000);
        self
    }

    pub fn order(&self) -> impl Ord + use<'_> {
        (self.at_us, self.glimpse.status, self.glimpse.failed, &self.glimpse.tool)
    }
}

impl Summary {
    pub fn agent(&mut self, name: &str, seen: &Observation) -> &mut Agent {
        let began_us = seen.at_us.saturating_sub(seen.took_us);
        let agent = self
            .agents
            .entry(agent_key(name))
            .or_insert_with(|| Agent { first_us: began_us, ..Default::default() });
        if name > agent.name.as_str() {
            agent.name = name.into();
        }
        agent.first_us = agent.first_us.min(began_us);
        agent
    }

    /// `to` has begun the run `id`, with `start` as its first sign.
    pub fn delegation(&mut self, (id, deed): (u64, Deed), [from, to]: [&str; 2], start: &Observation) {
        *self.agent(from, start).delegated.entry(to.into()).or_default() += 1;
        let at_us = start.at_us.saturating_sub(start.took_us);
        let Glimpse { reporter, saved, .. } = State::of(start, Liveness::Working).glimpse;
        let glimpse = Glimpse {
            at: WallTime(at_us / 1_000),
            status: Liveness::Working,
            reporter,
            saved,
            ..Default::default()
        };
        self.exchanges
            .insert((id, deed), (at_us, Exchange { deed, from: from.into(), to: Some(to.into()), glimpse }));
    }

    /// The end of the run `id`. It is worth telling if it failed, or was done for another.
    pub fn ending(&mut self, id: u64, name: &str, delegator: Option<&str>, end: &Observation) {
        if end.failed || delegator.is_some() {
            let (deed, glimpse) = (
                if end.failed { Deed::Failed } else { Deed::Finished },
                State::of(end, Liveness::Idle).glimpse,
            );
            let exchange = Exchange { deed, from: name.into(), to: delegator.map(Into::into), glimpse };
            self.exchanges.entry((id, deed)).or_insert((end.at_us, exchange));
        }
    }
}

impl Agent {
    pub fn count(&mut self, seen: &Observation, repeats: Repeats) {
        let tokens = seen.tokens.filter(|_| !repeats.tokens);
        let cost = seen.micro_usd.filter(|_| !repeats.cost);
        let [input_tokens, output_tokens] = tokens.unwrap_or_default().map(i64::from);
        self.tally += Tally {
            calls: tokens.is_some().into(),
            input_tokens,
            output_tokens,
            priced: cost.is_some().into(),
            micro_usd: cost.unwrap_or_default().into(),
            tools: (seen.act == Act::Tool).into(),
            failures: (seen.failed && (!repeats.tokens || seen.act == Act::Run)).into(),
        };
        if let Some(model) = seen
            .model
            .as_ref()
            .filter(|model| self.model.as_ref().is_none_or(|last| (last.0, &last.1) < (seen.at_us, model)))
        {
            self.model = Some((seen.at_us, model.clone()));
        }
    }
}
