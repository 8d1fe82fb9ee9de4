//! What waits for the audience: only what they can still complete.

use atelier_api::{
    Admission, Brief, MemberId, Nature, Need, NeedKind, Presence, RemarkKind, RowKey, Sight, TaskId,
    TaskState, VersionId,
    command::{Answer, Pass, Verdict},
    wording,
};

use super::View;
use crate::{OWNER, team::Task};

const NEEDS_SHOWN: usize = 20;
const DETAIL_CHARS: usize = 300;

impl View<'_> {
    pub fn needs(&self) -> Vec<Need> {
        let acts = self
            .team
            .member(self.audience)
            .is_ok_and(|me| me.nature != Nature::BuiltIn && me.presence == Presence::Active)
            && self.sight == Sight::Member;
        if !acts || self.goal.course.ending.is_some() {
            return vec![];
        }
        // Tasks on offer come last, so that many of them cannot hide what is owed.
        let (offered, others): (Vec<_>, Vec<_>) =
            self.team.live().partition(|(_, task)| self.team.owed_by(task).is_none());
        let for_tasks = others.into_iter().chain(offered).filter_map(|(id, task)| self.need_for(id, task));
        self.requests()
            .chain(self.lab_needs())
            .chain(self.model_needs())
            .chain(self.observed_needs())
            .chain(for_tasks.take(NEEDS_SHOWN))
            .chain(self.decision())
            .chain(self.last_look())
            .collect()
    }

    pub(super) fn requests(&self) -> impl Iterator<Item = Need> {
        self.goal.access.requests.iter().filter(|_| self.audience == OWNER).map(|(&request, asked)| {
            let choices = [
                (
                    "Admit",
                    "It can read this goal, take tasks, object and review, once it agrees to the terms.",
                    Admission::Admit,
                ),
                ("Decline", "It is told no, and may ask again.", Admission::Decline),
                ("Block", "That key is refused from now on.", Admission::Block),
            ];
            Need {
                kind: NeedKind::Attend,
                from: None,
                seq: asked.seq,
                reason: format!("A device asks to join as “{}”", asked.name),
                detail: format!(
                    "Its key starts {}. Admit it only if that is what its screen shows.",
                    asked.key.short()
                ),
                subject: RowKey::Goal,
                choices: choices
                    .into_iter()
                    .filter_map(|(label, effect, answer)| {
                        self.offer(label, effect, None, Answer { request, answer })
                    })
                    .collect(),
            }
        })
    }

    fn need_for(&self, id: TaskId, task: &Task) -> Option<Need> {
        let (team, me) = (self.team, self.audience);
        let (title, requester) = (&task.request.title, team.requester(task));
        let is_agent = team[me].nature != Nature::Person && self.goal.takes_tasks(me);
        let name = |member: MemberId| &team[member].name;
        let about_task = |kind, from, reason, detail: &str| Need {
            kind,
            from: Some(from),
            seq: task.stirred,
            reason,
            detail: wording::excerpt(detail, DETAIL_CHARS),
            subject: RowKey::Task(id),
            choices: self.recovery(id, task),
        };
        let about = |kind, version: VersionId, reason| Need {
            subject: RowKey::Version(version),
            choices: self.judgements(version),
            ..about_task(kind, team[version].record.author, reason, &team[version].record.summary)
        };
        let holder = team.assignee(task);
        match task.state {
            TaskState::Failed if team.steers(me) || me == requester => {
                let reason = format!("{} could not do “{title}”", name(holder));
                Some(about_task(NeedKind::Attend, holder, reason, task.remark.as_deref().unwrap_or_default()))
            }
            TaskState::Lapsed
                if team.steers(me) || me == requester || (is_agent && team.may_recover(task, me)) =>
            {
                let reason = format!("{}'s lease on “{title}” ran out", name(holder));
                Some(about_task(
                    NeedKind::Recover,
                    holder,
                    reason,
                    "Its process may still be running. A late result is kept as a draft.",
                ))
            }
            TaskState::Queued | TaskState::Running => {
                let offered = is_agent && me != requester && !self.goal.course.paused;
                team.owed_by(task).map_or(offered, |owing| owing == me).then_some(())?;
                let kind = if task.state == TaskState::Running { NeedKind::Finish } else { NeedKind::Take };
                Some(match &task.request.brief {
                    Brief::Question => return None,
                    Brief::Run => return self.sheet_need(id),
                    Brief::Review { version } => about(NeedKind::Review, *version, title.clone()),
                    Brief::Challenge { version } => {
                        let objected = team.task_of(*version).is_some_and(|work| {
                            team.open_objections(work).any(|(_, open)| open.record.by == me)
                        });
                        let reason = if objected {
                            format!("Does {} answer your objection?", team[*version].title())
                        } else if team
                            .task_of(*version)
                            .is_some_and(|work| work.request.brief == Brief::Analyse { closing: true })
                        {
                            format!(
                                "{title}. The goal concludes on it, so first order any standards and repeats of the winner"
                            )
                        } else {
                            title.clone()
                        };
                        let record = &team[*version].record;
                        let same = record
                            .revises
                            .is_some_and(|earlier| team[earlier].record.summary == record.summary);
                        let mut need = about(NeedKind::Challenge, *version, reason);
                        need.choices.extend(self.offer(
                            "No objection",
                            "It goes on to be reviewed.",
                            Some("What did you check?"),
                            Pass { task: id, reason: String::new() },
                        ));
                        Need {
                            detail: format!(
                                "{}{}",
                                if same { "Its claim is unchanged: " } else { "" },
                                need.detail
                            ),
                            ..need
                        }
                    }
                    _ if task.output.is_some() => {
                        let (from, why) = self.why_sent_back(task);
                        about_task(kind, from, format!("Revise “{title}”"), &why)
                    }
                    brief => {
                        let detail = if let Brief::Work { detail, .. } = brief { detail } else { "" };
                        about_task(kind, requester, format!("{} asks for “{title}”", name(requester)), detail)
                    }
                })
            }
            TaskState::Returned => {
                let version = task.output?;
                let name = team[version].title();
                if team.adoptable(task).is_some() {
                    return (requester == me)
                        .then(|| about(NeedKind::Adopt, version, format!("Adopt {name}")));
                }
                (me == OWNER).then_some(())?;
                if team
                    .open_objections(task)
                    .any(|(_, open)| team[open.record.by].presence != Presence::Active)
                {
                    return Some(about(
                        NeedKind::Attend,
                        version,
                        format!("An objection to {name} is open, and its author is away"),
                    ));
                }
                let stranded = team[version].review.is_none() && team.reviewer(task, version).is_none();
                stranded.then(|| {
                    about(
                        NeedKind::Attend,
                        version,
                        format!("Invite someone to review {name}, which you wrote"),
                    )
                })
            }
            TaskState::Blocked if me == requester => {
                let blocker = &team[team.blocker(task)?];
                let reason = format!("“{title}” waits for “{}”, which was cancelled", blocker.request.title);
                (blocker.state == TaskState::Cancelled)
                    .then(|| about_task(NeedKind::Attend, requester, reason, ""))
            }
            _ => None,
        }
    }

    fn why_sent_back(&self, task: &Task) -> (MemberId, String) {
        let team = self.team;
        let objection =
            team.open_objections(task).last().map(|(_, open)| (open.record.by, &open.record.reason));
        let review = task.output.and_then(|version| team[version].review.as_ref());
        let rejection = review.filter(|review| review.verdict == Verdict::Reject);
        let remarks = task.output.into_iter().flat_map(|version| self.goal.analyses.remarks_on(version));
        let request = remarks.map(|(_, remark)| remark).rfind(|remark| remark.kind == RemarkKind::AskedAgain);
        match objection
            .or(rejection.map(|review| (review.by, &review.check)))
            .or(request.map(|remark| (remark.by, &remark.text)))
        {
            Some((by, words)) => (by, format!("{}: {words}", team[by].name)),
            None => (team.requester(task), "Something that it rests on has a newer version.".into()),
        }
    }

    fn decision(&self) -> Option<Need> {
        let has_nothing_to_decide = self.audience == OWNER && self.goal.is_watching();
        if self.audience != self.team.lead() || !self.lead_has_a_free_hand() || has_nothing_to_decide {
            return None;
        }
        let course = &self.goal.course;
        let best = |best| format!("The best so far is {best}.");
        let (reason, detail) = match (course.campaign(), &course.conclusion) {
            (Some(_), Some(conclusion)) => {
                ("Decide what comes next", best(&self.team[conclusion.changed_by].record.summary))
            }
            (Some(_), None) => ("Decide what comes next", "Nothing has been measured yet.".into()),
            (None, Some(_)) => ("Ask for more work, or complete the goal", course.charter.success.clone()),
            (None, None) => ("Ask someone for the first piece of work", course.charter.purpose.clone()),
        };
        Some(Need {
            kind: NeedKind::Decide,
            from: None,
            seq: self.team.stirred,
            reason: reason.into(),
            detail: wording::excerpt(&detail, DETAIL_CHARS),
            subject: RowKey::Goal,
            choices: self.next_round().into_iter().chain(self.closing()).chain(self.completion()).collect(),
        })
    }
}
