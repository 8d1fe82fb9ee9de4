//! Where a round's conclusion came from. It is worked out from the records on every read, and never stored.

use crate::{
    Action, AdoptedFinding, Authority, Block, DecisionGraph, Explanation, GoalId, RecordGap, RoundId,
    VersionLink, wire::*,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub goal: GoalId,
    pub title: String,
    pub purpose: String,
    /// Whether its lab is the bench. Null with no lab.
    pub bench: Option<bool>,
    /// Null for a goal with no lab, and before the first round.
    pub round: Option<RoundId>,
    pub rounds: u32,
    /// Null until something is adopted.
    pub verdict: Option<Claimed>,
    /// For a goal with no lab: each with its reasoning and sources.
    pub findings: Vec<(AdoptedFinding, Vec<Block>)>,
    pub limitations: Vec<String>,
    pub authority: Vec<Authority>,
    pub quality: Quality,
    pub chain: Vec<Stage>,
    pub gaps: Vec<RecordGap>,
    /// Every version of the round's analyses.
    pub analyses: Vec<VersionLink>,
    pub graph: Option<DecisionGraph>,
    /// What you may do about the analysis.
    pub actions: Vec<Action>,
    pub plots: Vec<Plot>,
    /// Null unless someone has asked for one, of the evidence exactly as it now is.
    pub explanation: Option<Explanation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claimed {
    pub headline: String,
    pub basis: String,
    /// Each setting and each other measure, with its value.
    pub settings: Vec<(String, String)>,
    /// Who accepted and adopted it, and whether that still holds.
    pub standing: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Quality {
    pub summary: String,
    /// Whether something was corrected, failed or left unchecked.
    pub flagged: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stage {
    pub name: String,
    pub state: StageState,
    pub summary: String,
    pub version: Option<VersionLink>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StageState {
    Complete,
    Partial,
    Unavailable,
    NotApplicable,
}

impl StageState {
    pub fn label(self) -> &'static str {
        ["Complete", "Partial", "Unavailable", "Not applicable"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plot {
    pub title: String,
    pub caption: String,
    pub x: String,
    pub y: String,
    /// With any, each x is a place in this list.
    pub names: Vec<String>,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    pub name: String,
    pub trace: Trace,
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trace {
    Dots,
    Line,
    Steps,
    /// A line to compare with, which is no data.
    Guide,
}
