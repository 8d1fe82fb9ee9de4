//! Whether a run may go ahead: the policy's ruling, the owner's decision, and its delivery to the lab.

use atelier_api::{
    MemberId, Purpose, Ruling, Sample, TaskId, TaskState,
    command::{Consent, Decide},
    wording,
};
use atelier_floor as floor;
use serde::{Deserialize, Serialize};

use super::{Event, Run};
use crate::{
    Goal, Refusal,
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
            (Leave::Unjudged | Leave::Asked, _) => "Waits for the owner's approval",
            (Leave::Undelivered, _) => "Decided, and not yet delivered",
            (Leave::Declined, _) => "Declined by the owner",
            (Leave::Denied, _) => "Denied",
        }
    }

    /// The samples that the question is about, and the rest.
    fn samples(&self) -> [Vec<Sample>; 2] {
        let is_asked =
            |index| self.judgement.as_ref().is_some_and(|judgement| judgement.samples.contains(&index));
        let samples = || self.spec.samples.iter().cloned().enumerate();
        [true, false].map(|asked| {
            samples().filter(|(index, _)| is_asked(*index) == asked).map(|(_, sample)| sample).collect()
        })
    }
}

/// What becomes of a run that is denied or declined.
enum Fate {
    Cancelled,
    Trimmed(Vec<Sample>),
    Replanned,
    /// The campaign concludes on what it has.
    SpendingEnds,
    Problem,
}

fn fate(goal: &Goal, run: &Run, ruling: Ruling) -> Fate {
    let ([asked, rest], is_search) = (run.samples(), run.spec.purpose == Purpose::Search);
    let has_results = goal.course.conclusion.is_some();
    let untried = goal.course.campaign().and_then(|campaign| goal.untried_rows(campaign));
    match () {
        () if goal.floor().is_some_and(|floor| floor.job_of(run.task).is_some()) => Fate::Problem,
        () if run.spec.direct.is_some() => Fate::Cancelled,
        () if run.judgement.as_ref().is_some_and(|judgement| judgement.on_spend) => {
            if has_results || !is_search { Fate::SpendingEnds } else { Fate::Problem }
        }
        () if ruling == Ruling::Deny => Fate::Problem,
        () if !rest.is_empty() => Fate::Trimmed(rest),
        () if is_search && (has_results || untried.is_none_or(|rows| rows as usize > asked.len())) => {
            Fate::Replanned
        }
        () => Fate::Problem,
    }
}

pub(crate) fn decide(goal: &Goal, by: MemberId, Decide { task, answer }: Decide) -> Decided {
    goal.team.operators_only(by)?;
    let run = goal.runs.get(task).filter(|run| run.leave() == Leave::Asked);
    let run = run.ok_or(Refusal::NotNow("That task is not a run that waits for your approval."))?;
    if answer == Consent::Allow {
        run.spec.direct.map(|_| goal.affords(&run.spec)).transpose()?;
        return Ok(Decision::of(Event::Decided { task, allow: true }));
    }
    let effect = match fate(goal, run, Ruling::Ask) {
        Fate::Cancelled => "The request is cancelled.".into(),
        Fate::Trimmed(rest) => format!("The lab runs the rest: {}.", wording::count(rest.len(), "sample")),
        Fate::Replanned => "The round is given up, and the next plan avoids its conditions.".into(),
        Fate::SpendingEnds => "The campaign runs nothing more, and concludes on what it has.".into(),
        Fate::Problem => "The round cannot go on. You can then stop the goal, or be asked again.".into(),
    };
    Ok(Decision::of(Event::Decided { task, allow: false }).reporting(vec![effect]))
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
pub(super) fn withheld(goal: &Goal, run: &Run) -> Option<Decision> {
    let (task, campaign) = (run.task, goal.course.campaign()?);
    let (ruling, verdict) = match run.leave() {
        Leave::Denied => (Ruling::Deny, "The policy denies it."),
        Leave::Declined => (Ruling::Ask, "The owner declined it."),
        _ => return None,
    };
    let is_search = run.spec.purpose == Purpose::Search;
    let [asked, _] = run.samples();
    let declined = is_search.then(|| Event::Declined {
        conditions: asked.into_iter().filter_map(|sample| sample.conditions).collect(),
    });
    // A search takes its round's analysis with it. A challenge goes on without its checks.
    let analysis = goal.team[task].dependents.iter().filter(|_| is_search);
    let cancelled =
        Decision::default().then_all(analysis.chain([&task]).map(|&task| team::Event::Cancelled { task }));
    Some(match fate(goal, run, ruling) {
        Fate::Cancelled => cancelled,
        Fate::Trimmed(rest) => {
            let spec = campaign.compile(&campaign.lab.procedure, run.spec.purpose, rest).into();
            Decision::of(Event::Trimmed { task, spec }).then_all(declined)
        }
        Fate::Replanned => cancelled.then_all(declined),
        Fate::SpendingEnds => cancelled.then(Event::SpendingEnded),
        Fate::Problem => {
            Decision::of(team::Event::Failed { task, reason: format!("{verdict} {}", run.reason()) })
        }
    })
}

/// For a single action. It waits for no rehearsal.
pub(crate) fn cancel(goal: &Goal, by: MemberId, run: &Run) -> Decided {
    let (task, floor) = (run.task, goal.needs_floor()?);
    if run.spec.direct.is_none() {
        return Err(Refusal::NotNow("A round's run ends only when the goal is stopped."));
    }
    if !goal.team.steers(by) && by != goal.team.requester(&goal.team[task]) {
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
