//! Status reads, and all that cuts an operation short: faults, cancellation and a stop.

use atelier_api::{Capability, LabTime, Loss, OperationId, OperationRow, Progress, Verification};

use super::{Edit, Incident};
use crate::{
    Operation, Status,
    floor::Health,
    traffic::{Path, Robot},
};

const READ_INTERVAL_MS: u64 = 30_000;
const OBSTACLE_MS: u64 = 600_000;
/// A step that can be repeated is, this many times in all, before its vials are written off.
const TRIES: u32 = 3;

/// The step of a rack on a dead robot: past every other.
const STRANDED: usize = u16::MAX as usize;

impl Edit<'_> {
    pub(super) fn hear(&mut self, id: OperationId, status: &Status) {
        let Some(index) = self.floor.running.iter().position(|operation| operation.row.id == id) else {
            return;
        };
        let (clock, layout) = (self.floor.clock, self.floor.layout.clone());
        let OperationRow { device, capability, rack, .. } = self.floor.running[index].row;
        let name = device.map_or("", |device| layout.name(device));
        match (status, device) {
            (Status::Done(observations), _) => {
                let operation = self.floor.running.remove(index);
                self.finish(operation, observations);
            }
            (Status::Silent, Some(device)) => {
                let silence = self.floor.running[index].silence.get_or_insert_default();
                (silence.reads, silence.in_a_row) = (silence.reads + 1, silence.in_a_row + 1);
                silence.next_read = LabTime(clock.0 + READ_INTERVAL_MS);
                let recovery = "Its status is read again. The action is never repeated.";
                self.applied.incident = (silence.reads == 1).then(|| Incident {
                    device,
                    what: format!("{name} did not answer"),
                    recovery,
                });
            }
            (Status::TimedOut, Some(device)) => {
                let repeatable = matches!(capability, Capability::Weigh | Capability::Measure)
                    && rack.and_then(|rack| self.floor.rack(rack)).is_some_and(|rack| rack.hangs + 1 < TRIES);
                let operation = self.cut_short(index, Progress::Failed);
                self.change_rack(rack, |rack| match repeatable {
                    true => rack.hangs += 1,
                    false => rack.write_off(Loss::DeviceHung, |vial| operation.vials.contains(&vial.id)),
                });
                self.floor.health[device.index()] = Health::Interrupted(operation.into());
                let recovery = match repeatable {
                    true => "It is reset, and the step is rehearsed and tried again.",
                    false => {
                        "It is reset. The step cannot safely be repeated, so its samples are made again."
                    }
                };
                self.report(device, format!("{name} hung"), recovery);
            }
            (Status::Unsafe, Some(device)) => {
                self.cut_short(index, Progress::Failed);
                self.floor.health[device.index()] = Health::OutOfService;
                self.report(device, format!("{name} did not confirm a safe state"), "It is out of service.");
            }
            (Status::Blocked, Some(device)) => {
                let ahead: Vec<_> =
                    self.floor.running[index].trip.iter().flat_map(|trip| trip.path.steps()).collect();
                self.halt_fleet(Some(id));
                let in_use = |cell| {
                    self.floor.robots.iter().any(|robot| {
                        robot.dock == cell || robot.path.stops().iter().any(|stop| stop.0 == cell)
                    })
                };
                let obstacle = ahead.iter().map(|[_, to]| to).find(|to| to.1 > clock && !in_use(to.0));
                self.floor.obstacles.extend(obstacle.map(|to| (to.0, LabTime(clock.0 + OBSTACLE_MS))));
                self.report(
                    device,
                    format!("{name} met a blocked aisle"),
                    "The robots stop, and new paths are rehearsed.",
                );
            }
            (Status::Dead, Some(device)) => {
                self.halt_fleet(Some(id));
                self.floor.health[device.index()] = Health::OutOfService;
                let aboard =
                    self.floor.racks().iter().find(|rack| rack.place == Some(device)).map(|rack| rack.id);
                let read = self.floor.job.as_ref().map(|job| job.readings.clone()).unwrap_or_default();
                self.change_rack(aboard, |rack| {
                    rack.write_off(Loss::RobotDied, |vial| !read.contains_key(&vial.sample));
                    rack.step = STRANDED;
                });
                self.report(
                    device,
                    format!("{name} died"),
                    "Other robots go around it, and what it held is made again.",
                );
            }
            (_, None) => {}
        }
        self.give_up_on_unweighed();
    }

    pub(super) fn cut_short(&mut self, index: usize, progress: Progress) -> Operation {
        let (operation, clock) = (self.floor.running.remove(index), self.floor.clock);
        self.record(OperationRow {
            ends: clock,
            progress,
            effect: Verification::Unverified,
            ..operation.row
        });
        let aboard = operation.trip.as_ref().is_some_and(|trip| trip.picked <= clock);
        if operation.row.capability != Capability::Reset {
            self.change_rack(operation.row.rack, |rack| {
                rack.attempt += u32::from(progress == Progress::Failed);
                if aboard {
                    rack.place = operation.row.device;
                }
            });
        }
        operation
    }

    /// Every robot stops at once, since the others' paths relied on this one's.
    pub(super) fn halt_fleet(&mut self, failed: Option<OperationId>) {
        let clock = self.floor.clock;
        self.floor.robots.iter_mut().for_each(|robot| robot.path = robot.path.halted(clock));
        while let Some(index) = self.floor.running.iter().position(|operation| operation.trip.is_some()) {
            let own = Some(self.floor.running[index].row.id) == failed;
            self.cut_short(index, if own { Progress::Failed } else { Progress::Cancelled });
        }
    }

    /// Cancels the operations that `chosen` picks, and leaves their devices to be reset.
    pub(super) fn interrupt(&mut self, chosen: impl Fn(Capability) -> bool) {
        while let Some(index) =
            self.floor.running.iter().position(|operation| chosen(operation.row.capability))
        {
            let operation = self.cut_short(index, Progress::Cancelled);
            if let Some(device) = operation.row.device {
                self.floor.health[device.index()] = Health::Interrupted(operation.into());
            }
        }
    }

    pub(super) fn abandon(&mut self) {
        use Capability::{Ask, Dispense, Measure, React, Wait, Weigh};
        self.interrupt(|capability| matches!(capability, Dispense | Weigh | React | Measure | Wait | Ask));
        self.floor.job.iter_mut().for_each(|job| job.abandoned = true);
        let racks: Vec<_> = self.floor.racks().iter().map(|rack| Some(rack.id)).collect();
        for rack in racks {
            self.change_rack(rack, |rack| {
                rack.settled = true;
                rack.write_off(Loss::Cancelled, |_| true);
            });
        }
        self.give_up_on_unweighed();
    }

    pub(super) fn freeze(&mut self) {
        let floor = &mut *self.floor;
        floor.frozen = true;
        let returning = floor.fleet().filter(|&(robot, id)| {
            floor.robots[robot].path.last().1 > floor.clock && floor.holder(id).is_none()
        });
        let returning: Vec<_> =
            returning.map(|(_, id)| (id, floor.operation_of(Capability::Park, Some(id), 0))).collect();
        for (robot, trip) in returning {
            floor.health[robot.index()] = Health::Interrupted(trip.into());
        }
        self.interrupt(|capability| capability != Capability::Reset);
        self.halt_fleet(None);
        self.give_up_on_unweighed();
    }

    /// Devices go back into service, and robots that stand in the way are wheeled to their docks.
    pub(super) fn repair(&mut self) {
        let floor = &mut *self.floor;
        let dead: Vec<_> = floor.layout.ids().filter(|&device| floor.is_out(device)).collect();
        dead.iter().for_each(|device| floor.health[device.index()] = Health::InService);
        floor.obstacles.clear();
        for Robot { dock, path } in floor.robots.iter_mut().filter(|robot| robot.path.last().0 != robot.dock)
        {
            *path = Path::at(*dock, floor.clock);
        }
        let carried: Vec<_> = floor.racks().iter().map(|rack| floor.by_hand(rack)).collect();
        self.racks().zip(carried).for_each(|(rack, to)| rack.place = to.or(rack.place));
        self.racks().filter(|rack| rack.step == STRANDED).for_each(|rack| rack.place = None);
    }
}
