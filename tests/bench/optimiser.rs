//! The Planner on public tables: how many experiments it needs, and how long a suggestion takes.

use std::{
    env,
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use atelier::intake;
use atelier_api::{Measured, Results};
use atelier_lab::Chemistry;
use atelier_members::optimiser;
use rand::{SeedableRng, seq::index};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{Timings, campaigns::public_tables, report, support::Scratch};

const SEEDS: usize = 300;
const NO_DATA: &str = "give --data DIR, with the public tables in DIR/tables";

pub fn search(data: Option<&Path>) {
    let Some(data) = data else { return report("skipped", NO_DATA) };
    let medians = public_tables(data).map(|(name, mut goal, top)| {
        // The target only ends the campaign. The Planner does not use it.
        (goal["budget"], goal["objective"]["target"], goal["lab"]["replicates"]) =
            (json!({"experiments": 400, "batch": 1}), json!(top), json!("mean"));
        let sign = if goal["objective"]["direction"] == "maximize" { 1.0 } else { -1.0 };
        let scratch = Scratch::new();
        scratch.write("goal.toml", toml::to_string(&goal).unwrap());
        let count = |seed: usize| {
            let report = scratch.json(&["run", "goal.toml", "--seed", &seed.to_string()]);
            let searches =
                report["experiments"].as_array().unwrap().iter().filter(|one| one["purpose"] == "search");
            searches
                .take(100)
                .position(|one| sign * one["value"].as_f64().unwrap() >= sign * top)
                .map_or(101, |place| place + 1)
        };
        let mut counts: Vec<_> = (1..=SEEDS).into_par_iter().map(count).collect();
        counts.sort();
        let median = (counts[SEEDS / 2 - 1] + counts[SEEDS / 2]) as f64 / 2.0;
        report(
            &format!("{name}: search experiments to the top 1 %"),
            format!("median {median}, p90 {}", counts[SEEDS * 9 / 10]),
        );
        median
    });
    report(
        "geometric mean of the first three",
        format!("{:.1}", medians[..3].iter().product::<f64>().cbrt()),
    );
}

pub fn suggestions(data: Option<&Path>) {
    let Some(data) = data else { return report("skipped", NO_DATA) };
    for (name, goal, _) in &public_tables(data)[..3] {
        for count in [50, 500] {
            let (results, mut dice) = (observed(goal, count), rand_chacha::ChaCha8Rng::seed_from_u64(1));
            let ours = Timings::of(21, |_| drop(optimiser::suggest(&results, 1, &mut dice))).ms(0.5);
            let theirs = plain_gp_ms(&results);
            report(
                &format!("{name}, {count} observations"),
                format!("{ours:.2} ms; scikit-learn {theirs:.1} ms; {:.3} of it", ours / theirs),
            );
        }
    }
}

/// Rows drawn at random.
fn observed(goal: &Value, count: usize) -> Results {
    let scratch = Scratch::new();
    let (_, founding) = intake::read(
        &scratch.write("goal.toml", toml::to_string(goal).unwrap()).path("goal.toml"),
        None,
        atelier_floor::standard::layout(),
    )
    .unwrap();
    let (campaign, Chemistry::Table { results, .. }) =
        (founding.charter.campaign.unwrap(), founding.truth.unwrap().chemistry)
    else {
        panic!("it has no table")
    };
    let measured = |row: usize| Measured {
        conditions: campaign.space.conditions_at(&campaign.space.rows.as_ref().unwrap()[row]),
        value: results[row][0][0],
        others: Default::default(),
        readings: vec![],
    };
    let rows = index::sample(&mut rand_chacha::ChaCha8Rng::seed_from_u64(2), results.len(), count);
    let results = rows.into_iter().map(measured).collect();
    Results {
        wanted: None,
        objective: campaign.objective.clone(),
        space: (*campaign.space).clone(),
        results,
        pending: vec![],
        avoid: vec![],
    }
}

fn plain_gp_ms(results: &Results) -> f64 {
    let mut python = Command::new(env::var("PYTHON").expect("./x bench sets PYTHON"));
    let mut child = python
        .arg("../tests/bench/plain_gp.py")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&serde_json::to_vec(results).unwrap()).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap().trim().parse().unwrap()
}
