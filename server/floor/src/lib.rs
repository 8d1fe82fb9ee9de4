//! The lab's floor, as a state machine of its own: what is where, what to start next, and how to recover.
//!
//! It knows nothing of the team or of the lab's hidden results. A rehearsal is this same code, run
//! on a copy.

mod apply;
mod event;
mod floor;
mod recovery;
mod rehearsal;
mod rows;
mod scheduler;
mod spec;
pub mod standard;
pub mod survey;
pub mod traffic;
mod world;

pub use apply::{Applied, Incident};
pub use event::{Event, Observation, Status};
pub use floor::{Basis, Floor, Job, Operation, Rack, STATUS_READS};
pub use rehearsal::Fork;
pub use rows::Reel;
pub use spec::{Call, Heat, RunSpec};
pub use world::World;
