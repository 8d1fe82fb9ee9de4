//! Handing in what a run did. One that was cut short keeps the readings that it took.

use std::collections::BTreeSet;

use atelier_api::{
    Authority, Capability, Content, Purpose, Reading, ReadingId, Readings, RoundId, RunRecord, StepRecord,
    TaskState, Verification, VersionId, wording,
};
use atelier_floor::{self as floor, Floor, Job};

use super::{Event, Leave, Run};
use crate::{
    Body, Goal, OWNER,
    decision::Decision,
    team::{self, Gist},
};

pub(super) fn close(goal: &Goal, run: &Run) -> Decision {
    let Run { task, round, ref spec, .. } = *run;
    let on_the_floor = goal.floor().and_then(|floor| Some((floor, floor.job_of(task)?)));
    let unloaded = on_the_floor.map(|_| floor::Event::Unloaded);
    let Some((floor, job)) = on_the_floor.filter(|_| goal.team[task].state != TaskState::Cancelled) else {
        let closed =
            Event::Closed { task, round, readings: None, values: vec![], standards: BTreeSet::new() };
        let why = match run.leave() {
            Leave::Denied => format!("The policy denies it. {}", run.reason()),
            Leave::Declined => "The owner declined it.".into(),
            _ => "It was cancelled.".into(),
        };
        return Decision::of(closed).then_all(unloaded).then_all(word_to_requester(goal, run, &why, None));
    };
    let others = || goal.course.campaign().into_iter().flat_map(|campaign| &campaign.objective.others);
    let reading =
        |(count, (&sample, (detector, floor::Observation { values, stored, .. }))): (usize, (&usize, &_))| {
            Reading {
                id: ReadingId::after(goal.runs.numbered as usize + count),
                round: round.or(goal.course.round()).unwrap_or(RoundId(1)),
                purpose: spec.purpose,
                conditions: spec.samples[sample].conditions.clone(),
                detector: Some(*detector),
                value: values[0],
                stored: *stored,
                others: others()
                    .zip(&values[1..])
                    .map(|(measure, value)| (measure.name.clone(), *value))
                    .collect(),
                authority: Authority::Simulated,
                bounded: Default::default(),
                note: String::new(),
                entered_before: String::new(),
            }
        };
    let readings: Vec<Reading> = job.readings.iter().enumerate().map(reading).collect();
    let closed = Event::Closed {
        task,
        round,
        readings: (!readings.is_empty()).then(|| (goal.team.next_version(), readings.len() as u32)),
        values: readings
            .iter()
            .filter(|reading| reading.purpose == Purpose::Search)
            .map(|reading| reading.value)
            .collect(),
        standards: readings
            .iter()
            .filter(|reading| reading.conditions.is_none())
            .filter_map(|reading| reading.detector)
            .collect(),
    };
    let record = record(floor, job, run);
    let (headline, summary) = words(job, &readings, &record);
    let note = word_to_requester(goal, run, &summary, Some(goal.team.next_version()));
    let gist = Gist {
        summary,
        headline,
        authority: Authority::Simulated,
        inputs: vec![],
        sources: vec![],
        caveat: None,
        event: Some(closed.into()),
    };
    let body = Body::new(Content::Readings(Readings {
        follows: goal.runs.newest_readings,
        replaces: None,
        readings,
        unmeasured: vec![],
        record: Some(record),
    }));
    let lab = team::Hand { member: goal.team.assignee(&goal.team[task]), seat: None };
    team::hand_in(&goal.team, task, lab, body, gist).then_all(unloaded).then_all(note)
}

/// A note, so that an agent that waits for its single action is woken.
fn word_to_requester(goal: &Goal, run: &Run, outcome: &str, cites: Option<VersionId>) -> Option<team::Event> {
    let task = &goal.team[run.task];
    let to = Some(goal.team.requester(task))
        .filter(|&member| run.spec.direct.is_some() && (member != OWNER || run.leave() == Leave::Denied))?;
    let text = format!("Task {}, “{}”: {outcome}", run.task, task.request.title);
    Some(team::Event::Noted(team::NoteRecord {
        to: Some(to),
        cites,
        ..team::NoteRecord::plain(goal.team.assignee(task), text)
    }))
}

fn record(floor: &Floor, job: &Job, run: &Run) -> RunRecord {
    let on_vials = |capability| Capability::DIRECT.contains(&capability) || capability == Capability::Ask;
    let operations = floor.log.iter().filter(|row| row.id >= job.first_operation && on_vials(row.capability));
    let steps = operations.map(|row| StepRecord {
        what: floor.describe(row),
        device: row.device.map(|device| floor.layout.name(device).into()),
        progress: row.progress,
        effect: row.effect,
        rehearsal: row.rehearsal,
    });
    RunRecord {
        policy: run.policy().into(),
        forecast: run.forecast.clone(),
        steps: steps.collect(),
        vials: job.racks.iter().flat_map(|rack| rack.vials.clone()).collect(),
        supplied: run.supplied.clone(),
    }
}

/// The headline and the summary.
fn words(job: &Job, readings: &[Reading], record: &RunRecord) -> (String, String) {
    let headline = wording::count(readings.len(), "reading");
    let lost = record.vials.iter().filter(|vial| vial.written_off.is_some()).count();
    let verified = record.steps.last().is_some_and(|step| step.effect == Verification::Verified);
    let summary = match (job.spec.direct, readings, job.spec.readings() as usize - readings.len()) {
        (Some(_), [reading], _) => format!("The standard read {}", wording::number(reading.value)),
        (Some(_), ..) => {
            let headline = if verified && !job.abandoned { "Verified" } else { "Cancelled" };
            return (
                headline.into(),
                format!("{headline}. {}", record.vials.last().map(|vial| vial.words()).unwrap_or_default()),
            );
        }
        (None, _, 0) if lost == 0 => headline.clone(),
        (None, _, 0) => format!("{headline}; {} written off and made again", wording::count(lost, "vial")),
        (None, _, missing) => format!("{headline}; {missing} more were cancelled"),
    };
    (headline, summary)
}
