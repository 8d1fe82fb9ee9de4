//! A goal's facts as text.

use atelier_api::{
    Block, Brief, ChangedLine, ConclusionRow, Document, Evidence, Moment, Need, Replica, Results, Roster,
    RosterEntry, RowKey, TaskRow, Validity, wording,
};

const PLAN: &str = r#"{"plan": {"method": TEXT, "proposals": [{"conditions": {NAME: VALUE}}]}}"#;
const ANALYSIS: &str = concat!(
    r#"{"analysis": {"through": NEWEST READINGS' VERSION, "readings": COUNT, "#,
    r#""corrections": [{"detector": "A" or "B", "gain": NUMBER, "readings": COUNT}], "#,
    r#""ranking": [{"conditions": {NAME: VALUE}, "value": MEAN, "readings": [ID]}], "#,
    r#""confirmation": null or {"value": MEAN, "readings": [ID], "interval": [LOW, HIGH]}, "#,
    r#""checkpoints": [{"id": TEXT, "kind": "finding" or "conclusion", "text": TEXT, "cites": ["input-VERSION" or ID]}]}}"#
);

const RETURNED_SHOWN: usize = 6;

#[derive(Default)]
struct Text(Vec<String>);

impl Text {
    /// A heading with no lines is left out.
    fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = String>) {
        let lines: Vec<String> =
            lines.into_iter().map(|line| format!("  {}", line.replace('\n', "\n  "))).collect();
        if !lines.is_empty() {
            self.0.push(format!("{heading}\n{}", lines.join("\n")));
        }
    }
}

pub fn need(Need { subject, reason, detail, .. }: &Need) -> String {
    let line = match subject {
        RowKey::Task(id) => format!("task {id}: {reason}"),
        RowKey::HumanTask(id) => format!("human task {id}: {reason}"),
        _ => reason.clone(),
    };
    format!("{line}\n  {detail}").trim_end().into()
}

pub fn goal(rows: &Replica) -> String {
    let mut text = summary(rows);
    text.section("Needs you", rows.goal.needs.iter().map(need));
    let observed = rows.members.iter().filter_map(|member| {
        let seen = member.observed.as_ref()?;
        let age = wording::duration(crate::system::now().0.saturating_sub(seen.last.at.0) / 1_000);
        let others: String =
            seen.delegated.iter().map(|(to, _)| format!("\n  → {}", rows.name(*to))).collect();
        let tokens = seen.tally.tokens().to_lowercase();
        Some(format!(
            "{}: {} ({}, {age} ago). Tokens: {tokens}{others}",
            member.name,
            seen.last.words(),
            seen.last.source()
        ))
    });
    text.section("Observed", observed);
    let human_tasks = rows.workcell.iter().flat_map(|cell| &cell.human_tasks).map(|task| {
        let inputs: String =
            task.inputs.iter().map(|input| format!("\n  {}: {}", input.name, input.wants())).collect();
        format!("human task {}: {}{inputs}", task.id, task.title)
    });
    text.section("What each human task asks for", human_tasks);
    let devices = rows.layout.iter().zip(&rows.workcell).flat_map(|(layout, cell)| {
        cell.floor.devices.iter().map(|device| format!("{}: {}", layout.name(device.id), device.status))
    });
    text.section("Devices", devices);
    let owed =
        rows.tasks.iter().filter(|task| task.state.is_owed()).map(|task| {
            format!("task {}: {}: {} · {}", task.id, rows.parties(task), task.title, task.status)
        });
    text.section("Who owes what", owed);
    let returned = rows.versions.iter().rev().take(RETURNED_SHOWN);
    text.section(
        "Returned",
        returned.map(|v| format!("version {}: {} · {}", v.id, v.title, v.standing.label())),
    );
    text.0.join("\n\n")
}

/// The goal and its conclusion, without the work in hand.
pub fn outcome(rows: &Replica) -> String {
    summary(rows).0.join("\n\n")
}

fn summary(rows: &Replica) -> Text {
    let goal = &rows.goal;
    let mut text = Text::default();
    let lab = goal.lab.iter().flat_map(|lab| {
        let names = lab.parameters.iter().map(|label| label.name.as_str()).collect::<Vec<_>>().join(", ");
        let spent = format!(
            "{} of {} experiments, {}. Varied: {names}.",
            lab.budget.measured,
            lab.budget.experiments,
            if lab.bench { "at the bench" } else { "in a simulated lab" }
        );
        let cost = rows.workcell.as_ref().map(|cell| {
            let time = wording::duration(cell.floor.clock.0 / 1_000);
            format!(
                "So far: {time} of lab time, {}, {}.",
                cell.floor.used.words(),
                wording::count(cell.interruptions, "human task")
            )
        });
        [Some(spent), cost, lab.disclosure.clone()]
    });
    text.section(&goal.title, [Some(goal.standing()), goal.reason.clone()].into_iter().chain(lab).flatten());
    match &rows.conclusion {
        None => text.section("Conclusion", ["Nothing has been adopted yet.".into()]),
        Some(conclusion) => {
            text.section(&format!("Conclusion v{}", conclusion.number), findings(conclusion, rows));
            text.section("What changed it", conclusion.story.iter().map(moment));
            let earlier = conclusion.turning_point.iter().filter(|point| point.story != conclusion.story);
            text.section("Turning point", earlier.flat_map(|point| &point.story).map(moment));
        }
    }
    for sheet in rows.sheets.iter().filter(|sheet| sheet.version.is_none()) {
        let labels = goal.lab.as_ref().map_or(&[][..], |lab| &lab.parameters);
        let runs = sheet.runs.iter().filter(|run| run.result == Err(atelier_api::Lack::Pending));
        let line = |run: &atelier_api::BenchRun| {
            format!(
                "run {}: {} ({})",
                run.id,
                wording::settings(&run.used, labels).join(" · "),
                run.kind().to_lowercase()
            )
        };
        text.section("To run at the bench", runs.map(line));
    }
    text
}

pub fn results(results: &Results) -> String {
    let (objective, mut text) = (&results.objective, Text::default());
    let limits = objective.others.iter().filter_map(|other| Some(other.limit.as_ref()?.text.clone()));
    text.section(
        &format!("{:?} {}", objective.direction, objective.measure),
        [format!("{} so far", wording::count(results.results.len(), "result"))].into_iter().chain(limits),
    );
    let parameters = results
        .space
        .parameters
        .iter()
        .map(|parameter| format!("{}: {}", parameter.label.name, parameter.words()));
    text.section(
        "Search space",
        parameters.chain(results.space.constraints.iter().map(|constraint| constraint.text.clone())),
    );
    text.0.join("\n\n")
}

pub fn evidence(evidence: &Evidence) -> String {
    let mut text = Text::default();
    let verdict = evidence.verdict.iter().flat_map(|verdict| {
        let settings = verdict.settings.iter().map(|(name, value)| format!("{name}: {value}"));
        [format!("{} ({})", verdict.headline, verdict.basis)]
            .into_iter()
            .chain(settings)
            .chain([verdict.standing.clone()])
    });
    text.section(
        "Conclusion",
        verdict.chain(evidence.findings.iter().map(|(finding, _)| finding.claim.clone())),
    );
    text.section("Limitations", evidence.limitations.clone());
    text.section(
        "Chain",
        evidence
            .chain
            .iter()
            .map(|stage| format!("{}: {}. {}", stage.name, stage.state.label(), stage.summary)),
    );
    text.section("Gaps", evidence.gaps.iter().map(|gap| gap.text.clone()));
    text.0.join("\n\n")
}

fn findings<'a>(conclusion: &'a ConclusionRow, rows: &Replica) -> impl Iterator<Item = String> + use<'a> {
    let readings = conclusion
        .best
        .as_ref()
        .zip(rows.goal.lab.as_ref())
        .map(|(best, lab)| format!("; {}", best.basis(lab.repeats)));
    let lines = conclusion.findings.iter().map(move |finding| {
        let doubt = (finding.validity != Validity::Holds)
            .then(|| format!(" No longer holds. {}.", finding.validity.label()));
        let shared = (!finding.shares_source_with.is_empty())
            .then(|| format!(" Shares a source with {}.", finding.shares_source_with.join(", ")));
        format!(
            "{}\n{}{}. {} accepted {}, and {} adopted it.{}{}",
            finding.claim,
            finding.authority.label(),
            readings.as_deref().unwrap_or_default(),
            finding.accepted_by,
            finding.title,
            finding.adopted_by,
            doubt.unwrap_or_default(),
            shared.unwrap_or_default(),
        )
    });
    lines.chain(conclusion.summary.clone())
}

fn moment(moment: &Moment) -> String {
    format!("{}. {}", moment.text, moment.detail)
}

/// All that someone needs in order to do a task.
pub fn task(task: &TaskRow, versions: &[Document], rows: &Replica) -> String {
    let mut text = Text::default();
    let asked = match &task.brief {
        Brief::Work { detail, scope } => [detail.clone()]
            .into_iter()
            .chain(scope.iter().map(|path| format!("A commit may change {path}")))
            .collect(),
        Brief::Plan { experiments } => vec![
            format!(
                "Return a plan of {}, within version 1, the search space.",
                wording::count(*experiments, "experiment")
            ),
            format!("Its `content` is {PLAN}"),
        ],
        Brief::Analyse { .. } => {
            vec!["Return an analysis of every reading so far.".into(), format!("Its `content` is {ANALYSIS}")]
        }
        _ => vec![],
    };
    text.section(
        &format!("Task {}: {}", task.id, task.title),
        [format!("Asked by {}.", rows.name(task.requester))].into_iter().chain(asked),
    );
    text.section(
        "For the goal",
        [&rows.goal.title, &rows.goal.purpose, &rows.goal.success]
            .into_iter()
            .filter(|part| !part.is_empty())
            .cloned(),
    );
    for document in versions {
        let part = if task.output == Some(document.version.id) {
            if task.state.is_owed() { "The last result, to be revised" } else { "Its result" }
        } else {
            "An input"
        };
        text.section(&format!("{part}: version {}", document.version.id), [version(document, rows)]);
    }
    text.0.join("\n\n")
}

pub fn version(Document { version, blocks, changes }: &Document, rows: &Replica) -> String {
    let mut text = Text::default();
    let facts = version
        .facts(|member| rows.name(member).to_owned())
        .map(|fact| format!("{:<12}{}", fact.name, fact.value));
    text.section(&version.title, [version.summary.clone()].into_iter().chain(facts));
    let objections = version.objections.iter().map(|objection| {
        let state = objection
            .withdrawal
            .as_ref()
            .map_or("open".into(), |w| format!("withdrawn by {}", rows.name(w.by)));
        format!(
            "objection {}: {}, to {} ({state}): {}",
            objection.id,
            rows.name(objection.by),
            objection.against.title,
            objection.reason
        )
    });
    text.section("Objections", objections);
    text.section("Review", version.review.iter().map(|review| review.check.clone()));
    text.section(
        "What changed",
        changes.iter().map(|line| match line {
            ChangedLine::Removed(line) => format!("- {line}"),
            ChangedLine::Added(line) => format!("+ {line}"),
            ChangedLine::Kept(line) => format!("  {line}"),
        }),
    );
    text.section(
        "Content",
        blocks.iter().map(|block| match block {
            Block::Paragraph(words) | Block::Code(words) | Block::Markdown { source: words, .. } => {
                words.clone()
            }
            Block::Table { head, rows } => {
                [head].into_iter().chain(rows).map(|row| row.join("\t")).collect::<Vec<_>>().join("\n")
            }
            Block::Quotation { words, source, .. } => format!("“{words}” ({source})"),
            Block::Image { path, .. } | Block::Download { path, .. } => path.clone(),
        }),
    );
    text.0.join("\n\n")
}

pub fn roster(roster: &Roster) -> String {
    let (mut text, now) = (Text::default(), crate::system::now());
    for RosterEntry { member, seats, .. } in &roster.members {
        let seats = seats.iter().map(|seat| {
            format!("seat {}, grant {}: {}. {}", seat.id, seat.grant, seat.proof(), seat.standing(now))
        });
        text.section(
            &format!("member {}: {}", member.id, member.name),
            [format!("{} · {}", member.kind(), member.status)].into_iter().chain(seats),
        );
    }
    let request = |need: &Need| {
        format!(
            "{}. {} {}",
            need.reason,
            need.detail,
            need.choices
                .first()
                .map(|admit| serde_json::json!(admit.command).to_string())
                .unwrap_or_default()
        )
    };
    text.section("Requests", roster.requests.iter().map(request));
    text.0.join("\n\n")
}
