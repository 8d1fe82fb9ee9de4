//! What is kept from viewers and share links. A restricted version is still there, with its title and its standing.

use atelier_api::{MemberId, Moment, RESTRICTED, RowKey, Sight, VersionId};

use super::View;
use crate::{Goal, Refusal};

/// A goal as it was, for a reader with the sight that they have now.
pub struct Past {
    goal: Goal,
    audience: MemberId,
    sight: Sight,
}

impl Goal {
    /// What is restricted now is restricted in every replay.
    pub fn recall(&self, mut earlier: Goal, audience: MemberId) -> Past {
        earlier.team.restricted.clone_from(&self.team.restricted);
        Past { goal: earlier, audience, sight: self.sight(audience) }
    }
}

impl Past {
    pub fn view(&self) -> View<'_> {
        View { sight: self.sight, ..self.goal.view(self.audience).historical() }
    }
}

impl View<'_> {
    pub fn hides(&self, version: VersionId) -> bool {
        self.sight != Sight::Member && self.team.is_restricted(version)
    }

    pub fn may_read(&self, version: VersionId) -> Result<(), Refusal> {
        self.team.version(version)?;
        if self.hides(version) { Err(Refusal::Restricted) } else { Ok(()) }
    }

    /// For notes, the chat and the roster.
    pub fn may_listen(&self) -> Result<(), Refusal> {
        if self.sight == Sight::Link { Err(Refusal::Restricted) } else { Ok(()) }
    }

    /// Words from a version, or about it.
    pub(super) fn quote(&self, version: VersionId, words: &str) -> String {
        if self.hides(version) { RESTRICTED } else { words }.into()
    }

    pub fn moment_row(&self, moment: &Moment) -> Moment {
        match moment.subject {
            RowKey::Version(version) if !moment.detail.is_empty() => {
                Moment { detail: self.quote(version, &moment.detail), ..moment.clone() }
            }
            RowKey::Goal if !moment.detail.is_empty() => {
                Moment { detail: self.quote_any(moment.detail.clone()), ..moment.clone() }
            }
            _ => moment.clone(),
        }
    }

    pub(super) fn story_rows(&self, story: &[Moment]) -> Vec<Moment> {
        story.iter().map(|moment| self.moment_row(moment)).collect()
    }

    pub(super) fn quote_any(&self, words: String) -> String {
        if self.hides_any() { RESTRICTED.into() } else { words }
    }

    /// For words whose version is not known. Any restriction then hides them.
    pub(super) fn hides_any(&self) -> bool {
        self.sight != Sight::Member && !self.team.restricted.is_empty()
    }
}
