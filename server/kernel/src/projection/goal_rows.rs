//! The goal's header, its conclusion and its rounds.

use std::collections::BTreeSet;

use atelier_api::{
    AdoptedFinding, ConclusionRow, GoalRow, GoalSummary, LabRow, MemberId, Phase, RESTRICTED, RoundId,
    RoundRow, TaskState, TurningPoint, VersionId, wording,
};

use super::View;
use crate::{Campaign, OWNER, goal::Conclusion, team::SPACE};

/// How many findings the conclusion's row holds.
const FINDINGS_SHOWN: usize = 50;

/// How many of those that share a source with a finding are named.
const KIN_SHOWN: usize = 10;

impl View<'_> {
    pub fn goal_row(&self) -> GoalRow {
        let course = &self.goal.course;
        let needs = self.needs();
        let (phase, reason) = self.phase(needs.first().map(|need| need.reason.clone()));
        GoalRow {
            id: self.goal.id.clone(),
            title: course.charter.title.clone(),
            purpose: course.charter.purpose.clone(),
            success: course.charter.success.clone(),
            synthetic: course.charter.synthetic,
            watching: self.goal.is_watching(),
            phase,
            outcome: course.ending.as_ref().map(|ending| ending.outcome),
            reason,
            lead: self.team.lead(),
            yours: self.audience == OWNER,
            steers: self.team.steers(self.audience),
            sight: self.sight,
            updated: self.goal.updated,
            lab: course.campaign().map(|campaign| self.lab_row(campaign)),
            needs,
            actions: self.goal_actions(),
        }
    }

    /// The goal's line in a list.
    pub fn summary(&self) -> GoalSummary {
        let course = &self.goal.course;
        let findings = course.conclusion.as_ref().map_or(0, |conclusion| conclusion.findings.len());
        GoalSummary {
            id: self.goal.id.clone(),
            title: course.charter.title.clone(),
            phase: self.phase(self.needs().pop().map(|need| need.reason)).0,
            outcome: course.ending.as_ref().map(|ending| ending.outcome),
            conclusion: course
                .conclusion
                .as_ref()
                .map(|c| self.quote(c.changed_by, &self.team[c.changed_by].record.headline)),
            progress: match course.campaign() {
                Some(campaign) => {
                    format!("{} of {} experiments", self.goal.measured(), campaign.experiments)
                }
                None if self.goal.is_watching() => {
                    format!("{} observed", wording::count(self.goal.watched.members.len(), "agent"))
                }
                None => format!("{} adopted", wording::count(findings, "finding")),
            },
            watching: self.goal.is_watching(),
            created: course.created,
        }
    }

    pub(super) fn phase(&self, need: Option<String>) -> (Phase, Option<String>) {
        let (course, team) = (&self.goal.course, self.team);
        if course.ending.is_some() {
            return (Phase::Completed, self.goal.stop_report());
        }
        if let Some((_, task)) = team.live().find(|(_, task)| task.state == TaskState::Failed) {
            let (name, remark) =
                (&team[team.assignee(task)].name, task.remark.as_deref().unwrap_or_default());
            return (Phase::Problem, Some(format!("{name} could not do “{}”. {remark}", task.request.title)));
        }
        if course.paused {
            let going =
                self.goal.devices_at_work().map(|(device, doing)| format!(" {device} finishes {doing}."));
            return (Phase::Paused, Some(format!("No new work starts.{}", going.collect::<String>())));
        }
        need.map_or((Phase::Working, None), |need| (Phase::NeedsYou, Some(need)))
    }

    fn lab_row(&self, campaign: &Campaign) -> LabRow {
        let goal = self.goal;
        let corrections = goal.course.claim().into_iter().flat_map(|claim| &claim.corrections);
        LabRow {
            source: campaign.source.clone(),
            notes: campaign.notes.clone(),
            bench: campaign.bench,
            repeats: campaign.repeats,
            history: goal.runs.history,
            confirming: goal.runs.confirming.clone(),
            disclosure: (self.audience == OWNER && !campaign.bench).then(|| campaign.disclosure.clone()),
            objective: campaign.objective.clone(),
            parameters: campaign.labels(),
            space: SPACE,
            readings: goal.runs.newest_readings,
            round: goal.course.round(),
            budget: goal.budget(campaign),
            closing_owed: goal.closing_is_owed(),
            speed: campaign.speed,
            declined: goal.plans.declined.clone(),
            miscalibrated: corrections.map(|correction| correction.detector).collect(),
        }
    }

    pub(super) fn conclusion_row(&self) -> Option<ConclusionRow> {
        let (course, chronicle) = (&self.goal.course, &self.goal.chronicle);
        let conclusion = course.conclusion.as_ref()?;
        let earlier = conclusion.findings.len().saturating_sub(FINDINGS_SHOWN);
        let first_shown = conclusion.findings.iter().rev().take(FINDINGS_SHOWN).min()?;
        // The one adopted last comes last, however early it was returned.
        let last = conclusion.findings.get(&conclusion.changed_by).filter(|last| *last >= first_shown);
        let shown = conclusion.findings.range(first_shown..).filter(|&version| Some(version) != last);
        let finding = |&version| self.finding(version, conclusion);
        Some(ConclusionRow {
            number: conclusion.number,
            headline: self.quote(conclusion.changed_by, &self.team[conclusion.changed_by].record.headline),
            replaces: conclusion.replaces.clone().filter(|_| !self.hides_any() || conclusion.claim.is_some()),
            best: conclusion.claim.as_ref().map(|claim| claim.best.clone()),
            findings: shown.chain(last).map(finding).collect(),
            earlier_findings: earlier as u32,
            summary: course
                .ending
                .as_ref()
                .and_then(|ending| ending.summary.clone())
                .map(|summary| self.quote_any(summary)),
            story: self.story_rows(&chronicle.changed_conclusion),
            turning_point: chronicle.turning_point.as_ref().map(|point| self.turning_point(point)),
        })
    }

    fn turning_point(&self, point: &TurningPoint) -> TurningPoint {
        let story = self.story_rows(&point.story);
        let [fallen, reason] = [&point.fallen, &point.reason]
            .map(|words| if story == point.story { words.as_str() } else { RESTRICTED }.into());
        TurningPoint { conclusion: point.conclusion, fallen, reason, story }
    }

    fn finding(&self, id: VersionId, conclusion: &Conclusion) -> AdoptedFinding {
        let team = self.team;
        let version = &team[id];
        let name =
            |member: Option<MemberId>| member.map(|member| team[member].name.clone()).unwrap_or_default();
        let kin: BTreeSet<VersionId> = conclusion.kin(id, team).take(KIN_SHOWN).collect();
        AdoptedFinding {
            version: id,
            title: version.title(),
            claim: self.quote(id, &version.record.summary),
            before: version.record.revises.map(|earlier| self.quote(earlier, &team[earlier].record.summary)),
            accepted_by: name(version.review.as_ref().map(|review| review.by)),
            adopted_by: name(version.adoption.map(|adoption| adoption.by)),
            authority: version.record.authority,
            validity: team.validity(id),
            caveat: version.record.caveat.clone(),
            shares_source_with: kin.into_iter().map(|other| team[other].title()).collect(),
        }
    }

    pub(super) fn round_row(&self, id: RoundId) -> RoundRow {
        let round = &self.goal.course.rounds[id.index()];
        RoundRow { id, values: round.values.clone(), adopted: round.adopted }
    }
}
