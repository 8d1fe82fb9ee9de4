//! The command line.

mod compare;
mod config;
mod connect;
mod connection;
mod data;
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
mod sign_ins;
mod verbs;
mod verify;
mod work;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use atelier_api::{GoalFile, Invitation, Layout, wording};
use clap::{CommandFactory, Parser, Subcommand};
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
    /// Writes the whole workspace to one file, even while it is being served.
    Backup(data::Archive),
    /// Fills a new data folder or database from a backup.
    Restore(data::Archive),
    /// Prints the link that signs a browser in as the owner.
    Link(Connection),
    /// Lists the browsers that are signed in, or signs one out.
    SignIns(sign_ins::SignIns),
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
    let outcome = parse().and_then(|command| {
        match &command {
            Command::Serve(serve) => serve.start_logging(),
            _ => tracing_subscriber::fmt()
                .with_writer(std::io::stderr)
                .with_max_level(tracing::Level::WARN)
                .init(),
        }
        tokio::runtime::Runtime::new()?.block_on(command.run())
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            aside(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn parse() -> Result<Command> {
    // Its options may need each other across the file and the command line, so this first look excuses any mistake.
    let glance = || {
        Cli::command()
            .ignore_errors(true)
            .try_get_matches()
            .ok()?
            .subcommand_matches("serve")?
            .get_one::<PathBuf>("config")
            .cloned()
    };
    let given: Vec<_> = std::env::args_os().collect();
    let Some(file) = given.get(1).filter(|command| *command == "serve").and_then(|_| glance()) else {
        return Ok(Cli::parse().command);
    };
    let all = [&given[..2], &config::options(&file)?, &given[2..]].concat();
    let cause = |error: clap::Error| {
        error.to_string().split("\n\nUsage").next().unwrap_or_default().replace("error: ", "")
    };
    Ok(Cli::try_parse_from(all)
        .map_err(|error| anyhow::anyhow!("With the options in {}: {}", file.display(), cause(error)))?
        .command)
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
            Self::Backup(archive) => archive.back_up().await,
            Self::Restore(archive) => archive.restore().await,
            Self::SignIns(sign_ins) => sign_ins.run().await,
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
    aside(&format!("note: {text}"));
}

/// On standard error, whose reader may have gone.
fn aside(text: &str) {
    writeln!(std::io::stderr(), "{}", wording::inert(text)).unwrap_or_default();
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
