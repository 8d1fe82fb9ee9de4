//! The gate. No operation starts without a current, unused rehearsal of its exact run spec.

use std::{collections::BTreeSet, sync::Arc};

use atelier_api::{Capability, Digest, RackId, RehearsalId, RehearsalRow, TaskId};
use atelier_floor::{self as floor, Basis, Floor, Fork, Operation, RunSpec};
use serde::{Deserialize, Serialize};

use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    run::{Leave, Run},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rehearsal {
    pub row: RehearsalRow,
    /// Playing it again gives the same film.
    pub fork: Fork,
    spec: Digest,
    basis: Basis,
    /// The run that it has been used for.
    pub(super) run: Option<TaskId>,
    /// The steps that it has let through.
    spent: BTreeSet<(Option<RackId>, usize, Capability)>,
}

impl Rehearsal {
    pub(super) fn new(row: RehearsalRow, floor: &Floor, run: Option<TaskId>, spec: &Arc<RunSpec>) -> Self {
        let fork = floor.fork(run, spec, row.faults.clone());
        Self { row, fork, spec: spec.digest.clone(), basis: floor.basis.clone(), run, spent: BTreeSet::new() }
    }

    pub(super) fn spend(&mut self, operation: &Operation) {
        self.spent.insert((operation.row.rack, operation.step, operation.row.capability));
    }
}

impl Goal {
    /// The rehearsal, if it is good for this run as the floor now stands.
    pub(crate) fn rehearsal_for(
        &self,
        cited: Option<RehearsalId>,
        run: TaskId,
        spec: &RunSpec,
    ) -> Result<&Rehearsal, Refusal> {
        let rehearsal = cited.and_then(|id| self.gateway.rehearsals.get(&id)).ok_or(Refusal::NotRehearsed)?;
        if rehearsal.spec != spec.digest || !rehearsal.row.faults.is_empty() {
            Err(Refusal::RehearsedOtherInput)
        } else if rehearsal.run.is_some_and(|other| other != run) {
            Err(Refusal::RehearsalUsed)
        } else if rehearsal.basis != self.needs_floor()?.basis {
            Err(Refusal::RehearsalStale)
        } else {
            Ok(rehearsal)
        }
    }
}

pub(crate) fn start(goal: &Goal, run: &Run, mut operation: Operation) -> Decided {
    let rehearsal = goal.rehearsal_for(run.rehearsal, run.task, &run.spec)?;
    let row = operation.row;
    let in_the_spec = |call: &floor::Call| [Capability::Carry, call.capability()].contains(&row.capability);
    if operation.run != Some(run.task) || !run.spec.steps.get(operation.step).is_some_and(in_the_spec) {
        return Err(Refusal::RehearsedOtherInput);
    }
    if rehearsal.spent.contains(&(row.rack, operation.step, row.capability)) {
        return Err(Refusal::RehearsalUsed);
    }
    if !rehearsal.row.forecast.blockers.is_empty() || run.leave() != Leave::Granted {
        return Err(Refusal::NotNow("The run is blocked, or the policy has not allowed it."));
    }
    operation.row.rehearsal = run.rehearsal;
    Ok(Decision::of(floor::Event::Started(operation)))
}
