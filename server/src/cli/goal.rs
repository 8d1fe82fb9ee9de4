//! `atelier goal`.

use std::{io::Write, path::PathBuf};

use anyhow::{Context, Result, bail};
use atelier_api::{
    Created, DeletionPreview, DeletionReceipt, Document, Evidence, File, GoalList, Overview, Receipt,
    Replica, Roster, Share, ShareLink,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{
    Connection, data, note, print_either,
    verbs::{Call, Commands, OnGoal},
    write_line,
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
    /// Shows where a round's conclusion came from, and what is missing.
    Evidence {
        id: String,
        /// The default is the one that the conclusion comes from.
        #[arg(long)]
        round: Option<u32>,
    },
    /// Prints every experiment or finding as CSV.
    Export {
        id: String,
        /// Prints a self-contained HTML report instead.
        #[arg(long)]
        html: bool,
        /// Writes all that the goal owns to this file instead, for `import`.
        #[arg(long, value_name = "FILE", conflicts_with = "html")]
        whole: Option<PathBuf>,
    },
    /// Adds a goal that was exported whole, from any server.
    Import { file: PathBuf },
    /// Shows what a goal owns and, with --yes, deletes it for good.
    Delete {
        id: String,
        #[arg(long)]
        yes: bool,
    },
    /// Prints a link that shows the goal read-only, without its notes, chat or restricted evidence.
    Share {
        id: String,
        /// How long it lasts [default: 30]
        #[arg(long)]
        days: Option<u16>,
    },
    /// Prints the newest run sheet as CSV.
    Sheet { id: String },
    /// Enters the results from a run sheet that has been filled in.
    Upload { id: String, file: PathBuf },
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
                let client = connection.open()?;
                let (file, _) = super::read_goal(&file, seed, client.get("/api/layouts/current").await?)?;
                let created: Created = client.post("/api/goals", &file).await?;
                print_either(json, &created, || {
                    format!("Created {0}. Watch it at {1}/goals/{0}", created.id, client.url)
                })
            }
            Command::List => {
                let (client, mut list) = (connection.open()?, GoalList { goals: vec![], next: Some(0) });
                while let Some(after) = list.next {
                    let page: GoalList = client.get(&format!("/api/goals?after={after}")).await?;
                    list.goals.extend(page.goals);
                    list.next = page.next;
                }
                let lines = list
                    .goals
                    .iter()
                    .map(|goal| format!("{}  {}  ({})", goal.id, goal.title, goal.standing()));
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
                print_either(json, &snapshot, || {
                    let past = at.map(|moment| format!("Historical, as of moment {moment}.\n"));
                    past.unwrap_or_default() + &text::goal(&snapshot)
                })
            }
            Command::Read { id, version } => {
                let client = connection.open()?;
                let document: Document =
                    client.get(&format!("{}/versions/{version}", goal_path(&id))).await?;
                let snapshot: Replica = client.get(&goal_path(&id)).await?;
                print_either(json, &document, || text::version(&document, &snapshot))
            }
            Command::Evidence { id, round } => {
                let query = round.map(|round| format!("?round={round}")).unwrap_or_default();
                let evidence: Evidence =
                    connection.open()?.get(&format!("{}/evidence{query}", goal_path(&id))).await?;
                print_either(json, &evidence, || text::evidence(&evidence))
            }
            Command::Export { id, whole: Some(path), .. } => {
                let mut response =
                    connection.open()?.transfer(&format!("{}/archive", goal_path(&id)), None).await?;
                let fill = async |mut file: &std::fs::File| {
                    while let Some(chunk) = response.chunk().await? {
                        file.write_all(&chunk)?;
                    }
                    Ok(())
                };
                data::write_new(&path, fill).await?;
                print_either(json, &json!({ "file": path }), || format!("The goal is in {}.", path.display()))
            }
            Command::Import { file } => {
                let archive = tokio::fs::File::open(&file)
                    .await
                    .with_context(|| format!("{} cannot be read", file.display()))?;
                let client = connection.open()?;
                let created: Created = client.transfer("/api/archives", Some(archive)).await?.json().await?;
                print_either(json, &created, || {
                    format!("Imported. It is at {}/goals/{}", client.url, created.id)
                })
            }
            Command::Delete { id, yes: false } => {
                let preview: DeletionPreview =
                    connection.open()?.get(&format!("{}/deletion", goal_path(&id))).await?;
                print_either(json, &preview, || {
                    [format!("“{}” owns {}.", preview.title, preview.holdings.words())]
                        .into_iter()
                        .chain(preview.effects.iter().map(|effect| format!("If it is deleted: {effect}")))
                        .collect::<Vec<_>>()
                        .join("\n")
                })?;
                bail!("Nothing was deleted. To delete it for good, add --yes.")
            }
            Command::Delete { id, .. } => {
                let receipt: DeletionReceipt =
                    connection.open()?.post(&format!("{}/deletion", goal_path(&id)), &json!({})).await?;
                print_either(json, &receipt, || format!("Deleted, with its {}.", receipt.holdings.words()))
            }
            Command::Share { id, days } => {
                let link: ShareLink =
                    connection.open()?.post(&format!("{}/shares", goal_path(&id)), &Share { days }).await?;
                print_either(json, &link, || link.url.clone())
            }
            Command::Export { id, html, .. } => {
                let name = if html { "report.html" } else { "export.csv" };
                write_line(connection.open()?.text(&format!("{}/{name}", goal_path(&id))).await?.trim_end())
            }
            Command::Sheet { id } => {
                let client = connection.open()?;
                let snapshot: Replica = client.get(&goal_path(&id)).await?;
                let sheet = snapshot
                    .sheets
                    .last()
                    .context("The goal has no run sheet. Only one with `bench = true` has.")?;
                write_line(
                    client.text(&format!("{}/sheets/{}/file", goal_path(&id), sheet.task)).await?.trim_end(),
                )
            }
            Command::Upload { id, file } => {
                let (text, sheet) = intake::read_table(&file)?;
                sheet.iter().for_each(|sheet| note(sheet));
                let file = File {
                    name: file.with_extension("csv").display().to_string(),
                    base64: BASE64_STANDARD.encode(text),
                };
                let receipt: Receipt =
                    connection.open()?.post(&format!("{}/sheets", goal_path(&id)), &file).await?;
                print_either(json, &receipt, || receipt.effects.join("\n"))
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
