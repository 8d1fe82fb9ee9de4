//! How the devices really behave: their faults, their pace and what they read.

use atelier_api::{Detector, Fault, Space, TaskId};
use atelier_floor::{Event, Floor, Observation, Operation, World};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::Truth;

/// The share by which an operation may take more or less than its expected time.
const TIME_SPREAD: f64 = 0.1;

/// However high the fault rate, trying again can succeed.
const LIKELIEST: f64 = 0.9;

/// The chance that a fault strikes one operation, and that it still holds at the next read or at a reset.
/// These are assumptions, not measurements of any instrument.
fn odds(fault: Fault) -> (f64, f64) {
    match fault {
        Fault::HungDevice => (0.015, 0.05),
        Fault::LostStatus => (0.03, 0.3),
        Fault::FailedDispense => (0.06, 0.0),
        Fault::SpoiledSample => (0.03, 0.0),
        Fault::BlockedAisle => (0.02, 0.0),
        Fault::DeadRobot => (0.005, 0.0),
        Fault::LostDecision => (0.3, 0.0),
        Fault::DetectorDrift => (0.0, 0.0),
    }
}

impl Truth {
    /// What the floor hears next.
    pub fn next_report(&self, floor: &Floor, space: &Space) -> Option<Event> {
        floor.next_report(&Devices { truth: self, floor, space })
    }

    pub fn delivers(&self, run: TaskId, attempt: u32) -> bool {
        !self.happens(Fault::LostDecision, odds(Fault::LostDecision).0 * self.fault_rate, || {
            self.dice("delivery", run.0, attempt)
        })
    }

    fn happens(&self, fault: Fault, chance: f64, dice: impl FnOnce() -> ChaCha8Rng) -> bool {
        self.faults.contains(&fault) && dice().random::<f64>() < chance.min(LIKELIEST)
    }
}

struct Devices<'a> {
    truth: &'a Truth,
    floor: &'a Floor,
    space: &'a Space,
}

impl Devices<'_> {
    fn dice(&self, purpose: impl std::fmt::Debug, operation: &Operation) -> ChaCha8Rng {
        let Operation { row, run, step, attempt, .. } = operation;
        let whose = row.rack.map(|rack| rack.0).or(row.device.map(|device| device.0));
        let key = format_args!("{purpose:?}/{:?}/{whose:?}/{step}/{attempt}", row.capability);
        self.truth.dice("operation", run.map_or(0, |run| run.0), key)
    }
}

impl World for Devices<'_> {
    fn strikes(&self, fault: Fault, operation: &Operation) -> bool {
        self.truth.happens(fault, odds(fault).0 * self.truth.fault_rate, || self.dice(fault, operation))
    }

    fn persists(&self, fault: Fault, operation: &Operation) -> bool {
        let reads = operation.silence.map(|silence| silence.reads);
        self.truth.happens(fault, odds(fault).1, || self.dice((fault, reads), operation))
    }

    fn pace(&self, operation: &Operation) -> f64 {
        1.0 + self.dice("pace", operation).random_range(-TIME_SPREAD..TIME_SPREAD)
    }

    /// The noise belongs to the sample, so no fault or procedure changes what it reads.
    fn reading(&self, sample: usize, detector: Detector) -> Option<Observation> {
        let job = self.floor.job.as_ref()?;
        let conditions = job.spec.samples[sample].conditions.as_ref();
        self.truth.measure(
            self.space,
            conditions,
            detector,
            &mut self.truth.dice("reading", job.run.0, sample),
        )
    }
}
