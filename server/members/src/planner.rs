//! Proposes a round's experiments from the adopted analysis.

use atelier_api::{
    Brief, Conditions, Content, Lack, Plan, Proposal, Purpose, Results, Standing, TaskRow, TaskState,
    VersionRow, Wanted, wording,
};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::{Desk, Stumble, optimiser, statistics};

impl Desk<'_> {
    /// What any planner works from, built in or not.
    pub fn results(self) -> Result<Results, Stumble> {
        let (rows, lab) = (self.rows, self.lab()?);
        let owed = rows.tasks.iter().find_map(|task| match (&task.brief, task.state) {
            (&Brief::Plan { experiments }, TaskState::Queued | TaskState::Running)
                if task.assignee == Some(rows.viewer()) =>
            {
                Some((task, Wanted { task: task.id, experiments }))
            }
            _ => None,
        });
        let adopted = rows.conclusion.as_ref().and_then(|conclusion| conclusion.findings.last());
        let basis = adopted.map(|finding| self.analysis(finding.version)).transpose()?;
        let corrections = basis.map(|analysis| analysis.corrections).unwrap_or_default();
        let notebook = self.notebook(lab.readings)?;
        let lacking = |pending: bool| {
            let wanted =
                notebook.unmeasured().filter(|run| matches!(run.purpose, Purpose::Search | Purpose::History));
            wanted
                .filter(move |run| (run.why == Lack::Pending) == pending)
                .map(|run| run.conditions.clone())
                .collect()
        };
        let turned_down = owed.map(|(task, _)| turned_down(self, task)).transpose()?.unwrap_or_default();
        let readings = statistics::corrected(&notebook.readings(), &corrections);
        Ok(Results {
            wanted: owed.map(|(_, wanted)| wanted),
            objective: lab.objective.clone(),
            space: self.with_space(Clone::clone)?,
            results: statistics::groups(&readings).iter().map(statistics::Group::measured).collect(),
            pending: lacking(true),
            avoid: [turned_down, lab.declined.clone(), lacking(false)].concat(),
        })
    }
}

pub fn plan(results: &Results, seed: u64) -> Result<Plan, Stumble> {
    let wanted = results.wanted.ok_or(Stumble::Missing("plan to make"))?;
    let mut dice = ChaCha8Rng::seed_from_u64(seed);
    dice.set_stream(results.results.len() as u64);
    let proposals: Vec<Proposal> = optimiser::suggest(results, wanted.experiments as usize, &mut dice);
    let method = match proposals.first().ok_or(Stumble::Missing("untried conditions"))?.predicted {
        Some(_) => {
            format!(
                "Chosen by a Gaussian process fitted to {}.",
                wording::count(results.results.len(), "result")
            )
        }
        None => "Spread over the space, since the results do not yet show a pattern.".into(),
    };
    Ok(Plan { method, proposals })
}

/// The last plan's conditions, if it was sent back. The reason cannot be read, so all are avoided.
fn turned_down(desk: Desk, task: &TaskRow) -> Result<Vec<Conditions>, Stumble> {
    let disputed = |last: &&VersionRow| matches!(last.standing, Standing::Rejected | Standing::Contested);
    let Some(last) = task.output.and_then(|id| desk.rows.version(id)).filter(disputed) else {
        return Ok(vec![]);
    };
    match desk.shelf.read(last.id)?.as_ref() {
        Content::Plan(plan) => {
            Ok(plan.proposals.iter().map(|proposal| proposal.conditions.clone()).collect())
        }
        _ => Err(Stumble::Missing("plan")),
    }
}
