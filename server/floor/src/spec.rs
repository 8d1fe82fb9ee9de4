//! A compiled run. It never changes, and a rehearsal is good for its digest alone.

use atelier_api::{Capability, DeviceId, Digest, HumanInput, Purpose, Sample};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunSpec {
    pub purpose: Purpose,
    pub samples: Vec<Sample>,
    /// From `Issue` to `Shelve`.
    pub steps: Vec<Call>,
    /// For a single action: the device that was asked. Its one vial comes filled with the standard.
    pub direct: Option<DeviceId>,
    pub digest: Digest,
}

/// A capability with its inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Issue,
    Dispense {
        ml: f64,
    },
    Weigh,
    /// By sample. A reactor heats each well by itself, and a standard needs none.
    React(Vec<Option<Heat>>),
    Wait {
        minutes: f64,
    },
    Ask {
        instructions: String,
        inputs: Vec<HumanInput>,
        expires_minutes: Option<f64>,
    },
    Measure,
    Shelve,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heat {
    /// None where a table does not say.
    pub celsius: Option<f64>,
    pub minutes: f64,
}

impl Call {
    pub fn capability(&self) -> Capability {
        match self {
            Self::Issue => Capability::Issue,
            Self::Dispense { .. } => Capability::Dispense,
            Self::Weigh => Capability::Weigh,
            Self::React(_) => Capability::React,
            Self::Wait { .. } => Capability::Wait,
            Self::Ask { .. } => Capability::Ask,
            Self::Measure => Capability::Measure,
            Self::Shelve => Capability::Shelve,
        }
    }

    /// Its numbers for one sample, under the names that limits and policy use.
    pub fn inputs(&self, sample: usize) -> Vec<(&'static str, f64)> {
        match self {
            Self::Dispense { ml } => vec![("ml", *ml)],
            Self::React(wells) => {
                let inputs =
                    wells[sample].map(|heat| [("celsius", heat.celsius), ("minutes", Some(heat.minutes))]);
                inputs.into_iter().flatten().filter_map(|(name, value)| Some((name, value?))).collect()
            }
            _ => vec![],
        }
    }

    pub(crate) fn concerns(&self, sample: usize) -> bool {
        !matches!(self, Self::React(wells) if wells[sample].is_none())
    }
}

impl RunSpec {
    /// How many readings it gives.
    pub fn readings(&self) -> u32 {
        if self.steps.contains(&Call::Measure) { self.samples.len() as u32 } else { 0 }
    }
}
