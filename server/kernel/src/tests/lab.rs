use atelier_api::{
    Capability, Content, Detector, Direction, Domain, Fault, Label, Objective, Parameter, Phase, Plan,
    Proposal, Space, TaskId, Value, command::*,
};

use atelier_floor::{Observation, Operation, World};

use super::*;
use crate::{Campaign, Due, LabReport, gateway};

const SCIENTIST: MemberId = MemberId(2);
const PLANNER: MemberId = MemberId(3);
const VERIFIER: MemberId = MemberId(7);
const PLAN: TaskId = TaskId(1);
const RUN: TaskId = TaskId(2);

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
            others: vec![],
        },
        experiments: 20,
        batch: 2,
        space: Space { parameters: vec![x], constraints: vec![], rows: Some(vec![vec![0], vec![1]]) }.into(),
        source: String::new(),
        notes: vec![],
        bench: false,
        repeats: atelier_api::Repeats::Identical,
        disclosure: "Seed 7.".into(),
        speed: 1.0,
        lab: Default::default(),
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
            detector: Some(Detector::A),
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

    fn running() -> Self {
        let mut play = campaign();
        let version = play.accepted_plan();
        assert!(matches!(play.goal.due(), Some(Due::Turn { member: SCIENTIST, .. })));
        play.act(SCIENTIST, Adopt { version }).unwrap();
        play
    }

    fn operations(&self) -> &[Operation] {
        &self.goal.floor().unwrap().running
    }

    fn finish_one(&mut self) -> LabReport {
        let report = LabReport::Floor(self.goal.floor().unwrap().next_report(&Flawless).unwrap());
        self.input(Input::Lab(report.clone())).unwrap();
        report
    }
}

struct Flawless;

impl World for Flawless {
    fn strikes(&self, _: Fault, _: &Operation) -> bool {
        false
    }

    fn persists(&self, _: Fault, _: &Operation) -> bool {
        false
    }

    fn pace(&self, _: &Operation) -> f64 {
        1.0
    }

    fn reading(&self, _: usize, _: Detector) -> Option<Observation> {
        Some(Observation { values: vec![5.0], ..Observation::AS_EXPECTED })
    }
}

#[test]
fn only_the_tables_own_rows_can_be_proposed() {
    assert!(campaign().propose(&[1.5]).unwrap_err().to_string().contains("outside the search space"));
}

#[test]
fn the_gateway_itself_refuses_a_scheduler_that_goes_around_the_rehearsal() {
    let play = Play::running();
    let begun = play.operations()[0].clone();
    let mut next = Operation { step: 1, ..begun.clone() };
    next.row.capability = Capability::Dispense;
    let attempt = |tamper: fn(&mut Goal), operation: &Operation| {
        let mut goal = play.goal.clone();
        tamper(&mut goal);
        gateway::start(&goal, goal.runs.get(RUN).unwrap(), operation.clone()).err()
    };
    fn basis(goal: &mut Goal) -> &mut atelier_floor::Basis {
        &mut goal.gateway.floor.as_mut().unwrap().basis
    }
    assert_eq!(attempt(|_| {}, &next), None);
    assert_eq!(attempt(|_| {}, &begun), Some(Refusal::RehearsalUsed));
    assert_eq!(attempt(|_| {}, &Operation { step: 2, ..next.clone() }), Some(Refusal::RehearsedOtherInput));
    assert_eq!(attempt(|goal| goal.gateway.rehearsals.clear(), &next), Some(Refusal::NotRehearsed));
    assert_eq!(attempt(|goal| basis(goal).upsets += 1, &next), Some(Refusal::RehearsalStale));
    assert_eq!(attempt(|goal| basis(goal).layout.0.clear(), &next), Some(Refusal::RehearsalStale));
}

#[test]
fn the_lab_cannot_report_an_operation_into_being() {
    let mut play = Play::running();
    let forged = atelier_floor::Event::Started(play.operations()[0].clone());
    assert!(play.input(Input::Lab(LabReport::Floor(forged))).is_err());
}

#[test]
fn an_operation_finishes_once() {
    let mut play = Play::running();
    let report = play.finish_one();
    assert_eq!(
        play.input(Input::Lab(report)),
        Err(Refusal::NotNow("No running operation fits that report."))
    );
}

#[test]
fn pause_names_what_goes_on_and_starts_nothing_new() {
    let mut play = Play::running();
    let effects = play.goal.execute(Input::command(OWNER, Pause {}), WallTime(1)).unwrap().receipt.effects;
    assert!(effects.contains(&"Store finishes putting out rack 1.".to_owned()), "{effects:?}");
    play.finish_one();
    assert!(play.goal.due().is_none());
    play.act(OWNER, Resume {}).unwrap();
    assert_eq!(play.operations().len(), 1);
}

#[test]
fn stop_keeps_the_readings_that_were_taken() {
    let mut play = Play::running();
    while play.rows().goal.lab.unwrap().budget.measured == 0 {
        play.finish_one();
    }
    play.act(OWNER, Stop {}).unwrap();
    play.finish_one();
    let rows = play.rows();
    assert_eq!(rows.versions.last().unwrap().summary, "2 readings");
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
