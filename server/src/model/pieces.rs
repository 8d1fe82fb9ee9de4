//! Putting a streamed reply together.

use serde::Deserialize;
use serde_json::Value;

use super::{Trouble, TroubleKind, trouble::message_in};

const MOST_REPLY_BYTES: usize = 1 << 20;
const MOST_CALLS: usize = 100;

/// Only what is used is declared, so fields of reasoning are never read.
#[derive(Deserialize)]
pub(super) struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Counted>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    tool_calls: Option<Vec<CallPiece>>,
}

#[derive(Deserialize)]
struct CallPiece {
    index: Option<usize>,
    id: Option<String>,
    function: Option<Function>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Counted {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub cost: Option<f64>,
}

#[derive(Default)]
pub(super) struct Pieces {
    pub text: String,
    pub calls: Vec<Gathered>,
    pub usage: Option<Counted>,
    /// The reason that it gave for ending.
    pub finish: Option<String>,
    pub bytes: usize,
}

pub(super) struct Gathered {
    index: Option<usize>,
    id: Option<String>,
    pub name: String,
    pub arguments: String,
}

impl Pieces {
    pub fn add(&mut self, Chunk { choices, usage, error }: Chunk) -> Result<(), Trouble> {
        if let Some(error) = error {
            return Err(TroubleKind::CutStream.with(message_in(&error)));
        }
        self.usage = usage.or(self.usage.take());
        let choice = choices.into_iter().flatten().next();
        let finish = choice.as_ref().and_then(|choice| choice.finish_reason.clone());
        self.finish = finish.filter(|why| !why.is_empty()).or(self.finish.take());
        let Delta { content, tool_calls } = choice.and_then(|choice| choice.delta).unwrap_or_default();
        let mut bytes = content.as_ref().map_or(0, String::len);
        self.text.extend(content);
        for CallPiece { index, id, function } in tool_calls.into_iter().flatten() {
            let Function { name, arguments } = function.unwrap_or_default();
            bytes += [&name, &arguments].into_iter().flatten().map(String::len).sum::<usize>();
            // Some servers give every call one index, or none.
            let (id, name, arguments) =
                (id.filter(|id| !id.is_empty()), name.unwrap_or_default(), arguments.unwrap_or_default());
            let is_full = self.calls.len() == MOST_CALLS;
            let latest = self.calls.iter_mut().rfind(|call| call.index == index);
            match latest.filter(|call| name.is_empty() || call.id == id && id.is_some()) {
                Some(call) => call.arguments += &arguments,
                None if is_full => {
                    return Err(TroubleKind::Garbled.with("The reply makes too many calls."));
                }
                None => self.calls.push(Gathered { index, id, name, arguments }),
            }
        }
        // Empty pieces count too, so that no stream is endless.
        self.bytes += bytes.max(1);
        match self.bytes > MOST_REPLY_BYTES {
            true => Err(TroubleKind::Garbled.with("The reply is longer than 1 MB.")),
            false => Ok(()),
        }
    }
}

/// Some servers leave reasoning in the text, and some of those drop its opening tag.
pub(super) fn without_reasoning(text: &str) -> &str {
    text.rsplit("</think>")
        .next()
        .and_then(|rest| rest.split("<think>").next())
        .unwrap_or_default()
        .trim_start()
}

/// As much as has arrived of the text field that an answer opens with. Untagged reasoning opens with no field,
/// and so is never shown.
pub fn opening_field(text: &str, field: &str) -> Option<String> {
    let json = without_reasoning(text).trim_start_matches('`').trim_start_matches("json");
    let steps = ["{", &format!("\"{field}\""), ":"];
    let value = steps.iter().try_fold(json, |rest, step| rest.trim_start().strip_prefix(step))?;
    // It may end inside an escape, of which a surrogate pair is the longest.
    (0..12).find_map(|unfinished| {
        let closed = format!("{}\"", value.get(..value.len().checked_sub(unfinished)?)?);
        serde_json::Deserializer::from_str(&closed).into_iter().next()?.ok()
    })
}

#[test]
fn an_answer_shows_in_order_and_its_reasoning_never_does() {
    let whole = r#"I muse. {"reply": "no"}</think> { "reply": "A \"é\"\n\ud83d\ude00 end"}"#;
    let shown = (0..=whole.len()).filter_map(|end| opening_field(whole.get(..end)?, "reply"));
    let shown: Vec<_> = shown.collect();
    assert_eq!(shown.last().map(String::as_str), Some("A \"é\"\n😀 end"));
    assert!(shown.windows(2).all(|pair| pair[1].starts_with(&pair[0])) && shown.len() > 20);
}

#[test]
fn calls_that_share_an_index_stay_apart() {
    let mut reply = Pieces::default();
    for (id, name, arguments) in [("a", "read", "{"), ("", "", "}"), ("b", "read", "{}")] {
        let call =
            serde_json::json!({"index": 0, "id": id, "function": {"name": name, "arguments": arguments}});
        let chunk = serde_json::json!({"choices": [{"delta": {"tool_calls": [call]}}]});
        reply.add(serde_json::from_value(chunk).expect("it is a chunk")).expect("it is short");
    }
    assert_eq!(reply.calls.iter().map(|call| call.arguments.as_str()).collect::<Vec<_>>(), ["{}", "{}"]);
}
