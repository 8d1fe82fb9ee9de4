//! What to start next. Racks go through the steps side by side, and an operation locks its device.
//!
//! A rack waits on the bench of the device that it needs, and holds no lock while it does. So no order
//! of steps can deadlock.

use atelier_api::{
    Blocker, Capability, DeviceId, LabTime, OperationId, OperationRow, Progress, Verification,
};

use crate::{
    Call, Floor, Job, Operation, Rack,
    traffic::{Cell, Delivery, Traffic},
};

/// How many racks are out at once. Each bench has room for them all.
const RACKS_IN_PLAY: usize = 4;

/// What a rehearsal allows a person for a step of theirs.
const PERSON_MS: u64 = 60_000;

impl Floor {
    /// The oldest rack that can go on goes first.
    pub fn next_operation(&self) -> Option<Operation> {
        let job = self.job.as_ref().filter(|_| !self.frozen)?;
        let ready = self.waiting(job).filter_map(|(rack, call)| self.operation_for(job, rack, call));
        ready.chain(self.waiting(job).filter_map(|(rack, call)| self.carriage(job, rack, call))).next()
    }

    pub fn job_is_over(&self) -> bool {
        let finished =
            |job: &Job| job.racks.iter().all(|rack| job.next_call(rack).is_none() && !rack.owes_samples());
        self.running.is_empty() && self.is_still() && self.job.as_ref().is_some_and(finished)
    }

    /// Why an unfinished job with nothing running cannot go on.
    pub fn stall(&self) -> Option<Blocker> {
        let job = self.job.as_ref().filter(|_| self.running.is_empty() && self.is_still())?;
        let (rack, call) = self.waiting(job).next().filter(|_| self.next_operation().is_none())?;
        let name = |device| self.layout.name(device).to_owned();
        Some(match self.suitable(job, rack, call).find(|&device| !self.is_out(device)) {
            None => Blocker::OutOfService { device: self.suitable(job, rack, call).next().map(name)? },
            Some(_) if self.fleet().all(|(_, robot)| self.is_out(robot)) => Blocker::NoRobot,
            Some(device) => Blocker::NoRoute { to: name(device) },
        })
    }

    fn waiting<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = (&'a Rack, &'a Call)> {
        let unfinished = job.racks.iter().filter_map(|rack| Some((rack, job.next_call(rack)?)));
        let in_use = |rack: &Rack| self.running.iter().any(|operation| operation.row.rack == Some(rack.id));
        unfinished.take(RACKS_IN_PLAY).filter(move |(rack, _)| !in_use(rack))
    }

    /// The devices that the spec allows for a step, in service or not.
    fn suitable(&self, job: &Job, rack: &Rack, call: &Call) -> impl Iterator<Item = DeviceId> {
        let capability = call.capability();
        let named = match capability {
            Capability::Measure => self.layout.detector(rack.detector),
            _ => job.spec.direct.filter(|&device| self.layout.ability(device, capability).is_some()),
        };
        self.layout.offering(capability).filter(move |&device| named.is_none_or(|named| named == device))
    }

    fn operation_for(&self, job: &Job, rack: &Rack, call: &Call) -> Option<Operation> {
        let vials: Vec<_> = rack.sound().filter(|vial| call.concerns(vial.sample)).collect();
        let minutes_ms = |minutes: f64| (minutes * 60_000.0).round() as u64;
        let (device, lasts_ms) = match call {
            Call::Wait { minutes } => (None, minutes_ms(*minutes)),
            Call::Ask { .. } => (None, PERSON_MS),
            _ => {
                let is_here = |device| rack.place.is_none_or(|place| place == device);
                let device =
                    self.suitable(job, rack, call).find(|&device| is_here(device) && self.is_free(device))?;
                let ability = self.layout.ability(device, call.capability())?;
                let heating = match call {
                    Call::React(wells) => vials
                        .iter()
                        .filter_map(|vial| wells[vial.sample])
                        .map(|heat| minutes_ms(heat.minutes))
                        .max(),
                    _ => None,
                };
                let seconds = ability.seconds + ability.seconds_per_vial * vials.len() as u32;
                (Some(device), u64::from(seconds) * 1_000 + heating.unwrap_or_default())
            }
        };
        let operation = self.operation_of(call.capability(), device, lasts_ms).on(job, rack);
        Some(Operation { vials: vials.iter().map(|vial| vial.id).collect(), ..operation })
    }

    /// To the suitable device with the shortest queue that a robot can reach.
    fn carriage(&self, job: &Job, rack: &Rack, call: &Call) -> Option<Operation> {
        let place = rack.place?;
        let mut targets: Vec<_> =
            self.suitable(job, rack, call).filter(|&device| !self.is_out(device)).collect();
        let aboard = self.robot(place);
        let loaded = |robot| job.racks.iter().any(|other| other.place == Some(robot));
        let available = |&(index, id): &(usize, DeviceId)| {
            self.is_free(id) && aboard.map_or_else(|| !loaded(id), |own| own == index)
        };
        let free: Vec<_> = self.fleet().filter(available).collect();
        if free.is_empty() || targets.is_empty() || targets.contains(&place) {
            return None;
        }
        targets.sort_by_key(|&device| self.queue_at(job, device));

        let traffic = Traffic::new(self.grid(), &self.robots, &self.obstacles, self.clock);
        let last_carrier = rack.carrier.and_then(|robot| self.robot(robot));
        targets.into_iter().find_map(|to| {
            let offers =
                free.iter().filter_map(|&(index, robot)| Some((index, self.delivery(robot, place, to)?)));
            let (robot, trip) = traffic.cheapest(offers, last_carrier)?;
            let robot = self.fleet().nth(robot).map(|(_, id)| id);
            let mut operation =
                self.operation_of(Capability::Carry, robot, trip.dropped.0 - self.clock.0).on(job, rack);
            (operation.row.to, operation.trip) = (Some(to), Some(trip));
            Some(operation)
        })
    }

    /// None unless the robot's access points allow it.
    pub(crate) fn delivery(&self, robot: DeviceId, from: DeviceId, to: DeviceId) -> Option<Delivery> {
        let layout = &self.layout;
        let cell = |device, point| Cell::at(layout.place_of(device, point).into());
        let pickup = || Some(cell(from, layout.access(from, robot).filter(|point| point.pickup)?));
        Some(Delivery {
            from: if from == robot { None } else { Some(pickup()?) },
            to: cell(to, layout.access(to, robot).filter(|point| layout.receives(to, point))?),
            handling_ms: u64::from(layout.ability(robot, Capability::Carry)?.seconds) * 1_000,
            loading_ms: u64::from(layout.model(to).loading_seconds.unwrap_or(0)) * 1_000,
        })
    }

    /// Where a person puts a rack that is aboard a robot with no access to its next step.
    pub(crate) fn by_hand(&self, rack: &Rack) -> Option<DeviceId> {
        let (job, robot) = (self.job.as_ref()?, rack.place.filter(|&place| self.robot(place).is_some())?);
        let targets: Vec<_> = self.suitable(job, rack, job.next_call(rack)?).collect();
        targets
            .first()
            .copied()
            .filter(|_| targets.iter().all(|&to| self.delivery(robot, robot, to).is_none()))
    }

    /// The racks that are at a device for its sake, or on their way to it.
    fn queue_at(&self, job: &Job, device: DeviceId) -> usize {
        let wants_it = |rack: &&Rack| {
            job.next_call(rack).is_some_and(|call| self.layout.ability(device, call.capability()).is_some())
        };
        let here = job.racks.iter().filter(|rack| rack.place == Some(device)).filter(wants_it).count();
        here + self.running.iter().filter(|operation| operation.row.to == Some(device)).count()
    }

    pub(crate) fn operation_of(
        &self,
        capability: Capability,
        device: Option<DeviceId>,
        lasts_ms: u64,
    ) -> Operation {
        let row = OperationRow {
            id: OperationId::after(self.counts.operations),
            capability,
            device,
            rack: None,
            to: None,
            started: self.clock,
            ends: LabTime(self.clock.0 + lasts_ms),
            progress: Progress::Running,
            effect: Verification::Pending,
            rehearsal: None,
        };
        Operation { row, run: None, step: 0, attempt: 0, vials: vec![], trip: None, silence: None }
    }
}

impl Operation {
    fn on(self, job: &Job, rack: &Rack) -> Self {
        let row = OperationRow { rack: Some(rack.id), ..self.row };
        Self { row, run: Some(job.run), step: rack.step, attempt: rack.attempt, ..self }
    }
}
