//! The words of a campaign: what is measured, and what counts as better.

use std::{collections::BTreeMap, fmt};

use crate::{Bounds, Conditions, ReadingId, RoundId, Space, TaskId, cell, wire::*, wording};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Objective {
    pub measure: String,
    pub unit: Option<String>,
    pub direction: Direction,
    pub target: Option<f64>,
    /// What else is measured.
    pub others: Vec<Measure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measure {
    pub name: String,
    pub unit: Option<String>,
    /// What a winner must keep to.
    pub limit: Option<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Requirement {
    /// As it was written.
    pub text: String,
    pub bounds: Bounds,
}

/// The values of the other measures, by name.
pub type Others = BTreeMap<String, f64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    #[serde(alias = "maximise")]
    Maximize,
    #[serde(alias = "minimise")]
    Minimize,
}

impl Measure {
    /// What counts against the limit, if `value` was written as a bound. None if that leaves it open.
    pub fn standing_for(&self, value: f64, bound: Option<&String>) -> Option<f64> {
        let (Some(limit), Some(sign)) = (&self.limit, bound.map(|bound| cell::sign(bound))) else {
            return Some(value);
        };
        let furthest = if matches!(sign, '<' | '≤') { f64::MIN } else { f64::MAX };
        // More than a strict limit's own inset.
        let inset = if matches!(sign, '<' | '>') { 1e-7 * value.abs().max(1.0) } else { 0.0 };
        let nearest = value + inset.copysign(furthest);
        (limit.bounds.hold(nearest) == limit.bounds.hold(furthest)).then_some(nearest)
    }
}

impl Objective {
    /// The measure, to stand beside an amount that gives its unit.
    pub fn name(&self) -> &str {
        wording::named(&self.measure, &self.unit).0
    }

    /// The value on a scale where more is better.
    pub fn merit(&self, value: f64) -> f64 {
        match self.direction {
            Direction::Maximize => value,
            Direction::Minimize => -value,
        }
    }

    /// A limited measure that was not read does not count as kept to.
    pub fn admits(&self, others: &Others) -> bool {
        self.others.iter().all(|Measure { name, limit, .. }| {
            limit.as_ref().is_none_or(|limit| others.get(name).is_some_and(|value| limit.bounds.hold(*value)))
        })
    }

    pub fn is_met_by(&self, value: f64) -> bool {
        self.target.is_some_and(|target| self.merit(value) >= self.merit(target))
    }

    /// The value as people read it: rounded, with its unit.
    pub fn amount(&self, value: f64) -> String {
        match &self.unit {
            Some(unit) => format!("{} {unit}", wording::number(value)),
            None => wording::number(value),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Detector {
    A,
    B,
}

impl Detector {
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    /// Those that need no correction, or both if neither can be spared.
    pub fn trusted(miscalibrated: impl Iterator<Item = Self>) -> Vec<Self> {
        match miscalibrated.collect::<Vec<_>>().as_slice() {
            [faulty] => vec![faulty.other()],
            _ => Self::BOTH.into(),
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
        }
    }
}

impl fmt::Display for Detector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "detector {self:?}")
    }
}

/// What the reference standard reads on a detector that is in calibration.
pub const CERTIFIED_VALUE: f64 = 80.0;

/// The share by which a detector may misread the standard. For `snar` it is four noise deviations.
/// The last digit keeps a reading of exactly 5 % off from depending on how the sum is rounded.
pub const GAIN_TOLERANCE: f64 = 0.050_000_1;

/// One vial to prepare and measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    /// Null for the reference standard.
    pub conditions: Option<Conditions>,
    pub detector: Detector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// The Planner proposed it.
    Search,
    /// A repeat or a standard.
    Check,
    /// A repeat of the winner, ordered once it was chosen.
    Confirmation,
    /// It was measured before the campaign began.
    History,
}

impl Purpose {
    pub fn label(self) -> &'static str {
        ["search", "check", "confirmation", "history"][self as usize]
    }
}

/// What measuring the same conditions again gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Repeats {
    /// A replicate.
    Fresh,
    /// One of a table's few values, which is a replicate only the first time.
    Drawn,
    /// A table's one value.
    Identical,
}

/// What a detector or a person reported, uncorrected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub id: ReadingId,
    /// 0 for a past result.
    pub round: RoundId,
    pub purpose: Purpose,
    /// Null for the reference standard.
    pub conditions: Option<Conditions>,
    /// Null for what a person supplied.
    pub detector: Option<Detector>,
    pub value: f64,
    #[serde(default, skip_serializing_if = "Others::is_empty")]
    pub others: Others,
    pub authority: Authority,
    /// For a table: which of its row's replicates was read. Reading the same one again is no new replicate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<u32>,
    /// The measures that were given only as a bound, as in `<5`. The bound stands in for the value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bounded: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// What had been entered for it, and was corrected by hand, as in "yield 97".
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub entered_before: String,
}

impl Reading {
    /// Whether a bound stands in for its value, or leaves a limit open.
    pub fn is_inexact(&self) -> bool {
        self.bounded.keys().any(|name| !self.others.contains_key(name))
    }

    pub fn by_hand(
        id: ReadingId,
        round: RoundId,
        purpose: Purpose,
        conditions: Conditions,
        value: f64,
    ) -> Self {
        Self {
            id,
            round,
            purpose,
            conditions: Some(conditions),
            detector: None,
            value,
            others: Others::new(),
            authority: Authority::HumanSupplied,
            stored: None,
            bounded: BTreeMap::new(),
            note: String::new(),
            entered_before: String::new(),
        }
    }
}

/// An experiment that has given no reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unmeasured {
    pub id: ReadingId,
    pub round: RoundId,
    pub purpose: Purpose,
    pub conditions: Conditions,
    pub why: Lack,
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    Pending,
    Skipped,
    Failed,
}

impl Lack {
    pub fn label(self) -> &'static str {
        ["pending", "skipped", "failed"][self as usize]
    }
}

/// All that a planner needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    /// The plan that you owe, if any.
    pub wanted: Option<Wanted>,
    pub objective: Objective,
    pub space: Space,
    /// With the corrections of the adopted analysis.
    pub results: Vec<Measured>,
    /// Under way, with no result yet.
    pub pending: Vec<Conditions>,
    /// Skipped, failed, declined or sent back.
    pub avoid: Vec<Conditions>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wanted {
    pub task: TaskId,
    /// At most this many.
    pub experiments: u32,
}

/// The means of one set of conditions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measured {
    pub conditions: Conditions,
    pub value: f64,
    #[serde(default, skip_serializing_if = "Others::is_empty")]
    pub others: Others,
    pub readings: Vec<ReadingId>,
}

/// Where a value comes from. Nothing raises it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Authority {
    Predicted,
    Simulated,
    Algorithmic,
    HumanSupplied,
    /// An outside agent said so.
    Unverified,
}

impl Authority {
    pub fn label(self) -> &'static str {
        match self {
            Self::Predicted => "Predicted",
            Self::Simulated => "Simulated",
            Self::Algorithmic => "Algorithmic",
            Self::HumanSupplied => "Human-supplied",
            Self::Unverified => "Agent's own word",
        }
    }
}
