//! A floor and the devices on it, in metres. x runs east and y south, from the north-west corner.

use crate::{Capability, Detector, DeviceId, wire::*};

pub type Metres = [f32; 2];

/// One revision. A goal keeps the one that it began with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Layout {
    pub revision: u32,
    pub size: Metres,
    pub models: Vec<DeviceModel>,
    /// A device's id is its place here, from 1.
    pub devices: Vec<Placement>,
    pub walls: Vec<Area>,
    /// Robots keep out of these.
    pub zones: Vec<Area>,
}

/// A rectangle, turned clockwise about its middle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Area {
    pub at: Metres,
    pub size: Metres,
    pub turn_deg: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Placement {
    pub name: String,
    /// Its place in `models`, from 0.
    pub model: usize,
    /// For a robot, its dock.
    pub at: Metres,
    /// At 0 its front faces south.
    pub turn_deg: f32,
    /// Where a robot stands to serve it. A robot has none.
    pub access: Option<Metres>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeviceModel {
    pub kind: DeviceKind,
    pub version: u32,
    pub size: Metres,
    /// For a robot.
    pub speed_m_s: Option<f32>,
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
pub struct Ability {
    pub capability: Capability,
    pub seconds: u32,
    pub seconds_per_vial: u32,
    pub limits: Vec<Limit>,
    /// What confirms the effect, apart from the device's own word.
    pub readback: String,
    /// The share by which the readback may differ from what was expected.
    pub tolerance: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    pub input: String,
    pub min: f64,
    pub max: f64,
}

impl Layout {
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

    pub fn ability(&self, device: DeviceId, capability: Capability) -> Option<&Ability> {
        self.model(device).offers.iter().find(|ability| ability.capability == capability)
    }

    pub fn offering(&self, capability: Capability) -> impl Iterator<Item = DeviceId> {
        self.ids().filter(move |&device| self.ability(device, capability).is_some())
    }

    /// Detector A is the layout's first, and B its second.
    pub fn detector(&self, detector: Detector) -> Option<DeviceId> {
        self.of_kind(DeviceKind::Detector).nth(detector as usize)
    }

    pub fn footprint(&self, device: DeviceId) -> Area {
        let Placement { at, turn_deg, .. } = self.devices[device.index()];
        Area { at, size: self.model(device).size, turn_deg }
    }
}
