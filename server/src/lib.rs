//! The `atelier` binary: the CLI, the HTTP server, the store and the drivers.

#![recursion_limit = "256"]

pub mod agent;
mod catalogue;
pub mod cli;
pub mod client;
mod compare;
mod data_folder;
pub mod evidence;
pub mod headless;
pub mod hosting;
pub mod http;
pub mod hub;
pub mod ingest;
pub mod intake;
pub mod model;
pub mod problem;
mod reader;
pub mod signature;
pub mod step;
pub mod store;
mod system;
mod text;
pub mod tls;
