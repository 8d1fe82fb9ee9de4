//! Work in the lab that only a person can do.

use std::collections::BTreeMap;

use crate::{Action, Authority, HumanTaskId, MemberId, Value, WallTime, wire::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HumanTaskRow {
    pub id: HumanTaskId,
    pub title: String,
    pub instructions: String,
    pub inputs: Vec<HumanInput>,
    pub claimed_by: Option<MemberId>,
    pub expires: WallTime,
    /// Whether the viewer may submit it now.
    pub submittable: bool,
    pub actions: Vec<Action>,
}

/// One thing that the person must report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HumanInput {
    pub name: String,
    pub kind: InputKind,
    pub unit: Option<String>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// For a choice.
    #[serde(default)]
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    Number,
    Integer,
    Text,
    Choice,
}

/// What a person reported for a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Supplied {
    pub title: String,
    pub by: String,
    pub values: BTreeMap<String, Value>,
    pub authority: Authority,
}

impl HumanInput {
    /// As in "a whole number, at least 3".
    pub fn wants(&self) -> String {
        let kind = match self.kind {
            InputKind::Number => "a number",
            InputKind::Integer => "a whole number",
            InputKind::Text => "text",
            InputKind::Choice => return format!("one of: {}", self.choices.join(", ")),
        };
        match (self.min, self.max) {
            (Some(min), Some(max)) => format!("{kind} from {min} to {max}"),
            (Some(min), None) => format!("{kind}, at least {min}"),
            (None, Some(max)) => format!("{kind}, at most {max}"),
            (None, None) => kind.into(),
        }
    }
}

impl Supplied {
    /// As in "colour: yellow; solids: no".
    pub fn words(&self) -> String {
        self.values.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("; ")
    }
}
