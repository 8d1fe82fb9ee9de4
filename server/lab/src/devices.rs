//! How long operations take, and what they report.

use atelier_api::LabTime;
use atelier_kernel::{Capability, Completion, Goal, Operation};
use rand::RngExt;

use crate::Truth;

/// The share by which an operation may take more or less than its nominal time.
const TIME_SPREAD: f64 = 0.1;

/// These are assumptions, not measurements of any instrument.
pub(crate) fn nominal_seconds(capability: Capability) -> u64 {
    match capability {
        Capability::Dispense => 60,
        Capability::React => 300,
        Capability::Measure(_) => 180,
    }
}

/// The running operation that finishes first.
pub fn next_completion(goal: &Goal, truth: &Truth) -> Option<Completion> {
    let space = &goal.charter().campaign.as_ref()?.space;
    let (at, operation) =
        goal.operations().map(|op| (finishes_at(&op, truth), op)).min_by_key(|(at, _)| *at)?;
    let Operation { run, step, sample, .. } = operation;
    let value = match operation.device.offers() {
        Capability::Measure(detector) => Some(truth.measure(
            space,
            sample.conditions.as_ref(),
            detector,
            &mut truth.dice("reading", run.0, step),
        )?),
        _ => None,
    };
    Some(Completion { run, step, at, value })
}

fn finishes_at(operation: &Operation, truth: &Truth) -> LabTime {
    let nominal = nominal_seconds(operation.device.offers()) as f64;
    let spread =
        truth.dice("duration", operation.run.0, operation.step).random_range(-TIME_SPREAD..TIME_SPREAD);
    LabTime(operation.started.0 + (nominal * (1.0 + spread)).round() as u64)
}
