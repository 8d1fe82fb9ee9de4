//! `atelier goal`.

use std::path::PathBuf;

use anyhow::Result;
use atelier_api::{Created, Document, GoalList, Overview, Receipt, Replica, Roster};
use clap::{Args, Subcommand};

use super::{
    Connection, print_either,
    verbs::{Call, Commands, OnGoal},
};
use crate::{client::goal_path, intake, text};

#[derive(Args)]
pub struct Goal {
    #[command(subcommand)]
    command: Command,
    /// Prints JSON, for scripts.
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand)]
enum Command {
    /// Creates a goal from a goal file, and starts it.
    Create {
        #[arg(value_name = "GOAL.toml")]
        file: PathBuf,
        /// Replaces the file's seed.
        #[arg(long)]
        seed: Option<u64>,
    },
    /// Lists the goals.
    List,
    /// Lists what waits for you, across goals.
    Needs,
    /// Shows the facts that the goal's page shows.
    Status {
        id: String,
        /// Shows them as they stood at this moment of the timeline.
        #[arg(long, value_name = "MOMENT")]
        at: Option<u32>,
    },
    /// Shows one version: its facts, its content and what changed.
    Read { id: String, version: u32 },
    /// Shows the members, their seats and their grants.
    Team { id: String },
    #[command(flatten)]
    Verb(Call<Commands>),
}

impl Goal {
    pub async fn run(self) -> Result<()> {
        let Self { command, json, connection } = self;
        match command {
            Command::Create { file, seed } => {
                let (file, _) = intake::read(&file, seed)?;
                let client = connection.open()?;
                let created: Created = client.post("/api/goals", &file).await?;
                print_either(json, &created, || {
                    format!("Created {0}. Watch it at {1}/goals/{0}", created.id, client.url)
                })
            }
            Command::List => {
                let list: GoalList = connection.open()?.get("/api/goals").await?;
                let lines = list.goals.iter().map(|goal| {
                    format!(
                        "{}  {}  ({})",
                        goal.id,
                        goal.title,
                        goal.outcome.map_or(goal.phase.label(), |outcome| outcome.label())
                    )
                });
                print_either(json, &list, || {
                    or_else(lines, "There are no goals. Create one with `atelier goal create`.")
                })
            }
            Command::Needs => {
                let Overview { needs, .. } = connection.open()?.get("/api/overview").await?;
                let lines = needs
                    .iter()
                    .map(|item| format!("{}  {}: {}", item.goal, item.title, text::need(&item.need)));
                print_either(json, &needs, || or_else(lines, "Nothing needs you."))
            }
            Command::Status { id, at } => {
                let path =
                    goal_path(&id) + &at.map(|moment| format!("/moments/{moment}")).unwrap_or_default();
                let snapshot: Replica = connection.open()?.get(&path).await?;
                print_either(json, &snapshot, || text::goal(&snapshot))
            }
            Command::Read { id, version } => {
                let client = connection.open()?;
                let document: Document =
                    client.get(&format!("{}/versions/{version}", goal_path(&id))).await?;
                let snapshot: Replica = client.get(&goal_path(&id)).await?;
                print_either(json, &document, || text::version(&document, &snapshot))
            }
            Command::Team { id } => {
                let roster: Roster = connection.open()?.get(&format!("{}/team", goal_path(&id))).await?;
                print_either(json, &roster, || text::roster(&roster))
            }
            Command::Verb(Call { verb, common: OnGoal { goal }, body, .. }) => {
                let receipt: Receipt =
                    connection.open()?.post(&format!("{}/commands/{verb}", goal_path(&goal)), &body).await?;
                let created = receipt
                    .id
                    .filter(|_| receipt.effects.is_empty())
                    .map(|id| format!("Done. Its id is {id}."));
                print_either(json, &receipt, || {
                    or_else(created.into_iter().chain(receipt.effects.clone()), "Done.")
                })
            }
        }
    }
}

fn or_else(lines: impl Iterator<Item = String>, none: &str) -> String {
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty()).unwrap_or(none.into())
}
