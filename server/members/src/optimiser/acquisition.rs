//! Which candidates are worth an experiment.

use atelier_api::{Bounds, Prediction};

use super::{axis::Axis, gaussian_process::Posterior};

/// Widens the model's doubt, since one that is fitted to few results is too sure of itself.
const DOUBT: f64 = 1.2;

/// In a first spread, settings that are nearer than this crowd each other.
const CROWDING_GAP: f64 = 0.6;

/// Stretches the better results apart, so that the model spends less on telling poor ones from worse.
pub(super) struct Warp {
    least: f64,
    span: f64,
}

impl Warp {
    pub fn over(merits: impl Iterator<Item = f64>) -> Self {
        let (least, most) =
            merits.fold((f64::MAX, f64::MIN), |ends, merit| (ends.0.min(merit), ends.1.max(merit)));
        Self { least, span: if most > least { most - least } else { 1.0 } }
    }

    pub fn apply(&self, merit: f64) -> f64 {
        ((merit - self.least) / self.span).exp_m1()
    }

    pub fn undo(&self, Prediction { mean, deviation }: Prediction) -> Prediction {
        let share = if mean > 0.0 { mean.ln_1p() } else { mean };
        Prediction {
            mean: self.least + self.span * share,
            deviation: self.span * deviation / (1.0 + mean.max(0.0)),
        }
    }
}

/// By expected improvement on `best`, times each one's chance of keeping to the limits.
pub(super) fn batch(
    mut merit: Posterior,
    chances: &[f64],
    mut open: Vec<usize>,
    mut best: Option<f64>,
    count: usize,
) -> Vec<(usize, Prediction)> {
    // Until something keeps to the limits, anything that does is an improvement.
    let floor = open.iter().map(|&index| merit.at(index).mean).fold(0.0, f64::min);
    let mut chosen = vec![];
    while let Some(index) = first_greatest(&open, |index| {
        chances[index] * expected_improvement(merit.at(index), best.unwrap_or(floor))
    }) {
        let prediction = merit.at(index);
        chosen.push((index, prediction));
        if chosen.len() >= count {
            break;
        }
        // The rest of the batch is chosen as if this one had come out as predicted.
        open.retain(|other| *other != index);
        merit.assume_measured(index);
        best = best.map(|best| if chances[index] > 0.5 { best.max(prediction.mean) } else { best });
    }
    chosen
}

/// Candidates that are each as unlike what came before as can be, setting by setting.
pub(super) fn spread_out(axes: &[Axis], tried: usize, count: usize) -> Vec<usize> {
    let mut crowding = vec![0.0; axes[0].places.len() - tried];
    let mut chosen = vec![];
    let mut fresh: Vec<usize> = (0..tried).collect();
    while chosen.len() < count {
        for (axis, point) in fresh.drain(..).flat_map(|point| axes.iter().map(move |axis| (axis, point))) {
            for (crowd, &place) in crowding.iter_mut().zip(&axis.places[tried..]) {
                *crowd +=
                    (1.0 - axis.gap(place as usize, axis.places[point] as usize) / CROWDING_GAP).max(0.0);
            }
        }
        let open = (0..crowding.len()).filter(|index| !chosen.contains(index)).collect::<Vec<_>>();
        let Some(index) = first_greatest(&open, |index| -crowding[index]) else { break };
        chosen.push(index);
        fresh.push(tried + index);
    }
    chosen
}

/// Scores within a millionth are equal, so that the seeded order breaks ties, and not a processor's last bits.
fn first_greatest(indices: &[usize], score: impl Fn(usize) -> f64) -> Option<usize> {
    let scored = indices.iter().map(|&index| (index, score(index)));
    scored
        .reduce(|best, next| if next.1 > best.1 + 1e-6 * best.1.abs() { next } else { best })
        .map(|best| best.0)
}

fn chance_below(z: f64) -> f64 {
    0.5 * libm::erfc(-z / std::f64::consts::SQRT_2)
}

pub(super) fn chance_within(bounds: Bounds, Prediction { mean, deviation }: Prediction) -> f64 {
    let (low, high) = bounds.span();
    chance_below((mean - low) / deviation) * chance_below((high - mean) / deviation)
}

fn expected_improvement(Prediction { mean, deviation }: Prediction, best: f64) -> f64 {
    let deviation = DOUBT * deviation;
    let z = (mean - best) / deviation;
    let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
    (deviation * (z * chance_below(z) + density)).max(0.0)
}
