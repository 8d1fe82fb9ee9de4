//! The last part of applying an event: its moment, and the rows that show more than one module's records.

use atelier_api::{Brief, Nature, Role, RowKey, VersionId, WallTime};

use super::moments;
use crate::{Changes, Event, Goal, goal, team};

impl Goal {
    pub(crate) fn report(&mut self, event: &Event, at: WallTime, changes: &mut Changes) {
        if let Some(draft) = moments::describe(self, event) {
            self.chronicle.record(draft, at, (&self.course, &self.team), changes);
        }
        changes.touch(RowKey::Goal);
        changes.touch(RowKey::Member(self.team.lead()));
        match event {
            Event::Team(team::Event::Ranked { .. } | team::Event::Restricted { .. }) => {
                changes.rows.extend(self.current_keys().chain(self.said_keys()))
            }
            Event::Goal(
                goal::Event::Paused { .. } | goal::Event::Resumed { .. } | goal::Event::Ended { .. },
            )
            | Event::Team(
                team::Event::LeadChanged { .. }
                | team::Event::PresenceChanged { .. }
                | team::Event::Embodied { .. },
            ) => changes.rows.extend(self.current_keys()),
            Event::Team(team::Event::Joined { nature: Nature::Agent | Nature::Model, role, .. })
                if *role != Role::Contributor =>
            {
                changes.rows.extend(self.current_keys())
            }
            Event::Gateway(_) | Event::Run(_) | Event::Floor(_) => {
                changes.touch(RowKey::Workcell);
                let runs = self.team.live().filter(|(_, task)| task.request.brief == Brief::Run);
                changes.rows.extend(runs.map(|(id, _)| RowKey::Task(id)));
                changes.rows.extend(self.team.in_role(Role::Lab).map(RowKey::Member));
            }
            Event::Team(_) => {
                let mut changed =
                    changes.rows.range(RowKey::Version(VersionId(0))..=RowKey::Version(VersionId(u32::MAX)));
                if changed
                    .any(|key| matches!(key, RowKey::Version(version) if self.course.rests_on(*version)))
                {
                    changes.touch(RowKey::Conclusion);
                }
            }
            _ => {}
        }
    }
}
