//! Planners side by side: the same goal, over the same seeds, under the same policy and gate.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};
use atelier_api::{Outcome, Phase, Plan, Plot, Purpose, Results, Series, Trace};
use atelier_members::optimiser;
use rand::SeedableRng;
use serde::Serialize;

use crate::{agent::tools::Propose, headless::Headless, intake::Founding, problem::Refused};

/// What reaching the target took, checks and confirmation included.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cost {
    pub searches: f64,
    pub experiments: f64,
    pub lab_hours: f64,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    pub planner: String,
    pub reached: usize,
    pub searches: Median,
    pub experiments: Median,
    pub lab_hours: Median,
    /// For each seed. Null where the target was missed.
    pub seeds: Vec<Option<Cost>>,
}

/// A value is null where it falls among the misses, which count as more than any other.
#[derive(Debug, PartialEq, Serialize)]
pub struct Median {
    pub median: Option<f64>,
    /// At least 95 %, from order statistics. Null with fewer than six seeds.
    pub interval: Option<[Option<f64>; 2]>,
}

/// `planner` is `built-in`, `random`, or a command.
pub fn trial(founding: &Founding, planner: &str, seed: u64) -> Result<Option<Cost>> {
    let mut founding = founding.clone();
    founding.truth.iter_mut().for_each(|truth| truth.seed = seed);
    let (mut run, _) = Headless::start(founding);
    match planner {
        "built-in" => while run.advance()?.is_some() {},
        "random" => {
            let mut dice = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
            let mut plan = |results: &Results| {
                let count = results.wanted.map_or(0, |wanted| wanted.experiments as usize);
                Ok(Propose {
                    experiments: optimiser::at_random(results, count, &mut dice),
                    method: Some("Drawn at random.".into()),
                }
                .plan())
            };
            while run.advance_with(&mut plan)?.is_some() {}
        }
        command => with_command(&mut run, command, seed)?,
    }
    let report = run.report();
    if report.phase != Phase::Completed {
        bail!("The goal cannot go on by itself: {}", report.reason.unwrap_or_default());
    }
    let searches =
        report.experiments.iter().filter(|experiment| experiment.purpose == Purpose::Search).count() as f64;
    let lab_hours = report.lab.map_or(0.0, |lab| lab.hours);
    Ok((report.outcome == Some(Outcome::TargetReached)).then_some(Cost {
        searches,
        experiments: report.experiments.len() as f64,
        lab_hours,
    }))
}

/// One process for the campaign. It reads a line of `results` and writes a line of `propose`, each round.
fn with_command(run: &mut Headless, command: &str, seed: u64) -> Result<()> {
    let words = shlex::split(command)
        .filter(|words| !words.is_empty())
        .context("The command has a quotation that is not closed, or is empty.")?;
    let mut child = Command::new(&words[0])
        .args(&words[1..])
        .env("ATELIER_SEED", seed.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("It is not `built-in` or `random`, and cannot be started as a command")?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).context("It has no pipes")?;
    let (mut lines, mut last_task) = (BufReader::new(output).lines(), None);
    let mut plan = |results: &Results| -> Result<Plan> {
        let task = results.wanted.map(|wanted| wanted.task);
        if std::mem::replace(&mut last_task, task) == task {
            bail!("Its plan was rejected. It must not repeat conditions that were tried or planned already.");
        }
        writeln!(input, "{}", serde_json::to_string(results)?).context("It stopped reading")?;
        let line = lines.next().context("It ended with no proposal")??;
        let json = serde_json::from_str(&line).context("What it printed is not a line of JSON")?;
        Ok(Refused::parse::<Propose>(&json)?.plan())
    };
    let outcome = std::iter::from_fn(|| run.advance_with(&mut plan).transpose())
        .try_for_each(|commit| commit.map(drop));
    drop(input);
    if outcome.is_err() {
        let _ = child.kill();
    }
    child.wait()?;
    outcome
}

impl Standing {
    pub fn new(planner: String, seeds: Vec<Option<Cost>>) -> Self {
        let median = |of: fn(&Cost) -> f64| Median::of(&sorted(&seeds, of), seeds.len());
        Self {
            planner,
            reached: seeds.iter().flatten().count(),
            searches: median(|cost| cost.searches),
            experiments: median(|cost| cost.experiments),
            lab_hours: median(|cost| cost.lab_hours),
            seeds,
        }
    }
}

fn sorted(seeds: &[Option<Cost>], of: fn(&Cost) -> f64) -> Vec<f64> {
    let mut values: Vec<_> = seeds.iter().flatten().map(of).collect();
    values.sort_by(f64::total_cmp);
    values
}

impl Median {
    /// `reached` is sorted, and the rest of `count` are misses.
    pub fn of(reached: &[f64], count: usize) -> Self {
        let at = |place: usize| reached.get(place).copied();
        let beyond = atelier_members::statistics::ranks_beyond_median(count);
        Self {
            median: at((count - 1) / 2).zip(at(count / 2)).map(|(low, high)| low.midpoint(high)),
            interval: beyond.map(|beyond| [at(beyond), at(count - 1 - beyond)]),
        }
    }
}

pub fn plots(standings: &[Standing]) -> Vec<Plot> {
    let plot = |x: &str, of: fn(&Cost) -> f64| {
        let most = standings.iter().flat_map(|standing| sorted(&standing.seeds, of)).fold(0.0, f64::max);
        let series = standings.iter().map(|standing| {
            let share = |count: usize| 100.0 * count as f64 / standing.seeds.len() as f64;
            let steps =
                sorted(&standing.seeds, of).into_iter().zip(1..).map(|(cost, count)| [cost, share(count)]);
            let points =
                [[0.0, 0.0]].into_iter().chain(steps).chain([[most, share(standing.reached)]]).collect();
            Series { name: standing.planner.clone(), trace: Trace::Steps, points }
        });
        Plot {
            title: format!("{x} to the target"),
            caption: "Higher and further left is better. Checks and confirmation count.".into(),
            x: x.into(),
            y: "Seeds at the target (%)".into(),
            names: vec![],
            series: series.collect(),
        }
    };
    vec![plot("Experiments", |cost| cost.experiments), plot("Lab hours", |cost| cost.lab_hours)]
}
