//! Folding the floor's events into its records.

mod effects;
mod setbacks;

use std::{collections::BTreeMap, sync::Arc};

use atelier_api::{
    Capability, Contents, Detector, DeviceId, LabTime, Loss, OperationId, OperationRow, RackId, Stock,
    TaskId, Verification, VialId, VialRow,
};

use crate::{Call, Event, Floor, Job, Operation, Rack, RunSpec};

const VIALS_IN_A_RACK: usize = 3;

/// How many operations from before a job the log keeps.
const EARLIER_OPERATIONS: usize = 120;

#[derive(Debug, Default)]
pub struct Applied {
    /// Those whose rows changed.
    pub operations: Vec<OperationId>,
    pub incident: Option<Incident>,
}

/// Something that went wrong, and what is done about it.
#[derive(Clone, Debug)]
pub struct Incident {
    pub device: DeviceId,
    pub what: String,
    pub recovery: &'static str,
}

impl Floor {
    pub fn apply(&mut self, event: &Event) -> Applied {
        let mut edit = Edit { floor: self, applied: Applied::default() };
        match event {
            Event::Loaded { run, spec } => edit.load(*run, spec),
            Event::Started(operation) => edit.start(operation.clone()),
            Event::Heard { operation, at, status } => {
                edit.advance(*at);
                edit.hear(*operation, status);
            }
            Event::Rested { at } => edit.advance(*at),
            Event::Recomposed { rack } => edit.recompose(*rack),
            Event::Redirected { rack } => {
                edit.change_rack(Some(*rack), |rack| rack.detector = rack.detector.other())
            }
            Event::Reconnected { operation } => {
                let silent = edit.floor.running.iter_mut().filter(|running| running.row.id == *operation);
                silent.flat_map(|running| &mut running.silence).for_each(|silence| silence.in_a_row = 0);
            }
            Event::Restocked(stock) => edit.floor.supplied = edit.floor.supplied.plus(*stock),
            Event::Repaired => edit.repair(),
            Event::Renewed => edit.racks().for_each(|rack| rack.makings = 0),
            Event::Abandoned => edit.abandon(),
            Event::Frozen { at } => {
                edit.advance(*at);
                edit.freeze();
            }
            Event::Unloaded => drop(edit.floor.job.take_if(|_| !edit.floor.frozen)),
        }
        let foreseen = matches!(
            event,
            Event::Loaded { .. } | Event::Started(_) | Event::Heard { .. } | Event::Rested { .. }
        );
        edit.floor.basis.upsets += u32::from(!foreseen);
        edit.applied
    }
}

struct Edit<'a> {
    floor: &'a mut Floor,
    applied: Applied,
}

impl Edit<'_> {
    fn racks(&mut self) -> impl Iterator<Item = &mut Rack> {
        self.floor.job.iter_mut().flat_map(|job| &mut job.racks)
    }

    /// Then skips the steps that none of its sound vials needs.
    fn change_rack(&mut self, id: Option<RackId>, change: impl FnOnce(&mut Rack)) {
        let Some(Job { racks, spec, .. }) = &mut self.floor.job else { return };
        let Some(rack) = racks.iter_mut().find(|rack| Some(rack.id) == id) else { return };
        change(rack);
        let needless = |rack: &Rack, call: &Call| match call {
            Call::Shelve => rack.place.is_none(),
            _ => !rack.sound().any(|vial| call.concerns(vial.sample)),
        };
        while spec.steps.get(rack.step).is_some_and(|call| needless(rack, call)) {
            rack.step += 1;
        }
    }

    fn advance(&mut self, to: LabTime) {
        self.floor.clock = to;
        self.floor.obstacles.retain(|(_, until)| *until > to);
    }

    /// An upset that a rehearsal could not have foreseen.
    fn report(&mut self, device: DeviceId, what: String, recovery: &'static str) {
        self.floor.basis.upsets += 1;
        self.applied.incident = Some(Incident { device, what, recovery });
    }

    fn record(&mut self, row: OperationRow) {
        self.applied.operations.push(row.id);
        match self.floor.log.iter_mut().rev().find(|logged| logged.id == row.id) {
            Some(logged) => *logged = row,
            None => self.floor.log.push_back(row),
        }
    }

    fn load(&mut self, run: TaskId, spec: &Arc<RunSpec>) {
        let floor = &mut *self.floor;
        floor.log.drain(..floor.log.len().saturating_sub(EARLIER_OPERATIONS));
        let first_operation = OperationId::after(floor.counts.operations);
        floor.job = Some(Job {
            run,
            spec: spec.clone(),
            racks: vec![],
            readings: BTreeMap::new(),
            first_operation,
            abandoned: false,
        });
        let on = |detector| {
            (0..spec.samples.len()).filter(|&sample| spec.samples[sample].detector == detector).collect()
        };
        let by_detector: [Vec<usize>; 2] = Detector::BOTH.map(on);
        let mut loads: Vec<_> =
            by_detector.iter().flat_map(|samples| samples.chunks(VIALS_IN_A_RACK).enumerate()).collect();
        // The detectors take turns, so that both have work.
        loads.sort_by_key(|(turn, _)| *turn);
        for (_, samples) in loads {
            self.add_rack(samples, spec.samples[samples[0]].detector, 1);
        }
    }

    fn add_rack(&mut self, samples: &[usize], detector: Detector, makings: u32) {
        let counts = &mut self.floor.counts;
        let vial = |(count, &sample): (usize, &usize)| VialRow {
            id: VialId::after(counts.vials + count),
            sample,
            ml: 0.0,
            contents: Contents::Empty,
            grams: None,
            written_off: None,
        };
        let rack = Rack {
            id: RackId::after(counts.racks),
            place: None,
            vials: samples.iter().enumerate().map(vial).collect(),
            detector,
            step: 0,
            attempt: 0,
            hangs: 0,
            makings,
            settled: false,
            carrier: None,
            unweighed: vec![],
        };
        (counts.racks, counts.vials) = (counts.racks + 1, counts.vials + samples.len());
        self.floor.job.iter_mut().for_each(|job| job.racks.push(rack.clone()));
    }

    fn recompose(&mut self, id: RackId) {
        let Some(rack) = self.floor.rack(id) else { return };
        let lost: Vec<_> =
            rack.vials.iter().filter(|vial| vial.written_off.is_some()).map(|vial| vial.sample).collect();
        self.add_rack(&lost, rack.detector, rack.makings + 1);
        self.change_rack(Some(id), |rack| rack.settled = true);
    }

    fn start(&mut self, operation: Operation) {
        let (floor, OperationRow { capability, device, rack, .. }) = (&mut *self.floor, operation.row);
        floor.counts.operations += 1;
        if let Some((robot, trip)) =
            device.and_then(|device| floor.robot(device)).zip(operation.trip.as_ref())
        {
            floor.robots[robot].path = trip.path.clone();
        }
        let vials = operation.vials.len() as u32;
        let taken = match (capability, floor.call(&operation)) {
            (Capability::Issue, _) => Stock { vials, reagent_ml: 0.0 },
            (Capability::Dispense, Some(Call::Dispense { ml })) => {
                Stock { vials: 0, reagent_ml: ml * f64::from(vials) }
            }
            _ => Stock::default(),
        };
        floor.used = floor.used.plus(taken);
        if capability == Capability::Issue {
            self.change_rack(rack, |rack| rack.place = device);
        }
        self.record(operation.row);
        self.floor.running.push(operation);
    }

    /// A dispense whose vials will never reach the balance stays unverified.
    fn give_up_on_unweighed(&mut self) {
        let frozen = self.floor.frozen;
        let done_with = self.racks().filter(|rack| frozen || rack.sound().next().is_none());
        for dispense in done_with.flat_map(|rack| std::mem::take(&mut rack.unweighed)).collect::<Vec<_>>() {
            self.record(OperationRow { effect: Verification::Unverified, ..dispense.row });
        }
    }
}

impl Floor {
    /// The spec's step that an operation does, or carries a rack to.
    pub fn call(&self, operation: &Operation) -> Option<&Call> {
        let job = self.job.as_ref().filter(|job| Some(job.run) == operation.run)?;
        operation.row.rack.and(job.spec.steps.get(operation.step))
    }
}

impl Rack {
    fn write_off(&mut self, loss: Loss, chosen: impl Fn(&VialRow) -> bool) {
        let lost = self.vials.iter_mut().filter(|vial| vial.written_off.is_none() && chosen(vial));
        lost.for_each(|vial| vial.written_off = Some(loss));
    }
}
