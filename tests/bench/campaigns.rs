//! Whole campaigns: how long they take, and how well they go.

use std::path::Path;

use atelier_api::Fault;
use atelier_lab::snar::true_yield;
use serde_json::{Value, json};

use crate::{
    Timings, report,
    support::{Scratch, snar, study::Trial},
};

fn time_run(what: &str, goal: &Value, options: &[&str], runs: usize) {
    let scratch = Scratch::new();
    scratch.write("goal.toml", toml::to_string(goal).unwrap());
    Timings::of(runs, |seed| {
        drop(scratch.json(&[&["run", "goal.toml", "--seed", &seed.to_string()], options].concat()))
    })
    .report(what);
}

pub fn headless() {
    time_run("100 experiments (target 1 s)", &snar(100, 1.0), &[], 20);
    time_run("100 experiments, kept with --data", &snar(100, 1.0), &["--data", "data"], 20);
    time_run("1,000 experiments", &snar(1_000, 1.0), &[], 3);
}

pub fn objections() {
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let trials =
        |faults: &[Fault]| (1..=200).map(|seed| Trial::of_example(Some(seed), faults)).collect::<Vec<_>>();
    let (high, low) = trials(&[Fault::DetectorDrift]).into_iter().partition(|trial| trial.gain > Some(1.0));
    for (name, trials) in
        [("no fault", trials(&[])), ("a detector reads high", high), ("a detector reads low", low)]
    {
        let objected = trials.iter().filter(|trial| trial.report.objections > 0).count();
        report(&format!("{name}: campaigns with an objection"), format!("{objected} of {}", trials.len()));
        let [first, adopted] =
            [0, 1].map(|which| mean(trials.iter().map(|trial| trial.true_yields()[which]).collect()));
        report(
            "  mean true yield: first claimed winner, final adopted one",
            format!("{first:.1} %, {adopted:.1} %"),
        );
        let corrections: Vec<_> = trials.iter().filter_map(|trial| trial.correction.as_ref()).collect();
        if !corrections.is_empty() {
            let [before, after] = [0, 1]
                .map(|side| mean(corrections.iter().filter_map(|pair| true_yield(&pair[side])).collect()));
            report(
                "  mean true yield: just before the correction, just after",
                format!("{before:.1} %, {after:.1} %"),
            );
        }
    }
}

pub fn tables(data: Option<&Path>) {
    let Some(data) = data else {
        return report("skipped", "give --data DIR, with the public tables in DIR/tables");
    };
    for (name, goal, _) in public_tables(data) {
        time_run(&format!("{name}, 100 experiments"), &goal, &[], 10);
    }
}

/// Each one's name, a goal of 100 experiments on it, and the value of its top 1 %.
pub fn public_tables(data: &Path) -> [(&'static str, Value, f64); 5] {
    let tables = [
        ("direct_arylation.csv", "yield", "maximize", &["entry"][..], 90.39),
        ("suzuki_miyaura.csv", "yield", "maximize", &["entry"], 96.2),
        ("crossed_barrel.csv", "toughness", "maximize", &[], 41.1615),
        ("agnp.csv", "loss", "minimize", &[], 0.169342),
        ("perovskite.csv", "Instability index", "minimize", &[], 27_122.0),
    ];
    tables.map(|(name, measure, direction, ignore, top)| {
        let goal = json!({
            "title": name, "objective": {"measure": measure, "direction": direction}, "budget": {"experiments": 100},
            "lab": {"table": data.join("tables").join(name).canonicalize().unwrap(), "ignore": ignore},
        });
        (name, goal, top)
    })
}
