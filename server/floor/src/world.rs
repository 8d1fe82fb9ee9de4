//! How devices behave. The simulator and a rehearsal differ only in the `World` that they give.

use atelier_api::{Capability, Detector, Fault, LabTime, OperationId, VialId};

use crate::{Call, Event, Floor, Observation, Operation, Rack, Status};

/// The share of a failed dispense that arrives.
const SHORT: f64 = 0.6;

/// What the readback of a spoiled vial shows.
const SPOILED: f64 = 0.7;

/// Each answer must depend on its arguments alone, since it may be asked for many times.
pub trait World {
    /// Asked only about a fault that could strike the operation.
    fn strikes(&self, fault: Fault, operation: &Operation) -> bool;

    /// Whether a fault that has struck still holds: at a repeated status read, or at a reset.
    fn persists(&self, fault: Fault, operation: &Operation) -> bool;

    /// An operation's length, as a share of what was expected.
    fn pace(&self, operation: &Operation) -> f64;

    /// Its values are the objective, and then any other measures.
    fn reading(&self, sample: usize, detector: Detector) -> Option<Observation>;
}

impl Floor {
    /// The next thing that the floor hears. None while it is still.
    pub fn next_report(&self, world: &impl World) -> Option<Event> {
        let heard = self.reporting();
        match heard.map(|operation| (ending(operation, world), operation)).min_by_key(|((at, _), _)| *at) {
            Some(((at, trouble), operation)) => Some(Event::Heard {
                operation: operation.row.id,
                at: at.max(self.clock),
                status: trouble.unwrap_or_else(|| Status::Done(self.observe(operation, world))),
            }),
            None => Some(self.rests_at()).filter(|at| *at > self.clock).map(|at| Event::Rested { at }),
        }
    }

    /// The report that an operation has gone just as it should.
    pub fn as_expected(&self, operation: OperationId, at: LabTime) -> Event {
        let vials = self
            .running
            .iter()
            .find(|running| running.row.id == operation)
            .map_or(0, |running| running.vials.len());
        Event::Heard { operation, at, status: Status::Done(vec![Observation::AS_EXPECTED; vials]) }
    }

    /// Whether a report could have come from a device. The gateway takes no other.
    pub fn expects(&self, report: &Event) -> bool {
        let Event::Heard { operation, at, status } = report else {
            return matches!(report, Event::Rested { at } if *at == self.rests_at() && *at > self.clock);
        };
        let Some(operation) = self.running.iter().find(|running| running.row.id == *operation) else {
            return false;
        };
        let capability = operation.row.capability;
        let sound = |seen: &Observation| {
            seen.values.iter().chain([&seen.readback]).all(|value| value.is_finite())
                && (capability != Capability::Measure || !seen.values.is_empty())
        };
        let fits = match status {
            Status::Done(seen) => seen.len() == operation.vials.len() && seen.iter().all(sound),
            Status::Silent => Capability::DIRECT.contains(&capability),
            Status::TimedOut => Capability::DIRECT.contains(&capability) && *at >= operation.timeout(),
            Status::Unsafe => capability == Capability::Reset,
            Status::Blocked | Status::Dead => capability == Capability::Carry,
        };
        fits && *at >= self.clock && !operation.waits_for_a_person()
    }

    fn observe(&self, operation: &Operation, world: &impl World) -> Vec<Observation> {
        let Some(rack) = operation.row.rack.and_then(|rack| self.rack(rack)) else { return vec![] };
        let vials = rack.vials.iter().filter(|vial| operation.vials.contains(&vial.id));
        let observations = vials.map(|vial| match operation.row.capability {
            Capability::Weigh => {
                let arrived = vial.ml - self.shortfall_ml(rack, vial.id, world);
                // The contents are taken to be as dense as water.
                let grams = (arrived * 1_000.0).round() / 1_000.0;
                Observation {
                    readback: if vial.ml > 0.0 { arrived / vial.ml } else { 1.0 },
                    values: vec![grams],
                    stored: None,
                }
            }
            capability @ (Capability::React | Capability::Measure) => {
                let spoiled = victim(operation) == vial.id && world.strikes(Fault::SpoiledSample, operation);
                let reading = || world.reading(vial.sample, rack.detector);
                let read = (capability == Capability::Measure)
                    .then(reading)
                    .flatten()
                    .unwrap_or(Observation::AS_EXPECTED);
                Observation { readback: if spoiled { SPOILED } else { 1.0 }, ..read }
            }
            _ => Observation::AS_EXPECTED,
        });
        observations.collect()
    }

    fn shortfall_ml(&self, rack: &Rack, vial: VialId, world: &impl World) -> f64 {
        let failed = |dispense: &&Operation| {
            victim(dispense) == vial && world.strikes(Fault::FailedDispense, dispense)
        };
        let missing = |dispense| {
            if let Some(Call::Dispense { ml }) = self.call(dispense) { ml * (1.0 - SHORT) } else { 0.0 }
        };
        rack.unweighed.iter().filter(failed).map(missing).sum()
    }
}

/// The one vial that a fault spoils.
fn victim(operation: &Operation) -> VialId {
    let vials = &operation.vials;
    vials[(vials[0].index() + operation.step) % vials.len()]
}

/// When the operation is next heard of, and what is wrong if anything is.
fn ending(operation: &Operation, world: &impl World) -> (LabTime, Option<Status>) {
    let (row, strikes) = (operation.row, |fault| world.strikes(fault, operation));
    let after =
        |share: f64| LabTime(row.started.0 + ((row.ends.0 - row.started.0) as f64 * share).round() as u64);
    match row.capability {
        Capability::Carry if strikes(Fault::DeadRobot) => (after(0.7), Some(Status::Dead)),
        Capability::Carry if strikes(Fault::BlockedAisle) => (after(0.6), Some(Status::Blocked)),
        Capability::Reset if operation.silence.is_some() || world.persists(Fault::HungDevice, operation) => {
            (row.ends, Some(Status::Unsafe))
        }
        capability if !Capability::DIRECT.contains(&capability) => (row.ends, None),
        _ if strikes(Fault::HungDevice) => (operation.timeout(), Some(Status::TimedOut)),
        _ => match operation.silence {
            None => (after(world.pace(operation)), strikes(Fault::LostStatus).then_some(Status::Silent)),
            Some(silence) => {
                (silence.next_read, world.persists(Fault::LostStatus, operation).then_some(Status::Silent))
            }
        },
    }
}
