//! The bodies of artifacts. A version's digest is that of its body's JSON.

use crate::{
    Conditions, Detector, Progress, Reading, ReadingId, RehearsalId, Sample, Space, Supplied, Verification,
    VersionId, VialRow, wire::*,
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
    pub detector: Detector,
    /// What the planner's model predicts. It is never evidence.
    pub predicted: Option<Prediction>,
}

impl Proposal {
    pub fn sample(&self) -> Sample {
        Sample { conditions: Some(self.conditions.clone()), detector: self.detector }
    }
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
    pub readings: Vec<Reading>,
    pub record: RunRecord,
}

/// How a run's readings came about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    pub policy: String,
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
    /// How many readings went into the means, standards aside.
    pub readings: u32,
    pub corrections: Vec<Correction>,
    /// The leading conditions, best first.
    pub ranking: Vec<Estimate>,
}

/// Every reading from `detector` was divided by `gain`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Correction {
    pub detector: Detector,
    pub gain: f64,
    /// How many readings that changed.
    pub readings: u32,
}

/// The mean of the corrected readings of one set of conditions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub conditions: Conditions,
    pub value: f64,
    pub readings: Vec<ReadingId>,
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
