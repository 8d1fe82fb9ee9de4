//! Rows about the goal as a whole.

use crate::{
    Action, Authority, Conditions, Detector, GoalId, Label, MemberId, Moment, Objective, Others, Repeats,
    RoundId, RowKey, Validity, VersionId, WallTime, wire::*, wording,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GoalRow {
    pub id: GoalId,
    pub title: String,
    pub purpose: String,
    pub success: String,
    /// Whether its members and work are made up, as load.
    pub synthetic: bool,
    /// Whether its only work is that of observed agents.
    pub watching: bool,
    pub phase: Phase,
    pub outcome: Option<Outcome>,
    /// Why the goal is not simply working.
    pub reason: Option<String>,
    pub lead: MemberId,
    /// Whether the viewer owns the workspace.
    pub yours: bool,
    /// Whether the viewer is the owner or an operator.
    pub steers: bool,
    pub sight: Sight,
    /// When the last event happened.
    pub updated: WallTime,
    pub lab: Option<LabRow>,
    /// What waits for the viewer.
    pub needs: Vec<Need>,
    pub actions: Vec<Action>,
}

/// How much of a goal the viewer is shown. Only with the first can they act.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sight {
    #[default]
    Member,
    /// No restricted evidence.
    Viewer,
    /// Nor notes, the chat or the roster.
    Link,
}

pub const WATCHING: &str = "Watching";

impl GoalRow {
    /// As in "Working · round 3" or "Completed · budget spent".
    pub fn standing(&self) -> String {
        match (self.outcome, self.lab.as_ref().and_then(|lab| lab.round)) {
            (Some(outcome), _) => format!("{} · {}", self.phase.label(), outcome.label()),
            (None, Some(round)) => format!("{} · round {round}", self.phase.label()),
            (None, None) if self.watching && self.phase == Phase::Working => WATCHING.into(),
            (None, None) => self.phase.label().into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Working,
    NeedsYou,
    Paused,
    Completed,
    Problem,
}

impl Phase {
    pub fn label(self) -> &'static str {
        match self {
            Self::Working => "Working",
            Self::NeedsYou => "Needs you",
            Self::Paused => "Paused",
            Self::Completed => "Completed",
            Self::Problem => "Problem",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    TargetReached,
    BudgetSpent,
    TableExhausted,
    /// The lead judged the question answered.
    Concluded,
    Stopped,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Self::TargetReached => "target reached",
            Self::BudgetSpent => "budget spent",
            Self::TableExhausted => "every row tried",
            Self::Concluded => "concluded by the lead",
            Self::Stopped => "stopped",
        }
    }
}

/// The campaign, and the bench or simulated lab that it runs in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LabRow {
    /// Where results come from, and what is assumed.
    pub source: String,
    /// Whatever in its files was not read just as it was written.
    pub notes: Vec<String>,
    /// Whether people do the experiments.
    pub bench: bool,
    pub repeats: Repeats,
    /// The past results that it started from.
    pub history: Option<VersionId>,
    /// The seed and the injected faults. Only the owner sees it.
    pub disclosure: Option<String>,
    pub objective: Objective,
    pub parameters: Vec<Label>,
    /// The artifact that says what may be tried.
    pub space: VersionId,
    /// The newest readings, which lead to all the others.
    pub readings: Option<VersionId>,
    pub round: Option<RoundId>,
    pub budget: BudgetRow,
    /// Whether the lead must ask for the closing analysis before completing the goal.
    pub closing_owed: bool,
    /// The winner whose confirming repeats have been ordered since the last search.
    pub confirming: Option<Conditions>,
    pub speed: f64,
    /// Conditions that the owner has declined, which a plan should avoid.
    pub declined: Vec<Conditions>,
    /// Detectors whose readings the conclusion corrects.
    pub miscalibrated: Vec<Detector>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BudgetRow {
    pub experiments: u32,
    pub batch: u32,
    pub measured: u32,
    /// Neither measured nor in a run.
    pub left: u32,
    /// The part of `left` that is kept for the closing checks.
    pub reserved: u32,
    /// How many more search experiments the budget and the table allow.
    pub searchable: u32,
}

/// Something that waits for one member, who is a person or an outside agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Need {
    pub kind: NeedKind,
    /// The member whose act it follows from.
    pub from: Option<MemberId>,
    /// The sequence number at which it arose or last changed.
    pub seq: u64,
    pub reason: String,
    /// The evidence, in a sentence.
    pub detail: String,
    /// Where to see it whole.
    pub subject: RowKey,
    pub choices: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NeedKind {
    /// A task to take.
    Take,
    /// A task that you have taken, and have yet to return.
    Finish,
    Recover,
    Review,
    Challenge,
    Adopt,
    /// The lead's choice of what comes next.
    Decide,
    /// A matter for the owner.
    Attend,
}

/// What the lead has adopted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConclusionRow {
    /// Rises each time that the conclusion changes.
    pub number: u32,
    /// The conclusion in a few words.
    pub headline: String,
    /// The headline of the conclusion before it.
    pub replaces: Option<String>,
    /// For a campaign, the best conditions.
    pub best: Option<Best>,
    /// The newest of the adopted versions that it rests on.
    pub findings: Vec<AdoptedFinding>,
    /// How many older ones are left out.
    pub earlier_findings: u32,
    /// The lead's closing words.
    pub summary: Option<String>,
    /// The steps that last changed it.
    pub story: Vec<Moment>,
    /// The last time that an objection changed what was adopted.
    pub turning_point: Option<TurningPoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Best {
    pub conditions: Conditions,
    pub value: f64,
    #[serde(default, skip_serializing_if = "Others::is_empty")]
    pub others: Others,
    /// How many readings the value is the mean of.
    pub readings: u32,
    /// How many were taken after these conditions were chosen. With any, the value rests on those alone.
    pub repeats: u32,
    /// At 95 %. Null where the uncertainty is unknown.
    pub interval: Option<[f64; 2]>,
    /// Whether it keeps to the search space and to the limits on other measures.
    pub within_limits: bool,
    pub authority: Authority,
}

impl Best {
    /// What the value rests on, as in "89.1 to 92.3 at 95 %, from 3 repeats".
    pub fn basis(&self, repeats: Repeats) -> String {
        let (readings, taken) =
            (wording::count(self.readings, "reading"), wording::count(self.repeats, "repeat"));
        let basis = match (self.interval.map(|ends| ends.map(wording::number)), repeats) {
            (Some([low, high]), _) => format!("95 % interval {low} to {high}, from {taken}"),
            _ if self.repeats > 0 => format!("from {taken}, uncertainty unknown"),
            (_, Repeats::Identical) if self.authority == Authority::Simulated => {
                "one stored value, uncertainty unknown".into()
            }
            _ => format!("from {readings}, unconfirmed by final repeats"),
        };
        if self.within_limits { basis } else { format!("{basis}; outside the limits") }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AdoptedFinding {
    pub version: VersionId,
    pub title: String,
    pub claim: String,
    /// What the version that it revises claimed.
    pub before: Option<String>,
    pub accepted_by: String,
    pub adopted_by: String,
    pub authority: Authority,
    pub validity: Validity,
    /// What nobody has checked about it.
    pub caveat: Option<String>,
    /// Other adopted findings that share a source with it, and so are not independent of it.
    pub shares_source_with: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurningPoint {
    /// The conclusion that it led to.
    pub conclusion: u32,
    /// The claim that fell.
    pub fallen: String,
    pub reason: String,
    pub story: Vec<Moment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RoundRow {
    pub id: RoundId,
    /// The raw values of its search experiments.
    pub values: Vec<f64>,
    /// The best value that the lead had adopted when it ended.
    pub adopted: Option<f64>,
}
