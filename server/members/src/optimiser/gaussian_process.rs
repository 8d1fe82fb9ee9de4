//! A Gaussian process with a Matérn 5/2 kernel. Its length scale and noise maximise the likelihood.

use atelier_api::Prediction;
use faer::{Col, Mat, Side};

const LENGTH_SCALES: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0];

/// As shares of the signal's variance.
const NOISES: [f64; 3] = [1e-3, 1e-2, 1e-1];

/// Points, one axis at a time, so that distances vectorise.
pub(super) struct Features {
    pub count: usize,
    pub numbers: Vec<Vec<f64>>,
    pub names: Vec<Vec<u32>>,
}

impl Features {
    /// From each of these points to one of `others`. Different names are 1 apart.
    fn distances_to(&self, others: &Features, index: usize) -> Vec<f64> {
        let mut squares = vec![0.0; self.count];
        for (axis, other) in self.numbers.iter().zip(&others.numbers) {
            let other = other[index];
            squares
                .iter_mut()
                .zip(axis)
                .for_each(|(square, value)| *square += (value - other) * (value - other));
        }
        for (axis, other) in self.names.iter().zip(&others.names) {
            let other = other[index];
            squares.iter_mut().zip(axis).for_each(|(square, name)| *square += f64::from(*name != other));
        }
        squares.into_iter().map(f64::sqrt).collect()
    }
}

fn matern(distance: f64, length_scale: f64) -> f64 {
    let r = distance * (5f64.sqrt() / length_scale);
    (1.0 + r + r * r / 3.0) * (-r).exp()
}

pub(super) struct GaussianProcess {
    known: Features,
    offset: f64,
    fit: Fit,
}

struct Fit {
    length_scale: f64,
    noise: f64,
    /// The Cholesky factor L of the correlations.
    lower: Mat<f64>,
    /// L⁻¹ times the centred values.
    whitened: Col<f64>,
    /// The signal's standard deviation.
    amplitude: f64,
    log_likelihood: f64,
}

impl GaussianProcess {
    /// None when the values are all the same, which leaves nothing to model.
    pub fn fit(known: Features, values: &[f64]) -> Option<Self> {
        let count = values.len();
        values.iter().find(|value| **value != values[0])?;
        let offset = values.iter().sum::<f64>() / count as f64;
        let centred = Col::from_fn(count, |i| values[i] - offset);
        let distances: Vec<Vec<f64>> = (0..count).map(|index| known.distances_to(&known, index)).collect();
        let fits = LENGTH_SCALES.into_iter().flat_map(|length_scale| {
            let lower_half =
                |i: usize, j: usize| if i >= j { matern(distances[j][i], length_scale) } else { 0.0 };
            let correlations = Mat::from_fn(count, count, lower_half);
            NOISES.map(|noise| Fit::new(correlations.clone(), length_scale, noise, &centred))
        });
        let fit = fits.flatten().max_by(|a, b| a.log_likelihood.total_cmp(&b.log_likelihood))?;
        Some(Self { known, offset, fit })
    }

    pub fn posterior(&self, candidates: Features) -> Posterior<'_> {
        let mut explained = Mat::zeros(candidates.count, self.known.count);
        for index in 0..self.known.count {
            let distances = candidates.distances_to(&self.known, index);
            let column = explained.col_as_slice_mut(index).iter_mut();
            column
                .zip(distances)
                .for_each(|(cell, distance)| *cell = matern(distance, self.fit.length_scale));
        }
        self.fit.lower.solve_lower_triangular_in_place(explained.as_mut().transpose_mut());
        let mut unexplained = vec![1.0; candidates.count];
        for index in 0..self.known.count {
            unexplained
                .iter_mut()
                .zip(explained.col_as_slice(index))
                .for_each(|(left, part)| *left -= part * part);
        }
        let means = &explained * &self.fit.whitened;
        Posterior { model: self, candidates, explained, assumed: vec![], means, unexplained }
    }
}

impl Fit {
    fn new(mut correlations: Mat<f64>, length_scale: f64, noise: f64, centred: &Col<f64>) -> Option<Self> {
        let count = centred.nrows();
        (0..count).for_each(|i| correlations[(i, i)] += noise);
        let lower = correlations.llt(Side::Lower).ok()?.L().to_owned();
        let mut whitened = centred.clone();
        lower.solve_lower_triangular_in_place(whitened.as_mat_mut());
        // The best amplitude has a closed form, so the likelihood is taken at it.
        let amplitude = whitened.norm_l2() / (count as f64).sqrt();
        let log_likelihood =
            -(count as f64) * amplitude.ln() - (0..count).map(|i| lower[(i, i)].ln()).sum::<f64>();
        log_likelihood.is_finite().then_some(Self {
            length_scale,
            noise,
            lower,
            whitened,
            amplitude,
            log_likelihood,
        })
    }
}

/// What the model believes about each candidate.
pub(super) struct Posterior<'a> {
    model: &'a GaussianProcess,
    candidates: Features,
    /// Each row is L⁻¹ times a candidate's correlations with the known points.
    explained: Mat<f64>,
    /// The same for points that are assumed to be measured, a column each.
    assumed: Vec<Vec<f64>>,
    means: Col<f64>,
    /// The share of each candidate's variance that is left.
    unexplained: Vec<f64>,
}

impl Posterior<'_> {
    pub fn len(&self) -> usize {
        self.candidates.count
    }

    pub fn at(&self, index: usize) -> Prediction {
        Prediction {
            mean: self.model.offset + self.means[index],
            deviation: self.model.fit.amplitude * self.unexplained[index].max(1e-12).sqrt(),
        }
    }

    /// Shrinks the variances as measuring this candidate would: one more row of the factor.
    pub fn assume_measured(&mut self, index: usize) {
        let Fit { length_scale, noise, .. } = self.model.fit;
        let shared = &self.explained * self.explained.row(index).transpose();
        let scale = (self.unexplained[index].max(0.0) + noise).sqrt();
        let distances = self.candidates.distances_to(&self.candidates, index);
        let part = |(other, distance): (usize, f64)| {
            let by_assumed: f64 = self.assumed.iter().map(|column| column[other] * column[index]).sum();
            (matern(distance, length_scale) - shared[other] - by_assumed) / scale
        };
        let column: Vec<f64> = distances.into_iter().enumerate().map(part).collect();
        self.unexplained.iter_mut().zip(&column).for_each(|(left, part)| *left -= part * part);
        self.assumed.push(column);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(points: &[f64]) -> Features {
        Features { count: points.len(), numbers: vec![points.to_vec()], names: vec![] }
    }

    #[test]
    fn it_interpolates_a_smooth_curve_and_doubts_far_from_it() {
        let known: Vec<f64> = (0..9).map(|i| f64::from(i) / 8.0).collect();
        let values: Vec<f64> = known.iter().map(|x| (4.0 * x).sin()).collect();
        let model = GaussianProcess::fit(line(&known), &values).unwrap();
        let mut posterior = model.posterior(line(&[0.3, 3.0, 3.01]));
        assert!((posterior.at(0).mean - 1.2f64.sin()).abs() < 0.02);
        let far = posterior.at(2).deviation;
        assert!(far > 10.0 * posterior.at(0).deviation);
        posterior.assume_measured(1);
        assert!(posterior.at(2).deviation < far / 10.0);
    }
}
