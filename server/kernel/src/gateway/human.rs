//! Human tasks. One is open for exactly as long as the lab needs it.

use std::collections::BTreeMap;

use atelier_api::{
    Authority, Blocker, Capability, HumanInput, HumanTaskId, InputKind, MemberId, Nature, OperationId, Stock,
    Supplied, TaskId, TaskState, Value, WallTime,
    command::{ClaimTask, RejectTask, SubmitTask},
    wording,
};
use atelier_floor::{self as floor, Call, Floor, Operation};
use serde::{Deserialize, Serialize};

use super::Event;
use crate::{
    Goal, OWNER, Refusal,
    decision::{Decided, Decision},
    limits,
    run::{Leave, Run},
    team,
};

const DAY_MS: u64 = 86_400_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HumanTask {
    pub(crate) run: TaskId,
    pub(crate) chore: Chore,
    pub(crate) title: String,
    pub(crate) instructions: String,
    pub(crate) inputs: Vec<HumanInput>,
    pub(super) lasts_ms: u64,
    pub(crate) claimed_by: Option<MemberId>,
    /// The sequence number and the time.
    pub(crate) raised: (u64, WallTime),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Chore {
    Restock,
    Repair,
    Reconnect(OperationId),
    /// A procedure's own step.
    Step(OperationId),
}

impl HumanTask {
    fn new(run: &Run, chore: Chore, title: String, instructions: String) -> Self {
        Self {
            run: run.task,
            chore,
            title,
            instructions,
            inputs: vec![],
            lasts_ms: DAY_MS,
            claimed_by: None,
            raised: Default::default(),
        }
    }

    pub(crate) fn expires(&self) -> WallTime {
        WallTime(self.raised.1.0 + self.lasts_ms)
    }
}

pub(crate) fn raise_or_withdraw(goal: &Goal) -> Option<Decision> {
    let floor = goal.floor()?;
    let going = |run: &&Run| goal.course.ending.is_none() && goal.team[run.task].state == TaskState::Running;
    let wanted: Vec<_> =
        goal.runs.queue.iter().filter(going).flat_map(|run| wanted_by(goal, floor, run)).collect();
    let open = &goal.gateway.human_tasks;
    if let Some((&task, _)) = open
        .iter()
        .find(|(_, task)| wanted.iter().all(|other| (other.chore, other.run) != (task.chore, task.run)))
    {
        return Some(Decision::of(Event::Dropped { task }));
    }
    let missing = wanted.into_iter().find(|task| open.values().all(|other| other.chore != task.chore));
    missing.map(|task| Decision::of(Event::Raised(task)))
}

fn wanted_by(goal: &Goal, floor: &Floor, run: &Run) -> Vec<HumanTask> {
    let rehearsal =
        goal.rehearsal_for(run.rehearsal, run.task, &run.spec).ok().filter(|_| run.leave() == Leave::Granted);
    let foreseen = rehearsal.into_iter().flat_map(|rehearsal| rehearsal.row.forecast.blockers.clone());
    let met = floor.job_of(run.task).and_then(|_| floor.stall());
    let waiting = floor
        .running
        .iter()
        .filter(|operation| operation.run == Some(run.task) && operation.waits_for_a_person());
    let for_blockers = foreseen.chain(met).filter_map(|blocker| for_blocker(run, &blocker));
    for_blockers.chain(waiting.map(|operation| for_operation(floor, run, operation))).collect()
}

fn for_blocker(run: &Run, blocker: &Blocker) -> Option<HumanTask> {
    let why = blocker.words();
    Some(match blocker {
        Blocker::OutOfStock { short } => {
            let amount = |name: &str, kind, unit: Option<&str>, min| HumanInput {
                name: name.into(),
                kind,
                unit: unit.map(Into::into),
                min: Some(min),
                max: Some(limits::MOST_STOCK),
                choices: vec![],
            };
            let inputs = vec![
                amount("vials", InputKind::Integer, None, short.vials.into()),
                amount("reagent", InputKind::Number, Some("mL"), short.reagent_ml),
            ];
            let instructions = format!("{why} Add at least that, and say how much you added.");
            HumanTask {
                inputs,
                ..HumanTask::new(run, Chore::Restock, "Restock the store".into(), instructions)
            }
        }
        Blocker::RecoverySpent => return None,
        _ => {
            let instructions = format!(
                "{why} Put what has failed back in service, and wheel any stranded robot to its dock."
            );
            HumanTask::new(run, Chore::Repair, "Repair the lab".into(), instructions)
        }
    })
}

fn for_operation(floor: &Floor, run: &Run, operation: &Operation) -> HumanTask {
    let row = operation.row;
    match (floor.call(operation), row.rack, row.capability) {
        (Some(Call::Ask { instructions, inputs, expires_minutes }), Some(rack), Capability::Ask) => {
            HumanTask {
                inputs: inputs.clone(),
                lasts_ms: expires_minutes.map_or(DAY_MS, |minutes| (minutes * 60_000.0) as u64),
                ..HumanTask::new(run, Chore::Step(row.id), format!("Check rack {rack}"), instructions.clone())
            }
        }
        _ => {
            let name = row.device.map_or("A device", |device| floor.layout.name(device));
            let instructions = format!(
                "{name} has missed {} status reads. Check its connection. Its status is then read again, and its action is not repeated.",
                floor::STATUS_READS
            );
            HumanTask::new(run, Chore::Reconnect(row.id), format!("Reconnect {name}"), instructions)
        }
    }
}

impl Goal {
    /// An open task that this person may work on.
    pub(crate) fn human_task(&self, by: MemberId, id: HumanTaskId) -> Result<&HumanTask, Refusal> {
        let task = self
            .gateway
            .human_tasks
            .get(&id)
            .ok_or(Refusal::Unknown { what: "open human task", id: id.0 })?;
        let holder = task
            .claimed_by
            .filter(|&holder| holder != by && by != OWNER && self.team[holder].presence.is_in());
        match (self.team.member(by)?.nature, holder) {
            (Nature::Person, None) => self.team.operators_only(by).map(|()| task),
            (Nature::Person, Some(holder)) => {
                Err(Refusal::AlreadyTaken { by: self.team[holder].name.clone() })
            }
            _ => Err(Refusal::NotYours { who: "a person" }),
        }
    }
}

pub(crate) fn claim(goal: &Goal, by: MemberId, ClaimTask { task }: ClaimTask) -> Decided {
    if goal.human_task(by, task)?.claimed_by == Some(by) {
        return Err(Refusal::NotNow("You have claimed it already."));
    }
    Ok(Decision::of(Event::Claimed { task, by }))
}

pub(crate) fn submit(
    goal: &Goal,
    by: MemberId,
    SubmitTask { task: id, values }: SubmitTask,
    now: WallTime,
) -> Decided {
    let (task, floor) = (goal.human_task(by, id)?, goal.needs_floor()?);
    if now >= task.expires() {
        return Err(Refusal::NotNow("The task has expired."));
    }
    check_values(&task.inputs, &values)?;
    let number = |name: &str| if let Some(Value::Number(number)) = values.get(name) { *number } else { 0.0 };
    let effect = match task.chore {
        Chore::Restock => {
            floor::Event::Restocked(Stock { vials: number("vials") as u32, reagent_ml: number("reagent") })
        }
        Chore::Repair => floor::Event::Repaired,
        Chore::Reconnect(operation) => floor::Event::Reconnected { operation },
        Chore::Step(operation) => floor.as_expected(operation, floor.clock),
    };
    let by_name = goal.team[by].name.clone();
    let supplied =
        Supplied { title: task.title.clone(), by: by_name, values, authority: Authority::HumanSupplied };
    Ok(Decision::of(Event::Submitted { task: id, by, run: task.run, supplied }).then(effect))
}

fn check_values(inputs: &[HumanInput], values: &BTreeMap<String, Value>) -> Result<(), Refusal> {
    const REMEDY: &str = "Read the task for its inputs.";
    if let Some(stray) = values.keys().find(|name| inputs.iter().all(|input| input.name != **name)) {
        return Err(Refusal::invalid(
            format!("The task does not ask for “{}”.", wording::excerpt(stray, 60)),
            REMEDY,
        ));
    }
    inputs.iter().try_for_each(|input| {
        let within = |number: f64| {
            input.min.is_none_or(|min| number >= min) && input.max.is_none_or(|max| number <= max)
        };
        match (input.kind, values.get(&input.name)) {
            (InputKind::Number, Some(&Value::Number(number))) if within(number) => Ok(()),
            (InputKind::Integer, Some(&Value::Number(number))) if within(number) && number.fract() == 0.0 => {
                Ok(())
            }
            (InputKind::Choice, Some(Value::Text(choice))) if input.choices.contains(choice) => Ok(()),
            (InputKind::Text, Some(Value::Text(text))) => {
                limits::prose("values", text, limits::CLAIM_CHARS).map(drop)
            }
            _ => Err(Refusal::invalid(format!("“{}” must be {}.", input.name, input.wants()), REMEDY)),
        }
    })
}

pub(crate) fn reject(goal: &Goal, by: MemberId, RejectTask { task, reason }: RejectTask) -> Decided {
    let (rejected, reason) =
        (goal.human_task(by, task)?, limits::line("reason", &reason, limits::CLAIM_CHARS)?);
    Ok(give_up(task, rejected, format!("{} rejected “{}”: {reason}", goal.team[by].name, rejected.title)))
}

pub(crate) fn expire(goal: &Goal, now: WallTime) -> Option<Decision> {
    let (&id, task) = goal.gateway.human_tasks.iter().find(|(_, task)| task.expires() <= now)?;
    Some(give_up(id, task, format!("Nobody did “{}” before it expired.", task.title)))
}

/// The run becomes a Problem. Trying it again raises the task anew.
fn give_up(id: HumanTaskId, task: &HumanTask, reason: String) -> Decision {
    Decision::of(Event::Dropped { task: id }).then(team::Event::Failed { task: task.run, reason })
}

/// The same as a repair task, for a failure that the lab has been working around.
pub(crate) fn repair(goal: &Goal, by: MemberId) -> Decided {
    goal.team.operators_only(by)?;
    if !goal.needs_floor()?.is_damaged() {
        return Err(Refusal::NotNow("Nothing is out of service."));
    }
    Ok(Decision::of(floor::Event::Repaired))
}

pub(super) fn restock_unattended(goal: &Goal) -> Decided {
    let task = goal.gateway.human_tasks.values().find(|task| task.chore == Chore::Restock);
    let task = task.ok_or(Refusal::NotNow("The store is not short of anything."))?;
    let [vials, reagent_ml] = [0, 1].map(|input| task.inputs[input].min.unwrap_or_default());
    let short = Stock { vials: vials as u32, reagent_ml };
    Ok(Decision::of(floor::Event::Restocked(short.plus(goal.course.needs_campaign()?.lab.stock))))
}
