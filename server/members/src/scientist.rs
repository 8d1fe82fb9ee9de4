//! The lead: adopts what has been accepted, then decides whether to go on.

use atelier_api::{
    Command, Standing,
    command::{Adopt, Complete, OpenRound, Reanalyse},
    wording,
};

use crate::{Desk, Stumble};

pub(crate) fn lead(desk: Desk) -> Result<Command, Stumble> {
    let rows = desk.rows;
    let mut mine = rows.versions.iter().filter(|version| version.requester == Some(rows.viewer()));
    if let Some(accepted) = mine.find(|version| version.standing == Standing::Accepted) {
        return Ok(Adopt { version: accepted.id }.into());
    }
    let lab = desk.lab()?;
    let (objective, budget) = (&lab.objective, lab.budget);
    let best = rows.conclusion.as_ref().and_then(|conclusion| conclusion.best.as_ref());
    let reached = best.is_some_and(|best| best.within_limits && objective.is_met_by(best.value));
    if !reached && budget.searchable > 0 {
        return Ok(OpenRound { experiments: budget.batch.min(budget.searchable) }.into());
    }
    if lab.closing_owed {
        return Ok(Reanalyse {}.into());
    }
    let best = objective.amount(best.ok_or(Stumble::Missing("conclusion"))?.value);
    let against_target = objective.target.map(|target| {
        format!(
            ", which {} the target of {target}",
            if reached {
                "meets"
            } else if objective.amount(target) == best {
                "just misses"
            } else {
                "misses"
            }
        )
    });
    let spent = wording::count(budget.measured, "experiment");
    let summary = format!(
        "After {spent}, the best {} is {best}{}.",
        objective.measure,
        against_target.unwrap_or_default()
    );
    Ok(Complete { summary }.into())
}
