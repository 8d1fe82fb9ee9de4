//! Procedures as people write them, and what the lab uses up.

use crate::{HumanInput, wire::*, wording};

/// What the lab can be doing. Procedures use `dispense`, `weigh`, `react`, `wait`, `ask` and `measure`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    Dispense,
    Weigh,
    React,
    Measure,
    Wait,
    Ask,
    Issue,
    Shelve,
    Carry,
    Park,
    Reset,
}

impl Capability {
    /// Those that work on a vial, and that can be requested alone.
    pub const DIRECT: [Self; 4] = [Self::Dispense, Self::Weigh, Self::React, Self::Measure];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn doing(self) -> &'static str {
        match self {
            Self::Dispense => "Dispensing into",
            Self::Weigh => "Weighing",
            Self::React => "Heating",
            Self::Measure => "Measuring",
            Self::Wait => "Resting",
            Self::Ask => "A person checks",
            Self::Issue => "Putting out",
            Self::Shelve => "Shelving",
            Self::Carry => "Carrying",
            Self::Park => "Clearing the lane",
            Self::Reset => "Resetting",
        }
    }
}

/// One step of a procedure. Each rack goes through the steps in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProcedureStep {
    #[serde(rename = "do")]
    pub capability: Capability,
    /// For `dispense`: into each vial. The default is 2.
    pub ml: Option<f64>,
    /// For `react`, unless the search varies it.
    pub celsius: Option<f64>,
    /// For `wait`, and for `react` unless the search varies it. For `ask`, the real minutes until it expires.
    pub minutes: Option<f64>,
    /// For `ask`.
    pub instructions: Option<String>,
    /// For `ask`.
    #[serde(default)]
    pub inputs: Vec<HumanInput>,
}

impl ProcedureStep {
    pub fn plainly(capability: Capability) -> Self {
        Self { capability, ml: None, celsius: None, minutes: None, instructions: None, inputs: vec![] }
    }
}

/// An amount of what the lab uses up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stock {
    pub vials: u32,
    pub reagent_ml: f64,
}

impl Stock {
    pub fn plus(self, other: Self) -> Self {
        Self {
            vials: self.vials + other.vials,
            reagent_ml: to_the_microlitre(self.reagent_ml + other.reagent_ml),
        }
    }

    /// Never below zero.
    pub fn minus(self, other: Self) -> Self {
        let reagent_ml = to_the_microlitre(self.reagent_ml - other.reagent_ml).max(0.0);
        Self { vials: self.vials.saturating_sub(other.vials), reagent_ml }
    }

    pub fn words(self) -> String {
        format!("{} and {} mL of reagent", wording::count(self.vials, "vial"), self.reagent_ml)
    }
}

fn to_the_microlitre(ml: f64) -> f64 {
    (ml * 1_000.0).round() / 1_000.0
}
