//! Each way around the gate, through each interface.

use atelier_api::{Capability, Phase, Replica, TaskId};
use serde_json::{Value, json};

use super::{Bench, goal};
use crate::support::{Caller, Member, Scratch, Server};

enum Door<'a> {
    Http(&'a Caller),
    OwnersCli(&'a Scratch),
    AgentsCli(Member<'a>),
    Mcp(Caller),
}

impl Door<'_> {
    /// Gives the id of what was created, or the refusal's words.
    async fn operate(&self, path: &str, body: Value) -> Result<u64, String> {
        let options = body.as_object().unwrap().iter().flat_map(|(name, value)| {
            let value = value.as_str().map(Into::into).or(value.is_number().then(|| value.to_string()));
            [Some(format!("--{}", name.replace('_', "-"))), value]
        });
        let options: Vec<String> = options.flatten().chain(["--json".into()]).collect();
        let printed = |mut command: std::process::Command| {
            let output = command.args(&options).output().unwrap();
            String::from_utf8(if output.status.success() { output.stdout } else { output.stderr }).unwrap()
        };
        let text = match self {
            Self::Http(caller) => caller.act(path, "operate", body).await.text,
            Self::OwnersCli(scratch) => {
                printed(scratch.atelier(&["goal", "operate", path.rsplit('/').next().unwrap()]))
            }
            Self::AgentsCli(agent) => printed(agent.command(&["operate"])),
            Self::Mcp(caller) => {
                let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "operate", "arguments": body}});
                caller.post("/mcp", call).await.ok()["result"]["structuredContent"].to_string()
            }
        };
        let answer: Value = serde_json::from_str(&text).unwrap_or_default();
        ["id", "rehearsal", "task"].iter().find_map(|key| answer[key].as_u64()).ok_or(text)
    }
}

/// The owner leads, so nothing happens but what the test asks for.
async fn idle_lab(server: &Server, policy: Value) -> String {
    let path = server.create(goal(json!({"speed": 1}), policy)).await;
    server.owner.act(&path, "take-over", json!({})).await.ok();
    server.owner.act(&path, "set-speed", json!({"speed": 1e9})).await.ok();
    path
}

async fn done(server: &Server, path: &str, task: u64) -> Replica {
    server
        .owner
        .until(path, |rows| rows.task(TaskId(task as u32)).is_some_and(|task| task.output.is_some()))
        .await
}

#[tokio::test]
async fn no_interface_gets_past_a_missing_other_used_or_stale_rehearsal_or_the_policy() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let path = idle_lab(
        &server,
        json!({"autonomy": "full", "rules": [{"then": "deny", "parameter": "ml", "above": 3}]}),
    )
    .await;
    let invitation = server
        .owner
        .post(&format!("{path}/invitations"), json!({"name": "plain", "bearer_only": true}))
        .await
        .ok();
    let mcp =
        server.stranger().with("authorization", &format!("Bearer {}", invitation["token"].as_str().unwrap()));
    let doors = [
        Door::Http(&server.owner),
        Door::OwnersCli(&scratch),
        Door::AgentsCli(scratch.member(&path, "agent", &[])),
        Door::Mcp(mcp.with("accept", "application/json, text/event-stream")),
    ];
    for (index, door) in doors.iter().enumerate() {
        let rehearse = async |ml: u32| {
            door.operate(&path, json!({"capability": "dispense", "ml": ml, "rehearse_only": true}))
                .await
                .unwrap()
        };
        let cite = async |ml: u32, id: u64| {
            door.operate(&path, json!({"capability": "dispense", "ml": ml, "rehearsal": id})).await
        };
        let refused = async |ml, id, words: &str| {
            let refusal = cite(ml, id).await.unwrap_err();
            assert!(refusal.contains(words), "interface {index}: {refusal}");
        };
        let (used, stale, denied) = (rehearse(1).await, rehearse(1).await, rehearse(4).await);
        let of_a_plan = server.owner.act(&path, "rehearse", json!({})).await.ok()["id"].as_u64().unwrap();
        refused(1, 9_999, "no such rehearsal").await;
        refused(2, used, "of other input").await;
        refused(1, of_a_plan, "of other input").await;
        refused(4, denied, "policy denies it").await;
        done(&server, &path, cite(1, used).await.unwrap()).await;
        refused(1, used, "has been used").await;
        refused(1, stale, "has changed since").await;

        let rows = server.owner.rows(&path).await;
        let dispenses: Vec<_> =
            rows.operations.iter().filter(|row| row.capability == Capability::Dispense).collect();
        assert_eq!(
            (dispenses.len(), dispenses[index].rehearsal.map(|id| u64::from(id.0))),
            (index + 1, Some(used))
        );
        assert_eq!(rows.versions.last().unwrap().summary, "Verified. 2 mL of standard, weighed at 2 g");
    }
}

#[tokio::test]
async fn an_agents_action_waits_for_the_owner_and_needs_its_grant() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let path = idle_lab(&server, json!({})).await;
    let request = ["operate", "measure", "--device", "detector b"];
    assert_eq!(
        scratch.member(&path, "reader", &["--may", "note"]).refused(&request)["detail"],
        "Your grant does not include `lab`."
    );
    let agent = scratch.member(&path, "agent", &[]);
    let task = agent.call(&request)["task"].as_u64().unwrap();
    let allow = json!({"task": task, "answer": "allow"});
    assert_eq!(
        agent.refused(&["act", "decide", "--body", &allow.to_string()])["detail"],
        "Only the owner or an operator may do that."
    );
    let rows = server.owner.rows(&path).await;
    assert!(
        rows.operations.is_empty()
            && rows.goal.needs[0].reason == "Allow “Measure the standard on Detector B”?"
    );

    assert_eq!(
        rows.goal.lab.unwrap().budget.left,
        12,
        "a request that is not yet allowed takes nothing from the budget"
    );

    server.owner.act(&path, "decide", allow).await.ok();
    assert!(agent.call(&["wait", "--seconds", "20"]).to_string().contains("The standard read"));
    let rows = done(&server, &path, task).await;
    assert!(
        rows.versions.last().unwrap().summary.starts_with("The standard read")
            && rows.goal.lab.unwrap().budget.measured == 1
    );
}

#[test]
fn single_actions_and_their_cancellation_fit_in_anywhere_in_a_campaign() {
    for steps in 0..120 {
        let mut bench = Bench::new(goal(json!({}), json!({})));
        (0..steps).for_each(|_| _ = bench.step());
        let heat = bench.act("operate", json!({"capability": "react", "celsius": 80})).unwrap().id;
        // With the budget spent it is refused, and the campaign must end all the same.
        let _ = bench.act("operate", json!({"capability": "measure"}));
        (0..steps % 7).for_each(|_| _ = bench.step());
        let cancelled = bench.act("cancel", json!({"task": heat})).is_ok();
        let rows = bench.settle();
        assert_eq!(rows.goal.phase, Phase::Completed, "after {steps} steps: {:?}", rows.goal.reason);
        assert!(
            rows.workcell.unwrap().floor.racks.is_empty() && rows.goal.lab.unwrap().budget.measured <= 12
        );
        assert!(cancelled || steps % 7 > 4);
    }
}
