//! What a Gaussian process believes about each candidate, given the results.

use std::ops::Range;

use atelier_api::Prediction;
use faer::{Col, Mat, Side};

use super::{
    axis::Axis,
    kernel::{Kernel, Known},
    thinned,
};

/// The kernel's settings are learnt from at most this many results. All of them then shape the beliefs.
const MOST_TO_LEARN_FROM: usize = 100;

pub(super) struct Posterior<'a> {
    axes: &'a [Axis],
    kernel: Kernel,
    /// The axes' points that are candidates.
    candidates: Range<usize>,
    /// Each row is L⁻¹ times a candidate's covariances with the known points, where LLᵀ is theirs.
    explained: Mat<f64>,
    /// The same for points that are assumed to be measured, a column each.
    assumed: Vec<Vec<f64>>,
    means: Vec<f64>,
    /// What is left of each candidate's variance, on the kernel's scale.
    unexplained: Vec<f64>,
    amplitude: f64,
}

impl<'a> Posterior<'a> {
    /// `known` is best first, and comes before the candidates. None if the values are all the same.
    pub fn new(axes: &'a [Axis], mut known: Vec<Known>, candidates: Range<usize>) -> Option<Self> {
        let count = known.len();
        known.iter().find(|other| other.value != known[0].value)?;
        let offset = known.iter().map(|known| known.value).sum::<f64>() / count as f64;
        known.iter_mut().for_each(|known| known.value -= offset);
        let kernel = Kernel::learn(axes, &thinned(known.clone(), MOST_TO_LEARN_FROM));

        let (mut covariance, mut explained) = (Mat::zeros(count, count), Mat::zeros(candidates.len(), count));
        let mut column = vec![0.0; candidates.end];
        for (index, Known { point, readings, .. }) in known.iter().enumerate() {
            kernel.covariances(axes, *point, 0..candidates.end, &mut column);
            column[*point] += kernel.noise(*readings);
            covariance
                .col_as_slice_mut(index)
                .iter_mut()
                .zip(&known)
                .for_each(|(cell, other)| *cell = column[other.point]);
            explained.col_as_slice_mut(index).copy_from_slice(&column[candidates.clone()]);
        }
        let factor = covariance.llt(Side::Lower).ok()?;
        let mut whitened = Col::from_fn(count, |i| known[i].value);
        factor.L().solve_lower_triangular_in_place(whitened.as_mat_mut());
        factor.L().solve_lower_triangular_in_place(explained.as_mut().transpose_mut());

        let (mut means, mut unexplained) =
            (vec![offset; candidates.len()], vec![kernel.variance(); candidates.len()]);
        for (index, weight) in whitened.iter().enumerate() {
            for ((mean, left), part) in
                means.iter_mut().zip(&mut unexplained).zip(explained.col_as_slice(index))
            {
                (*mean, *left) = (*mean + weight * part, *left - part * part);
            }
        }
        let amplitude = whitened.norm_l2() / (count as f64).sqrt();
        Some(Self { axes, kernel, candidates, explained, assumed: vec![], means, unexplained, amplitude })
    }

    pub fn at(&self, index: usize) -> Prediction {
        Prediction {
            mean: self.means[index],
            deviation: self.amplitude * self.unexplained[index].max(1e-12).sqrt(),
        }
    }

    /// Shrinks the variances as measuring this candidate would: one more row of the factor.
    pub fn assume_measured(&mut self, index: usize) {
        let shared = &self.explained * self.explained.row(index).transpose();
        let scale = (self.unexplained[index].max(0.0) + self.kernel.noise(1)).sqrt();
        let mut column = vec![0.0; self.candidates.len()];
        self.kernel.covariances(
            self.axes,
            self.candidates.start + index,
            self.candidates.clone(),
            &mut column,
        );
        for earlier in &self.assumed {
            column.iter_mut().zip(earlier).for_each(|(part, other)| *part -= other * earlier[index]);
        }
        for ((part, shared), left) in column.iter_mut().zip(shared.iter()).zip(&mut self.unexplained) {
            *part = (*part - shared) / scale;
            *left -= *part * *part;
        }
        self.assumed.push(column);
    }
}

#[cfg(test)]
mod tests {
    use atelier_api::{Domain, Value};

    use super::*;

    #[test]
    fn it_interpolates_a_smooth_curve_and_doubts_far_from_it() {
        let domain = Domain::Range { min: 0.0, max: 3.1, step: 0.01, whole: false };
        let xs: Vec<f64> = (0..17).map(|i| f64::from(i) / 16.0).collect();
        let settings: Vec<_> = xs.iter().copied().map(Value::Number).collect();
        let axes = [Axis::new(&domain, settings.iter(), [30, 300, 301].into_iter())];
        let known =
            xs.iter().enumerate().map(|(point, x)| Known { point, value: (4.0 * x).sin(), readings: 1 });
        let mut posterior = Posterior::new(&axes, known.collect(), 17..20).unwrap();
        assert!((posterior.at(0).mean - 1.2f64.sin()).abs() < 0.02);
        let far = posterior.at(2).deviation;
        assert!(far > 10.0 * posterior.at(0).deviation);
        posterior.assume_measured(1);
        assert!(posterior.at(2).deviation < far / 10.0);
    }
}
