//! The owner's pages about language models. They are rendered on the server alone, and need no script.

mod runs;
mod settings;

pub use runs::{RunReport, RunsPage, runs};
pub use settings::{SettingsForm, SettingsPage, settings};
