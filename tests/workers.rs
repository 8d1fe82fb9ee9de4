//! `atelier work`.

use std::{fs, process::Stdio, time::Duration};

use atelier_api::{Phase, TaskId, TaskState};
use serde_json::json;

use crate::support::Scratch;

#[tokio::test]
async fn a_worker_hands_each_task_to_its_command_as_data_and_keeps_its_lease() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let worker = scratch.member(&goal, "worker", &["--may", "work"]);
    let hostile = "$(touch pwned); `touch pwned`";
    server.owner.act(&goal, "ask", json!({"title": hostile})).await.ok();
    let script = r#"sleep 3; echo "Saw: $(head -n 1)"; cat "$ATELIER_TASK""#;
    let output =
        worker.command(&["work", "--tasks", "1", "--lease", "2", "--", "sh", "-c", script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let rows = server.owner.rows(&goal).await;
    assert_eq!(rows.versions[0].summary, format!("Saw: Task 2: {hostile}"));
    assert!(rows.task(TaskId(2)).unwrap().state == TaskState::Returned && !scratch.path("pwned").exists());
    let mut kept = fs::read_dir(scratch.path(&worker.home)).unwrap().map(|file| file.unwrap().path());
    assert!(kept.all(|file| file.extension() != Some("output".as_ref())));
}

#[tokio::test]
async fn a_restarted_worker_never_runs_a_task_twice_until_it_is_retried() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let worker = scratch.member(&goal, "worker", &[]);
    server.owner.act(&goal, "ask", json!({"title": "Work"})).await.ok();
    let work = || {
        let mut command = worker.command(&[
            "work",
            "--tasks",
            "1",
            "--",
            "sh",
            "-c",
            "echo run >>runs; sleep 1; echo Result",
        ]);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let runs = || fs::read_to_string(scratch.path("runs")).unwrap_or_default().lines().count();
    let mut first = work();
    server.owner.until(&goal, |_| runs() == 1).await;
    first.kill().unwrap();
    first.wait().unwrap();

    assert!(work().wait().unwrap().success());
    let rows = server.owner.rows(&goal).await;
    assert_eq!((runs(), rows.goal.phase), (1, Phase::Problem));
    assert!(rows.goal.reason.unwrap().contains("did not run it again"));
    server.owner.act(&goal, "resume", json!({})).await.ok();
    assert!(work().wait().unwrap().success());
    assert_eq!((runs(), server.owner.rows(&goal).await.versions[0].summary.as_str()), (2, "Result"));
}

#[tokio::test]
async fn a_paused_worker_takes_nothing_and_ends_with_its_goal() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let worker = scratch.member(&goal, "worker", &[]);
    worker.command(&["work", "--pause"]).output().unwrap();
    let mut running = worker
        .command(&["work", "--", "echo", "Result"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    server.owner.act(&goal, "ask", json!({"title": "Work"})).await.ok();
    tokio::time::sleep(Duration::from_millis(700)).await;
    assert_eq!(server.owner.rows(&goal).await.task(TaskId(2)).unwrap().state, TaskState::Queued);
    worker.command(&["work", "--resume"]).output().unwrap();
    server.owner.until(&goal, |rows| !rows.versions.is_empty()).await;
    server.owner.act(&goal, "stop", json!({})).await.ok();
    assert!(running.wait().unwrap().success());
}

#[tokio::test]
async fn a_result_outlasts_a_pause_and_new_terms_and_is_not_worked_out_again() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let worker = scratch.member(&goal, "worker", &[]);
    server.owner.act(&goal, "ask", json!({"title": "Work"})).await.ok();
    let script = "echo run >>runs; until [ -e go ]; do sleep 0.05; done; echo Result";
    let mut running = worker.command(&["work", "--tasks", "1", "--", "sh", "-c", script]).spawn().unwrap();
    server.owner.until(&goal, |_| scratch.path("runs").exists()).await;
    server.owner.act(&goal, "set-presence", json!({"member": 2, "presence": "paused"})).await.ok();
    server.owner.act(&goal, "revise", json!({"purpose": "Another"})).await.ok();
    scratch.write("go", "");
    tokio::time::sleep(Duration::from_millis(700)).await;
    server.owner.act(&goal, "set-presence", json!({"member": 2, "presence": "active"})).await.ok();
    assert!(worker.call(&["inbox"])["next"]["why"].as_str().unwrap().starts_with("The terms have changed"));
    worker.command(&["agree"]).output().unwrap();
    assert!(running.wait().unwrap().success());
    assert_eq!(server.owner.rows(&goal).await.versions[0].summary, "Result");
    assert_eq!(fs::read_to_string(scratch.path("runs")).unwrap(), "run\n");
}

#[tokio::test]
async fn losing_one_task_does_not_cost_a_worker_its_next() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let (worker, other) = (scratch.member(&goal, "worker", &[]), scratch.member(&goal, "other", &[]));
    let work = |tasks, script| {
        worker.command(&["work", "--tasks", tasks, "--lease", "2", "--", "sh", "-c", script]).spawn().unwrap()
    };
    server.owner.act(&goal, "ask", json!({"title": "First"})).await.ok();
    let mut first = work("1", "touch started; sleep 1");
    server.owner.until(&goal, |_| scratch.path("started").exists()).await;
    first.kill().unwrap();
    first.wait().unwrap();
    server.owner.until(&goal, |rows| rows.task(TaskId(2)).unwrap().state == TaskState::Lapsed).await;
    other.call(&["take", "2", "--recover"]);

    server.owner.act(&goal, "ask", json!({"title": "Second"})).await.ok();
    assert!(work("2", "sleep 1.5; echo Result").wait().unwrap().success());
    assert_eq!(server.owner.rows(&goal).await.versions[0].summary, "Result");
}

#[tokio::test]
async fn one_seat_cannot_fail_the_task_that_another_holds() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let (first, second) = (scratch.member(&goal, "worker", &[]), scratch.identity("second"));
    let invitation =
        server.owner.post(&format!("{goal}/invitations"), json!({"name": "worker", "seat": true})).await.ok();
    second.call(&["join", invitation["url"].as_str().unwrap()]);
    server.owner.act(&goal, "ask", json!({"title": "Work"})).await.ok();
    first.call(&["take"]);
    let fail = ["act", "fail", "--body", r#"{"task": 2, "reason": "No"}"#];
    assert_eq!(second.refused(&fail)["type"], "urn:atelier:lease-lost");
    first.call(&fail);
}

#[tokio::test]
async fn a_command_that_cannot_start_costs_one_task_and_fails_the_worker() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let worker = scratch.member(&goal, "worker", &[]);
    for title in ["First", "Second"] {
        server.owner.act(&goal, "ask", json!({"title": title})).await.ok();
    }
    assert!(!worker.command(&["work", "--", "./missing"]).output().unwrap().status.success());
    let rows = server.owner.rows(&goal).await;
    assert_eq!([2, 3].map(|id| rows.task(TaskId(id)).unwrap().state), [TaskState::Failed, TaskState::Queued]);
}
