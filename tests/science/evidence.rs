//! The evidence shows what the records hold, and exactly what they lack.

use atelier::{evidence::Records, headless::Headless};
use atelier_api::{Analysis, CheckpointKind, Evidence, NodeKind, RoundId, RunRecord, StageState, Standing};
use atelier_kernel::OWNER;
use serde_json::json;

use super::run;
use crate::support::{Scratch, snar};

fn records(run: &Headless, round: u32) -> Records {
    Records::of(&run.goal, OWNER, Some(RoundId(round)), None).unwrap().read_bodies(run)
}

fn record(records: &mut Records) -> &mut RunRecord {
    records.runs[0].as_mut().unwrap().record.as_mut().unwrap()
}

#[test]
fn every_round_is_whole_and_withholding_any_one_record_shows_exactly_that_gap() {
    let run = run(snar(40, 1.0));
    for round in 1..=run.report().rounds {
        let Evidence { gaps, graph, chain, plots, .. } = records(&run, round).evidence();
        let story =
            graph.unwrap().nodes.iter().filter(|node| matches!(node.kind, NodeKind::Checkpoint(_))).count();
        assert!(gaps.is_empty() && chain.iter().all(|stage| stage.state == StageState::Complete), "{gaps:?}");
        assert!(
            (6..=12).contains(&story) && plots.len() == if round == 1 { 6 } else { 7 },
            "{story} steps, {} plots",
            plots.len()
        );
    }
    type Withhold = fn(&mut Records);
    let cases: [(&str, &str, Withhold); 12] = [
        ("Goal", "search space", |records| records.space = None),
        ("Plan", "cannot be read", |records| records.plan = None),
        ("Plan", "Nobody has accepted", |records| {
            records.round.as_mut().unwrap().plan.as_mut().unwrap().review = None
        }),
        ("Rehearsal", "its rehearsal", |records| record(records).forecast = None),
        ("Execution", "its execution", |records| record(records).vials.clear()),
        ("Operations", "its operations", |records| record(records).steps.clear()),
        ("Evidence", "no reading", |records| records.runs[0].as_mut().unwrap().readings.clear()),
        ("Evidence", "earlier readings", |records| records.notebook = None),
        ("Analysis", "cannot be read", |records| records.analysis = None),
        ("Analysis", "no account", |records| records.analysis.as_mut().unwrap().checkpoints.clear()),
        ("Conclusion", "Nobody has accepted", |records| {
            records.round.as_mut().unwrap().analysis.as_mut().unwrap().review = None
        }),
        ("Conclusion", "not adopted", |records| {
            records.round.as_mut().unwrap().analysis.as_mut().unwrap().adoption = None
        }),
    ];
    for (stage, words, withhold) in cases {
        let mut records = records(&run, 2);
        withhold(&mut records);
        let Evidence { gaps, chain, .. } = records.evidence();
        let flawed: Vec<_> = chain
            .iter()
            .filter(|stage| stage.state != StageState::Complete)
            .map(|stage| stage.name.as_str())
            .collect();
        assert!(
            flawed == [stage] && gaps.len() == 1 && gaps[0].at == stage && gaps[0].text.contains(words),
            "{stage}: {gaps:?}"
        );
    }
}

#[test]
fn a_reference_is_repaired_only_where_it_can_mean_one_node() {
    let run = run(snar(20, 1.0));
    let graph = |change: fn(&mut Analysis)| {
        let mut records = records(&run, 1);
        change(records.analysis.as_mut().unwrap());
        records.evidence().graph.unwrap()
    };
    let respelt = graph(|analysis| analysis.checkpoints[2].cites = vec!["Data".into(), "call 1".into()]);
    assert_eq!((respelt.edges, respelt.repairs.len(), respelt.gaps), (graph(|_| ()).edges, 2, vec![]));
    let dangling = graph(|analysis| analysis.checkpoints[2].cites.push("call-99".into()));
    assert!(
        dangling.gaps.len() == 1 && dangling.gaps[0].at == "gains" && dangling.edges == graph(|_| ()).edges
    );
    let unsupported = graph(|analysis| {
        analysis.checkpoints.last_mut().unwrap().cites = vec!["question".into(), "untried".into()]
    });
    assert!(
        unsupported.gaps.len() == 1
            && unsupported.gaps[0].text.contains("no finding that leads back to data")
    );
    let unreasoned = graph(|analysis| {
        analysis.checkpoints.iter_mut().rfind(|step| step.kind == CheckpointKind::Decision).unwrap().rejected
            [0]
        .reason
        .clear()
    });
    assert!(unreasoned.gaps.len() == 1 && unreasoned.gaps[0].text.contains("with no reason"));
}

#[tokio::test]
async fn remarks_and_a_new_analysis_leave_the_original_as_it_was() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.create(super::bench::goal(30)).await);
    owner.until(&goal, |rows| rows.sheets.len() == 1).await;
    owner.act(&goal, "enter", json!({"entries": [{"run": 1, "result": 5}], "go_on": true})).await.ok();
    let version =
        owner.until(&goal, |rows| rows.sheets.len() == 2).await.conclusion.unwrap().findings[0].version;
    let bytes = owner.get(&format!("{goal}/versions/{version}/content")).await.text;
    owner
        .act(&goal, "annotate", json!({"version": version, "node": "choice", "text": "<b>Only one?</b>"}))
        .await
        .ok();
    owner.act(&goal, "mark-reviewed", json!({"version": version})).await.ok();
    owner.act(&goal, "ask-again", json!({"version": version, "reason": "Look again"})).await.ok();
    let rows =
        owner.until(&goal, |rows| rows.conclusion.as_ref().unwrap().findings[0].version != version).await;
    assert_eq!(rows.version(version).unwrap().standing, Standing::Superseded);
    assert_eq!(owner.get(&format!("{goal}/versions/{version}/content")).await.text, bytes);

    let old: Evidence =
        serde_json::from_value(owner.get(&format!("{goal}/evidence?analysis={version}")).await.ok()).unwrap();
    assert_eq!((old.graph.unwrap().remarks.len(), old.analyses.len()), (3, 2));
    let states: Vec<_> = old.chain.iter().map(|stage| stage.state).collect();
    assert_eq!(states[2..5], [StageState::NotApplicable, StageState::Unavailable, StageState::NotApplicable]);
    let report = owner.get(&format!("{goal}/report.html?analysis={version}")).await.text;
    assert!(
        report.contains("&lt;b&gt;Only one?") && !report.contains("<script") && !report.contains("href=")
    );
}

#[tokio::test]
async fn a_goal_with_no_lab_exports_its_findings_safely() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.question().await);
    let author = server.guest(&goal, "Author").await;
    let task = owner.act(&goal, "ask", json!({"title": "Look", "to": 2})).await.ok()["id"].clone();
    let version = author
        .act(&goal, "done", json!({"task": task, "content": {"finding": {"claim": "=1+1 <i>is</i> 2"}}}))
        .await
        .ok()["id"]
        .clone();
    owner
        .act(&goal, "review", json!({"version": version, "verdict": "accept", "check": "@counted"}))
        .await
        .ok();
    owner.act(&goal, "adopt", json!({"version": version})).await.ok();
    let id = goal.rsplit('/').next().unwrap();
    let export = scratch.prints(&["goal", "export", id]);
    assert!(
        export.contains(",'=1+1 <i>is</i> 2,Author,human-supplied,")
            && export.contains(",Owner,accept,'@counted,Owner,"),
        "{export}"
    );
    let report = scratch.prints(&["goal", "export", id, "--html"]);
    assert!(report.contains("=1+1 &lt;i&gt;is") && report.contains("Look v1 cites no source"));
    assert_eq!(server.stranger().get(&format!("{goal}/export.csv")).await.status, 401);
}
