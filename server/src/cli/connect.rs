//! `atelier connect`: from nothing to a command that launches an agent with an identity of its own.

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use atelier_api::{
    Command, GoalId, Ingest, Invitation, Invite, NewIngest, Presence, Receipt, Replica, Roster,
    command::{HandOver, Leave, RevokeIngest, SetPresence},
};
use clap::Args;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::{Connection, harness::Harness, identity, print_either};
use crate::{
    agent::{Agent, Home, Membership, spool::INGEST},
    client::goal_path,
};

#[derive(Args)]
pub struct Connect {
    harness: Harness,
    /// The goal's id. With --observe, the default is “My agents”.
    #[arg(long, required_unless_present = "observe")]
    goal: Option<String>,
    /// The name under which the agent will appear.
    #[arg(long, required_unless_present = "observe")]
    name: Option<String>,
    /// Only shows what it does. It does not join, and gets no tools or instructions.
    #[arg(long, conflicts_with = "leads")]
    observe: bool,
    /// Makes it the lead.
    #[arg(long)]
    leads: bool,
    /// Leaves the goal, and removes what `connect` wrote.
    #[arg(long, requires = "goal")]
    undo: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

/// One agent in one goal.
struct Link {
    goal: String,
    name: String,
    leads: bool,
    home: Home,
    connection: Connection,
}

impl Connect {
    pub async fn run(self) -> Result<()> {
        let Self { harness, goal, name, observe, leads, undo, json, connection } = self;
        let name = name.unwrap_or(harness.reporter().name().into());
        let first = match goal {
            Some(_) => None,
            None => Some(new_ingest(&connection, None, &name).await?),
        };
        let goal = goal.or(first.as_ref().map(|ingest| ingest.goal.0.clone())).context("Give --goal.")?;
        let folder = format!("{goal}-{}", name.to_lowercase());
        let home =
            Home::named(&utf8_percent_encode(&folder, const { &NON_ALPHANUMERIC.remove(b'-') }).to_string())?;
        let link = Link { goal, name, leads, home, connection };
        let Link { goal, name, home, .. } = &link;
        if undo {
            link.disconnect().await?;
            let words = || format!("{name} is disconnected, and {} is removed.", home.path.display());
            return print_either(json, &json!({ "removed": home.path }), words);
        }
        if !observe {
            link.bring_in().await?;
        }
        let ingest = match first {
            Some(ingest) => ingest,
            None => link.ingest().await?,
        };
        home.edit(INGEST, |written| *written = Some(ingest.clone()))?;
        let server = (!observe)
            .then_some(json!({"command": env::current_exe()?, "args": ["mcp", "--home", home.path]}));
        let launch = harness.launch(home, &ingest, server.as_ref())?;
        let command = shlex::try_join(launch.iter().map(String::as_str))?;
        let words = || {
            let trust = if harness == Harness::Codex {
                "The first time, type /hooks in Codex and trust Atelier's hooks.\n"
            } else {
                ""
            };
            format!(
                "{name} {}. Launch it, from any folder, with:\n\n{command}\n\n{trust}Watch it at {}/goals/{goal}\n\
                To undo this, run the same command with --goal {goal} --undo.",
                if observe { "will be observed" } else { "has joined" },
                ingest.url
            )
        };
        let config = server.map(|server| json!({"mcpServers": {"atelier": server}}));
        print_either(
            json,
            &json!({"goal": goal, "home": home.path, "config": config, "launch": launch, "command": command}),
            words,
        )
    }
}

async fn new_ingest(connection: &Connection, goal: Option<GoalId>, name: &str) -> Result<Ingest> {
    Ok(connection.open()?.post("/api/ingest-tokens", &NewIngest { goal, name: Some(name.into()) }).await?)
}

impl Link {
    /// The one that it has, if that is still in force.
    async fn held_ingest(&self) -> Result<Option<Ingest>> {
        let roster: Roster = self.connection.open()?.get(&format!("{}/team", goal_path(&self.goal))).await?;
        Ok(self
            .home
            .read::<Option<Ingest>>(INGEST)?
            .filter(|held| roster.ingests.iter().any(|row| row.id == held.id)))
    }

    async fn ingest(&self) -> Result<Ingest> {
        match self.held_ingest().await? {
            Some(held) => Ok(Ingest { url: self.connection.open()?.url, ..held }),
            None => new_ingest(&self.connection, Some(GoalId(self.goal.clone())), &self.name).await,
        }
    }

    async fn bring_in(&self) -> Result<()> {
        let home = &self.home;
        let is_in = async { Agent::at_home(home.clone(), None)?.peek(None, 0, false).await };
        match is_in.await {
            Ok(inbox) if self.leads => {
                let rows: Replica = self.connection.open()?.get(&goal_path(&self.goal)).await?;
                if rows.goal.lead != inbox.you {
                    self.as_owner(HandOver { to: inbox.you }.into()).await?;
                }
            }
            Ok(_) => {}
            Err(_) => {
                let seat = home.membership(None).is_ok();
                let invite =
                    Invite { name: self.name.clone(), leads: self.leads, seat, ..Default::default() };
                let path = format!("{}/invitations", goal_path(&self.goal));
                let invitation: Invitation = self.connection.open()?.post(&path, &invite).await?;
                identity::join(home, &invitation.url, None, |offer| identity::confirm(offer, true)).await?;
            }
        }
        Ok(())
    }

    async fn disconnect(&self) -> Result<()> {
        let home = &self.home;
        ensure!(home.path.exists(), "{} was not connected to that goal from here.", self.name);
        if let Ok(Membership { granted, .. }) = home.membership(None) {
            let left = Agent::at_home(home.clone(), None)?.send(Leave {}).await;
            // With its grant gone it cannot leave by itself, so the owner shows it out.
            if left.is_err_and(|refused| !refused.is("no-longer-a-member")) {
                self.as_owner(SetPresence { member: granted.member, presence: Presence::Kicked }.into())
                    .await?;
            }
        }
        if let Some(held) = self.held_ingest().await? {
            self.as_owner(RevokeIngest { ingest: held.id }.into()).await?;
        }
        Ok(fs::remove_dir_all(&home.path)?)
    }

    async fn as_owner(&self, command: Command) -> Result<Receipt> {
        let path = format!("{}/commands/{}", goal_path(&self.goal), command.verb());
        Ok(self.connection.open()?.post(&path, &command.body()).await?)
    }
}
