//! Language models as members.

mod real_server;
mod runs;
mod script;
mod teams;
