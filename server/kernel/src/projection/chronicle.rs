//! The recent timeline, and the stories of how the conclusion came to be.

use std::collections::{BTreeMap, VecDeque};

use atelier_api::{Destination, Mark, Moment, MomentId, RowKey, TaskId, TurningPoint, VersionId, WallTime};
use serde::{Deserialize, Serialize};

use super::moments::Draft;
use crate::{Changes, goal::Course, team::Team};

/// How many moments a snapshot keeps. Older ones are a paged read.
const MOMENT_WINDOW: usize = 100;

/// How many steps a story keeps.
const STORY_LENGTH: usize = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Chronicle {
    pub recent: VecDeque<Moment>,
    /// What has happened to each artifact since it was last adopted.
    stories: BTreeMap<TaskId, Vec<Moment>>,
    pub changed_conclusion: Vec<Moment>,
    pub turning_point: Option<TurningPoint>,
}

impl Chronicle {
    pub fn moment(&self, id: MomentId) -> Option<&Moment> {
        self.recent.get(id.0.checked_sub(self.recent.front()?.id.0)? as usize)
    }

    pub fn record(
        &mut self,
        draft: Draft,
        at: WallTime,
        (course, team): (&Course, &Team),
        changes: &mut Changes,
    ) {
        let Draft { mark, from, to, text, detail, caption, subject, in_story } = draft;
        let id = MomentId(self.recent.back().map_or(1, |last| last.id.0 + 1));
        let moment = Moment { id, at, round: course.round(), mark, from, to, text, detail, caption, subject };
        if let (true, RowKey::Version(version)) = (in_story, subject) {
            self.tell(version, &moment, (course, team));
        }
        changes.touch(RowKey::Moment(id));
        changes.moments.push(moment.clone());
        self.recent.push_back(moment);
        if self.recent.len() > MOMENT_WINDOW {
            changes.rows.extend(self.recent.pop_front().map(|oldest| RowKey::Moment(oldest.id)));
        }
    }

    fn tell(&mut self, version: VersionId, moment: &Moment, (course, team): (&Course, &Team)) {
        let Some(task) = team[version].record.task else { return };
        let story = self.stories.entry(task).or_default();
        story.push(moment.clone());
        if story.len() > STORY_LENGTH {
            story.remove(0);
        }
        if moment.mark != Mark::Adoption {
            return;
        }
        let story = self.stories.remove(&task).unwrap_or_default();
        let Some(conclusion) = course.conclusion.as_ref().filter(|_| moment.to == Destination::Conclusion)
        else {
            return;
        };
        let fallen = story.iter().find_map(|step| match step.subject {
            RowKey::Version(claim) if matches!(step.mark, Mark::Objection | Mark::Failure) => {
                (team[claim].record.summary != team[version].record.summary).then_some((claim, step))
            }
            _ => None,
        });
        if let Some((claim, objection)) = fallen {
            self.turning_point = Some(TurningPoint {
                conclusion: conclusion.number,
                fallen: team[claim].record.headline.clone(),
                reason: objection.detail.clone(),
                story: story.clone(),
            });
        }
        if conclusion.changed_by == version {
            self.changed_conclusion = story;
        }
    }
}
