//! The records of one round, for its evidence. Their bodies are read apart.

use atelier_api::{
    Action, Best, Brief, Remark, RoundId, TaskId, TaskRow, TaskState, VersionId, VersionRow,
    command::{AskAgain, MarkReviewed},
};

use super::View;
use crate::Refusal;

pub struct RoundRecords {
    pub id: RoundId,
    pub plan: Option<VersionRow>,
    /// Of this round and the earlier ones.
    pub plans: Vec<VersionId>,
    /// The search first, and then any checks.
    pub runs: Vec<(TaskRow, Option<VersionRow>)>,
    /// Every version of its analyses, oldest first.
    pub analyses: Vec<VersionRow>,
    /// The one that was asked for, or else the last to be adopted, or else the newest.
    pub analysis: Option<VersionRow>,
    pub best: Option<Best>,
    /// Those of that analysis that ended with no objection.
    pub challenges: Vec<TaskRow>,
    pub remarks: Vec<Remark>,
    pub actions: Vec<Action>,
}

impl View<'_> {
    /// With neither, it is the round that the conclusion comes from. None before the first.
    pub fn round_records(
        &self,
        round: Option<RoundId>,
        analysis: Option<VersionId>,
    ) -> Result<Option<RoundRecords>, Refusal> {
        let (course, team) = (&self.goal.course, self.team);
        analysis.map(|version| team.version(version)).transpose()?;
        let concluded = course.conclusion.as_ref().and_then(|conclusion| conclusion.findings.last().copied());
        let round_of = |version: Option<VersionId>| team.task_of(version?)?.request.round;
        let Some(id) = round_of(analysis).or(round).or(round_of(concluded)).or(course.round()) else {
            return Ok(None);
        };
        let first = course.rounds.get(id.index()).ok_or(Refusal::Unknown { what: "round", id: id.0 })?.plan;
        let end = course.rounds.get(id.index() + 1).map_or(team.tasks.len(), |next| next.plan.index());
        let tasks =
            || (first.index()..end).map(TaskId::after).filter(|&task| team[task].request.round == Some(id));
        let output = |task: TaskId| self.version_row(team[task].output?).ok();

        let analysing = tasks().filter(|&task| matches!(team[task].request.brief, Brief::Analyse { .. }));
        let mut versions: Vec<_> =
            analysing.filter_map(|task| team[task].output).flat_map(|newest| team.lineage(newest)).collect();
        versions.sort();
        let adopted = versions.iter().copied().rfind(|&version| team[version].adoption.is_some());
        let chosen =
            analysis.filter(|version| versions.contains(version)).or(adopted).or(versions.last().copied());
        let passed = chosen.into_iter().flat_map(|version| &team[version].checks).filter(|&&check| {
            matches!(team[check].request.brief, Brief::Challenge { .. })
                && team[check].state == TaskState::Done
                && team[check].remark.is_some()
        });
        let remarks = chosen.into_iter().flat_map(|version| self.goal.analyses.remarks_on(version));
        let runs = tasks().filter(|&task| team[task].request.brief == Brief::Run);
        Ok(Some(RoundRecords {
            id,
            plan: output(first),
            plans: course.rounds[..=id.index()].iter().filter_map(|round| team[round.plan].output).collect(),
            runs: runs.filter_map(|task| Some((self.task_row(task).ok()?, output(task)))).collect(),
            analyses: versions.iter().filter_map(|&version| self.version_row(version).ok()).collect(),
            analysis: chosen.map(|version| self.version_row(version)).transpose()?,
            best: chosen
                .and_then(|version| self.goal.analyses.claims.get(&version))
                .map(|claim| claim.best.clone()),
            challenges: passed.filter_map(|&task| self.task_row(task).ok()).collect(),
            remarks: remarks
                .map(|(at, remark)| Remark {
                    by: team[remark.by].name.clone(),
                    at: *at,
                    kind: remark.kind,
                    node: remark.node.clone(),
                    text: remark.text.clone(),
                })
                .collect(),
            actions: chosen.map(|version| self.analysis_actions(version)).unwrap_or_default(),
        }))
    }

    /// By id.
    pub fn names(&self) -> Vec<String> {
        self.team.members.iter().map(|member| member.name.clone()).collect()
    }

    pub fn versions(&self) -> Vec<VersionRow> {
        (0..self.team.versions.len())
            .filter_map(|index| self.version_row(VersionId::after(index)).ok())
            .collect()
    }

    fn analysis_actions(&self, version: VersionId) -> Vec<Action> {
        let again = AskAgain { version, reason: String::new() };
        let offers = [
            self.offer(
                "Mark as reviewed",
                "It records that you have read this. It is not an acceptance.",
                None,
                MarkReviewed { version },
            ),
            self.offer(
                "Ask for a new analysis",
                "A new version is made from every reading, and checked. This one stays on the record.",
                Some("Why?"),
                again,
            ),
        ];
        offers.into_iter().flatten().collect()
    }
}
