//! A run's limits, failures and restarts.

use std::fs;

use atelier_api::Phase;
use serde_json::{Value, json};

use super::script::{Line, REST, Script, THOUGHT, call};
use crate::support::{Member, Scratch, Server};

async fn given_a_task<'a>(scratch: &'a Scratch, server: &Server, detail: &str) -> (String, Member<'a>) {
    let goal = server.question().await;
    let member = scratch.member(&goal, "analyst", &[]);
    server.owner.act(&goal, "ask", json!({"title": "Work", "detail": detail})).await.ok();
    (goal, member)
}

fn edit_profile(scratch: &Scratch, budget: Value) {
    let mut profile: Value = toml::from_str(&scratch.prints(&["model", "profile", "analyst"])).unwrap();
    profile["budget"].as_object_mut().unwrap().extend(budget.as_object().unwrap().clone());
    profile["tools"] = json!(["read", "note"]);
    scratch.write("own.toml", toml::to_string(&profile).unwrap());
}

fn note(text: &str) -> Line {
    call("note", json!({"text": text}))
}

#[tokio::test]
async fn the_task_budget_stops_before_a_side_effect_and_continues_without_repeating_one() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (goal, member) = given_a_task(&scratch, &server, "").await;
    edit_profile(&scratch, json!({"segment_tokens": 20_000, "segments": 2}));
    let printed = script.play(&member, &["own.toml", "--prices", "1", "10"], ["1", "2", "3", "4"].map(note));
    assert!(
        printed.contains("Paused at its budget") && printed.contains("cost 0.0760, estimated"),
        "{printed}"
    );
    assert_eq!(server.owner.notes(&goal).await[..3], ["1", "2", "3"]);
    assert!(server.owner.notes(&goal).await[3].contains("has used its budget"));
    assert!(script.play(&member, &["own.toml"], []).contains("--continue"));
    script.play(&member, &["own.toml", "--continue"], [REST]);
    assert_eq!(server.owner.notes(&goal).await[4..], ["4"]);
}

#[tokio::test]
async fn only_the_models_copy_is_cut_to_fit_its_context() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (_, member) = given_a_task(&scratch, &server, &format!("{} The end.", "é word".repeat(300))).await;
    edit_profile(
        &scratch,
        json!({"context_tokens": 2_300, "result_tokens": 400, "segment_tokens": 1_000_000}),
    );
    let reads = (0..20).map(|_| call("read", json!({"task": 2})));
    script.play(
        &member,
        &["own.toml"],
        reads.chain([call("recall", json!({"call": 1, "from": 1_200})), REST]),
    );

    let heard = script.heard();
    let size = |request: &Value| json!([request["messages"], request["tools"]]).to_string().len();
    assert!(heard.iter().all(|request| size(request) <= 3 * 2_300 + 100));
    let all = json!(heard[..20]).to_string();
    assert!(all.contains("[Cut. For more") && all.contains("[Left out.") && !all.contains("The end."));
    assert!(heard[21].to_string().contains("The end."));
    let record = member.call(&["model", "runs"]).to_string();
    assert!(record.contains(r#""limit":"context""#) && record.matches("The end.").count() > 20);
}

#[tokio::test]
async fn a_restart_in_mid_turn_runs_no_tool_twice() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (goal, member) = given_a_task(&scratch, &server, "").await;
    let mut first = script.start(&member, &["analyst"], [note("Once"), Line::Silence]);
    server.owner.until(&goal, |_| script.heard().len() == 2).await;
    first.kill().unwrap();
    first.wait().unwrap();
    // As if the kill had come after the note was sent, and before its result was saved.
    let path = scratch.path(&format!("analyst/{}.run-1.json", goal.rsplit('/').next().unwrap()));
    let mut run: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    run["steps"][0]["reply"]["calls"][0]["state"] = json!("started");
    fs::write(path, run.to_string()).unwrap();

    assert!(script.play(&member, &["analyst"], [REST]).starts_with("Run 1,"));
    assert!(script.heard()[2].to_string().contains("did not make it again"));
    assert_eq!(server.owner.notes(&goal).await, ["Once"]);
}

#[tokio::test]
async fn each_failure_is_shown_as_what_it_is() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (goal, member) = given_a_task(&scratch, &server, "").await;
    assert!(script.play(&member, &["analyst"], [Line::Status(401)]).contains("refused the key"));
    assert!(
        script
            .play(&member, &["analyst"], [429; 4].map(Line::Status))
            .contains("error: The endpoint's rate limit")
    );
    let lines =
        [Line::Silence, call("take", json!({})), call("done", json!({"txet": "A"})), call("sudo", json!({}))];
    let printed = script.play(&member, &["analyst", "--timeout", "2"], lines);
    assert!(printed.contains("timed out") && printed.contains("invalid call twice"), "{printed}");
    assert_eq!(server.owner.rows(&goal).await.goal.phase, Phase::Problem);
    let notes = server.owner.notes(&goal).await;
    assert!(
        notes[0].ends_with("refused the key.")
            && notes[1].contains("rate limit")
            && notes[2].contains("failed")
    );
}

#[tokio::test]
async fn a_reply_that_overruns_is_dropped_and_a_restart_takes_the_new_limit() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (_, member) = given_a_task(&scratch, &server, "").await;
    assert!(script.play(&member, &["analyst"], [Line::Overrun]).contains("Raise `max_tokens`"));
    scratch.write(
        "own.toml",
        scratch.prints(&["model", "profile", "analyst"]).replace("max_tokens = 4_000", "max_tokens = 9_000"),
    );
    assert!(script.play(&member, &["own.toml"], [REST]).starts_with("Run 1,"));
    assert_eq!(script.heard()[1]["max_tokens"], 9_000);
    assert!(!member.call(&["model", "runs"]).to_string().contains(THOUGHT));
}

#[tokio::test]
async fn a_member_sleeps_through_chatter_and_pauses_and_owns_up_to_a_dropped_task() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.question().await);
    let member = scratch.member(&goal, "analyst", &[]);
    for _ in 0..60 {
        owner.note(&goal, "Chatter").await;
    }
    let id = owner.rows(&goal).await.members.last().unwrap().id;
    owner.act(&goal, "note", json!({"text": "For you", "to": id})).await.ok();
    script.play(&member, &["analyst"], [call("wait", json!({})), call("wait", json!({})), REST]);
    assert!(script.heard()[0].to_string().contains("For you"));

    owner.act(&goal, "ask", json!({"title": "Work", "to": id})).await.ok();
    owner.act(&goal, "pause", json!({})).await.ok();
    let mut waiting = script.start(&member, &["analyst"], [call("take", json!({})), REST]);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(script.heard().len(), 3);
    owner.act(&goal, "resume", json!({})).await.ok();
    assert!(waiting.wait().unwrap().success());
    script.play(&member, &["analyst"], [REST]);
    assert!(owner.rows(&goal).await.goal.reason.unwrap().contains("left its task unfinished"));
}
