use atelier_api::{Authority, Blocker, Film, Phase, Stock};
use serde_json::{Value, json};

use super::{Bench, goal, mistake};
use crate::support::Scratch;

const OTHER_ORDER: &str = r#"
title = "Tare first, quench last"
budget = { experiments = 12, batch = 4 }

[lab]
model = "snar"
vials = 5
procedure = [
  { do = "weigh" },
  { do = "dispense", ml = 1.5 },
  { do = "react" },
  { do = "wait", minutes = 4 },
  { do = "dispense", ml = 0.5 },
  { do = "weigh" },
  { do = "measure" },
]
"#;

#[test]
fn a_written_procedure_runs_in_its_own_order_and_a_headless_run_restocks() {
    let report = Scratch::new().write("goal.toml", OTHER_ORDER).json(&["run", "goal.toml"]);
    assert_eq!(
        (&report["phase"], &report["lab"]["vials"], &report["lab"]["reagent_ml"]),
        (&json!("completed"), &json!(12), &json!(24.0))
    );
    assert!(report["lab"]["interruptions"].as_u64() >= Some(1));

    let mut bench = Bench::new(toml::from_str(OTHER_ORDER).unwrap());
    bench.settle();
    bench.auditor.close();
    let first_rack = bench.runs()[0]
        .record
        .as_ref()
        .unwrap()
        .steps
        .iter()
        .filter_map(|step| step.what.strip_suffix(" rack 1"));
    assert_eq!(
        first_rack.collect::<Vec<_>>(),
        ["Weighing", "Dispensing into", "Heating", "Dispensing into", "Weighing", "Measuring"]
    );
}

#[test]
fn a_procedure_that_could_not_give_a_true_reading_is_refused_with_its_cause() {
    let steps = |words: &str| words.split(' ').map(|word| json!({"do": word})).collect::<Vec<_>>();
    let with = |step: Value| [vec![step], steps("dispense weigh react measure")].concat();
    for (procedure, cause) in [
        (steps("dispense weigh measure react"), "does not end with its one `measure`"),
        (steps("react dispense weigh measure"), "reacts an empty vial"),
        (steps("weigh dispense react measure"), "never checked"),
        (steps("dispense weigh measure"), "exactly once"),
        (with(json!({"do": "dispense", "ml": 9})), "Step 1: Dispenser takes `ml` from 0.1 to 5, not 9."),
        (with(json!({"do": "react", "celsius": 25})), "The search varies"),
        (with(json!({"do": "weigh", "ml": 1})), "`weigh` takes no `ml`"),
        (with(json!({"do": "wait"})), "needs `minutes`"),
        (with(json!({"do": "carry"})), "by itself"),
    ] {
        let message = mistake(goal(json!({"procedure": procedure}), json!({})));
        assert!(message.starts_with("`lab.procedure`") && message.contains(cause), "{message}");
    }
}

#[tokio::test]
async fn a_rehearsal_predicts_and_compares_and_leaves_the_lab_alone() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let path = server.create(goal(json!({"speed": 1, "vials": 8}), json!({}))).await;
    let before = server.owner.rows(&path).await.workcell;
    for body in [
        json!({"experiments": 6}),
        json!({"experiments": 6, "faults": ["failed-dispense", "blocked-aisle"]}),
        json!({"experiments": 20}),
    ] {
        server.owner.act(&path, "rehearse", body).await.ok();
    }
    let rows = server.owner.rows(&path).await;
    assert_eq!(rows.workcell, before);
    let [plain, faulty, large] = [0, 1, 2].map(|index| &rows.rehearsals.0[index].forecast);
    assert_eq!(
        (plain.consumables, plain.authority),
        (Stock { vials: 6, reagent_ml: 12.0 }, Authority::Predicted)
    );
    assert!(
        plain.blockers.is_empty() && faulty.duration_s > plain.duration_s && faulty.consumables.vials > 6
    );
    assert_eq!(large.blockers, [Blocker::OutOfStock { short: Stock { vials: 12, reagent_ml: 0.0 } }]);

    let film: Film =
        serde_json::from_value(server.owner.get(&format!("{path}/rehearsals/1")).await.ok()).unwrap();
    assert_eq!(
        (film.authority, film.frames.last().unwrap().clock.0.div_ceil(1_000)),
        (Authority::Predicted, plain.duration_s)
    );
}

#[test]
fn every_injected_fault_strikes_whatever_else_is_injected() {
    let used = |faults: &[&str]| {
        let mut bench = Bench::new(goal(json!({}), json!({})));
        bench.act("rehearse", json!({"experiments": 18, "faults": faults})).unwrap();
        bench.run.snapshot().rehearsals.0[0].forecast.consumables.vials - 18
    };
    assert_eq!([&["failed-dispense"][..], &["spoiled-sample"], &["hung-device"]].map(used), [1, 1, 3]);
    assert_eq!(
        used(&["failed-dispense", "spoiled-sample", "hung-device", "lost-status", "blocked-aisle"]),
        5
    );
}

#[test]
fn a_rehearsal_is_the_same_whatever_the_hidden_truth() {
    let forecast = |seed: u64, faults: &[&str]| {
        let mut file = goal(json!({"faults": faults, "fault_rate": 20}), json!({}));
        file["seed"] = seed.into();
        Bench::new(file).act("rehearse", json!({"experiments": 9})).unwrap().effects
    };
    assert_eq!(forecast(1, &[]), forecast(2, &["hung-device", "dead-robot", "detector-drift"]));
}

#[tokio::test]
async fn a_tours_link_opens_that_tour_and_nothing_else() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let path = server.create(goal(json!({"speed": 1}), json!({}))).await;
    let guest = server.guest(&path, "Guest").await;
    server.owner.act(&path, "set-speed", json!({"speed": 1e9})).await.ok();
    assert_eq!(server.owner.completed(&path).await.goal.phase, Phase::Completed);
    let film: Film = serde_json::from_value(server.owner.get(&format!("{path}/runs/2")).await.ok()).unwrap();
    let stops: Vec<_> = film
        .tour
        .iter()
        .map(|stop| stop.title.as_str())
        .filter(|title| !title.starts_with("Carrying"))
        .collect();
    let on_rack = ["Putting out", "Dispensing into", "Weighing", "Heating", "Measuring"]
        .map(|doing| format!("{doing} rack 1"));
    assert_eq!(
        stops,
        [&["Request", "Rehearsal"][..], &on_rack.each_ref().map(String::as_str), &["Evidence"]].concat()
    );

    let link = format!("{path}/runs/2/link");
    guest.get(&link).await.refused(403, "not-yours");
    let url = server.owner.get(&link).await.ok()["url"].as_str().unwrap().replace(&server.owner.url, "");
    let page = server.stranger().get(&url).await;
    assert!(page.status == 200 && page.header("content-security-policy").ends_with("frame-ancestors *"));
    assert_eq!(server.stranger().get(&url.replace("/tours/2/", "/tours/5/")).await.status, 404);
}
