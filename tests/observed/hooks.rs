use std::{io::Write, process::Stdio};

use atelier_api::{Nature, Phase};
use serde_json::{Value, json};

use super::{assert_no_marker, view};
use crate::support::{Scratch, spans::MARKER};

fn hook(scratch: &Scratch, arguments: &[&str], payload: &str) {
    let mut hook = scratch.atelier(&[&["hook"], arguments].concat());
    let mut running =
        hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(running.stdin.take().unwrap().write_all(payload.as_bytes()));
    let output = running.wait_with_output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
}

pub fn payload(event: &str, mut more: Value) -> String {
    for (key, value) in
        [("hook_event_name", event), ("session_id", "s1"), ("cwd", MARKER), ("prompt", MARKER)]
    {
        more[key] = value.into();
    }
    more["tool_input"] = json!({"command": MARKER});
    more.to_string()
}

#[tokio::test]
async fn hooks_spool_while_the_server_is_down_and_an_agent_that_then_joins_is_one_member() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let connected = scratch.json(&["connect", "claude", "--observe", "--name", "Ada"]);
    let (id, home) = (connected["goal"].as_str().unwrap(), connected["home"].as_str().unwrap());
    let (goal, address) = (format!("/api/goals/{id}"), server.owner.url.replace("http://", ""));
    let send = |event, more| hook(&scratch, &["claude", "--home", home], &payload(event, more));
    drop(server);

    let helper = json!({"agent_id": "a1", "agent_type": "Explore"});
    send("UserPromptSubmit", json!({}));
    send("SubagentStart", helper.clone());
    send("SubagentStop", helper);
    send("PermissionRequest", json!({"tool_name": "Bash"}));
    send("PostToolUseFailure", json!({"tool_name": "Read", "tool_use_id": "t1", "error": MARKER}));
    hook(&scratch, &["claude", "--home", home], MARKER);
    hook(&scratch, &["claude", "--home", "nowhere"], &payload("Stop", json!({})));
    hook(&scratch, &["--nonsense"], "");
    assert_no_marker(&scratch.path(""));
    assert!(String::from_utf8_lossy(&scratch.run(&["doctor"]).stdout).contains("5 events waiting"));

    let server = scratch.serve_at(&address, &["--no-example"]);
    let rows = server.owner.until(&goal, |rows| rows.goal.phase == Phase::NeedsYou).await;
    assert_eq!(
        view(&rows),
        [
            "Ada: Waiting for you in its terminal [0, 1, 1] → Explore (Ada) ×1",
            "Explore (Ada): Idle [0, 0, 0]"
        ]
    );

    scratch.json(&["connect", "claude", "--goal", id, "--name", "Ada"]);
    server.owner.note(&goal, "Hello").await;
    let settings: Value =
        serde_json::from_slice(&std::fs::read(format!("{home}/settings.json")).unwrap()).unwrap();
    let reminder = settings["hooks"]["UserPromptSubmit"][0]["hooks"][1]["command"].as_str().unwrap();
    let printed =
        std::process::Command::new("sh").args(["-c", reminder]).env_clear().output().unwrap().stdout;
    assert_eq!(String::from_utf8_lossy(&printed), "Atelier: 1 item from Owner. Call inbox to read.\n");
    send("SessionEnd", json!({}));
    let rows = server.owner.until(&goal, |rows| view(rows).iter().all(|line| line.contains("Ended"))).await;
    assert_eq!(
        rows.members.iter().map(|member| member.nature).collect::<Vec<_>>(),
        [Nature::Person, Nature::Agent, Nature::Observed]
    );
    assert_no_marker(&scratch.path(""));
    scratch.json(&["connect", "claude", "--goal", id, "--name", "Ada", "--undo"]);
    assert_eq!(server.owner.get(&format!("{goal}/team")).await.ok()["ingests"], json!([]));
}

#[tokio::test]
async fn live_agents_share_one_goal_until_it_ends() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let first = scratch.json(&["observe"])["goal"].clone();
    assert_eq!(scratch.json(&["connect", "codex", "--observe"])["goal"], first);
    server.owner.act(&format!("/api/goals/{}", first.as_str().unwrap()), "stop", json!({})).await.ok();
    assert_ne!(scratch.json(&["observe"])["goal"], first);
}
