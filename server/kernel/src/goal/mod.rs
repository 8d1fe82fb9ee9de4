//! The goal's course: its charter, rounds, conclusion and controls.

mod conclusion;
mod controls;
mod policy;
mod rounds;

use atelier_api::{
    Authority, Brief, Content, ContentKind, MemberId, Nature, Outcome, Purpose, Readings, Role, RoundId,
    RowKey, TaskId, VersionId, WallTime, wording,
};
pub(crate) use conclusion::Conclusion;
pub(crate) use controls::{change_lead, pause, resume, revise, set_speed, stop};
pub(crate) use policy::{Judgement, judge};
pub(crate) use rounds::{complete, open_round, reanalyse};
use serde::{Deserialize, Serialize};

use crate::{
    Body, Campaign, Changes, Charter, OWNER, Refusal,
    analysis::{Analyses, Claim},
    bench,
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
    /// The first of its tasks.
    pub plan: TaskId,
    pub analysis: TaskId,
    pub values: Vec<f64>,
    pub adopted: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Created {
        charter: Box<Charter>,
    },
    Revised {
        by: MemberId,
        title: String,
        purpose: String,
        success: String,
        experiments: Option<u32>,
        target: Option<f64>,
    },
    RoundOpened {
        experiments: u32,
        analysis: TaskId,
    },
    /// The round's analysis is asked for again, with every reading, before the goal concludes.
    Reanalysed {
        analysis: TaskId,
    },
    /// A disputed finding leaves the conclusion.
    Retracted {
        version: VersionId,
    },
    SpeedSet {
        speed: f64,
    },
    Paused {
        by: MemberId,
    },
    Resumed {
        by: MemberId,
    },
    Ended {
        by: MemberId,
        ending: Ending,
    },
}

/// The first events of a goal.
pub(crate) fn found(charter: Charter, history: Option<Readings>) -> Decision {
    let joined =
        |name: &str, nature, role| team::Event::Joined { name: name.into(), nature, role, judges: true };
    let founded = Decision::of(joined("Owner", Nature::Person, Role::Contributor))
        .then(Event::Created { charter: charter.clone().into() });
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
    let roles = roles.into_iter().filter(|role| *role != Role::Lab || !campaign.bench);
    let body = Body::new(Content::Space((*campaign.space).clone()));
    let parameters = wording::count(campaign.space.parameters.len(), "parameter");
    let space = VersionRecord {
        task: None,
        name: "Search space".into(),
        number: 1,
        revises: None,
        author: OWNER,
        seat: None,
        draft: false,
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
        caveat: None,
    };
    let past = history.map(|history| inherit(history, &campaign, &space)).unwrap_or_default();
    founded
        .then_all(roles.map(|role| joined(&format!("{role:?}"), Nature::BuiltIn, role)))
        .then(team::Event::LeadChanged { to: atelier_api::MemberId(OWNER.0 + 1) })
        .then(team::Event::Returned(space))
        .storing(body)
        .and(past)
}

/// Past results are the owner's word, and the goal's second version.
fn inherit(history: Readings, campaign: &Campaign, space: &VersionRecord) -> Decision {
    let team::Gist { headline, summary, authority, .. } = bench::gist(&history.readings, &history.unmeasured);
    let measured = history.readings.iter().filter_map(|reading| reading.conditions.as_ref());
    let conditions = measured.chain(history.unmeasured.iter().map(|run| &run.conditions));
    let inherited = run::Event::Inherited {
        version: VersionId(team::SPACE.0 + 1),
        count: (history.readings.len() + history.unmeasured.len()) as u32,
        rows: conditions.filter_map(|conditions| campaign.space.row_of(conditions)).collect(),
    };
    let body = Body::new(Content::Readings(history));
    let (name, kind, digest) = ("Past results".into(), ContentKind::Readings, body.digest.clone());
    let record = VersionRecord { name, kind, digest, authority, headline, summary, ..space.clone() };
    Decision::of(inherited).then(team::Event::Returned(record)).storing(body)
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
            crate::Event::Goal(event) => self.apply_own(event.clone(), at, others.0, changes),
            crate::Event::Run(run::Event::Compiled { spec, .. }) if spec.purpose == Purpose::Search => {
                self.pledged = 0;
            }
            crate::Event::Run(run::Event::Closed { round: Some(round), values, .. }) => {
                self.rounds[round.index()].values.extend(values);
                changes.touch(RowKey::Round(*round));
            }
            crate::Event::Bench(bench::Event::Issued { runs, .. }) if runs[0].purpose == Purpose::Search => {
                self.pledged = 0;
            }
            crate::Event::Bench(bench::Event::Filed { round, values: Some(values), .. }) => {
                self.rounds[round.index()].values.clone_from(values);
                changes.touch(RowKey::Round(*round));
            }
            crate::Event::Team(team::Event::Adopted { version, .. }) => {
                self.conclude(*version, others, changes)
            }
            _ => {}
        }
    }

    fn apply_own(&mut self, event: Event, at: WallTime, team: &Team, changes: &mut Changes) {
        match event {
            Event::Created { charter } => (self.charter, self.created) = (*charter, at),
            Event::Revised { title, purpose, success, experiments, target, .. } => {
                (self.charter.title, self.charter.purpose, self.charter.success) = (title, purpose, success);
                if let Some(campaign) = &mut self.charter.campaign {
                    campaign.experiments = experiments.unwrap_or(campaign.experiments);
                    campaign.objective.target = target;
                }
            }
            Event::RoundOpened { experiments, analysis } => {
                changes.touch(RowKey::Round(RoundId::after(self.rounds.len())));
                let dropped = self.rounds.len().checked_sub(ROUND_WINDOW);
                changes.rows.extend(dropped.map(|index| RowKey::Round(RoundId::after(index))));
                self.rounds.push(Round {
                    plan: TaskId::after(team.tasks.len()),
                    analysis,
                    values: vec![],
                    adopted: None,
                });
                self.pledged = experiments;
            }
            Event::Reanalysed { analysis } => {
                self.rounds.last_mut().into_iter().for_each(|round| round.analysis = analysis)
            }
            Event::Retracted { version } => self.retract(version, team, changes),
            Event::SpeedSet { speed } => {
                self.charter.campaign.iter_mut().for_each(|campaign| campaign.speed = speed)
            }
            Event::Paused { .. } => self.paused = true,
            Event::Resumed { .. } => self.paused = false,
            Event::Ended { ending, .. } => self.ending = Some(ending),
        }
    }
}
