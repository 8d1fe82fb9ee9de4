//! `atelier compare`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use atelier_api::wording;
use clap::Args;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::{print_either, read_goal};
use crate::{
    compare::{self, Median, Standing},
    http,
};

#[derive(Args)]
pub struct Compare {
    /// It needs a simulated lab and a target.
    #[arg(value_name = "GOAL.toml")]
    file: PathBuf,
    /// `built-in`, `random`, or a command that reads a line of results and writes a line of proposals each round.
    #[arg(long = "planner", default_values = ["built-in", "random"])]
    planners: Vec<String>,
    /// Each planner runs seeds 1 to this.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=10_000))]
    seeds: u64,
    /// Writes the plots, as a self-contained page.
    #[arg(long, value_name = "FILE.html")]
    plot: Option<PathBuf>,
    /// Prints JSON, with each seed's figures.
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let (_, founding) = read_goal(&self.file, None, atelier_floor::standard::layout())?;
        let campaign = founding.charter.campaign.as_ref().filter(|campaign| !campaign.bench);
        let campaign = campaign
            .context("Planners are compared in a simulated lab. Give the goal a `table` or a `model`.")?;
        ensure!(
            campaign.objective.target.is_some(),
            "The goal has no target to reach. Under [objective], set `target`."
        );
        let progress = ProgressBar::new(self.seeds * self.planners.len() as u64);
        let standing = |planner: &String| {
            let trial = |seed| {
                compare::trial(&founding, planner, seed).with_context(|| format!("{planner}, seed {seed}"))
            };
            let seeds = (1..=self.seeds)
                .into_par_iter()
                .map(trial)
                .inspect(|_| progress.inc(1))
                .collect::<Result<_>>()?;
            Ok(Standing::new(planner.clone(), seeds))
        };
        let standings = self.planners.iter().map(standing).collect::<Result<Vec<_>>>();
        progress.finish_and_clear();
        let (standings, title) = (standings?, &founding.charter.title);
        let lines: Vec<_> = standings.iter().map(words).collect();
        print_either(self.json, &standings, || {
            format!(
                "Medians over {}, with 95 % intervals.\n\n{}",
                wording::count(self.seeds, "seed"),
                lines.join("\n\n")
            )
        })?;
        let page =
            || atelier_app::comparison(title, lines.clone(), compare::plots(&standings), http::styles());
        self.plot
            .map_or(Ok(()), |path| std::fs::write(&path, page()).with_context(|| path.display().to_string()))
    }
}

fn words(Standing { planner, reached, searches, experiments, lab_hours, seeds }: &Standing) -> String {
    let value = |value: Option<f64>| {
        value.map_or("a miss".into(), |value| ((value * 100.0).round() / 100.0).to_string())
    };
    let figure = |Median { median, interval }: &Median| {
        let interval = interval
            .filter(|[low, _]| low.is_some())
            .map(|[low, high]| format!(" ({} to {})", value(low), value(high)));
        format!("{}{}", value(*median), interval.unwrap_or_default())
    };
    format!(
        "{planner}: reached the target on {reached} of {}\n  Search experiments  {}\n  All experiments     {}\n  Lab hours           {}",
        seeds.len(),
        figure(searches),
        figure(experiments),
        figure(lab_hours)
    )
}
