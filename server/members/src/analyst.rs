//! Corrects the readings for detector gain, and ranks conditions by their means.

use std::collections::BTreeMap;

use atelier_api::{
    Analysis, CERTIFIED_VALUE, Conditions, Correction, Detector, Estimate, GAIN_TOLERANCE, Reading, ReadingId,
};

use crate::{Desk, Stumble, notebook::Notebook};

/// How many conditions an analysis lists.
const RANKED: usize = 5;

pub(crate) struct Mean<'a> {
    pub conditions: &'a Conditions,
    pub value: f64,
    readings: Vec<ReadingId>,
}

pub(crate) fn analyse(desk: Desk) -> Result<Analysis, Stumble> {
    let lab = desk.lab()?;
    let through = lab.readings.ok_or(Stumble::Missing("readings"))?;
    let notebook = desk.notebook(Some(through))?;
    let corrections: Vec<_> = Detector::BOTH.into_iter().filter_map(|d| correction(&notebook, d)).collect();
    let mut means = means(&notebook, &corrections);
    // Of equals, the earlier stays first, so that a tie never changes the conclusion.
    let merit = |mean: &Mean| lab.objective.merit(mean.value);
    means.sort_by(|a, b| merit(b).total_cmp(&merit(a)).then(a.readings.cmp(&b.readings)));
    let readings = means.iter().map(|mean| mean.readings.len() as u32).sum();
    let estimate = |Mean { conditions, value, readings }| Estimate {
        conditions: Conditions::clone(conditions),
        value,
        readings,
    };
    Ok(Analysis {
        through,
        readings,
        corrections,
        ranking: means.into_iter().take(RANKED).map(estimate).collect(),
    })
}

/// How the detector has read the standard, as a share of its certified value.
pub(crate) fn measured_gain(notebook: &Notebook, detector: Detector) -> Option<f64> {
    let standards =
        notebook.readings().filter(|reading| reading.detector == detector && reading.conditions.is_none());
    mean(&standards.map(|standard| standard.value).collect::<Vec<_>>()).map(|read| read / CERTIFIED_VALUE)
}

fn correction(notebook: &Notebook, detector: Detector) -> Option<Correction> {
    let gain = measured_gain(notebook, detector).filter(|gain| (gain - 1.0).abs() > GAIN_TOLERANCE)?;
    let affected =
        notebook.readings().filter(|reading| reading.detector == detector && reading.conditions.is_some());
    Some(Correction { detector, gain, readings: affected.count() as u32 })
}

pub(crate) fn gain_of(detector: Detector, corrections: &[Correction]) -> f64 {
    corrections
        .iter()
        .find(|correction| correction.detector == detector)
        .map_or(1.0, |correction| correction.gain)
}

pub(crate) fn corrected(reading: &Reading, corrections: &[Correction]) -> f64 {
    reading.value / gain_of(reading.detector, corrections)
}

/// The mean of the corrected readings of each set of conditions.
pub(crate) fn means<'a>(notebook: &'a Notebook, corrections: &[Correction]) -> Vec<Mean<'a>> {
    let mut groups = BTreeMap::<&Conditions, (Vec<f64>, Vec<ReadingId>)>::new();
    for reading in notebook.readings() {
        let Some(conditions) = &reading.conditions else { continue };
        let (values, ids) = groups.entry(conditions).or_default();
        values.push(corrected(reading, corrections));
        ids.push(reading.id);
    }
    let means = groups
        .into_iter()
        .map(|(conditions, (values, readings))| Some(Mean { conditions, value: mean(&values)?, readings }));
    means.flatten().collect()
}

/// Taken about the first value, so that equal values give exactly that value back.
fn mean(values: &[f64]) -> Option<f64> {
    let first = values.first()?;
    Some(first + values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64)
}
