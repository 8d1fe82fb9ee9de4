//! `atelier run`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use atelier_api::Phase;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::{print_either, read_goal};
use crate::{
    data_folder::DataFolder,
    headless::Headless,
    store::{Append, Checkpoint, Store},
};

/// With `--data`, how many steps share a write. Nobody is waiting for a reply, so it can be many.
const STEPS_PER_APPEND: usize = 200;

#[derive(Args)]
pub struct Run {
    #[arg(value_name = "GOAL.toml")]
    file: PathBuf,
    /// Replaces the file's seed.
    #[arg(long)]
    seed: Option<u64>,
    /// Prints one JSON object, the same for the same seed.
    #[arg(long)]
    json: bool,
    /// Keeps the goal in this data folder, for `atelier serve`.
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Run {
    pub async fn run(self) -> Result<()> {
        let (_, founding) = read_goal(&self.file, self.seed, atelier_floor::standard::layout())?;
        let budget = founding.charter.campaign.as_ref().map_or(0, |campaign| campaign.experiments);
        let folder = self.data.map(|path| DataFolder::open(Some(path))).transpose()?;
        let store = match &folder {
            Some(folder) => Some(Store::open(&folder.database_url()).await?),
            None => None,
        };
        let style = ProgressStyle::with_template("{bar:30} {pos} of {len} experiments  {msg}")?;
        let progress = ProgressBar::new(budget.into()).with_style(style);

        let (mut run, first) = Headless::start(founding);
        let (mut commits, mut checkpoint_at) = (vec![first], Checkpoint::blank(run.goal.id()).next);
        let mut truth = run.truth.clone();
        loop {
            let next = run.advance()?;
            let finished = next.is_none();
            if let Some(moment) = next.as_ref().and_then(|commit| commit.changes.moments.last()) {
                progress.set_position(run.measured() as u64);
                progress.set_message(moment.text.clone());
            }
            commits.extend(next.filter(|_| store.is_some()));
            if let Some(store) =
                store.as_ref().filter(|_| commits.len() >= if finished { 1 } else { STEPS_PER_APPEND })
            {
                let mut append = Append::to(run.goal.id());
                commits.drain(..).for_each(|commit| append.commit(commit, None));
                append.truth(truth.take().as_ref());
                checkpoint_at = append.close(&mut run.goal, checkpoint_at);
                store.append(append).await?;
            }
            if finished {
                break;
            }
        }
        progress.finish_and_clear();

        let report = run.report();
        print_either(self.json, &report, || crate::text::outcome(&run.snapshot()))?;
        if report.phase != Phase::Completed {
            let reason = report.reason.unwrap_or_default();
            bail!(
                "The goal cannot go on by itself. {}: {}. Create it on a server, where a person can answer.",
                report.phase.label(),
                reason.trim_end_matches(['.', '?'])
            );
        }
        Ok(())
    }
}
