//! Language models as members.

mod chat;
mod explainers;
mod hosted;
mod real_server;
mod runs;
mod script;
mod teams;
