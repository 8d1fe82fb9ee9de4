//! `kill -9` in mid-round.

use std::collections::BTreeSet;

use atelier::store::Store;
use atelier_api::{Content, Progress, Replica};
use serde_json::{Value, json};

use crate::support::{Scratch, snar};

#[tokio::test]
async fn a_killed_campaign_finishes_with_nothing_lost_or_repeated() {
    let scratch = Scratch::new();
    let mut server = scratch.serve();
    let file = snar(36, 3_000.0);
    let goal = server.create(file.clone()).await;
    let mut acknowledged = vec![];
    for measured in [1, 9, 14, 22] {
        let mid_operation = |rows: &Replica| {
            rows.goal.lab.as_ref().unwrap().budget.measured >= measured
                && rows.operations.iter().any(|row| row.progress == Progress::Running)
        };
        server.owner.until(&goal, |rows| rows.goal.outcome.is_some() || mid_operation(rows)).await;
        acknowledged.push(format!("After {measured}"));
        server.owner.note(&goal, &format!("After {measured}")).await;
        drop(server);
        server = scratch.serve();
    }
    let rows = server.owner.completed(&goal).await;
    assert_eq!(server.owner.notes(&goal).await, acknowledged);

    // The paced, killed campaign is the headless one, reading for reading.
    let (mut values, mut next) = (vec![], rows.goal.lab.unwrap().readings);
    while let Some(version) = next {
        let content = server.owner.get(&format!("{goal}/versions/{version}/content")).await.ok();
        let Content::Readings(run) = serde_json::from_value(content).unwrap() else { panic!("not readings") };
        values.splice(0..0, run.readings.iter().map(|reading| json!(reading.value)));
        next = run.follows;
    }
    let headless = scratch.write("goal.toml", toml::to_string(&file).unwrap()).json(&["run", "goal.toml"]);
    assert_eq!(
        values,
        headless["experiments"].as_array().unwrap().iter().map(|e| e["value"].clone()).collect::<Vec<_>>()
    );
    assert_eq!(json!(rows.conclusion.unwrap().best), headless["conclusion"]);

    drop(server);
    let store = Store::open(&format!("sqlite:{}", scratch.path("data/atelier.db").display())).await.unwrap();
    let mut operations = vec![];
    let collect = |event: Value, _| {
        let (started, heard) = (&event["floor"]["started"], &event["floor"]["heard"]);
        operations.extend(
            started
                .is_object()
                .then(|| format!("{} {} {}", started["capability"], started["rack"], started["step"])),
        );
        operations.extend(heard.is_object().then(|| heard["operation"].to_string()));
    };
    store.replay(&rows.goal.id.0, (0, rows.cursor.seq), collect).await.unwrap();
    assert!(operations.len() > 36 * 4);
    assert_eq!(operations.iter().collect::<BTreeSet<_>>().len(), operations.len());
}
