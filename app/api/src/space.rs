//! What a campaign may try: its parameters, their values, and the constraints between them.

use std::{cmp::Ordering, collections::BTreeMap, fmt};

use serde::{Deserializer, Serializer, de};

use crate::{cell::same_name, wire::*};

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
    pub constraints: Vec<Constraint>,
    /// For a table or a small space, every combination: an index into each parameter's values, sorted.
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
    /// Any number between the bounds or, if `whole`, any whole one. The Planner goes up from `min` by `step`.
    Range { min: f64, max: f64, step: f64, whole: bool },
    /// One of these values, which are sorted.
    Levels(Vec<Value>),
}

/// Bounds on a weighted sum of numeric parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Constraint {
    /// As it was written.
    pub text: String,
    pub weights: BTreeMap<String, f64>,
    pub bounds: Bounds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bounds {
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

impl Bounds {
    /// Widened by what summing decimals can lose.
    pub fn span(self) -> (f64, f64) {
        let slack = |bound: f64| 1e-9 * bound.abs().max(1.0);
        (
            self.at_least.map_or(f64::NEG_INFINITY, |bound| bound - slack(bound)),
            self.at_most.map_or(f64::INFINITY, |bound| bound + slack(bound)),
        )
    }

    pub fn hold(self, value: f64) -> bool {
        let (low, high) = self.span();
        (low..=high).contains(&value)
    }
}

impl Constraint {
    pub fn is_met_by(&self, conditions: &Conditions) -> bool {
        let terms = self.weights.iter().map(|(name, weight)| Some(weight * conditions.get(name)?.number()?));
        terms.sum::<Option<f64>>().is_some_and(|sum| self.bounds.hold(sum))
    }
}

impl Domain {
    /// How many values the Planner chooses among.
    pub fn size(&self) -> u32 {
        match self {
            Self::Range { min, max, step, .. } => ((max - min) / step + 1e-6) as u32 + 1,
            Self::Levels(levels) => levels.len() as u32,
        }
    }

    pub fn at(&self, index: u32) -> Value {
        match self {
            Self::Range { min, max, step, .. } => {
                // To 14 digits, so that 0.1 + 0.2 is 0.3.
                let scale = 10f64.powi((13 - min.abs().max(max.abs()).log10().floor() as i32).clamp(0, 300));
                Value::Number(
                    (((min + step * f64::from(index)) * scale).round() / scale).max(*min).min(*max) + 0.0,
                )
            }
            Self::Levels(levels) => levels[index as usize].clone(),
        }
    }

    /// None for a value between the steps, too.
    pub fn index_of(&self, value: &Value) -> Option<u32> {
        match self {
            Self::Range { min, step, .. } => {
                let steps = (value.number()? - min) / step;
                let on_grid = (steps - steps.round()).abs() < 1e-6 && steps > -0.5;
                Some(steps.round() as u32).filter(|index| on_grid && *index < self.size())
            }
            Self::Levels(levels) => levels.binary_search(value).ok().map(|index| index as u32),
        }
    }

    pub fn holds(&self, value: &Value) -> bool {
        match (self, value.number()) {
            (Self::Range { min, max, whole, .. }, Some(number)) => {
                (*min..=*max).contains(&number) && !(*whole && number.fract() != 0.0)
            }
            _ => self.index_of(value).is_some(),
        }
    }

    /// The name as the domain spells it, if it can mean only one.
    pub fn name(&self, typed: &str) -> Value {
        let (exact, levels) =
            (Value::Text(typed.into()), if let Self::Levels(levels) = self { &levels[..] } else { &[] });
        let mut alike =
            levels.iter().filter(|level| matches!(level, Value::Text(name) if same_name(name, typed)));
        match self.holds(&exact) {
            true => exact,
            false => alike.next().filter(|_| alike.next().is_none()).cloned().unwrap_or(exact),
        }
    }

    pub fn is_numeric(&self) -> bool {
        // Numbers sort before names.
        self.at(self.size() - 1).number().is_some()
    }
}

impl Parameter {
    /// As in "30 to 120 °C, in steps of 1".
    pub fn words(&self) -> String {
        const SHOWN: usize = 20;
        let unit = self.label.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
        match &self.domain {
            Domain::Range { min, max, step, .. } => format!("{min} to {max}{unit}, in steps of {step}"),
            Domain::Levels(levels) => {
                let more = (levels.len() > SHOWN).then(|| format!("and {} more", levels.len() - SHOWN));
                levels.iter().take(SHOWN).map(Value::to_string).chain(more).collect::<Vec<_>>().join(", ")
                    + &unit
            }
        }
    }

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
    /// `point` holds an index into each parameter's values.
    pub fn conditions_at(&self, point: &[u32]) -> Conditions {
        let settings = self.parameters.iter().zip(point);
        settings.map(|(Parameter { label, domain }, &index)| (label.name.clone(), domain.at(index))).collect()
    }

    pub fn point_of(&self, conditions: &Conditions) -> Option<Vec<u32>> {
        self.parameters.iter().map(|p| p.domain.index_of(conditions.get(&p.label.name)?)).collect()
    }

    /// The place in `rows` of these conditions.
    pub fn row_of(&self, conditions: &Conditions) -> Option<usize> {
        self.rows.as_ref()?.binary_search(&self.point_of(conditions)?).ok()
    }

    pub fn allows(&self, conditions: &Conditions) -> bool {
        self.flaw_in(conditions).is_none()
    }

    /// Why a plan may not try them, as in "has no time".
    pub fn flaw_in(&self, conditions: &Conditions) -> Option<String> {
        let outside =
            self.parameters.iter().find_map(
                |Parameter { label: Label { name, .. }, domain }| match conditions.get(name) {
                    None => Some(format!("has no {name}")),
                    Some(value) => (!domain.holds(value)).then(|| format!("sets {name} to {value}")),
                },
            );
        let broken = || self.constraints.iter().find(|constraint| !constraint.is_met_by(conditions));
        let is_listed = || self.parameters.iter().all(|p| matches!(p.domain, Domain::Levels(_)));
        outside
            .or_else(|| {
                (conditions.len() > self.parameters.len()).then(|| "sets what is no parameter".into())
            })
            .or_else(|| broken().map(|constraint| format!("breaks {}", constraint.text)))
            .or_else(|| {
                let missing = self.rows.is_some() && is_listed() && self.row_of(conditions).is_none();
                missing.then(|| "is not a row of the table".into())
            })
    }
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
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
