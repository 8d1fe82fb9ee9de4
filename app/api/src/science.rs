//! The words of a campaign: what can be varied, what is measured, and what counts as better.

use std::{cmp::Ordering, collections::BTreeMap, fmt};

use serde::{Deserializer, Serializer, de};

use crate::{ReadingId, RoundId, wire::*, wording};

/// The setting of one parameter.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub enum Value {
    Number(f64),
    Text(String),
}

/// A setting for each parameter, by name.
pub type Conditions = BTreeMap<String, Value>;

/// Everything that a plan may try.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Space {
    pub parameters: Vec<Parameter>,
    /// For a table, the only combinations allowed: an index into each parameter's levels, sorted.
    pub rows: Option<Vec<Vec<u32>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Parameter {
    pub label: Label,
    pub domain: Domain,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Label {
    pub name: String,
    pub unit: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    /// Any number between the bounds. The devices set it to `decimals` places.
    Range { min: f64, max: f64, decimals: u8 },
    /// One of these values, which are sorted.
    Levels(Vec<Value>),
}

impl Parameter {
    /// A continuous temperature or time is what the reactor is set to.
    pub fn reactor_input(&self) -> Option<&'static str> {
        match (&self.domain, self.label.unit.as_deref()?) {
            (Domain::Range { .. }, "°C") => Some("celsius"),
            (Domain::Range { .. }, "min") => Some("minutes"),
            _ => None,
        }
    }
}

impl Space {
    /// The place in `rows` of these conditions.
    pub fn row_of(&self, conditions: &Conditions) -> Option<usize> {
        let level = |parameter: &Parameter| match &parameter.domain {
            Domain::Levels(levels) => levels.binary_search(conditions.get(&parameter.label.name)?).ok(),
            Domain::Range { .. } => None,
        };
        let row: Vec<u32> = self.parameters.iter().map(|p| Some(level(p)? as u32)).collect::<Option<_>>()?;
        self.rows.as_ref()?.binary_search(&row).ok()
    }

    pub fn allows(&self, conditions: &Conditions) -> bool {
        let within = |parameter: &Parameter| match (&parameter.domain, conditions.get(&parameter.label.name))
        {
            (Domain::Range { min, max, .. }, Some(Value::Number(value))) => (*min..=*max).contains(value),
            (Domain::Levels(levels), Some(value)) => levels.binary_search(value).is_ok(),
            _ => false,
        };
        conditions.len() == self.parameters.len()
            && self.parameters.iter().all(within)
            && (self.rows.is_none() || self.row_of(conditions).is_some())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Objective {
    pub measure: String,
    pub unit: Option<String>,
    pub direction: Direction,
    pub target: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    #[serde(alias = "maximise")]
    Maximize,
    #[serde(alias = "minimise")]
    Minimize,
}

impl Objective {
    /// The value on a scale where more is better.
    pub fn merit(&self, value: f64) -> f64 {
        match self.direction {
            Direction::Maximize => value,
            Direction::Minimize => -value,
        }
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
}

/// What a detector reported, uncorrected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub id: ReadingId,
    pub round: RoundId,
    pub purpose: Purpose,
    /// Null for the reference standard.
    pub conditions: Option<Conditions>,
    pub detector: Detector,
    pub value: f64,
    pub authority: Authority,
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

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            // Adding zero makes -0 and 0 one setting.
            (Self::Number(a), Self::Number(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Number(_), Self::Text(_)) => Ordering::Less,
            (Self::Text(_), Self::Number(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

// By hand, so that a table's 105 comes back as 105 and not as 105.0.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                serializer.serialize_i64(*number as i64)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Raw {
            Number(f64),
            Text(String),
        }
        match Raw::deserialize(deserializer) {
            Ok(Raw::Number(number)) => Ok(Self::Number(number)),
            Ok(Raw::Text(text)) => Ok(Self::Text(text)),
            Err(_) => Err(de::Error::custom("a setting is a number or a string")),
        }
    }
}
