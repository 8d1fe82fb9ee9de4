//! Members, tasks, versions and notes.

use atelier_api::{
    Activity, Brief, Digest, MemberId, MemberRow, Nature, NoteRow, NoteTag, ObjectionId, ObjectionRow,
    Presence, ReviewReceipt, Standing, TaskId, TaskRow, TaskState, Validity, VersionId, VersionLink,
    VersionRow, WallTime, Withdrawal, command::Verdict,
};

use super::View;
use crate::{Note, OWNER, Refusal, team::Task};

/// How long a task may sit in the queue before it is flagged.
const PATIENCE_MS: u64 = 5 * 60_000;

impl View<'_> {
    pub(super) fn member_row(&self, id: MemberId) -> MemberRow {
        let member = &self.team[id];
        let (activity, status) = self.doing(id);
        MemberRow {
            id,
            name: member.name.clone(),
            nature: member.nature,
            role: member.role,
            rank: member.rank,
            presence: member.presence,
            takes_tasks: self.goal.takes_tasks(id) && member.presence.is_in(),
            team: member.team.clone(),
            activity,
            status: if id == self.team.lead() {
                format!("Leads · {}", lower_first(&status))
            } else {
                status
            },
            observed: self.goal.watched.members.get(&id).cloned().map(Box::new),
            actions: self.member_actions(id),
        }
    }

    fn doing(&self, member: MemberId) -> (Activity, String) {
        let team = self.team;
        let owed = |state| {
            let mut tasks = team.live().filter(|(_, task)| task.request.brief != Brief::Question);
            tasks.find(|(_, task)| task.state == state && team.owed_by(task) == Some(member))
        };
        if team[member].presence != Presence::Active {
            return (Activity::Idle, format!("{:?}", team[member].presence));
        }
        if let Some((activity, status)) = self.model_status(member) {
            return (activity, status.into());
        }
        if owed(TaskState::Lapsed).is_some() {
            return (Activity::Failed, "Its lease ran out".into());
        }
        if owed(TaskState::Failed).is_some() {
            return (Activity::Failed, "Could not finish".into());
        }
        let observed = self.observed_status(member);
        let busy = observed
            .clone()
            .filter(|(activity, _)| matches!(activity, Activity::Working | Activity::Waiting));
        if let Some(busy) = busy {
            return busy;
        }
        if let Some((id, task)) = owed(TaskState::Running) {
            let held = self.goal.course.paused && team[member].nature == Nature::BuiltIn;
            if held && !(task.request.brief == Brief::Run && self.goal.devices_at_work().next().is_some()) {
                return (Activity::Waiting, "Paused".into());
            }
            return (Activity::Working, self.running(id, task));
        }
        if owed(TaskState::Queued).is_some() {
            return (Activity::Waiting, "Has a task waiting".into());
        }
        match owed(TaskState::Blocked).and_then(|(_, task)| team.blocker(task)) {
            Some(blocker) => (
                Activity::Waiting,
                format!(
                    "Waits for {}",
                    team.owed_by(&team[blocker]).map_or("earlier work", |other| &team[other].name)
                ),
            ),
            None if member == team.lead() && self.goal.course.ending.is_none() => {
                (Activity::Idle, self.leading())
            }
            None if team[member].nature == Nature::Observed => {
                observed.unwrap_or((Activity::Idle, "Observed".into()))
            }
            None => observed.unwrap_or((Activity::Idle, "Idle".into())),
        }
    }

    fn leading(&self) -> String {
        let team = self.team;
        if team.live().any(|(_, task)| team.adoptable(task).is_some() && team.requester(task) == team.lead())
        {
            "Must adopt".into()
        } else if self.goal.is_watching() {
            "Watching".into()
        } else if self.lead_has_a_free_hand() {
            "Deciding".into()
        } else {
            "Waiting".into()
        }
    }

    fn running(&self, id: TaskId, task: &Task) -> String {
        match task.request.brief {
            Brief::Run => self.sheet_status(id).unwrap_or_else(|| self.run_status(id)),
            _ if task.output.is_some() => "Revising".into(),
            Brief::Plan { .. } => "Planning".into(),
            Brief::Analyse { .. } => "Analysing".into(),
            Brief::Challenge { .. } => "Challenging".into(),
            Brief::Review { .. } => "Reviewing".into(),
            Brief::Question | Brief::Work { .. } => "Working".into(),
        }
    }

    /// Any task, even one too old for the snapshot.
    pub fn task_row(&self, id: TaskId) -> Result<TaskRow, Refusal> {
        let team = self.team;
        let task = team.task(id)?;
        let question = task.request.brief == Brief::Question;
        let waits = task.state == TaskState::Queued && !question && !self.goal.course.paused;
        Ok(TaskRow {
            id,
            title: task.request.title.clone(),
            brief: task.request.brief.clone(),
            requester: team.requester(task),
            assignee: team.owed_by(task),
            lease: task.lease(),
            state: task.state,
            status: self.task_status(id, task),
            since: task.since,
            neglected_at: waits.then_some(WallTime(task.since.0 + PATIENCE_MS)),
            after: task.request.after.clone(),
            inputs: team.inputs(task),
            output: task.output,
            returnable: matches!(task.request.brief, Brief::Work { .. })
                && !self.historical
                && self.goal.course.ending.is_none()
                && team.may_return(self.audience, id).is_ok(),
            actions: self.task_actions(id, task),
        })
    }

    fn task_status(&self, id: TaskId, task: &Task) -> String {
        let team = self.team;
        let remark = task.remark.as_deref().unwrap_or("Done");
        let remark = match task.request.brief {
            Brief::Challenge { version } | Brief::Review { version } if task.remark.is_some() => {
                &self.quote(version, remark)
            }
            _ => remark,
        };
        match task.state {
            TaskState::Blocked => match team.blocker(task).map(|blocker| &team[blocker]) {
                Some(blocker) if blocker.state == TaskState::Cancelled => {
                    format!("Waits for “{}”, which was cancelled", blocker.request.title)
                }
                Some(blocker) if blocker.request.round.is_some() => format!("Waits for {}", noun(blocker)),
                Some(blocker) => format!("Waits for “{}” to be accepted", blocker.request.title),
                None => "Waits: an input is contested".into(),
            },
            TaskState::Queued if task.request.brief == Brief::Question => {
                "Open until the goal completes".into()
            }
            TaskState::Queued if task.output.is_some() => "Sent back to be revised".into(),
            TaskState::Queued => "Not picked up yet".into(),
            TaskState::Running => self.running(id, task),
            TaskState::Lapsed => "Its lease ran out, and it needs recovering".into(),
            TaskState::Failed => format!("Failed: {remark}"),
            TaskState::Returned => "Returned".into(),
            TaskState::Done => remark.into(),
            TaskState::Cancelled => "Cancelled".into(),
        }
    }

    /// Any version, even one too old for the snapshot.
    pub fn version_row(&self, id: VersionId) -> Result<VersionRow, Refusal> {
        let team = self.team;
        let version = team.version(id)?;
        let (record, task) = (&version.record, team.task_of(id));
        Ok(VersionRow {
            id,
            title: version.title(),
            number: record.number,
            kind: record.kind,
            summary: self.quote(id, &record.summary),
            restricted: team.is_restricted(id),
            digest: if self.hides(id) { Digest(String::new()) } else { record.digest.clone() },
            authority: record.authority,
            author: record.author,
            requester: task.map(|task| team.requester(task)),
            task: record.task,
            returned: version.returned,
            witnessed: record.seat.map(|seat| match &self.goal.access.seats[seat.index()].key {
                Some(key) => format!("A signature by seat {seat}, key {}", key.short()),
                None => format!("The bearer token of seat {seat}, unsigned"),
            }),
            inputs: record.inputs.iter().map(|&input| self.link(input)).collect(),
            revises: record.revises.map(|earlier| self.link(earlier)),
            objections: task
                .iter()
                .flat_map(|task| &task.objections)
                .map(|&id| self.objection_row(id))
                .collect(),
            reviewable: record.is_reviewable(),
            review: version
                .review
                .clone()
                .map(|review| ReviewReceipt { check: self.quote(id, &review.check), ..review }),
            validity: team.validity(id),
            adoption: version.adoption,
            standing: self.standing(id),
            actions: self.version_actions(id),
        })
    }

    fn standing(&self, id: VersionId) -> Standing {
        let version = &self.team[id];
        match (self.team.validity(id), self.team.verdict(id)) {
            (Validity::Superseded, _) => Standing::Superseded,
            (Validity::InputChanged, _) => Standing::Stale,
            (Validity::InputContested, _) => Standing::Doubted,
            (Validity::Contested, _) => Standing::Contested,
            (_, Some(Verdict::Reject)) => Standing::Rejected,
            (_, Some(Verdict::Accept)) if version.adoption.is_some() => Standing::Adopted,
            (_, Some(Verdict::Accept)) => Standing::Accepted,
            (_, None) if version.record.is_reviewable() => Standing::Unreviewed,
            (_, None) if version.record.draft => Standing::Draft,
            (_, None) => Standing::Recorded,
        }
    }

    fn objection_row(&self, id: ObjectionId) -> ObjectionRow {
        let objection = &self.team[id];
        ObjectionRow {
            id,
            by: objection.record.by,
            against: self.link(objection.record.version),
            reason: self.quote(objection.record.version, &objection.record.reason),
            evidence: objection.record.evidence.iter().map(|&version| self.link(version)).collect(),
            withdrawal: objection.withdrawal.as_ref().map(|gone| Withdrawal {
                by: gone.by,
                reason: self.quote(objection.record.version, &gone.reason),
            }),
        }
    }

    pub fn note_row(&self, note: &Note) -> NoteRow {
        NoteRow {
            id: note.id,
            text: match (&note.record.tag, note.record.cites) {
                (Some(NoteTag::Result), Some(version)) => self.quote(version, &note.record.text),
                _ => note.record.text.clone(),
            },
            by: note.record.by,
            at: note.at,
            to: note.record.to,
            cites: note.record.cites.map(|version| self.link(version)),
            reply_to: note.record.reply_to,
            status: self.team.note_status(note),
            tag: match &note.record.tag {
                Some(NoteTag::Created(_)) if self.audience != OWNER => Some(NoteTag::Confirmed),
                tag => tag.clone(),
            },
        }
    }

    fn link(&self, id: VersionId) -> VersionLink {
        VersionLink { id, title: self.team[id].title() }
    }
}

/// What a round's task delivers.
fn noun(task: &Task) -> &'static str {
    match task.request.brief {
        Brief::Plan { .. } => "the plan",
        Brief::Run => "the readings",
        Brief::Analyse { .. } => "the analysis",
        _ => "the challenge",
    }
}

pub(super) fn lower_first(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
}
