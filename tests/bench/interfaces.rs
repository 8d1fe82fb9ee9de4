//! Each feature through each interface, at a usual size and at ten times that.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Stdio},
};

use atelier_api::{ContentKind, Replica};
use base64::{Engine, prelude::BASE64_STANDARD};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::{
    Timings,
    script::{Line, Script, call},
    serving::well_stocked,
    support::{Caller, Listener, Member, Scratch, Server},
};

const RUNS: usize = 15;

#[derive(Clone, Copy)]
enum Interface {
    Page,
    Http,
    Cli,
    Mcp,
}

/// For each feature and interface, the median at each size.
#[derive(Default)]
struct Figures(IndexMap<&'static str, [Vec<f64>; 4]>);

impl Figures {
    async fn time(&mut self, feature: &'static str, interface: Interface, work: impl AsyncFnMut(usize)) {
        let median = Timings::of_async(RUNS, work).await.ms(0.5);
        self.0.entry(feature).or_default()[interface as usize].push(median);
    }
}

pub async fn interfaces() {
    let (scratch, mut figures) = (Scratch::new(), Figures::default());
    let server = scratch.serve();
    for scale in [1, 10] {
        let mut user = User { scratch: &scratch, server: &server, figures: &mut figures };
        user.campaign(60 * scale).await;
        user.question(20 * scale).await;
        user.bench(100 * scale).await;
    }
    println!("  {:<36}{:<16}{:<16}{:<16}MCP", "median ms: usual, ten times", "Page", "HTTP", "CLI");
    for (feature, interfaces) in figures.0 {
        let cell = |sizes: Vec<f64>| sizes.iter().map(|ms| format!("{ms:.1}")).collect::<Vec<_>>().join(", ");
        println!("  {feature:<36}{}", interfaces.map(|sizes| format!("{:<16}", cell(sizes))).concat());
    }
}

struct User<'a> {
    scratch: &'a Scratch,
    server: &'a Server,
    figures: &'a mut Figures,
}

impl User<'_> {
    /// A path outside the API is a page.
    async fn gets(&mut self, feature: &'static str, paths: &[String]) {
        for path in paths {
            let interface = if path.starts_with("/api") { Interface::Http } else { Interface::Page };
            let get = async |_| assert_eq!(self.server.owner.get(path).await.status, 200, "{path}");
            self.figures.time(feature, interface, get).await;
        }
    }

    async fn types(&mut self, feature: &'static str, words: &[&str]) {
        self.figures.time(feature, Interface::Cli, async |_| drop(self.scratch.prints(words))).await;
    }

    async fn calls(&mut self, feature: &'static str, session: &mut Session, tool: &str, arguments: Value) {
        self.figures.time(feature, Interface::Mcp, async |_| drop(session.call(tool, &arguments))).await;
    }

    async fn campaign(&mut self, experiments: usize) {
        let mut file = well_stocked(experiments as u32);
        (file["seed"], file["lab"]["speed"]) = (experiments.into(), 1.into());
        let (goal, owner) = (self.server.create(file).await, &self.server.owner);
        let (id, page) = (goal.rsplit('/').next().unwrap(), goal.replace("/api", ""));
        let member = self.scratch.member(&goal, &format!("reader{experiments}"), &[]);
        owner.act(&goal, "set-speed", json!({"speed": 1e9})).await.ok();
        let (rows, mut session) = (owner.completed(&goal).await, Session::of(&member));
        let analysis =
            rows.versions.iter().rfind(|version| version.kind == ContentKind::Analysis).unwrap().id;
        let (moment, run) = (rows.moments.last().unwrap().id.0 / 2, rows.workcell.unwrap().last_run.unwrap());

        self.gets("Campaign: status", &[page.clone(), goal.clone()]).await;
        self.types("Campaign: status", &["goal", "status", id]).await;
        self.calls("Campaign: status", &mut session, "read", json!({})).await;
        self.gets("An analysis", &[format!("{goal}/versions/{analysis}")]).await;
        self.types("An analysis", &["goal", "read", id, &analysis.to_string()]).await;
        self.calls("An analysis", &mut session, "read", json!({"version": analysis})).await;
        self.gets("Results", &[format!("{goal}/results")]).await;
        self.types("Results", &["results", "--home", &member.home]).await;
        self.calls("Results", &mut session, "results", json!({})).await;
        self.gets("Replay", &[format!("{page}?at={moment}"), format!("{goal}/moments/{moment}")]).await;
        self.types("Replay", &["goal", "status", id, "--at", &moment.to_string()]).await;
        self.gets("The lab, and a run's film", &[format!("{page}/lab"), format!("{goal}/runs/{run}")]).await;
        self.gets("Evidence", &[format!("{page}/evidence"), format!("{goal}/evidence")]).await;
        self.types("Evidence", &["goal", "evidence", id]).await;
        self.gets("Report", &[format!("{goal}/report.html")]).await;
        self.types("Report", &["goal", "export", id, "--html"]).await;
        self.gets("CSV", &[format!("{goal}/export.csv")]).await;
        self.types("CSV", &["goal", "export", id]).await;
        self.gets("Whole export", &[format!("{goal}/archive")]).await;
    }

    async fn question(&mut self, findings: usize) {
        let (goal, owner) = (self.server.question().await, &self.server.owner);
        let (id, page) = (goal.rsplit('/').next().unwrap(), goal.replace("/api", ""));
        let guest = self.server.guest(&goal, "guest").await;
        let names = ["asker", "author"].map(|name| format!("{name}{findings}"));
        let [asker, author] = names.each_ref().map(|name| self.scratch.member(&goal, name, &[]));
        for other in 3..findings / 4 {
            self.server.guest(&goal, &format!("guest {other}")).await;
        }
        let over_http = async |n: usize| {
            let task =
                &owner.act(&goal, "ask", json!({"to": 2, "title": format!("Part {n}")})).await.ok()["id"];
            let content =
                json!({"finding": {"claim": format!("An answer of an ordinary length to part {n}.")}});
            let version =
                &guest.act(&goal, "done", json!({"task": task, "content": content})).await.ok()["id"];
            owner
                .act(&goal, "review", json!({"version": version, "verdict": "accept", "check": "Read"}))
                .await
                .ok();
            owner.act(&goal, "adopt", json!({"version": version})).await.ok();
        };
        Timings::of_async(findings, over_http).await;
        let (mut asking, mut writing) = (Session::of(&asker), Session::of(&author));

        self.gets("Question: status", &[page.clone(), goal.clone()]).await;
        self.types("Question: status", &["goal", "status", id]).await;
        self.calls("Question: status", &mut asking, "read", json!({})).await;
        self.gets("Its evidence", &[format!("{page}/evidence"), format!("{goal}/evidence")]).await;
        self.types("Its evidence", &["goal", "evidence", id]).await;
        self.gets("Members", &[format!("{page}/team"), format!("{goal}/team")]).await;
        self.types("Members", &["goal", "team", id]).await;
        self.gets("Inbox", &[format!("{goal}/inbox")]).await;
        self.types("Inbox", &["inbox", "--home", &asker.home]).await;
        self.calls("Inbox", &mut asking, "inbox", json!({})).await;
        self.figures.time("A note", Interface::Http, async |_| drop(owner.note(&goal, "Hello").await)).await;
        self.types("A note", &["note", "Hello", "--home", &asker.home]).await;
        self.calls("A note", &mut asking, "note", json!({"text": "Hello"})).await;

        let cycle = "Ask, return, accept and adopt";
        let by_cli = async |_| {
            asker.call(&["ask", "A part", "--to", &author.home]);
            let version = author.call(&["done", "An answer."])["version"].to_string();
            asker.call(&["review", "accept", "--check", "Read", "--version", &version]);
            asker.call(&["adopt", &version]);
        };
        let by_mcp = async |_| {
            asking.call("ask", &json!({"title": "A part", "to": author.home}));
            let version = &writing.call("done", &json!({"text": "An answer."}))["version"];
            asking.call("review", &json!({"verdict": "accept", "check": "Read", "version": version}));
            asking.call("adopt", &json!({"version": version}));
        };
        self.figures.time(cycle, Interface::Http, over_http).await;
        self.figures.time(cycle, Interface::Cli, by_cli).await;
        self.figures.time(cycle, Interface::Mcp, by_mcp).await;
        self.chat(&goal).await;
    }

    /// The endpoint is a script that answers at once, so the time is the runtime's.
    async fn chat(&mut self, goal: &str) {
        let (script, owner) = (Script::new(), &self.server.owner);
        script.set_for(owner).await;
        let turn = async |_| {
            script.cue("", [call("read", json!({})), Line::Say(r#"{"reply": "It goes well."}"#)]);
            let said = owner.act(goal, "say", json!({"text": "How is it going?"})).await.ok();
            hear(owner, goal, |rows| {
                Some(rows.cursor.seq) > said["seq"].as_u64() && rows.chat.turns.is_empty()
            })
            .await;
        };
        self.figures.time("Chat: a reply with one tool call", Interface::Http, turn).await;
    }

    async fn bench(&mut self, past_results: usize) {
        let row = |n: usize| {
            let (heat, minutes, solvent) = (20 + n * 37 % 81, 5 + n * 53 % 116, n % 3);
            let result = 90 - heat.abs_diff(70) - minutes.abs_diff(45) / 4 - 5 * solvent - n % 7;
            format!("{heat},{minutes},{},{result}\n", ["DMF", "MeCN", "THF"][solvent])
        };
        let table =
            "heat,minutes,solvent,yield\n".to_owned() + &(0..past_results).map(row).collect::<String>();
        let upload = json!({"name": "past.csv", "base64": BASE64_STANDARD.encode(&table)});
        let file = json!({
            "title": "Screen", "objective": {"measure": "yield", "direction": "maximize"},
            "budget": {"experiments": 200}, "lab": {"history": "past.csv", "history_text": table},
        });
        let (server, mut goal) = (self.server, String::new());
        let (owner, is_open) = (&server.owner, |sheet: &&atelier_api::SheetRow| sheet.version.is_none());

        let preview = async |_| drop(owner.post("/api/tables", upload.clone()).await.ok());
        self.figures.time("Bench: reading a spreadsheet", Interface::Http, preview).await;
        let begin = async |_| {
            goal = server.create(file.clone()).await;
            hear(owner, &goal, |rows| !rows.sheets.is_empty()).await;
        };
        self.figures.time("To the first run sheet", Interface::Http, begin).await;
        let enter = async |_| {
            let rows = owner.rows(&goal).await;
            let sheet = rows.sheets.iter().find(is_open).unwrap();
            let entries =
                sheet.runs.iter().map(|run| json!({"run": run.id, "result": 50 + run.id.0 * 13 % 40}));
            owner.act(&goal, "enter", json!({"entries": Value::from_iter(entries)})).await.ok();
            hear(owner, &goal, |rows| rows.sheets.iter().filter(is_open).any(|next| next.task != sheet.task))
                .await;
        };
        self.figures.time("From results to the next sheet", Interface::Http, enter).await;
        self.gets("A run sheet", &[format!("{}/bench", goal.replace("/api", ""))]).await;
        self.types("A run sheet", &["goal", "sheet", goal.rsplit('/').next().unwrap()]).await;
    }
}

/// By the stream, as a page would.
async fn hear(owner: &Caller, goal: &str, holds: impl Fn(&Replica) -> bool) {
    let mut listener = Listener::after(owner, goal, owner.rows(goal).await).await;
    while !holds(&listener.rows) {
        listener.hear().await.unwrap();
    }
}

/// `atelier mcp`, as a harness runs it.
struct Session {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Session {
    fn of(member: &Member) -> Self {
        let mut process =
            member.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut session = Self { replies: BufReader::new(process.stdout.take().unwrap()).lines(), process };
        let client = json!({"name": "bench", "version": "1"});
        session.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        session.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    fn send(&mut self, message: Value) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str::<Value>(&self.replies.next().unwrap().unwrap()).unwrap()["result"].take()
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        let mut result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
