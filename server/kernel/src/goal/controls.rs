//! The owner's controls. Each reports what it really does to each member and device.

use atelier_api::{
    Brief, MemberId, Nature, Outcome, Presence, Role, TaskState, WallTime,
    command::{Revise, SetSpeed},
    wording,
};

use super::{Ending, Event};
use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    limits,
    team::{self, Task},
};

pub(crate) fn pause(goal: &Goal, by: MemberId) -> Decided {
    goal.team.operators_only(by)?;
    if goal.course.paused {
        return Err(Refusal::NotNow("The goal is already paused."));
    }
    let team = &goal.team;
    let members = in_hand(goal).map(|(name, task)| {
        match (team[team.assignee(task)].nature, team[team.assignee(task)].role) {
            (Nature::Person, _) => {
                format!("{name} is a person, and can go on with “{}”.", task.request.title)
            }
            (Nature::Agent, _) if task.lease().is_some() => {
                format!("{name} can finish “{}”, and takes nothing new.", task.request.title)
            }
            (_, Role::Lab) => format!("{name} starts no new operation for “{}”.", task.request.title),
            _ => format!("{name} holds “{}” until you resume.", task.request.title),
        }
    });
    let devices = goal.devices_at_work().map(|(device, doing)| format!("{device} finishes {doing}."));
    Ok(Decision::of(Event::Paused { by })
        .reporting(or_else(members.chain(devices).chain(beyond_reach(goal)), "No work was under way.")))
}

pub(crate) fn resume(goal: &Goal, by: MemberId) -> Decided {
    goal.team.operators_only(by)?;
    let failed: Vec<_> = goal.team.live().filter(|(_, task)| task.state == TaskState::Failed).collect();
    if !goal.course.paused && failed.is_empty() {
        return Err(Refusal::NotNow("The goal is not paused, and nothing has failed."));
    }
    let retries =
        failed.iter().map(|(_, task)| format!("{} tries “{}” again.", name(goal, task), task.request.title));
    let held = in_hand(goal).map(|(name, task)| format!("{name} goes on with “{}”.", task.request.title));
    Ok(Decision::of(Event::Resumed { by })
        .then_all(failed.iter().map(|&(task, _)| team::Event::Reopened { task }))
        .reporting(or_else(retries.chain(held), "Work can start again.")))
}

pub(crate) fn set_speed(goal: &Goal, by: MemberId, SetSpeed { speed }: SetSpeed) -> Decided {
    goal.team.operators_only(by)?;
    goal.needs_floor()?;
    Ok(Decision::of(Event::SpeedSet { speed: limits::speed(speed)? }))
}

/// Freezes the floor first. Its resets, and the readings that it keeps, follow by themselves.
pub(crate) fn stop(goal: &Goal, by: MemberId, now: WallTime) -> Decided {
    goal.team.operators_only(by)?;
    let kept = goal.active_run().map(|(_, job)| job).filter(|job| !job.readings.is_empty());
    let owed = || {
        goal.team.live().filter(|(id, task)| task.state.is_owed() && kept.is_none_or(|job| job.run != *id))
    };

    let tasks = owed().map(|(_, task)| {
        let fenced = " Its lease is void. Atelier cannot know whether its process has ended.";
        let fenced = if task.lease().is_some() || task.state == TaskState::Lapsed { fenced } else { "" };
        format!("{} no longer owes “{}”.{fenced}", name(goal, task), task.request.title)
    });
    let devices =
        goal.devices_at_work().map(|(device, doing)| format!("{device} stops {doing}, and is reset."));
    let readings =
        kept.map(|job| format!("The lab keeps {}.", wording::count(job.readings.len(), "finished reading")));
    let effects =
        or_else(tasks.chain(devices).chain(readings).chain(beyond_reach(goal)), "No work was under way.");

    let decision = Decision::default()
        .then_all(goal.lab_time_at(now).map(|at| atelier_floor::Event::Frozen { at }))
        .then_all(owed().map(|(task, _)| team::Event::Cancelled { task }))
        .then(Event::Ended { by, ending: Ending { outcome: Outcome::Stopped, summary: None } });
    Ok(decision.reporting(effects))
}

pub(crate) fn change_lead(goal: &Goal, by: MemberId, to: MemberId) -> Decided {
    goal.team.operators_only(by)?;
    let team = &goal.team;
    let (old, new) = (&team[team.lead()].name, team.member(to)?);
    if new.presence != Presence::Active
        || new.role == Role::Assistant
        || (new.nature != Nature::BuiltIn && !team.works(to))
        || (new.nature == Nature::BuiltIn && new.role != Role::Scientist)
    {
        return Err(Refusal::invalid(
            format!("{} cannot lead.", new.name),
            "Choose an active person or agent, or the Scientist.",
        ));
    }
    if to == team.lead() {
        return Err(Refusal::NotNow("That member already leads."));
    }
    Ok(Decision::of(team::Event::LeadChanged { to }).reporting(vec![
        format!("Accepted work and decisions now go to {}.", new.name),
        format!("{old} adopts nothing more. The other members and the devices carry on."),
    ]))
}

pub(crate) fn revise(
    goal: &Goal,
    by: MemberId,
    Revise { title, purpose, success, experiments, target, no_target }: Revise,
) -> Decided {
    goal.team.operators_only(by)?;
    let charter = &goal.course.charter;
    let kept = goal.course.campaign().and_then(|campaign| campaign.objective.target).filter(|_| !no_target);
    if [&title, &purpose, &success].iter().all(|text| text.is_none())
        && experiments.is_none()
        && target.is_none()
        && !no_target
    {
        return Err(Refusal::invalid(
            "Nothing was given to change.",
            "Give a title, purpose, success, experiments or target.",
        ));
    }
    if experiments.is_some() || target.is_some() {
        let campaign = goal.course.needs_campaign()?;
        let promised = (campaign.experiments - goal.budget(campaign).left).max(1);
        let experiments = experiments.unwrap_or(campaign.experiments);
        limits::at_most("experiments", experiments as usize, limits::EXPERIMENTS as usize)?;
        if experiments < promised {
            let problem = format!("{promised} experiments are already measured or planned.");
            return Err(Refusal::invalid(problem, "Keep the budget at least that large, or stop the goal."));
        }
    }
    Ok(Decision::of(Event::Revised {
        by,
        title: limits::line("title", title.as_ref().unwrap_or(&charter.title), limits::TITLE_CHARS)?,
        purpose: limits::optional(
            "purpose",
            purpose.as_ref().unwrap_or(&charter.purpose),
            limits::TEXT_CHARS,
        )?,
        success: limits::optional(
            "success",
            success.as_ref().unwrap_or(&charter.success),
            limits::TEXT_CHARS,
        )?,
        experiments,
        target: target.or(kept),
    }))
}

/// Work that could go on now, with the name of the member who owes it.
fn in_hand(goal: &Goal) -> impl Iterator<Item = (&str, &Task)> {
    goal.team
        .live()
        .filter(|(_, task)| matches!(task.state, TaskState::Queued | TaskState::Running))
        .filter(|(_, task)| task.request.brief != Brief::Question)
        .map(|(_, task)| (name(goal, task), task))
}

fn name<'a>(goal: &'a Goal, task: &Task) -> &'a str {
    goal.team.owed_by(task).map_or("The team", |member| &goal.team[member].name)
}

/// The first effects, or one sentence when there are none.
fn or_else(effects: impl Iterator<Item = String>, none: &str) -> Vec<String> {
    const SHOWN: usize = 20;
    let mut effects: Vec<String> = effects.collect();
    match effects.len() {
        0 => effects.push(none.into()),
        count if count > SHOWN => {
            drop(effects.splice(SHOWN.., [format!("The same for {} more.", count - SHOWN)]))
        }
        _ => {}
    }
    effects
}

fn beyond_reach(goal: &Goal) -> Option<String> {
    let is_observed = |member: &team::Member| member.nature == Nature::Observed;
    goal.team
        .members
        .iter()
        .any(is_observed)
        .then(|| "Observed agents go on. Atelier can only watch them.".into())
}
