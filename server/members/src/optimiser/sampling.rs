//! Drawing points that meet the constraints, without listing the space.

use std::collections::BTreeSet;

use atelier_api::{Domain, Space};
use rand::{RngExt, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

/// For each parameter, an index into its values.
pub type Point = Vec<u32>;

/// The first and last index that each parameter may still take.
type Window = Vec<(u32, u32)>;

/// How many dead ends a draw may meet for each point that is wanted.
const PATIENCE: usize = 8;

/// Passes over the constraints after each choice. More would seldom narrow anything.
const PASSES: usize = 4;

pub struct Sampler<'a> {
    space: &'a Space,
    sums: Vec<Sum>,
}

struct Sum {
    terms: Vec<(usize, f64)>,
    low: f64,
    high: f64,
    is_equation: bool,
}

impl<'a> Sampler<'a> {
    pub fn new(space: &'a Space) -> Self {
        let sum = |constraint: &atelier_api::Constraint| {
            let weights =
                space.parameters.iter().map(|parameter| constraint.weights.get(&parameter.label.name));
            let terms = weights.enumerate().filter_map(|(axis, weight)| Some((axis, *weight?))).collect();
            let ((low, high), bounds) = (constraint.bounds.span(), constraint.bounds);
            Sum { terms, low, high, is_equation: bounds.at_least == bounds.at_most }
        };
        Self { space, sums: space.constraints.iter().map(sum).collect() }
    }

    /// Up to `count` different points, from anywhere.
    pub fn anywhere(&self, count: usize, dice: &mut ChaCha8Rng) -> BTreeSet<Point> {
        let whole = self.whole();
        (0..count * PATIENCE).filter_map(|_| self.draw(whole.clone(), dice)).take(count).collect()
    }

    /// A number strays by up to `reach`, as a share of its range. A name changes with that chance.
    pub fn near(&self, centre: &[u32], reach: f64, dice: &mut ChaCha8Rng) -> Option<Point> {
        let around = |(axis, (_, last)): (usize, (u32, u32))| {
            let steps = match self.domain(axis) {
                Domain::Levels(levels) if levels[last as usize].number().is_none() => {
                    last * u32::from(dice.random_bool(reach))
                }
                _ => (f64::from(last) * reach).ceil() as u32,
            };
            (centre[axis].saturating_sub(steps), (centre[axis] + steps).min(last))
        };
        self.draw(self.whole().into_iter().enumerate().map(around).collect(), dice)
    }

    /// Every point, sorted, unless there are more than `most` or finding out would take long.
    pub fn all(&self, most: usize) -> Option<Vec<Point>> {
        let (mut points, mut open) = (vec![], vec![self.whole()]);
        for _ in 0..most * 20 {
            let Some(mut window) = open.pop() else { return Some(points) };
            if self.narrow(&mut window).is_none() {
                continue;
            }
            match window.iter().position(|(first, last)| first < last) {
                None if points.len() == most => break,
                None => points.push(window.iter().map(|ends| ends.0).collect()),
                Some(axis) => {
                    let (mut upper, middle) = (window.clone(), window[axis].0.midpoint(window[axis].1));
                    (window[axis].1, upper[axis].0) = (middle, middle + 1);
                    open.extend([upper, window]);
                }
            }
        }
        None
    }

    fn domain(&self, axis: usize) -> &Domain {
        &self.space.parameters[axis].domain
    }

    fn whole(&self) -> Window {
        self.space.parameters.iter().map(|parameter| (0, parameter.domain.size() - 1)).collect()
    }

    fn number(&self, axis: usize, index: u32) -> f64 {
        match self.domain(axis) {
            Domain::Range { min, step, .. } => min + step * f64::from(index),
            Domain::Levels(levels) => levels[index as usize].number().unwrap_or(f64::NAN),
        }
    }

    /// Sets the parameters one at a time, each within what the others still allow.
    fn draw(&self, mut window: Window, dice: &mut ChaCha8Rng) -> Option<Point> {
        let mut order: Vec<usize> = (0..window.len()).collect();
        if !self.sums.is_empty() {
            order.shuffle(dice);
        }
        // The finest come last, since they can make up whatever an equation still lacks.
        order.sort_by_key(|&axis| (window[axis].1 - window[axis].0 + 1).ilog(4));
        for axis in order {
            self.narrow(&mut window)?;
            let (first, last) = window[axis];
            let index = first + (f64::from(last - first + 1) * self.share(axis, &window, dice)) as u32;
            window[axis] = (index.min(last), index.min(last));
        }
        self.narrow(&mut window)?;
        Some(window.into_iter().map(|ends| ends.0).collect())
    }

    /// Even, but for a part of a mixture: an even share for the first would leave little for the rest.
    fn share(&self, axis: usize, window: &Window, dice: &mut ChaCha8Rng) -> f64 {
        let mixtures = self.sums.iter().filter(|sum| {
            sum.is_equation
                && sum.terms.iter().all(|term| term.1 > 0.0)
                && sum.terms.iter().any(|term| term.0 == axis)
        });
        let is_open = |term: &&(usize, f64)| term.0 != axis && window[term.0].0 < window[term.0].1;
        let even: f64 = dice.random();
        match mixtures.map(|sum| sum.terms.iter().filter(is_open).count()).max() {
            Some(rest @ 2..) => 1.0 - even.powf(1.0 / rest as f64),
            _ => even,
        }
    }

    /// Drops the values with which no choice of the others could meet a constraint. None if that is all.
    fn narrow(&self, window: &mut Window) -> Option<()> {
        for _ in 0..PASSES {
            let mut changed = false;
            for Sum { terms, low, high, .. } in &self.sums {
                let extent = |window: &Window, (axis, weight): (usize, f64)| {
                    let [a, b] =
                        [window[axis].0, window[axis].1].map(|index| weight * self.number(axis, index));
                    (a.min(b), a.max(b))
                };
                let extents = terms.iter().map(|&term| extent(window, term));
                let (least, most) = extents.fold((0.0, 0.0), |sum, term| (sum.0 + term.0, sum.1 + term.1));
                (least <= *high && most >= *low).then_some(())?;
                for &(axis, weight) in terms {
                    let own = extent(window, (axis, weight));
                    let [a, b] = [low - (most - own.1), high - (least - own.0)].map(|bound| bound / weight);
                    let (first, end) = (self.count_below(axis, a.min(b)), self.count_below(axis, a.max(b)));
                    let narrowed = (window[axis].0.max(first), window[axis].1.min(end.checked_sub(1)?));
                    (narrowed.0 <= narrowed.1).then_some(())?;
                    changed |= std::mem::replace(&mut window[axis], narrowed) != narrowed;
                }
            }
            if !changed {
                break;
            }
        }
        Some(())
    }

    fn count_below(&self, axis: usize, bound: f64) -> u32 {
        match self.domain(axis) {
            Domain::Range { min, step, .. } => ((bound - min) / step).ceil() as u32,
            Domain::Levels(levels) => levels.partition_point(|level| level.number() < Some(bound)) as u32,
        }
    }
}
