//! What each analysis claims, and what people have said beside it. Whether it is right is for its reviewer to say.

use std::collections::BTreeMap;

use atelier_api::{
    Analysis, Authority, Best, ContentKind, Correction, MemberId, Nature, RemarkKind, TaskState, VersionId,
    WallTime,
    command::{Annotate, AskAgain, MarkReviewed},
    wording,
};
use serde::{Deserialize, Serialize};

use crate::{
    Goal, Refusal,
    decision::{Decided, Decision, canonical},
    limits,
    team::{self, Gist, Hand},
};

const CHECKPOINTS: usize = 40;
const ANALYSIS_BYTES: usize = 1 << 20;
const REMARKS: usize = 200;
const REMARK_CHARS: usize = 2_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Analyses {
    pub claims: BTreeMap<VersionId, Claim>,
    pub remarks: BTreeMap<VersionId, Vec<(WallTime, Remark)>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub best: Best,
    pub through: VersionId,
    pub corrections: Vec<Correction>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    pub by: MemberId,
    pub kind: RemarkKind,
    pub node: Option<String>,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Claimed { version: VersionId, claim: Claim },
    Remarked { version: VersionId, remark: Remark },
}

pub(crate) fn examine(
    goal: &Goal,
    hand: Hand,
    version: VersionId,
    analysis: &Analysis,
) -> Result<Gist, Refusal> {
    let campaign = goal.course.needs_campaign()?;
    if goal.team.version(analysis.through)?.record.kind != ContentKind::Readings {
        return Err(Refusal::invalid("`through` does not name readings.", "Name the newest readings used."));
    }
    if !analysis.calls.is_empty() && !matches!(goal.team[hand.member].nature, Nature::BuiltIn | Nature::Model)
    {
        return Err(Refusal::invalid(
            "Only the runtime records `calls`.",
            "Say what you did in `checkpoints`.",
        ));
    }
    limits::at_most("checkpoints", analysis.checkpoints.len(), CHECKPOINTS)?;
    limits::at_most("bytes in the analysis", canonical(analysis).len(), ANALYSIS_BYTES)?;
    // Naming every sheet is what makes a correction to any of them reach this analysis.
    let inputs =
        [analysis.through].into_iter().chain(goal.bench.versions()).chain(goal.runs.history).collect();
    let authority = if campaign.bench { Authority::HumanSupplied } else { Authority::Simulated };
    let gist = |headline: String, summary, event| Gist {
        headline,
        summary,
        authority,
        inputs,
        sources: vec![],
        caveat: None,
        event,
    };
    let Some(winner) = analysis.ranking.first() else {
        return Ok(gist("Nothing".into(), "Nothing has been measured yet.".into(), None));
    };
    let labels = campaign.labels();
    if winner.conditions.len() != labels.len()
        || labels.iter().any(|label| !winner.conditions.contains_key(&label.name))
    {
        return Err(Refusal::invalid(
            "The winner does not set exactly the goal's parameters.",
            "Rank what was measured.",
        ));
    }
    let confirmed = analysis.confirmation.as_ref();
    let (value, others, readings) = confirmed
        .map_or((winner.value, &winner.others, &winner.readings), |confirmed| {
            (confirmed.value, &confirmed.others, &confirmed.readings)
        });
    let inherited = readings.iter().all(|reading| reading.0 <= goal.runs.inherited);
    let best = Best {
        conditions: winner.conditions.clone(),
        value,
        others: others.clone(),
        readings: readings.len() as u32,
        repeats: confirmed.map_or(0, |_| readings.len() as u32),
        interval: confirmed.and_then(|confirmed| confirmed.interval),
        within_limits: campaign.objective.admits(others) && campaign.space.allows(&winner.conditions),
        authority: if inherited { Authority::HumanSupplied } else { authority },
    };
    let (headline, authority) = (campaign.objective.amount(value), best.authority);
    let summary = format!("{headline} at {}", wording::brief_settings(&winner.conditions, &labels));
    let claim = Claim { best, through: analysis.through, corrections: analysis.corrections.clone() };
    Ok(Gist { authority, ..gist(headline, summary, Some(Event::Claimed { version, claim }.into())) })
}

pub(crate) fn annotate(goal: &Goal, by: MemberId, Annotate { version, node, text }: Annotate) -> Decided {
    let node = node.map(|node| limits::line("node", &node, limits::TITLE_CHARS)).transpose()?;
    remark(
        goal,
        version,
        Remark { by, kind: RemarkKind::Annotation, node, text: limits::prose("text", &text, REMARK_CHARS)? },
    )
}

pub(crate) fn mark_reviewed(goal: &Goal, by: MemberId, MarkReviewed { version }: MarkReviewed) -> Decided {
    if goal
        .analyses
        .remarks_on(version)
        .any(|(_, earlier)| earlier.by == by && earlier.kind == RemarkKind::Reviewed)
    {
        return Err(Refusal::NotNow("You have marked it as reviewed already."));
    }
    remark(goal, version, Remark { by, kind: RemarkKind::Reviewed, node: None, text: String::new() })
}

/// The new version is challenged, reviewed and adopted like any other. Until then the old one stands.
pub(crate) fn ask_again(goal: &Goal, by: MemberId, AskAgain { version, reason }: AskAgain) -> Decided {
    if goal.team[by].nature != Nature::Person {
        return Err(Refusal::NotYours { who: "a person" });
    }
    let text = limits::prose("reason", &reason, REMARK_CHARS)?;
    let remarked = remark(goal, version, Remark { by, kind: RemarkKind::AskedAgain, node: None, text })?;
    let task = goal.team[version].record.task.filter(|&task| {
        goal.course.rests_on(version)
            && goal.team[task].state == TaskState::Returned
            && goal.team[task].output == Some(version)
    });
    let task = task
        .ok_or(Refusal::NotNow("Later work has overtaken this analysis, or it is being redone already."))?;
    Ok(remarked.then(team::Event::Reopened { task }))
}

fn remark(goal: &Goal, version: VersionId, remark: Remark) -> Decided {
    if goal.team.version(version)?.record.kind != ContentKind::Analysis {
        return Err(Refusal::invalid("That version is not an analysis.", "Send a note that cites it."));
    }
    limits::at_most("remarks on one analysis", goal.analyses.remarks_on(version).count() + 1, REMARKS)?;
    Ok(Decision::of(Event::Remarked { version, remark }))
}

impl Analyses {
    pub fn remarks_on(&self, version: VersionId) -> impl DoubleEndedIterator<Item = &(WallTime, Remark)> {
        self.remarks.get(&version).into_iter().flatten()
    }

    pub fn apply(&mut self, event: &Event, at: WallTime) {
        match event.clone() {
            Event::Claimed { version, claim } => drop(self.claims.insert(version, claim)),
            Event::Remarked { version, remark } => {
                self.remarks.entry(version).or_default().push((at, remark))
            }
        }
    }
}
