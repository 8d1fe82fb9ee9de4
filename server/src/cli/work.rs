//! `atelier work`: a finite worker that hands tasks to a command. Peer text never chooses that command.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
    path::PathBuf,
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use atelier_api::{Content, Need, NeedKind, Phase, RowKey, TaskId, TaskRow, command::Fail};
use atelier_kernel::limits;
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Args;
use serde::{Deserialize, Serialize};
use tokio::{
    process::Command,
    signal::unix::{SignalKind, signal},
    time::Instant,
};

use super::{aside, identity::Identity, print};
use crate::{
    agent::{self, Agent, GLANCE, Home, LONG_POLL_S, tools},
    problem::Refused,
};

const PAUSED: &str = "paused";

#[derive(Args)]
pub struct Work {
    /// Ends after this many tasks.
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    tasks: u32,
    /// Ends after this long, stopping a command that is still running.
    #[arg(long, value_name = "MINUTES", default_value_t = 60)]
    minutes: u32,
    /// How long a task stays this worker's if it dies or is cut off.
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    lease: u32,
    /// Also takes over tasks whose holders' leases have run out.
    #[arg(long)]
    recover: bool,
    /// Tells this identity's workers to take nothing new, and exits.
    #[arg(long, conflicts_with = "resume")]
    pause: bool,
    /// Undoes --pause, and exits.
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    identity: Identity,
    /// It gets the task on standard input, and its path in ATELIER_TASK. What it prints is the result.
    #[arg(last = true, required_unless_present_any = ["pause", "resume"])]
    command: Vec<String>,
}

/// Written before the command starts, and removed once the server has its outcome.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Dispatch {
    /// Whether the command ran to a successful end, so that its output file is whole.
    succeeded: bool,
}

struct Worker {
    options: Work,
    home: Home,
    agent: Agent,
    deadline: Instant,
}

impl Work {
    pub async fn run(self) -> Result<()> {
        let home = self.identity.home()?;
        if self.pause || self.resume {
            home.edit(PAUSED, |paused| *paused = self.pause)?;
            return print(if self.pause {
                "Paused. A command that is running will finish."
            } else {
                "Resumed."
            });
        }
        let agent = self.identity.agent()?.attended(self.lease);
        if home.edit(PAUSED, |paused: &mut bool| *paused)? {
            aside("This worker is paused until `atelier work --resume`.");
        }
        let _lock = home.sole_worker(&agent.goal)?;
        let deadline = Instant::now() + Duration::from_secs(60) * self.minutes;
        let (worker, mut terminate) =
            (Worker { options: self, home, agent, deadline }, signal(SignalKind::terminate())?);
        // Dropping the worker ends its command, and its next start reports that to the server.
        tokio::select! {
            outcome = worker.run() => outcome,
            _ = terminate.recv() => bail!("The worker was told to stop, and has ended its command."),
        }
    }
}

impl Worker {
    async fn run(&self) -> Result<()> {
        let (mut finished, mut cursor, mut last_said) = (0, None, String::new());
        while finished < self.options.tasks && Instant::now() < self.deadline {
            match self.step(&mut cursor).await {
                Ok(None) => return print("The goal has ended."),
                Ok(Some(count)) => finished += count,
                Err(error) if error.downcast_ref().is_some_and(may_pass) => {
                    if std::mem::replace(&mut last_said, error.to_string()) != last_said {
                        aside(&error.to_string());
                    }
                    tokio::time::sleep(GLANCE).await;
                }
                Err(error) => return Err(error),
            }
        }
        print(&format!("Finished, after {}.", atelier_api::wording::count(finished, "task")))
    }

    /// Gives how many tasks it finished, or None if the goal is over.
    async fn step(&self, cursor: &mut Option<String>) -> Result<Option<u32>> {
        if let Some((&task, &dispatch)) = self.journal(|journal| journal.clone())?.first_key_value() {
            return self
                .report(
                    TaskId(task),
                    dispatch,
                    "The worker stopped while its command ran, and did not run it again.",
                )
                .await
                .map(|()| Some(1));
        }
        if self.home.read(PAUSED)? {
            tokio::time::sleep(GLANCE).await;
            *cursor = None;
            return Ok(Some(0));
        }
        let wait_s =
            cursor.as_ref().map_or(0, |_| LONG_POLL_S.min((self.deadline - Instant::now()).as_secs() + 1));
        let inbox = self.agent.peek(cursor.take(), wait_s, true).await?;
        if inbox.phase == Phase::Completed {
            return Ok(None);
        }
        for Need { kind, subject, .. } in inbox.needs {
            let RowKey::Task(task) = subject else { continue };
            // Its own lapsed task with no dispatch on record was never started, so it is safe to run.
            let recover = kind == NeedKind::Recover && (self.options.recover || self.agent.took(task)?);
            if !recover && kind != NeedKind::Take {
                continue;
            }
            if self.home.read(PAUSED)? {
                break;
            }
            match self.agent.take(tools::Take { task: Some(task), recover }).await {
                Ok(taken) => return self.dispatch(task, &taken.said).await.map(|()| Some(1)),
                Err(refused) if is_overtaken(&refused) => {}
                Err(refused) => return Err(refused.into()),
            }
        }
        *cursor = Some(inbox.cursor);
        Ok(Some(0))
    }

    async fn dispatch(&self, task: TaskId, text: &str) -> Result<()> {
        // Away from the identity's folder, so that the command is not shown the way to its key.
        let desk = tempfile::tempdir()?;
        let (input, output) = (desk.path().join("task.txt"), self.output(task));
        fs::write(&input, text)?;
        self.journal(|journal| journal.insert(task.0, Dispatch { succeeded: false }))?;
        aside(&format!("Task {task}: running {}", self.options.command[0]));
        let mut command = Command::new(&self.options.command[0]);
        command
            .args(&self.options.command[1..])
            .stdin(File::open(&input)?)
            .stdout(File::create(&output)?)
            .kill_on_drop(true);
        command.env("ATELIER_TASK", &input).env("ATELIER_HOME", desk.path()).env_remove("ATELIER_TOKEN");
        let child = command.spawn();
        let started = child.is_ok();
        let ended = tokio::select! {
            status = async move { child?.wait().await } => status.map_err(|error| format!("The worker's command did not start: {error}.")),
            () = self.agent.keep_leases(Some(task)) => Err("The worker lost its lease, and stopped its command.".into()),
            () = tokio::time::sleep_until(self.deadline) => Err("The worker ran out of time, and stopped its command.".into()),
        };
        let dispatch = Dispatch { succeeded: ended.as_ref().is_ok_and(|status| status.success()) };
        File::open(&output)?.sync_all()?;
        self.journal(|journal| journal.insert(task.0, dispatch))?;
        self.report(
            task,
            dispatch,
            &ended.map_or_else(|why| why, |status| format!("The worker's command ended with {status}.")),
        )
        .await?;
        ensure!(
            started,
            "{} cannot be run, so the worker takes nothing more. Check the command.",
            self.options.command[0]
        );
        Ok(())
    }

    /// Tells the server what became of a dispatch. `why` is for one that did not succeed.
    async fn report(&self, task: TaskId, dispatch: Dispatch, why: &str) -> Result<()> {
        let mut output = vec![];
        if dispatch.succeeded {
            File::open(self.output(task))?.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut output)?;
        }
        let why = match (dispatch.succeeded, output.trim_ascii().is_empty()) {
            (false, _) => why,
            (true, true) => "The worker's command printed nothing.",
            (true, false) => "The worker's command printed more than 8 MB.",
        };
        let mut outcome = match result(output) {
            Some(content) => self
                .agent
                .hand_in(task, content, None)
                .await
                .map(|version| format!("returned version {version}")),
            None => Err(Refused::locally(why, "")),
        };
        let returned = outcome.is_ok();
        if let Some(reason) = outcome
            .as_ref()
            .err()
            .filter(|refused| !may_pass(refused))
            .map(|refused| refused.0.detail.clone())
        {
            outcome = self.fail(task, reason.clone()).await.map(|()| reason);
        }
        match outcome {
            // The record stays until the server has an outcome, or the task would look as if it never ran.
            Err(refused) if !is_overtaken(&refused) => return Err(refused.into()),
            outcome => {
                aside(&format!("Task {task}: {}", outcome.unwrap_or_else(|refused| refused.to_string())))
            }
        }
        self.agent.let_go(task)?;
        self.journal(|journal| journal.remove(&task.0))?;
        // Output that the server did not take is the only copy.
        if returned {
            fs::remove_file(self.output(task))?;
        }
        Ok(())
    }

    /// If the task is still this worker's, marks it failed, so that it runs again only when someone says so.
    async fn fail(&self, task: TaskId, reason: String) -> Result<(), Refused> {
        let (row, me) = (
            self.agent.get::<TaskRow>(&format!("/tasks/{task}")).await?,
            self.agent.peek(None, 0, true).await?.you,
        );
        if row.assignee == Some(me) && row.state.is_owed() {
            self.agent.send(Fail { task, reason }).await?;
        }
        Ok(())
    }

    fn journal<T>(&self, change: impl FnOnce(&mut BTreeMap<u32, Dispatch>) -> T) -> Result<T, Refused> {
        self.home.edit(&format!("{}.dispatches", self.agent.goal), change)
    }

    fn output(&self, task: TaskId) -> PathBuf {
        self.home.path.join(format!("{}.{task}.output", self.agent.goal))
    }
}

fn may_pass(refused: &Refused) -> bool {
    refused.is_passing() || refused.awaits_a_person()
}

/// Whether the task or the goal has moved on without this worker.
fn is_overtaken(refused: &Refused) -> bool {
    refused.status() == 409 && !refused.awaits_a_person()
}

/// A finding if it is short text, and otherwise a file.
fn result(output: Vec<u8>) -> Option<Content> {
    match str::from_utf8(&output) {
        Ok(text) if text.trim().is_empty() => None,
        Ok(text) if text.chars().count() <= limits::TEXT_CHARS => {
            Some(Content::Finding(agent::finding(text)))
        }
        _ => (output.len() <= limits::FILE_BYTES).then(|| {
            Content::File(atelier_api::File {
                name: "output.md".into(),
                base64: BASE64_STANDARD.encode(&output),
            })
        }),
    }
}
