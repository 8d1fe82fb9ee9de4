//! What the lead's adoptions add up to.

use std::collections::BTreeSet;

use atelier_api::{Brief, RowKey, VersionId};
use serde::{Deserialize, Serialize};

use super::Course;
use crate::{
    Changes,
    analysis::{Analyses, Claim},
    team::{Party, Team},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Conclusion {
    pub number: u32,
    /// The version whose adoption last changed it.
    pub changed_by: VersionId,
    pub replaces: Option<String>,
    /// A campaign rests on its newest adopted analysis alone.
    pub findings: BTreeSet<VersionId>,
    /// Each finding under each of its sources.
    citations: BTreeSet<(u64, VersionId)>,
    pub claim: Option<Claim>,
}

impl Conclusion {
    /// The other findings that share a source with this one.
    pub fn kin<'a>(&'a self, finding: VersionId, team: &'a Team) -> impl Iterator<Item = VersionId> {
        let citing = |&source| self.citations.range((source, VersionId(0))..=(source, VersionId(u32::MAX)));
        team[finding]
            .record
            .sources
            .iter()
            .flat_map(citing)
            .map(|(_, other)| *other)
            .filter(move |other| *other != finding)
    }

    fn add(&mut self, finding: VersionId, team: &Team) {
        self.findings.insert(finding);
        self.citations.extend(team[finding].record.sources.iter().map(|&source| (source, finding)));
    }

    fn remove(&mut self, finding: VersionId, team: &Team) {
        self.findings.remove(&finding);
        for &source in &team[finding].record.sources {
            self.citations.remove(&(source, finding));
        }
    }
}

impl Course {
    pub(super) fn retract(&mut self, version: VersionId, team: &Team, changes: &mut Changes) {
        self.conclusion = self.conclusion.take().and_then(|mut conclusion| {
            conclusion.remove(version, team);
            let replaces = Some(team[version].record.headline.clone());
            Some(Conclusion {
                number: conclusion.number + 1,
                changed_by: *conclusion.findings.last()?,
                replaces,
                ..conclusion
            })
        });
        changes.touch(RowKey::Conclusion);
    }

    /// Brings an adopted version into the conclusion, if the lead asked for it to that end.
    pub(super) fn conclude(
        &mut self,
        version: VersionId,
        (team, analyses): (&Team, &Analyses),
        changes: &mut Changes,
    ) {
        let Some(request) = team.task_of(version).map(|task| &task.request) else { return };
        let claim = analyses.claims.get(&version);
        if claim.is_none() && matches!(request.brief, Brief::Analyse { .. }) {
            // Corrections have left no reading to rank.
            let withdrawn = self.conclusion.take().into_iter().flat_map(|conclusion| conclusion.findings);
            return changes.rows.extend(withdrawn.map(RowKey::Version).chain([RowKey::Conclusion]));
        }
        let overtaken = claim.zip(self.claim()).is_some_and(|(new, old)| new.through < old.through);
        if request.requester != Party::Lead || overtaken || (request.round.is_some() && claim.is_none()) {
            return;
        }
        let conclusion = self.conclusion.get_or_insert(Conclusion {
            number: 1,
            changed_by: version,
            replaces: None,
            findings: BTreeSet::new(),
            citations: BTreeSet::new(),
            claim: None,
        });
        let before = &team[conclusion.changed_by].record;
        let compared = claim.zip(conclusion.claim.as_ref()).map(|(new, old)| (&new.best, &old.best));
        // A change too small to show in the rounded claim is not a new conclusion.
        let same = compared
            .is_some_and(|(new, old)| new.conditions == old.conditions && new.repeats == old.repeats)
            && before.headline == team[version].record.headline;
        if conclusion.changed_by != version && !same {
            let objective = self.charter.campaign.as_ref().map(|campaign| &campaign.objective);
            let worse = compared.zip(objective).is_some_and(|((new, old), objective)| {
                objective.merit(new.value) < objective.merit(old.value)
            });
            let corrected = conclusion.findings.first().is_some_and(|&last| team[last].stale);
            let why = if corrected && claim.is_some() {
                ", from before the entries changed"
            } else if compared
                .is_some_and(|(new, old)| new.conditions == old.conditions && new.repeats > old.repeats)
            {
                ", from before the repeats"
            } else if worse && before.headline != team[version].record.headline {
                ", which further readings did not bear out"
            } else if before.headline == team[version].record.headline && claim.is_some() {
                " at other conditions"
            } else {
                ""
            };
            (conclusion.number, conclusion.changed_by) = (conclusion.number + 1, version);
            conclusion.replaces = Some(format!("{}{why}", before.headline));
        }
        let last_analysis = conclusion.findings.first().copied().filter(|_| claim.is_some());
        for replaced in team.lineage(version).chain(last_analysis) {
            conclusion.remove(replaced, team);
            changes.touch(RowKey::Version(replaced));
        }
        conclusion.add(version, team);
        conclusion.claim = claim.cloned();
        changes.touch(RowKey::Conclusion);
        if let Some((round, claim)) = request.round.zip(claim) {
            self.rounds[round.index()].adopted = Some(claim.best.value);
            changes.touch(RowKey::Round(round));
        }
    }
}
