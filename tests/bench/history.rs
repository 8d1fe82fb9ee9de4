//! Goals of 100,000 events.

use atelier_api::Replica;
use futures::future::join_all;
use serde_json::json;

use crate::{
    Timings,
    serving::{reads_and_writes, well_stocked},
    support::{Scratch, Server},
};

const EVENTS: u64 = 100_000;
const WRITERS: usize = 32;

pub async fn seek() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goals = [
        ("the largest campaign, with notes between its steps", campaign(&server).await),
        ("findings, each reviewed and adopted", findings(&server).await),
    ];
    drop(server);
    for (what, goal) in goals {
        let server = scratch.serve();
        let mut rows = None::<Replica>;
        let opening = Timings::of_async(1, async |_| rows = Some(server.owner.rows(&goal).await)).await;
        let rows = rows.unwrap();
        println!("  {} events: {what}", rows.cursor.seq);
        opening.report("  open after a restart");
        let moments = rows.moments.last().unwrap().id.0 as usize;
        let jump = async |n: usize| {
            drop(server.owner.rows(&format!("{goal}/moments/{}", 1 + n * 7_919 % moments)).await)
        };
        Timings::of_async(200, jump).await.report("  seek to a scattered moment (target: p95 100 ms)");
        reads_and_writes(&scratch, &server, &goal).await;
    }
}

async fn campaign(server: &Server) -> String {
    let (goal, owner) = (server.create(well_stocked(2_000)).await, &server.owner);
    let mut rows = owner.rows(&goal).await;
    while rows.cursor.seq < EVENTS || rows.goal.outcome.is_none() {
        let behind = rows.cursor.seq < EVENTS * u64::from(rows.goal.lab.unwrap().budget.measured) / 2_000;
        if behind {
            join_all(
                (0..WRITERS * 4)
                    .map(|_| owner.note(&goal, "A note of an ordinary length, about the round in hand.")),
            )
            .await;
        } else {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        rows = owner.rows(&goal).await;
    }
    goal
}

async fn findings(server: &Server) -> String {
    let (goal, owner) = (server.question().await, &server.owner);
    let author = server.guest(&goal, "author").await;
    let work = async |writer: usize| {
        for n in 0.. {
            let task = &owner
                .act(&goal, "ask", json!({"to": 2, "title": format!("Question {writer}.{n}")}))
                .await
                .ok()["id"];
            let sources =
                json!([{"origin": {"doi": format!("10.1000/{writer}.{n}")}, "quotation": "Its words"}]);
            let finding = json!({"claim": format!("An answer of an ordinary length to question {writer}.{n}."), "sources": sources});
            let version =
                &author.act(&goal, "done", json!({"task": task, "content": {"finding": finding}})).await.ok()
                    ["id"];
            owner
                .act(
                    &goal,
                    "review",
                    json!({"version": version, "verdict": "accept", "check": "Read the source."}),
                )
                .await
                .ok();
            if owner.act(&goal, "adopt", json!({"version": version})).await.ok()["seq"].as_u64()
                >= Some(EVENTS)
            {
                break;
            }
        }
    };
    join_all((0..WRITERS).map(work)).await;
    goal
}
