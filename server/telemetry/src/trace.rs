//! The agents in one trace. Children arrive before their parents, so nothing is guessed that a parent could overturn.

use std::collections::{BTreeMap, HashMap};

use atelier_api::{Act, Deed, Liveness, Observation, agent_key};

use crate::summary::{Repeats, State, Summary};

const UNNAMED: &str = "Unnamed agent";

/// How many tools, and how many overlapping calls of one, are searched for the call that ran an agent.
const SEARCHED: usize = 64;

/// What lies above a span.
#[derive(Clone, Copy)]
enum Above {
    Run(usize),
    /// No agent, all the way to this root.
    Root(usize),
    /// A parent is missing.
    Unknown,
}

struct Tree<'a> {
    spans: &'a [&'a Observation],
    parents: Vec<Option<usize>>,
    above: Vec<Above>,
}

/// The spans are in the order in which they ended.
pub(crate) fn summarise(spans: &[&Observation]) -> Summary {
    let (tree, mut summary) = (Tree::of(spans), Summary::default());
    let tokens = tree.repeats(|span| span.tokens.is_some());
    let (cost, calls) = (tree.repeats(|span| span.micro_usd.is_some()), tree.tool_calls());
    for (index, &span) in spans.iter().enumerate().filter(|(_, span)| span.tells()) {
        let Some(name) = tree.owner(index) else {
            summary.adrift += 1;
            continue;
        };
        let state = match (span.act, tree.above[index]) {
            (Act::Run | Act::Opened, _) => State::of(span, Liveness::Idle),
            (_, Above::Run(over) | Above::Root(over)) => State::of(spans[over], Liveness::Idle).until(span),
            (_, Above::Unknown) => State::of(span, Liveness::Working),
        };
        let agent = summary.agent(name, span);
        agent.count(span, Repeats { tokens: tokens[index], cost: cost[index] });
        if agent.states.first().is_none_or(|last| last.order() < state.order()) {
            agent.states = vec![state];
        }
        if span.act != Act::Run {
            continue;
        }
        let is_another = |other: &&str| agent_key(other) != agent_key(name);
        let delegator = tree.delegator(index, &calls).filter(is_another);
        match (span.follows.as_deref().filter(is_another), delegator) {
            (Some(from), _) => summary.delegation((span.id, Deed::HandedOver), [from, name], span),
            (None, Some(from)) => summary.delegation((span.id, Deed::Delegated), [from, name], span),
            (None, None) => {}
        }
        summary.ending(span.id, name, delegator, span);
    }
    summary
}

impl<'a> Tree<'a> {
    fn of(spans: &'a [&'a Observation]) -> Self {
        let places: HashMap<u64, usize> =
            spans.iter().enumerate().map(|(index, span)| (span.id, index)).collect();
        let parents: Vec<_> = spans.iter().map(|span| places.get(&span.parent).copied()).collect();
        let mut above = vec![None; spans.len()];
        for start in 0..spans.len() {
            let (mut path, mut at) = (vec![], start);
            let found = loop {
                if let Some(known) = above[at] {
                    break known;
                }
                // Marked at once, so that a cycle ends here.
                above[at] = Some(Above::Unknown);
                path.push(at);
                match parents[at] {
                    Some(parent) if spans[parent].act == Act::Run => break Above::Run(parent),
                    Some(parent) => at = parent,
                    None if spans[at].parent == 0 || spans[at].remote => break Above::Root(at),
                    None => break Above::Unknown,
                }
            };
            path.into_iter().for_each(|at| above[at] = Some(found));
        }
        Self { spans, parents, above: above.into_iter().flatten().collect() }
    }

    fn owner(&self, index: usize) -> Option<&'a str> {
        let span = self.spans[index];
        span.agent.as_deref().or(match self.above[index] {
            Above::Run(run) => self.spans[run].agent.as_deref(),
            Above::Unknown if !span.saved => None,
            Above::Root(_) | Above::Unknown => Some(span.program.as_deref().unwrap_or(UNNAMED)),
        })
    }

    /// The spans whose usage is that of a span below them. A tool's own calls are no part of the call above it.
    fn repeats(&self, reports: fn(&Observation) -> bool) -> Vec<bool> {
        let mut repeats = vec![false; self.spans.len()];
        for mut at in (0..self.spans.len()).filter(|&index| reports(self.spans[index])) {
            while let Some(parent) =
                self.parents[at].filter(|&parent| self.spans[at].act != Act::Tool && !repeats[parent])
            {
                (repeats[parent], at) = (true, parent);
            }
        }
        repeats.iter().zip(self.spans).map(|(repeats, span)| *repeats && reports(span)).collect()
    }

    fn tool_calls(&self) -> BTreeMap<&'a str, Vec<usize>> {
        let mut calls = BTreeMap::<_, Vec<_>>::new();
        for (index, span) in self.spans.iter().enumerate() {
            span.tool.iter().for_each(|tool| calls.entry(tool.as_str()).or_default().push(index));
        }
        calls
    }

    /// The agent above it or, as some frameworks make them siblings, the one whose tool bears its name and encloses it.
    fn delegator(&self, index: usize, calls: &BTreeMap<&str, Vec<usize>>) -> Option<&'a str> {
        if let Above::Run(run) = self.above[index] {
            return self.owner(run);
        }
        let (run, start) = (self.spans[index], |span: &Observation| span.at_us.saturating_sub(span.took_us));
        let key = agent_key(run.agent.as_deref()?);
        let named = calls.iter().take(SEARCHED).filter(|(tool, _)| agent_key(tool).contains(&key));
        let mut later = named.flat_map(|(_, calls)| {
            calls[calls.partition_point(|&call| self.spans[call].at_us < run.at_us)..].iter().take(SEARCHED)
        });
        self.owner(*later.find(|&&call| start(self.spans[call]) <= start(run))?)
    }
}
