//! A goal as its owner writes it: in TOML on disk, or as JSON over HTTP.

use std::collections::BTreeMap;

use crate::{Direction, Policy, ProcedureStep, Reference, Value, wire::*};

/// A goal to create. Only `title` is always required.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoalFile {
    pub title: String,
    /// The question, and why it matters.
    #[serde(default)]
    pub purpose: String,
    /// What a good enough answer looks like.
    #[serde(default)]
    pub success: String,
    /// Fixes the lab's noise and faults and the Planner's choices. The default is 1.
    pub seed: Option<u64>,
    /// Documents that the terms name. They grant nothing.
    #[serde(default)]
    pub references: Vec<Reference>,
    /// Labels the goal on screen as made-up load.
    #[serde(default)]
    pub synthetic: bool,
    pub objective: Option<ObjectiveSection>,
    pub budget: Option<BudgetSection>,
    /// Leave out for a goal with no lab.
    pub lab: Option<LabSection>,
    /// What may be varied. With none, the columns of the table or the history are.
    #[serde(default)]
    pub parameters: Vec<ParameterSection>,
    /// What the lab may do without asking.
    pub policy: Option<Policy>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ObjectiveSection {
    /// The table's column that holds the result.
    pub measure: Option<String>,
    pub direction: Option<Direction>,
    /// The goal finishes once an adopted result reaches this.
    pub target: Option<f64>,
    /// Shown after each value.
    pub unit: Option<String>,
    /// Limits on other measures, such as "yield > 85".
    #[serde(default)]
    pub limits: Vec<String>,
    /// Other measures to record, with no limit.
    #[serde(default)]
    pub also: Vec<String>,
}

/// Give `min` and `max`, or `values`. With neither, they come from the table, model or history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ParameterSection {
    pub name: String,
    pub unit: Option<String>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The default is a round number, near a hundredth of the range.
    pub step: Option<f64>,
    /// Whole numbers only.
    #[serde(default)]
    pub integer: bool,
    pub values: Option<Vec<Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BudgetSection {
    /// Every reading counts, checks too. The default is 60.
    pub experiments: Option<u32>,
    /// Search experiments in a round. The default is 5.
    pub batch: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LabSection {
    /// A CSV, TSV or xlsx file of conditions and results, which becomes the lab's hidden truth.
    pub table: Option<String>,
    /// The table as delimited text. Over HTTP, `table` is only its name: the server reads no path.
    pub table_text: Option<String>,
    /// A built-in reaction model, in place of a table.
    pub model: Option<Model>,
    /// People do the experiments, and enter the results.
    #[serde(default)]
    pub bench: bool,
    /// A file of past results, from which the campaign starts.
    pub history: Option<String>,
    /// As `table_text` is to `table`.
    pub history_text: Option<String>,
    /// Linear constraints on the parameters, such as "a + 2 * b <= 10" or "a + b + c = 1".
    pub constraints: Option<Vec<String>>,
    /// Columns that are neither a parameter nor the result.
    #[serde(default)]
    pub ignore: Vec<String>,
    /// What words among the results mean, as in `{"n.d." = "failed", trace = "<1"}`.
    #[serde(default)]
    pub words: BTreeMap<String, Value>,
    #[serde(default)]
    pub replicates: Replicates,
    #[serde(default)]
    pub faults: Vec<Fault>,
    /// Lab seconds for each second of a served goal. The default is 1000.
    pub speed: Option<f64>,
    /// Multiplies the chance of each fault but drift. The default is 1.
    pub fault_rate: Option<f64>,
    /// The default is dispense, weigh, react, measure.
    pub procedure: Option<Vec<ProcedureStep>>,
    /// A layout file. The default is the server's current revision or, with no server, the standard floor.
    pub layout: Option<String>,
    /// As `table_text` is to `table`.
    pub layout_text: Option<String>,
    /// What the store starts with. The default is 300.
    pub vials: Option<u32>,
    /// The default is 600.
    pub reagent_ml: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Model {
    /// Nucleophilic aromatic substitution, with the kinetics of Hone et al. (2017).
    Snar,
}

/// What the lab reports for conditions that the table lists more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Replicates {
    /// One of their values, drawn by the seed.
    #[default]
    Draw,
    /// Their mean.
    Mean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// One detector reads 10 % high or low. The seed chooses which, and which way.
    DetectorDrift,
    /// An operation never ends, and times out.
    HungDevice,
    /// A device's status cannot be read for a while.
    LostStatus,
    /// The dispenser reports success, and delivers too little.
    FailedDispense,
    /// A vial is spoiled in a reactor or a detector.
    SpoiledSample,
    /// Something stands in a robot's way for ten minutes.
    BlockedAisle,
    /// A robot stops for good, where it is.
    DeadRobot,
    /// The owner's answer to the policy's question does not reach the lab.
    LostDecision,
}

impl Fault {
    /// Those that a rehearsal can inject.
    pub const ON_THE_FLOOR: [Self; 6] = [
        Self::HungDevice,
        Self::LostStatus,
        Self::FailedDispense,
        Self::SpoiledSample,
        Self::BlockedAisle,
        Self::DeadRobot,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::DetectorDrift => "detector drift",
            Self::HungDevice => "a hung device",
            Self::LostStatus => "lost status",
            Self::FailedDispense => "a failed dispense",
            Self::SpoiledSample => "a spoiled sample",
            Self::BlockedAisle => "a blocked aisle",
            Self::DeadRobot => "a dead robot",
            Self::LostDecision => "a lost decision",
        }
    }
}
