//! The policy's questions, and human tasks.

use atelier_api::{Authority, Phase, Purpose, Value, WallTime};
use atelier_kernel::{Input, Refusal};
use serde_json::json;

use super::{Bench, goal, mistake};
use crate::support::Scratch;

fn temperatures(bench: &Bench) -> Vec<f64> {
    let searches = bench
        .runs()
        .iter()
        .flat_map(|run| &run.readings)
        .filter(|reading| reading.purpose == Purpose::Search);
    searches
        .map(|reading| {
            if let Value::Number(value) = reading.conditions.as_ref().unwrap()["temperature"] {
                value
            } else {
                f64::NAN
            }
        })
        .collect()
}

fn ruled(rule: serde_json::Value) -> Bench {
    Bench::new(goal(json!({}), json!({"rules": [rule]})))
}

#[test]
fn what_is_denied_is_never_searched_and_cannot_be_requested() {
    let mut bench = ruled(json!({"then": "deny", "parameter": "temperature", "above": 60}));
    let refusal = bench.act("operate", json!({"capability": "react", "celsius": 61})).unwrap_err();
    assert_eq!(refusal, Refusal::Denied("A sample has temperature 61, which is above 60.".into()));
    assert_eq!(bench.settle().goal.phase, Phase::Completed);
    assert!(temperatures(&bench).iter().all(|value| *value <= 60.0));
}

#[test]
fn a_limit_on_spend_is_never_passed_and_the_campaign_concludes_on_what_it_has() {
    for (most_ml, phase) in [(7.0, Phase::Problem), (9.0, Phase::Completed), (13.0, Phase::Completed)] {
        let rows = ruled(json!({"then": "deny", "spend": "reagent_ml", "above": most_ml})).settle();
        assert!(
            rows.goal.phase == phase && rows.workcell.unwrap().floor.used.reagent_ml <= most_ml,
            "{most_ml}: {:?}",
            rows.goal.reason
        );
    }
}

#[test]
fn a_spend_that_overruns_its_forecast_still_asks() {
    let mut bench = ruled(json!({"then": "ask", "spend": "lab_hours", "above": 10.2}));
    bench.act("take-over", json!({})).unwrap();
    let heat = json!({"capability": "react", "celsius": 80, "minutes": 600});
    bench.act("operate", heat.clone()).unwrap();
    assert!(bench.settle().workcell.unwrap().floor.clock.0 as f64 > 10.2 * 3.6e6);
    assert!(bench.act("operate", heat).unwrap().effects[2].starts_with("It waits for the owner."));
}

#[test]
fn declined_rows_are_never_proposed_again_and_the_campaign_ends() {
    let table: String = (0..24).map(|row| format!("{},{},{row}\n", row % 6, 40 + row / 6 * 30)).collect();
    let mut bench = Bench::new(json!({
        "title": "Table", "objective": {"measure": "y", "direction": "maximize"}, "budget": {"experiments": 60, "batch": 3},
        "lab": {"table": "t.csv", "table_text": format!("x,heat,y\n{table}")},
        "policy": {"rules": [{"then": "ask", "parameter": "heat", "above": 50}]},
    }));
    while let Some(need) = bench.settle().goal.needs.first() {
        bench.act("decide", json!(need.choices[1].command.body())).unwrap();
    }
    let goal = bench.settle().goal;
    let declined = goal.lab.unwrap().declined;
    assert_eq!(
        (goal.phase, declined.len(), declined.iter().collect::<std::collections::BTreeSet<_>>().len()),
        (Phase::Completed, 18, 18)
    );
}

#[test]
fn a_cancelled_action_takes_its_human_task_with_it_and_waits_for_no_policy() {
    let mut bench = Bench::new(goal(json!({"vials": 0}), json!({})));
    bench.act("take-over", json!({})).unwrap();
    let [first, _] = [0; 2].map(|_| bench.act("operate", json!({"capability": "weigh"})).unwrap().id);
    bench.act("cancel", json!({"task": first})).unwrap();
    assert!(bench.act("reject-task", json!({"task": 1, "reason": "No"})).is_err());

    let rules = json!({"rules": [{"then": "deny", "spend": "lab_hours", "above": 2}]});
    let mut denied = (0..20).map(|seed| {
        let mut file = goal(json!({"faults": ["hung-device"], "fault_rate": 20}), rules.clone());
        file["seed"] = seed.into();
        let mut bench = Bench::new(file);
        bench.act("take-over", json!({})).unwrap();
        bench.act("operate", json!({"capability": "react", "celsius": 80, "minutes": 60})).unwrap();
        (bench.settle().goal.phase, bench)
    });
    let (_, mut bench) = denied.find(|(phase, _)| *phase == Phase::Problem).unwrap();
    bench.act("cancel", json!({"task": 1})).unwrap();
    assert_eq!(bench.settle().workcell.unwrap().run, None);
}

#[test]
fn declining_leaves_out_only_the_samples_that_were_asked_about() {
    let mut bench = ruled(json!({"then": "ask", "parameter": "temperature", "above": 75}));
    let rows = bench.settle();
    assert!(rows.goal.needs[0].reason == "Allow “Round 1 readings”?" && rows.operations.is_empty());
    bench.act("decide", json!({"task": 2, "answer": "decline"})).unwrap();
    while bench.runs().is_empty() && bench.step() {}
    let run = temperatures(&bench);
    assert!((1..4).contains(&run.len()) && run.iter().all(|value| *value <= 75.0), "{run:?}");
}

#[test]
fn a_lost_decision_is_a_problem_and_is_sent_again_without_asking() {
    let lab = json!({"faults": ["lost-decision"], "fault_rate": 3});
    let mut bench =
        Bench::new(goal(lab, json!({"rules": [{"then": "ask", "spend": "experiments", "above": 2}]})));
    bench.settle();
    bench.act("decide", json!({"task": 2, "answer": "allow"})).unwrap();
    assert_eq!(bench.settle().goal.phase, Phase::Problem);
    assert!(bench.act("decide", json!({"task": 2, "answer": "decline"})).is_err());
    while bench.settle().goal.phase == Phase::Problem {
        bench.act("resume", json!({})).unwrap();
    }
    let rows = bench.settle();
    assert_eq!(
        (rows.goal.phase, bench.runs()[0].record.as_ref().unwrap().policy.as_str()),
        (Phase::Completed, "Allowed by the owner")
    );
}

#[test]
fn a_rule_that_could_never_apply_is_a_mistake() {
    for (rule, cause) in [
        (json!({"then": "deny", "parameter": "temprature", "above": 1}), "Did you mean `temperature`?"),
        (json!({"then": "ask", "parameter": "time"}), "has no limit"),
        (json!({"then": "deny", "capability": "react"}), "own procedure"),
        (json!({"then": "ask"}), "must be about one thing"),
        (json!({"then": "deny", "parameter": "celsius", "above": 25}), "leave no temperature to search"),
    ] {
        let message = mistake(goal(json!({}), json!({"rules": [rule]})));
        assert!(message.contains(cause), "{message}");
    }
}

fn with_a_look() -> serde_json::Value {
    let inputs = json!([{"name": "solids", "kind": "choice", "choices": ["yes", "no"]}, {"name": "pH", "kind": "number", "min": 0, "max": 14}]);
    let look = json!({"do": "ask", "instructions": "Look at each vial.", "inputs": inputs, "minutes": 30});
    let [dispense, weigh, react, measure] =
        ["dispense", "weigh", "react", "measure"].map(|name| json!({"do": name}));
    goal(json!({"speed": 1e9, "procedure": [dispense, weigh, react, look, measure]}), json!({}))
}

#[test]
fn a_task_that_is_rejected_or_expires_is_a_problem_and_trying_again_raises_it_anew() {
    let mut bench = Bench::new(with_a_look());
    let first = bench.settle().workcell.unwrap().human_tasks.remove(0);
    bench.act("reject-task", json!({"task": first.id, "reason": "The hood is shut."})).unwrap();
    let rows = bench.settle();
    assert!(
        rows.goal.reason.unwrap().ends_with("The hood is shut.")
            && rows.workcell.unwrap().human_tasks.is_empty()
    );
    bench.act("resume", json!({})).unwrap();
    let again = bench.settle().workcell.unwrap().human_tasks.remove(0);
    assert!(again.id != first.id && again.title == first.title);

    let timer = bench.run.goal.next_timer().unwrap();
    assert!(bench.run.goal.execute(Input::Tick, WallTime(timer.0 - 1)).unwrap().events.is_empty());
    bench.run.goal.execute(Input::Tick, timer).unwrap();
    assert!(bench.run.snapshot().goal.reason.unwrap().ends_with("before it expired."));
}

#[tokio::test]
async fn only_its_claimant_submits_a_task_and_only_with_values_of_the_right_type() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let path = server.create(with_a_look()).await;
    let (first, second) =
        (server.person(&path, "First", "operator").await, server.person(&path, "Second", "operator").await);
    first.until(&path, |rows| rows.workcell.as_ref().unwrap().human_tasks.len() == 2).await;
    first.act(&path, "claim-task", json!({"task": 1})).await.ok();
    let answer = |task: u32, ph| json!({"task": task, "values": {"solids": "no", "pH": ph}});
    second.act(&path, "submit-task", answer(1, json!(7))).await.refused(409, "already-taken");
    let agent = scratch.member(&path, "agent", &[]);
    assert_eq!(
        agent.refused(&["act", "submit-task", "--body", &answer(2, json!(7)).to_string()])["detail"],
        "Only a person may do that."
    );
    for wrong in [json!("7"), json!(15)] {
        assert_eq!(
            first.act(&path, "submit-task", answer(1, wrong)).await.refused(422, "invalid"),
            "“pH” must be a number from 0 to 14. Read the task for its inputs."
        );
    }
    first.act(&path, "submit-task", answer(1, json!(7))).await.ok();
    second.act(&path, "submit-task", answer(2, json!(8))).await.ok();

    let rows = first.until(&path, |rows| rows.goal.lab.as_ref().unwrap().readings.is_some()).await;
    let version = rows.goal.lab.unwrap().readings.unwrap();
    let given = &first.get(&format!("{path}/versions/{version}/content")).await.ok()["readings"]["record"]["supplied"]
        [0];
    assert_eq!(
        (&given["by"], &given["values"]["pH"], &given["authority"]),
        (&json!("First"), &json!(7), &json!(Authority::HumanSupplied))
    );
}
