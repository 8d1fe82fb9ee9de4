//! Asking for work, taking it and giving it up.

use atelier_api::{
    Brief, MemberId, Role, TaskId, TaskState,
    command::{Ask, Cancel, Fail, Take},
};

use super::{Event, Party, Request, Team, notes};
use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    limits,
};

pub(crate) fn ask(goal: &Goal, by: MemberId, Ask { to, title, detail, mut after, applies }: Ask) -> Decided {
    let team = &goal.team;
    if team.member(to)?.role != Role::Person {
        let problem = format!("{} is built in, and does only its part of each round.", team[to].name);
        return Err(Refusal::invalid(problem, "Ask a person."));
    }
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
        brief: Brief::Work { detail: limits::optional("detail", &detail, limits::TEXT_CHARS)? },
        requester: if for_the_conclusion { Party::Lead } else { Party::Member(by) },
        assignee: Party::Member(to),
        round: None,
        after,
    };
    let id = TaskId::after(team.tasks.len());
    Ok(Decision::of(Event::Asked(request)).then_all(notes::applying(team, applies)?).creating(id.0))
}

pub(crate) fn take(team: &Team, by: MemberId, Take { task }: Take) -> Decided {
    match team.workable(by, task)?.state {
        TaskState::Queued => Ok(Decision::of(Event::Taken { task })),
        state => Err(Refusal::TaskNotOpen { state }),
    }
}

pub(crate) fn fail(team: &Team, by: MemberId, Fail { task, reason }: Fail) -> Decided {
    team.workable(by, task)?;
    Ok(Decision::of(Event::Failed { task, reason: limits::prose("reason", &reason, limits::TEXT_CHARS)? }))
}

pub(crate) fn cancel(team: &Team, by: MemberId, Cancel { task: id }: Cancel) -> Decided {
    let task = team.task(id)?;
    if team.requester(task) != by || !matches!(task.request.brief, Brief::Work { .. }) {
        return Err(Refusal::NotYours { who: "the person who asked for this task" });
    }
    if !team.is_live(id) {
        return Err(Refusal::TaskNotOpen { state: task.state });
    }
    let checks = task.output.into_iter().flat_map(|version| team.open_checks(version));
    Ok(Decision::of(Event::Cancelled { task: id })
        .then_all(checks.map(|(task, _)| Event::Cancelled { task })))
}
