//! A round's evidence, worked out from the records. Nothing here is stored, and nothing missing is guessed.

mod chain;
pub mod export;
mod graph;
mod plots;

use atelier_api::{
    Analysis, Authority, Best, Block, CheckpointKind, Claimed, ConclusionRow, Content, Detector, Evidence,
    GoalRow, LabRow, Lack, MemberId, Plan, Quality, Readings, RoundId, Space, Validity, VersionId,
    VersionLink, VersionRow, command::Verdict, wording,
};
use atelier_kernel::{Goal, Refusal, RoundRecords};
use atelier_members::{Notebook, Shelf};

use crate::reader::{self, Reader};

/// All that the evidence is made from. A body that could not be read is None.
pub struct Records {
    pub goal: GoalRow,
    pub names: Vec<String>,
    pub round: Option<RoundRecords>,
    pub space: Option<Space>,
    pub plan: Option<Plan>,
    /// One for each of the round's runs.
    pub runs: Vec<Option<Readings>>,
    pub analysis: Option<Analysis>,
    /// Every reading that the analysis could use or, with no analysis, every one so far.
    pub notebook: Option<Notebook>,
    /// Of this round and the earlier ones.
    pub plans: Vec<Plan>,
    pub conclusion: Option<ConclusionRow>,
    /// For a goal with no lab: each adopted finding's row, and its body laid out.
    pub findings: Vec<(VersionRow, Option<Vec<Block>>)>,
}

impl Records {
    /// What the goal's state holds. `read_bodies` adds the rest, and needs no lock.
    pub fn of(
        goal: &Goal,
        audience: MemberId,
        round: Option<RoundId>,
        analysis: Option<VersionId>,
    ) -> Result<Self, Refusal> {
        let view = goal.view(audience);
        let rows = view.open_work();
        let findings = rows
            .conclusion
            .iter()
            .filter(|_| rows.goal.lab.is_none())
            .flat_map(|conclusion| &conclusion.findings);
        Ok(Self {
            findings: findings
                .map(|finding| {
                    Ok((
                        view.version_row(finding.version)?,
                        view.hides(finding.version).then(reader::withheld),
                    ))
                })
                .collect::<Result<_, _>>()?,
            round: view.round_records(round, analysis)?,
            names: view.names(),
            goal: rows.goal,
            conclusion: rows.conclusion,
            space: None,
            plan: None,
            runs: vec![],
            analysis: None,
            notebook: None,
            plans: vec![],
        })
    }

    pub fn read_bodies(mut self, shelf: &dyn Shelf) -> Self {
        let body =
            |version: Option<VersionId>| shelf.read(version?).ok().map(|content| Content::clone(&content));
        let plan = |version| if let Some(Content::Plan(plan)) = body(version) { Some(plan) } else { None };
        for (version, blocks) in &mut self.findings {
            let reader =
                Reader { lab: None, base: &format!("/api/goals/{}", self.goal.id), version: version.clone() };
            *blocks = blocks
                .take()
                .or_else(|| body(Some(version.id)).map(|content| reader.document(&content, None).blocks));
        }
        let Some(lab) = &self.goal.lab else { return self };
        if let Some(Content::Space(space)) = body(Some(lab.space)) {
            self.space = Some(space);
        }
        if let Some(round) = &self.round {
            let id = |row: &Option<VersionRow>| row.as_ref().map(|row| row.id);
            self.plan = plan(id(&round.plan));
            self.plans = round.plans.iter().filter_map(|&version| plan(Some(version))).collect();
            self.runs = round.runs.iter().map(|(_, row)| body(id(row))?.readings().cloned()).collect();
            if let Some(Content::Analysis(analysis)) = body(id(&round.analysis)) {
                self.analysis = Some(analysis);
            }
        }
        let through = self.analysis.as_ref().map(|analysis| analysis.through).or(lab.readings);
        Self { notebook: Notebook::open(shelf, through).ok(), ..self }
    }

    pub fn evidence(&self) -> Evidence {
        let (goal, round) = (&self.goal, self.round.as_ref());
        let graph = graph::build(self);
        let (chain, mut gaps) = chain::trace(self, graph.as_ref());
        gaps.extend(graph.iter().flat_map(|graph| graph.gaps.clone()));
        let findings = self.conclusion.iter().flat_map(|conclusion| &conclusion.findings).zip(&self.findings);
        let link = |row: &VersionRow| VersionLink { id: row.id, title: row.title.clone() };
        Evidence {
            goal: goal.id.clone(),
            title: goal.title.clone(),
            purpose: goal.purpose.clone(),
            bench: goal.lab.as_ref().map(|lab| lab.bench),
            round: round.map(|round| round.id),
            rounds: goal.lab.as_ref().and_then(|lab| lab.round).map_or(0, |round| round.0),
            verdict: round.zip(goal.lab.as_ref()).and_then(|(round, lab)| {
                Some(self.verdict(round.best.as_ref()?, round.analysis.as_ref()?, lab))
            }),
            findings: findings
                .map(|(finding, (_, blocks))| (finding.clone(), blocks.clone().unwrap_or_default()))
                .collect(),
            limitations: self.limitations(),
            authority: self.authority(),
            quality: self.quality(),
            analyses: round.into_iter().flat_map(|round| &round.analyses).map(link).collect(),
            actions: round.map(|round| round.actions.clone()).unwrap_or_default(),
            plots: plots::draw(self),
            explanation: None,
            chain,
            gaps,
            graph,
        }
    }

    fn name(&self, member: MemberId) -> &str {
        &self.names[member.index()]
    }

    /// As in "Verifier accepted it, and Scientist adopted it."
    fn standing(&self, version: &VersionRow) -> String {
        let review = version.review.as_ref().map_or("Nobody has accepted it".into(), |review| {
            format!(
                "{} {}",
                self.name(review.by),
                if review.verdict == Verdict::Accept { "accepted these exact bytes" } else { "rejected it" }
            )
        });
        let adoption = version
            .adoption
            .map_or("it is not adopted".into(), |adoption| format!("{} adopted it", self.name(adoption.by)));
        let doubt = (version.validity != Validity::Holds)
            .then(|| format!(" It no longer holds: {}.", version.validity.label().to_lowercase()));
        format!("{review}, and {adoption}.{}", doubt.unwrap_or_default())
    }

    fn verdict(&self, best: &Best, version: &VersionRow, lab: &LabRow) -> Claimed {
        let with_unit = |value: String, unit: &Option<String>| {
            format!("{value} {}", unit.as_deref().unwrap_or_default()).trim_end().to_owned()
        };
        let settings = lab.parameters.iter().filter_map(|label| {
            Some((label.name.clone(), with_unit(best.conditions.get(&label.name)?.to_string(), &label.unit)))
        });
        let others = lab.objective.others.iter().filter_map(|other| {
            Some((
                other.name.clone(),
                with_unit(wording::number(*best.others.get(&other.name)?), &other.unit),
            ))
        });
        Claimed {
            headline: lab.objective.amount(best.value),
            basis: format!("{}, {}", lab.objective.name(), best.basis(lab.repeats)),
            settings: settings.chain(others).collect(),
            standing: format!("{}: {}", version.title, self.standing(version)),
        }
    }

    fn limitations(&self) -> Vec<String> {
        let checkpoints = self.analysis.iter().flat_map(|analysis| &analysis.checkpoints);
        let stated =
            checkpoints.filter(|step| step.kind == CheckpointKind::Limitation).map(|step| step.text.clone());
        let simulated = self
            .goal
            .lab
            .iter()
            .filter(|lab| !lab.bench)
            .map(|lab| format!("Nothing here was measured physically. {}", lab.source));
        let conclusion = self.conclusion.iter().filter(|_| self.goal.lab.is_none());
        let findings = conclusion.clone().flat_map(|conclusion| &conclusion.findings).flat_map(|finding| {
            let shared = (!finding.shares_source_with.is_empty())
                .then(|| format!("it shares a source with {}", finding.shares_source_with.join(", ")));
            finding
                .caveat
                .clone()
                .into_iter()
                .chain(shared)
                .map(|words| format!("{}: {words}.", finding.title))
        });
        let earlier = conclusion.filter(|conclusion| conclusion.earlier_findings > 0);
        let earlier = earlier.map(|conclusion| {
            format!(
                "{} are only in the CSV export.",
                wording::count(conclusion.earlier_findings, "earlier finding")
            )
        });
        stated.chain(simulated).chain(findings).chain(earlier).collect()
    }

    fn authority(&self) -> Vec<Authority> {
        let readings = self.notebook.iter().flat_map(Notebook::readings).map(|reading| reading.authority);
        let claims = self
            .round
            .iter()
            .flat_map(|round| &round.analysis)
            .chain(self.findings.iter().map(|finding| &finding.0));
        let mut all: Vec<_> = readings.chain(claims.map(|version| version.authority)).collect();
        all.sort_by_key(|authority| *authority as u8);
        all.dedup();
        all
    }

    fn quality(&self) -> Quality {
        let Some((notebook, lab)) = self.notebook.as_ref().zip(self.goal.lab.as_ref()) else {
            let quotations = self.findings.iter().flat_map(|finding| &finding.1).flatten();
            let checked: Vec<_> = quotations
                .filter_map(
                    |block| if let Block::Quotation { checked, .. } = block { Some(*checked) } else { None },
                )
                .collect();
            let found = checked.iter().filter(|checked| **checked).count();
            let summary = if checked.is_empty() {
                "Nothing to go by".into()
            } else {
                format!("{found} of {} checked", wording::count(checked.len(), "quotation"))
            };
            return Quality { summary, flagged: found < checked.len() || checked.is_empty() };
        };
        let readings = notebook.readings();
        let records = || notebook.runs().filter_map(|(_, run)| run.record.as_ref());
        let reads = |detector, standard| {
            readings
                .iter()
                .any(|reading| reading.detector == Some(detector) && reading.conditions.is_none() == standard)
        };
        let counts = [
            (
                self.analysis
                    .iter()
                    .flat_map(|analysis| &analysis.corrections)
                    .map(|fix| fix.readings as usize)
                    .sum(),
                "reading",
                "corrected",
            ),
            (
                records().flat_map(|record| &record.vials).filter(|vial| vial.written_off.is_some()).count(),
                "vial",
                "written off",
            ),
            (
                readings.iter().filter(|reading| !reading.entered_before.is_empty()).count(),
                "reading",
                "corrected by hand",
            ),
            (notebook.unmeasured().filter(|run| run.why == Lack::Failed).count(), "run", "failed"),
            (
                readings.iter().filter(|reading| !reading.bounded.is_empty()).count(),
                "reading",
                "only bounded",
            ),
            (
                Detector::BOTH
                    .into_iter()
                    .filter(|&detector| reads(detector, false) && !reads(detector, true))
                    .count(),
                "detector",
                "unchecked",
            ),
        ];
        let flags: Vec<_> = counts
            .into_iter()
            .filter(|count| count.0 > 0)
            .map(|(count, noun, what)| format!("{} {what}", wording::count(count, noun)))
            .collect();
        let sound = match (readings.is_empty(), lab.bench) {
            (true, _) => "No readings yet",
            (_, true) => "As entered; no standards",
            _ => "Standards within tolerance",
        };
        Quality {
            flagged: !flags.is_empty(),
            summary: if flags.is_empty() { sound.into() } else { flags.join(", ") },
        }
    }
}
