//! The language models that the server runs: their endpoint, their profiles and their explanations.

use crate::{Role, WallTime, wire::*};

/// An OpenAI-compatible endpoint.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EndpointSettings {
    /// As in http://localhost:11434/v1.
    pub url: String,
    pub model: String,
    /// It is never read back. Leave it out to keep the present one, which holds only for the same host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// How long the endpoint may be silent. The default is 120.
    pub timeout_seconds: Option<u64>,
    /// What a million tokens in and a million out cost, for an estimate.
    pub prices: Option<[f64; 2]>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelSettings {
    pub endpoint: Option<EndpointSettings>,
    pub has_key: bool,
    pub profiles: Vec<ProfileRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProfileRow {
    pub name: String,
    pub version: u32,
    pub role: Role,
    /// Whether Atelier has a profile of this name, to which deleting it goes back.
    pub built_in: bool,
    /// Whether it was saved in this workspace.
    pub saved: bool,
    /// In TOML.
    pub text: String,
}

/// What came of one short question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EndpointTest {
    pub answered: bool,
    pub report: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddModel {
    /// A profile's name. In a campaign, the model takes the seat of the profile's role.
    pub profile: String,
    /// The default comes from the profile.
    pub name: Option<String>,
}

/// A model's summary of a round's evidence. It is no part of the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub model: String,
    pub at: WallTime,
    /// Each is a paragraph, which cites at least once.
    pub passages: Vec<Vec<Phrase>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phrase {
    Words(String),
    /// A place in the evidence's `chain`.
    Stage(usize),
    /// A place in its graph's `nodes`.
    Node(usize),
}
