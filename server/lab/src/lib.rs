//! The seeded lab simulator. It stores nothing: all that it needs is the floor and its [`Truth`].

mod devices;
pub mod snar;
pub mod table;
mod truth;

pub use truth::{Chemistry, Drift, Truth};
