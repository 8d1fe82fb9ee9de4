//! Batch Bayesian optimisation: expected improvement under a Gaussian process.

mod candidates;
mod gaussian_process;

use atelier_api::{Conditions, Prediction, Space};
use candidates::Encoding;
use gaussian_process::{GaussianProcess, Posterior};
use rand_chacha::ChaCha8Rng;

/// With fewer results than this, a model would only fit its own prior.
const FEWEST_TO_MODEL: usize = 4;

/// Fitting is cubic, so beyond this many results the model keeps the best and an even spread of the rest.
const MOST_TO_MODEL: usize = 300;

pub(crate) struct Observation<'a> {
    pub conditions: &'a Conditions,
    /// More is better.
    pub merit: f64,
}

pub(crate) struct Suggestion {
    pub conditions: Conditions,
    /// In merit.
    pub predicted: Option<Prediction>,
}

/// Up to `count` untried conditions, all different, and none in `avoid` unless nothing else is left.
pub(crate) fn suggest(
    space: &Space,
    observed: &[Observation],
    avoid: &[Conditions],
    count: usize,
    dice: &mut ChaCha8Rng,
) -> Vec<Suggestion> {
    let encoding = Encoding::new(space);
    let mut known: Vec<_> =
        observed.iter().map(|seen| (encoding.point(seen.conditions), seen.merit)).collect();
    known.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut candidates = encoding.candidates(&known.iter().map(|(point, _)| point).collect::<Vec<_>>(), dice);
    let avoid: Vec<_> = avoid.iter().map(|conditions| encoding.point(conditions)).collect();
    if candidates.len() > avoid.len() {
        candidates.retain(|point| !avoid.contains(point));
    }
    let suggestion = |index: usize, predicted| Suggestion {
        conditions: encoding.conditions(&candidates[index]),
        predicted,
    };

    let (points, merits): (Vec<_>, Vec<_>) = thinned(known).into_iter().unzip();
    let model =
        (points.len() >= FEWEST_TO_MODEL).then(|| GaussianProcess::fit(encoding.features(&points), &merits));
    let Some(model) = model.flatten() else {
        return (0..count.min(candidates.len())).map(|index| suggestion(index, None)).collect();
    };
    let mut posterior = model.posterior(encoding.features(&candidates));
    let mut best = merits[0];
    let mut chosen: Vec<(usize, Prediction)> = vec![];
    while let Some(index) = most_promising(&posterior, best, &chosen).filter(|_| chosen.len() < count) {
        let prediction = posterior.at(index);
        // The rest of the batch is chosen as if this one had come out as predicted.
        posterior.assume_measured(index);
        best = best.max(prediction.mean);
        chosen.push((index, prediction));
    }
    chosen.into_iter().map(|(index, prediction)| suggestion(index, Some(prediction))).collect()
}

/// `sorted` is best first, and stays so.
fn thinned<T>(mut sorted: Vec<T>) -> Vec<T> {
    if sorted.len() > MOST_TO_MODEL {
        let rest = sorted.split_off(MOST_TO_MODEL / 2);
        let stride = rest.len().div_ceil(MOST_TO_MODEL / 2);
        sorted.extend(rest.into_iter().step_by(stride));
    }
    sorted
}

fn most_promising(posterior: &Posterior, best: f64, chosen: &[(usize, Prediction)]) -> Option<usize> {
    let open = (0..posterior.len()).filter(|index| chosen.iter().all(|(taken, _)| taken != index));
    // Single precision lets the seeded order break ties, and not a processor's last bits.
    let scored = open.map(|index| (expected_improvement(posterior.at(index), best).ln() as f32, index));
    scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).map(|(_, index)| index)
}

fn expected_improvement(Prediction { mean, deviation }: Prediction, best: f64) -> f64 {
    let z = (mean - best) / deviation;
    let below = 0.5 * libm::erfc(-z / std::f64::consts::SQRT_2);
    let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
    (deviation * (z * below + density)).max(0.0)
}
