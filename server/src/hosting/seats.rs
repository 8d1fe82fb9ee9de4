//! A model in a seat of the team. Whatever would leave the team waiting on it is put to the owner.

use std::sync::Arc;

use anyhow::Result;
use atelier_api::{Halt, wording};
use atelier_kernel::{Hosted, ModelInput};
use serde_json::Value;

use super::{Worker, halt_for, runs::Leash};
use crate::{
    agent::tools,
    model::{CallState, Ending, Endpoint, Host, Profile, Run, Seat, Setback, Trouble, toolbox},
    problem::Refused,
};

/// How many runs follow each other before a person must continue the model.
const UNATTENDED_RUNS: u32 = 100;

struct Seated<'a> {
    worker: &'a Worker,
    leash: Leash,
}

pub(super) async fn serve(worker: &Worker, hosted: &Hosted) -> Result<()> {
    let halt = match runs(worker, hosted).await {
        Err(error) if error.downcast_ref().is_some_and(Refused::is_passing) => return Err(error),
        outcome => outcome.unwrap_or_else(|error| Some(halt_for(&error))),
    };
    let Some(halt) = halt else { return Ok(()) };
    worker.report(ModelInput::Halt { member: worker.member, turn: None, halt, ledgers: None }).await
}

async fn runs(worker: &Worker, hosted: &Hosted) -> Result<Option<Halt>> {
    let profile = || worker.server.models.profile(&hosted.profile);
    let record = worker.last_run().await?;
    let before = record.as_ref().map(|record| record.leash);
    let (last, leash) = Leash::resume(record, hosted, &profile()?);
    let spent =
        |reason: String| Ok(Some(Halt { at_budget: true, reason: format!("{reason} Its work is saved.") }));
    let paused = |run: &Run| spent(format!("Its run has used {}.", wording::count(run.segments, "segment")));
    if let Some(run) = last.as_ref().filter(|run| run.ending == Some(Ending::Paused)) {
        return paused(run);
    }
    // A hosted agent's memory ends with its worker, and a run may outlast that.
    let reads = last
        .iter()
        .flat_map(Run::calls)
        .filter(|call| call.tool == "read" && matches!(call.state, CallState::Done(_)));
    reads
        .filter_map(|call| serde_json::from_str::<tools::Read>(&call.arguments).ok()?.version)
        .try_for_each(|version| worker.agent.has_read(version))?;
    let host = Seated { worker, leash };
    let seat = Seat::new(&worker.agent, &host, last);
    let mut seat = if before == Some(leash) { seat.resting() } else { seat };
    while let Some((run, setback)) = seat.next(profile).await? {
        let reason = match setback {
            Some(Setback::Paused) => return paused(&run),
            Some(Setback::Failed { reason, tasks_failed: false }) => reason,
            Some(Setback::Undone(work)) => format!("It left this undone: {work}. It said: {}", run.outcome()),
            _ if run.number - leash.after_run >= UNATTENDED_RUNS => {
                return spent(format!("It has made {UNATTENDED_RUNS} runs by itself."));
            }
            _ => continue,
        };
        return Ok(Some(Halt { at_budget: false, reason: wording::excerpt(&reason, 600) }));
    }
    Ok(None)
}

impl Host for Seated<'_> {
    fn endpoint(&self) -> Result<Arc<Endpoint>, Trouble> {
        self.worker.server.models.endpoint()
    }

    async fn save(&self, run: &Run) -> Result<(), Refused> {
        self.worker.save(run, self.leash).await
    }

    async fn call(&self, tool: &str, arguments: Value, profile: &Profile) -> Result<String, Refused> {
        toolbox::as_member(&self.worker.agent, tool, arguments, profile).await
    }

    async fn stopped(&self) {
        self.worker.goal.until(|goal| goal.hosted(self.worker.member).is_none()).await
    }
}
