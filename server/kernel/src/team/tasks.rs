//! Asking for work, and giving it up.

use atelier_api::{
    Brief, MemberId, TaskId, TaskState,
    command::{Ask, Cancel, Fail},
};

use super::{Event, Hand, Party, Request, Team, notes};
use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    goal, limits,
};

pub(crate) fn ask(
    goal: &Goal,
    by: MemberId,
    Ask { to, title, detail, mut after, scope, applies }: Ask,
) -> Decided {
    let team = &goal.team;
    if let Some((to, member)) = to.zip(to.map(|to| team.member(to)).transpose()?)
        && !(goal.takes_tasks(to) && member.presence.is_in())
    {
        let problem = format!("{} takes no tasks, or has left.", member.name);
        return Err(Refusal::invalid(problem, "Ask another member, or leave it open to anyone."));
    }
    limits::at_most("paths in `scope`", scope.len(), limits::REFERENCES)?;
    let scope = scope
        .iter()
        .map(|path| limits::line("scope", path, limits::TITLE_CHARS))
        .collect::<Result<_, _>>()?;
    limits::at_most("open tasks", team.live.len() + 1, limits::OPEN_TASKS)?;
    limits::at_most("prerequisites", after.len(), limits::REFERENCES)?;
    after.sort();
    after.dedup();
    for &before in &after {
        let before = team.task(before)?;
        if !matches!(before.request.brief, Brief::Work { .. }) || before.state == TaskState::Cancelled {
            let problem = format!("“{}” will have no accepted result to wait for.", before.request.title);
            return Err(Refusal::invalid(problem, "Wait only for tasks that people were asked to do."));
        }
    }
    // A campaign's conclusion is its best conditions, so what people ask for beside it stays theirs.
    let for_the_conclusion = by == team.lead() && goal.course.campaign().is_none();
    let request = Request {
        title: limits::line("title", &title, limits::TITLE_CHARS)?,
        brief: Brief::Work { detail: limits::optional("detail", &detail, limits::TEXT_CHARS)?, scope },
        requester: if for_the_conclusion { Party::Lead } else { Party::Member(by) },
        assignee: to.map_or(Party::Anyone, Party::Member),
        round: None,
        after,
    };
    let id = TaskId::after(team.tasks.len());
    Ok(Decision::of(Event::Asked(request)).then_all(notes::applying(team, applies)?).creating(id.0))
}

pub(crate) fn fail(team: &Team, Hand { member: by, seat }: Hand, Fail { task, reason }: Fail) -> Decided {
    // Its holder may still say what became of a task whose lease ran out.
    let lapsed =
        team.task(task).is_ok_and(|task| task.state == TaskState::Lapsed && team.owed_by(task) == Some(by));
    if !lapsed && team.owed_by(team.workable(by, task)?).is_none() {
        return Err(Refusal::NotNow("Nobody has taken this task."));
    }
    if (lapsed || team[task].lease().is_some()) && team[task].hold.is_some_and(|hold| hold.seat != seat) {
        return Err(Refusal::LeaseLost);
    }
    Ok(Decision::of(Event::Failed { task, reason: limits::prose("reason", &reason, limits::TEXT_CHARS)? }))
}

pub(crate) fn cancel(goal: &Goal, by: MemberId, Cancel { task: id }: Cancel) -> Decided {
    let team = &goal.team;
    let task = team.task(id)?;
    if team.requester(task) != by || !matches!(task.request.brief, Brief::Work { .. }) {
        return Err(Refusal::NotYours { who: "the person who asked for this task" });
    }
    if !team.is_live(id) {
        return Err(Refusal::TaskNotOpen { state: task.state });
    }
    let checks = task.output.into_iter().flat_map(|version| team.open_checks(version));
    let adopted =
        task.output.and_then(|newest| team.lineage(newest).find(|&version| goal.course.rests_on(version)));
    let open = team.open_objections(task).map(|(objection, _)| Event::Withdrawn {
        objection,
        by,
        reason: "The task was cancelled.".into(),
    });
    // Work that rests on it is stale from now on, and so no longer waits for the objections.
    Ok(Decision::default()
        .then_all(task.output.map(|version| Event::Abandoned { version }))
        .then_all(open)
        .then(Event::Cancelled { task: id })
        .then_all(checks.map(|(task, _)| Event::Cancelled { task }))
        .then_all(adopted.map(|version| goal::Event::Retracted { version }))
        .reporting(
            adopted
                .map(|version| format!("{} leaves the conclusion.", team[version].title()))
                .into_iter()
                .collect(),
        ))
}
