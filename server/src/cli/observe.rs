//! `atelier observe`, `atelier import` and `atelier doctor`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use atelier_api::{
    Arrivals, Arrived, GoalId, Imported, ImportedMember, Ingest, NewIngest, TurnedAway, wording,
};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::{Connection, aside, print_either};
use crate::{
    agent::{
        Home,
        spool::{INGEST, Spool},
    },
    ingest::{members_of, unreadable},
    system,
};

const FILE_BYTES: u64 = 512 << 20;

#[derive(Args)]
pub struct Common {
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Args)]
pub struct Observe {
    /// The goal's id. The default is “My agents”, which is made on first use.
    #[arg(long)]
    goal: Option<String>,
    /// The member that is credited with work that names no agent.
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    common: Common,
}

impl Observe {
    pub async fn run(self) -> Result<()> {
        let wanted = NewIngest { goal: self.goal.map(GoalId), name: self.name };
        let ingest: Ingest = self.common.connection.open()?.post("/api/ingest-tokens", &wanted).await?;
        // On standard error, so that `eval` does not swallow it.
        aside(&format!(
            "Watch it at {}/goals/{}, once these are set where your program runs.",
            ingest.url, ingest.goal
        ));
        print_either(self.common.json, &ingest, || ingest.exports())
    }
}

#[derive(Args)]
pub struct Import {
    /// JSON: OTLP requests, a list of spans, or hook payloads.
    file: PathBuf,
    /// The goal's id. With none, a goal is made.
    #[arg(long)]
    goal: Option<String>,
    #[command(flatten)]
    common: Common,
}

impl Import {
    /// The file is redacted here, so that no prompt leaves this machine.
    pub async fn run(self) -> Result<()> {
        let name = self.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let read = || {
            ensure!(
                fs::metadata(&self.file)?.len() <= FILE_BYTES,
                "it is over {} MB. Import it in parts",
                FILE_BYTES >> 20
            );
            Ok(fs::read(&self.file)?)
        };
        let bytes = read().with_context(|| format!("{} cannot be read", self.file.display()))?;
        let observations = atelier_telemetry::json::file(&bytes, system::now_us())
            .map_err(|why| unreadable(&name, why))?
            .observations;
        members_of(&name, &observations)?;
        let import =
            atelier_api::Import { goal: self.goal.map(GoalId), file: None, title: Some(name), observations };
        let client = self.common.connection.open()?;
        let imported: Imported = client.post("/api/imports", &import).await?;
        let line = |ImportedMember { name, tally, delegated }: &ImportedMember| {
            let others: String = delegated.keys().map(|to| format!("\n    → {to}")).collect();
            format!(
                "  {name}: {}. Tokens: {}{others}\n",
                wording::count(tally.tools, "tool call"),
                tally.tokens().to_lowercase()
            )
        };
        print_either(self.common.json, &imported, || {
            let (count, members) = (
                wording::count(imported.members.len(), "agent"),
                imported.members.iter().map(line).collect::<String>(),
            );
            format!("Imported {count}:\n{members}Replay it at {}/goals/{}", client.url, imported.goal)
        })
    }
}

#[derive(Serialize)]
struct Hooks {
    home: PathBuf,
    spooled: usize,
    trouble: Option<String>,
}

/// It fails if the server cannot be asked, once it has said what it can.
pub async fn doctor(Common { json, connection }: Common) -> Result<()> {
    let mut hooks = vec![];
    for home in Home::all_named().into_iter().filter(|home| home.holds(INGEST)) {
        let spool = Spool::of(home.clone());
        let trouble = spool.send().await.and_then(Result::err).map(|refused| refused.to_string());
        let trouble = spool
            .trouble()
            .filter(|noted| trouble.as_ref().is_none_or(|now| noted.starts_with(now)))
            .or(trouble);
        hooks.push(Hooks { home: home.path, spooled: spool.waiting().len(), trouble });
    }
    let arrivals = async { anyhow::Ok(connection.open()?.get::<Arrivals>("/api/arrivals").await?) }.await;
    let local = hooks.iter().map(|Hooks { home, spooled, trouble }| {
        let trouble = trouble.as_ref().map(|trouble| format!("\n  {trouble}")).unwrap_or_default();
        format!(
            "Hooks in {}: {} waiting to be sent.{trouble}",
            home.display(),
            wording::count(*spooled, "event")
        )
    });
    let lines: Vec<_> = arrivals.iter().flat_map(words).chain(local).collect();
    print_either(json, &json!({"server": arrivals.as_ref().ok(), "hooks": hooks}), || lines.join("\n"))?;
    arrivals.map(drop)
}

fn words(Arrivals { since, now, goals, refused }: &Arrivals) -> Vec<String> {
    let ago = |then: u64| wording::duration(now.0.saturating_sub(then) / 1_000);
    let goal = |(id, Arrived { batches, last, kept, telling, ignored, metrics, adrift }): (
        &GoalId,
        &Arrived,
    )| {
        let notes = [
            (*kept, format!("Spans and events kept: {kept}. About an agent, a model or a tool: {telling}.")),
            (*ignored, format!("Records of other kinds, dropped: {ignored}.")),
            (*metrics, format!("Batches of metrics, dropped: {metrics}.")),
            (*adrift, format!("Spans that wait for their parents: {adrift}. An agent's span is sent only when its run ends.")),
            ((*telling == 0).into(), "Nothing was about an agent. Install your framework's GenAI or OpenInference instrumentation.".into()),
        ];
        let notes: String =
            notes.iter().filter(|(count, _)| *count > 0).map(|(_, note)| format!("\n  {note}")).collect();
        format!("Goal {id}: batches taken: {batches}, the last {} ago.{notes}", ago(last.0))
    };
    let refusal = |TurnedAway { goal, status, reason, times, last }: &TurnedAway| {
        let goal = goal.as_ref().map(|goal| format!(" for goal {goal}")).unwrap_or_default();
        format!(
            "Refused{goal}, {} with {status}, the last {} ago.\n  {reason}",
            wording::count(*times, "time"),
            ago(last.0)
        )
    };
    let silence = (goals.is_empty() && refused.is_empty()).then(|| {
        "No telemetry has come. Set the variables that `atelier observe` prints: Python sends gRPC unless it is told otherwise.".into()
    });
    let opening = format!("The server has been running for {}.", ago(since.0));
    [opening]
        .into_iter()
        .chain(silence)
        .chain(goals.iter().map(goal))
        .chain(refused.iter().map(refusal))
        .collect()
}
