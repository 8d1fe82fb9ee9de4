//! `kill -9` in mid-round.

use std::{collections::BTreeSet, time::Duration};

use atelier::store::Store;
use atelier_api::{Content, Progress, Replica};
use futures::future::join_all;
use reqwest::Method;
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
    let (mut values, mut next) = (vec![], rows.goal.lab.as_ref().unwrap().readings);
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
    assert_eq!(json!(rows.conclusion.as_ref().unwrap().best), headless["conclusion"]);

    assert!(operations_once_each(&scratch, &rows).await > 36 * 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_under_load_lose_no_acknowledged_command_and_repeat_no_operation() {
    let kills: u64 = std::env::var("KILLS").map_or(15, |kills| kills.parse().unwrap());
    let scratch = Scratch::new();
    let mut server = scratch.serve();
    let (notes, mut campaigns) = (server.question().await, vec![server.create(snar(60, 1e9)).await]);
    let mut acknowledged = [0; 8];
    for kill in 0..kills {
        let owner = server.owner.clone();
        // A writer's next note is the one that was cut off, under the same key.
        let write = async |(writer, count): (usize, &mut usize)| loop {
            let text = format!("{writer}.{count}");
            let request =
                owner.with("idempotency-key", &text).request(Method::POST, &format!("{notes}/notes"));
            let Ok(answer) = request.json(&json!({"text": text})).send().await else { break };
            assert_eq!(answer.status(), 200);
            *count += 1;
        };
        let killer = async {
            tokio::time::sleep(Duration::from_millis(20 + kill * 37 % 150)).await;
            drop(server);
        };
        tokio::join!(join_all(acknowledged.iter_mut().enumerate().map(write)), killer);
        server = scratch.serve();
        if server.owner.rows(campaigns.last().unwrap()).await.goal.outcome.is_some() {
            campaigns.push(server.create(snar(60, 1e9)).await);
        }
    }
    let stored = server.owner.notes(&notes).await;
    let distinct: BTreeSet<_> = stored.iter().collect();
    assert_eq!(distinct.len(), stored.len());
    for (writer, count) in acknowledged.into_iter().enumerate() {
        assert!(count > 0 && (0..count).all(|number| distinct.contains(&format!("{writer}.{number}"))));
    }
    let mut operations = 0;
    for campaign in &campaigns {
        operations += operations_once_each(&scratch, &server.owner.completed(campaign).await).await;
    }
    println!(
        "{kills} kills, {} notes, {} campaigns, {operations} starts and ends of operations",
        stored.len(),
        campaigns.len()
    );
}

/// Gives how many starts and ends the log has.
async fn operations_once_each(scratch: &Scratch, rows: &Replica) -> usize {
    let store = Store::open_to_read(&scratch.database_url()).await.unwrap();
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
    assert_eq!(operations.iter().collect::<BTreeSet<_>>().len(), operations.len());
    operations.len()
}
