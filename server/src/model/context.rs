//! The model's copy of a run. It is cut to fit, and the record is not.

use serde_json::{Value, json};

use super::{
    Ask, Run,
    record::{Call, Checkpoint, Limit, Step},
};

/// Low for prose, since JSON and numbers take more tokens.
const BYTES_A_TOKEN: usize = 3;

/// How many earlier calls a fresh context lists.
const CALLS_LISTED: usize = 30;

const REPAIR: &str =
    "That was neither a tool call nor the answer. Answer now, with one JSON object of the schema.";

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_A_TOKEN) as u64
}

/// The next call, and how many of the oldest results it leaves out. None if it cannot be made to fit.
pub(super) fn fit(run: &Run, tools: &[Value]) -> Option<(Ask, usize)> {
    let newest = run.replies().next_back().map_or(0, |reply| reply.calls.len());
    let repairs = run
        .steps
        .iter()
        .rev()
        .take_while(|step| step.reply().is_none())
        .any(|step| matches!(step, Step::Repair));
    let ask = |folded| Ask {
        messages: messages(run, folded),
        tools: tools.to_vec(),
        schema: repairs.then(|| run.profile.output_schema()),
        generation: run.profile.generation.clone(),
    };
    let most = run.calls().count() - newest;
    (0..=most)
        .map(|folded| (ask(folded), folded))
        .find(|(ask, _)| ask.tokens() <= run.profile.budget.context_tokens)
}

/// As much of a kept text as one result may hold, and how to read on. The opening is call 0.
pub(super) fn page(run: &Run, call: usize, text: &str, from: usize) -> String {
    let start = text.floor_char_boundary(from);
    let end = text.floor_char_boundary(
        start.saturating_add((run.profile.budget.result_tokens as usize).saturating_mul(BYTES_A_TOKEN)),
    );
    let more = (end < text.len())
        .then(|| format!("\n[Cut. For more, recall {}]", json!({"call": call, "from": end})));
    format!("{}{}", &text[start..end], more.unwrap_or_default())
}

fn messages(run: &Run, folded: usize) -> Vec<Value> {
    let is_fresh_start =
        |step: &Step| matches!(step, Step::Checkpoint(Checkpoint { limit: Limit::Context, .. }));
    let (earlier, steps) = run.steps.split_at(run.steps.iter().rposition(is_fresh_start).unwrap_or(0));
    let made = earlier.iter().filter_map(Step::reply).flat_map(|reply| &reply.calls);
    let mut made: Vec<_> =
        made.rev().take(CALLS_LISTED).map(|call| format!("{} {}", call.number, call.tool)).collect();
    made.reverse();
    let made = (!made.is_empty())
        .then(|| format!("\nYou have made these calls, whose results `recall` gives: {}.", made.join(", ")));
    let mut messages = vec![
        json!({"role": "system", "content": run.profile.instructions()}),
        json!({"role": "user", "content": page(run, 0, &run.opening, 0) + &made.unwrap_or_default()}),
    ];
    for step in steps {
        match step {
            Step::Reply(reply) if reply.calls.is_empty() => {
                messages.push(json!({"role": "assistant", "content": reply.text}))
            }
            Step::Reply(reply) => {
                let calls: Vec<_> = reply.calls.iter().map(as_made).collect();
                messages.push(json!({"role": "assistant", "content": reply.text, "tool_calls": calls}));
                messages.extend(reply.calls.iter().map(|call| as_answered(run, call, folded)));
            }
            Step::Repair => messages.push(json!({"role": "user", "content": REPAIR})),
            Step::Trouble(_) | Step::Checkpoint(_) => {}
        }
    }
    messages
}

/// Nine letters and digits, which the strictest servers demand.
fn id(call: &Call) -> String {
    format!("call{:05}", call.number)
}

fn as_made(call: &Call) -> Value {
    // Servers refuse a history that holds broken JSON.
    let arguments = if super::toolbox::arguments(call).is_ok() && !call.arguments.trim().is_empty() {
        &call.arguments
    } else {
        "{}"
    };
    json!({"id": id(call), "type": "function", "function": {"name": call.tool, "arguments": arguments}})
}

fn as_answered(run: &Run, call: &Call, folded: usize) -> Value {
    let content = match call.tool.as_str() {
        _ if call.number <= folded => {
            format!("[Left out. To read it, recall {}]", json!({"call": call.number}))
        }
        "recall" => call.result().into(),
        _ => page(run, call.number, call.result(), 0),
    };
    json!({"role": "tool", "tool_call_id": id(call), "content": content})
}
