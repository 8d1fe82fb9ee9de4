//! Backups, whole goals as files, deletion, old databases and a full disk.

use std::{fs, process::Command, time::Duration};

use atelier_api::ContentKind;
use serde_json::{Value, json};

use crate::support::{Listener, Scratch, Server, execute, new_postgres_database, snar};

const MARKER: &str = "axolotl";

fn id(goal: &str) -> &str {
    goal.rsplit('/').next().unwrap()
}

/// All that a reader can get of a goal.
async fn reads(server: &Server, goal: &str) -> Vec<String> {
    let mut texts = vec![];
    for path in
        ["", "/notes", "/moments", "/moments/6", "/versions/3/content", "/export.csv", "/evidence", "/runs/2"]
    {
        let answer = server.owner.get(&format!("{goal}{path}")).await;
        assert_eq!(answer.status, 200, "{path}: {}", answer.text);
        texts.push(answer.text);
    }
    texts
}

async fn campaign(server: &Server) -> String {
    let goal = server.create(snar(12, 1e9)).await;
    server.owner.completed(&goal).await;
    server.owner.note(&goal, &format!("{MARKER} \0")).await;
    goal
}

async fn moves(from: Scratch, to: fn() -> Scratch) {
    let server = from.serve();
    let (goal, running) = (campaign(&server).await, server.create(snar(30, 3_000.0)).await);
    let (before, browser) = (reads(&server, &goal).await, server.browser().await);
    from.prints(&["backup", "all.atelier"]);
    from.prints(&["goal", "export", id(&goal), "--whole", "one.atelier"]);
    assert!(from.fails(&["backup", "one.atelier"]).contains("exists already"));
    let [all, one] = ["all.atelier", "one.atelier"].map(|name| fs::read(from.path(name)).unwrap());

    let restored = to();
    restored.write("all", &all).write("cut", &all[..all.len() - 9]).write("one", &one);
    assert!(restored.fails(&["restore", "cut", "--data", "data"]).contains("cut short"));
    assert!(restored.fails(&["restore", "one", "--data", "data"]).contains("atelier goal import"));
    restored.prints(&["restore", "all", "--data", "data"]);
    assert!(restored.fails(&["restore", "all", "--data", "data"]).contains("nothing is ever overwritten"));
    let copy = restored.serve();
    assert_eq!(reads(&copy, &goal).await, before);
    copy.owner.act(&running, "set-speed", json!({"speed": 1e9})).await;
    copy.owner.completed(&running).await;
    assert_eq!(copy.owner.get("/api/sign-ins").await.ok(), json!([]));
    browser.get(&goal).await.ok();

    let other = to();
    let elsewhere =
        other.write("one", &one).write("cut", &one[..one.len() / 2]).write("text", "Hello").serve();
    assert!(
        other.fails(&["goal", "import", "cut"]).contains("cut short")
            && other.fails(&["goal", "import", "text"]).contains("not an Atelier archive")
    );
    assert_eq!(other.json(&["goal", "import", "one"])["id"], id(&goal));
    assert!(other.fails(&["goal", "import", "one"]).contains("here already"));
    assert_eq!(reads(&elsewhere, &goal).await, before);
    other.prints(&["goal", "delete", id(&goal), "--yes"]);
    other.prints(&["goal", "import", "one"]);
    assert_eq!(reads(&elsewhere, &goal).await, before);
    other.prints(&["verify", id(&goal), "--data", "data"]);
}

#[tokio::test]
async fn a_workspace_is_backed_up_while_it_runs_and_a_goal_moves_whole() {
    moves(Scratch::new(), || Scratch::on(None)).await;
}

#[tokio::test]
#[ignore = "needs the cluster that `./x test` starts"]
async fn both_move_from_sqlite_to_postgres() {
    moves(Scratch::on(None), || Scratch::on(Some(new_postgres_database()))).await;
}

#[tokio::test]
async fn deleting_stops_a_goal_leaves_only_a_receipt_and_spares_shared_bytes() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, kept, goal) =
        (&server.owner, campaign(&server).await, server.create(snar(60, 3_000.0)).await);
    let (before, guest) = (reads(&server, &kept).await, server.guest(&goal, "Guest").await);
    owner.note(&goal, "capybara").await;
    let mut listener = Listener::after(owner, &goal, owner.rows(&goal).await).await;
    assert!(scratch.fails(&["goal", "delete", id(&goal)]).contains("add --yes"));
    assert_eq!(owner.get(&format!("{goal}/deletion")).await.ok()["holdings"]["notes"], 1);

    let receipt = scratch.json(&["goal", "delete", id(&goal), "--yes"]);
    assert_eq!(scratch.json(&["goal", "delete", id(&goal), "--yes"]), receipt);
    while listener.hear().await.is_some() {}
    owner.get(&goal).await.refused(404, "no-such-goal");
    assert_eq!(guest.get("/api/goals").await.ok()["goals"], json!([]));
    assert_eq!(reads(&server, &kept).await, before);
    owner.get(&format!("{kept}/versions/1/content")).await.ok();

    scratch.prints(&["backup", "left"]);
    let left =
        std::io::read_to_string(flate2::read::GzDecoder::new(fs::File::open(scratch.path("left")).unwrap()))
            .unwrap();
    let rows: Vec<Value> = left.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        rows.iter().filter(|row| row[1][0] == id(&goal)).map(|row| &row[0]).collect::<Vec<_>>(),
        ["deletions"]
    );
    for file in fs::read_dir(scratch.path("data")).unwrap() {
        assert!(
            !String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap_or_default())
                .contains("capybara")
        );
    }
}

/// `fixtures/README.md` says what is in each.
#[tokio::test]
async fn the_database_of_every_format_opens_whole() {
    let scratch = Scratch::on(None);
    fs::create_dir(scratch.path("data")).unwrap();
    let mut database = flate2::read::GzDecoder::new(&include_bytes!("fixtures/format-1.db.gz")[..]);
    std::io::copy(&mut database, &mut fs::File::create(scratch.path("data/atelier.db")).unwrap()).unwrap();
    let server = scratch.serve();
    let facts: Vec<(String, String, Value)> =
        serde_json::from_str(include_str!("fixtures/format-1.json")).unwrap();
    for (path, pointer, value) in facts {
        assert_eq!(server.owner.get(&path).await.ok().pointer(&pointer), Some(&value), "{path} {pointer}");
    }
    for goal in server.owner.get("/api/goals").await.ok()["goals"].as_array().unwrap() {
        let path = format!("/api/goals/{}", goal["id"].as_str().unwrap());
        if goal["title"] == "Paused in mid-run" {
            server.owner.act(&path, "set-speed", json!({"speed": 1e9})).await.ok();
            server.owner.act(&path, "resume", json!({})).await.ok();
            server.owner.completed(&path).await;
        }
        server.owner.note(&path, "It can still be written to.").await;
    }
}

/// A limit on the size of files stands in for the disk.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_refuses_writes_corrupts_nothing_and_recovers() {
    let scratch = Scratch::on(None);
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; exec \"$0\" serve --data data --listen 127.0.0.1:0 --no-example 2>/dev/null",
        env!("CARGO_BIN_EXE_atelier"),
    ]);
    command.current_dir(scratch.path("")).env("HOME", scratch.path(""));
    let server = Server::start(command);
    let limit = |bytes| {
        assert!(
            Command::new("prlimit")
                .args([format!("--fsize={bytes}:"), format!("--pid={}", server.process.id())])
                .status()
                .unwrap()
                .success()
        )
    };
    let (owner, goal, running) =
        (&server.owner, server.question().await, server.create(snar(30, 3_000.0)).await);
    limit("1500000");
    let (text, mut stored) = ("x".repeat(15_000), 0);
    let send = async |number: usize| {
        owner
            .with("idempotency-key", &number.to_string())
            .post(&format!("{goal}/notes"), json!({"text": text}))
            .await
    };
    while send(stored).await.status == 200 {
        stored += 1;
    }
    limit("0");
    let refusal = send(stored).await;
    assert!(refusal.status == 503 && refusal.text.contains("disk has room"), "{}", refusal.text);
    assert_eq!((owner.notes(&goal).await.len(), owner.get("/readyz").await.status), (stored, 503));

    limit("unlimited");
    assert_eq!((owner.get("/readyz").await.status, send(stored).await.status), (200, 200));
    owner.act(&running, "set-speed", json!({"speed": 1e9})).await;
    owner.completed(&running).await;
    drop(server);
    assert_eq!(scratch.serve().owner.notes(&goal).await.len(), stored + 1);
}

#[tokio::test]
async fn a_read_that_fails_is_tried_again_and_fails_no_task() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.create(snar(12, 100.0)).await);
    let rename = |from: &str, to: &str| format!("ALTER TABLE {from} RENAME TO {to}");
    owner.until(&goal, |rows| rows.versions.iter().any(|version| version.kind == ContentKind::Plan)).await;
    execute(&scratch.database_url(), rename("artifacts", "away")).await;
    owner.act(&goal, "set-speed", json!({"speed": 1e9})).await.ok();
    tokio::time::sleep(Duration::from_millis(500)).await;
    execute(&scratch.database_url(), rename("away", "artifacts")).await;
    owner.completed(&goal).await;
}
