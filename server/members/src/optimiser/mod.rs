//! Batch Bayesian optimisation: expected improvement under a Gaussian process, within limits.

mod acquisition;
mod axis;
mod candidates;
mod gaussian_process;
mod kernel;
mod sampling;

use std::collections::BTreeSet;

use acquisition::Warp;
use atelier_api::{Conditions, Measured, Prediction, Proposal, Results, Space, Value};
use axis::Axis;
use gaussian_process::Posterior;
use kernel::Known;
use rand_chacha::ChaCha8Rng;
pub use sampling::{Point, Sampler};

/// With fewer results than this, a model would only fit its own prior.
const FEWEST_TO_MODEL: usize = 4;

/// Solving is cubic, so beyond this many results the model keeps the best and an even spread of the rest.
const MOST_TO_MODEL: usize = 500;

/// Older pending experiments are left out of the model, and are still never proposed.
const MOST_PENDING: usize = 200;

/// Up to `count` untried conditions, all different, and none to avoid unless nothing else is left.
pub fn suggest(results: &Results, count: usize, dice: &mut ChaCha8Rng) -> Vec<Proposal> {
    let Results { objective, space, pending, .. } = results;
    let pending = &pending[pending.len().saturating_sub(MOST_PENDING)..];
    let known = leaders_first(results);
    let drawn = candidates::draw(space, &known, dice);
    let candidates = candidates::untried(results, &drawn, dice);
    let settings: Vec<_> = known.iter().map(|known| &known.conditions).chain(pending).collect();
    let axes = axes(space, &settings, &candidates);
    let proposal = |index: usize, predicted| Proposal {
        conditions: space.conditions_at(candidates[index].as_slice()),
        detector: None,
        predicted,
    };

    let warp = Warp::over(known.iter().map(|known| objective.merit(known.value)));
    let merit_of = |known: &Measured| warp.apply(objective.merit(known.value));
    let Some(mut merit) = posterior(&axes, &known, &|known| Some(merit_of(known))) else {
        return acquisition::spread_out(&axes, settings.len(), count)
            .into_iter()
            .map(|index| proposal(index, None))
            .collect();
    };
    // A posterior's first points are the pending ones, which are never chosen.
    let open = pending.len()..pending.len() + candidates.len();
    (0..open.start).for_each(|index| merit.assume_measured(index));
    let mut chances = vec![1.0; open.end];
    for measure in &objective.others {
        let Some(limit) = &measure.limit else { continue };
        let Some(model) = posterior(&axes, &known, &|known| known.others.get(&measure.name).copied()) else {
            continue;
        };
        open.clone()
            .for_each(|index| chances[index] *= acquisition::chance_within(limit.bounds, model.at(index)));
    }
    let best = known.iter().find(|known| objective.admits(&known.others) && space.allows(&known.conditions));
    let chosen = acquisition::batch(merit, &chances, open.collect(), best.map(|best| merit_of(best)), count);
    let chosen = chosen.into_iter().map(|(index, prediction)| (index - pending.len(), warp.undo(prediction)));
    chosen
        .map(|(index, merit)| {
            proposal(index, Some(Prediction { mean: objective.merit(merit.mean), ..merit }))
        })
        .collect()
}

/// What a planner must beat.
pub fn at_random(results: &Results, count: usize, dice: &mut ChaCha8Rng) -> Vec<Conditions> {
    let drawn = candidates::draw(&results.space, &[], dice);
    candidates::untried(results, &drawn, dice)
        .into_iter()
        .take(count)
        .map(|point| results.space.conditions_at(point))
        .collect()
}

/// For each parameter, what the model predicts along it, with the others held at `centre`.
pub fn effects(results: &Results, centre: &Conditions, steps: u32) -> Option<Vec<Vec<(Value, f64)>>> {
    let (space, known) = (&results.space, leaders_first(results));
    let mut varied: Vec<(usize, Conditions)> = vec![];
    for (axis, parameter) in space.parameters.iter().enumerate() {
        let last = parameter.domain.size() - 1;
        let indices: BTreeSet<u32> = (0..=steps).map(|step| last * step / steps).collect();
        varied.extend(indices.into_iter().map(|index| {
            let mut conditions = centre.clone();
            conditions.insert(parameter.label.name.clone(), parameter.domain.at(index));
            (axis, conditions)
        }));
    }
    let settings: Vec<_> =
        known.iter().map(|known| &known.conditions).chain(varied.iter().map(|at| &at.1)).collect();
    let axes = axes(space, &settings, &[]);
    let model = posterior(&axes, &known, &|known| Some(known.value))?;
    let mut curves = vec![vec![]; axes.len()];
    for (index, (axis, mut conditions)) in varied.into_iter().enumerate() {
        curves[axis].push((conditions.remove(&space.parameters[axis].label.name)?, model.at(index).mean));
    }
    Some(curves)
}

fn leaders_first(Results { objective, results, .. }: &Results) -> Vec<&Measured> {
    let mut known: Vec<_> = results.iter().collect();
    known.sort_by(|a, b| {
        let by_limits = objective.admits(&b.others).cmp(&objective.admits(&a.others));
        by_limits.then(objective.merit(b.value).total_cmp(&objective.merit(a.value)))
    });
    thinned(known, MOST_TO_MODEL)
}

/// `sorted` is best first, and stays so.
fn thinned<T>(mut sorted: Vec<T>, most: usize) -> Vec<T> {
    if sorted.len() > most {
        let rest = sorted.split_off(most / 2);
        let stride = rest.len().div_ceil(most / 2);
        sorted.extend(rest.into_iter().step_by(stride));
    }
    sorted
}

fn axes(space: &Space, settings: &[&Conditions], candidates: &[&Point]) -> Vec<Axis> {
    let axis = |(axis, parameter): (usize, &atelier_api::Parameter)| {
        let values = settings.iter().map(|conditions| &conditions[&parameter.label.name]);
        Axis::new(&parameter.domain, values, candidates.iter().map(|point| point[axis]))
    };
    space.parameters.iter().enumerate().map(axis).collect()
}

/// Over every point of the axes that comes after the known ones.
fn posterior<'a>(
    axes: &'a [Axis],
    known: &[&Measured],
    value: &dyn Fn(&Measured) -> Option<f64>,
) -> Option<Posterior<'a>> {
    let read = |(point, known): (usize, &&Measured)| {
        Some(Known { point, value: value(known)?, readings: known.readings.len().max(1) })
    };
    let read: Vec<Known> = known.iter().enumerate().filter_map(read).collect();
    (read.len() >= FEWEST_TO_MODEL).then(|| Posterior::new(axes, read, known.len()..axes[0].places.len()))?
}
