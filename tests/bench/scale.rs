//! One server under many streams and goals, and one goal of a million events.

use std::{
    process::Command,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures::future::join_all;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    Timings, report,
    serving::well_stocked,
    support::{Scratch, Server},
};

const GOALS: usize = 200;
const STREAMS: usize = 5_000;
const NOTES: usize = 600;
const STAMP: &str = "sent at ";

/// In megabytes, and in seconds of processor time.
pub fn usage(server: &Server) -> (f64, f64) {
    let output = Command::new("ps")
        .args(["-o", "rss=,cputimes=", "-p", &server.process.id().to_string()])
        .output()
        .unwrap();
    let figures: Vec<f64> =
        String::from_utf8(output.stdout).unwrap().split_whitespace().map(|it| it.parse().unwrap()).collect();
    (figures[0] * 1.024e-3, figures[1])
}

/// A bare socket that only looks for stamps, so that the clients leave the cores to the server.
async fn listen(server: &Server, goal: &str, epoch: Instant, delays: Arc<Mutex<Timings>>) {
    let (cursor, host) = (server.owner.rows(goal).await.cursor, server.owner.url.replace("http://", ""));
    let mut socket = TcpStream::connect(&host).await.unwrap();
    let request = format!(
        "GET {goal}/stream?after={cursor} HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {}\r\n\r\n",
        server.token
    );
    socket.write_all(request.as_bytes()).await.unwrap();
    tokio::spawn(async move {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = socket.read(&mut buffer).await {
            for stamp in String::from_utf8_lossy(&buffer[..length])
                .split(STAMP)
                .skip(1)
                .filter_map(|rest| rest.split_once('.')?.0.parse().ok())
            {
                delays.lock().unwrap().0.push(epoch.elapsed() - Duration::from_micros(stamp));
            }
        }
    });
}

pub async fn streams() {
    rlimit::increase_nofile_limit(2 * STREAMS as u64).unwrap();
    let (scratch, epoch, delays) = (Scratch::new(), Instant::now(), Arc::<Mutex<Timings>>::default());
    let server = scratch.serve();
    let mut goals = vec![];
    for seed in 0..GOALS {
        let mut goal = well_stocked(300);
        (goal["seed"], goal["lab"]["speed"]) = (seed.into(), 60.into());
        goals.push(server.create(goal).await);
    }
    for goal in goals.iter().cycle().take(STREAMS) {
        listen(&server, goal, epoch, delays.clone()).await;
    }
    let events = async || {
        join_all(goals.iter().map(|goal| server.owner.rows(goal)))
            .await
            .iter()
            .map(|rows| rows.cursor.seq)
            .sum::<u64>()
    };
    let (before, started, (_, spent)) = (events().await, Instant::now(), usage(&server));
    for goal in goals.iter().cycle().take(NOTES) {
        tokio::time::sleep(Duration::from_millis(50)).await;
        server.owner.note(goal, &format!("{STAMP}{}.", epoch.elapsed().as_micros())).await;
    }
    let (seconds, (megabytes, now_spent)) = (started.elapsed().as_secs_f64(), usage(&server));
    report(
        "200 goals at 60× real time, with 5,000 streams",
        format!("{:.0} events a second", (events().await - before) as f64 / seconds),
    );
    std::mem::take(&mut *delays.lock().unwrap())
        .report("  from sending a note to each stream's frame (target: p95 100 ms)");
    report(
        "  resident memory (target 500 MB), and cores in use",
        format!("{megabytes:.0} MB, {:.2}", (now_spent - spent) / seconds),
    );
    assert!(server.owner.get("/metrics").await.text.contains(&format!("atelier_streams {STREAMS}")));
}

pub async fn million() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.create(well_stocked(2_000)).await;
    let write = async |_| {
        while server.owner.note(&goal, "A note of an ordinary length, about the round in hand.").await["seq"]
            .as_u64()
            < Some(1_000_000)
        {}
    };
    join_all((0..128).map(write)).await;
    server.owner.completed(&goal).await;
    drop(server);

    let (id, mut server) = (goal.rsplit('/').next().unwrap(), scratch.serve());
    let open = async |server: &Server, what| {
        Timings::of_async(1, async |_| drop(server.owner.rows(&goal).await)).await.report(what)
    };
    open(&server, "a goal of a million events, opened after a restart (target 1 s)").await;
    let megabytes = |name| std::fs::metadata(scratch.path(name)).map_or(0, |file| file.len() / 1_000_000);
    report("  its database", format!("{} MB", megabytes("data/atelier.db")));
    for command in [
        &["goal", "export", id, "--whole", "goal"][..],
        &["goal", "delete", id, "--yes"],
        &["goal", "import", "goal"],
    ] {
        Timings::of(1, |_| drop(scratch.prints(command))).report(&format!("  atelier goal {}", command[1]));
    }
    drop(server);
    server = scratch.serve();
    open(&server, "  opened again").await;
    server.owner.act(&goal, "note", json!({"text": "Still whole"})).await.ok();
}
