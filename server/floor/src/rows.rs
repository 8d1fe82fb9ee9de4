//! The floor in words and rows, for the live map and for films alike.

use std::collections::BTreeMap;

use atelier_api::{Activity, Capability, DeviceId, DeviceRow, FloorRow, OperationId, OperationRow, RackRow};

use crate::{Applied, Floor, Operation, floor::Health};

impl Floor {
    pub fn row(&self) -> FloorRow {
        let heard = self.reporting();
        let carried = |operation: &Operation| Some((operation.row.device?, operation.trip.as_ref()?.picked));
        let racks = self.racks().iter().filter_map(|rack| {
            let pickup =
                self.running.iter().filter(|operation| operation.row.rack == Some(rack.id)).find_map(carried);
            Some(RackRow { id: rack.id, place: rack.place?, pickup, vials: rack.vials.clone() })
        });
        FloorRow {
            clock: self.clock,
            horizon: heard
                .map(|operation| operation.row.ends)
                .fold(self.clock.max(self.rests_at()), Ord::max),
            stock: self.stock(),
            used: self.used,
            devices: self.layout.ids().map(|device| self.device_row(device)).collect(),
            racks: racks.collect(),
            obstacles: self.obstacles.iter().map(|(cell, _)| cell.middle()).collect(),
        }
    }

    fn device_row(&self, id: DeviceId) -> DeviceRow {
        let (operation, path) = (self.holder(id), self.robot(id).map(|robot| &self.robots[robot].path));
        let awaited = self
            .running
            .iter()
            .find(|operation| operation.row.to == Some(id))
            .and_then(|carry| carry.row.rack);
        let safe_state = &self.layout.model(id).safe_state;
        let (activity, status) = match (&self.health[id.index()], operation, awaited) {
            (Health::OutOfService, ..) if self.frozen => {
                (Activity::Failed, format!("Not verified: {safe_state}"))
            }
            (Health::OutOfService, ..) => (Activity::Failed, "Out of service".into()),
            (Health::Safe, ..) => (Activity::Idle, format!("Verified: {safe_state}")),
            (_, Some(operation), _) if operation.silence.is_some() => {
                (Activity::Failed, "Not answering".into())
            }
            (_, Some(operation), _) => (Activity::Working, self.describe(&operation.row)),
            (_, None, Some(rack)) => (Activity::Waiting, format!("Awaits rack {rack}")),
            _ if path.is_some_and(|path| path.last().1 > self.clock) => {
                (Activity::Waiting, "Clearing the lane".into())
            }
            _ => (Activity::Idle, "Idle".into()),
        };
        let path = path.map(|path| path.waypoints()).unwrap_or_default();
        DeviceRow { id, activity, status, operation: operation.map(|operation| operation.row), path }
    }

    /// As in "Weighing rack 3".
    pub fn describe(&self, operation: &OperationRow) -> String {
        let doing = operation.capability.doing();
        match (operation.capability, operation.rack, operation.to) {
            (Capability::Carry, Some(rack), Some(to)) => {
                format!("{doing} rack {rack} to {}", self.layout.name(to))
            }
            (_, Some(rack), _) => format!("{doing} rack {rack}"),
            _ => doing.into(),
        }
    }

    /// Once a stop's resets are over: each device that was not simply idle, and whether it is known to be safe.
    pub fn safe_states(&self) -> Option<Vec<(DeviceId, bool)>> {
        let settled = |device: DeviceId| match self.health[device.index()] {
            Health::InService => None,
            Health::Interrupted(_) => Some(None),
            Health::Safe => Some(Some((device, true))),
            Health::OutOfService => Some(Some((device, false))),
        };
        self.frozen.then(|| self.layout.ids().filter_map(settled).collect())?
    }
}

/// Collects a film's frames: the floor as it stood when the clock left each instant.
#[derive(Default)]
pub struct Reel {
    pub frames: Vec<FloorRow>,
    pub operations: BTreeMap<OperationId, OperationRow>,
}

impl Reel {
    pub fn shoot(&mut self, floor: &Floor, changed: impl IntoIterator<Item = OperationId>) {
        self.frames.pop_if(|last| last.clock == floor.clock);
        self.frames.push(floor.row());
        self.operations.extend(changed.into_iter().filter_map(|id| Some((id, *floor.operation(id)?))));
    }
}

impl crate::Fork {
    pub fn reel(&self) -> Reel {
        let mut reel = Reel::default();
        self.play(|floor, applied: &Applied| reel.shoot(floor, applied.operations.iter().copied()));
        reel
    }
}
