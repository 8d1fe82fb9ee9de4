//! The goal's course: its charter, rounds, conclusion and controls.

mod controls;
mod rounds;

use atelier_api::{
    Authority, Brief, Content, ContentKind, Outcome, Purpose, Role, RoundId, RowKey, TaskId, VersionId,
    WallTime, wording,
};
pub(crate) use controls::{change_lead, pause, resume, revise, stop};
pub(crate) use rounds::{complete, open_round};
use serde::{Deserialize, Serialize};

use crate::{
    Body, Campaign, Changes, Charter, OWNER, Refusal,
    analysis::{Analyses, Claim},
    decision::Decision,
    run,
    team::{self, Party, Request, Team, VersionRecord},
};

/// How many rounds a snapshot keeps.
pub(crate) const ROUND_WINDOW: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Course {
    pub charter: Charter,
    pub created: WallTime,
    pub paused: bool,
    pub ending: Option<Ending>,
    pub rounds: Vec<Round>,
    /// Experiments promised to the open round, until its plan is compiled.
    pub pledged: u32,
    pub conclusion: Option<Conclusion>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    pub summary: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Round {
    pub analysis: TaskId,
    pub values: Vec<f64>,
    pub adopted: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Conclusion {
    pub number: u32,
    /// The version whose adoption last changed it.
    pub changed_by: VersionId,
    pub replaces: Option<String>,
    /// A campaign rests on its newest adopted analysis alone.
    pub findings: Vec<VersionId>,
    pub claim: Option<Claim>,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Created { charter: Charter },
    Revised { title: String, purpose: String, success: String, experiments: Option<u32>, target: Option<f64> },
    RoundOpened { experiments: u32, analysis: TaskId },
    Paused,
    Resumed,
    Ended(Ending),
}

/// The first events of a goal.
pub(crate) fn found(charter: Charter) -> Decision {
    let joined = |name: &str, role| team::Event::Joined { name: name.into(), role };
    let founded =
        Decision::of(joined("Owner", Role::Person)).then(Event::Created { charter: charter.clone() });
    let Some(campaign) = charter.campaign else {
        return founded.then(team::Event::Asked(Request {
            title: "The goal's question".into(),
            brief: Brief::Question,
            requester: Party::Member(OWNER),
            assignee: Party::Lead,
            round: None,
            after: vec![],
        }));
    };
    let roles = [Role::Scientist, Role::Planner, Role::Lab, Role::Analyst, Role::Critic, Role::Verifier];
    let body = Body::new(Content::Space((*campaign.space).clone()));
    let parameters = wording::count(campaign.space.parameters.len(), "parameter");
    let space = VersionRecord {
        task: None,
        name: "Search space".into(),
        number: 1,
        revises: None,
        author: OWNER,
        kind: ContentKind::Space,
        digest: body.digest.clone(),
        authority: Authority::Algorithmic,
        inputs: vec![],
        summary: match &campaign.space.rows {
            Some(rows) => format!("{parameters}, in {}", wording::count(rows.len(), "combination")),
            None => parameters.clone(),
        },
        headline: parameters,
        sources: vec![],
    };
    founded
        .then_all(roles.map(|role| joined(&format!("{role:?}"), role)))
        .then(team::Event::LeadChanged { to: atelier_api::MemberId(OWNER.0 + 1) })
        .then(team::Event::Returned(space))
        .storing(body)
}

impl Course {
    pub fn still_open(&self) -> Result<(), Refusal> {
        self.ending.as_ref().map_or(Ok(()), |_| Err(Refusal::Completed))
    }

    pub fn campaign(&self) -> Option<&Campaign> {
        self.charter.campaign.as_ref()
    }

    pub fn needs_campaign(&self) -> Result<&Campaign, Refusal> {
        self.campaign().ok_or(Refusal::NotNow("This goal has no lab."))
    }

    pub fn round(&self) -> Option<RoundId> {
        self.rounds.len().checked_sub(1).map(RoundId::after)
    }

    pub fn claim(&self) -> Option<&Claim> {
        self.conclusion.as_ref()?.claim.as_ref()
    }

    pub fn rests_on(&self, version: VersionId) -> bool {
        self.conclusion.as_ref().is_some_and(|conclusion| conclusion.findings.contains(&version))
    }

    pub fn apply(
        &mut self,
        event: &crate::Event,
        at: WallTime,
        others: (&Team, &Analyses),
        changes: &mut Changes,
    ) {
        match event {
            crate::Event::Goal(event) => self.apply_own(event.clone(), at, changes),
            crate::Event::Run(run::Event::Compiled { spec, .. }) if spec.purpose == Purpose::Search => {
                self.pledged = 0;
            }
            crate::Event::Run(run::Event::Closed { round, values, .. }) => {
                self.rounds[round.index()].values.extend(values);
                changes.touch(RowKey::Round(*round));
            }
            crate::Event::Team(team::Event::Adopted { version, .. }) => {
                self.conclude(*version, others, changes)
            }
            _ => {}
        }
    }

    fn apply_own(&mut self, event: Event, at: WallTime, changes: &mut Changes) {
        match event {
            Event::Created { charter } => (self.charter, self.created) = (charter, at),
            Event::Revised { title, purpose, success, experiments, target } => {
                (self.charter.title, self.charter.purpose, self.charter.success) = (title, purpose, success);
                if let Some(campaign) = &mut self.charter.campaign {
                    campaign.experiments = experiments.unwrap_or(campaign.experiments);
                    campaign.objective.target = target.or(campaign.objective.target);
                }
            }
            Event::RoundOpened { experiments, analysis } => {
                changes.touch(RowKey::Round(RoundId::after(self.rounds.len())));
                let dropped = self.rounds.len().checked_sub(ROUND_WINDOW);
                changes.rows.extend(dropped.map(|index| RowKey::Round(RoundId::after(index))));
                self.rounds.push(Round { analysis, values: vec![], adopted: None });
                self.pledged = experiments;
            }
            Event::Paused => self.paused = true,
            Event::Resumed => self.paused = false,
            Event::Ended(ending) => self.ending = Some(ending),
        }
    }

    /// Brings an adopted version into the conclusion, if the lead asked for it to that end.
    fn conclude(&mut self, version: VersionId, (team, analyses): (&Team, &Analyses), changes: &mut Changes) {
        let Some(task) = team.task_of(version).filter(|task| task.request.requester == Party::Lead) else {
            return;
        };
        let claim = analyses.claims.get(&version);
        let before = self.conclusion.as_ref();
        let mut findings = before.map(|before| before.findings.clone()).unwrap_or_default();
        changes.rows.extend(findings.last().map(|&last| RowKey::Version(last)));
        let unchanged = match (claim, self.claim()) {
            (Some(new), Some(old)) if new.through < old.through => return,
            (Some(_), _) => {
                findings.clear();
                // A change too small to show in the rounded claim is not a new conclusion.
                before.is_some_and(|before| {
                    team[before.changed_by].record.summary == team[version].record.summary
                })
            }
            (None, _) if task.request.round.is_some() => return,
            (None, _) => {
                findings.retain(|&other| team[other].record.task != team[version].record.task);
                false
            }
        };
        findings.push(version);
        let claim = claim.cloned();
        if let (Some(round), Some(claim)) = (task.request.round, &claim) {
            self.rounds[round.index()].adopted = Some(claim.best.value);
            changes.touch(RowKey::Round(round));
        }
        self.conclusion = Some(match before {
            Some(before) if unchanged => Conclusion { findings, claim, ..before.clone() },
            _ => Conclusion {
                number: before.map_or(1, |before| before.number + 1),
                changed_by: version,
                replaces: before.map(|before| team[before.changed_by].record.headline.clone()),
                findings,
                claim,
            },
        });
        changes.touch(RowKey::Conclusion);
    }
}
