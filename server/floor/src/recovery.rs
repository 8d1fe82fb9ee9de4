//! The smallest safe step after a fault. A retry needs none of its own: its step is simply still to do.

use atelier_api::{Capability, DeviceId, Purpose};

use crate::{
    Call, Event, Floor, Operation, Rack,
    floor::{Health, Silence},
    survey,
    traffic::{Traffic, Trip},
};

const RESET_MS: u64 = 20_000;

/// How many times a sample is made before a person must decide.
const MAKINGS: u32 = 3;

impl Floor {
    /// Resetting a device whose state is unknown. It waits for no rehearsal, pause or stop.
    pub fn reset(&self) -> Option<Event> {
        self.layout.ids().find_map(|device| match &self.health[device.index()] {
            Health::Interrupted(cut) if self.holder(device).is_none() => {
                let reset = self.operation_of(Capability::Reset, Some(device), RESET_MS);
                // It meets the same trouble as the operation that it follows.
                let Operation { run, step, attempt, silence, .. } = **cut;
                let silence = silence.map(|silence| Silence { in_a_row: 0, ..silence });
                Some(Event::Started(Operation { run, step, attempt, silence, ..reset }))
            }
            _ => None,
        })
    }

    /// Sending home an idle robot that was halted in a lane. It waits for no rehearsal either.
    pub fn park(&self) -> Option<Event> {
        let away = |robot: usize| self.robots[robot].path.last().0 != self.robots[robot].dock;
        let mut stranded =
            self.fleet().filter(|&(robot, id)| !self.frozen && away(robot) && self.is_free(id));
        stranded.find_map(|(robot, id)| {
            let path = Traffic::new(self.grid(), &self.robots, &self.obstacles, self.clock).home(robot)?;
            let home = path.last().1;
            let park = self.operation_of(Capability::Park, Some(id), home.0 - self.clock.0);
            Some(Event::Started(Operation { trip: Some(Trip { path, picked: home, dropped: home }), ..park }))
        })
    }

    /// Making lost samples again, or moving a search's readings off a detector that is out of service.
    pub fn revision(&self) -> Option<Event> {
        let job = self.job.as_ref().filter(|_| !self.frozen)?;
        let is_out = |detector| self.layout.detector(detector).is_none_or(|device| self.is_out(device));
        job.racks.iter().find_map(|rack| match job.next_call(rack) {
            None if rack.owes_samples() && rack.makings < MAKINGS => {
                Some(Event::Recomposed { rack: rack.id })
            }
            // A check is about its own detector, so that must be repaired.
            Some(Call::Measure)
                if job.spec.purpose == Purpose::Search
                    && is_out(rack.detector)
                    && !is_out(rack.detector.other())
                    && self
                        .layout
                        .detector(rack.detector.other())
                        .is_some_and(|to| self.can_send(rack, to)) =>
            {
                Some(Event::Redirected { rack: rack.id })
            }
            _ => None,
        })
    }

    /// Whether there is a way from where the rack will next be at rest.
    fn can_send(&self, rack: &Rack, to: DeviceId) -> bool {
        let carry = self.running.iter().find(|operation| operation.row.rack == Some(rack.id));
        carry.and_then(|carry| carry.row.to).or(rack.place).is_none_or(|from| match self.robot(from) {
            Some(_) => self.delivery(from, from, to).is_some(),
            None => from == to || survey::leads(&self.layout, from, to),
        })
    }

    pub fn recovery_is_spent(&self) -> bool {
        self.racks().iter().any(|rack| rack.owes_samples() && rack.makings >= MAKINGS)
    }
}

impl Rack {
    pub(crate) fn owes_samples(&self) -> bool {
        !self.settled && self.vials.iter().any(|vial| vial.written_off.is_some())
    }
}
