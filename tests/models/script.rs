//! A chat endpoint on loopback that answers from a script. It is no model, and shows only what the runtime does.

use std::{
    collections::VecDeque,
    process::{Child, Command, Output, Stdio},
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    body::Body,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};
use futures::StreamExt;
use serde_json::{Value, json};

use crate::support::{Caller, Member};

pub const KEY: &str = "sk-a-secret-key";
pub const THOUGHT: &str = "a private thought";

pub enum Line {
    /// A tool, and its arguments as text.
    Call(&'static str, String),
    /// The call whole, and then the stream ends with no reason.
    Cut(&'static str, String),
    Say(&'static str),
    /// With the key echoed, as some providers do.
    Status(u16),
    Silence,
    /// These words, and then silence.
    Trail(&'static str),
    /// Reasoning with no opening tag, ended by `max_tokens`.
    Overrun,
    /// Makes whatever call the last result suggests, and is never used up.
    Follow,
}

pub fn call(tool: &'static str, arguments: Value) -> Line {
    Line::Call(tool, arguments.to_string())
}

pub const REST: Line = Line::Say(r#"{"summary": "Done for now."}"#);

pub struct Script {
    pub url: String,
    /// Each is for a model whose instructions hold its cue.
    lines: Arc<Mutex<VecDeque<(&'static str, Line)>>>,
    heard: Arc<Mutex<Vec<Value>>>,
}

impl Script {
    pub fn new() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let script = Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            lines: Arc::default(),
            heard: Arc::default(),
        };
        let (lines, heard) = (script.lines.clone(), script.heard.clone());
        let chat = move |Json(request): Json<Value>| {
            let (mut lines, instructions) = (lines.lock().unwrap(), request["messages"][0].to_string());
            let place = lines.iter().position(|(cue, _)| instructions.contains(cue));
            let line = place.and_then(|place| match lines[place].1 {
                Line::Follow => Some(follow(&request)),
                _ => lines.remove(place).map(|(_, line)| line),
            });
            heard.lock().unwrap().push(request);
            async { answer(line.unwrap_or(Line::Status(418))) }
        };
        // On its own thread, since tests block on the CLI.
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                axum::serve(listener, Router::new().route("/v1/chat/completions", post(chat))).await
            })
        });
        script
    }

    pub fn heard(&self) -> Vec<Value> {
        self.heard.lock().unwrap().clone()
    }

    pub fn cue(&self, cue: &'static str, lines: impl IntoIterator<Item = Line>) {
        self.lines.lock().unwrap().extend(lines.into_iter().map(|line| (cue, line)));
    }

    pub fn is_spent(&self) -> bool {
        self.lines.lock().unwrap().is_empty()
    }

    /// Makes it the server's endpoint.
    pub async fn set_for(&self, owner: &Caller) {
        owner
            .post("/api/settings/endpoint", json!({"url": self.url, "model": "script", "key": KEY}))
            .await
            .ok();
    }

    /// One run. `options` begin with the profile.
    pub fn command(
        &self,
        member: &Member,
        options: &[&str],
        lines: impl IntoIterator<Item = Line>,
    ) -> Command {
        self.cue("", lines);
        let mut command = member.command(&[&["model", "work", "--runs", "1"], options].concat());
        command.envs([
            ("ATELIER_MODEL_URL", self.url.as_str()),
            ("ATELIER_MODEL", "script"),
            ("ATELIER_MODEL_KEY", KEY),
        ]);
        command
    }

    pub fn start(&self, member: &Member, options: &[&str], lines: impl IntoIterator<Item = Line>) -> Child {
        self.command(member, options, lines).stdout(Stdio::null()).spawn().unwrap()
    }

    /// Gives all that it printed, once it has used up its lines.
    #[track_caller]
    pub fn play(&self, member: &Member, options: &[&str], lines: impl IntoIterator<Item = Line>) -> String {
        let Output { stdout, stderr, .. } = self.command(member, options, lines).output().unwrap();
        let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
        // The status alone, and not its digits within a time or an id.
        let ran_out = printed.split(|c: char| !c.is_alphanumeric()).any(|word| word == "418");
        assert!(self.is_spent() && !ran_out && !printed.contains(KEY), "{printed}");
        printed
    }
}

fn follow(request: &Value) -> Line {
    let last = request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
    let result = last.trim_start_matches("Your inbox: ");
    let next = serde_json::Deserializer::from_str(result)
        .into_iter::<Value>()
        .next()
        .and_then(Result::ok)
        .unwrap_or_default()["next"]
        .take();
    let (tool, mut arguments) = (next["tool"].as_str().unwrap_or_default(), next["arguments"].clone());
    match (tool, arguments["verb"].as_str()) {
        ("", _) => return REST,
        ("review", _) => arguments = json!({"verdict": "accept", "check": "Read it"}),
        ("act", Some("complete")) => arguments["body"]["summary"] = "Done".into(),
        _ => {}
    }
    call(tool.to_owned().leak(), arguments)
}

fn answer(line: Line) -> Response {
    let delta = |delta: Value| json!({"choices": [{"delta": delta}]});
    let tool = |name: &str, arguments: &str| {
        let (head, tail) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
        [json!({"name": name, "arguments": head}), json!({"arguments": tail})]
            .map(|function| delta(json!({"tool_calls": [{"index": 0, "function": function}]})))
            .to_vec()
    };
    let thinking = vec![
        delta(json!({"reasoning_content": THOUGHT})),
        delta(json!({"content": format!("<think>{THOUGHT}</think>")})),
    ];
    let ending = vec![
        json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 9_000, "completion_tokens": 1_000}}),
    ];
    let body = |chunks: Vec<Value>| {
        Body::from(chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect::<String>())
    };
    let body = match line {
        Line::Call(name, arguments) => body([thinking, tool(name, &arguments), ending].concat()),
        Line::Cut(name, arguments) => body(tool(name, &arguments)),
        Line::Say(text) => body([thinking, vec![delta(json!({"content": text}))], ending].concat()),
        Line::Overrun => {
            body(vec![json!({"choices": [{"delta": {"content": THOUGHT}, "finish_reason": "length"}]})])
        }
        Line::Silence | Line::Follow => {
            Body::from_stream(futures::stream::pending::<std::io::Result<String>>())
        }
        Line::Trail(text) => {
            let start = body([thinking, vec![delta(json!({"content": text}))]].concat());
            Body::from_stream(start.into_data_stream().chain(futures::stream::pending()))
        }
        Line::Status(status) => {
            let error = Json(json!({"error": {"message": format!("No, {KEY}.")}}));
            return (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], error).into_response();
        }
    };
    ([("content-type", "text/event-stream")], body).into_response()
}
