//! Configuration, logs, metrics, limits and shutting down.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::support::{Caller, Listener, Scratch, Server};

const OWNER: &str = "owner-token-of-twenty-four-letters";
const SCRAPER: &str = "metrics-token-of-twenty-four-letters";

#[tokio::test]
async fn one_file_configures_it_and_its_log_and_metrics_hold_no_secret() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("etc")).unwrap();
    for (mistake, cause) in [
        ("lisen = '127.0.0.1:0'", "--listen"),
        ("owner_token = 'x'", "is a secret"),
        ("max_rate = 0", "--max-rate"),
    ] {
        assert!(
            scratch
                .write("etc/bad.toml", mistake)
                .fails(&["serve", "--config", "etc/bad.toml"])
                .contains(cause),
            "{mistake}"
        );
    }
    assert!(
        !scratch
            .write("etc/bad.toml", "owner_token = hunter2")
            .fails(&["serve", "--secrets", "etc/bad.toml"])
            .contains("hunter2")
    );
    scratch.write(
        "etc/atelier.toml",
        "listen = '127.0.0.1:1'\ndata = '../data'\nsecrets = 'secrets.toml'\nlog = 'json'\nno_example = true",
    );
    scratch.write("etc/secrets.toml", format!("owner_token = '{OWNER}'\nmetrics_token = '{SCRAPER}'"));
    let mut command = scratch.atelier(&["serve", "--config", "etc/atelier.toml", "--listen", "127.0.0.1:0"]);
    let mut process = command
        .stdout(Stdio::piped())
        .stderr(fs::File::create(scratch.path("log")).unwrap())
        .spawn()
        .unwrap();
    let greeting = BufReader::new(process.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    let stranger = Caller::new(greeting.split([' ', ',']).find(|word| word.starts_with("http")).unwrap());
    let mut server = Server {
        owner: stranger.with("authorization", &format!("Bearer {OWNER}")),
        token: OWNER.into(),
        process,
    };

    let (goal, _) = (server.question().await, server.browser().await);
    server.guest(&goal, "Guest").await.note(&goal, "a private word").await;
    let mut listener = Listener::after(&server.owner, &goal, server.owner.rows(&goal).await).await;
    let scraper = stranger.with("authorization", &format!("Bearer {SCRAPER}"));
    let metrics = scraper.get("/metrics").await.text;
    assert!(
        metrics.contains("atelier_streams 1")
            && metrics.contains(r#"atelier_requests_total{route="/api/goals/{id}/notes",status="200"} 1"#),
        "{metrics}"
    );
    assert_eq!([stranger.get("/metrics").await.status, scraper.get(&goal).await.status], [401, 401]);
    assert_eq!(stranger.with("host", "10.0.0.7:7400").get("/readyz").await.text, "ready");

    assert!(Command::new("kill").arg(server.process.id().to_string()).status().unwrap().success());
    while listener.hear().await.is_some() {}
    assert!(server.process.wait().unwrap().success());
    let log = fs::read_to_string(scratch.path("log")).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["route"] == "/goals/{id}/join/{token}" && line["status"] == 303));
    assert!(
        [OWNER, SCRAPER, "private"].iter().all(|secret| !log.contains(secret) && !greeting.contains(secret))
    );
}

#[tokio::test]
async fn beyond_each_limit_it_refuses_and_then_recovers() {
    let scratch = Scratch::new();
    let server = scratch.serve_with(&[
        "--no-example",
        "--max-connections",
        "12",
        "--max-streams",
        "1",
        "--max-rate",
        "1",
    ]);
    let (owner, goal) = (&server.owner, server.question().await);
    let _listener = Listener::after(owner, &goal, owner.rows(&goal).await).await;
    assert!(owner.get(&format!("{goal}/stream")).await.refused(503, "full").contains("streams"));

    let guest = server.guest(&goal, "Guest").await;
    while guest.get(&goal).await.status == 200 {}
    guest.post(&format!("{goal}/notes"), json!({"text": "Hello"})).await.refused(429, "too-fast");
    owner.note(&goal, "The owner is never held up.").await;

    let mut idle = vec![];
    for _ in 0..12 {
        idle.push(TcpStream::connect(owner.url.replace("http://", "")).await.unwrap());
    }
    assert!(server.stranger().get("/healthz").await.refused(503, "full").contains("connections"));
    drop(idle);
    while server.stranger().get("/healthz").await.status != 200 {}
}
