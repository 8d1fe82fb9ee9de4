//! The Verifier against planted faults.

use atelier_api::{
    Analysis, Authority, Conditions, Correction, Detector, Direction, Domain, Label, Measured, Objective,
    Parameter, Purpose, Reading, ReadingId, RoundId, Space, Value, VersionId,
};

use crate::{statistics, verifier::check_analysis};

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
        (Some(2.0), Detector::B, 88.0),
        (Some(2.0), Detector::B, 90.0),
    ];
    let reading = |(id, (x, detector, value)): (u32, (Option<f64>, _, _))| Reading {
        conditions: x.map(at),
        detector: Some(detector),
        authority: Authority::Simulated,
        ..Reading::by_hand(
            ReadingId(id),
            RoundId(1),
            if id > 5 { Purpose::Confirmation } else { Purpose::Search },
            at(0.0),
            value,
        )
    };
    (1..).zip(raw).map(reading).collect()
}

fn verdict(plant: impl FnOnce(&mut Analysis)) -> Result<String, String> {
    let estimate = |x, value, ids: &[u32]| Measured {
        others: Default::default(),
        conditions: at(x),
        value,
        readings: ids.iter().copied().map(ReadingId).collect(),
    };
    let mut analysis = Analysis {
        through: VersionId(1),
        readings: 4,
        corrections: vec![Correction { detector: Detector::A, gain: 1.1, readings: 1 }],
        ranking: vec![estimate(2.0, 90.0, &[2]), estimate(1.0, 84.0, &[1, 5]), estimate(3.0, 40.0, &[3])],
        // The pooled variance is (2 + 2) / 2, and Student's t at two degrees of freedom is 4.3027.
        confirmation: Some(atelier_api::Confirmation {
            value: 89.0,
            others: Default::default(),
            readings: vec![ReadingId(6), ReadingId(7)],
            interval: Some([89.0 - 4.3027, 89.0 + 4.3027]),
        }),
        checkpoints: vec![],
        calls: vec![],
    };
    plant(&mut analysis);
    let (objective, space) = problem();
    check_analysis(&analysis, &readings().iter().collect::<Vec<_>>(), &objective, &space)
}

fn problem() -> (Objective, Space) {
    let x = Parameter {
        label: Label { name: "x".into(), unit: None },
        domain: Domain::Range { min: 0.0, max: 9.0, step: 1.0, whole: true },
    };
    (
        Objective {
            measure: "yield".into(),
            unit: None,
            direction: Direction::Maximize,
            target: None,
            others: vec![],
        },
        Space { parameters: vec![x], constraints: vec![], rows: None },
    )
}

#[test]
fn a_single_reading_must_beat_a_replicated_one_by_more_than_luck() {
    let (objective, space) = problem();
    let winner = |single: f64, stored: bool| {
        let values = [(1.0, 88.0), (1.0, 92.0), (1.0, 88.0), (1.0, 92.0), (2.0, single)];
        let raw: Vec<_> = (1..)
            .zip(values)
            .map(|(id, (x, value))| Reading {
                stored: stored.then_some(id % 2),
                ..Reading::by_hand(ReadingId(id), RoundId(1), Purpose::Search, at(x), value)
            })
            .collect();
        let groups = statistics::groups(&statistics::corrected(&raw.iter().collect::<Vec<_>>(), &[]));
        let noise = statistics::noise(&groups);
        statistics::ranked(groups, noise, &objective, &space)[0].measured()
    };
    assert_eq!(winner(91.5, false).conditions, at(1.0));
    assert_eq!(winner(92.5, false).conditions, at(2.0));
    assert_eq!(winner(50.0, true).readings, [ReadingId(1), ReadingId(2)]);
}

#[test]
fn bounds_that_agree_show_no_noise() {
    let bound = |id| Reading {
        bounded: [("yield".into(), ">99".into())].into(),
        ..Reading::by_hand(ReadingId(id), RoundId(1), Purpose::Search, at(1.0), 99.0)
    };
    let raw = [1, 2, 3].map(bound);
    assert!(statistics::noise(&statistics::groups(&statistics::corrected(&raw.each_ref(), &[]))).is_none());
}

#[test]
fn a_range_of_thirds_holds_its_own_values() {
    for (min, step) in [(0.333_333_333, 0.01), (0.0, 0.333_333_333_3), (-0.3, 0.1)] {
        let domain = Domain::Range { min, max: 1.0, step, whole: false };
        assert!((0..domain.size()).all(
            |index| domain.holds(&domain.at(index)) && domain.index_of(&domain.at(index)) == Some(index)
        ));
    }
}

#[test]
fn a_sound_analysis_is_accepted() {
    assert_eq!(
        verdict(|_| ()).unwrap(),
        "Recomputed the gains, means, the interval and ranking from 7 raw readings."
    );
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
    rejects(|a| a.confirmation = None, "leaves out the repeats");
    rejects(|a| a.confirmation.as_mut().unwrap().interval = Some([87.0, 91.0]), "Its interval is not");
    rejects(|a| a.confirmation.as_mut().unwrap().readings.insert(0, ReadingId(2)), "exactly the readings");
    rejects(|a| a.corrections.clear(), "a gain of 1.100");
}
