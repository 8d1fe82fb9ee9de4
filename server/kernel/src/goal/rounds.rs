//! The lead's decision after each round: another one, or the end.

use atelier_api::{
    Brief, BudgetRow, MemberId, Nature, Outcome, Repeats, Role, RoundId, TaskId, TaskState, Validity,
    command::{Complete, OpenRound},
};

use super::{Ending, Event};
use crate::{
    Campaign, Goal, OWNER, Refusal,
    decision::{Decided, Decision},
    limits,
    run::Leave,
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
    let ask = |what, brief, assignee, after| ask(round, what, brief, assignee, after);
    // Each analysis rests on the one before, so that an objection to that holds this one up.
    let last_analysis: Vec<_> = goal.last_analysis().into_iter().collect();
    Ok(Decision::of(Event::RoundOpened { experiments, analysis })
        .then(ask("plan", Brief::Plan { experiments }, Party::Role(Role::Planner), last_analysis.clone()))
        .then(ask("readings", Brief::Run, campaign.experimenter(), vec![plan]))
        .then(ask(
            "analysis",
            Brief::Analyse { closing: false },
            Party::Role(Role::Analyst),
            [vec![run], last_analysis].concat(),
        ))
        .creating(round.0))
}

fn ask(round: RoundId, what: &str, brief: Brief, assignee: Party, after: Vec<TaskId>) -> team::Event {
    let title = format!("Round {round} {what}");
    team::Event::Asked(Request { title, brief, requester: Party::Lead, assignee, round: Some(round), after })
}

pub(crate) fn reanalyse(goal: &Goal, by: MemberId) -> Decided {
    lead_only(goal, by)?;
    round_is_over(goal)?;
    let Some(round) = goal.course.round().filter(|_| goal.closing_is_owed()) else {
        return Err(Refusal::NotNow("The conclusion already takes in every reading and the closing checks."));
    };
    let after = goal.last_analysis().into_iter().collect();
    Ok(Decision::of(Event::Reanalysed { analysis: TaskId::after(goal.team.tasks.len()) }).then(ask(
        round,
        if goal.runs.confirming.is_some() { "final analysis" } else { "closing analysis" },
        Brief::Analyse { closing: true },
        Party::Role(Role::Analyst),
        after,
    )))
}

pub(crate) fn complete(goal: &Goal, by: MemberId, Complete { summary }: Complete) -> Decided {
    if !goal.team.steers(by) || !goal.awaits_a_last_look() {
        lead_only(goal, by)?;
    }
    round_is_over(goal)?;
    let Some(conclusion) = &goal.course.conclusion else {
        return Err(Refusal::NotNow("Nothing has been adopted yet. The owner can stop the goal instead."));
    };
    if goal.closing_is_owed() {
        return Err(Refusal::NotNow(
            "The conclusion lacks some readings, or the closing checks. Ask for the closing analysis.",
        ));
    }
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
    Ok(Decision::default()
        .then_all(ended)
        .then(Event::Ended { by: goal.team.lead(), ending: Ending { outcome, summary } }))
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
    // One that the owner has not answered holds nothing up, and ends with the goal.
    if goal.runs.queue.iter().any(|run| run.leave() != Leave::Asked) || goal.active_run().is_some() {
        return Err(Refusal::NotNow("The lab is still doing a single action."));
    }
    Ok(())
}

impl Campaign {
    pub(crate) fn experimenter(&self) -> Party {
        if self.bench { Party::Member(OWNER) } else { Party::Role(Role::Lab) }
    }
}

impl Goal {
    /// Whether a campaign waits for its lead to open a round or complete the goal.
    pub(crate) fn awaits_decision(&self) -> bool {
        self.course.campaign().is_some() && round_is_over(self).is_ok()
    }

    /// An algorithm does not end a bench campaign, since that would make a slip in the last entry final.
    pub(crate) fn awaits_a_last_look(&self) -> bool {
        self.course.campaign().is_some_and(|campaign| campaign.bench)
            && self.team[self.team.lead()].nature == Nature::BuiltIn
            && self.awaits_decision()
            && self.natural_end().is_some()
            && !self.closing_is_owed()
    }

    /// Whether the conclusion leaves out readings, or the Critic has yet to order the closing checks.
    pub(crate) fn closing_is_owed(&self) -> bool {
        let (Some(campaign), Some(claim), Some(round)) =
            (self.course.campaign(), self.course.claim(), self.course.rounds.last())
        else {
            return false;
        };
        let had_its_chance = self.team[round.analysis].request.brief == Brief::Analyse { closing: true };
        let uncalibrated = !campaign.bench && self.runs.standards.len() < 2;
        let unconfirmed = campaign.repeats != Repeats::Identical
            && self.runs.confirming.as_ref() != Some(&claim.best.conditions);
        let unchecked = (uncalibrated || unconfirmed) && self.budget(campaign).left > 0 && !had_its_chance;
        Some(claim.through) != self.runs.newest_readings || unchecked
    }

    pub(crate) fn budget(&self, campaign: &Campaign) -> BudgetRow {
        let left = campaign
            .experiments
            .saturating_sub(self.runs.committed() + self.bench.committed + self.course.pledged);
        let left = if self.runs.spending_ended { 0 } else { left };
        let reserved = campaign.reserve().min(left);
        BudgetRow {
            experiments: campaign.experiments,
            batch: campaign.batch,
            measured: self.measured(),
            left,
            reserved,
            searchable: (left - reserved).min(self.untried_rows(campaign).unwrap_or(u32::MAX)),
        }
    }

    /// For a single action, which may not touch what is kept for the closing checks.
    pub(crate) fn affords(&self, spec: &atelier_floor::RunSpec) -> Result<(), Refusal> {
        let budget = self.budget(self.course.needs_campaign()?);
        if spec.readings() > budget.left - budget.reserved {
            return Err(Refusal::OverBudget { wanted: 1, left: 0 });
        }
        Ok(())
    }

    /// That of the newest round that was not given up.
    fn last_analysis(&self) -> Option<TaskId> {
        self.course
            .rounds
            .iter()
            .map(|round| round.analysis)
            .rfind(|&task| self.team[task].state != TaskState::Cancelled)
    }

    pub(crate) fn untried_rows(&self, campaign: &Campaign) -> Option<u32> {
        campaign.space.rows.as_ref().map(|rows| (rows.len() - self.plans.tried.len()) as u32)
    }

    /// The reason, if there is one, why a campaign has no more searching to do.
    pub(crate) fn natural_end(&self) -> Option<Outcome> {
        let campaign = self.course.campaign()?;
        if self
            .course
            .claim()
            .is_some_and(|claim| claim.best.within_limits && campaign.objective.is_met_by(claim.best.value))
        {
            Some(Outcome::TargetReached)
        } else if self.untried_rows(campaign) == Some(0) {
            Some(Outcome::TableExhausted)
        } else {
            (self.budget(campaign).searchable == 0).then_some(Outcome::BudgetSpent)
        }
    }
}
