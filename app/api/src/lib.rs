//! Everything that crosses the wire: ids, commands, goal files, artifacts and projected rows.
//!
//! This crate knows no rule. What may happen is the kernel's business.

mod access;
pub mod cell;
pub mod command;
mod content;
mod decisions;
mod evidence;
mod goal_file;
mod ids;
mod lab;
mod models;
mod observed;
mod problem;
mod reader;
mod replica;
mod replies;
mod rows;
mod science;
mod space;
mod table;
pub mod wording;

pub use access::*;
pub use command::Command;
pub use content::*;
pub use decisions::*;
pub use evidence::*;
pub use goal_file::*;
pub use ids::*;
pub use lab::*;
pub use models::*;
pub use observed::*;
pub use problem::*;
pub use reader::*;
pub use replica::*;
pub use replies::*;
pub use rows::*;
pub use science::*;
pub use space::*;
pub use table::*;

/// What every wire type derives.
mod wire {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
}
