//! What a rehearsal predicts, and a run or a rehearsal as a film to play.

use crate::{
    Authority, DeviceId, Fault, FloorRow, LabTime, MemberId, OperationRow, RackId, RehearsalId, Stock,
    wire::*, wording,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RehearsalRow {
    pub id: RehearsalId,
    pub title: String,
    /// Null for the lab's own, before a run.
    pub by: Option<MemberId>,
    pub faults: Vec<Fault>,
    pub forecast: Forecast,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forecast {
    pub duration_s: u64,
    /// The name of the busiest device.
    pub bottleneck: String,
    /// The share of the time for which it works.
    pub bottleneck_busy: f32,
    pub consumables: Stock,
    pub travel_m: f32,
    /// How often a person is needed.
    pub interruptions: u32,
    /// With any, the run cannot start.
    pub blockers: Vec<Blocker>,
    /// Always `predicted`.
    pub authority: Authority,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Blocker {
    OutOfStock {
        short: Stock,
    },
    OutOfService {
        device: String,
    },
    NoRobot,
    NoRoute {
        to: String,
    },
    /// A sample failed too often to be made again.
    RecoverySpent,
}

impl Blocker {
    pub fn words(&self) -> String {
        match self {
            Self::OutOfStock { short: Stock { vials: 0, reagent_ml } } => {
                format!("The store is short of {reagent_ml} mL of reagent.")
            }
            Self::OutOfStock { short } if short.reagent_ml == 0.0 => {
                format!("The store is short of {}.", wording::count(short.vials, "vial"))
            }
            Self::OutOfStock { short } => format!("The store is short of {}.", short.words()),
            Self::OutOfService { device } => format!("{device} is out of service."),
            Self::NoRobot => "No robot is in service.".into(),
            Self::NoRoute { to } => format!("No robot has a way to {to}."),
            Self::RecoverySpent => "A sample has been made three times, and lost each time.".into(),
        }
    }
}

impl Forecast {
    pub fn words(&self) -> String {
        let people = match self.interruptions {
            0 => String::new(),
            1 => " It needs a person once.".into(),
            count => format!(" It needs a person {count} times."),
        };
        let blockers: String =
            self.blockers.iter().map(|blocker| format!(" Blocked: {}", blocker.words())).collect();
        format!(
            "Predicted: {} of lab time, {}, with {} the busiest device.{people}{blockers}",
            wording::duration(self.duration_s),
            self.consumables.words(),
            self.bottleneck
        )
    }
}

/// The floor at each instant at which it changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Film {
    pub title: String,
    /// `predicted` for a rehearsal, and `simulated` for a run.
    pub authority: Authority,
    pub frames: Vec<FloorRow>,
    pub operations: Vec<OperationRow>,
    /// One sample's way from request to evidence. A rehearsal has none.
    pub tour: Vec<TourStop>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TourStop {
    pub title: String,
    pub text: String,
    pub from: LabTime,
    pub until: LabTime,
    pub device: Option<DeviceId>,
    pub rack: Option<RackId>,
}

/// The address at which anyone can watch one run's tour, and nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TourLink {
    pub url: String,
}
