//! The Verifier against planted faults.

use atelier_api::{
    Analysis, Authority, Conditions, Correction, Detector, Direction, Estimate, Objective, Purpose, Reading,
    ReadingId, RoundId, Value, VersionId,
};

use crate::verifier::check_analysis;

fn at(x: f64) -> Conditions {
    [("x".to_owned(), Value::Number(x))].into()
}

/// Detector A reads 10 % high, so x = 2 wins although x = 1 has the highest reading.
fn readings() -> Vec<Reading> {
    let raw = [
        (Some(1.0), Detector::A, 93.5),
        (Some(2.0), Detector::B, 90.0),
        (Some(3.0), Detector::B, 40.0),
        (None, Detector::A, 88.0),
        (Some(1.0), Detector::B, 83.0),
    ];
    let reading = |(id, (x, detector, value)): (u32, (Option<f64>, _, _))| Reading {
        id: ReadingId(id),
        round: RoundId(1),
        purpose: Purpose::Search,
        conditions: x.map(at),
        detector,
        value,
        authority: Authority::Simulated,
    };
    (1..).zip(raw).map(reading).collect()
}

fn verdict(plant: impl FnOnce(&mut Analysis)) -> Result<String, String> {
    let estimate = |x, value, ids: &[u32]| Estimate {
        conditions: at(x),
        value,
        readings: ids.iter().copied().map(ReadingId).collect(),
    };
    let mut analysis = Analysis {
        through: VersionId(1),
        readings: 4,
        corrections: vec![Correction { detector: Detector::A, gain: 1.1, readings: 1 }],
        ranking: vec![estimate(2.0, 90.0, &[2]), estimate(1.0, 84.0, &[1, 5]), estimate(3.0, 40.0, &[3])],
    };
    plant(&mut analysis);
    let objective =
        Objective { measure: "yield".into(), unit: None, direction: Direction::Maximize, target: None };
    check_analysis(&analysis, &readings().iter().collect::<Vec<_>>(), &objective)
}

#[test]
fn a_sound_analysis_is_accepted() {
    assert_eq!(verdict(|_| ()).unwrap(), "Recomputed the gains, means and ranking from 5 raw readings.");
}

#[test]
fn planted_faults_are_rejected() {
    let rejects = |plant: fn(&mut Analysis), words: &str| {
        let reason = verdict(plant).unwrap_err();
        assert!(reason.contains(words), "{reason}");
    };
    rejects(|a| a.ranking[0].value = 90.5, "its readings give 90.0");
    rejects(|a| a.readings = 3, "It uses 3 readings, and there are 4");
    rejects(
        |a| (a.ranking[1].readings, a.ranking[1].value) = (vec![ReadingId(1)], 85.0),
        "exactly the readings",
    );
    rejects(|a| a.ranking.swap(0, 1), "that place belongs to 90.0");
    rejects(|a| drop(a.ranking.remove(0)), "that place belongs to 90.0");
    rejects(|a| a.ranking[0].conditions = at(7.0), "No reading has the conditions");
    rejects(|a| a.corrections.clear(), "a gain of 1.100");
}
