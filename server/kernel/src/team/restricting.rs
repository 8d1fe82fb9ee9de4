//! Evidence that is kept from those who only look on.

use std::collections::BTreeSet;

use atelier_api::{ContentKind, MemberId, VersionId, command::Restrict};

use super::{Event, Team};
use crate::{
    Refusal,
    decision::{Decided, Decision},
};

pub(crate) fn restrict(team: &Team, by: MemberId, Restrict { version, lift }: Restrict) -> Decided {
    let record = &team.version(version)?.record;
    if !matches!(record.kind, ContentKind::File | ContentKind::Finding) {
        return Err(Refusal::NotNow(
            "Only files and findings can be restricted. A campaign's own records are shown whole.",
        ));
    }
    if lift || record.author != by {
        team.operators_only(by)?;
    }
    let first = team.first_of(version);
    match (lift, team.restricted.contains(&first)) {
        (false, true) => Err(Refusal::NotNow("It is restricted already.")),
        (true, false) => Err(Refusal::NotNow("It has no restriction of its own to lift.")),
        _ => Ok(Decision::of(Event::Restricted { first, by, lifted: lift })),
    }
}

impl Team {
    pub(super) fn first_of(&self, version: VersionId) -> VersionId {
        self.lineage(version).last().unwrap_or(version)
    }

    /// A finding may quote whatever it rests on or revises, and nothing says what a late draft rests on.
    pub fn is_restricted(&self, version: VersionId) -> bool {
        let mut seen = BTreeSet::new();
        let mut next = if self.restricted.is_empty() { vec![] } else { vec![version] };
        while let Some(version) = next.pop() {
            let record = &self[version].record;
            if record.draft || self.restricted.contains(&self.first_of(version)) {
                return true;
            }
            if record.kind == ContentKind::Finding {
                next.extend(record.inputs.iter().chain(&record.revises).filter(|&&input| seen.insert(input)));
            }
        }
        false
    }
}
