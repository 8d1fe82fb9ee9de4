//! Campaigns whose experiments people do.

use atelier_api::{Authority, BenchRun, Lack, Outcome, Phase, Purpose, Replica, RowKey, Standing};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{Caller, Scratch};

pub fn goal(experiments: u32) -> Value {
    json!({
        "title": "At the bench", "objective": {"measure": "yield", "direction": "maximize", "also": ["purity"]},
        "budget": {"experiments": experiments, "batch": 3}, "lab": {"bench": true},
        "parameters": [{"name": "temp", "unit": "°C", "min": 20, "max": 100}, {"name": "group", "values": ["-OMe", "=O", "H"]}],
    })
}

async fn waiting(owner: &Caller, goal: &str, sheets: usize) -> Replica {
    let is_settled = |rows: &Replica| {
        rows.tasks.iter().all(|task| {
            !task.state.is_owed()
                || rows.sheet(task.id).is_some()
                || task.state == atelier_api::TaskState::Blocked
        })
    };
    let holds = |rows: &Replica| {
        rows.conclusion
            .iter()
            .flat_map(|conclusion| &conclusion.findings)
            .all(|finding| finding.validity == atelier_api::Validity::Holds)
    };
    owner
        .until(goal, |rows| {
            rows.goal.phase == Phase::NeedsYou
                && rows.sheets.len() == sheets
                && is_settled(rows)
                && holds(rows)
        })
        .await
}

fn results(runs: &[BenchRun], values: &[Value]) -> Value {
    json!({"entries": runs.iter().zip(values).map(|(run, value)| json!({"run": run.id, "result": value})).collect::<Vec<_>>()})
}

#[tokio::test]
async fn a_correction_to_an_old_round_changes_the_conclusion_and_only_the_owner_ends_it() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.create(goal(12)).await);
    let first = waiting(owner, &goal, 1).await;
    assert!(first.layout.is_none() && first.members.iter().all(|member| member.name != "Lab"));
    let runs = &first.sheets[0].runs;
    owner.act(&goal, "enter", results(&runs[2..], &[json!("850")])).await.ok();
    let refusal =
        owner.act(&goal, "enter", results(runs, &[json!(1), json!("1,234")])).await.refused(422, "invalid");
    assert!(
        refusal.contains("Run 2") && owner.rows(&goal).await.sheets[0].runs[0].result == Err(Lack::Pending)
    );

    // What is entered outlasts the server.
    drop(server);
    let server = scratch.serve();
    let owner = &server.owner;
    owner.act(&goal, "enter", results(runs, &[json!("41,5 %"), json!("FAILED")])).await.ok();
    let second = waiting(owner, &goal, 2).await.sheets.remove(1);
    assert_eq!((second.runs[3].purpose, &second.runs[3].used), (Purpose::Check, &runs[2].used));
    owner.act(&goal, "enter", results(&second.runs, &[json!(90), json!("<5"), json!("skipped")])).await.ok();
    let third = waiting(owner, &goal, 3).await;
    assert_eq!(third.conclusion.unwrap().headline, "850");

    owner.act(&goal, "enter", json!({"entries": [{"run": 3, "result": 85, "conditions": {"Temp": "52,5 °C"}, "note": "A slip"}]})).await.ok();
    let rows = waiting(owner, &goal, 3).await;
    let standing = |title: &str| {
        rows.versions.iter().find(|version| version.title == title).map(|version| version.standing)
    };
    let standings = [
        "Round 1 readings",
        "Round 1 readings v2",
        "Round 1 analysis v1",
        "Round 1 analysis v2",
        "Round 2 analysis v2",
    ]
    .map(standing);
    assert_eq!(
        standings,
        [
            Some(Standing::Superseded),
            Some(Standing::Recorded),
            Some(Standing::Stale),
            None,
            Some(Standing::Adopted)
        ]
    );
    let best = rows.conclusion.unwrap().best.unwrap();
    assert_eq!((best.value, best.authority, best.interval), (90.0, Authority::HumanSupplied, None));

    let mut sheets = 3;
    let last = loop {
        let rows = waiting(owner, &goal, sheets).await;
        let open = &rows.sheets[sheets - 1];
        if open.runs[0].purpose == Purpose::Confirmation {
            owner.act(&goal, "enter", results(&open.runs, &[87, 88, 89, 88, 88].map(Into::into))).await.ok();
            break owner
                .until(&goal, |rows| rows.goal.needs.iter().any(|need| need.subject == RowKey::Goal))
                .await;
        }
        let searches: Vec<_> =
            open.runs.iter().filter(|run| run.purpose == Purpose::Search).cloned().collect();
        owner.act(&goal, "enter", results(&searches, &[10, 20, 30].map(Into::into))).await.ok();
        sheets += 1;
    };
    let best = last.conclusion.unwrap().best.unwrap();
    assert!(
        best.value == 88.0 && best.repeats >= 3 && best.interval.is_some() && last.goal.outcome.is_none()
    );
    owner.act(&goal, "complete", json!(last.goal.needs[0].choices[0].command.body())).await.ok();
    assert_eq!(owner.rows(&goal).await.goal.outcome, Some(Outcome::BudgetSpent));
    let export = owner.get(&format!("{goal}/export.csv")).await.text;
    assert!(
        export.contains("3,1,search,measured,52.5,")
            && export.contains(",human-supplied,A slip")
            && export.contains("yield <5"),
        "{export}"
    );
}

#[tokio::test]
async fn the_run_sheet_uploads_again_as_it_is_and_an_old_copy_erases_nothing() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, goal, other) = (&server.owner, server.create(goal(30)).await, server.create(goal(30)).await);
    let (id, sheet) = (goal.rsplit('/').next().unwrap(), waiting(owner, &goal, 1).await.sheets.remove(0));
    waiting(owner, &other, 1).await;
    let blank = scratch.prints(&["goal", "sheet", id]);
    assert!(blank.contains(",'-OMe,") && blank.contains(",'=O,"), "{blank}");
    let upload = async |goal: &str, text: &str| {
        owner
            .post(&format!("{goal}/sheets"), json!({"name": "s.csv", "base64": BASE64_STANDARD.encode(text)}))
            .await
    };
    let filled = |row: usize, cells: &str| {
        let lines = blank.lines().enumerate().map(|(place, line)| {
            line.replace(',', ";").replace(";;;", if place == row { cells } else { ";;;" })
        });
        lines.collect::<Vec<_>>().join("\r\n")
    };
    assert!(upload(&goal, &blank).await.refused(422, "invalid").contains("changes nothing"));
    assert!(upload(&other, &filled(1, ";1;;")).await.text.contains("is not a run of this goal"));
    scratch.write("one.csv", filled(1, ";41,5;>99;'=cloudy")).prints(&["goal", "upload", id, "one.csv"]);
    upload(&goal, &filled(2, ";failed;;")).await.ok();
    let runs = owner.rows(&goal).await.sheets.remove(0).runs;
    assert_eq!(
        runs.iter().map(|run| run.result).collect::<Vec<_>>(),
        [Ok(41.5), Err(Lack::Failed), Err(Lack::Pending)]
    );
    assert!(
        runs[0].note == "=cloudy"
            && runs[0].others["purity"] == 99.0
            && runs.iter().all(|run| run.used == run.proposed)
    );
    assert!(upload(&goal, &scratch.prints(&["goal", "sheet", id])).await.text.contains("changes nothing"));

    let corrected = owner.act(&goal, "enter", json!({"entries": [{"run": 1, "result": 51}]})).await;
    assert!(corrected.text.contains("yield 51, in place of 41.5"), "{}", corrected.text);
    assert!(upload(&goal, &filled(1, ";41,5;;")).await.text.contains("has since been corrected"));
    owner.act(&goal, "enter", json!({"entries": [{"run": 1, "conditions": {"temp": 21.5}}]})).await.ok();
    upload(&goal, &filled(1, ";52;;")).await.ok();
    assert_eq!(owner.rows(&goal).await.sheets[0].runs[0].used["temp"].number(), Some(21.5));

    owner.act(&goal, "enter", json!({"go_on": true})).await.ok();
    waiting(owner, &goal, 2).await;
    let results = owner.get(&format!("{goal}/results")).await.ok();
    assert_eq!(
        (&results["pending"][0], &results["avoid"][0]),
        (&json!(sheet.runs[2].used), &json!(sheet.runs[1].used))
    );
    let agent = scratch.member(&goal, "agent", &[]);
    agent.refused(&["act", "enter", "--body", r#"{"entries": [{"run": 3, "result": 1}]}"#]);

    owner.act(&goal, "enter", json!({"entries": [{"run": 4, "result": 7}]})).await.ok();
    owner.act(&goal, "stop", json!({})).await.ok();
    assert_eq!(owner.rows(&goal).await.versions.last().unwrap().summary, "1 reading; 3 pending");
}

#[tokio::test]
async fn correcting_a_false_winner_drops_its_repeats_and_its_conclusion() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let mut spec = goal(30);
    spec["objective"]["target"] = json!(90);
    let (owner, goal) = (&server.owner, server.create(spec).await);
    let first = waiting(owner, &goal, 1).await.sheets.remove(0).runs;
    owner.act(&goal, "enter", results(&first, &[json!(920), json!(91), json!("failed")])).await.ok();
    waiting(owner, &goal, 2).await;
    owner.act(&goal, "enter", results(&first, &[json!(29)])).await.ok();
    let rows = owner.until(&goal, |rows| rows.sheets.len() == 3 && rows.sheets[1].version.is_some()).await;
    assert_eq!(rows.sheets[2].runs[0].used, first[1].used);

    owner.act(&goal, "enter", results(&rows.sheets[2].runs, &["skipped"; 3].map(Into::into))).await.ok();
    owner.until(&goal, |rows| rows.goal.needs.iter().any(|need| need.subject == RowKey::Goal)).await;
    owner.act(&goal, "enter", results(&first, &["failed"; 2].map(Into::into))).await.ok();
    let rows = waiting(owner, &goal, 4).await;
    assert!(rows.conclusion.is_none() && rows.sheets[3].runs[0].purpose == Purpose::Search);
}

#[tokio::test]
async fn a_bound_keeps_to_a_limit_only_if_it_proves_it() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    for (limit, purities) in
        [("purity >= 95", ["<95", "<100", "≥95"]), ("purity > 99", ["99", ">=99", ">99"])]
    {
        let mut spec = goal(30);
        spec["objective"] = json!({"measure": "yield", "direction": "maximize", "limits": [limit]});
        let (owner, goal) = (&server.owner, server.create(spec).await);
        waiting(owner, &goal, 1).await;
        let entry = |(run, purity): (u32, &str)| json!({"run": run, "result": 100 - run, "others": {"purity": purity}});
        owner
            .act(&goal, "enter", json!({"entries": (1..).zip(purities).map(entry).collect::<Vec<_>>()}))
            .await
            .ok();
        let best = waiting(owner, &goal, 2).await.conclusion.unwrap().best.unwrap();
        assert_eq!((best.value, best.within_limits), (97.0, true), "{limit}");
    }
}
