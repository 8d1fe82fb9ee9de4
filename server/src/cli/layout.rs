//! `atelier layout`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use atelier_api::{
    Draft, DraftStanding, Layout, LayoutBlocker, LayoutComparison, Publish, SaveDraft, TrialPlan, wording,
};
use atelier_floor::{standard, survey};
use clap::{Args, Subcommand};

use super::{connection::Connection, print, print_either, write_line};
use crate::intake::{self, Import};

const DRAFT: &str = "/api/layouts/draft";

#[derive(Args)]
pub struct Layouts {
    #[command(subcommand)]
    command: Command,
    /// Prints JSON.
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand)]
enum Command {
    /// Prints the draft as a file, with its device models.
    Export {
        /// A published revision, in place of the draft.
        #[arg(long, value_name = "NUMBER")]
        revision: Option<u32>,
    },
    /// Makes a file the draft. A file of models alone adds them to it.
    Import {
        file: PathBuf,
        /// Goes ahead even if the draft has changes that were never published.
        #[arg(long)]
        replace: bool,
    },
    /// Lists the blockers of a file, with no server, or else of the draft.
    Check { file: Option<PathBuf> },
    /// Rehearses one plan on the draft and on the current revision.
    Compare {
        #[arg(long, default_value_t = TrialPlan::default().samples)]
        samples: u32,
        /// Of each reaction.
        #[arg(long, default_value_t = TrialPlan::default().minutes)]
        minutes: f64,
    },
    /// Publishes the draft as the revision that new goals get.
    Publish,
}

impl Layouts {
    pub async fn run(self) -> Result<()> {
        let Self { command, json, connection } = self;
        if let Command::Check { file: Some(file) } = &command {
            return verdict(json, &survey::blockers(&read(file, &standard::layout())?.layout));
        }
        let client = connection.open()?;
        let Draft { layout: draft, standing } = client.get(DRAFT).await?;
        match command {
            Command::Check { .. } => verdict(json, &standing.blockers),
            Command::Export { revision } => {
                let query = revision.map(|revision| format!("?revision={revision}")).unwrap_or_default();
                write_line(client.text(&format!("/api/layouts/file{query}")).await?.trim_end())
            }
            Command::Import { file, replace } => {
                let Import { layout, is_a_floor } = read(&file, &draft)?;
                let loses_nothing = !standing.changed || !is_a_floor || layout == draft;
                ensure!(
                    replace || loses_nothing,
                    "The draft has changes that were never published. Export it to keep them, then add --replace."
                );
                let saved: DraftStanding =
                    client.post(DRAFT, &SaveDraft { follows: standing.save, layout }).await?;
                print_either(json, &saved, || format!("It is now the draft. {}", listed(&saved.blockers)))
            }
            Command::Compare { samples, minutes } => {
                let compared: LayoutComparison =
                    client.post("/api/layouts/comparisons", &TrialPlan { samples, minutes }).await?;
                let heading = ("Predicted", [format!("Revision {}", compared.revision), "Draft".into()]);
                let lines = [heading]
                    .into_iter()
                    .chain(compared.rows())
                    .map(|(name, [current, draft])| format!("{name:<17} {current:<30} {draft}"));
                print_either(json, &compared, || {
                    lines.chain([compared.verdict()]).collect::<Vec<_>>().join("\n")
                })
            }
            Command::Publish => {
                let now: DraftStanding =
                    client.post("/api/layouts", &Publish { save: standing.save }).await?;
                match json {
                    true => print_either(json, &now, String::new),
                    false if standing.changed => {
                        print(&format!("New goals get revision {}. Others keep theirs.", now.current))
                    }
                    false => print(&format!("The draft is already revision {}.", now.current)),
                }
            }
        }
    }
}

fn read(file: &Path, base: &Layout) -> Result<Import> {
    Ok(intake::read_layout(&file.display().to_string(), &intake::read_toml(file)?, base)?)
}

fn verdict(json: bool, blockers: &[LayoutBlocker]) -> Result<()> {
    print_either(json, &blockers, || listed(blockers))?;
    if !blockers.is_empty() {
        bail!("It cannot be used until each blocker is cleared.");
    }
    Ok(())
}

fn listed(blockers: &[LayoutBlocker]) -> String {
    let line = |LayoutBlocker { check, cause, remedy, repair, .. }: &LayoutBlocker| {
        let repair = repair.map(|[x, y]| format!(" It would pass this at [{x:.2}, {y:.2}]."));
        format!("\n  {check:?}: {cause} {remedy}{}", repair.unwrap_or_default())
    };
    match blockers {
        [] => "It has no blockers.".into(),
        _ => format!(
            "It has {}:{}",
            wording::count(blockers.len(), "blocker"),
            blockers.iter().map(line).collect::<String>()
        ),
    }
}
