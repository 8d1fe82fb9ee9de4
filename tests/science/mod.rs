//! People's own problems: their tables, the bench, other planners, and the evidence.

pub mod bench;
mod evidence;
mod planners;
mod search;
mod tables;

use atelier::{headless::Headless, intake};
use serde_json::Value;

fn start(goal: Value) -> Headless {
    Headless::start(intake::found(&serde_json::from_value(goal).unwrap()).unwrap()).0
}

/// Until only a person could go on, or nobody.
fn settle(run: &mut Headless) {
    while run.advance().unwrap().is_some() {}
}

fn run(goal: Value) -> Headless {
    let mut run = start(goal);
    settle(&mut run);
    run
}

fn mistake(goal: Value) -> String {
    intake::found(&serde_json::from_value(goal).unwrap()).unwrap_err().to_string()
}
