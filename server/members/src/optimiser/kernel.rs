//! How alike two points are, and learning that from the results.
//!
//! Each axis has a Matérn 5/2 correlation. The kernel is their product, for interactions, plus their
//! weighted sum, for effects that hold whatever the other settings are.

use std::ops::Range;

use faer::{
    Col, Mat, Side,
    linalg::solvers::{DenseSolveCore, Solve},
};

use super::axis::Axis;

/// Steps of the search for the most probable settings.
const STEPS: usize = 10;

/// Each prior's median, and the deviation of its logarithm. The weights' median is shared among the axes.
const NUMBERS_RATE: (f64, f64) = (3.0, 0.5);
const NAMES_RATE: (f64, f64) = (0.8, 0.5);
const WEIGHTS: (f64, f64) = (2.0, 1.0);
const NOISE: (f64, f64) = (0.02, 1.5);

/// The variance of a level that all points share, so that a cluster of good results does not set the mean.
const LEVEL: f64 = 0.2;

/// Keeps the covariance invertible when the results have no noise.
const JITTER: f64 = 1e-6;

pub(super) struct Kernel {
    /// For each axis, the inverse of its length scale.
    rates: Vec<f64>,
    /// For each axis, the variance of its own effect, as a share of the product's.
    weights: Vec<f64>,
    /// The variance of one reading, on the same scale.
    noise: f64,
}

/// One result to learn from.
#[derive(Clone, Copy)]
pub(super) struct Known {
    /// Its place among each axis's points.
    pub point: usize,
    pub value: f64,
    pub readings: usize,
}

fn matern(r: f64) -> f64 {
    (1.0 + r + r * r / 3.0) * (-r).exp().max(1e-30)
}

impl Kernel {
    pub fn variance(&self) -> f64 {
        1.0 + self.weights.iter().sum::<f64>() + LEVEL
    }

    pub fn noise(&self, readings: usize) -> f64 {
        self.noise / readings as f64 + JITTER
    }

    /// Between one point and each of some others. Each value's correlation is worked out once.
    pub fn covariances(&self, axes: &[Axis], point: usize, others: Range<usize>, out: &mut [f64]) {
        let mut sums = vec![LEVEL; out.len()];
        out.fill(1.0);
        for ((axis, rate), weight) in axes.iter().zip(&self.rates).zip(&self.weights) {
            let own = axis.places[point] as usize;
            let alike: Vec<f64> = (0..axis.values).map(|other| matern(rate * axis.gap(own, other))).collect();
            for ((product, sum), &place) in out.iter_mut().zip(&mut sums).zip(&axis.places[others.clone()]) {
                *product *= alike[place as usize];
                *sum += weight * alike[place as usize];
            }
        }
        out.iter_mut().zip(sums).for_each(|(product, sum)| *product += sum);
    }

    /// The settings that are most probable under log-normal priors, by resilient gradient ascent.
    pub fn learn(axes: &[Axis], known: &[Known]) -> Self {
        // With more axes, each is expected to matter less.
        let crowding = (axes.len() as f64 / 4.0).max(1.0).sqrt();
        let rates =
            axes.iter().map(|axis| (if axis.is_numeric() { NUMBERS_RATE } else { NAMES_RATE }, crowding));
        let priors = rates.chain(axes.iter().map(|_| (WEIGHTS, axes.len() as f64))).chain([(NOISE, 1.0)]);
        let priors: Vec<(f64, f64)> =
            priors.map(|((median, spread), share)| ((median / share).ln(), spread)).collect();

        let mut logs: Vec<f64> = priors.iter().map(|prior| prior.0).collect();
        let mut strides: Vec<(f64, f64)> = priors.iter().map(|prior| (0.4 * prior.1, 0.0)).collect();
        let pairs: Vec<Pairs> = axes.iter().map(|axis| Pairs::new(axis, known)).collect();
        for _ in 0..STEPS {
            let Some(slopes) = Self::from_logs(&logs).slopes(&pairs, known) else { break };
            for (((log, (stride, last)), (centre, spread)), slope) in
                logs.iter_mut().zip(&mut strides).zip(&priors).zip(slopes)
            {
                let slope = slope - (*log - centre) / (spread * spread);
                *stride *= if slope * *last < 0.0 { 0.5 } else { 1.1 };
                // A slope that is only rounding must not choose a direction.
                *log += *stride * (slope * 1e3).clamp(-1.0, 1.0);
                *last = slope;
            }
        }
        Self::from_logs(&logs)
    }

    fn from_logs(logs: &[f64]) -> Self {
        let (axes, values) = (logs.len() / 2, logs.iter().map(|log| log.exp()).collect::<Vec<_>>());
        Self { rates: values[..axes].into(), weights: values[axes..2 * axes].into(), noise: values[2 * axes] }
    }

    /// Of the log likelihood, by each logarithm. The amplitude has a closed form, so it is taken at its best.
    fn slopes(&self, pairs: &[Pairs], known: &[Known]) -> Option<Vec<f64>> {
        let count = known.len();
        let lower = || (0..count).flat_map(|j| (j + 1..count).map(move |i| (i, j)));
        let alike: Vec<Vec<f64>> = pairs
            .iter()
            .zip(&self.rates)
            .map(|(pairs, rate)| pairs.gaps.iter().map(|gap| matern(rate * gap)).collect())
            .collect();
        let size = count * (count - 1) / 2;
        let (mut products, mut sums) = (vec![1.0; size], vec![LEVEL; size]);
        for ((pairs, alike), weight) in pairs.iter().zip(&alike).zip(&self.weights) {
            for ((product, sum), &gap) in products.iter_mut().zip(&mut sums).zip(&pairs.places) {
                *product *= alike[gap as usize];
                *sum += weight * alike[gap as usize];
            }
        }
        let mut covariance = Mat::zeros(count, count);
        lower()
            .zip(products.iter().zip(&sums))
            .for_each(|(at, (product, sum))| covariance[at] = product + sum);
        (0..count).for_each(|i| covariance[(i, i)] = self.variance() + self.noise(known[i].readings));

        let factor = covariance.llt(Side::Lower).ok()?;
        let values = Col::from_fn(count, |i| known[i].value);
        let (solved, inverse) = (factor.solve(&values), factor.inverse());
        let scale = count as f64 / (values.transpose() * &solved);
        let pull = |(i, j): (usize, usize)| scale * solved[i] * solved[j] - inverse[(i, j)];
        let mut pulls = Vec::with_capacity(size);
        lower().for_each(|at| pulls.push(pull(at)));
        let diagonal: f64 = (0..count).map(|i| pull((i, i)) / 2.0).sum();

        let (mut by_rate, mut by_weight) = (vec![], vec![]);
        for (((pairs, alike), rate), weight) in pairs.iter().zip(&alike).zip(&self.rates).zip(&self.weights) {
            let mut totals = vec![(0.0, 0.0); alike.len()];
            for ((pull, product), &gap) in pulls.iter().zip(&products).zip(&pairs.places) {
                totals[gap as usize].0 += pull * product;
                totals[gap as usize].1 += pull;
            }
            let each = || totals.iter().zip(alike).zip(&pairs.gaps);
            let steepness = |r: f64| -r * r * (1.0 + r) / (3.0 + 3.0 * r + r * r);
            by_rate.push(
                each()
                    .map(|((total, alike), gap)| steepness(rate * gap) * (total.0 + weight * alike * total.1))
                    .sum(),
            );
            by_weight
                .push(weight * (diagonal + each().map(|((total, alike), _)| total.1 * alike).sum::<f64>()));
        }
        let by_noise = (0..count).map(|i| pull((i, i)) / 2.0 * self.noise / known[i].readings as f64).sum();
        Some([by_rate, by_weight, vec![by_noise]].concat())
            .filter(|slopes| slopes.iter().all(|slope| slope.is_finite()))
    }
}

/// The gaps that occur between known points on one axis, and which of them each pair has.
struct Pairs {
    gaps: Vec<f64>,
    places: Vec<u32>,
}

impl Pairs {
    fn new(axis: &Axis, known: &[Known]) -> Self {
        let mut values: Vec<u32> = known.iter().map(|known| axis.places[known.point]).collect();
        let of_point = values.clone();
        values.sort_unstable();
        values.dedup();
        let local: Vec<usize> =
            of_point.iter().map(|place| values.partition_point(|other| other < place)).collect();
        let rows = values.iter().enumerate().map(|(row, &a)| values[..=row].iter().map(move |&b| (a, b)));
        let place = |a: usize, b: usize| (a.max(b) * (a.max(b) + 1) / 2 + a.min(b)) as u32;
        let pairs =
            local.iter().enumerate().flat_map(|(j, &a)| local[j + 1..].iter().map(move |&b| place(a, b)));
        Self {
            gaps: rows.flatten().map(|(a, b)| axis.gap(a as usize, b as usize)).collect(),
            places: pairs.collect(),
        }
    }
}
