//! The model's copy of a run. It is cut to fit, and the record is not.

use serde_json::{Value, json};

use super::{
    Ask, Run,
    record::{Call, Checkpoint, Limit, Said, Step},
};

/// Low for prose, since JSON and numbers take more tokens.
const BYTES_A_TOKEN: usize = 3;

/// How many earlier calls a fresh context lists.
const CALLS_LISTED: usize = 30;

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_A_TOKEN) as u64
}

impl Run {
    /// Reminds the model of as many of the newest words as fill a third of its context.
    pub fn reminded_of(self, mut talk: Vec<Said>) -> Self {
        let mut left = self.profile.budget.context_tokens / 3;
        let fits = |said: &&Said| {
            left.checked_sub(tokens_in(said.text.len())).inspect(|rest| left = *rest).is_some()
        };
        let kept = talk.iter().rev().take_while(fits).count();
        Self { earlier: talk.split_off(talk.len() - kept), ..self }
    }
}

/// The next call, and how many of the oldest results it leaves out. None if it cannot be made to fit.
pub(super) fn fit(run: &Run, tools: &[Value]) -> Option<(Ask, usize)> {
    let newest = run.replies().next_back().map_or(0, |reply| reply.calls.len());
    let repairs = run
        .steps
        .iter()
        .rev()
        .take_while(|step| step.reply().is_none())
        .any(|step| matches!(step, Step::Repair(_)));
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
    let mut messages = vec![json!({"role": "system", "content": run.profile.instructions()})];
    let opening =
        Said { by_the_model: false, text: page(run, 0, &run.opening, 0) + &made.unwrap_or_default() };
    let talk: Vec<_> = run.earlier.iter().chain([&opening]).skip_while(|said| said.by_the_model).collect();
    // Some servers refuse a conversation whose two sides do not alternate.
    messages.extend(talk.chunk_by(|one, next| one.by_the_model == next.by_the_model).map(|side| {
        let text = side.iter().map(|said| said.text.as_str()).collect::<Vec<_>>().join("\n\n");
        json!({"role": if side[0].by_the_model { "assistant" } else { "user" }, "content": text})
    }));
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
            Step::Repair(flaw) => {
                let repair =
                    format!("That answer is invalid. {flaw} Answer now, with one JSON object of the schema.");
                messages.push(json!({"role": "user", "content": repair}))
            }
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
