//! The ways in which a call to a model fails, and which of them pass.

use std::time::Duration;

use async_openai::error::OpenAIError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Ask, Cost, Usage};

const LONGEST_PAUSE_S: u64 = 60;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{} {detail}", kind.words())]
pub struct Trouble {
    pub kind: TroubleKind,
    pub detail: String,
    /// The pause that the endpoint asked for.
    pub retry_after_s: Option<u64>,
    /// What it spent all the same.
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    BadKey,
    RateLimit,
    Timeout,
    CutStream,
    Unavailable,
    Refused,
    Garbled,
    TooLong,
    Unset,
    Cancelled,
}

pub(super) fn message_in(error: &Value) -> &str {
    error["message"].as_str().or(error.as_str()).unwrap_or_default()
}

impl From<OpenAIError> for Trouble {
    fn from(error: OpenAIError) -> Self {
        match error {
            OpenAIError::Boxed(error) => {
                error.downcast().map_or_else(|other| TroubleKind::Garbled.with(other), |own| *own)
            }
            OpenAIError::Reqwest(error) => {
                TroubleKind::Unavailable.with(anyhow::Error::new(error).root_cause())
            }
            OpenAIError::StreamError(_) => TroubleKind::CutStream.with("No part of it is used."),
            // The rest quote the stream, which may hold reasoning.
            _ => TroubleKind::Garbled.with("A piece of the stream could not be read."),
        }
    }
}

impl Trouble {
    /// The endpoint may have read the whole call, and does not say what it spent.
    pub(super) fn cancelled(ask: &Ask) -> Self {
        let usage =
            Usage { input_tokens: ask.tokens(), output_tokens: 0, measured: false, cost: Cost::Unavailable };
        Self { usage: Some(usage), ..TroubleKind::Cancelled.with("") }
    }

    /// None where asking again cannot help. Asking is safe, since no tool runs until a reply is whole.
    pub(super) fn pause(&self, attempt: usize) -> Option<Duration> {
        let usual_ms = [500, 2_000, 8_000].get(attempt)?;
        let passes = !matches!(
            self.kind,
            TroubleKind::BadKey | TroubleKind::Refused | TroubleKind::Garbled | TroubleKind::TooLong
        );
        let pause = self.retry_after_s.map_or(Duration::from_millis(*usual_ms), Duration::from_secs);
        (passes && pause.as_secs() <= LONGEST_PAUSE_S).then_some(pause)
    }
}

impl TroubleKind {
    pub fn with(self, detail: impl ToString) -> Trouble {
        Trouble { kind: self, detail: detail.to_string(), retry_after_s: None, usage: None }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Unset => "No model endpoint is set.",
            Self::Cancelled => "The reply was stopped.",
            Self::BadKey => "The endpoint refused the key.",
            Self::RateLimit => "The endpoint's rate limit was reached.",
            Self::Timeout => "The endpoint timed out.",
            Self::CutStream => "The reply was cut off.",
            Self::Unavailable => "The endpoint is unavailable.",
            Self::Refused => "The endpoint refused the request.",
            Self::TooLong => "The reply reached its limit of tokens.",
            Self::Garbled => "The endpoint did not answer with a chat stream.",
        }
    }
}
