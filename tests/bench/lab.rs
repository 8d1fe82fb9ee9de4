//! Rehearsals, and the robots' path finder on public maps.

use std::{fs, path::Path, time::Instant};

use atelier::{headless::Headless, intake};
use atelier_api::{Fault, command::Rehearse};
use atelier_floor::traffic::Cell;
use atelier_kernel::{Input, OWNER};
use serde_json::json;

use crate::{
    Timings, report,
    support::{Scratch, snar, warehouse::Warehouse},
};

pub async fn rehearsals() {
    let (mut run, _) =
        Headless::start(intake::found(&serde_json::from_value(snar(100, 1.0)).unwrap()).unwrap());
    for (what, experiments, faults) in [
        ("20 samples (target 1 s)", 20, &[][..]),
        ("20 samples, with six faults", 20, &Fault::ON_THE_FLOOR),
        ("96 samples", 96, &[]),
    ] {
        Timings::of(10, |_| {
            for plan in 0..100 {
                // Each has a wait of its own, so that no two schedules are the same.
                let steps = json!([{"do": "dispense"}, {"do": "weigh"}, {"do": "react"}, {"do": "wait", "minutes": 0.1 + f64::from(plan) / 20.0}, {"do": "measure"}]);
                let procedure = serde_json::from_value(steps).unwrap();
                let command = Rehearse { plan: None, experiments: Some(experiments), procedure, faults: faults.into() };
                run.execute(Input::command(OWNER, command)).unwrap();
            }
        })
        .report(&format!("100 plans of {what}"));
    }

    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.create(snar(100, 1.0)).await;
    let rehearse = async |_| drop(server.owner.act(&goal, "rehearse", json!({"experiments": 20})).await.ok());
    Timings::of_async(100, rehearse).await.report("one of 20 samples over HTTP, stored durably");
    let film = async |_| drop(server.owner.get(&format!("{goal}/rehearsals/100")).await);
    Timings::of_async(100, film).await.report("its film over HTTP");
    let id = goal.rsplit('/').next().unwrap();
    Timings::of(20, |_| drop(scratch.json(&["goal", "rehearse", id, "--experiments", "20"])))
        .report("one by the CLI");
    let operate =
        async |_| drop(server.owner.act(&goal, "operate", json!({"capability": "weigh"})).await.ok());
    Timings::of_async(20, operate).await.report("requesting a single action over HTTP");
}

pub fn maps(data: Option<&Path>) {
    let Some(data) = data else {
        return report("skipped", "give --data DIR, with Moving AI maps and scenarios in DIR/maps");
    };
    let mut files: Vec<_> =
        fs::read_dir(data.join("maps")).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    for file in files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "scen")) {
        let scenario = fs::read_to_string(file).unwrap();
        let cases: Vec<Vec<_>> = scenario.lines().skip(1).map(|line| line.split('\t').collect()).collect();
        let (name, started) = (cases[0][1], Instant::now());
        let text = fs::read_to_string(file.with_file_name(name)).unwrap();
        let map = Warehouse::new(&text.lines().skip(4).collect::<Vec<_>>());
        let is_optimal = |case: &&Vec<&str>| {
            let cell = |column: usize| Cell(case[column].parse().unwrap(), case[column + 1].parse().unwrap());
            (map.length(cell(4), cell(6)).unwrap() - case[8].parse::<f64>().unwrap()).abs() < 1e-5
        };
        let optimal = cases.iter().filter(is_optimal).count();
        report(
            &format!("{name}: optimal lengths"),
            format!("{optimal} of {}, in {:.0?}", cases.len(), started.elapsed()),
        );
        assert_eq!(optimal, cases.len());
        if name.starts_with("warehouse") {
            let started = Instant::now();
            let hours = map.deliver(20, 500, 1).0 as f64 / 3.6e6;
            report(
                "  20 robots, 500 deliveries, no collision",
                format!("{hours:.1} lab hours; {:.1?} with the audit", started.elapsed()),
            );
        }
    }
}
