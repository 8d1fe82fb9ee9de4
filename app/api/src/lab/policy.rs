//! What the lab may do without asking.

use crate::{Capability, Parameter, wire::*};

/// The strictest rule that a run meets decides. With none, the run is allowed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub autonomy: Autonomy,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Autonomy {
    /// Only the rules ask.
    Full,
    /// A single action also asks, unless the owner requested it.
    #[default]
    Planned,
    /// Every run asks, unless the owner requested it.
    Supervised,
}

/// Give one of `parameter`, `capability` and `spend`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub then: Ruling,
    /// A parameter of the search, or a device's input: `ml`, `celsius` or `minutes`.
    pub parameter: Option<String>,
    pub capability: Option<Capability>,
    /// The goal's total, once the run is done.
    pub spend: Option<Spend>,
    pub above: Option<f64>,
    pub below: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Spend {
    Experiments,
    ReagentMl,
    LabHours,
}

impl Rule {
    /// Whether it names the parameter, or the reactor's input that the parameter sets.
    pub fn limits(&self, parameter: &Parameter) -> bool {
        [Some(parameter.label.name.as_str()), parameter.reactor_input()]
            .contains(&Some(self.parameter.as_deref().unwrap_or_default()))
    }

    pub fn is_passed_by(&self, value: f64) -> bool {
        self.above.is_some_and(|limit| value > limit) || self.below.is_some_and(|limit| value < limit)
    }
}
