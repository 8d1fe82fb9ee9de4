//! Objection, review and adoption: the acts that decide what a version counts for.

use atelier_api::{
    Brief, MemberId, ObjectionId, Presence, Role, TaskState, Validity, VersionId,
    command::{Adopt, Object, Pass, Review, Verdict, Withdraw},
};

use super::{Event, OWNER, ObjectionRecord, Task, Team, notes};
use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    limits,
};

/// Accepts or rejects one exact version. Nobody who wrote any part of it may.
pub(crate) fn review(team: &Team, by: MemberId, Review { version, verdict, check }: Review) -> Decided {
    team.judgeable(by, version)?;
    team.holds(version)?;
    if team[version].review.is_some() {
        return Err(Refusal::NotNow("This version has been reviewed. To dispute that, object to it."));
    }
    if team.open_checks(version).any(|(_, check)| matches!(check.request.brief, Brief::Challenge { .. })) {
        return Err(Refusal::StillChallenged);
    }
    let same_bytes =
        team.lineage(version).filter(|&earlier| team[earlier].record.digest == team[version].record.digest);
    let mut rejections = same_bytes
        .filter_map(|earlier| team[earlier].review.as_ref())
        .filter(|review| review.verdict == Verdict::Reject);
    if verdict == Verdict::Accept
        && rejections.next().is_some_and(|last| last.by != by && team[last.by].presence == Presence::Active)
    {
        return Err(Refusal::NotYours { who: "the member who rejected these same bytes" });
    }
    let check = limits::prose("check", &check, limits::TEXT_CHARS)?;
    Ok(Decision::of(Event::Reviewed { version, by, verdict, check })
        .then_all(end_checks(team, by, version))
        .then_all(send_back(team, version).filter(|_| verdict == Verdict::Reject)))
}

/// Uses a version. Only its requester may, and only while its acceptance holds.
pub(crate) fn adopt(team: &Team, by: MemberId, Adopt { version }: Adopt) -> Decided {
    if team.requester(team.reviewable_task(version)?) != by {
        return Err(Refusal::NotYours { who: "the member who asked for this work" });
    }
    team.holds(version)?;
    if team.verdict(version) != Some(Verdict::Accept) {
        return Err(Refusal::NotAccepted);
    }
    if team[version].adoption.is_some() {
        return Err(Refusal::NotNow("This version is already adopted."));
    }
    Ok(Decision::of(Event::Adopted { version, by }))
}

pub(crate) fn object(
    goal: &Goal,
    by: MemberId,
    Object { version, reason, evidence, applies }: Object,
) -> Decided {
    let team = &goal.team;
    let task = team.judgeable(by, version)?;
    if let validity @ (Validity::Superseded | Validity::InputChanged) = team.validity(version) {
        return Err(Refusal::NoLongerHolds { title: team[version].title(), validity });
    }
    if task.request.round.is_some() && team[version].adoption.is_some() && !goal.course.rests_on(version) {
        return Err(Refusal::NotNow(
            "Later work has overtaken this version. Object to the conclusion instead.",
        ));
    }
    if team.open_objections(task).any(|(_, open)| open.record.by == by && open.record.version == version) {
        return Err(Refusal::NotNow("Your objection to this version is already open."));
    }
    limits::at_most("pieces of evidence", evidence.len(), limits::REFERENCES)?;
    evidence.iter().try_for_each(|&version| team.version(version).map(drop))?;
    let reason = limits::prose("reason", &reason, limits::TEXT_CHARS)?;
    Ok(Decision::of(Event::Objected(ObjectionRecord { version, by, reason, evidence }))
        .then_all(end_checks(team, by, version))
        .then_all(send_back(team, version))
        .then_all(notes::applying(team, applies)?)
        .creating(ObjectionId::after(team.objections.len()).0))
}

pub(crate) fn withdraw(team: &Team, by: MemberId, Withdraw { objection: id, reason }: Withdraw) -> Decided {
    let objection = team.objection(id)?;
    let objector = objection.record.by;
    if by != objector && by != OWNER {
        return Err(Refusal::NotYours { who: "its author or the owner" });
    }
    if objection.withdrawal.is_some() {
        return Err(Refusal::NotNow("That objection is already withdrawn."));
    }
    let task = team.reviewable_task(objection.record.version)?;
    let newest = task.output.unwrap_or(objection.record.version);
    let others: Vec<_> =
        team.open_objections(task).filter(|(other, _)| *other != id).map(|(_, o)| o).collect();

    let nothing_to_revise = task.state.is_owed()
        && others.iter().all(|other| other.record.version != newest)
        && team.validity(newest) == Validity::Contested
        && team.verdict(newest) != Some(Verdict::Reject);
    let restored =
        team[newest].record.task.filter(|_| nothing_to_revise).map(|task| Event::Restored { task });

    // The Critic goes on to test the revision. Anyone else was asked only about their objection.
    let satisfied =
        team[objector].role != Role::Critic && others.iter().all(|other| other.record.by != objector);
    let closed = team
        .open_checks(newest)
        .filter(|(_, check)| satisfied && team.assignee(check) == objector)
        .filter(|(_, check)| matches!(check.request.brief, Brief::Challenge { .. }))
        .map(|(task, _)| Event::Closed { task });

    let reason = limits::prose("reason", &reason, limits::TEXT_CHARS)?;
    Ok(Decision::of(Event::Withdrawn { objection: id, by, reason }).then_all(restored).then_all(closed))
}

pub(crate) fn pass(team: &Team, by: MemberId, Pass { task, reason }: Pass) -> Decided {
    let Brief::Challenge { version } = team.workable(by, task)?.request.brief else {
        return Err(Refusal::NotNow("Only a challenge can be passed."));
    };
    if team.open_objections(team.reviewable_task(version)?).any(|(_, open)| open.record.by == by) {
        return Err(Refusal::Contested);
    }
    Ok(Decision::of(Event::Passed { task, reason: limits::prose("reason", &reason, limits::TEXT_CHARS)? }))
}

/// A verdict completes its author's own check, and makes the others pointless.
fn end_checks(team: &Team, by: MemberId, version: VersionId) -> impl Iterator<Item = Event> {
    team.open_checks(version).map(move |(task, check)| match team.assignee(check) == by {
        true => Event::Closed { task },
        false => Event::Cancelled { task },
    })
}

fn send_back(team: &Team, version: VersionId) -> Option<Event> {
    let task = team[version].record.task.filter(|&task| team[task].state == TaskState::Returned)?;
    Some(Event::Reopened { task })
}

impl Team {
    pub(super) fn holds(&self, version: VersionId) -> Result<(), Refusal> {
        match self.validity(version) {
            Validity::Holds => Ok(()),
            Validity::Contested => Err(Refusal::Contested),
            validity => Err(Refusal::NoLongerHolds { title: self[version].title(), validity }),
        }
    }

    fn reviewable_task(&self, version: VersionId) -> Result<&Task, Refusal> {
        let reviewable = self.version(version)?.record.is_reviewable();
        let task = self.task_of(version).filter(|_| reviewable);
        let task = task
            .ok_or(Refusal::NotNow("Readings and attachments are recorded as they are, and not judged."))?;
        match task.state {
            state @ TaskState::Cancelled => Err(Refusal::TaskNotOpen { state }),
            _ => Ok(task),
        }
    }

    fn judgeable(&self, by: MemberId, version: VersionId) -> Result<&Task, Refusal> {
        let task = self.reviewable_task(version)?;
        if self.wrote_part_of(by, version) {
            return Err(Refusal::OwnWork);
        }
        Ok(task)
    }
}
