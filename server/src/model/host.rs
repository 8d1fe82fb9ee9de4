//! What a run needs from whoever runs it: the CLI, or the server for a seat, the chat or an explanation.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

use super::{Endpoint, Profile, Run, Trouble};
use crate::problem::Refused;

pub trait Host: Sync {
    /// Asked for at each call, so that a change of settings takes effect at once.
    fn endpoint(&self) -> Result<Arc<Endpoint>, Trouble>;

    /// Returns once the record is durable.
    fn save(&self, run: &Run) -> impl Future<Output = Result<(), Refused>> + Send;

    /// Makes a call that the profile allows.
    fn call(
        &self,
        tool: &str,
        arguments: Value,
        profile: &Profile,
    ) -> impl Future<Output = Result<String, Refused>> + Send;

    /// Completes if the run is to end now. It cuts a model's reply short, and never a tool.
    fn stopped(&self) -> impl Future<Output = ()> + Send {
        std::future::pending()
    }

    /// Told of the reply's text so far, which may still hold reasoning.
    fn hears(&self, _run: &Run, _text: &str) {}

    /// Whether plain words will do as the answer, where it has one field.
    const TAKES_PROSE: bool = false;

    /// What is wrong with an answer that fits the schema.
    fn flaw_in(&self, _answer: &BTreeMap<String, String>) -> Option<String> {
        None
    }
}
