//! Several servers on one PostgreSQL database. end2end/tests/cluster.spec.ts kills one, and the database too.

use std::time::Duration;

use atelier_api::{Brief, Phase, TaskState};
use futures::future::join_all;
use serde_json::json;

use crate::support::{Caller, Listener, Scratch, Server, new_postgres_database, snar};

fn start(database: &str, roles: &str) -> (Server, Scratch) {
    let scratch = Scratch::on(Some(database.into()));
    (scratch.serve_with(&["--no-example", "--roles", roles]), scratch)
}

fn at(caller: &Caller, server: &Server) -> Caller {
    let mut moved = caller.clone();
    moved.url = server.owner.url.clone();
    moved
}

#[tokio::test]
#[ignore = "needs the cluster that `./x test` starts"]
async fn any_server_takes_any_request_and_a_cursor_resumes_on_another() {
    let database = new_postgres_database();
    let servers = [0; 3].map(|_| start(&database, "control,execution,lab,analysis"));
    let owners = servers.each_ref().map(|(server, _)| at(&servers[0].0.owner, server));
    let goal = servers[1].0.create(snar(24, 3_000.0)).await;
    let guest = at(&servers[0].0.guest(&goal, "Guest").await, &servers[2].0);
    let mut listener = Listener::after(&guest, &goal, at(&guest, &servers[1].0).rows(&goal).await).await;

    // Each is sent to two servers at once.
    let send = async |number: usize| {
        let answer = owners[number % 3]
            .with("idempotency-key", &(number / 2).to_string())
            .note(&goal, &(number / 2).to_string())
            .await;
        assert!(owners[(number + 1) % 3].rows(&goal).await.cursor.seq >= answer["seq"].as_u64().unwrap());
    };
    join_all((0..80).map(send)).await;
    assert_eq!(owners[2].notes(&goal).await.len(), 40);
    owners[0].completed(&goal).await;
    listener.converges_on(&guest.rows(&goal).await).await;
    assert_eq!(listener.gaps, []);

    owners[0]
        .post(
            "/api/settings/endpoint",
            json!({"url": "http://127.0.0.1:9/v1", "model": "small", "key": "secret"}),
        )
        .await
        .ok();
    assert_eq!(owners[1].get("/api/settings").await.ok()["endpoint"]["model"], "small");
    owners[0].act(&goal, "set-presence", json!({"member": 8, "presence": "kicked"})).await.ok();
    guest.get(&goal).await.refused(403, "no-longer-a-member");
    while listener.hear().await.unwrap() != "revoked" {}
    owners[1].post(&format!("{goal}/deletion"), json!({})).await.ok();
    owners[2].post(&format!("{goal}/notes"), json!({"text": "Late"})).await.refused(404, "no-such-goal");
}

#[tokio::test]
#[ignore = "needs the cluster that `./x test` starts"]
async fn without_one_role_the_others_go_on_and_only_its_own_work_waits() {
    let database = new_postgres_database();
    let ((control, _first), _lab) = (start(&database, "control"), start(&database, "execution,lab"));
    let (owner, goal) = (&control.owner, control.create(snar(6, 1e9)).await);
    let waits = |task: &atelier_api::TaskRow| {
        matches!(task.brief, Brief::Review { .. } | Brief::Analyse { .. }) && task.state == TaskState::Queued
    };
    let before = owner.until(&goal, |rows| rows.tasks.iter().any(waits)).await.cursor;
    tokio::time::sleep(Duration::from_millis(1_500)).await;
    assert_eq!(owner.rows(&goal).await.cursor, before);
    owner.act(&goal, "operate", json!({"capability": "weigh", "rehearse_only": true})).await.ok();

    let _analysis = start(&database, "analysis");
    assert_eq!(owner.completed(&goal).await.goal.phase, Phase::Completed);
    assert!(
        Scratch::on(None)
            .fails(&["serve", "--roles", "lab", "--listen", "127.0.0.1:0"])
            .contains("--database-url")
    );
}

#[tokio::test]
#[ignore = "needs the cluster that `./x test` starts"]
async fn a_replaced_goal_or_token_is_forgotten_by_every_server() {
    let database = new_postgres_database();
    let [here, there] = [(); 2].map(|()| Scratch::on(Some(database.clone())));
    let (one, other) = (here.serve(), there.serve());
    let goal = one.question().await;
    let id = goal.rsplit('/').next().unwrap();
    here.prints(&["goal", "export", id, "--whole", "early"]);
    let guest = other.person(&goal, "Guest", "viewer").await;
    other.owner.note(&goal, "Later").await;
    here.prints(&["goal", "delete", id, "--yes"]);
    here.prints(&["goal", "import", "early"]);
    let operator = one.person(&goal, "Operator", "operator").await;
    guest.get(&goal).await.refused(404, "no-such-goal");
    other.owner.note(&goal, "Afresh").await;
    assert_eq!(one.owner.notes(&goal).await.len(), 1);
    operator.act(&goal, "pause", json!({})).await.ok();
    assert_eq!(other.owner.rows(&goal).await.moments.last().unwrap().text, "Operator paused the goal");

    let (browser, old) =
        (other.browser().await, other.stranger().with("authorization", &format!("Bearer {}", one.token)));
    old.get(&goal).await.ok();
    drop(one);
    std::fs::remove_file(here.path("data/owner-token")).unwrap();
    let _one = here.serve();
    for caller in [old, browser] {
        caller.get(&goal).await.refused(401, "signed-out");
    }
}
