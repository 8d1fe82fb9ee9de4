//! Whether a run may go ahead: the policy's ruling, the owner's decision, and its delivery to the lab.

use atelier_api::{MemberId, Ruling, TaskId, TaskState, command::Decide, wording};
use atelier_floor as floor;
use serde::{Deserialize, Serialize};

use super::{Event, Run};
use crate::{
    Goal, OWNER, Refusal,
    decision::{Decided, Decision},
    team,
};

/// It is stored before it is delivered, so a failed delivery asks nobody again.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub allow: bool,
    pub delivered: bool,
    pub deliveries: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Leave {
    Unjudged,
    Granted,
    Asked,
    Undelivered,
    Declined,
    Denied,
}

impl Run {
    pub fn leave(&self) -> Leave {
        match (self.judgement.as_ref().map(|judgement| judgement.ruling), self.answer) {
            (None, _) => Leave::Unjudged,
            (Some(Ruling::Deny), _) => Leave::Denied,
            (_, Some(Answer { delivered: false, .. })) => Leave::Undelivered,
            (Some(Ruling::Allow), _) | (_, Some(Answer { allow: true, .. })) => Leave::Granted,
            (_, Some(_)) => Leave::Declined,
            (_, None) => Leave::Asked,
        }
    }

    pub fn reason(&self) -> &str {
        self.judgement.as_ref().map_or("", |judgement| &judgement.reason)
    }

    pub fn policy(&self) -> &'static str {
        match (self.leave(), self.answer) {
            (Leave::Granted, None) => "Allowed",
            (Leave::Granted, Some(Answer { allow: true, .. })) => "Allowed by the owner",
            (Leave::Granted, _) => "Allowed, without the samples that the owner declined",
            (Leave::Unjudged | Leave::Asked, _) => "Waits for the owner's leave",
            (Leave::Undelivered, _) => "Decided, and not yet delivered",
            (Leave::Declined, _) => "Declined by the owner",
            (Leave::Denied, _) => "Denied",
        }
    }

    /// The samples that the question is not about.
    fn unquestioned(&self) -> Vec<atelier_api::Sample> {
        let asked = |index: &usize| {
            self.judgement.as_ref().is_some_and(|judgement| judgement.samples.contains(index))
        };
        (0..self.spec.samples.len())
            .filter(|index| !asked(index))
            .map(|index| self.spec.samples[index].clone())
            .collect()
    }
}

pub(crate) fn decide(goal: &Goal, by: MemberId, Decide { task, allow }: Decide) -> Decided {
    team::owner_only(by)?;
    let run = goal.runs.get(task).filter(|run| run.leave() == Leave::Asked);
    let run = run.ok_or(Refusal::NotNow("That task is not a run that waits for your leave."))?;
    let rest = run.unquestioned().len();
    let effect = match () {
        () if allow => None,
        () if run.spec.direct.is_some() => Some("The request is cancelled.".into()),
        () if rest > 0 => Some(format!("The lab runs the other {}.", wording::count(rest, "sample"))),
        () => Some("The round cannot go on. You can then stop the goal, or be asked again.".into()),
    };
    Ok(Decision::of(Event::Decided { task, allow }).reporting(effect.into_iter().collect()))
}

pub(crate) fn deliver(goal: &Goal, task: TaskId, reached: bool) -> Decided {
    let awaited = goal.runs.get(task).is_some_and(|run| run.leave() == Leave::Undelivered);
    if !awaited || goal.team[task].state != TaskState::Running {
        return Err(Refusal::NotNow("No decision about that run is on its way."));
    }
    let reason =
        "The owner's decision did not reach the lab. It is stored, and trying again sends it again.".into();
    Ok(Decision::of(Event::Delivered { task, reached })
        .then_all((!reached).then_some(team::Event::Failed { task, reason })))
}

/// What follows for a run that does not have leave.
pub(super) fn withheld(goal: &Goal, run: &Run, loaded: bool) -> Option<Decision> {
    let (task, campaign) = (run.task, goal.course.campaign()?);
    let failed =
        |verdict| Decision::of(team::Event::Failed { task, reason: format!("{verdict} {}", run.reason()) });
    Some(match (run.leave(), run.unquestioned()) {
        (Leave::Denied, _) => failed("The policy denies it."),
        (Leave::Declined, _) if !loaded && run.spec.direct.is_some() => {
            Decision::of(team::Event::Cancelled { task })
        }
        (Leave::Declined, rest) if !loaded && !rest.is_empty() => {
            let spec = campaign.compile(&campaign.lab.procedure, run.spec.purpose, rest).into();
            Decision::of(Event::Trimmed { task, spec })
        }
        (Leave::Declined, _) => failed("The owner declined it."),
        _ => return None,
    })
}

/// For a single action. It waits for no rehearsal.
pub(crate) fn cancel(goal: &Goal, by: MemberId, run: &Run) -> Decided {
    let (task, floor) = (run.task, goal.needs_floor()?);
    if run.spec.direct.is_none() {
        return Err(Refusal::NotNow("A round's run ends only when the goal is stopped."));
    }
    if by != OWNER && by != goal.team.requester(&goal.team[task]) {
        return Err(Refusal::NotYours { who: "the owner, or the member who requested this" });
    }
    let Some(job) = floor.job_of(task) else { return Ok(Decision::of(team::Event::Cancelled { task })) };
    if job.abandoned {
        return Err(Refusal::NotNow("It is being cancelled already."));
    }
    let reopened = (goal.team[task].state == TaskState::Failed).then_some(team::Event::Reopened { task });
    let effect = "Its device is reset if it had begun, and its rack goes back to the store.".into();
    Ok(Decision::of(floor::Event::Abandoned).then_all(reopened).reporting(vec![effect]))
}
