use atelier_api::{
    Content, Detector, Digest, Direction, Domain, LabTime, Label, Objective, Parameter, Phase, Plan,
    Proposal, Space, TaskId, Value, command::*,
};

use super::*;
use crate::{Campaign, Completion, Device, Due, Forecast, LabReport};

const SCIENTIST: MemberId = MemberId(2);
const PLANNER: MemberId = MemberId(3);
const VERIFIER: MemberId = MemberId(7);
const PLAN: TaskId = TaskId(1);
const FORECAST: Forecast = Forecast { duration_s: 1, bottleneck: Device::Dispenser };

/// A table with the rows x = 1 and x = 2, and a first round that waits for its plan.
fn campaign() -> Play {
    let x = Parameter {
        label: Label { name: "x".into(), unit: None },
        domain: Domain::Levels([1.0, 2.0].map(Value::Number).into()),
    };
    let campaign = Campaign {
        objective: Objective {
            measure: "y".into(),
            unit: None,
            direction: Direction::Maximize,
            target: None,
        },
        experiments: 20,
        batch: 2,
        space: Space { parameters: vec![x], rows: Some(vec![vec![0], vec![1]]) }.into(),
        source: String::new(),
        disclosure: "Seed 7.".into(),
        speed: 1.0,
    };
    let mut play = Play::new(Charter { title: "Lab".into(), campaign: Some(campaign), ..Default::default() });
    assert_eq!(
        play.act(SCIENTIST, OpenRound { experiments: 3 }),
        Err(Refusal::OverBudget { wanted: 3, left: 2 })
    );
    play.act(SCIENTIST, OpenRound { experiments: 2 }).unwrap();
    play
}

impl Play {
    fn propose(&mut self, xs: &[f64]) -> Result<VersionId, Refusal> {
        let proposal = |&x| Proposal {
            conditions: [("x".into(), Value::Number(x))].into(),
            detector: Detector::A,
            predicted: None,
        };
        let content =
            Content::Plan(Plan { method: "By hand".into(), proposals: xs.iter().map(proposal).collect() });
        self.act(PLANNER, Done::with(PLAN, content)).map(VersionId)
    }

    fn accepted_plan(&mut self) -> VersionId {
        let version = self.propose(&[1.0, 2.0]).unwrap();
        self.act(VERIFIER, Review { version, verdict: Verdict::Accept, check: "Fine".into() }).unwrap();
        version
    }

    fn rehearsal(&self) -> LabReport {
        let Some(Due::Rehearsal { run, spec }) = self.goal.due() else { panic!("no rehearsal is due") };
        LabReport::Rehearsed { run, spec: spec.digest.clone(), forecast: FORECAST }
    }

    fn running() -> Self {
        let mut play = campaign();
        let version = play.accepted_plan();
        play.act(SCIENTIST, Adopt { version }).unwrap();
        play.input(Input::Lab(play.rehearsal())).unwrap();
        play
    }

    fn finish_one(&mut self) -> LabReport {
        let operation = self.goal.operations().next().unwrap();
        let value = (operation.device == Device::DetectorA).then_some(5.0);
        let report = LabReport::Finished(Completion {
            run: operation.run,
            step: operation.step,
            at: LabTime(1),
            value,
        });
        self.input(Input::Lab(report.clone())).unwrap();
        report
    }
}

#[test]
fn only_the_tables_own_rows_can_be_proposed() {
    assert!(campaign().propose(&[1.5]).unwrap_err().to_string().contains("outside the search space"));
}

#[test]
fn nothing_runs_before_a_rehearsal_of_its_exact_steps() {
    let mut play = campaign();
    let version = play.accepted_plan();
    assert!(matches!(play.goal.due(), Some(Due::Turn { member: SCIENTIST, .. })));
    play.act(SCIENTIST, Adopt { version }).unwrap();
    let other = LabReport::Rehearsed { run: TaskId(2), spec: Digest("other".into()), forecast: FORECAST };
    assert!(play.input(Input::Lab(other)).is_err());
    assert_eq!(play.goal.operations().count(), 0);
    play.input(Input::Lab(play.rehearsal())).unwrap();
    assert_eq!(play.goal.operations().count(), 1);
}

#[test]
fn an_operation_finishes_once() {
    let mut play = Play::running();
    let report = play.finish_one();
    assert_eq!(play.input(Input::Lab(report)), Err(Refusal::NotNow("That operation is not running.")));
}

#[test]
fn pause_names_what_goes_on_and_starts_nothing_new() {
    let mut play = Play::running();
    let effects = play.goal.execute(Input::command(OWNER, Pause {}), WallTime(1)).unwrap().receipt.effects;
    assert!(effects.contains(&"Dispenser finishes dispensing vial 1.".to_owned()), "{effects:?}");
    play.finish_one();
    assert!(play.goal.due().is_none());
    play.act(OWNER, Resume {}).unwrap();
    assert_eq!(play.goal.operations().count(), 2);
}

#[test]
fn stop_keeps_the_readings_that_were_taken() {
    let mut play = Play::running();
    (0..3).for_each(|_| drop(play.finish_one()));
    play.act(OWNER, Stop {}).unwrap();
    let rows = play.rows();
    assert_eq!(rows.versions.last().unwrap().summary, "1 reading; 1 more were cancelled");
    assert!(rows.tasks.iter().all(|task| !task.state.is_owed()) && play.goal.due().is_none());
}

#[test]
fn after_taking_over_adoptions_wait_for_the_owner() {
    let mut play = campaign();
    play.act(OWNER, TakeOver {}).unwrap();
    let version = play.accepted_plan();
    assert!(play.goal.due().is_none());
    assert_eq!(
        (play.rows().goal.phase, play.needs(OWNER)),
        (Phase::NeedsYou, vec!["Adopt Round 1 plan v1".to_owned()])
    );
    assert!(matches!(play.act(SCIENTIST, Adopt { version }), Err(Refusal::NotYours { .. })));
    play.act(OWNER, HandOver { to: SCIENTIST }).unwrap();
    play.act(SCIENTIST, Adopt { version }).unwrap();
}

#[test]
fn a_failed_task_is_a_problem_until_it_is_retried() {
    let mut play = campaign();
    play.act(PLANNER, Fail { task: PLAN, reason: "No idea".into() }).unwrap();
    assert!(play.rows().goal.phase == Phase::Problem && play.goal.due().is_none());
    play.act(OWNER, Resume {}).unwrap();
    assert!(matches!(play.goal.due(), Some(Due::Turn { member: PLANNER, .. })));
}

#[test]
fn only_the_owner_sees_the_seed() {
    let play = campaign();
    let sees = |member| serde_json::to_string(&play.goal.view(member).snapshot()).unwrap().contains("Seed 7");
    assert!(sees(OWNER) && !sees(PLANNER));
}
