//! What a member may ask of the lab outside a round: a single action, or a rehearsal alone.

use std::sync::Arc;

use atelier_api::{
    Brief, Capability, Conditions, Content, Detector, DeviceId, Fault, MemberId, ProcedureStep, Purpose,
    Role, Ruling, Sample, Space, TaskId,
    command::{Operate, Rehearse},
    wording,
};
use atelier_floor::{Floor, RunSpec};

use super::{check_samples, procedure, taken_by_the_lab};
use crate::{
    Goal, OWNER, Refusal,
    decision::{Decided, Decision},
    gateway::{self, Rehearsed},
    goal::judge,
    limits, run,
    team::{self, Party, Quoted, Request},
};

/// How many of the owner's actions may wait for the lab. Anyone else has a quarter of that.
const QUEUE: usize = 20;

/// A run of one step. It passes the same gate and policy as any other.
pub(crate) fn operate(goal: &Goal, by: MemberId, request: Operate) -> Decided {
    let Operate { capability, device, ml, celsius, minutes, rehearse_only, rehearsal: cited } = request;
    let floor = goal.needs_floor()?;
    let device = choose(floor, capability, device.as_deref())?;
    let step = ProcedureStep { ml, celsius, minutes, ..ProcedureStep::plainly(capability) };
    procedure::check_step(&step, &floor.layout, Some(device))?;
    if capability == Capability::React && celsius.is_none() {
        return Err(Refusal::invalid("`react` needs a temperature.", "Give `celsius`."));
    }
    let detector =
        Detector::BOTH.into_iter().find(|&detector| floor.layout.detector(detector) == Some(device));
    let sample = Sample { conditions: None, detector: detector.unwrap_or(Detector::A) };
    let spec = Arc::new(procedure::compile_direct(&step, device, sample));
    procedure::check_legs(&floor.layout, spec.steps[1..].iter().map(|call| call.capability()), Some(device))?;
    let title = title(&spec, floor.layout.name(device));
    if rehearse_only {
        return Ok(trial(goal, floor, by, title, spec, vec![]));
    }

    goal.course.still_open()?;
    let theirs = goal.runs.queue.iter().filter(|run| goal.team.requester(&goal.team[run.task]) == by).count();
    if theirs >= if by == OWNER { QUEUE } else { QUEUE / 4 } {
        return Err(Refusal::NotNow(
            "You have as many actions waiting for the lab as you may. Wait, or cancel one.",
        ));
    }
    goal.affords(&spec)?;
    let task = TaskId::after(goal.team.tasks.len());
    let forecast = match cited {
        Some(_) => goal.rehearsal_for(cited, task, &spec)?.row.forecast.clone(),
        None => floor.fork(None, &spec, vec![]).forecast(),
    };
    let judgement = judge(goal, &spec, by, &forecast);
    let outlook = match judgement.ruling {
        Ruling::Deny => return Err(Refusal::Denied(judgement.reason)),
        Ruling::Ask => format!("It waits for the owner. {}", judgement.reason),
        Ruling::Allow => "The policy allows it.".into(),
    };
    let request = Request {
        title,
        brief: Brief::Run,
        requester: Party::Member(by),
        assignee: Party::Role(Role::Lab),
        round: None,
        after: vec![],
    };
    let effects = vec![format!("Requested, as task {task}."), forecast.words(), outlook];
    Ok(Decision::of(team::Event::Asked(request))
        .then(run::Event::Compiled { task, round: None, spec })
        .then(taken_by_the_lab(goal, task)?)
        .then_all(cited.map(|rehearsal| run::Event::Cleared { task, rehearsal, judgement }))
        .creating(task.0)
        .reporting(effects))
}

/// The named device or, with none, the first in service that offers the capability.
fn choose(floor: &Floor, capability: Capability, name: Option<&str>) -> Result<DeviceId, Refusal> {
    if !Capability::DIRECT.contains(&capability) {
        let problem = format!("`{}` cannot be requested alone.", capability.name());
        return Err(Refusal::invalid(problem, "Use dispense, weigh, react or measure."));
    }
    let offering = || floor.layout.offering(capability);
    let chosen = match name {
        Some(name) => offering().find(|&device| floor.layout.name(device).eq_ignore_ascii_case(name.trim())),
        None => offering().min_by_key(|&device| floor.is_out(device)),
    };
    chosen.ok_or_else(|| {
        let names = offering().map(|device| floor.layout.name(device)).collect::<Vec<_>>().join(" and ");
        Refusal::invalid(format!("Only {names} can {}.", capability.name()), "Name one of those, or none.")
    })
}

fn title(spec: &RunSpec, device: &str) -> String {
    let call = &spec.steps[1];
    match (call.capability(), &call.inputs(0)[..]) {
        (Capability::Dispense, [(_, ml)]) => format!("Dispense {ml} mL with {device}"),
        (Capability::React, [(_, celsius), (_, minutes)]) => {
            format!("Heat to {celsius} °C for {minutes} min in {device}")
        }
        (Capability::Weigh, _) => format!("Weigh the standard on {device}"),
        _ => format!("Measure the standard on {device}"),
    }
}

pub(crate) fn rehearse(goal: &Goal, by: MemberId, request: Rehearse, quoted: &Quoted) -> Decided {
    let Rehearse { plan, experiments, procedure, mut faults } = request;
    let (floor, campaign) = (goal.needs_floor()?, goal.course.needs_campaign()?);
    let (title, samples) =
        match (plan, plan.and_then(|plan| quoted.get(&plan)).map(AsRef::as_ref), experiments) {
            (None, _, _) => {
                let count = experiments.unwrap_or(campaign.batch) as usize;
                limits::at_most("experiments", count, limits::BATCH as usize)?;
                let sample = |&detector| Sample { conditions: Some(typical(&campaign.space)), detector };
                (
                    wording::count(count, "experiment"),
                    Detector::BOTH.iter().cycle().take(count).map(sample).collect(),
                )
            }
            (Some(version), Some(Content::Plan(plan)), None) => {
                (goal.team[version].title(), super::samples_of(goal, plan))
            }
            (_, _, None) => {
                return Err(Refusal::invalid(
                    "That version is not a plan.",
                    "Name one that the Planner returned.",
                ));
            }
            _ => {
                return Err(Refusal::invalid(
                    "A plan has its own number of experiments.",
                    "Give `plan` or `experiments`.",
                ));
            }
        };
    // Typical conditions only set the pace, and need not meet the constraints.
    if plan.is_some() || samples.is_empty() {
        check_samples(campaign, &samples, limits::BATCH)?;
    }
    if faults.iter().any(|fault| !Fault::ON_THE_FLOOR.contains(fault)) {
        return Err(Refusal::invalid(
            "A rehearsal takes no readings and asks nobody.",
            "Inject only faults of devices, samples and robots.",
        ));
    }
    faults = Fault::ON_THE_FLOOR.into_iter().filter(|fault| faults.contains(fault)).collect();
    procedure.as_ref().map(|steps| campaign.check_procedure(steps)).transpose()?;
    let title = if procedure.is_some() { format!("{title}, by another procedure") } else { title };
    let spec =
        campaign.compile(procedure.as_ref().unwrap_or(&campaign.lab.procedure), Purpose::Search, samples);
    Ok(trial(goal, floor, by, title, spec.into(), faults))
}

fn trial(
    goal: &Goal,
    floor: &Floor,
    by: MemberId,
    title: String,
    spec: Arc<RunSpec>,
    faults: Vec<Fault>,
) -> Decision {
    let forecast = floor.fork(None, &spec, faults.clone()).forecast();
    let effects = vec![format!("This is rehearsal {}.", goal.gateway.next_rehearsal()), forecast.words()];
    Decision::of(gateway::Event::Rehearsed { of: Rehearsed::Trial { by, title, spec, faults }, forecast })
        .creating(goal.gateway.next_rehearsal().0)
        .reporting(effects)
}

/// The middle of each range, or a table's first row.
fn typical(space: &Space) -> Conditions {
    let middle = || space.parameters.iter().map(|parameter| parameter.domain.size() / 2).collect();
    space.conditions_at(&space.rows.as_ref().map_or_else(middle, |rows| rows[0].clone()))
}
