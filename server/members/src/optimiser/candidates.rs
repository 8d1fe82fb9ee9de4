//! Conditions as points that a model can compare, and the untried ones to choose among.

use std::collections::BTreeSet;

use atelier_api::{Conditions, Domain, Space, Value};
use rand::{RngExt, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::gaussian_process::Features;

/// A larger table is sampled afresh each round.
const MOST_ROWS: usize = 5_000;

/// For ranges: how many points are drawn anywhere, and how many around the best results.
const DRAWN_ANYWHERE: usize = 700;
const DRAWN_NEARBY: usize = 300;
const LEADERS: usize = 3;
const NEARBY_SHARE: f64 = 0.15;

/// For each parameter, the index of a level, or of a settable step in its range.
pub(super) type Point = Vec<u32>;

pub(super) struct Encoding<'a> {
    space: &'a Space,
}

impl<'a> Encoding<'a> {
    pub fn new(space: &'a Space) -> Self {
        Self { space }
    }

    fn domains(&self) -> impl Iterator<Item = &'a Domain> + use<'a> {
        self.space.parameters.iter().map(|parameter| &parameter.domain)
    }

    pub fn point(&self, conditions: &Conditions) -> Point {
        let index = |parameter: &atelier_api::Parameter| match (
            &parameter.domain,
            conditions.get(&parameter.label.name),
        ) {
            (Domain::Range { min, decimals, .. }, Some(Value::Number(value))) => {
                ((value - min) * steps(*decimals)).round() as u32
            }
            (Domain::Levels(levels), Some(value)) => levels.partition_point(|level| level < value) as u32,
            _ => 0,
        };
        self.space.parameters.iter().map(index).collect()
    }

    pub fn conditions(&self, point: &Point) -> Conditions {
        let settings = self.space.parameters.iter().zip(point).map(|(parameter, &index)| {
            let value = match &parameter.domain {
                Domain::Range { min, decimals, .. } => {
                    Value::Number((min * steps(*decimals) + f64::from(index)).round() / steps(*decimals))
                }
                Domain::Levels(levels) => levels[index as usize].clone(),
            };
            (parameter.label.name.clone(), value)
        });
        settings.collect()
    }

    /// Numbers are scaled to run from 0 to 1. Names are only ever the same or different.
    pub fn features(&self, points: &[Point]) -> Features {
        let mut features = Features { count: points.len(), numbers: vec![], names: vec![] };
        for (axis, domain) in self.domains().enumerate() {
            let indices = points.iter().map(|point| point[axis]);
            let scaled: Option<Vec<f64>> = match domain {
                Domain::Range { .. } => {
                    Some(indices.clone().map(|i| f64::from(i) / f64::from(size(domain).max(2) - 1)).collect())
                }
                Domain::Levels(levels) => indices.clone().map(|i| share(levels, i as usize)).collect(),
            };
            match scaled {
                Some(numbers) => features.numbers.push(numbers),
                None => features.names.push(indices.collect()),
            }
        }
        features
    }

    /// Untried points in a seeded order. `tried` is best first.
    pub fn candidates(&self, tried: &[&Point], dice: &mut ChaCha8Rng) -> Vec<Point> {
        let drawn;
        let pool: Vec<&Point> = match &self.space.rows {
            Some(rows) => rows.iter().collect(),
            None => {
                drawn = self.draw(&tried[..tried.len().min(LEADERS)], dice);
                drawn.iter().collect()
            }
        };
        let tried: BTreeSet<&Point> = tried.iter().copied().collect();
        let mut untried: Vec<&Point> = pool.into_iter().filter(|point| !tried.contains(point)).collect();
        untried.shuffle(dice);
        untried.into_iter().take(MOST_ROWS).cloned().collect()
    }

    fn draw(&self, leaders: &[&Point], dice: &mut ChaCha8Rng) -> BTreeSet<Point> {
        let mut points = BTreeSet::new();
        for _ in 0..DRAWN_ANYWHERE {
            points.insert(self.domains().map(|domain| dice.random_range(0..size(domain))).collect());
        }
        for leader in leaders.iter().cycle().take(DRAWN_NEARBY) {
            let near = |(domain, &index): (&Domain, &u32)| {
                let reach = (f64::from(size(domain)) * NEARBY_SHARE).ceil() as u32;
                dice.random_range(index.saturating_sub(reach)..=(index + reach).min(size(domain) - 1))
            };
            points.insert(self.domains().zip(leader.iter()).map(near).collect());
        }
        points
    }
}

/// Settable steps in one unit.
fn steps(decimals: u8) -> f64 {
    10f64.powi(decimals.into())
}

fn size(domain: &Domain) -> u32 {
    match domain {
        Domain::Range { min, max, decimals } => ((max - min) * steps(*decimals)).round() as u32 + 1,
        Domain::Levels(levels) => levels.len() as u32,
    }
}

/// How far a numeric level lies from the lowest to the highest.
fn share(levels: &[Value], index: usize) -> Option<f64> {
    match (levels.first()?, levels.get(index)?, levels.last()?) {
        (Value::Number(low), Value::Number(value), Value::Number(high)) => {
            Some(if high > low { (value - low) / (high - low) } else { 0.0 })
        }
        _ => None,
    }
}
