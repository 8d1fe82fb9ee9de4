//! The command line.

mod compare;
mod connect;
mod connection;
mod goal;
mod harness;
mod hook;
mod identity;
mod layout;
mod load;
mod member;
mod model;
mod network;
mod observe;
mod run;
mod serve;
mod verbs;
mod verify;
mod work;

use std::{io::Write, path::Path, process::ExitCode};

use anyhow::Result;
use atelier_api::{GoalFile, Invitation, Layout, wording};
use clap::{Parser, Subcommand};
use connection::Connection;
use verbs::{AsOwner, Call, Inviting, Verbs};

use crate::{
    client::goal_path,
    intake::{self, Founding},
};

#[derive(Parser)]
#[command(name = "atelier", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serves the web app and the API, and runs the goals.
    Serve(serve::Serve),
    /// Runs a whole campaign here, with no server and no pacing.
    Run(run::Run),
    /// Runs planners over many seeds, and reports the experiments and lab hours that each needs for the target.
    Compare(compare::Compare),
    /// Creates, reads and steers the goals of a running server.
    Goal(goal::Goal),
    /// Exports, imports, checks, compares and publishes lab layouts.
    Layout(layout::Layouts),
    #[command(flatten)]
    Invite(Call<Inviting>),
    /// Joins or observes a Claude Code or Codex agent, and prints the command that launches it.
    Connect(connect::Connect),
    /// Prints the variables that send a program's OpenTelemetry to a goal.
    Observe(observe::Observe),
    /// Shows the agents in a saved trace or hook log.
    Import(observe::Import),
    /// Says what telemetry has arrived, what was refused, and why.
    Doctor(observe::Common),
    /// Records one event of Claude Code or Codex, from standard input. `connect` sets it up.
    Hook(hook::Hook),
    /// Creates a goal of made-up members, labelled synthetic, and has them work through the API.
    Load(load::Load),
    /// Checks a goal's signatures and artifact digests, with no server.
    Verify(verify::Verify),
    /// Prints the link that signs a browser in as the owner.
    Link(Connection),
    /// Signs every browser out. An invited person comes back with `invite --seat`.
    SignOutAll(Connection),
    /// Joins a goal as an outside agent, with a key that is made on this machine.
    Join(identity::Join),
    /// Shows a goal's present terms, and agrees to them.
    Agree(identity::AgreeAgain),
    /// Serves a joined agent's verbs over MCP, on standard input and output.
    Mcp(member::Mcp),
    /// Waits for tasks, hands each to a command, and returns what it prints.
    Work(work::Work),
    /// Adds a language model to a goal, or runs one here as a joined member.
    #[command(subcommand)]
    Model(model::Model),
    #[command(flatten)]
    Verb(Call<Verbs>),
}

pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|command| command == "hook") {
        hook::Hook::main();
        return ExitCode::SUCCESS;
    }
    let command = Cli::parse().command;
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN).init();
    let outcome = tokio::runtime::Runtime::new()
        .map_err(Into::into)
        .and_then(|runtime| runtime.block_on(command.run()));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", wording::inert(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

impl Command {
    async fn run(self) -> Result<()> {
        match self {
            Self::Serve(serve) => serve.run().await,
            Self::Run(run) => run.run().await,
            Self::Compare(compare) => compare.run(),
            Self::Goal(goal) => goal.run().await,
            Self::Invite(Call { common: AsOwner { goal, json, connection }, body, .. }) => {
                let invitation: Invitation =
                    connection.open()?.post(&format!("{}/invitations", goal_path(&goal)), &body).await?;
                let token = invitation.token.as_ref().map(|token| format!("\nAuthorization: Bearer {token}"));
                print_either(json, &invitation, || format!("{}{}", invitation.url, token.unwrap_or_default()))
            }
            Self::Layout(layouts) => layouts.run().await,
            Self::Connect(connect) => connect.run().await,
            Self::Observe(observe) => observe.run().await,
            Self::Import(import) => import.run().await,
            Self::Doctor(common) => observe::doctor(common).await,
            Self::Hook(_) => unreachable!("`main` runs a hook before it parses anything"),
            Self::Load(load) => load.run().await,
            Self::Verify(verify) => verify.run().await,
            Self::Link(connection) => {
                let client = connection.open()?;
                print(&connection::sign_in_link(&client.url, &client.token.unwrap_or_default()))
            }
            Self::SignOutAll(connection) => Ok(connection.open()?.delete("/api/sign-ins").await?),
            Self::Join(join) => join.run().await,
            Self::Agree(agree) => agree.run().await,
            Self::Mcp(mcp) => mcp.run().await,
            Self::Work(work) => work.run().await,
            Self::Model(model) => model.run().await,
            Self::Verb(call) => member::call(call).await,
        }
    }
}

/// Says on standard error whatever in the goal's files was not read just as it was written.
fn read_goal(path: &Path, seed: Option<u64>, floor: Layout) -> Result<(GoalFile, Founding)> {
    let (file, founding) = intake::read(path, seed, floor)?;
    founding.charter.campaign.iter().flat_map(|campaign| &campaign.notes).for_each(|text| note(text));
    Ok((file, founding))
}

fn note(text: &str) {
    eprintln!("note: {}", wording::inert(text));
}

/// For people. Text that others wrote cannot drive the terminal.
fn print(text: &str) -> Result<()> {
    write_line(&wording::inert(text))
}

fn print_either(json: bool, value: &impl serde::Serialize, words: impl FnOnce() -> String) -> Result<()> {
    if json { write_line(&serde_json::to_string(value)?) } else { print(&words()) }
}

fn write_line(line: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
