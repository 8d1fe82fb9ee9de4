//! The built-in team's science, over many seeds.

use atelier_api::{Fault, Phase, Purpose};

use crate::support::study::Trial;

const SEEDS: u64 = 200;

#[test]
fn the_example_reaches_a_correction_that_changes_the_winner() {
    let Trial { report, correction, .. } = Trial::of_example(None, &[Fault::DetectorDrift]);
    let [before, after] = correction.unwrap();
    assert_ne!(before, after);
    assert!(report.rounds >= 3 && report.objections == 1);
    assert!(report.experiments.iter().all(|experiment| experiment.value <= 100.0));
}

#[test]
fn drift_in_either_direction_draws_an_objection() {
    let trials: Vec<_> =
        (1..=SEEDS).map(|seed| Trial::of_example(Some(seed), &[Fault::DetectorDrift])).collect();
    for high in [true, false] {
        let drifted: Vec<_> = trials.iter().filter(|trial| (trial.gain > Some(1.0)) == high).collect();
        let caught = drifted.iter().filter(|trial| trial.report.objections > 0).count();
        assert!(drifted.len() > 50 && caught * 100 >= drifted.len() * 95, "{caught} of {}", drifted.len());
    }
    assert!(
        trials
            .iter()
            .all(|trial| trial.report.phase == Phase::Completed && trial.report.experiments.len() == 66)
    );
    let [first, adopted] =
        [0, 1].map(|which| trials.iter().map(|trial| trial.true_yields()[which]).sum::<f64>());
    assert!(adopted > first);
}

#[test]
fn a_sound_lab_seldom_draws_one_and_always_ends_with_both_standards() {
    let reports: Vec<_> = (1..=SEEDS).map(|seed| Trial::of_example(Some(seed), &[]).report).collect();
    assert!(reports.iter().filter(|report| report.objections > 0).count() as u64 * 100 <= SEEDS * 5);
    for report in reports {
        let last_search =
            report.experiments.iter().rposition(|experiment| experiment.purpose == Purpose::Search).unwrap();
        let standards =
            report.experiments[last_search..].iter().filter(|experiment| experiment.conditions.is_none());
        assert_eq!(
            standards.map(|standard| standard.detector).collect::<std::collections::BTreeSet<_>>().len(),
            2
        );
    }
}
