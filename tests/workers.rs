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
