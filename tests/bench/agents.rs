//! Outside agents: how soon they wake, how fast they can write, and whether claims ever tie.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use atelier::{
    client::Client,
    http,
    store::{Gauge, Store},
};
use atelier_api::Inbox;
use axum::serve::ListenerExt;
use futures::future::{join_all, try_join_all};
use serde_json::json;

use crate::{
    Timings, baseline, report,
    support::{Caller, Member, Scratch, Signer, race},
};

const CLIENTS: usize = 64;
const SUSTAINED: Duration = Duration::from_secs(5);

async fn crowd(owner: &Caller, goal: &str) -> Vec<Signer> {
    let names: Vec<_> = (0..CLIENTS).map(|n| format!("agent {n}")).collect();
    join_all(names.iter().map(|name| owner.signer(goal, name))).await
}

pub async fn wake() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let agents = crowd(&server.owner, &goal).await;
    let (sender, sleeper) = (&agents[0], &agents[1]);
    let wait = |agent: &Signer, after: &str| {
        let (client, path) = (agent.client.clone(), format!("{goal}/inbox?wait=15&after={after}"));
        tokio::spawn(async move { client.get::<Inbox>(&path).await.unwrap() })
    };
    let mut inbox: Inbox = sleeper.client.get(&format!("{goal}/inbox")).await.unwrap();
    for (what, bystanders) in [
        ("a signed note wakes its addressee (target: p95 20 ms)", &[][..]),
        ("  with 62 others waiting", &agents[2..]),
    ] {
        let (others, mut timings): (Vec<_>, _) =
            (bystanders.iter().map(|agent| wait(agent, &inbox.cursor)).collect(), Timings::default());
        for _ in 0..300 {
            let waiting = wait(sleeper, &inbox.cursor);
            tokio::time::sleep(Duration::from_millis(10)).await;
            let sent = Instant::now();
            sender.act("note", json!({"text": "Wake up", "to": inbox.you})).await.unwrap();
            inbox = waiting.await.unwrap();
            timings.0.push(sent.elapsed());
            assert_eq!(inbox.notes.len(), 1);
        }
        timings.report(what);
        others.iter().for_each(tokio::task::JoinHandle::abort);
    }
    let member: Member = scratch.member(&goal, "by the command line", &[]);
    Timings::of(30, |_| drop(member.call(&["note", "Hello"]))).report("atelier note");
    Timings::of(30, |_| drop(member.command(&["inbox", "--line"]).output())).report("atelier inbox --line");
}

pub async fn claims() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let agents = crowd(&server.owner, &server.question().await).await;
    let mut single = 0;
    for _ in 0..1_000 {
        single += usize::from(race(&server, &agents).await == 1);
    }
    report("races of 64 signed claims with exactly one winner", format!("{single} of 1000"));
    assert_eq!(single, 1_000);
}

/// Both servers run in this process, beside the clients, so that their commits can be counted and slowed.
pub async fn commands() {
    let scratch = Scratch::new();
    let database = |name| format!("sqlite:{}?mode=rwc", scratch.path(name).display());
    let store = Store::open(&database("atelier.db")).await.unwrap();
    assert_eq!(store.sqlite_synchronous().await.unwrap(), 2, "synchronous = FULL");
    let setup = http::Setup {
        token_name: String::new(),
        folder: &scratch.path(""),
        owner_token: "owner".into(),
        secrets: Default::default(),
        public: Default::default(),
        limits: http::Limits::USUAL,
        duties: vec![],
    };
    let server = http::Server::open(store.clone(), setup).await.unwrap();
    let owner = Caller::new(&serve(http::router(server)).await).with("authorization", "Bearer owner");
    let goal = format!(
        "/api/goals/{}",
        owner.post("/api/goals", json!({"title": "Load"})).await.ok()["id"].as_str().unwrap()
    );
    let signed = crowd(&owner, &goal).await;

    let gauge = Arc::<Gauge>::default();
    let url = serve(baseline::router(&database("bare.db"), gauge.clone()).await).await;
    let bare: Vec<_> = (0..CLIENTS)
        .map(|_| Signer { client: Client::new(&url, None).unwrap(), goal: String::new() })
        .collect();
    for delay_ms in [0, 5] {
        println!("  {CLIENTS} clients, with {delay_ms} ms added to each commit");
        let ours =
            sustain("  signed, durable notes (target 3,000 a second)", &signed, &store.gauge, delay_ms).await;
        let theirs = sustain("  bare axum and SQLite, unsigned", &bare, &gauge, delay_ms).await;
        report("  the ratio", format!("{:.2}", ours / theirs));
    }
}

async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener.tap_io(|connection| connection.set_nodelay(true).unwrap()), router)
            .into_future(),
    );
    url
}

async fn sustain(what: &str, clients: &[Signer], gauge: &Gauge, delay_ms: u64) -> f64 {
    gauge.added_delay_ms.store(delay_ms, Ordering::Relaxed);
    gauge.commits.store(0, Ordering::Relaxed);
    let started = Instant::now();
    let write = |client: &Signer| {
        let client = client.clone();
        tokio::spawn(async move {
            let mut sent = 0.0;
            while started.elapsed() < SUSTAINED {
                client
                    .act("note", json!({"text": "A note of an ordinary length, about the work in hand."}))
                    .await
                    .unwrap();
                sent += 1.0;
            }
            sent
        })
    };
    let sent: f64 = try_join_all(clients.iter().map(write)).await.unwrap().into_iter().sum();
    let rate = sent / started.elapsed().as_secs_f64();
    report(
        what,
        format!("{rate:.0} a second, {:.1} a commit", sent / gauge.commits.load(Ordering::Relaxed) as f64),
    );
    rate
}
