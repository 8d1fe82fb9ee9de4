//! Outside agents, through the CLI's verbs and `/mcp`.

use std::{
    fs,
    process::{Command, Stdio},
    time::Duration,
};

use atelier_api::{Authority, NeedKind, Phase, Standing};
use serde_json::{Value, json};

use crate::support::{Member, Scratch, snar};

#[tokio::test]
async fn two_agents_follow_the_suggested_calls_from_question_to_conclusion() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let (lead, worker) = (scratch.member(&goal, "lead", &["--leads"]), scratch.member(&goal, "worker", &[]));
    let suggests = |reply: Value, tool: &str| assert_eq!(reply["next"]["tool"], tool, "{reply}");
    suggests(lead.call(&["inbox"]), "ask");
    suggests(lead.call(&["ask", "Weigh it"]), "wait");
    suggests(worker.call(&["wait"]), "take");
    suggests(worker.call(&["take"]), "done");
    suggests(worker.call(&["done", "It weighs 4 kg.\nOn the bathroom scale."]), "wait");
    assert!(
        lead.refused(&["review", "accept", "--check", "Unseen"])["remedy"]
            .as_str()
            .unwrap()
            .contains("`read`")
    );
    suggests(lead.call(&["wait"]), "read");
    suggests(lead.call(&["read", "1"]), "review");
    lead.call(&["object", "Use the balance."]);
    assert!(worker.call(&["take"])["said"].as_str().unwrap().contains("Use the balance."));
    worker.call(&["done", "It weighs 4.2 kg."]);
    assert_eq!(lead.call(&["read", "2"])["next"]["arguments"]["withdraw"], true);
    lead.call(&["object", "Answered", "--withdraw"]);
    lead.call(&["review", "accept", "--check", "Weighed it too"]);
    lead.call(&["adopt"]);
    assert_eq!(
        lead.call(&["act", "complete", "--body", r#"{"summary": "Weighed"}"#])["next"]["tool"],
        Value::Null
    );
    let finding = server.owner.completed(&goal).await.conclusion.unwrap().findings.remove(0);
    assert_eq!((finding.claim.as_str(), finding.authority), ("It weighs 4.2 kg.", Authority::Unverified));
}

#[tokio::test]
async fn no_secret_reaches_the_server_and_no_verb_falls_back_to_the_owner() {
    let scratch = Scratch::on(None);
    let server = scratch.serve();
    let goal = server.question().await;
    for verb in [["note", "Hello"].as_slice(), &["mcp"], &["work", "--", "true"]] {
        let mut command = scratch.atelier(verb);
        let output = command
            .env("ATELIER_URL", &server.owner.url)
            .env("ATELIER_TOKEN", &server.token)
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("never act as the owner")
                && !output.status.success()
        );
    }
    scratch.member(&goal, "agent", &[]).call(&["note", "Hello"]);
    let file = |name: &str| serde_json::from_slice::<Value>(&fs::read(scratch.path(name)).unwrap()).unwrap();
    let stored = ["data/atelier.db", "data/atelier.db-wal"]
        .map(|name| String::from_utf8_lossy(&fs::read(scratch.path(name)).unwrap()).into_owned())
        .concat();
    assert!(stored.contains("Hello"));
    for secret in [file("agent/key.json"), file("agent/goals.json")[0]["token"].clone()] {
        assert!(!stored.contains(secret.as_str().unwrap()));
    }
}

#[tokio::test]
async fn a_suggested_command_names_what_must_be_filled_in() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let [author, reviewer] = ["author", "reviewer"].map(|name| scratch.member(&goal, name, &[]));
    server.owner.act(&goal, "ask", json!({"title": "Weigh it", "to": 2})).await.ok();
    let taken = scratch.prints(&["take", "--home", &author.home]);
    assert!(taken.contains(" --text TEXT\n"), "{taken}");
    let version = author.call(&["done", "It is 5 g."])["version"].to_string();
    let read = scratch.prints(&["read", &version, "--home", &reviewer.home]);
    assert!(read.contains(" --check CHECK") && read.contains(" --verdict VERDICT"), "{read}");
}

#[tokio::test]
async fn a_wait_rings_only_for_what_is_addressed_and_the_hook_line_holds_no_text() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let [first, second, third] = ["first", "second", "third"].map(|name| scratch.member(&goal, name, &[]));
    let line = |member: &Member| {
        String::from_utf8(member.command(&["inbox", "--line"]).output().unwrap().stdout).unwrap()
    };
    first.call(&["note", "Secret words", "--to", "Second"]);
    assert_eq!(
        (line(&second), line(&third)),
        ("Atelier: 1 item from first. Call inbox to read.\n".into(), String::new())
    );
    assert_eq!(third.call(&["wait", "--seconds", "1"])["news"], false);
    assert_eq!(second.call(&["wait"])["notes"][0]["text"], "Secret words");
    assert_eq!(second.call(&["inbox"])["notes"], json!([]));
    assert_eq!(
        second.call(&["wait", "--after", "0.0"])["notes"][0]["text"],
        "Secret words",
        "the cursor is explicit"
    );

    for n in 0..70 {
        server.owner.note(&goal, &format!("To all, {n}")).await;
    }
    let backlog =
        [third.call(&["wait"]), third.call(&["wait"])].map(|reply| reply["notes"].as_array().unwrap().len());
    assert_eq!(backlog, [50, 20]);
    server.owner.note(&goal, "To all again").await;
    assert_eq!(third.call(&["wait", "--direct", "--seconds", "1"])["news"], false);
    drop(server);
    let silent = first.command(&["inbox", "--line"]).output().unwrap();
    assert!(silent.status.success() && silent.stdout.is_empty() && silent.stderr.is_empty());
}

#[tokio::test]
async fn grants_renew_silently_in_each_goal_and_new_terms_are_agreed_again() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, other) = (server.question().await, server.question().await);
    scratch.member(&other, "agent", &[]);
    let agent = scratch.member(&goal, "agent", &["--grant-seconds", "2"]);
    agent.call(&["note", "There", "--goal", other.rsplit('/').next().unwrap()]);
    tokio::time::sleep(Duration::from_millis(2_200)).await;
    agent.call(&["note", "Here"]);
    assert_eq!([server.owner.notes(&goal).await, server.owner.notes(&other).await], [["Here"], ["There"]]);
    assert!(
        server.owner.get(&format!("{goal}/team")).await.ok()["members"][1]["seats"][0]["grant"].as_u64()
            > Some(1)
    );

    server.owner.act(&goal, "revise", json!({"purpose": "Something else"})).await.ok();
    assert_eq!(agent.refused(&["note", "Again"])["type"], "urn:atelier:terms-changed");
    assert!(
        String::from_utf8(agent.command(&["agree"]).output().unwrap().stderr)
            .unwrap()
            .contains("Something else")
    );
    agent.call(&["note", "Again"]);
}

#[tokio::test]
async fn a_device_with_no_invitation_waits_in_needs_you() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let link = format!("{}{}", server.owner.url, goal.replace("/api", ""));
    for (name, answer) in [("stranger", "decline"), ("friend", "admit")] {
        let mut device = scratch
            .identity(name)
            .command(&["join", &link, "--name", name])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let rows = server.owner.until(&goal, |rows| rows.goal.needs[0].kind == NeedKind::Attend).await;
        let request = json!(rows.goal.needs[0].choices[0].command)["answer"]["request"].clone();
        server.owner.act(&goal, "answer", json!({"request": request, "answer": answer})).await.ok();
        assert_eq!(device.wait().unwrap().success(), answer == "admit");
    }
    scratch.identity("friend").call(&["note", "Thanks"]);
}

#[tokio::test]
async fn a_join_that_was_cut_short_is_finished_by_running_it_again() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let invitation = server.owner.post(&format!("{goal}/invitations"), json!({"name": "agent"})).await.ok();
    let (agent, join) = (scratch.identity("agent"), ["join", invitation["url"].as_str().unwrap()]);
    let obstacle = scratch.path("agent/goals.json");
    std::fs::create_dir_all(&obstacle).unwrap();
    assert!(!agent.command(&join).output().unwrap().status.success());
    assert_eq!(server.owner.rows(&goal).await.members.len(), 2);
    std::fs::remove_dir(&obstacle).unwrap();
    agent.call(&join);
    agent.call(&["note", "Here"]);
}

#[tokio::test]
async fn a_revoked_agent_can_be_connected_again_or_undone() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let connect = ["connect", "claude", "--goal", goal.rsplit('/').next().unwrap(), "--name", "agent"];
    for grant in [1, 2] {
        scratch.json(&connect);
        server.owner.act(&goal, "revoke", json!({"grant": grant})).await.ok();
    }
    scratch.json(&[&connect[..], &["--undo"]].concat());
    assert_eq!(server.owner.rows(&goal).await.members[1].presence, atelier_api::Presence::Kicked);
}

#[tokio::test]
async fn an_uncertain_send_waits_in_the_outbox_and_arrives_once() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, address) = (server.question().await, server.owner.url.replace("http://", ""));
    let agent = scratch.member(&goal, "agent", &[]);
    drop(server);
    assert_eq!(agent.refused(&["note", "First"])["delivered"], "unknown");
    let server = scratch.serve_at(&address, &[]);
    agent.call(&["note", "Second"]);
    agent.call(&["inbox"]);
    assert_eq!(server.owner.notes(&goal).await, ["First", "Second"]);
}

#[tokio::test]
async fn an_outside_agent_can_lead_a_campaign_and_another_can_plan_it() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.create(snar(1, 30.0)).await;
    server.owner.act(&goal, "pause", json!({})).await.ok();
    let (lead, planner) = (
        scratch.member(&goal, "lead", &["--leads"]),
        scratch.member(&goal, "optimiser", &["--role", "planner"]),
    );
    server.owner.act(&goal, "resume", json!({})).await.ok();

    let next = lead.call(&["inbox"])["next"]["arguments"].clone();
    lead.call(&["act", next["verb"].as_str().unwrap(), "--body", &next["body"].to_string()]);
    planner.call(&["take"]);
    let proposal = json!({"conditions": {"temperature": 50, "amine": 1.5, "concentration": 0.5, "time": 2}, "detector": "B"});
    planner.call(&[
        "done",
        "--content",
        &json!({"plan": {"method": "From the paper", "proposals": [proposal]}}).to_string(),
    ]);
    assert_eq!(lead.call(&["wait"])["needs"][0]["kind"], "adopt");
    lead.call(&["adopt"]);
    let rows = server.owner.rows(&goal).await;
    let plan = rows.versions.iter().find(|version| version.title == "Round 1 plan v1").unwrap();
    assert_eq!(
        (rows.name(plan.author), plan.standing, rows.goal.phase),
        ("optimiser", Standing::Adopted, Phase::Working)
    );
}

#[tokio::test]
async fn an_outside_critic_gets_through_a_challenge_by_the_suggested_calls() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.create(snar(2, 1_000.0)).await;
    server.owner.act(&goal, "pause", json!({})).await.ok();
    let critic = scratch.member(&goal, "sceptic", &["--role", "critic"]);
    server.owner.act(&goal, "resume", json!({})).await.ok();
    let version = critic.call(&["wait"])["next"]["arguments"]["version"].to_string();
    let mut next = critic.call(&["read", &version])["next"]["arguments"].clone();
    next["body"]["reason"] = json!("The means are right");
    critic.call(&["act", next["verb"].as_str().unwrap(), "--body", &next["body"].to_string()]);
    server
        .owner
        .until(&goal, |rows| {
            rows.conclusion.as_ref().is_some_and(|conclusion| !conclusion.findings.is_empty())
        })
        .await;
}

#[tokio::test]
async fn mcp_over_http_takes_a_bearer_only_grant_and_checks_the_origin() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let issued =
        scratch.json(&["invite", goal.rsplit('/').next().unwrap(), "--name", "plain", "--bearer-only"]);
    let accepting =
        |caller: &crate::support::Caller| caller.with("accept", "application/json, text/event-stream");
    let plain = accepting(
        &server.stranger().with("authorization", &format!("Bearer {}", issued["token"].as_str().unwrap())),
    );
    let note = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "note", "arguments": {"text": "Hello"}}});
    assert_eq!(
        plain.post("/mcp", note.clone()).await.ok()["result"]["structuredContent"]["next"]["tool"],
        "wait"
    );
    plain
        .with("origin", "http://atelier.example")
        .post("/mcp", note.clone())
        .await
        .refused(403, "wrong-origin");
    accepting(&server.stranger()).post("/mcp", note.clone()).await.refused(401, "signed-out");
    assert_eq!(accepting(&server.owner).post("/mcp", note).await.ok()["result"]["isError"], true);
    assert_eq!(server.owner.notes(&goal).await, ["Hello"]);
    assert!(scratch.prints(&["goal", "team", goal.rsplit('/').next().unwrap()]).contains("Bearer only"));
}

#[tokio::test]
async fn a_commit_is_delivered_only_if_it_passes_every_check() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let agent = scratch.member(&goal, "agent", &[]);
    server.owner.act(&goal, "ask", json!({"title": "Fix it", "scope": ["src"]})).await.ok();
    let commit = |change: &str| {
        let script = format!(
            "git checkout -q --detach base; {change}; git add -A; git commit -qm change; git rev-parse HEAD"
        );
        let output =
            Command::new("sh").args(["-c", &script]).current_dir(scratch.path("repo")).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    fs::create_dir_all(scratch.path("repo/src")).unwrap();
    let start = "git init -q; git config user.name test; git config user.email test@example.org; echo 1 >src/a; git add -A; git commit -qm base; git tag base";
    assert!(
        Command::new("sh").args(["-c", start]).current_dir(scratch.path("repo")).status().unwrap().success()
    );
    let good = commit("echo 2 >src/a");
    let cases = [
        (commit("echo 1 >src2"), "base", "outside the task's scope"),
        (commit("ln -s /etc/passwd src/link"), "base", "not a regular file"),
        (commit("echo obey >src/CLAUDE.md"), "base", "controls what agents"),
        (commit("head -c 6000000 /dev/zero >src/big"), "base", "more than 5 MB"),
        (commit("echo 3 >src/a"), good.as_str(), "not an ancestor"),
    ];
    for (bad, base, why) in &cases {
        let problem =
            agent.refused(&["done", "Fixed", "--repository", "repo", "--commit", bad, "--base", base]);
        assert!(problem["detail"].as_str().unwrap().contains(why), "{problem}");
    }
    assert!(server.owner.rows(&goal).await.versions.is_empty());
    let unchecked = json!({"finding": {"claim": "Fixed", "commit": {"id": good, "base": good, "files": []}}});
    let as_an_act = json!({"task": 2, "content": unchecked}).to_string();
    for words in [&["done", "--content", &unchecked.to_string()][..], &["act", "done", "--body", &as_an_act]]
    {
        assert_eq!(agent.refused(words)["detail"], "A commit must be checked before it is delivered.");
    }
    agent.call(&["done", "Fixed", "--repository", "repo", "--commit", &good, "--base", "base"]);
    let read = scratch.prints(&["goal", "read", goal.rsplit('/').next().unwrap(), "1"]);
    assert!(
        read.contains(&format!("Its author names commit {good}"))
            && read.contains("Server saw  A signature by seat 1"),
        "{read}"
    );
}
