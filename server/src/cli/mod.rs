//! The command line.

mod client;
mod goal;
mod run;
mod serve;
mod status;
mod verbs;

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use atelier_api::{Invitation, Invite, wording};
use clap::{Args, Parser, Subcommand};
use client::Connection;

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
    /// Creates, reads and steers the goals of a running server.
    Goal(goal::Goal),
    /// Prints a link with which one person can join a goal.
    Invite(InviteArgs),
    /// Prints the link that signs a browser in as the owner.
    Link(Connection),
    /// Signs every browser out. Invited people then need new invitations.
    SignOutAll(Connection),
}

#[derive(Args)]
struct InviteArgs {
    goal: String,
    /// The name under which the person will appear.
    #[arg(long)]
    name: String,
    /// Makes them the lead once they have joined.
    #[arg(long)]
    leads: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub fn main() -> ExitCode {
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
            Self::Goal(goal) => goal.run().await,
            Self::Invite(InviteArgs { goal, name, leads, json, connection }) => {
                let path = format!("{}/invitations", client::goal_path(&goal));
                let invitation: Invitation = connection.open()?.post(&path, &Invite { name, leads }).await?;
                print_either(json, &invitation, || invitation.url.clone())
            }
            Self::Link(connection) => print(&connection.open()?.sign_in_link()),
            Self::SignOutAll(connection) => connection.open()?.delete("/api/sign-ins").await,
        }
    }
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
