//! Validating plans, and compiling samples into immutable run specs.

mod procedure;
mod requests;

use std::collections::BTreeSet;

use atelier_api::{
    Authority, Brief, Conditions, Detector, MemberId, Plan, Purpose, Role, RoundId, Sample, TaskId,
    TaskState, VersionId, command::OrderChecks, wording,
};
pub use procedure::check_reaction;
pub(crate) use requests::{operate, rehearse};
use serde::{Deserialize, Serialize};

use crate::{
    Campaign, Goal, Refusal, bench,
    decision::{Decided, Decision},
    limits, run,
    team::{self, Gist, Hold, Party, Request, SPACE},
};

const DECLINED_KEPT: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Plans {
    /// The samples of the newest plan, until they are on the floor.
    proposed: Vec<Sample>,
    /// The newest conditions that the owner has declined.
    pub declined: Vec<Conditions>,
    /// The table rows that a search has run, or that were declined.
    pub tried: BTreeSet<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Proposed { version: VersionId, samples: Vec<Sample> },
}

pub(crate) fn examine(goal: &Goal, version: VersionId, plan: &Plan, asked: u32) -> Result<Gist, Refusal> {
    let samples = samples_of(goal, plan);
    check_samples(goal.course.needs_campaign()?, &samples, asked)?;
    goal.plans.none_declined(&samples)?;
    let headline = wording::count(samples.len(), "experiment");
    Ok(Gist {
        summary: format!("{headline}. {}", limits::line("method", &plan.method, limits::CLAIM_CHARS)?),
        headline,
        authority: Authority::Algorithmic,
        inputs: vec![SPACE],
        sources: vec![],
        caveat: None,
        event: Some(Event::Proposed { version, samples }.into()),
    })
}

/// Those that name no detector take turns on the ones that can be trusted.
fn samples_of(goal: &Goal, plan: &Plan) -> Vec<Sample> {
    let corrections = goal.course.claim().into_iter().flat_map(|claim| &claim.corrections);
    let turns = Detector::trusted(corrections.map(|correction| correction.detector)).into_iter().cycle();
    let proposals = plan.proposals.iter().zip(turns.skip(goal.course.rounds.len() + 1));
    proposals
        .map(|(proposal, turn)| Sample {
            conditions: Some(proposal.conditions.clone()),
            detector: proposal.detector.unwrap_or(turn),
        })
        .collect()
}

/// A challenger's own run. It passes the same gate as any other.
pub(crate) fn order_checks(goal: &Goal, by: MemberId, OrderChecks { task, samples }: OrderChecks) -> Decided {
    let campaign = goal.course.needs_campaign()?;
    let challenge = goal.team.workable(by, task)?;
    let (&Brief::Challenge { version }, Some(round)) = (&challenge.request.brief, challenge.request.round)
    else {
        return Err(Refusal::NotNow("Only a challenge to a round's work can order checks."));
    };
    check_samples(campaign, &samples, goal.budget(campaign).left.min(limits::BATCH))?;
    goal.plans.none_declined(&samples)?;
    let unmeasured =
        |conditions| campaign.space.row_of(conditions).is_some_and(|row| !goal.plans.tried.contains(&row));
    if samples.iter().filter_map(|sample| sample.conditions.as_ref()).any(unmeasured) {
        return Err(Refusal::invalid(
            "A check is a standard, or a repeat of what has been run.",
            "Leave new rows to a plan.",
        ));
    }
    if campaign.bench && samples.iter().any(|sample| sample.conditions.is_none()) {
        return Err(Refusal::invalid("The bench has no standard.", "Order repeats alone."));
    }
    let is_closing =
        goal.team.task_of(version).is_some_and(|task| task.request.brief == Brief::Analyse { closing: true });
    let winner =
        goal.analyses.claims.get(&version).filter(|_| is_closing).map(|claim| &claim.best.conditions);
    let confirms = winner.is_some() && samples.iter().all(|sample| sample.conditions.as_ref() == winner);
    let (purpose, what) = match confirms {
        true => (Purpose::Confirmation, "repeats of the winner"),
        false => (Purpose::Check, if goal.runs.standards.is_empty() { "checks" } else { "further checks" }),
    };
    let run = TaskId::after(goal.team.tasks.len());
    let request = Request {
        title: format!("Round {round} {what}"),
        brief: Brief::Run,
        requester: Party::Member(by),
        assignee: campaign.experimenter(),
        round: Some(round),
        after: vec![],
    };
    Ok(Decision::of(team::Event::Asked(request))
        .then(team::Event::MadeToWait { task, on: run })
        .and(dispatch(goal, run, round, purpose, samples)?)
        .creating(run.0))
}

fn dispatch(goal: &Goal, task: TaskId, round: RoundId, purpose: Purpose, samples: Vec<Sample>) -> Decided {
    let campaign = goal.course.needs_campaign()?;
    if campaign.bench {
        return Ok(bench::issue(
            goal,
            task,
            round,
            purpose,
            samples.into_iter().filter_map(|sample| sample.conditions).collect(),
        ));
    }
    let spec = campaign.compile(&campaign.lab.procedure, purpose, samples).into();
    Ok(Decision::of(run::Event::Compiled { task, round: Some(round), spec })
        .then(taken_by_the_lab(goal, task)?))
}

/// An adopted plan unblocks the lab's task, which is compiled at once.
pub(crate) fn consequence(goal: &Goal) -> Option<Decision> {
    let (task, ready) = goal.team.live().find(|(id, task)| {
        task.request.brief == Brief::Run
            && task.state == TaskState::Queued
            && task.request.round.is_some()
            && goal.runs.get(*id).is_none()
    })?;
    dispatch(goal, task, ready.request.round?, Purpose::Search, goal.plans.proposed.clone()).ok()
}

pub(crate) fn taken_by_the_lab(goal: &Goal, task: TaskId) -> Result<team::Event, Refusal> {
    Ok(team::Event::Taken {
        task,
        hold: Hold { member: goal.team.in_role(Role::Lab)?, seat: None, lease: None },
    })
}

fn check_samples(campaign: &Campaign, samples: &[Sample], available: u32) -> Result<(), Refusal> {
    if samples.is_empty() {
        return Err(Refusal::invalid("There is nothing to run.", "List at least one experiment."));
    }
    if samples.len() > available as usize {
        return Err(Refusal::OverBudget { wanted: samples.len(), left: available });
    }
    let flaw = |(number, sample): (usize, &Sample)| {
        Some((number, campaign.space.flaw_in(sample.conditions.as_ref()?)?))
    };
    match (1..).zip(samples).find_map(flaw) {
        Some((number, flaw)) => Err(Refusal::invalid(
            format!("Experiment {number} is outside the search space: it {}.", wording::excerpt(&flaw, 200)),
            "Set every parameter within its range and the constraints. With a table, use one of its rows.",
        )),
        None => Ok(()),
    }
}

impl Plans {
    fn none_declined(&self, samples: &[Sample]) -> Result<(), Refusal> {
        match samples
            .iter()
            .position(|sample| sample.conditions.as_ref().is_some_and(|at| self.declined.contains(at)))
        {
            Some(index) => Err(Refusal::invalid(
                format!("The owner has declined experiment {}.", index + 1),
                "Leave out what the goal lists as `declined`.",
            )),
            None => Ok(()),
        }
    }

    pub fn apply(&mut self, event: &crate::Event, campaign: Option<&Campaign>) {
        match (event, campaign) {
            (crate::Event::Plan(Event::Proposed { samples, .. }), _) => self.proposed.clone_from(samples),
            (crate::Event::Floor(atelier_floor::Event::Loaded { spec, .. }), Some(campaign))
                if spec.purpose == Purpose::Search =>
            {
                self.proposed.clear();
                let conditions = spec.samples.iter().filter_map(|sample| sample.conditions.as_ref());
                self.tried.extend(conditions.filter_map(|conditions| campaign.space.row_of(conditions)));
            }
            (crate::Event::Run(run::Event::Inherited { rows, .. }), _) => self.tried.extend(rows),
            (
                crate::Event::Bench(bench::Event::Issued { runs, .. } | bench::Event::Entered { runs, .. }),
                Some(campaign),
            ) => {
                self.tried.extend(runs.iter().filter_map(|run| campaign.space.row_of(&run.used)));
            }
            (crate::Event::Run(run::Event::Declined { conditions }), Some(campaign)) => {
                self.tried
                    .extend(conditions.iter().filter_map(|conditions| campaign.space.row_of(conditions)));
                self.declined.extend(conditions.iter().cloned());
                self.declined.drain(..self.declined.len().saturating_sub(DECLINED_KEPT));
            }
            _ => {}
        }
    }
}
