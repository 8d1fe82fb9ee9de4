//! The optimiser and the conclusion's interval, against truths that the members cannot see.

use atelier::intake;
use atelier_api::{Conditions, Measured, Outcome, Purpose, Results};
use atelier_lab::snar::true_yield;
use atelier_members::optimiser;
use proptest::{prelude::*, test_runner::RngSeed};
use rand::SeedableRng;
use serde_json::json;

use super::{mistake, run};

fn number(conditions: &Conditions, name: &str) -> f64 {
    conditions[name].number().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_proposal_meets_mixed_linear_and_sum_to_one_constraints(
        parts in 2..9usize, floor in 0..8u32, weight in 1..5u32, most in 60..140u32, lead in 0..30u32, seed: u64,
    ) {
        let (floor, lead) = (f64::from(floor) / 100.0, f64::from(lead) / 100.0);
        let names: Vec<_> = (0..parts).map(|part| format!("part {part} (w/w)")).collect();
        let parameters = names.iter().map(|name| json!({"name": name, "min": floor, "max": 1, "step": 0.01})).chain([
            json!({"name": "heat", "min": 20, "max": 120, "step": 2.5}),
            json!({"name": "cycles", "min": 1, "max": 12, "integer": true}),
            json!({"name": "dose", "values": [0.5, 2, 10]}),
            json!({"name": "base", "values": ["KOAc", "DBU", "none"]}),
        ]);
        let constraints = [
            format!("{} = 1", names.join(" + ")),
            format!("heat + {weight} * cycles < {most} - dose"),
            format!("{} >= {} + {lead}", names[0], names[1]),
        ];
        let goal = json!({
            "title": "Mixture", "objective": {"measure": "y", "direction": "maximize"},
            "lab": {"bench": true, "constraints": constraints}, "parameters": parameters.collect::<Vec<_>>(),
        });
        let campaign = intake::found(&serde_json::from_value(goal).unwrap()).unwrap().charter.campaign.unwrap();
        let (objective, space) = (campaign.objective, (*campaign.space).clone());
        let mut results = Results { wanted: None, objective, space, results: vec![], pending: vec![], avoid: vec![] };
        let mut dice = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        for _ in 0..3 {
            let proposals = optimiser::suggest(&results, 5, &mut dice);
            prop_assert_eq!(proposals.len(), 5);
            for (place, at) in proposals.into_iter().map(|proposal| proposal.conditions).enumerate() {
                let [heat, cycles, dose] = ["heat", "cycles", "dose"].map(|name| number(&at, name));
                let shares: Vec<_> = names.iter().map(|name| number(&at, name)).collect();
                prop_assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9 && shares.iter().all(|share| *share >= floor), "{at:?}");
                prop_assert!(shares[0] >= shares[1] + lead - 1e-9 && heat + f64::from(weight) * cycles + dose < f64::from(most), "{at:?}");
                prop_assert!(heat >= 20.0 && heat % 2.5 == 0.0 && cycles.fract() == 0.0 && [0.5, 2.0, 10.0].contains(&dose), "{at:?}");
                prop_assert!(results.results.iter().all(|known| known.conditions != at) && !results.pending.contains(&at));
                match place {
                    0 => results.pending.push(at),
                    _ => results.results.push(Measured { conditions: at, value: heat * shares[0], others: Default::default(), readings: vec![] }),
                }
            }
        }
    }
}

#[test]
fn the_interval_covers_the_winners_true_yield() {
    let (mut covered, mut widths) = (0, vec![]);
    for seed in 1..=200 {
        let report = run(json!({"title": "Coupling", "seed": seed, "lab": {"model": "snar"}})).report();
        let best = report.conclusion.unwrap();
        let repeats: Vec<_> = report.experiments.iter().filter(|experiment| experiment.confirms).collect();
        assert!(
            repeats.len() >= 3
                && repeats.iter().all(|repeat| repeat.conditions.as_ref() == Some(&best.conditions))
        );
        assert!(
            (repeats.iter().map(|repeat| repeat.value).sum::<f64>() / f64::from(best.repeats) - best.value)
                .abs()
                < 1e-9
        );
        let [low, high] = best.interval.unwrap();
        covered += usize::from((low..=high).contains(&true_yield(&best.conditions).unwrap()));
        widths.push(high - low);
    }
    widths.sort_by(f64::total_cmp);
    println!("{covered} of 200 intervals cover; their median width is {:.2}", widths[100]);
    assert!(covered >= 180 && widths[100] < 4.0, "{covered} covered, width {}", widths[100]);
}

#[test]
fn a_limit_on_another_measure_binds_the_winner() {
    let goal = |limits: &[&str]| {
        let objective = json!({"measure": "productivity", "limits": limits, "also": ["yield"]});
        run(json!({"title": "Fast", "objective": objective, "lab": {"model": "snar", "constraints": ["temperature <= 60"]}})).report()
    };
    let [free, limited] = [goal(&[]), goal(&["yield > 89 %"])].map(|report| report.conclusion.unwrap());
    assert!(
        limited.within_limits == (limited.others["yield"] > 89.0)
            && true_yield(&limited.conditions).unwrap() > 88.0
    );
    assert!(
        number(&limited.conditions, "temperature") <= 60.0 && limited.value > 500.0 && free.value > 800.0
    );
}

#[test]
fn rereading_a_stored_value_gives_no_interval_and_drawn_replicates_can() {
    let best = |replicates: &str| {
        let rows: String =
            (0..6).flat_map(|x| (0..9).map(move |copy| format!("{x},{}\n", 10 * x + copy))).collect();
        let lab = json!({"table": "t.csv", "table_text": format!("x,y\n{rows}"), "replicates": replicates});
        run(json!({"title": "Table", "objective": {"measure": "y", "direction": "maximize"}, "lab": lab}))
            .report()
            .conclusion
            .unwrap()
    };
    let (stored, drawn) = (best("mean"), best("draw"));
    assert_eq!((stored.value, stored.readings, stored.repeats, stored.interval), (54.0, 1, 0, None));
    assert!(drawn.repeats > 0 && drawn.interval.is_some());
}

#[test]
fn a_target_is_reached_only_once_repeats_bear_it_out() {
    let outcomes = (1..=12).map(|seed| {
        let report = run(
            json!({"title": "Lucky", "seed": seed, "objective": {"target": 91.9}, "lab": {"model": "snar"}}),
        )
        .report();
        let best = report.conclusion.unwrap();
        let was_lucky = report
            .experiments
            .iter()
            .any(|experiment| experiment.purpose == Purpose::Search && experiment.value >= 91.9);
        assert_eq!(report.outcome == Some(Outcome::TargetReached), best.repeats >= 3 && best.value >= 91.9);
        was_lucky && report.outcome == Some(Outcome::BudgetSpent)
    });
    assert!(outcomes.filter(|unmoved| *unmoved).count() >= 3);
}

#[test]
fn a_space_that_cannot_be_searched_is_refused_with_the_cause() {
    let goal = |constraint: &str| {
        let parameters = json!([{"name": "a", "min": 0, "max": 1}, {"name": "2-MeTHF", "min": 0, "max": 1}, {"name": "base", "values": ["x", "y"]}]);
        mistake(
            json!({"title": "T", "objective": {"measure": "y", "direction": "maximize"}, "lab": {"bench": true, "constraints": [constraint]}, "parameters": parameters}),
        )
    };
    for (constraint, words) in [
        ("a + 2-methf = 3", "No conditions were found"),
        ("a + bse <= 1", "Did you mean “base”"),
        ("a + base <= 1", "base is not a number"),
        ("a * 2-MeTHF <= 1", "not two sums"),
        ("a <= 0,5", "not two sums"),
        ("1 <= 2", "not two sums"),
    ] {
        assert!(goal(constraint).contains(words), "{constraint}: {}", goal(constraint));
    }
}
