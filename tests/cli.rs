//! The command line, on a user's own files.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::Scratch;

const GOAL: &str = r#"title = "Best conditions"

[objective]
measure = "yield"
direction = "maximize"

[budget]
experiments = 30
batch = 4

[lab]
table = "screen.csv"
ignore = ["entry"]
speed = 1e9
"#;

/// 48 rows with one smooth peak, by ligand and temperature.
fn screen() -> BTreeMap<(String, u64), f64> {
    let row = |ligand: u64, heat: u64| {
        let value = 90.0 - 7.1 * (ligand as f64 - 2.0).abs() - (heat as f64 - 100.0).powi(2) / 97.0;
        ((format!("L{ligand}, hindered"), heat), value)
    };
    (0..6).flat_map(|ligand| (0..8).map(move |step| row(ligand, 50 + 10 * step))).collect()
}

fn with_files(goal: &str) -> Scratch {
    let rows = screen()
        .into_iter()
        .enumerate()
        .map(|(n, ((ligand, heat), value))| format!("{n},\"{ligand}\",{heat},{value}\n"));
    let scratch = Scratch::new();
    scratch
        .write("goal.toml", goal)
        .write("screen.csv", format!("entry,ligand,Temp_C,yield\n{}", rows.collect::<String>()));
    scratch
}

fn table_value(conditions: &Value) -> f64 {
    screen()[&(conditions["ligand"].as_str().unwrap().to_owned(), conditions["Temp_C"].as_u64().unwrap())]
}

#[test]
fn every_reported_value_is_the_tables_and_the_seed_fixes_the_campaign() {
    let scratch = with_files(GOAL);
    let report = scratch.json(&["run", "goal.toml", "--seed", "3"]);
    assert_eq!(
        (&report["phase"], &report["outcome"], &report["objections"]),
        (&json!("completed"), &json!("budget_spent"), &json!(0))
    );
    let experiments = report["experiments"].as_array().unwrap();
    assert_eq!(experiments.len(), 30);
    let mut searched = BTreeSet::new();
    for experiment in experiments.iter().filter(|e| !e["conditions"].is_null()).chain([&report["conclusion"]])
    {
        assert_eq!(experiment["value"], table_value(&experiment["conditions"]));
        assert_eq!(experiment["authority"], "simulated");
        assert!(experiment["purpose"] != "search" || searched.insert(experiment["conditions"].to_string()));
    }
    assert_eq!(report, scratch.json(&["run", "goal.toml", "--seed", "3"]));
    assert_ne!(report, scratch.json(&["run", "goal.toml", "--seed", "4"]));
}

#[test]
fn a_campaign_ends_at_its_target_or_with_its_table() {
    let end = |goal: String| {
        let report = with_files(&goal.replace("= 30", "= 200")).json(&["run", "goal.toml"]);
        (report["outcome"].as_str().unwrap().to_owned(), report["conclusion"]["value"].as_f64().unwrap())
    };
    assert_eq!(end(GOAL.replace("[budget]", "target = 90\n[budget]")), ("target_reached".into(), 90.0));
    let lowest = screen().into_values().reduce(f64::min).unwrap();
    assert_eq!(end(GOAL.replace("maximize", "minimize")), ("table_exhausted".into(), lowest));
}

#[test]
fn a_bad_file_is_named_with_its_place_and_fix_and_creates_nothing() {
    let cases = [
        (GOAL.replace("experiments", "experimnets"), "goal.toml, line 8", "Did you mean `experiments`?"),
        (GOAL.replace("maximize", "maximum"), "goal.toml, line 5", "Did you mean `maximize`?"),
        (GOAL.replace("batch = 4", "batch = 0"), "goal.toml, line 9", "from 1 to 96"),
        (GOAL.replace("batch = 4", "batch = \"4\""), "goal.toml, line 9", "numbers without"),
        (GOAL.replace("title = \"Best conditions\"", ""), "goal.toml", "Add `title`."),
        (GOAL.replace("screen.csv", "scren.csv"), "goal.toml, line 12", "Check the path."),
        (GOAL.replace("\"yield\"", "\"yeild\""), "screen.csv, line 1", "Did you mean “yield”?"),
        (GOAL.replace("\"yield\"", "\"ligand\""), "screen.csv, line 2", "Write a number"),
    ];
    for (goal, place, fix) in cases {
        let scratch = with_files(&goal);
        let _server = scratch.serve();
        for command in [["run", "goal.toml", "--data", "kept"].as_slice(), &["goal", "create", "goal.toml"]] {
            let message = scratch.fails(command);
            assert!(message.contains(place) && message.contains(fix), "{message}");
        }
        assert!(!scratch.path("kept").exists());
    }
}

#[test]
fn a_goal_that_needs_a_person_prints_its_json_and_fails() {
    let output = Scratch::new().write("goal.toml", "title = \"Why?\"").run(&["run", "goal.toml", "--json"]);
    assert!(!output.status.success());
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["phase"], "needs_you");
}

#[tokio::test]
async fn the_owners_commands_find_the_local_server_and_agree_with_a_headless_run() {
    let scratch = with_files(GOAL);
    assert!(scratch.fails(&["goal", "list"]).contains("Start one with `atelier serve`"));
    let headless = scratch.json(&["run", "goal.toml", "--data", "data"]);
    let server = scratch.serve();
    let kept = scratch.json(&["goal", "list"])["goals"][0]["id"].clone();
    let created = scratch.json(&["goal", "create", "goal.toml"])["id"].clone();
    for id in [kept.as_str().unwrap(), created.as_str().unwrap()] {
        server.owner.completed(&format!("/api/goals/{id}")).await;
        let status = scratch.json(&["goal", "status", id]);
        assert_eq!(
            (&status["phase"], &status["conclusion"]["best"]),
            (&json!("completed"), &headless["conclusion"])
        );
        assert!(scratch.prints(&["goal", "status", id]).contains("Verifier accepted Round"));
    }
}

#[tokio::test]
async fn the_controls_report_their_effects_and_text_cannot_drive_the_terminal() {
    let scratch = with_files(&GOAL.replace("1e9", "1").replace("Best", "\\u001b[2J\\u202e"));
    let _server = scratch.serve();
    let id = scratch.json(&["goal", "create", "goal.toml"])["id"].as_str().unwrap().to_owned();
    assert!(scratch.prints(&["goal", "status", &id]).starts_with("[U+001B][2J[U+202E] conditions"));
    assert!(scratch.prints(&["goal", "take-over", &id]).contains("Scientist adopts nothing more"));
    assert!(scratch.prints(&["goal", "needs"]).contains("Decide what comes next"));
    scratch.prints(&["goal", "open-round", &id, "--experiments", "2"]);
    assert!(
        scratch.prints(&["goal", "pause", &id]).contains("Planner holds “Round 1 plan” until you resume.")
    );
    assert!(scratch.fails(&["goal", "pause", &id]).contains("already paused"));
    assert!(scratch.prints(&["goal", "stop", &id]).contains("Analyst no longer owes"));
    assert_eq!(scratch.json(&["goal", "status", &id])["outcome"], "stopped");
}

#[tokio::test]
async fn an_empty_workspace_starts_the_example_once() {
    let scratch = Scratch::new();
    drop(scratch.serve_with(&[]));
    let server = scratch.serve_with(&[]);
    let goals = server.owner.get("/api/goals").await.ok();
    assert_eq!(goals["goals"].as_array().unwrap().len(), 1);
    let goal = format!("/api/goals/{}", goals["goals"][0]["id"].as_str().unwrap());
    server.owner.until(&goal, |rows| rows.goal.lab.as_ref().unwrap().round.is_some()).await;
}

#[test]
fn a_lucky_reading_does_not_reach_the_target_once_its_repeat_refutes_it() {
    let goal = GOAL.replace("[budget]", "target = 90\n[budget]").replace("ignore = [\"entry\"]", "");
    let lucky = (1..=6).map(|x| format!("{x},95\n{x},20\n{x},20\n{x},20\n")).collect::<String>();
    let scratch = Scratch::new();
    scratch.write("goal.toml", goal).write("screen.csv", format!("x,yield\n{lucky}"));
    for seed in ["1", "2", "3", "4"] {
        let report = scratch.json(&["run", "goal.toml", "--seed", seed]);
        let experiments = report["experiments"].as_array().unwrap().iter();
        let of_winner =
            experiments.filter(|experiment| experiment["conditions"] == report["conclusion"]["conditions"]);
        let (mut seen, repeats) =
            (std::collections::BTreeSet::new(), report["conclusion"]["repeats"].as_u64().unwrap() as usize);
        let fresh = of_winner.filter(|experiment| seen.insert(experiment["stored"].as_u64()));
        let values: Vec<f64> = fresh.map(|experiment| experiment["value"].as_f64().unwrap()).collect();
        let used = &values[if repeats > 0 { values.len() - repeats } else { 0 }..];
        assert!(values.len() >= 2 && report["outcome"] == "table_exhausted", "{report}");
        assert_eq!(report["conclusion"]["value"], used.iter().sum::<f64>() / used.len() as f64);
    }
}

#[tokio::test]
async fn a_negative_number_is_not_taken_for_an_option() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.create(crate::support::snar(12, 1.0)).await;
    scratch.prints(&["goal", "revise", goal.rsplit('/').next().unwrap(), "--target", "-5"]);
    assert_eq!(server.owner.rows(&goal).await.goal.lab.unwrap().objective.target, Some(-5.0));
}
