//! Atelier from the outside: the real binary, database and clients. One test binary keeps linking quick.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]

mod agents;
mod api;
mod audiences;
mod campaigns;
mod cli;
mod cluster;
mod crash;
mod data;
mod lab;
mod law;
mod layouts;
mod models;
mod network;
mod observed;
mod operation;
mod parts;
mod science;
mod signatures;
mod simulation;
mod store;
mod stream;
mod support;
mod workers;
