use std::collections::BTreeSet;

use atelier_api::{Capability, Fault, Loss, Phase, Progress, Replica, Verification};
use serde_json::{Value, json};

use super::{Bench, goal};

/// Those that the lab can get over with no person.
const RECOVERABLE: [Fault; 5] =
    [Fault::HungDevice, Fault::LostStatus, Fault::FailedDispense, Fault::SpoiledSample, Fault::BlockedAisle];

impl Bench {
    fn faulty(seed: u64, faults: &[Fault], rate: f64, policy: Value) -> Self {
        let mut goal = goal(json!({"faults": faults, "fault_rate": rate}), policy);
        goal["seed"] = seed.into();
        Self::new(goal)
    }

    /// Does whatever is asked of the owner, until the goal completes.
    pub fn see_through(&mut self) {
        for _ in 0..200 {
            let Replica { goal, workcell, .. } = self.settle();
            match (goal.phase, workcell.unwrap().human_tasks.first()) {
                (Phase::Completed, _) => return self.auditor.close(),
                (Phase::Problem, _) => self.act("resume", json!({})),
                (Phase::NeedsYou, Some(task)) => self.act("submit-task", json!({"task": task.id})),
                (Phase::NeedsYou, None) => self.act("decide", json!(goal.needs[0].choices[0].command.body())),
                (phase, _) => panic!("it is stuck in {phase:?}"),
            }
            .unwrap();
        }
        panic!("it never completed");
    }
}

/// Of every ten seeds, one has no fault, five have only recoverable ones, and four have any, up to 12 times as often.
#[test]
fn a_thousand_campaigns_with_random_faults_all_come_to_rest_and_pass_the_audit() {
    let (mut recovered, mut kinds) = (0, BTreeSet::new());
    for seed in 0..1_000u64 {
        let some = |all: &[Fault]| {
            let bits = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40 | 1 << (seed / 10 % 5);
            (0..all.len()).filter(|index| bits >> index & 1 == 1).map(|index| all[index]).collect::<Vec<_>>()
        };
        let mut bench = match seed % 10 {
            0 => Bench::faulty(seed, &[], 1.0, json!({})),
            1..=5 => Bench::faulty(seed, &some(&RECOVERABLE), 1.0, json!({})),
            kind => {
                let faults = [some(&Fault::ON_THE_FLOOR), vec![Fault::LostDecision]].concat();
                let autonomy = if kind == 6 { "supervised" } else { "full" };
                Bench::faulty(
                    seed,
                    &faults,
                    [1.0, 4.0, 8.0, 12.0][kind as usize - 6],
                    json!({"autonomy": autonomy}),
                )
            }
        };
        let phase = bench.settle().goal.phase;
        assert!(matches!(phase, Phase::Completed | Phase::NeedsYou | Phase::Problem), "seed {seed} is stuck");
        assert!(seed % 10 > 0 || phase == Phase::Completed, "seed {seed} has no fault, and did not complete");
        recovered += u32::from((1..=5).contains(&(seed % 10)) && phase == Phase::Completed);
        bench.see_through();
        kinds.append(&mut bench.auditor.kinds);
    }
    println!("{recovered} of 500 with only recoverable faults completed by themselves");
    assert!(recovered >= 450);
    for recovery in ["recomposed", "redirected", "reconnected", "repaired", "renewed"] {
        assert!(kinds.contains(&format!("floor.{recovery}")), "no campaign was {recovery}");
    }
}

#[test]
fn a_failed_dispense_stays_unverified_and_changes_no_result() {
    let [mut sound, mut faulty] =
        [&[][..], &[Fault::FailedDispense]].map(|faults| Bench::faulty(3, faults, 4.0, json!({})));
    sound.see_through();
    faulty.see_through();
    let readings =
        |bench: &Bench| bench.runs().iter().flat_map(|run| run.readings.clone()).collect::<Vec<_>>();
    assert_eq!(readings(&faulty), readings(&sound));

    let mut records = faulty.runs().iter().map(|run| run.record.as_ref().unwrap());
    let record = records.find(|record| record.vials.iter().any(|vial| vial.written_off.is_some())).unwrap();
    let short = record.vials.iter().find(|vial| vial.written_off == Some(Loss::ShortDispense)).unwrap();
    assert_eq!(
        short.words(),
        "2 mL of mixture, weighed at 1.2 g; written off: it failed the balance's check"
    );
    let doubted = record.steps.iter().find(|step| step.effect == Verification::Unverified).unwrap();
    assert!(doubted.what.starts_with("Dispensing") && doubted.progress == Progress::Finished);
}

#[test]
fn lost_status_repeats_the_read_and_nothing_else() {
    let [mut sound, mut faulty] =
        [&[][..], &[Fault::LostStatus]].map(|faults| Bench::faulty(3, faults, 20.0, json!({})));
    let operations = |bench: &mut Bench| {
        bench.see_through();
        bench.runs().iter().map(|run| run.record.as_ref().unwrap().steps.len()).sum::<usize>()
    };
    assert_eq!(operations(&mut faulty), operations(&mut sound));
    assert!(faulty.run.snapshot().moments.iter().any(|moment| moment.text.ends_with("did not answer")));
}

#[test]
fn stop_at_any_step_halts_the_robots_and_reports_each_safe_state() {
    let mut reports = BTreeSet::new();
    for steps in 5..90 {
        let mut bench = Bench::faulty(1, &[Fault::LostStatus], 20.0, json!({}));
        (0..steps).for_each(|_| _ = bench.step());
        let before = bench.run.snapshot();
        bench.act("stop", json!({})).unwrap();
        let after = bench.settle();
        let newest = before.operations.last().map(|row| row.id);
        let since = after.operations.iter().filter(|row| Some(row.id) > newest);
        assert!(since.clone().all(|row| row.capability == Capability::Reset && row.rehearsal.is_none()));
        assert!(after.operations.iter().all(|row| row.progress != Progress::Running));
        assert!(after.tasks.iter().all(|task| !task.state.is_owed()) && after.goal.needs.is_empty());
        assert_eq!(after.goal.lab.unwrap().budget.measured, before.goal.lab.unwrap().budget.measured);
        let (layout, report) = (after.layout.unwrap(), after.goal.reason.unwrap_or_default());
        for device in
            before.workcell.unwrap().floor.devices.iter().filter(|device| device.operation.is_some())
        {
            let (verified, unverified) = report.split_once("Not verified").unwrap_or((&report, ""));
            let list = if device.status == "Not answering" { unverified } else { verified };
            assert!(list.contains(layout.name(device.id)), "{report}");
        }
        reports.extend([report, after.versions.last().unwrap().summary.clone()]);
    }
    assert!(
        ["heaters off", "brakes on", "Not verified", "2 readings; 2 more were cancelled"]
            .iter()
            .all(|words| reports.iter().any(|report| report.contains(words)))
    );
}
