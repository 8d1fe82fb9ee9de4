//! A campaign's artifacts, as tables.

use atelier_api::{
    Analysis, Block, CERTIFIED_VALUE, Conditions, Domain, LabRow, Plan, Readings, RunRecord, Space, Value,
    wording,
};

use super::Layout;

/// How many of a parameter's levels are listed.
const LEVELS_SHOWN: usize = 20;

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Block {
    Block::Table { head: head.map(Into::into).into(), rows: rows.map(Into::into).collect() }
}

fn settings(conditions: &Conditions, lab: &LabRow) -> String {
    wording::settings(conditions, &lab.parameters).join(" · ")
}

pub(super) fn space(space: &Space, layout: &mut Layout) {
    let rows = space.parameters.iter().map(|parameter| {
        let values = match &parameter.domain {
            Domain::Range { min, max, decimals } => {
                format!("{min} to {max}, in steps of {}", 1.0 / 10f64.powi((*decimals).into()))
            }
            Domain::Levels(levels) => {
                let more =
                    levels.len().checked_sub(LEVELS_SHOWN + 1).map(|more| format!("and {} more", more + 1));
                levels
                    .iter()
                    .take(LEVELS_SHOWN)
                    .map(Value::to_string)
                    .chain(more)
                    .collect::<Vec<_>>()
                    .join(", ")
            }
        };
        [
            parameter.label.name.clone(),
            format!("{values} {}", parameter.label.unit.as_deref().unwrap_or_default()),
        ]
    });
    layout.blocks.push(table(["Parameter", "Values"], rows));
}

pub(super) fn plan(plan: &Plan, lab: &LabRow, layout: &mut Layout) {
    plan.proposals.iter().for_each(|proposal| layout.compare(&settings(&proposal.conditions, lab)));
    let rows = plan.proposals.iter().map(|proposal| {
        let predicted = proposal
            .predicted
            .map(|p| format!("{} ± {}", wording::number(p.mean), wording::number(p.deviation)));
        [
            predicted.unwrap_or("None".into()),
            format!("{:?}", proposal.detector),
            settings(&proposal.conditions, lab),
        ]
    });
    layout.blocks.push(table(["Predicted", "Detector", "Conditions"], rows));
}

pub(super) fn readings(run: &Readings, lab: &LabRow, layout: &mut Layout) {
    let rows = run.readings.iter().map(|reading| {
        let (value, what) = match &reading.conditions {
            Some(conditions) => (lab.objective.amount(reading.value), settings(conditions, lab)),
            None => (
                wording::number(reading.value),
                format!("Standard, certified at {}", wording::number(CERTIFIED_VALUE)),
            ),
        };
        [reading.id.to_string(), value, format!("{:?}", reading.detector), what]
    });
    layout
        .blocks
        .extend((!run.readings.is_empty()).then(|| table(["No.", "Reading", "Detector", "Sample"], rows)));
    let RunRecord { policy, steps, vials, supplied } = &run.record;
    let noteworthy = vials.iter().filter(|vial| vial.written_off.is_some() || run.readings.is_empty());
    let vials = noteworthy.map(|vial| format!("Vial {}: {}.", vial.id, vial.words()));
    let supplied = supplied.iter().map(|given| {
        format!(
            "{}, by {} ({}). {}",
            given.title,
            given.by,
            given.authority.label().to_lowercase(),
            given.words()
        )
    });
    layout.blocks.extend(
        vials.chain(supplied).chain([format!("Policy: {}.", policy.to_lowercase())]).map(Block::Paragraph),
    );
    let steps = steps.iter().map(|step| {
        let outcome = format!("{:?}, {}", step.progress, step.effect.label().to_lowercase());
        [step.what.clone(), step.device.clone().unwrap_or("A person".into()), outcome]
    });
    layout.blocks.push(table(["Operation", "By", "Outcome"], steps));
}

pub(super) fn analysis(analysis: &Analysis, lab: &LabRow, layout: &mut Layout) {
    if let Some(best) = analysis.ranking.first() {
        layout.compare(&format!(
            "Best: {} at {}",
            lab.objective.amount(best.value),
            settings(&best.conditions, lab)
        ));
    }
    for correction in &analysis.corrections {
        let readings = wording::count(correction.readings, "reading");
        layout.say(format!(
            "{readings} corrected: {} reads {}.",
            correction.detector,
            wording::gain(correction.gain)
        ));
    }
    let rows = analysis.ranking.iter().map(|estimate| {
        let numbers = estimate.readings.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        [lab.objective.amount(estimate.value), settings(&estimate.conditions, lab), numbers]
    });
    layout.blocks.push(table(["Mean", "Conditions", "From no."], rows));
    layout.blocks.push(Block::Paragraph(format!(
        "The leaders among {}.",
        wording::count(analysis.readings, "reading")
    )));
}
