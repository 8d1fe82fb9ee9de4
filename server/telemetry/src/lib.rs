//! From what agents report to facts about them. No IO and no clock.
//!
//! Each reader keeps only what an allow-list names, as `Observation`s. A [`Window`] holds the recent ones, and what
//! it says depends on which it holds, never on their order or on repeats.

mod attributes;
mod hook;
pub mod json;
mod names;
pub mod protobuf;
mod record;
mod session;
mod summary;
mod trace;
mod window;

use atelier_api::Observation;
pub use hook::read_hook;
pub use names::scrub;
pub use window::Window;

/// Spans, records and attributes in one request. Tiny ones would take far more memory than their bytes suggest.
const MOST_PARTS: usize = 1_000_000;

#[derive(Debug, Default)]
pub struct Batch {
    pub observations: Vec<Observation>,
    /// Records that say nothing about an agent.
    pub ignored: u64,
}

impl Batch {
    fn add(&mut self, observation: Option<Observation>) {
        self.ignored += u64::from(observation.is_none());
        self.observations.extend(observation);
    }
}

/// It never quotes the input, which may hold a prompt.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("It has too many spans, records and attributes for one request.")]
    TooMany,
    #[error("It is not an OTLP request in protobuf.")]
    NotProtobuf,
    #[error("It is compressed. Unpack it first.")]
    Compressed,
    #[error("It is not JSON: see line {0}, column {1}.")]
    NotJson(usize, usize),
    #[error("It breaks off in the middle of a record, at line {0}.")]
    CutShort(usize),
    #[error("A field has the wrong type, or a needed one is missing: see line {0}, column {1}.")]
    Misshapen(usize, usize),
    #[error("It holds no OTLP data, spans or hook payloads.")]
    Foreign,
}
