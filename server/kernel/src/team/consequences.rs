//! What returned work raises by itself: challenges, a review, or a revision when an input changed.

use atelier_api::{Brief, MemberId, Presence, Role, TaskState, Validity, VersionId, command::Verdict};

use super::{Event, OWNER, Party, Request, Task, Team};
use crate::decision::Decision;

pub(crate) fn consequence(team: &Team) -> Option<Decision> {
    team.live().filter(|(_, task)| task.state == TaskState::Returned).find_map(|(id, task)| {
        let version = task.output?;
        if team.validity(version) == Validity::InputChanged {
            let pointless = team.open_checks(version).map(|(task, _)| Event::Cancelled { task });
            return Some(Decision::of(Event::Reopened { task: id }).then_all(pointless));
        }
        let unheard = |check: &Task| team[team.assignee(check)].silent && check.state == TaskState::Queued;
        let mut reviews =
            team.open_checks(version).filter(|(_, check)| check.request.brief == Brief::Review { version });
        if let Some((review, _)) = reviews.find(|(_, check)| unheard(check))
            && team.reviewer(task, version).is_some_and(|other| !team[other].silent)
        {
            return Some(Decision::of(Event::Cancelled { task: review }));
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
    // Someone whose objection is open has not finished with it, whatever they did before.
    let objects = |member| team.open_objections(task).any(|(_, open)| open.record.by == member);
    let has_challenged = |member| {
        let mut theirs = standing()
            .filter(|(_, check)| check.request.brief == challenge && team.assignee(check) == member);
        theirs.any(|(_, check)| check.state.is_owed() || !objects(member))
    };
    if let Some(challenger) = team.challengers(task).find(|&member| !has_challenged(member)) {
        return Some(request("Challenge", challenge, challenger, vec![]));
    }

    // An objection whose author is away waits for the owner, and until then nobody could review.
    if team.open_objections(task).any(|(_, open)| team[open.record.by].presence != Presence::Active) {
        return None;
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
        let critic =
            self.in_role(Role::Critic).ok().filter(|_| matches!(task.request.brief, Brief::Analyse { .. }));
        let objectors = self.open_objections(task).map(|(_, objection)| objection.record.by);
        critic.into_iter().chain(objectors.filter(|&member| self[member].presence == Presence::Active))
    }

    /// Someone who wrote no part of the version. Whoever rejected the last one sees the revision.
    /// Otherwise an agent that has fallen silent comes last, after the owner and the requester.
    pub fn reviewer(&self, task: &Task, version: VersionId) -> Option<MemberId> {
        let independent = |member: &MemberId| !self.wrote_part_of(*member, version);
        let verifier = task.request.round.and_then(|_| self.in_role(Role::Verifier).ok()).filter(independent);
        let others = self.member_ids().filter(|&member| self.takes_offers(member) && self[member].judges);
        let rejected = self.lineage(version).skip(1).find_map(|earlier| self[earlier].review.as_ref());
        let rejecter = rejected.filter(|review| review.verdict == Verdict::Reject).map(|review| review.by);
        let rejecter =
            rejecter.filter(|&member| self[member].presence == Presence::Active).filter(independent);
        rejecter.or(verifier).or_else(|| {
            others
                .filter(independent)
                .min_by_key(|&member| (self[member].silent, member == OWNER, member == self.requester(task)))
        })
    }
}
