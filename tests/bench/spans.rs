//! Telemetry: spans stored a second, Stop under a flood, an import, and a hook.

use std::{
    env, fs,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use futures::future::join_all;
use serde_json::json;
use sqlx::{AnyConnection, Connection};

use crate::{
    Timings, report,
    support::{
        Caller, Scratch,
        spans::{encode, now_ms, trace},
    },
};

const SENDERS: usize = 4;
/// The SDKs send up to 512 spans at a time.
const TRACES_IN_A_BATCH: u64 = 50;

fn batches(count: u64) -> Vec<Vec<u8>> {
    let batch = |batch| {
        (1..=TRACES_IN_A_BATCH).flat_map(move |number| trace(batch * TRACES_IN_A_BATCH + number, now_ms()))
    };
    (0..count).map(|number| encode(batch(number).collect())).collect()
}

async fn send(sender: &Caller, batches: &[Vec<u8>]) {
    let next = AtomicUsize::new(0);
    let work = async |_| {
        while let Some(batch) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
            while sender.export(batch.clone()).await.status == 503 {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    };
    join_all((0..SENDERS).map(work)).await;
}

pub async fn spans() {
    let (scratch, all) = (Scratch::new(), batches(600));
    let server = scratch.serve();
    let ((goal, sender), started) = (server.sender().await, Instant::now());
    send(&sender, &all).await;
    let tokens = |rows: &atelier_api::Replica| {
        rows.members.iter().flat_map(|it| &it.observed).map(|it| it.tally.input_tokens).sum::<i64>()
    };
    let rows = server.owner.until(&goal, |rows| tokens(rows) == 350 * 30_000).await;
    let ours = 300_000.0 / started.elapsed().as_secs_f64();
    report(
        "300,000 spans, stored durably and shown",
        format!("{ours:.0} a second, in {} events", rows.cursor.seq),
    );
    if let Ok(python) = env::var("PHOENIX_PYTHON") {
        let theirs = phoenix(&scratch, &python, &all[..10]).await;
        report(
            "Arize Phoenix, the first 5,000 of them",
            format!("{theirs:.0} a second; ratio {:.0} (target 100)", ours / theirs),
        );
    }

    let (mut goals, flooding) = (vec![], AtomicBool::new(true));
    for _ in 0..30 {
        goals.push(server.sender().await);
    }
    let flood = async {
        while flooding.load(Ordering::Relaxed) {
            send(&sender, &all[..40]).await;
        }
    };
    let stops = async {
        let mut timings = Timings::default();
        for (goal, sender) in &goals {
            send(sender, &all[..8]).await;
            timings.0.extend(
                Timings::of_async(1, async |_| drop(server.owner.act(goal, "stop", json!({})).await.ok()))
                    .await
                    .0,
            );
        }
        flooding.store(false, Ordering::Relaxed);
        timings
    };
    tokio::join!(flood, stops).1.report("Stop, during a flood");

    let home = scratch.json(&["connect", "claude", "--observe"])["home"].as_str().unwrap().to_owned();
    for kilobytes in [1, 1_000] {
        let payload = |number: usize| json!({"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Read", "tool_use_id": format!("t{number}"), "tool_response": "x".repeat(kilobytes * 1_000)});
        scratch.write("payload.json", payload(0).to_string());
        let hook = |_| {
            let input = fs::File::open(scratch.path("payload.json")).unwrap();
            assert!(
                scratch
                    .atelier(&["hook", "claude", "--home", &home])
                    .stdin(input)
                    .status()
                    .unwrap()
                    .success()
            );
        };
        Timings::of(200, hook).report(&format!("atelier hook, with {kilobytes} kB (target 10 ms)"));
        let lines = (0..50_000 / kilobytes).map(|number| payload(number).to_string());
        scratch.write("log.jsonl", lines.collect::<Vec<_>>().join("\n"));
        Timings::of(3, |_| drop(scratch.json(&["import", "log.jsonl"])))
            .report("  atelier import, with 50 MB of those");
    }
}

/// It listens on every interface, so `./x bench phoenix` gives the whole benchmark a network of its own.
async fn phoenix(scratch: &Scratch, python: &str, batches: &[Vec<u8>]) -> f64 {
    let mut process = Command::new(python)
        .args(["-m", "phoenix.server.main", "serve"])
        .env("PHOENIX_TELEMETRY_ENABLED", "false")
        .env("PHOENIX_WORKING_DIR", scratch.path("phoenix"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let sender = Caller::new("http://127.0.0.1:6006");
    while sender.request(reqwest::Method::GET, "/healthz").send().await.is_err() {
        assert!(process.try_wait().unwrap().is_none(), "Phoenix did not start");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    sqlx::any::install_default_drivers();
    let mut database =
        AnyConnection::connect(&format!("sqlite:{}?mode=ro", scratch.path("phoenix/phoenix.db").display()))
            .await
            .unwrap();
    let (started, spans) = (Instant::now(), batches.len() as i64 * 10 * TRACES_IN_A_BATCH as i64);
    send(&sender, batches).await;
    while sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM spans").fetch_one(&mut database).await.unwrap()
        < spans
    {
        assert!(started.elapsed().as_secs() < 300, "Phoenix did not store them all");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let rate = spans as f64 / started.elapsed().as_secs_f64();
    process.kill().unwrap();
    process.wait().unwrap();
    rate
}
