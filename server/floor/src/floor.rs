//! The floor's records. Only `apply` changes them.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, OnceLock},
};

use atelier_api::{
    Capability, Detector, DeviceId, DeviceKind, Digest, LabTime, Layout, OperationId, OperationRow, RackId,
    Stock, TaskId, VialId, VialRow,
};
use serde::{Deserialize, Serialize};

use crate::{
    Call, RunSpec,
    traffic::{Cell, Grid, Path, Robot, Trip},
};

/// How many status reads in a row may fail before a person is asked.
pub const STATUS_READS: u32 = 5;

/// An operation times out after this many times its expected length.
const PATIENCE: u64 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Floor {
    pub layout: Arc<Layout>,
    #[serde(skip)]
    grid: Arc<OnceLock<Grid>>,
    pub basis: Basis,
    pub clock: LabTime,
    pub(crate) supplied: Stock,
    pub used: Stock,
    /// In the layout's order.
    pub(crate) health: Vec<Health>,
    /// In the order of the layout's robots.
    pub(crate) robots: Vec<Robot>,
    pub(crate) obstacles: Vec<(Cell, LabTime)>,
    pub job: Option<Job>,
    pub running: Vec<Operation>,
    /// The job's operations, and some before them.
    pub log: VecDeque<OperationRow>,
    pub(crate) counts: Counts,
    /// After a stop, nothing starts but resets.
    pub frozen: bool,
}

/// What a rehearsal takes for granted. If it differs, the rehearsal is stale.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// Of the layout, with its device models.
    pub layout: Digest,
    /// Counts what no rehearsal foresees: faults, repairs, new stock and other runs.
    pub upsets: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub operations: usize,
    pub racks: usize,
    pub vials: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Health {
    InService,
    /// This operation was cut short, so the device's state is unknown.
    Interrupted(Box<Operation>),
    /// A reset after a stop was confirmed.
    Safe,
    OutOfService,
}

/// The run on the floor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub run: TaskId,
    pub spec: Arc<RunSpec>,
    pub racks: Vec<Rack>,
    /// By sample. Only a verified measurement is ever here.
    pub readings: BTreeMap<usize, (Detector, crate::Observation)>,
    pub first_operation: OperationId,
    pub abandoned: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rack {
    pub id: RackId,
    /// None before it is put out, and once it is shelved.
    pub place: Option<DeviceId>,
    pub vials: Vec<VialRow>,
    pub detector: Detector,
    /// The next of the spec's steps.
    pub step: usize,
    /// Counts the operations for this step that failed.
    pub(crate) attempt: u32,
    /// Timeouts in a row.
    pub(crate) hangs: u32,
    /// How many times its samples have been made, with this one.
    pub(crate) makings: u32,
    /// Whether its lost samples have been made again, or never will be.
    pub(crate) settled: bool,
    pub(crate) carrier: Option<DeviceId>,
    /// Dispenses that wait for the balance.
    pub(crate) unweighed: Vec<Operation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    #[serde(flatten)]
    pub row: OperationRow,
    pub run: Option<TaskId>,
    pub step: usize,
    pub attempt: u32,
    /// Those that it works on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vials: Vec<VialId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trip: Option<Trip>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silence: Option<Silence>,
}

/// Status reads that have failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Silence {
    pub reads: u32,
    /// Since a person last saw to the connection.
    pub in_a_row: u32,
    pub next_read: LabTime,
}

impl Floor {
    pub fn new(layout: Arc<Layout>, digest: Digest, stock: Stock) -> Self {
        let docks = layout.of_kind(DeviceKind::Robot).map(|robot| Cell::at(layout.devices[robot.index()].at));
        Self {
            robots: docks.map(|dock| Robot { dock, path: Path::at(dock, LabTime(0)) }).collect(),
            health: vec![Health::InService; layout.devices.len()],
            layout,
            grid: Arc::default(),
            basis: Basis { layout: digest, upsets: 0 },
            clock: LabTime(0),
            supplied: stock,
            used: Stock::default(),
            obstacles: vec![],
            job: None,
            running: vec![],
            log: VecDeque::new(),
            counts: Counts::default(),
            frozen: false,
        }
    }

    pub fn stock(&self) -> Stock {
        self.supplied.minus(self.used)
    }

    /// Whether the clock has nothing to advance to.
    pub fn is_still(&self) -> bool {
        self.running.iter().all(Operation::waits_for_a_person) && self.rests_at() <= self.clock
    }

    /// Whether a repair would change anything.
    pub fn is_damaged(&self) -> bool {
        self.health.contains(&Health::OutOfService)
    }

    pub fn operation(&self, id: OperationId) -> Option<&OperationRow> {
        self.log.get(id.0.checked_sub(self.log.front()?.id.0)? as usize)
    }

    pub fn job_of(&self, run: TaskId) -> Option<&Job> {
        self.job.as_ref().filter(|job| job.run == run)
    }

    /// Until then, no operation is expected to end.
    pub fn quiet_until(&self) -> LabTime {
        let heard = self.reporting();
        heard.map(|operation| operation.row.ends).min().unwrap_or(self.rests_at()).max(self.clock)
    }

    /// The operations that the floor will hear of with no person's help.
    pub(crate) fn reporting(&self) -> impl Iterator<Item = &Operation> {
        self.running.iter().filter(|operation| !operation.waits_for_a_person())
    }

    /// When the last robot stops.
    pub(crate) fn rests_at(&self) -> LabTime {
        self.robots.iter().map(|robot| robot.path.last().1).max().unwrap_or_default()
    }

    pub(crate) fn grid(&self) -> &Grid {
        self.grid.get_or_init(|| Grid::of(&self.layout))
    }

    /// Each robot's id, with its place in `robots`.
    pub(crate) fn fleet(&self) -> impl Iterator<Item = (usize, DeviceId)> {
        self.layout.of_kind(DeviceKind::Robot).enumerate()
    }

    pub(crate) fn robot(&self, device: DeviceId) -> Option<usize> {
        self.fleet().find(|(_, id)| *id == device).map(|(index, _)| index)
    }

    pub fn is_out(&self, device: DeviceId) -> bool {
        self.health[device.index()] == Health::OutOfService
    }

    /// The operation that holds a device's lock.
    pub(crate) fn holder(&self, device: DeviceId) -> Option<&Operation> {
        self.running.iter().find(|operation| operation.row.device == Some(device))
    }

    pub(crate) fn is_free(&self, device: DeviceId) -> bool {
        self.health[device.index()] == Health::InService && self.holder(device).is_none()
    }

    pub(crate) fn racks(&self) -> &[Rack] {
        self.job.as_ref().map_or(&[], |job| &job.racks)
    }

    pub(crate) fn rack(&self, id: RackId) -> Option<&Rack> {
        self.racks().get(id.0.checked_sub(self.racks().first()?.id.0)? as usize)
    }
}

impl Job {
    /// None once the rack is done with.
    pub(crate) fn next_call(&self, rack: &Rack) -> Option<&Call> {
        self.spec.steps.get(rack.step)
    }
}

impl Rack {
    pub(crate) fn sound(&self) -> impl Iterator<Item = &VialRow> {
        self.vials.iter().filter(|vial| vial.written_off.is_none())
    }
}

impl Operation {
    pub(crate) fn timeout(&self) -> LabTime {
        LabTime(self.row.started.0 + (self.row.ends.0 - self.row.started.0) * PATIENCE)
    }

    pub fn waits_for_a_person(&self) -> bool {
        self.row.capability == Capability::Ask
            || self.silence.is_some_and(|silence| silence.in_a_row >= STATUS_READS)
    }
}
