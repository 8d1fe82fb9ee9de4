//! A floor and the devices on it, in metres. x runs east and y south, from the north-west corner.

use std::ops::RangeInclusive;

use glam::{Vec2, vec2};

use crate::{Area, Capability, Detector, DeviceId, wire::*};

pub type Metres = [f32; 2];

/// One revision. A goal keeps the one that it began with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// 0 for one that has not been published.
    pub revision: u32,
    pub size: Metres,
    pub models: Vec<DeviceModel>,
    /// A device's id is its place here, from 1.
    pub devices: Vec<Placement>,
    pub walls: Vec<Area>,
    /// Robots keep out of these.
    pub zones: Vec<Area>,
    /// Furniture and the like, which neither robots nor equipment can share.
    pub occupied: Vec<Area>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Placement {
    pub name: String,
    /// Its place in `models`, from 0.
    pub model: usize,
    /// For a robot, where it starts, and waits between jobs.
    pub at: Metres,
    /// At 0 its front faces south.
    pub turn_deg: f32,
    /// Whether robots serve it. If not, it only takes up room. It is false for a robot.
    pub served: bool,
    /// At most one for each robot.
    pub access: Vec<AccessPoint>,
}

/// Where one robot stands to serve a piece of equipment, and what it may do there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AccessPoint {
    pub robot: DeviceId,
    /// From the equipment's middle, with y towards its front. So it moves with the equipment.
    pub offset: Metres,
    pub delivery: bool,
    /// Loading and starting equipment that cannot do so itself.
    pub operation: bool,
    pub pickup: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeviceModel {
    pub name: String,
    pub kind: DeviceKind,
    pub version: u32,
    pub size: Metres,
    /// Its safety envelope: the room that must stay clear at its sides and front.
    #[serde(default)]
    pub clearance_m: f32,
    /// For a robot.
    pub speed_m_s: Option<f32>,
    /// For a robot: how far from its middle it can work.
    pub reach_m: Option<f32>,
    /// The robot models that can serve it. With none, all can.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub served_by: Vec<String>,
    /// With any, the robot that delivers a rack stays this long to load and start it.
    pub loading_seconds: Option<u32>,
    /// What a reset must confirm.
    pub safe_state: String,
    pub offers: Vec<Ability>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    Store,
    Dispenser,
    Balance,
    Reactor,
    Detector,
    Robot,
}

/// One capability, as one model offers it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ability {
    pub capability: Capability,
    pub seconds: u32,
    #[serde(default)]
    pub seconds_per_vial: u32,
    /// What confirms the effect, apart from the device's own word.
    pub readback: String,
    /// The share by which the readback may differ from what was expected.
    pub tolerance: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<Limit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub input: String,
    pub min: f64,
    pub max: f64,
}

impl Layout {
    /// The side of the squares in which robots stop and travel.
    pub const CELL_M: f32 = 0.5;
    pub const FLOOR_M: RangeInclusive<f32> = 2.0..=60.0;
    /// For either side of a wall or an area.
    pub const SIDE_M: RangeInclusive<f32> = 0.05..=100.0;
    /// For a coordinate or an offset.
    pub const PLACE_M: RangeInclusive<f32> = -100.0..=100.0;
    pub const MOST_OBJECTS: usize = 500;
    pub const MOST_ROBOTS: usize = 20;
    pub const NAME_CHARS: usize = 40;

    pub fn ids(&self) -> impl Iterator<Item = DeviceId> + use<> {
        (0..self.devices.len()).map(DeviceId::after)
    }

    pub fn name(&self, device: DeviceId) -> &str {
        self.devices.get(device.index()).map_or("A device", |placed| &placed.name)
    }

    pub fn model(&self, device: DeviceId) -> &DeviceModel {
        &self.models[self.devices[device.index()].model]
    }

    pub fn of_kind(&self, kind: DeviceKind) -> impl Iterator<Item = DeviceId> {
        self.ids().filter(move |&device| self.model(device).kind == kind)
    }

    pub fn is_robot(&self, device: DeviceId) -> bool {
        self.model(device).kind == DeviceKind::Robot
    }

    pub fn equipment(&self) -> impl Iterator<Item = DeviceId> {
        self.ids().filter(|&device| !self.is_robot(device))
    }

    /// The equipment that runs can use.
    pub fn served(&self) -> impl Iterator<Item = DeviceId> {
        self.ids().filter(|device| self.devices[device.index()].served)
    }

    pub fn ability(&self, device: DeviceId, capability: Capability) -> Option<&Ability> {
        self.model(device).offers.iter().find(|ability| ability.capability == capability)
    }

    pub fn offering(&self, capability: Capability) -> impl Iterator<Item = DeviceId> {
        self.served().filter(move |&device| self.ability(device, capability).is_some())
    }

    /// Conclusions name a detector by its letter, so the device must bear it.
    pub fn detector_name(detector: Detector) -> &'static str {
        ["Detector A", "Detector B"][detector as usize]
    }

    pub fn detector(&self, detector: Detector) -> Option<DeviceId> {
        self.offering(Capability::Measure).find(|&device| self.name(device) == Self::detector_name(detector))
    }

    pub fn footprint(&self, device: DeviceId) -> Area {
        let Placement { at, turn_deg, .. } = self.devices[device.index()];
        Area { at, size: self.model(device).size, turn_deg }
    }

    /// The footprint, with its clearance.
    pub fn envelope(&self, device: DeviceId) -> Area {
        let (footprint, clearance) = (self.footprint(device), self.model(device).clearance_m);
        let at = footprint.floor_from_local(vec2(0.0, clearance / 2.0)).into();
        Area { at, size: (Vec2::from(footprint.size) + vec2(2.0, 1.0) * clearance).into(), ..footprint }
    }

    pub fn can_serve(&self, robot: DeviceId, device: DeviceId) -> bool {
        let wanted = &self.model(device).served_by;
        wanted.is_empty() || wanted.contains(&self.model(robot).name)
    }

    pub fn access(&self, device: DeviceId, robot: DeviceId) -> Option<&AccessPoint> {
        self.devices.get(device.index())?.access.iter().find(|point| point.robot == robot)
    }

    pub fn place_of(&self, device: DeviceId, point: &AccessPoint) -> Vec2 {
        self.footprint(device).floor_from_local(point.offset.into())
    }

    /// Whether a rack that is brought to this point can be worked on.
    pub fn receives(&self, device: DeviceId, point: &AccessPoint) -> bool {
        point.delivery && (point.operation || self.model(device).loading_seconds.is_none())
    }
}
