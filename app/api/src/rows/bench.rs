//! Run sheets: a round's experiments, for a person to do.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Conditions, Lack, Others, Purpose, Reading, ReadingId, RoundId, TaskId, Unmeasured, Value, VersionId,
    wire::*,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SheetRow {
    pub task: TaskId,
    pub title: String,
    pub round: RoundId,
    pub runs: Vec<BenchRun>,
    /// Its newest readings. Null until the campaign has gone on from it.
    pub version: Option<VersionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BenchRun {
    pub id: ReadingId,
    /// Any but a search is optional.
    pub purpose: Purpose,
    pub proposed: Conditions,
    pub used: Conditions,
    pub result: Result<f64, Lack>,
    pub others: Others,
    /// The measures that were given only as a bound, as written.
    pub bounded: BTreeMap<String, String>,
    pub note: String,
    /// Each measure or setting that was corrected, with what its cell held.
    pub corrected: BTreeSet<(String, String)>,
}

/// A change to one run. What is left out stays as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub run: ReadingId,
    /// A number, a bound such as "<5", or one of "failed", "skipped" and "pending".
    pub result: Option<Value>,
    /// Other measures, by name. An empty string clears one.
    #[serde(default)]
    pub others: BTreeMap<String, Value>,
    /// The settings that were really used, where they differ.
    #[serde(default)]
    pub conditions: Conditions,
    pub note: Option<String>,
}

impl BenchRun {
    pub fn record(&self, round: RoundId) -> Result<Reading, Unmeasured> {
        let Self { id, purpose, used: conditions, result, others, bounded, note, .. } = self.clone();
        match result {
            Ok(value) => Ok(Reading {
                others,
                bounded,
                note,
                entered_before: self.entered_before(),
                ..Reading::by_hand(id, round, purpose, conditions, value)
            }),
            Err(why) => Err(Unmeasured { id, round, purpose, conditions, why, note }),
        }
    }

    /// Departing from what was proposed is no correction.
    pub fn entered_before(&self) -> String {
        let was_entered = |(name, cell): &&(String, String)| {
            self.proposed.get(name).is_none_or(|proposed| proposed.to_string() != *cell)
        };
        self.corrected
            .iter()
            .filter(was_entered)
            .map(|(name, cell)| format!("{name} {cell}"))
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// The result as its cell shows it, and as it can be entered again.
    pub fn result_cell(&self, measure: &str) -> String {
        match self.result {
            Ok(value) => self.bounded.get(measure).cloned().unwrap_or(value.to_string()),
            Err(Lack::Pending) => String::new(),
            Err(lack) => lack.label().into(),
        }
    }

    pub fn other_cell(&self, measure: &str) -> String {
        let value = || self.others.get(measure).map(f64::to_string);
        self.bounded.get(measure).cloned().or_else(value).unwrap_or_default()
    }

    /// Each measure and setting by name, as its cell shows it.
    pub fn cells(&self, measure: &str) -> BTreeMap<String, String> {
        let settings = self.used.iter().map(|(name, value)| (name.clone(), value.to_string()));
        let others =
            self.others.keys().chain(self.bounded.keys()).map(|name| (name.clone(), self.other_cell(name)));
        settings.chain(others).chain([(measure.into(), self.result_cell(measure))]).collect()
    }

    pub fn kind(&self) -> &'static str {
        if self.purpose == Purpose::Search { "New conditions" } else { "Optional repeat of the best" }
    }
}
