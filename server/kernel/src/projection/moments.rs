//! Each event in plain words, for the timeline. Routine events have no moment.

use atelier_api::{
    Brief, ContentKind, Destination, Mark, MemberId, Nature, Presence, RemarkKind, Role, RowKey, TaskId,
    VersionId, command::Verdict, wording,
};

use super::{bench_rows, lab_moments, observed_rows};
use crate::{
    Event, Goal, OWNER, analysis, goal, models,
    team::{self, SPACE, Team},
};

pub(crate) struct Draft {
    pub mark: Mark,
    pub from: MemberId,
    pub to: Destination,
    pub text: String,
    pub detail: String,
    pub caption: Option<String>,
    pub subject: RowKey,
    /// Whether it helps to explain why its version was adopted.
    pub in_story: bool,
}

impl Draft {
    /// `deed` follows the member's name.
    pub(super) fn new(
        team: &Team,
        mark: Mark,
        from: MemberId,
        deed: impl AsRef<str>,
        subject: RowKey,
    ) -> Self {
        let text = format!("{} {}", team[from].name, deed.as_ref());
        Self {
            mark,
            from,
            to: Destination::Nowhere,
            text,
            detail: String::new(),
            caption: None,
            subject,
            in_story: false,
        }
    }

    pub(super) fn to(self, member: impl Into<Option<MemberId>>) -> Self {
        let other = member.into().filter(|&member| member != self.from);
        Self { to: other.map_or(Destination::Nowhere, Destination::Member), ..self }
    }

    pub(super) fn detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: wording::excerpt(detail.as_ref(), 400), ..self }
    }

    pub(super) fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: Some(caption.into()), ..self }
    }

    fn in_story(self) -> Self {
        Self { in_story: true, ..self }
    }
}

/// Called once the event has been applied.
pub(super) fn describe(goal: &Goal, event: &Event) -> Option<Draft> {
    match event {
        Event::Goal(event) => course(goal, event),
        Event::Team(event) => teamwork(goal, event),
        Event::Observed(event) => observed_rows::describe(goal, event),
        Event::Bench(event) => bench_rows::describe(goal, event),
        Event::Analysis(analysis::Event::Remarked { version, remark }) => {
            let verb = match remark.kind {
                RemarkKind::Annotation => "annotated",
                RemarkKind::Reviewed => "has read through",
                RemarkKind::AskedAgain => "asked for a new version of",
            };
            let deed = format!("{verb} {}", goal.team[*version].title());
            Some(
                Draft::new(&goal.team, Mark::Step, remark.by, deed, RowKey::Version(*version))
                    .detail(&remark.text),
            )
        }
        Event::Models(models::Event::Halted { member, halt })
            if goal.team[*member].role != Role::Assistant =>
        {
            let (mark, deed) = if halt.at_budget {
                (Mark::Step, "has used its budget")
            } else {
                (Mark::Failure, "has stopped")
            };
            Some(Draft::new(&goal.team, mark, *member, deed, RowKey::Member(*member)).detail(&halt.reason))
        }
        _ => lab_moments::describe(goal, event),
    }
}

fn course(goal: &Goal, event: &goal::Event) -> Option<Draft> {
    let team = &goal.team;
    let step = |by, deed: &str| Draft::new(team, Mark::Step, by, deed, RowKey::Goal);
    Some(match event {
        goal::Event::Created { .. } => step(OWNER, "created the goal"),
        goal::Event::Revised { by, .. } => step(*by, "revised the goal").caption("Goal revised"),
        goal::Event::RoundOpened { .. } | goal::Event::SpeedSet { .. } => return None,
        goal::Event::Reanalysed { .. } => {
            Draft { mark: Mark::Request, ..step(team.lead(), "asked for the closing analysis") }
                .to(team.in_role(Role::Analyst).ok())
        }
        goal::Event::Retracted { version } => {
            step(team.lead(), &format!("retracted {}", team[*version].title())).caption("Retracted")
        }
        goal::Event::Paused { by } => step(*by, "paused the goal").caption("Paused"),
        goal::Event::Resumed { by } => step(*by, "resumed the goal"),
        goal::Event::Ended { by, ending: goal::Ending { summary: Some(summary), .. } } => {
            step(*by, "completed the goal").detail(summary).caption("Completed")
        }
        goal::Event::Ended { by, .. } => step(*by, "stopped the goal").caption("Stopped"),
    })
}

fn teamwork(goal: &Goal, event: &team::Event) -> Option<Draft> {
    use team::Event::*;
    let team = &goal.team;
    let on_version = |mark, by, verb: &str, version: VersionId| {
        Draft::new(team, mark, by, format!("{verb} {}", team[version].title()), RowKey::Version(version))
            .in_story()
    };
    Some(match event {
        Joined { nature: Nature::Person | Nature::Agent | Nature::Model, .. } if team.members.len() > 1 => {
            let member = MemberId(team.members.len() as u32);
            Draft::new(team, Mark::Step, member, "joined", RowKey::Member(member))
        }
        Joined { nature: Nature::Observed, .. } => {
            let member = MemberId(team.members.len() as u32);
            Draft::new(team, Mark::Step, member, "was first observed", RowKey::Member(member))
        }
        Restricted { first, by, lifted } => {
            let deed = format!(
                "{} {}",
                if *lifted { "lifted the restriction on" } else { "restricted" },
                team[*first].record.name
            );
            Draft::new(team, Mark::Step, *by, deed, RowKey::Version(*first))
        }
        Embodied { member } => Draft::new(team, Mark::Step, *member, "joined", RowKey::Member(*member)),
        LeadChanged { to } if goal.chronicle.recent.len() > 1 || team[*to].nature != Nature::BuiltIn => {
            Draft::new(team, Mark::Step, *to, "now leads", RowKey::Member(*to)).caption("New lead")
        }
        PresenceChanged { member, presence } => {
            let deed = match presence {
                Presence::Active => "is back",
                Presence::Paused => "was paused",
                Presence::Left => "left",
                Presence::Kicked => "was kicked",
                Presence::Blocked => "was blocked",
            };
            Draft::new(team, Mark::Step, *member, deed, RowKey::Member(*member))
        }
        Lapsed { task } => {
            let deed = format!("lost the lease on “{}”", team[*task].request.title);
            Draft::new(team, Mark::Failure, team.assignee(&team[*task]), deed, RowKey::Task(*task))
                .caption("Lease ran out")
        }
        Recovered { task, by } => {
            let deed = format!("recovered “{}”", team[*task].request.title);
            Draft::new(team, Mark::Step, *by, deed, RowKey::Task(*task)).caption("Recovered")
        }
        Asked(request) => asked(team, TaskId(team.tasks.len() as u32), request)?,
        Failed { task, reason } => {
            let deed = format!("could not do “{}”", team[*task].request.title);
            Draft::new(team, Mark::Failure, team.assignee(&team[*task]), deed, RowKey::Task(*task))
                .to(team.requester(&team[*task]))
                .detail(reason)
                .caption("Failed")
        }
        Reopened { task } => {
            let stale =
                team[*task].output.filter(|&v| team.validity(v) == atelier_api::Validity::InputChanged)?;
            let draft = on_version(Mark::Step, team.assignee(&team[*task]), "must revise", stale);
            draft.detail(changed_input(team, stale)).caption("Input changed")
        }
        Passed { task, reason } => {
            let Brief::Challenge { version } = team[*task].request.brief else { return None };
            let reviewer = team.task_of(version).and_then(|task| team.reviewer(task, version));
            on_version(Mark::Step, team.assignee(&team[*task]), "has no objection to", version)
                .to(reviewer)
                .detail(reason)
        }
        Returned(_) => returned(goal, VersionId(team.versions.len() as u32))?,
        Objected(objection) => on_version(Mark::Objection, objection.by, "objected to", objection.version)
            .to(team[objection.version].record.author)
            .detail(&objection.reason)
            .caption(format!("{} objects", wording::excerpt(&team[objection.by].name, 16))),
        Withdrawn { objection, by, reason } => {
            let team::ObjectionRecord { by: objector, version, .. } = team[*objection].record;
            let whose = if objector == *by { "the".into() } else { format!("{}'s", team[objector].name) };
            let draft = on_version(Mark::Step, *by, &format!("withdrew {whose} objection to"), version)
                .detail(reason);
            Draft { in_story: objector != *by, ..draft }
        }
        Reviewed { version, by, verdict: Verdict::Accept, check } => {
            let draft = on_version(Mark::Acceptance, *by, "accepted", *version).detail(check);
            let draft = draft.to(team.task_of(*version).map(|task| team.requester(task)));
            if team[*version].record.revises.is_some() { draft.caption("Accepted") } else { draft }
        }
        Reviewed { version, by, check, .. } => on_version(Mark::Failure, *by, "rejected", *version)
            .to(team[*version].record.author)
            .detail(check)
            .caption("Rejected"),
        Adopted { version, by } => {
            adopted(goal, *version, on_version(Mark::Adoption, *by, "adopted", *version))
        }
        _ => return None,
    })
}

/// Findings and files can be restricted, so only readings are quoted.
fn changed_input(team: &Team, stale: VersionId) -> String {
    let newest = &team[VersionId(team.versions.len() as u32)];
    match newest.record.revises.filter(|&earlier| team.rests_on(stale, earlier)) {
        Some(_) if newest.record.kind == ContentKind::Readings => {
            format!("{} has {}.", newest.title(), newest.record.summary)
        }
        Some(earlier) => format!("It rests on {}, which has a newer version.", team[earlier].title()),
        None => "Something that it rests on has a newer version.".into(),
    }
}

fn asked(team: &Team, id: TaskId, request: &team::Request) -> Option<Draft> {
    let task = &team[id];
    let name = team.owed_by(task).map_or("anyone", |member| &team[member].name);
    let (deed, detail) = match (&request.brief, request.round) {
        (Brief::Plan { experiments }, Some(round)) => (
            format!("opened round {round}"),
            format!("{name} owes a plan of {}.", wording::count(*experiments, "experiment")),
        ),
        (Brief::Work { detail, .. }, _) => (format!("asked {name} for “{}”", request.title), detail.clone()),
        _ => return None,
    };
    Some(
        Draft::new(team, Mark::Request, team.requester(task), deed, RowKey::Task(id))
            .to(team.assignee(task))
            .detail(detail),
    )
}

fn returned(goal: &Goal, id: VersionId) -> Option<Draft> {
    let team = &goal.team;
    let record = &team[id].record;
    let draft = |verb: &str| {
        Draft::new(
            team,
            Mark::Artifact,
            record.author,
            format!("{verb} {}", team[id].title()),
            RowKey::Version(id),
        )
    };
    let Some(task) = team.task_of(id) else {
        return (id != SPACE || record.kind != ContentKind::Space)
            .then(|| draft(if record.draft { "returned" } else { "attached" }));
    };
    if !record.is_reviewable() {
        let waiting = task.dependents.first().map(|&next| team.assignee(&team[next]));
        let draft = draft("returned").to(waiting).detail(&record.summary);
        return Some(if record.revises.is_some() { draft.caption("Corrected") } else { draft });
    }
    let corrections = goal.analyses.claims.get(&id).into_iter().flat_map(|claim| &claim.corrections);
    let corrected = corrections.filter(|_| record.revises.is_some()).map(|correction| {
        format!("{} from {} corrected. ", wording::count(correction.readings, "reading"), correction.detector)
    });
    let lead_in = if record.kind == ContentKind::Analysis { "Best: " } else { "" };
    let next = team.challengers(task).next().or_else(|| team.reviewer(task, id));
    let draft = draft("returned").to(next).detail(format!(
        "{}{lead_in}{}",
        corrected.collect::<String>(),
        record.summary
    ));
    let draft = draft.in_story();
    let concluded =
        goal.course.conclusion.as_ref().map(|conclusion| &team[conclusion.changed_by].record.summary);
    Some(match record.kind {
        _ if record.revises.is_some() => draft.caption("Revised"),
        ContentKind::Analysis if concluded != Some(&record.summary) => {
            draft.caption(format!("{} claimed", record.headline))
        }
        ContentKind::Finding | ContentKind::File => draft.caption("Returned"),
        _ => draft,
    })
}

fn adopted(goal: &Goal, version: VersionId, draft: Draft) -> Draft {
    let team = &goal.team;
    let headline = &team[version].record.headline;
    match goal.course.conclusion.as_ref().filter(|_| goal.course.rests_on(version)) {
        Some(conclusion) => {
            let draft = Draft { to: Destination::Conclusion, ..draft };
            match conclusion.changed_by == version {
                true => draft
                    .detail(format!("Conclusion v{}: {headline}", conclusion.number))
                    .caption(format!("Conclusion v{}", conclusion.number)),
                false => draft.detail(format!("The conclusion stands at {headline}.")),
            }
        }
        None if team[version].record.kind == ContentKind::Plan && goal.floor().is_some() => {
            draft.to(team.in_role(Role::Lab).ok()).detail("The lab rehearses it, then runs it.")
        }
        None => draft,
    }
}
