//! Corrects the readings for detector gain, ranks the conditions, and says how it got there.

mod account;

use atelier_api::{Analysis, Call, wording};

use crate::{
    Desk, Stumble,
    statistics::{self, Group, RANKED},
};

/// Every computation goes through it, so the record of calls cannot leave one out.
#[derive(Default)]
struct Recorder(Vec<Call>);

impl Recorder {
    /// Gives the result, and the id by which a checkpoint cites the call.
    fn call<T>(
        &mut self,
        tool: &str,
        input: String,
        work: impl FnOnce() -> T,
        brief: impl FnOnce(&T) -> String,
    ) -> (T, String) {
        let result = work();
        self.0.push(Call { tool: tool.into(), input, outcome: Ok(brief(&result)) });
        (result, format!("call-{}", self.0.len()))
    }
}

pub(crate) fn analyse(desk: Desk) -> Result<Analysis, Stumble> {
    let lab = desk.lab()?;
    let through = lab.readings.ok_or(Stumble::Missing("readings"))?;
    let notebook = desk.notebook(Some(through))?;
    let (raw, mut recorder) = (notebook.readings(), Recorder::default());
    let standards = raw.iter().filter(|reading| reading.conditions.is_none()).count();

    let gains = (!lab.bench).then(|| {
        let brief = |found: &Vec<_>| format!("{} to correct", wording::count(found.len(), "detector"));
        recorder.call(
            "Detector gains",
            wording::count(standards, "standard"),
            || statistics::corrections(&raw),
            brief,
        )
    });
    let (corrections, gains_call) = gains.unzip();
    let corrections = corrections.unwrap_or_default();
    let samples = statistics::corrected(&raw, &corrections);
    let (choosing, held_out) = statistics::hold_out(&samples);
    let (groups, means_call) = recorder.call(
        "Means by conditions",
        wording::count(choosing.len(), "reading"),
        || statistics::groups(&choosing),
        |groups| wording::count(groups.len(), "mean"),
    );
    let means = wording::count(groups.len(), "mean");
    let (noise, noise_call) = recorder.call(
        "Pooled noise",
        means.clone(),
        || statistics::noise(&groups),
        |noise| {
            noise.map_or("No replicates".into(), |noise| {
                format!(
                    "{}, with {} of freedom",
                    wording::number(noise.deviation),
                    wording::count(noise.freedom, "degree")
                )
            })
        },
    );
    let (ranked, ranking_call) = desk.with_space(|space| {
        let rank = || statistics::ranked(groups, noise, &lab.objective, space);
        recorder.call("Ranking", means, rank, |ranked| format!("{} ranked", ranked.len()))
    })?;
    let confirmed = (!held_out.is_empty()).then(|| {
        let confirm = || statistics::confirmation(&ranked, &held_out);
        recorder.call("Interval", wording::count(held_out.len(), "repeat"), confirm, |found| {
            match found.as_ref().and_then(|found| found.interval) {
                Some([low, high]) => format!("{} to {}", wording::number(low), wording::number(high)),
                None => "No interval".into(),
            }
        })
    });
    let (confirmation, interval_call) = confirmed.unzip();

    let mut analysis = Analysis {
        through,
        readings: choosing.len() as u32,
        corrections,
        ranking: ranked.iter().take(RANKED).map(Group::measured).collect(),
        confirmation: confirmation.flatten(),
        checkpoints: vec![],
        calls: recorder.0,
    };
    let calls = account::Calls { gains_call, means_call, noise_call, ranking_call, interval_call };
    let within_space =
        desk.with_space(|space| analysis.ranking.first().is_some_and(|best| space.allows(&best.conditions)))?;
    let facts =
        account::Facts { lab, analysis: &analysis, raw: &raw, choosing: &choosing, noise, within_space };
    analysis.checkpoints = facts.account(calls);
    Ok(analysis)
}
