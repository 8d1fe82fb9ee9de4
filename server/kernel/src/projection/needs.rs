//! Needs you: only what the audience, a person, can still complete.

use atelier_api::{Brief, Need, Role, RowKey, TaskId, TaskState, VersionId};

use super::View;
use crate::{OWNER, team::Task};

const NEEDS_SHOWN: usize = 20;

impl View<'_> {
    pub fn needs(&self) -> Vec<Need> {
        let is_person = self.team.member(self.audience).is_ok_and(|member| member.role == Role::Person);
        if !is_person || self.goal.course.ending.is_some() {
            return vec![];
        }
        let for_tasks = self.team.live().filter_map(|(id, task)| self.need_for(id, task));
        for_tasks.take(NEEDS_SHOWN).chain(self.decision()).collect()
    }

    fn need_for(&self, id: TaskId, task: &Task) -> Option<Need> {
        let (team, me) = (self.team, self.audience);
        let title = &task.request.title;
        let about_task = |reason, detail: &str| Need {
            reason,
            detail: atelier_api::wording::excerpt(detail, 300),
            subject: RowKey::Task(id),
            choices: self.recovery(id, task),
        };
        match task.state {
            TaskState::Failed if me == OWNER => {
                let reason = format!("{} could not do “{title}”", team[team.assignee(task)].name);
                Some(about_task(reason, task.remark.as_deref().unwrap_or_default()))
            }
            TaskState::Queued | TaskState::Running if team.assignee(task) == me => {
                match &task.request.brief {
                    Brief::Work { .. } if task.output.is_some() => {
                        Some(about_task(format!("Revise “{title}”"), &self.why_sent_back(task)))
                    }
                    Brief::Work { detail } => Some(about_task(
                        format!("{} asks for “{title}”", team[team.requester(task)].name),
                        detail,
                    )),
                    Brief::Review { version } => Some(self.about(*version, title.clone())),
                    Brief::Challenge { version } => {
                        Some(self.about(
                            *version,
                            format!("Does {} answer your objection?", team[*version].title()),
                        ))
                    }
                    _ => None,
                }
            }
            TaskState::Returned => {
                let version = task.output?;
                let name = team[version].title();
                if team.adoptable(task).is_some() {
                    return (team.requester(task) == me)
                        .then(|| self.about(version, format!("Adopt {name}")));
                }
                let stranded =
                    me == OWNER && team[version].review.is_none() && team.reviewer(task, version).is_none();
                stranded
                    .then(|| self.about(version, format!("Invite someone to review {name}, which you wrote")))
            }
            _ => None,
        }
    }

    fn about(&self, version: VersionId, reason: String) -> Need {
        Need {
            reason,
            detail: self.team[version].record.summary.clone(),
            subject: RowKey::Version(version),
            choices: self.version_actions(version),
        }
    }

    fn why_sent_back(&self, task: &Task) -> String {
        let team = self.team;
        let objection =
            team.open_objections(task).last().map(|(_, open)| (open.record.by, &open.record.reason));
        let review = task.output.and_then(|version| team[version].review.as_ref());
        let rejection = review.filter(|review| review.verdict == atelier_api::command::Verdict::Reject);
        match objection.or(rejection.map(|review| (review.by, &review.check))) {
            Some((by, words)) => format!("{}: {words}", team[by].name),
            None => "Something that it rests on has a newer version.".into(),
        }
    }

    fn decision(&self) -> Option<Need> {
        if self.audience != self.team.lead() || !self.lead_has_a_free_hand() {
            return None;
        }
        let course = &self.goal.course;
        let (reason, detail) = match (course.campaign(), &course.conclusion) {
            (Some(_), _) => ("Decide what comes next", self.summary_of_progress()),
            (None, Some(_)) => ("Ask for more work, or complete the goal", course.charter.success.clone()),
            (None, None) => ("Ask someone for the first piece of work", course.charter.purpose.clone()),
        };
        Some(Need {
            reason: reason.into(),
            detail: atelier_api::wording::excerpt(&detail, 300),
            subject: RowKey::Goal,
            choices: self.next_round().into_iter().chain(self.completion()).collect(),
        })
    }

    fn summary_of_progress(&self) -> String {
        let conclusion = self.goal.course.conclusion.as_ref();
        conclusion.map_or("Nothing has been measured yet.".into(), |conclusion| {
            format!("The best so far is {}.", self.team[conclusion.changed_by].record.summary)
        })
    }
}
