//! How an uploaded table was read, and what its columns might be for.

use crate::{Direction, ParameterSection, wire::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TablePreview {
    pub name: String,
    /// For a goal's `history_text` or `table_text`.
    pub text: String,
    pub rows: u32,
    pub columns: Vec<ColumnPreview>,
    /// Those that every row seems to keep to.
    pub constraints: Vec<String>,
    /// Each thing that was not read just as it was written.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ColumnPreview {
    /// Its name, and the values that it would have as a parameter.
    pub parameter: ParameterSection,
    pub role: ColumnRole,
    /// Why that is suggested.
    pub reason: String,
    /// For a result: its words that are no number, whose meaning `lab.words` must give.
    pub unread: Vec<String>,
    /// Its first cells, as written.
    pub cells: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnRole {
    Parameter,
    Objective(Direction),
    /// Another measure.
    Outcome,
    Ignored,
}
