//! One session of Claude Code or Codex: its main agent, and a member for each type of subagent.

use std::collections::BTreeMap;

use atelier_api::{Act, Deed, Liveness, Observation};

use crate::summary::{Repeats, State, Summary};

const MAIN: u64 = 0;
const SPAWNING_TOOLS: [&str; 3] = ["Agent", "Task", "spawn_agent"];

/// The events are in order.
pub(crate) fn summarise(events: &[&Observation]) -> Summary {
    let reporter = events.iter().map(|event| event.reporter).max().unwrap_or_default();
    let main = events.iter().filter_map(|event| event.program.as_deref()).max().unwrap_or(reporter.name());
    let subagents =
        events.iter().filter_map(|event| Some((event.parent, format!("{} ({main})", event.agent.as_ref()?))));
    let names: BTreeMap<u64, String> = subagents.chain([(MAIN, main.into())]).collect();
    let linked: BTreeMap<u64, u64> = events.iter().map(|event| (event.child, event.parent)).collect();
    let is_hooked = events.iter().any(|event| event.hooked);

    let (mut summary, mut spawner) = (Summary::default(), MAIN);
    let (mut states, mut delegators) = (BTreeMap::<u64, State>::new(), BTreeMap::new());
    let mut closed = None;
    for &event in events {
        let (who, Some(name)) = (event.parent, names.get(&event.parent)) else {
            // Until a subagent's type is known, its usage is the main agent's.
            summary.agent(main, event).count(event, Repeats::default());
            continue;
        };
        if event.act == Act::ToolBegun
            && event.tool.as_deref().is_some_and(|tool| SPAWNING_TOOLS.contains(&tool))
        {
            spawner = who;
        }
        if who != MAIN && !delegators.contains_key(&who) {
            let by = linked.get(&who).copied().filter(|by| names.contains_key(by)).unwrap_or(spawner);
            delegators.insert(who, &names[&by]);
            states.entry(by).or_insert(State::of(event, Liveness::Working));
            summary.delegation((who, Deed::Delegated), [&names[&by], name], event);
        }
        summary.agent(name, event).count(event, Repeats::default());
        if event.act == Act::TurnEnded {
            let run = if who == MAIN { event.id } else { who };
            summary.ending(run, name, delegators.get(&who).map(|by| by.as_str()), event);
        }
        let status = match event.act {
            Act::Opened | Act::TurnEnded => Liveness::Idle,
            Act::Closed => Liveness::Ended,
            Act::Asking => Liveness::Waiting,
            _ => Liveness::Working,
        };
        let state = State { hooked: is_hooked, ..State::of(event, status) };
        // A harness goes on calling its model after a turn, for titles and the like, and logs lag behind hooks.
        let prompt =
            states.get(&who).map(|last| &last.glimpse).filter(|last| last.status == Liveness::Waiting);
        let answers = event.act == Act::Answered && prompt.is_some();
        // Another tool, which ran beside the one that is asked about, answers nothing.
        let is_beside = event.act == Act::Tool && prompt.is_some_and(|prompt| prompt.tool != event.tool);
        if event.act == Act::Closed {
            closed = Some(state.clone());
        }
        if (event.hooked || !is_hooked || answers) && !is_beside || !states.contains_key(&who) {
            states.insert(who, state);
        }
    }
    for (who, state) in states {
        let mut state = closed.clone().filter(|closed| closed.at_us >= state.at_us).unwrap_or(state);
        state.glimpse.reporter = reporter;
        summary
            .agents
            .entry(atelier_api::agent_key(&names[&who]))
            .and_modify(|agent| agent.states.push(state));
    }
    summary
}
