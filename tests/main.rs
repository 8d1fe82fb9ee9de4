//! Atelier from the outside: the real binary, database and clients. One test binary keeps linking quick.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]

mod agents;
mod api;
mod campaigns;
mod cli;
mod crash;
mod lab;
mod law;
mod layouts;
mod models;
mod network;
mod observed;
mod science;
mod signatures;
mod store;
mod stream;
mod support;
mod workers;
