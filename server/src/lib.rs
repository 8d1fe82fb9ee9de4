//! The `atelier` binary: the CLI, the HTTP server, the store and the drivers.

#![recursion_limit = "256"]

pub mod cli;
mod data_folder;
pub mod headless;
mod http;
pub mod hub;
pub mod intake;
mod reader;
mod step;
pub mod store;
mod system;
