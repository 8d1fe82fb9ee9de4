//! The bodies of artifacts. A version's digest is that of its body's JSON.

use crate::{
    Call, Checkpoint, Conditions, Detector, Forecast, Measured, Others, Progress, Reading, ReadingId,
    RehearsalId, Space, Supplied, Unmeasured, Verification, VersionId, VialRow, wire::*,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Space(Space),
    Plan(Plan),
    Readings(Readings),
    Analysis(Analysis),
    Finding(Finding),
    File(File),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContentKind {
    Space,
    Plan,
    Readings,
    Analysis,
    Finding,
    File,
}

impl Content {
    pub fn readings(&self) -> Option<&Readings> {
        if let Self::Readings(readings) = self { Some(readings) } else { None }
    }

    pub fn kind(&self) -> ContentKind {
        match self {
            Self::Space(_) => ContentKind::Space,
            Self::Plan(_) => ContentKind::Plan,
            Self::Readings(_) => ContentKind::Readings,
            Self::Analysis(_) => ContentKind::Analysis,
            Self::Finding(_) => ContentKind::Finding,
            Self::File(_) => ContentKind::File,
        }
    }
}

/// The experiments that a round should run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// How they were chosen, in a sentence.
    pub method: String,
    pub proposals: Vec<Proposal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub conditions: Conditions,
    /// With none, the lab chooses.
    pub detector: Option<Detector>,
    /// What the planner's model predicts. It is never evidence.
    pub predicted: Option<Prediction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prediction {
    pub mean: f64,
    pub deviation: f64,
}

/// What one run measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Readings {
    /// The run before this one, so that the newest readings lead to all the others.
    pub follows: Option<VersionId>,
    /// For a correction: the earlier version, whose readings no longer count.
    pub replaces: Option<VersionId>,
    pub readings: Vec<Reading>,
    pub unmeasured: Vec<Unmeasured>,
    /// Null for what a person supplied.
    pub record: Option<RunRecord>,
}

/// How a run's readings came about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    pub policy: String,
    /// What its first rehearsal predicted.
    pub forecast: Option<Forecast>,
    /// Each operation on a vial, in the order in which they started.
    pub steps: Vec<StepRecord>,
    /// With those that were written off, which gave no reading.
    pub vials: Vec<VialRow>,
    pub supplied: Vec<Supplied>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepRecord {
    pub what: String,
    pub device: Option<String>,
    pub progress: Progress,
    pub effect: Verification,
    pub rehearsal: Option<RehearsalId>,
}

/// What the readings so far say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Analysis {
    /// The newest readings used. All earlier ones are used too.
    pub through: VersionId,
    /// How many readings went into the ranking.
    pub readings: u32,
    pub corrections: Vec<Correction>,
    /// The leading conditions, best first.
    pub ranking: Vec<Measured>,
    /// What the winner gave after it was chosen.
    pub confirmation: Option<Confirmation>,
    /// The analyst's account of how it got there.
    #[serde(default)]
    pub checkpoints: Vec<Checkpoint>,
    /// Only the runtime may fill this in.
    #[serde(default)]
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Confirmation {
    pub value: f64,
    #[serde(default)]
    pub others: Others,
    pub readings: Vec<ReadingId>,
    /// At 95 %. Null where no replicates show the noise.
    pub interval: Option<[f64; 2]>,
}

/// Every reading from `detector` was divided by `gain`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Correction {
    pub detector: Detector,
    pub gain: f64,
    /// How many readings that changed.
    pub readings: u32,
}

/// A short claim, with what supports it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finding {
    pub claim: String,
    /// The reasoning, in Markdown.
    #[serde(default)]
    pub detail: String,
    #[serde(default)]
    pub sources: Vec<Source>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<CommitClaim>,
}

/// A git commit, as its author's client found it. The server has not seen the repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommitClaim {
    pub id: String,
    pub base: String,
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub origin: Origin,
    /// The source's own words. Those from an attachment are checked against it.
    pub quotation: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Url(String),
    Doi(String),
    Attachment(VersionId),
}

/// An attached file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: String,
    pub base64: String,
}

impl Finding {
    pub fn attachments(&self) -> impl Iterator<Item = VersionId> {
        self.sources.iter().filter_map(|source| match source.origin {
            Origin::Attachment(version) => Some(version),
            _ => None,
        })
    }
}
