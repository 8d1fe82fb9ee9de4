//! What can happen on the floor. These are stored in the goal's log.

use std::sync::Arc;

use atelier_api::{LabTime, OperationId, RackId, Stock, TaskId};
use serde::{Deserialize, Serialize};

use crate::{Operation, RunSpec};

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Loaded {
        run: TaskId,
        spec: Arc<RunSpec>,
    },
    Started(Operation),
    /// A status read. It advances the clock.
    Heard {
        operation: OperationId,
        at: LabTime,
        status: Status,
    },
    /// The clock advances to when the last robot stops.
    Rested {
        at: LabTime,
    },
    /// The rack's lost samples are made again, in a new one.
    Recomposed {
        rack: RackId,
    },
    /// The rack is to be read on the other detector.
    Redirected {
        rack: RackId,
    },
    /// A person has seen to a silent device, so its status is read again.
    Reconnected {
        operation: OperationId,
    },
    Restocked(Stock),
    Repaired,
    /// Samples that failed too often get new chances.
    Renewed,
    /// The run is cancelled. Its racks go back to the store.
    Abandoned,
    /// Everything stops where it is.
    Frozen {
        at: LabTime,
    },
    Unloaded,
}

impl Event {
    /// The time to which it moves the clock, if it does.
    pub fn time(&self) -> Option<LabTime> {
        match self {
            Self::Heard { at, .. } | Self::Rested { at } | Self::Frozen { at } => Some(*at),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// One observation for each of the operation's vials.
    Done(Vec<Observation>),
    /// The read failed.
    Silent,
    TimedOut,
    /// A reset could not confirm the safe state.
    Unsafe,
    Blocked,
    Dead,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// The readback, as a share of what was expected.
    pub readback: f64,
    /// A mass, or a reading of each measure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<f64>,
    /// For a table: which of its row's replicates was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<u32>,
}

impl Observation {
    pub const AS_EXPECTED: Self = Self { readback: 1.0, values: vec![], stored: None };
}
