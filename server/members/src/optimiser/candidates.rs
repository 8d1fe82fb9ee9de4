//! The untried points that a round chooses among.

use std::collections::BTreeSet;

use atelier_api::{Conditions, Domain, Measured, Results, Space, Value};
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Point, Sampler};

/// A larger table is sampled afresh each round.
const MOST_ROWS: usize = 5_000;

/// For a space that is not listed: how many points are drawn anywhere, and how many around the leaders.
const DRAWN_ANYWHERE: usize = 700;
const DRAWN_NEARBY: usize = 400;
const LEADERS: usize = 3;
const REACHES: [f64; 4] = [0.03, 0.08, 0.15, 0.3];

/// Nothing for a space that is listed. `leaders` is best first.
pub(super) fn draw(space: &Space, leaders: &[&Measured], dice: &mut ChaCha8Rng) -> BTreeSet<Point> {
    if space.rows.is_some() {
        return BTreeSet::new();
    }
    let sampler = Sampler::new(space);
    let mut points = sampler.anywhere(DRAWN_ANYWHERE, dice);
    let nearest = |domain: &Domain, value: &Value| match (domain, value.number()) {
        (Domain::Range { min, step, .. }, Some(number)) => ((number - min) / step).round() as u32,
        (Domain::Levels(levels), _) => levels.partition_point(|level| level < value) as u32,
        _ => 0,
    };
    let centres = leaders.iter().take(LEADERS).map(|leader| {
        let settings = space.parameters.iter().map(|p| (&p.domain, &leader.conditions[&p.label.name]));
        settings.map(|(domain, value)| nearest(domain, value).min(domain.size() - 1)).collect::<Point>()
    });
    let centres: Vec<Point> = centres.collect();
    let tries =
        centres.iter().flat_map(|centre| REACHES.map(|reach| (centre, reach))).cycle().take(DRAWN_NEARBY);
    points.extend(tries.filter_map(|(centre, reach)| sampler.near(centre, reach, dice)));
    points
}

/// In a seeded order, which breaks ties.
pub(super) fn untried<'a>(
    results: &'a Results,
    drawn: &'a BTreeSet<Point>,
    dice: &mut ChaCha8Rng,
) -> Vec<&'a Point> {
    let points = |all: &mut dyn Iterator<Item = &Conditions>| -> BTreeSet<Point> {
        all.filter_map(|conditions| results.space.point_of(conditions)).collect()
    };
    let mut tried =
        points(&mut results.results.iter().map(|known| &known.conditions).chain(&results.pending))
            .into_iter()
            .peekable();
    // Both are sorted.
    let is_new = |point: &&Point| {
        while tried.next_if(|other| other < *point).is_some() {}
        tried.peek() != Some(point)
    };
    let mut untried: Vec<&Point> = results.space.rows.iter().flatten().chain(drawn).filter(is_new).collect();
    let avoid = points(&mut results.avoid.iter());
    if untried.iter().any(|point| !avoid.contains(*point)) {
        untried.retain(|point| !avoid.contains(*point));
    }
    untried.shuffle(dice);
    untried.truncate(MOST_ROWS);
    untried
}
