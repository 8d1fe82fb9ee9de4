//! What a finished operation does to its vials, and whether its readback bears that out.

use std::collections::BTreeMap;

use atelier_api::{Capability, Contents, Loss, OperationRow, Progress, Verification};

use super::Edit;
use crate::{Call, Observation, Operation, floor::Health};

const STANDARD_ML: f64 = 1.0;

impl Edit<'_> {
    pub(super) fn finish(&mut self, mut operation: Operation, observations: &[Observation]) {
        let (layout, call) = (self.floor.layout.clone(), self.floor.call(&operation).cloned());
        let OperationRow { capability, device, rack: id, to, .. } = operation.row;
        let tolerance = device
            .and_then(|device| layout.ability(device, capability))
            .map_or(0.0, |ability| ability.tolerance);
        let seen = || operation.vials.iter().copied().zip(observations);
        let doubted: Vec<_> = seen()
            .filter(|(_, seen)| (seen.readback - 1.0).abs() > tolerance)
            .map(|(vial, _)| vial)
            .collect();
        let verdict = if doubted.is_empty() { Verification::Verified } else { Verification::Unverified };
        let effect = match capability {
            Capability::Dispense => Verification::Pending,
            // What the balance doubts is the dispense.
            Capability::Weigh => Verification::Verified,
            // Nothing confirms a person's word.
            Capability::Ask => Verification::Unverified,
            _ => verdict,
        };
        let row =
            OperationRow { ends: self.floor.clock, progress: Progress::Finished, effect, ..operation.row };
        self.record(row);
        let spec = self.floor.job.as_ref().map(|job| job.spec.clone());
        let (Some(spec), Some(call), true) = (spec, call, capability != Capability::Reset) else {
            if let (Capability::Reset, Some(device)) = (capability, device) {
                self.floor.health[device.index()] =
                    if self.floor.frozen { Health::Safe } else { Health::InService };
            }
            return;
        };
        if capability == Capability::Carry {
            return self.change_rack(id, |rack| (rack.place, rack.carrier) = (to, device));
        }

        let (mut readings, mut weighed) = (vec![], vec![]);
        let values: BTreeMap<_, _> = seen().collect();
        operation.row = row;
        let step = operation.step;
        self.change_rack(id, |rack| {
            let loss = if call == Call::Weigh { Loss::ShortDispense } else { Loss::Spoiled };
            for vial in rack.vials.iter_mut() {
                let Some(&value) = values.get(&vial.id) else { continue };
                let is_standard = spec.samples[vial.sample].conditions.is_none();
                match call {
                    Call::Issue if spec.direct.is_some() => {
                        (vial.ml, vial.contents) = (STANDARD_ML, Contents::Standard)
                    }
                    Call::Dispense { ml } => {
                        vial.ml = ((vial.ml + ml) * 1_000.0).round() / 1_000.0;
                        if vial.contents == Contents::Empty {
                            vial.contents = if is_standard { Contents::Standard } else { Contents::Mixture };
                        }
                    }
                    Call::Weigh => vial.grams = value.values.first().copied(),
                    Call::React(_) if !is_standard => vial.contents = Contents::Product,
                    Call::Measure if !doubted.contains(&vial.id) => {
                        readings.push((vial.sample, (rack.detector, value.clone())));
                    }
                    _ => {}
                }
            }
            rack.write_off(loss, |vial| doubted.contains(&vial.id));
            match call {
                Call::Dispense { .. } => rack.unweighed.push(operation),
                Call::Weigh => weighed = std::mem::take(&mut rack.unweighed),
                Call::Shelve => rack.place = None,
                _ => {}
            }
            (rack.step, rack.attempt, rack.hangs) = (rack.step.max(step + 1), 0, 0);
        });
        self.floor.job.iter_mut().for_each(|job| job.readings.extend(readings.drain(..)));
        let dispenser = weighed.last().and_then(|dispense| dispense.row.device);
        weighed
            .into_iter()
            .for_each(|dispense| self.record(OperationRow { effect: verdict, ..dispense.row }));
        if let Some((vial, device)) = doubted.first().zip(dispenser.or(device)) {
            let what = match dispenser {
                Some(_) => format!("Vial {vial} failed the balance's check"),
                None => format!("Vial {vial} was spoiled in {}", layout.name(device)),
            };
            self.report(device, what, "It gives no reading, and its sample is made again.");
        }
    }
}
