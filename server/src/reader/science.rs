//! A campaign's artifacts, as tables.

use atelier_api::{
    Analysis, Block, CERTIFIED_VALUE, Conditions, LabRow, Others, Plan, Reading, Readings, RunRecord, Space,
    Unmeasured, wording,
};

use super::Layout;

/// How many past results are listed. The export has them all.
const READINGS_SHOWN: usize = 200;

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Block {
    Block::Table { head: head.map(Into::into).into(), rows: rows.map(Into::into).collect() }
}

fn settings(conditions: &Conditions, lab: &LabRow) -> String {
    wording::settings(conditions, &lab.parameters).join(" · ")
}

pub(super) fn space(space: &Space, layout: &mut Layout) {
    let rows = space.parameters.iter().map(|parameter| [parameter.label.name.clone(), parameter.words()]);
    layout.blocks.push(table(["Parameter", "Values"], rows));
    layout
        .blocks
        .extend(space.constraints.iter().map(|constraint| Block::Paragraph(constraint.text.clone())));
}

fn others(others: &Others) -> String {
    others.iter().map(|(name, value)| format!(", {name} {}", wording::number(*value))).collect()
}

pub(super) fn plan(plan: &Plan, lab: &LabRow, layout: &mut Layout) {
    plan.proposals.iter().for_each(|proposal| layout.compare(&settings(&proposal.conditions, lab)));
    let rows = plan.proposals.iter().map(|proposal| {
        let predicted = proposal
            .predicted
            .map(|p| format!("{} ± {}", wording::number(p.mean), wording::number(p.deviation)));
        [predicted.unwrap_or("None".into()), settings(&proposal.conditions, lab)]
    });
    layout.blocks.push(table(["Predicted", "Conditions"], rows));
}

pub(super) fn readings(run: &Readings, lab: &LabRow, layout: &mut Layout) {
    let read = |reading: &Reading| {
        let (value, what) = match &reading.conditions {
            Some(conditions) => {
                let value = reading
                    .bounded
                    .get(&lab.objective.measure)
                    .cloned()
                    .unwrap_or(lab.objective.amount(reading.value));
                (value + &others(&reading.others), settings(conditions, lab))
            }
            None => (
                wording::number(reading.value),
                format!("Standard, certified at {}", wording::number(CERTIFIED_VALUE)),
            ),
        };
        [
            reading.id.to_string(),
            value,
            reading.detector.map_or(reading.note.clone(), |detector| format!("{detector:?}")),
            what,
        ]
    };
    let unread = |run: &Unmeasured| {
        [run.id.to_string(), run.why.label().into(), run.note.clone(), settings(&run.conditions, lab)]
    };
    let rows: Vec<_> = run.readings.iter().map(read).chain(run.unmeasured.iter().map(unread)).collect();
    rows.iter()
        .for_each(|row| layout.compare(&format!("No. {}: {} at {} {}", row[0], row[1], row[3], row[2])));
    let (head, more) = (
        ["No.", "Reading", if run.record.is_some() { "Detector" } else { "Note" }, "Sample"],
        rows.len().saturating_sub(READINGS_SHOWN),
    );
    layout.blocks.extend((!rows.is_empty()).then(|| table(head, rows.into_iter().take(READINGS_SHOWN))));
    layout.blocks.extend((more > 0).then(|| Block::Paragraph(format!("{more} more are in the export."))));
    let Some(RunRecord { policy, steps, vials, supplied, .. }) = &run.record else { return };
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
    if let Some(confirmed) = &analysis.confirmation {
        let interval = confirmed.interval.map(|[low, high]| {
            format!(" The 95 % interval is {} to {}.", wording::number(low), wording::number(high))
        });
        let repeats = wording::count(confirmed.readings.len(), "repeat");
        layout.say(format!(
            "{repeats} of the winner gave {}.{}",
            lab.objective.amount(confirmed.value),
            interval.unwrap_or_default()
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
        [
            lab.objective.amount(estimate.value) + &others(&estimate.others),
            settings(&estimate.conditions, lab),
            numbers,
        ]
    });
    layout.blocks.push(table(["Mean", "Conditions", "From no."], rows));
    layout.blocks.push(Block::Paragraph(format!(
        "The leaders among {}.",
        wording::count(analysis.readings, "reading")
    )));
}
