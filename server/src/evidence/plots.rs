//! The plots' numbers. Readings are shown as the analysis corrected them.

use std::collections::BTreeMap;

use atelier_api::{
    CERTIFIED_VALUE, Detector, LabRow, Label, Plot, Reading, Results, Series, Space, Trace, Value, wording,
};
use atelier_members::{
    optimiser,
    statistics::{self, Corrected, Group},
};

use super::Records;

const MOST_DOTS: usize = 400;
const MOST_EFFECTS: usize = 12;
const CURVE_STEPS: u32 = 24;

pub(super) fn draw(records: &Records) -> Vec<Plot> {
    let (Some(lab), Some(notebook), Some(space)) = (&records.goal.lab, &records.notebook, &records.space)
    else {
        return vec![];
    };
    let raw = notebook.readings();
    let corrections = records.analysis.as_ref().map_or(&[][..], |analysis| &analysis.corrections);
    let samples = statistics::corrected(&raw, corrections);
    let measure = axis(&Label { name: lab.objective.measure.clone(), unit: lab.objective.unit.clone() });
    let plots = [
        best_so_far(&samples, lab, space, &measure),
        predictions(records, &samples, &measure),
        standards(&raw),
    ];
    let has_data = |plot: &Plot| {
        plot.series.iter().any(|series| series.trace == Trace::Dots && !series.points.is_empty())
    };
    plots
        .into_iter()
        .chain(effects(records, &samples, lab, space, &measure))
        .filter(has_data)
        .map(thinned)
        .collect()
}

fn axis(Label { name, unit }: &Label) -> String {
    wording::titled(name, unit)
}

fn series(name: &str, trace: Trace, points: impl IntoIterator<Item = [f64; 2]>) -> Series {
    Series { name: name.into(), trace, points: points.into_iter().collect() }
}

fn plot(title: &str, caption: &str, [x, y]: [&str; 2], series: Vec<Series>) -> Plot {
    Plot { title: title.into(), caption: caption.into(), x: x.into(), y: y.into(), names: vec![], series }
}

fn thinned(mut plot: Plot) -> Plot {
    for series in
        plot.series.iter_mut().filter(|series| series.trace == Trace::Dots && series.points.len() > MOST_DOTS)
    {
        let stride = series.points.len().div_ceil(MOST_DOTS);
        series.points = series.points.iter().copied().step_by(stride).collect();
        series.name += &format!(", one in {stride}");
    }
    plot
}

fn best_so_far(samples: &[Corrected], lab: &LabRow, space: &Space, measure: &str) -> Plot {
    let point = |one: &Corrected| [f64::from(one.reading.id.0), one.value()];
    let mut records: Vec<[f64; 2]> = vec![];
    for one in
        samples.iter().filter(|one| lab.objective.admits(&one.others()) && space.allows(one.conditions))
    {
        let is_better =
            records.last().is_none_or(|best| lab.objective.merit(one.value()) > lab.objective.merit(best[1]));
        records.extend(is_better.then(|| point(one)));
    }
    records.extend(records.last().zip(samples.last()).map(|(best, last)| [point(last)[0], best[1]]));
    let caption = "The line follows single readings, so noise lifts it above the conclusion.";
    let series = vec![
        series("Reading", Trace::Dots, samples.iter().map(point)),
        series("Best reading", Trace::Steps, records),
    ];
    plot("Best so far", caption, ["Experiment", measure], series)
}

fn predictions(records: &Records, samples: &[Corrected], measure: &str) -> Plot {
    let first: BTreeMap<_, _> = samples.iter().rev().map(|one| (one.conditions, one.value())).collect();
    let proposals = records.plans.iter().flat_map(|plan| &plan.proposals);
    let pairs: Vec<_> = proposals
        .filter_map(|proposal| Some([proposal.predicted?.mean, *first.get(&proposal.conditions)?]))
        .collect();
    let ends = [f64::min, f64::max].map(|pick| pairs.iter().flatten().copied().reduce(pick));
    let diagonal = series("Agreement", Trace::Guide, ends.into_iter().flatten().map(|end| [end, end]));
    let caption = "Each prediction was made before its experiment was run.";
    plot(
        "Predicted against measured",
        caption,
        [&format!("Predicted {measure}"), "Measured"],
        vec![series("Experiment", Trace::Dots, pairs), diagonal],
    )
}

fn standards(raw: &[&Reading]) -> Plot {
    let read_on = |detector: Detector| {
        let standards =
            raw.iter().filter(|reading| reading.conditions.is_none() && reading.detector == Some(detector));
        series(
            &format!("Detector {detector:?}"),
            Trace::Dots,
            standards.map(|standard| [f64::from(standard.id.0), standard.value]),
        )
    };
    let ends =
        raw.first().into_iter().chain(raw.last()).map(|reading| [f64::from(reading.id.0), CERTIFIED_VALUE]);
    let series = vec![read_on(Detector::A), read_on(Detector::B), series("Certified", Trace::Guide, ends)];
    plot(
        "Standards by detector",
        "These are uncorrected. Beyond 5 % of the certified value, a detector is corrected.",
        ["Experiment", "Standard"],
        series,
    )
}

fn effects(
    records: &Records,
    samples: &[Corrected],
    lab: &LabRow,
    space: &Space,
    measure: &str,
) -> Vec<Plot> {
    let Some(winner) = records.round.as_ref().and_then(|round| round.best.as_ref()) else { return vec![] };
    let results = statistics::groups(samples).iter().map(Group::measured).collect();
    let results = Results {
        wanted: None,
        objective: lab.objective.clone(),
        space: space.clone(),
        results,
        pending: vec![],
        avoid: vec![],
    };
    let curves =
        optimiser::effects(&results, &winner.conditions, CURVE_STEPS)
            .unwrap_or(vec![vec![]; space.parameters.len()]);
    let effect = |(parameter, curve): (&atelier_api::Parameter, Vec<(Value, f64)>)| {
        let measured =
            results.results.iter().map(|mean| (&mean.conditions[&parameter.label.name], mean.value));
        let is_numeric = parameter.domain.is_numeric();
        // The names are the curve's own, so that a long list stays legible.
        let mut names: Vec<&Value> = curve
            .iter()
            .map(|(name, _)| name)
            .chain(measured.clone().map(|(name, _)| name).filter(|_| curve.is_empty()))
            .collect();
        names.sort();
        names.dedup();
        let place = |value: &Value| {
            if is_numeric {
                value.number()
            } else {
                names.binary_search(&value).ok().map(|place| place as f64)
            }
        };
        let dots = series(
            "Measured",
            Trace::Dots,
            measured.filter_map(|(setting, value)| Some([place(setting)?, value])),
        );
        let modelled = curve.iter().filter_map(|(setting, value)| Some([place(setting)?, *value]));
        let series =
            vec![dots, series("Predicted", if is_numeric { Trace::Line } else { Trace::Dots }, modelled)];
        let caption =
            "The prediction holds the other settings at the winner's. In the measurements they vary.";
        Plot {
            names: names
                .iter()
                .filter(|_| !is_numeric)
                .map(|name| wording::excerpt(&name.to_string(), 80))
                .collect(),
            ..plot(
                &format!("Effect of {}", parameter.label.name),
                caption,
                [&axis(&parameter.label), measure],
                series,
            )
        }
    };
    space.parameters.iter().zip(curves).take(MOST_EFFECTS).map(effect).collect()
}
