//! Rows about the lab's floor.

use crate::{
    Action, Activity, Capability, DeviceId, HumanTaskRow, LabTime, Metres, OperationId, RackId, RehearsalId,
    RehearsalRow, Stock, TaskId, VialId, WallTime, wire::*,
};

/// The floor at one instant. Until the next, robots follow their paths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FloorRow {
    pub clock: LabTime,
    /// Nothing is recorded beyond this, so nothing may be drawn beyond it.
    pub horizon: LabTime,
    pub stock: Stock,
    pub used: Stock,
    /// In the layout's order.
    pub devices: Vec<DeviceRow>,
    /// Those out on the floor.
    pub racks: Vec<RackRow>,
    /// Where an aisle is blocked.
    pub obstacles: Vec<Metres>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeviceRow {
    pub id: DeviceId,
    pub activity: Activity,
    pub status: String,
    pub operation: Option<OperationRow>,
    /// A robot's recorded path. It stays at the last point.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<Waypoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waypoint(pub Metres, pub LabTime);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RackRow {
    pub id: RackId,
    /// A bench, or a robot.
    pub place: DeviceId,
    /// The robot that is coming for it, and when that will have picked it up.
    pub pickup: Option<(DeviceId, LabTime)>,
    pub vials: Vec<VialRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VialRow {
    pub id: VialId,
    /// Its sample's place in the run, from 0.
    pub sample: usize,
    pub ml: f64,
    pub contents: Contents,
    /// Its contents' mass, when it was last weighed.
    pub grams: Option<f64>,
    /// Why nothing more is done with it.
    pub written_off: Option<Loss>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Contents {
    Empty,
    Mixture,
    Product,
    Standard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    ShortDispense,
    Spoiled,
    DeviceHung,
    RobotDied,
    Cancelled,
}

impl VialRow {
    /// As in "2 mL of product".
    pub fn words(&self) -> String {
        let contents = match self.contents {
            Contents::Empty => "Empty".into(),
            contents => format!("{} mL of {}", self.ml, format!("{contents:?}").to_lowercase()),
        };
        let loss = self.written_off.map(|loss| match loss {
            Loss::ShortDispense => "it failed the balance's check",
            Loss::Spoiled => "it was spoiled",
            Loss::DeviceHung => "its device hung",
            Loss::RobotDied => "its robot died",
            Loss::Cancelled => "its run was cancelled",
        });
        let mass = self.grams.map(|grams| format!(", weighed at {grams} g")).unwrap_or_default();
        format!("{contents}{mass}{}", loss.map(|why| format!("; written off: {why}")).unwrap_or_default())
    }
}

/// One action. Whether it finished and whether its effect was verified are separate facts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OperationRow {
    pub id: OperationId,
    pub capability: Capability,
    /// Null for a wait, or a person's step.
    pub device: Option<DeviceId>,
    pub rack: Option<RackId>,
    /// Where a rack is carried.
    pub to: Option<DeviceId>,
    pub started: LabTime,
    /// When it ended or, while it runs, is expected to.
    pub ends: LabTime,
    pub progress: Progress,
    pub effect: Verification,
    /// What let it through the gate. Resets and parking need none.
    pub rehearsal: Option<RehearsalId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Running,
    Finished,
    Failed,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verification {
    /// Its readback has yet to be taken.
    Pending,
    Verified,
    Unverified,
}

impl Verification {
    pub fn label(self) -> &'static str {
        match self {
            Self::Pending => "Not verified yet",
            Self::Verified => "Verified",
            Self::Unverified => "Unverified",
        }
    }
}

/// The floor, with all that governs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkcellRow {
    pub floor: FloorRow,
    /// When the floor last changed.
    pub observed: WallTime,
    /// The run on the floor.
    pub run: Option<RunRow>,
    /// The run that a tour follows.
    pub last_run: Option<TaskId>,
    pub human_tasks: Vec<HumanTaskRow>,
    /// How many human tasks there have been.
    pub interruptions: u32,
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunRow {
    pub task: TaskId,
    pub title: String,
    /// What the policy, and anyone whom it asked, said.
    pub policy: String,
}

/// The newest rehearsals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rehearsals(pub Vec<RehearsalRow>);
