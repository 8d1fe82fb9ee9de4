//! The eight stages from goal to conclusion. Each looks only at its own record.

use atelier_api::{
    Block, DecisionGraph, Lack, Progress, Purpose, Readings, RecordGap, RunRecord, Stage, StageState,
    Validity, Verification, VersionLink, VersionRow, command::Verdict, wording,
};
use atelier_kernel::RoundRecords;

use super::Records;

const NAMES: [&str; 8] =
    ["Goal", "Plan", "Rehearsal", "Execution", "Operations", "Evidence", "Analysis", "Conclusion"];

#[derive(Default)]
struct Found<'a> {
    said: Vec<String>,
    missing: Vec<String>,
    /// Whether the gaps are listed elsewhere.
    flawed: bool,
    inapplicable: bool,
    version: Option<&'a VersionRow>,
}

impl Found<'_> {
    fn inapplicable(why: &str) -> Self {
        Self { inapplicable: true, said: vec![why.into()], ..Self::default() }
    }

    fn note(mut self, outcome: Result<String, String>) -> Self {
        match outcome {
            Ok(words) => self.said.push(words),
            Err(gap) => self.missing.push(gap),
        }
        self
    }
}

pub(super) fn trace(records: &Records, graph: Option<&DecisionGraph>) -> (Vec<Stage>, Vec<RecordGap>) {
    let found = match (&records.goal.lab, &records.round) {
        (None, _) => of_a_question(records),
        (Some(lab), Some(round)) => of_a_round(records, round, lab.bench, graph),
        (Some(_), None) => NAMES.map(|name| match name {
            "Goal" => goal(records),
            _ => Found::default().note(Err("No round has begun.".into())),
        }),
    };
    let mut gaps = vec![];
    let stage = |(name, Found { said, missing, flawed, inapplicable, version }): (&str, Found)| {
        let state = match (said.is_empty(), missing.is_empty() && !flawed) {
            _ if inapplicable => StageState::NotApplicable,
            (true, _) => StageState::Unavailable,
            (_, true) => StageState::Complete,
            _ => StageState::Partial,
        };
        gaps.extend(missing.iter().map(|text| RecordGap { at: name.into(), text: text.clone() }));
        let version = version.map(|row| VersionLink { id: row.id, title: row.title.clone() });
        Stage { name: name.into(), state, summary: [said, missing].concat().join(" "), version }
    };
    (NAMES.into_iter().zip(found).map(stage).collect(), gaps)
}

fn goal(records: &Records) -> Found<'_> {
    let space = records.space.as_ref().zip(records.goal.lab.as_ref()).map(|(space, lab)| {
        let (parameters, constraints) =
            (wording::count(space.parameters.len(), "parameter"), space.constraints.len());
        let constraints = if constraints > 0 {
            format!(" and {}", wording::count(constraints, "constraint"))
        } else {
            String::new()
        };
        format!("{:?} {}, over {parameters}{constraints}.", lab.objective.direction, lab.objective.measure)
    });
    Found::default().note(space.ok_or("The search space cannot be read.".into()))
}

fn body<'a, T>(row: Option<&VersionRow>, body: Option<&'a T>, what: &str) -> Result<&'a T, String> {
    let row = row.ok_or(format!("No {what} has been returned."))?;
    body.ok_or(format!("{} cannot be read.", row.title))
}

/// Acceptance and adoption are separate records, so each can be missing.
fn judged<'a>(records: &Records, found: Found<'a>, row: &VersionRow) -> Found<'a> {
    let review = row.review.as_ref().filter(|review| review.verdict == Verdict::Accept);
    let accepted = review.map(|review| format!("{} accepted it.", records.name(review.by)));
    let adopted = row.adoption.map(|adoption| format!("{} adopted it.", records.name(adoption.by)));
    found
        .note(accepted.ok_or(format!("Nobody has accepted {}.", row.title)))
        .note(adopted.ok_or(format!("{} is not adopted.", row.title)))
}

fn of_a_round<'a>(
    records: &'a Records,
    round: &'a RoundRecords,
    bench: bool,
    graph: Option<&DecisionGraph>,
) -> [Found<'a>; 8] {
    let planned = body(round.plan.as_ref(), records.plan.as_ref(), "plan");
    let plan = Found { version: round.plan.as_ref(), ..Default::default() }.note(
        planned
            .map(|plan| format!("{}. {}", wording::count(plan.proposals.len(), "experiment"), plan.method)),
    );
    let plan = round.plan.iter().fold(plan, |plan, row| judged(records, plan, row));

    let runs = |tell: &dyn Fn(&Readings, &str) -> Result<String, String>| {
        let first =
            Found { version: round.runs.first().and_then(|run| run.1.as_ref()), ..Default::default() };
        round.runs.iter().zip(&records.runs).fold(first, |found, ((task, row), run)| {
            let run = row
                .as_ref()
                .ok_or(format!("{}: {}.", task.title, task.status))
                .and_then(|row| body(Some(row), run.as_ref(), ""));
            // The page has named the round already.
            let what = task
                .title
                .strip_prefix(&format!("Round {} ", round.id))
                .unwrap_or(&task.title)
                .replace("readings", "search");
            found.note(run.and_then(|run| tell(run, &format!("The {what}"))))
        })
    };
    let recorded = |what: &str, tell: &dyn Fn(&RunRecord) -> Option<String>| {
        runs(&|run, title| match run.record.as_ref().and_then(tell) {
            Some(words) => Ok(format!("{title}: {words}.")),
            None => Err(format!("{title} has no record of its {what}.")),
        })
    };
    let [rehearsal, execution, operations] = match bench {
        true => [
            Found::inapplicable("Work at the bench is not rehearsed."),
            runs(&by_hand),
            Found::inapplicable("No device is driven."),
        ],
        false => [
            recorded("rehearsal", &|record| {
                Some(format!("{} predicted", wording::duration(record.forecast.as_ref()?.duration_s)))
            }),
            recorded("execution", &|record| {
                let vials = wording::count(record.vials.len(), "vial");
                (!record.vials.is_empty()).then(|| format!("{vials}; {}", record.policy.to_lowercase()))
            }),
            recorded("operations", &|record| {
                let verified = record.steps.iter().filter(|step| {
                    step.progress == Progress::Finished && step.effect == Verification::Verified
                });
                (!record.steps.is_empty())
                    .then(|| format!("{} of {} verified", verified.count(), record.steps.len()))
            }),
        ],
    };
    let mut evidence = runs(&|run, title| match run.readings.len() {
        0 if run.unmeasured.is_empty() => Err(format!("{title} holds no reading.")),
        count => Ok(format!("{title}: {}.", wording::count(count, "reading"))),
    });
    if records.notebook.is_none() && evidence.missing.is_empty() {
        evidence.missing.push("Some earlier readings cannot be read.".into());
    }

    let version = round.analysis.as_ref();
    let analysed = body(version, records.analysis.as_ref(), "analysis").map(|analysis| {
        format!(
            "{}, from {}.",
            wording::count(analysis.checkpoints.len(), "checkpoint"),
            wording::count(analysis.readings, "reading")
        )
    });
    let analysis =
        Found { version, flawed: graph.is_some_and(|graph| !graph.gaps.is_empty()), ..Default::default() }
            .note(analysed);
    let conclusion = match version {
        Some(row) => concluded(records, Found { version, ..Default::default() }, row),
        None => Found::default().note(Err("The round has no conclusion.".into())),
    };
    [goal(records), plan, rehearsal, execution, operations, evidence, analysis, conclusion]
}

fn by_hand(run: &Readings, title: &str) -> Result<String, String> {
    match run
        .unmeasured
        .iter()
        .filter(|run| run.why == Lack::Pending && run.purpose == Purpose::Search)
        .count()
    {
        0 => Ok(format!("{title}: done by hand, and taken at its author's word.")),
        pending => Err(format!("{title}: {} still pending.", wording::count(pending, "run"))),
    }
}

fn concluded<'a>(records: &Records, found: Found<'a>, row: &VersionRow) -> Found<'a> {
    let mut found = judged(records, found, row);
    found.missing.extend(
        (row.validity != Validity::Holds)
            .then(|| format!("{} no longer holds. {}.", row.title, row.validity.label())),
    );
    found
}

fn of_a_question(records: &Records) -> [Found<'_>; 8] {
    let (mut evidence, mut conclusion) = (Found::default(), Found::default());
    for (row, blocks) in &records.findings {
        let cited = body(Some(row), blocks.as_ref(), "").and_then(|blocks| {
            let sources = blocks
                .iter()
                .filter(|block| matches!(block, Block::Quotation { .. } | Block::Download { .. }))
                .count();
            (sources > 0)
                .then(|| format!("{}: {}.", row.title, wording::count(sources, "source")))
                .ok_or(format!("{} cites no source.", row.title))
        });
        evidence = evidence.note(cited);
        conclusion.missing.append(&mut concluded(records, Found::default(), row).missing);
    }
    conclusion = match records.findings.len() {
        0 => conclusion.note(Err("Nothing has been adopted.".into())),
        count => conclusion.note(Ok(format!(
            "{}, each accepted by someone who did not write it.",
            wording::count(count, "finding")
        ))),
    };
    let no_lab = || Found::inapplicable("The goal has no lab.");
    [
        Found::default().note(Ok(records.goal.title.clone())),
        no_lab(),
        no_lab(),
        no_lab(),
        no_lab(),
        evidence,
        no_lab(),
        conclusion,
    ]
}
