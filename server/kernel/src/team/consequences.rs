//! What returned work raises by itself: challenges, a review, or a revision when an input changed.

use atelier_api::{Brief, MemberId, Role, TaskState, Validity, VersionId};

use super::{Event, Party, Request, Task, Team};
use crate::decision::Decision;

pub(crate) fn consequence(team: &Team) -> Option<Decision> {
    team.live().filter(|(_, task)| task.state == TaskState::Returned).find_map(|(id, task)| {
        let version = task.output?;
        if team.validity(version) == Validity::InputChanged {
            let pointless = team.open_checks(version).map(|(task, _)| Event::Cancelled { task });
            return Some(Decision::of(Event::Reopened { task: id }).then_all(pointless));
        }
        missing_check(team, task, version).map(|request| Decision::of(Event::Asked(request)))
    })
}

fn missing_check(team: &Team, task: &Task, version: VersionId) -> Option<Request> {
    let raised = || team[version].checks.iter().map(|&id| (id, &team[id]));
    let standing = || raised().filter(|(_, check)| check.state != TaskState::Cancelled);
    let request = |verb: &str, brief, assignee, after| Request {
        title: format!("{verb} {}", team[version].title()),
        brief,
        requester: task.request.requester,
        assignee: Party::Member(assignee),
        round: task.request.round,
        after,
    };

    let challenge = Brief::Challenge { version };
    let has_challenged = |member| {
        standing().any(|(_, check)| check.request.brief == challenge && team.assignee(check) == member)
    };
    if let Some(challenger) = team.challengers(task).find(|&member| !has_challenged(member)) {
        return Some(request("Challenge", challenge, challenger, vec![]));
    }

    let review = Brief::Review { version };
    if team[version].review.is_some()
        || team.open_checks(version).any(|(_, check)| check.request.brief == review)
    {
        return None;
    }
    let challenges = team.open_checks(version).map(|(id, _)| id).collect();
    Some(request("Review", review, team.reviewer(task, version)?, challenges))
}

impl Team {
    /// The Critic sees every analysis, and an objector sees every revision.
    pub fn challengers<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = MemberId> {
        let critic = self.in_role(Role::Critic).ok().filter(|_| task.request.brief == Brief::Analyse);
        critic.into_iter().chain(self.open_objections(task).map(|(_, objection)| objection.record.by))
    }

    /// Someone who wrote no part of the version: a third party if there is one, else the requester.
    pub fn reviewer(&self, task: &Task, version: VersionId) -> Option<MemberId> {
        let role = if task.request.round.is_some() { Role::Verifier } else { Role::Person };
        self.member_ids()
            .filter(|&member| self[member].role == role && !self.wrote_part_of(member, version))
            .min_by_key(|&member| member == self.requester(task))
    }
}
