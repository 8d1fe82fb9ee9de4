//! The seeded lab simulator. It stores nothing: all that it needs is the goal's state and its [`Truth`].

mod devices;
mod rehearsal;
pub mod snar;
pub mod table;
mod truth;

pub use devices::next_completion;
pub use rehearsal::rehearse;
pub use truth::{Chemistry, Drift, Truth};
