//! Every rule, and the projection of state into rows. No IO and no clock.
//!
//! A [`Goal`] is one state machine. [`Goal::execute`] turns an input into events or a refusal, and
//! [`Goal::apply`] folds an event into the state. Each module is the only writer of its records.

mod access;
mod analysis;
mod bench;
mod charter;
pub mod checkpoint;
mod decision;
mod due;
mod gateway;
mod goal;
pub mod limits;
mod machine;
mod models;
mod observed;
mod plan;
mod projection;
mod refusal;
mod run;
mod team;
pub mod workspace;

pub use access::{Credential, Door, Entrant, Ingest, terms_digest, ticket};
pub use charter::{Campaign, Charter, Lab};
pub use decision::{Body, digest};
pub use due::{Due, Duty};
pub use gateway::LabReport;
pub use machine::{Actor, Changes, Commit, EVENT_FORMAT, Event, Goal, Input};
pub use models::{Change, Hosted, ModelInput, Recruit, Reply, Turn};
pub use observed::Report;
pub use plan::check_reaction;
pub use projection::{Consumed, Filming, Past, RoundRecords, View};
pub use refusal::{Refusal, RefusalClass};
pub use team::{Note, OWNER};

#[cfg(test)]
mod tests;
