//! Proposes a round's experiments from the adopted analysis.

use atelier_api::{Conditions, Content, Detector, Plan, Proposal, Standing, TaskRow, VersionRow, wording};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::{
    Desk, Stumble, analyst,
    optimiser::{self, Observation},
};

pub(crate) fn plan(desk: Desk, task: &TaskRow, experiments: u32) -> Result<Plan, Stumble> {
    let lab = desk.lab()?;
    let basis = task.inputs.first().map(|&analysis| desk.analysis(analysis)).transpose()?;
    let notebook = desk.notebook(basis.as_ref().map(|analysis| analysis.through))?;
    let corrections = basis.map(|analysis| analysis.corrections).unwrap_or_default();
    let means = analyst::means(&notebook, &corrections);
    let observed: Vec<Observation> = means
        .iter()
        .map(|mean| Observation { conditions: mean.conditions, merit: lab.objective.merit(mean.value) })
        .collect();

    let turned_down = [turned_down(desk, task)?, lab.declined.clone()].concat();
    let mut dice = ChaCha8Rng::seed_from_u64(desk.seed);
    dice.set_stream(observed.len() as u64);
    let suggestions = desk.with_space(|space| {
        optimiser::suggest(space, &observed, &turned_down, experiments as usize, &mut dice)
    })?;

    let modelled = suggestions.iter().any(|suggestion| suggestion.predicted.is_some());
    let detectors = trusted_detectors(corrections.iter().map(|correction| correction.detector));
    let proposals = suggestions.into_iter().zip(detectors.iter().cycle().skip(observed.len()));
    let proposals = proposals.map(|(suggestion, &detector)| Proposal {
        conditions: suggestion.conditions,
        detector,
        predicted: suggestion
            .predicted
            .map(|p| atelier_api::Prediction { mean: lab.objective.merit(p.mean), ..p }),
    });
    let method = match modelled {
        true => {
            format!("Chosen by a Gaussian process fitted to {}.", wording::count(observed.len(), "result"))
        }
        false => "Drawn at random, since there are too few results to model.".into(),
    };
    Ok(Plan { method, proposals: proposals.collect() })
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

/// Those that need no correction, or both if neither can be spared.
pub(crate) fn trusted_detectors(miscalibrated: impl Iterator<Item = Detector>) -> Vec<Detector> {
    match miscalibrated.collect::<Vec<_>>().as_slice() {
        [faulty] => vec![faulty.other()],
        _ => Detector::BOTH.into(),
    }
}
