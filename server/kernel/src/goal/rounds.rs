//! The lead's decision after each round: another one, or the end.

use atelier_api::{
    Brief, BudgetRow, MemberId, Outcome, Role, RoundId, TaskId, Validity,
    command::{Complete, OpenRound},
};

use super::{Ending, Event};
use crate::{
    Campaign, Goal, Refusal,
    decision::{Decided, Decision},
    limits,
    team::{self, Party, Request},
};

/// Asks for the round's plan, readings and analysis at once, each waiting for the one before.
pub(crate) fn open_round(goal: &Goal, by: MemberId, OpenRound { experiments }: OpenRound) -> Decided {
    lead_only(goal, by)?;
    let campaign = goal.course.needs_campaign()?;
    round_is_over(goal)?;
    let left = goal.budget(campaign).searchable.min(limits::BATCH);
    if !(1..=left).contains(&experiments) {
        return Err(Refusal::OverBudget { wanted: experiments as usize, left });
    }
    let round = RoundId::after(goal.course.rounds.len());
    let [plan, run, analysis] = [0, 1, 2].map(|offset| TaskId::after(goal.team.tasks.len() + offset));
    let ask = |what: &str, brief, role, after: Option<TaskId>| {
        Ok::<_, Refusal>(team::Event::Asked(Request {
            title: format!("Round {round} {what}"),
            brief,
            requester: Party::Lead,
            assignee: Party::Member(goal.team.in_role(role)?),
            round: Some(round),
            after: after.into_iter().collect(),
        }))
    };
    let last_analysis = goal.course.rounds.last().map(|round| round.analysis);
    Ok(Decision::of(Event::RoundOpened { experiments, analysis })
        .then(ask("plan", Brief::Plan { experiments }, Role::Planner, last_analysis)?)
        .then(ask("readings", Brief::Run, Role::Lab, Some(plan))?)
        .then(ask("analysis", Brief::Analyse, Role::Analyst, Some(run))?)
        .creating(round.0))
}

pub(crate) fn complete(goal: &Goal, by: MemberId, Complete { summary }: Complete) -> Decided {
    lead_only(goal, by)?;
    round_is_over(goal)?;
    let Some(conclusion) = &goal.course.conclusion else {
        return Err(Refusal::NotNow("Nothing has been adopted yet. The owner can stop the goal instead."));
    };
    for &finding in &conclusion.findings {
        match goal.team.validity(finding) {
            Validity::Holds => {}
            validity => return Err(Refusal::NoLongerHolds { title: goal.team[finding].title(), validity }),
        }
    }
    let summary = Some(limits::prose("summary", &summary, limits::TEXT_CHARS)?);
    let owed = goal.team.live().filter(|(_, task)| task.state.is_owed());
    let ended = owed.map(|(id, task)| match task.request.brief {
        Brief::Question => team::Event::Closed { task: id },
        _ => team::Event::Cancelled { task: id },
    });
    let outcome = goal.natural_end().unwrap_or(Outcome::Concluded);
    Ok(Decision::default().then_all(ended).then(Event::Ended(Ending { outcome, summary })))
}

fn lead_only(goal: &Goal, by: MemberId) -> Result<(), Refusal> {
    if by != goal.team.lead() {
        return Err(Refusal::NotYours { who: "the lead" });
    }
    Ok(())
}

fn round_is_over(goal: &Goal) -> Result<(), Refusal> {
    if goal.team.live().any(|(_, task)| task.request.round.is_some()) {
        return Err(Refusal::NotNow("The round is not over: some of its work is owed, or not yet adopted."));
    }
    Ok(())
}

impl Goal {
    /// Whether a campaign waits for its lead to open a round or complete the goal.
    pub(crate) fn awaits_decision(&self) -> bool {
        self.course.campaign().is_some() && round_is_over(self).is_ok()
    }

    pub(crate) fn budget(&self, campaign: &Campaign) -> BudgetRow {
        let left = campaign.experiments.saturating_sub(self.runs.committed() + self.course.pledged);
        let reserved = campaign.reserve().min(left);
        BudgetRow {
            experiments: campaign.experiments,
            batch: campaign.batch,
            measured: self.runs.measured(),
            left,
            reserved,
            searchable: (left - reserved).min(self.untried_rows(campaign).unwrap_or(u32::MAX)),
        }
    }

    fn untried_rows(&self, campaign: &Campaign) -> Option<u32> {
        campaign.space.rows.as_ref().map(|rows| (rows.len() - self.plans.tried.len()) as u32)
    }

    /// The reason, if there is one, why a campaign has no more searching to do.
    pub(crate) fn natural_end(&self) -> Option<Outcome> {
        let campaign = self.course.campaign()?;
        if self.course.claim().is_some_and(|claim| campaign.objective.is_met_by(claim.best.value)) {
            Some(Outcome::TargetReached)
        } else if self.untried_rows(campaign) == Some(0) {
            Some(Outcome::TableExhausted)
        } else {
            (self.budget(campaign).searchable == 0).then_some(Outcome::BudgetSpent)
        }
    }
}
