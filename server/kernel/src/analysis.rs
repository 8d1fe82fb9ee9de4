//! What each analysis claims. Whether it is right is for its reviewer to say.

use std::collections::BTreeMap;

use atelier_api::{Analysis, Authority, Best, ContentKind, Correction, VersionId, wording};
use serde::{Deserialize, Serialize};

use crate::{Goal, Refusal, team::Gist};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Analyses {
    pub claims: BTreeMap<VersionId, Claim>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub best: Best,
    pub through: VersionId,
    pub corrections: Vec<Correction>,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Claimed { version: VersionId, claim: Claim },
}

pub(crate) fn examine(goal: &Goal, version: VersionId, analysis: &Analysis) -> Result<Gist, Refusal> {
    let campaign = goal.course.needs_campaign()?;
    if goal.team.version(analysis.through)?.record.kind != ContentKind::Readings {
        return Err(Refusal::invalid("`through` does not name readings.", "Name the newest readings used."));
    }
    let Some(winner) = analysis.ranking.first().filter(|winner| campaign.space.allows(&winner.conditions))
    else {
        return Err(Refusal::invalid(
            "The analysis ranks no allowed conditions first.",
            "Rank what was measured.",
        ));
    };
    let headline = campaign.objective.amount(winner.value);
    let settings = wording::brief_settings(&winner.conditions, &campaign.labels());
    let best = Best {
        conditions: winner.conditions.clone(),
        value: winner.value,
        readings: winner.readings.len() as u32,
        authority: Authority::Simulated,
    };
    let claim = Claim { best, through: analysis.through, corrections: analysis.corrections.clone() };
    Ok(Gist {
        summary: format!("{headline} at {settings}"),
        headline,
        authority: Authority::Simulated,
        inputs: vec![analysis.through],
        sources: vec![],
        caveat: None,
        event: Some(Event::Claimed { version, claim }.into()),
    })
}

impl Analyses {
    pub fn apply(&mut self, Event::Claimed { version, claim }: &Event) {
        self.claims.insert(*version, claim.clone());
    }
}
