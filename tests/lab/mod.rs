//! The simulated lab: its gate, its policy, its recovery and its traffic.

mod faults;
mod gate;
mod people;
mod procedures;
mod traffic;

use atelier::{headless::Headless, intake};
use atelier_api::{Command, Readings, Receipt};
use atelier_kernel::{Input, OWNER, Refusal};
use serde_json::{Value, json};

use crate::support::auditor::Auditor;

/// A `snar` goal of 12 experiments, with these keys added to its `[lab]`.
fn goal(lab: Value, policy: Value) -> Value {
    let mut goal =
        json!({"title": "Lab", "budget": {"experiments": 12, "batch": 4}, "lab": lab, "policy": policy});
    goal["lab"]["model"] = "snar".into();
    goal
}

fn mistake(goal: Value) -> String {
    intake::found(&serde_json::from_value(goal).unwrap()).unwrap_err().to_string()
}

/// A headless goal, with the auditor watching every commit.
pub struct Bench {
    run: Headless,
    auditor: Auditor,
}

impl Bench {
    pub fn new(goal: Value) -> Self {
        let (run, _) = Headless::start(intake::found(&serde_json::from_value(goal).unwrap()).unwrap());
        Self { auditor: Auditor::new(&run.goal), run }
    }

    fn step(&mut self) -> bool {
        self.run.advance().unwrap().map(|commit| self.auditor.see(&self.run.goal, &commit)).is_some()
    }

    pub fn settle(&mut self) -> atelier_api::Replica {
        while self.step() {}
        self.run.snapshot()
    }

    fn act(&mut self, verb: &str, body: Value) -> Result<Receipt, Refusal> {
        let command: Command = serde_json::from_value(json!({verb: body})).unwrap();
        let commit = self.run.execute(Input::command(OWNER, command))?;
        self.auditor.see(&self.run.goal, &commit);
        Ok(commit.receipt)
    }

    fn runs(&self) -> &[Readings] {
        &self.auditor.runs
    }
}
