//! A whole campaign in one thread, unpaced, with no server.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Result, anyhow};
use atelier_api::{
    Authority, Conditions, Content, Detector, Digest, Mark, Others, Outcome, Phase, Plan, Purpose, Replica,
    Results, RoundId, VersionId, WorkcellRow, command::Done,
};
use atelier_kernel::{Commit, Goal, Input, LabReport, OWNER, Refusal};
use atelier_lab::Truth;
use atelier_members::{Shelf, Stumble};
use serde::Serialize;

use crate::{intake::Founding, step::Step, system};

pub struct Headless {
    pub goal: Goal,
    pub truth: Option<Truth>,
    bodies: HashMap<Digest, Arc<Content>>,
    experiments: Vec<Experiment>,
    objections: u32,
}

/// What `atelier run --json` prints. It holds no id or time, so the same seed gives the same bytes.
#[derive(Debug, Serialize)]
pub struct Report {
    pub phase: Phase,
    pub outcome: Option<Outcome>,
    pub reason: Option<String>,
    pub rounds: u32,
    pub objections: u32,
    /// What the campaign cost. Null for a goal with no lab.
    pub lab: Option<Cost>,
    pub experiments: Vec<Experiment>,
    pub conclusion: Option<atelier_api::Best>,
    /// For a goal at the bench: what to run first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Conditions>,
}

#[derive(Debug, Serialize)]
pub struct Cost {
    pub hours: f64,
    pub vials: u32,
    pub reagent_ml: f64,
    /// Human tasks, restocks included.
    pub interruptions: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Experiment {
    pub round: RoundId,
    /// `search` or `check`.
    pub purpose: Purpose,
    /// Whether it is a repeat that was ordered once the winner had been chosen.
    pub confirms: bool,
    pub conditions: Option<Conditions>,
    pub detector: Option<Detector>,
    /// As the detector reported it.
    pub value: f64,
    #[serde(skip_serializing_if = "Others::is_empty")]
    pub others: Others,
    /// For a table: which of its row's replicates was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<u32>,
    pub authority: Authority,
}

impl Headless {
    pub fn start(Founding { charter, truth, history }: Founding) -> (Self, Commit) {
        let (goal, commit) =
            Goal::create(system::goal_id(&system::secret()), charter, history, system::now());
        let mut run = Self { goal, truth, bodies: HashMap::new(), experiments: vec![], objections: 0 };
        run.keep(&commit);
        (run, commit)
    }

    /// Takes the next step that is due. None when only a person could go on, or nobody.
    pub fn advance(&mut self) -> Result<Option<Commit>> {
        let Some(step) = self.truth.as_ref().and_then(|truth| Step::next(&self.goal, truth)) else {
            // It is refused unless the store is short.
            return Ok(self.execute(Input::Lab(LabReport::Restock)).ok());
        };
        let done = step
            .perform(self)
            .map_err(|stumble| stumble.to_string())
            .and_then(|input| self.execute(input).map_err(|refusal| refusal.to_string()));
        let commit = done.or_else(|reason| match step.failure(reason.clone()) {
            Some(failure) => Ok(self.execute(failure)?),
            None => Err(anyhow!(reason)),
        });
        commit.map(Some)
    }

    /// The same, with another planner in the built-in one's seat. A plan that is refused is an error.
    pub fn advance_with(
        &mut self,
        planner: &mut dyn FnMut(&Results) -> Result<Plan>,
    ) -> Result<Option<Commit>> {
        let step = self.truth.as_ref().and_then(|truth| Step::next(&self.goal, truth));
        let Some((member, results @ Results { wanted: Some(wanted), .. })) =
            step.and_then(|step| step.planning(self))
        else {
            return self.advance();
        };
        let done = Done::with(wanted.task, Content::Plan(planner(&results)?));
        Ok(Some(
            self.execute(Input::command(member, done))
                .map_err(|refusal| anyhow!("{refusal} {}", refusal.remedy()))?,
        ))
    }

    pub fn execute(&mut self, input: Input) -> Result<Commit, Refusal> {
        self.goal.execute(input, system::now()).inspect(|commit| self.keep(commit))
    }

    fn keep(&mut self, commit: &Commit) {
        self.objections +=
            commit.changes.moments.iter().filter(|moment| moment.mark == Mark::Objection).count() as u32;
        for body in &commit.bodies {
            self.bodies.insert(body.digest.clone(), body.content.clone());
            let Content::Readings(run) = body.content.as_ref() else { continue };
            let own = run.readings.iter().filter(|reading| reading.purpose != Purpose::History);
            self.experiments.extend(own.map(|reading| Experiment {
                round: reading.round,
                purpose: if reading.purpose == Purpose::Search { Purpose::Search } else { Purpose::Check },
                confirms: reading.purpose == Purpose::Confirmation,
                others: reading.others.clone(),
                conditions: reading.conditions.clone(),
                detector: reading.detector,
                value: reading.value,
                stored: reading.stored,
                authority: reading.authority,
            }));
        }
    }

    pub fn measured(&self) -> usize {
        self.experiments.len()
    }

    pub fn snapshot(&self) -> Replica {
        self.goal.view(OWNER).snapshot()
    }

    pub fn report(&self) -> Report {
        let Replica { goal, conclusion, workcell, sheets, .. } = self.snapshot();
        Report {
            phase: goal.phase,
            outcome: goal.outcome,
            reason: goal.reason,
            rounds: goal.lab.and_then(|lab| lab.round).map_or(0, |round| round.0),
            objections: self.objections,
            lab: workcell.map(|WorkcellRow { floor, interruptions, .. }| Cost {
                hours: (floor.clock.0 as f64 / 36_000.0).round() / 100.0,
                vials: floor.used.vials,
                reagent_ml: floor.used.reagent_ml,
                interruptions,
            }),
            proposals: sheets.into_iter().flat_map(|sheet| sheet.runs).map(|run| run.proposed).collect(),
            experiments: self.experiments.clone(),
            conclusion: conclusion.and_then(|conclusion| conclusion.best),
        }
    }
}

impl Shelf for Headless {
    fn read(&self, version: VersionId) -> Result<Arc<Content>, Stumble> {
        let body = self.goal.digest_of(version).ok().and_then(|digest| self.bodies.get(digest));
        body.cloned().ok_or(Stumble::Missing("such version"))
    }
}
