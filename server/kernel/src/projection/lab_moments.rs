//! The lab's events in plain words. An operation that goes as rehearsed has no moment.

use atelier_api::{HumanTaskId, Mark, Purpose, Role, RowKey, Ruling, TaskId, wording};
use atelier_floor as floor;

use super::moments::Draft;
use crate::{
    Event, Goal, OWNER,
    gateway::{self, Rehearsed},
    run::{self, Leave},
};

pub(super) fn describe(goal: &Goal, event: &Event) -> Option<Draft> {
    let (team, floor) = (&goal.team, goal.floor()?);
    let lab = team.in_role(Role::Lab).ok()?;
    let title = |task: TaskId| &team[task].request.title;
    let step = |by, deed: String, subject| Draft::new(team, Mark::Step, by, deed, subject);
    Some(match event {
        Event::Run(run::Event::Compiled { task, spec, .. }) if spec.purpose != Purpose::Search => {
            let samples =
                spec.samples.iter().filter(|_| spec.direct.is_none()).map(|sample| match sample.conditions {
                    Some(_) => format!("A repeat on {}.", sample.detector),
                    None => format!("A standard on {}.", sample.detector),
                });
            let deed = match spec.direct {
                Some(_) => format!("requested “{}”", title(*task)),
                None => format!("ordered {}", wording::count(spec.samples.len(), "check")),
            };
            let draft =
                Draft::new(team, Mark::Request, team.requester(&team[*task]), deed, RowKey::Task(*task));
            draft.to(lab).detail(samples.collect::<Vec<_>>().join(" "))
        }
        // Those that follow a fault are told with the fault.
        Event::Gateway(gateway::Event::Rehearsed { of: Rehearsed::Run(task), forecast })
            if goal.runs.get(*task)?.judgement.is_none() =>
        {
            step(lab, "rehearsed the run".into(), RowKey::Task(*task)).detail(forecast.words())
        }
        Event::Run(run::Event::Cleared { task, judgement, .. })
            if judgement.ruling == Ruling::Ask
                && goal.runs.get(*task)?.leave() == Leave::Asked
                && goal.runs.get(*task)?.judgings == 1 =>
        {
            let draft = Draft::new(
                team,
                Mark::Request,
                lab,
                format!("asked approval for “{}”", title(*task)),
                RowKey::Task(*task),
            );
            draft.to(OWNER).detail(&judgement.reason)
        }
        Event::Run(run::Event::SpendingEnded) => {
            step(lab, "reached the policy's limit on spend".into(), RowKey::Member(lab))
                .detail("The campaign concludes on what it has.")
                .caption("Limit reached")
        }
        Event::Run(run::Event::Decided { task, allow }) => {
            let verdict = if *allow { "Allowed" } else { "Declined" };
            step(OWNER, format!("{} “{}”", verdict.to_lowercase(), title(*task)), RowKey::Task(*task))
                .to(lab)
                .caption(verdict)
        }
        Event::Gateway(gateway::Event::Raised(task)) => {
            let subject = RowKey::HumanTask(HumanTaskId(goal.gateway.human_tasks_raised as u32));
            Draft::new(team, Mark::Request, lab, format!("needs a person: {}", task.title), subject)
                .to(OWNER)
                .detail(&task.instructions)
        }
        Event::Gateway(gateway::Event::Submitted { by, run, supplied, .. }) => {
            step(*by, format!("did “{}”", supplied.title), RowKey::Task(*run))
                .to(lab)
                .detail(supplied.words())
        }
        Event::Floor(floor::Event::Redirected { rack }) => {
            let draft = step(lab, format!("sent rack {rack} to the other detector"), RowKey::Rack(*rack));
            draft.detail("Its own is out of service.").caption("Plan revised")
        }
        Event::Floor(floor::Event::Repaired) => {
            step(lab, "is back in full service".into(), RowKey::Member(lab))
        }
        Event::Floor(floor::Event::Heard { .. }) if floor.frozen => {
            floor.safe_states()?;
            step(lab, "reset its devices".into(), RowKey::Member(lab))
                .detail(goal.stop_report()?)
                .caption("Reset")
        }
        Event::Floor(_) => {
            let incident = goal.gateway.incident.as_ref()?;
            let draft = Draft::new(team, Mark::Failure, lab, "", RowKey::Device(incident.device));
            Draft { text: incident.what.clone(), ..draft }
                .detail(incident.recovery)
                .caption(format!("{} fault", floor.layout.name(incident.device)))
        }
        _ => return None,
    })
}
