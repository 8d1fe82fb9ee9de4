//! The one shape of every refusal.

use crate::wire::*;

/// An RFC 9457 problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// A stable name for the kind of refusal, such as `urn:atelier:own-work`.
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub detail: String,
    pub remedy: String,
    pub delivered: Delivered,
    /// Paths to read, to learn how things now stand.
    pub reads: Vec<String>,
}

/// `false` when nothing was written, and `"unknown"` when something may have been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Delivered {
    Known(bool),
    Unknown(Unknown),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unknown {
    Unknown,
}
