//! The real hub, store, kernel, lab and members, as two servers on one database, under a seeded clock and seeded faults.
//!
//! Requests and steps wait in a network that delays and repeats them. Then the faults end, and the goal must complete.

mod audit;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use atelier::{
    hub::{Failure, Hub, LiveGoal, Post, Resume, Sharing, Subscription, Tenure},
    intake,
    step::Step,
    store::{KeyedRequest, Store},
};
use atelier_api::{Command, Fault, GoalId, GrantId, Invite, MemberId, Phase, Replica, Reset, WallTime};
use atelier_kernel::{Actor, Duty, Entrant, Input, OWNER, digest, terms_digest};
use audit::Audit;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::TryRecvError;

const AGENT: MemberId = MemberId(8);
const TURNS: usize = 110;

struct Process {
    hub: Hub,
    tenure: Tenure,
    /// It does nothing before this turn, as in a long pause.
    frozen_until: usize,
    /// Worked out, and not yet sent.
    step: Option<(Duty, Input)>,
    /// A browser that is listening to it.
    browser: Option<(Replica, Subscription)>,
}

#[derive(Clone)]
struct Request {
    key: String,
    by: MemberId,
    command: Value,
}

struct World {
    dice: ChaCha8Rng,
    clock: Arc<AtomicU64>,
    store: Store,
    id: GoalId,
    processes: Vec<Process>,
    network: Vec<Request>,
    audit: Audit,
}

impl World {
    async fn new(seed: u64, url: &str) -> Self {
        let (store, clock) = (Store::open(url).await.unwrap(), Arc::new(AtomicU64::new(1 << 40)));
        let (dice, id, audit) =
            (ChaCha8Rng::seed_from_u64(seed), GoalId("goal".into()), Audit::new(seed, url).await);
        let mut world = Self { dice, clock, store, id, processes: vec![], network: vec![], audit };
        world.processes = vec![world.process().await, world.process().await];
        let lab = json!({"model": "snar", "faults": Fault::ON_THE_FLOOR, "fault_rate": seed % 4 * 3});
        let file =
            json!({"title": "Sim", "seed": seed, "budget": {"experiments": 4, "batch": 4}, "lab": lab});
        world.processes[0]
            .hub
            .create_as(world.id.clone(), intake::found(&serde_json::from_value(file).unwrap()).unwrap(), None)
            .await
            .unwrap();
        let (goal, token) = (world.goal(0).await, digest(b"token"));
        let invite = Invite { name: "agent".into(), grant_seconds: Some(40_000), ..Default::default() };
        goal.submit(Input::Invite { by: OWNER, token: token.clone(), invite }, None).await.unwrap();
        let terms = goal.read(|goal| terms_digest(&goal.terms())).await.unwrap();
        goal.submit(
            Input::Join { invitation: token.clone(), entrant: Entrant::Agent { key: None, token, terms } },
            None,
        )
        .await
        .unwrap();
        world
    }

    async fn process(&mut self) -> Process {
        let clock = self.clock.clone();
        let post = Post {
            clock: Box::new(move || WallTime(clock.load(Ordering::Relaxed))),
            drives: false,
            ..Post::new(Some(Sharing::new(Duty::ALL)))
        };
        let (hub, mut tenure) = (Hub::start(self.store.clone(), post).await.unwrap(), Tenure::default());
        hub.tend(&mut tenure, true).await.unwrap();
        Process { hub, tenure, frozen_until: 0, step: None, browser: None }
    }

    async fn goal(&mut self, process: usize) -> Arc<LiveGoal> {
        self.processes[process].hub.goal(&self.id).await.unwrap()
    }

    async fn tend(&mut self, process: usize) {
        let Process { hub, tenure, .. } = &mut self.processes[process];
        hub.tend(tenure, true).await.unwrap();
    }

    /// What a driver does, in two halves. Anything may happen in between.
    async fn work_out_a_step(&mut self, process: usize) {
        let (goal, now) = (self.goal(process).await, WallTime(self.clock.load(Ordering::Relaxed)));
        let truth = goal.founding().await.unwrap().truth.unwrap();
        let due = goal
            .read(|state| (state.next_timer(), state.duty().zip(Step::next(state, &truth))))
            .await
            .unwrap();
        self.processes[process].step = match due {
            (Some(timer), _) if timer <= now => Some((Duty::Control, Input::Tick)),
            (_, step) => step.map(|(duty, step)| {
                (duty, tokio::task::block_in_place(|| step.perform(&goal.shelf())).unwrap())
            }),
        }
        .filter(|(duty, _)| goal.holds(*duty));
    }

    async fn send_the_step(&mut self, process: usize) {
        if let Some((duty, input)) = self.processes[process].step.take() {
            let holder = self.processes[process].hub.post.sharing.as_ref().unwrap().holder.clone();
            let before = self.audit.events().await;
            let outcome = self.goal(process).await.submit_step(duty, input).await;
            self.audit.step(&holder, duty, before, &outcome).await;
        }
    }

    async fn deliver(&mut self, process: usize, request: Request) {
        let Request { key, by, command } = &request;
        let keyed =
            KeyedRequest { key: digest(key.as_bytes()), request: digest(command.to_string().as_bytes()) };
        let actor = Actor { member: *by, grant: (*by == AGENT).then_some(GrantId(1)), proof: None };
        let outcome = self
            .goal(process)
            .await
            .command(actor, serde_json::from_value::<Command>(command.clone()).unwrap(), Some(keyed), None)
            .await;
        self.audit.answer(key, command, &outcome);
        if matches!(outcome, Err(Failure::Unconfirmed(_))) {
            self.network.push(request);
        }
    }

    fn request(&mut self, turn: usize) -> Request {
        let (key, task) = (format!("request {turn}"), self.dice.random_range(1..9));
        let (by, command) = match self.dice.random_range(0..20) {
            0..5 => (OWNER, json!({"note": {"text": key}})),
            5..12 => (AGENT, json!({"note": {"text": key}})),
            12 | 13 => (OWNER, json!({"ask": {"to": AGENT, "title": key}})),
            14 | 15 => (AGENT, json!({"take": {"task": task, "seconds": 60}})),
            16 => (AGENT, json!({"done": {"task": task, "content": {"finding": {"claim": key}}}})),
            17 => (OWNER, json!({"revoke": {"grant": 1}})),
            18 => (OWNER, json!({"pause": {}})),
            _ => (OWNER, json!({"resume": {}})),
        };
        Request { key, by, command }
    }

    /// As a browser does: it resumes from its cursor whenever its stream has ended.
    async fn listen(&mut self, process: usize) -> Replica {
        let goal = self.goal(process).await;
        let (mut rows, mut stream) = match self.processes[process].browser.take() {
            Some(browser) => browser,
            None => (
                goal.read(|goal| goal.view(OWNER).snapshot()).await.unwrap(),
                goal.subscribe(OWNER, Resume::Afresh(None)).await.unwrap(),
            ),
        };
        loop {
            match stream.first.take().map_or_else(|| stream.frames.try_recv(), Ok) {
                Ok(message) if message.name == "snapshot" => {
                    rows = serde_json::from_str::<Reset>(&message.data).unwrap().snapshot
                }
                Ok(message) => self.audit.frame(rows.patch(serde_json::from_str(&message.data).unwrap())),
                Err(TryRecvError::Empty) => {
                    break self.processes[process].browser.insert((rows, stream)).0.clone();
                }
                Err(_) => stream = goal.subscribe(OWNER, Resume::After(rows.cursor.clone())).await.unwrap(),
            }
        }
    }

    async fn turn(&mut self, turn: usize) {
        let process = self.dice.random_range(0..2);
        if turn < self.processes[process].frozen_until {
            return self.tend(1 - process).await;
        }
        self.clock.fetch_add(1_000, Ordering::Relaxed);
        match self.dice.random_range(0..100) {
            0..38 => {
                self.send_the_step(process).await;
                self.work_out_a_step(process).await;
            }
            38..56 => {
                let request = self.request(turn);
                self.network.extend(vec![request; self.dice.random_range(1..=2)]);
            }
            56..80 if !self.network.is_empty() => {
                let request = self.network.swap_remove(self.dice.random_range(0..self.network.len()));
                self.deliver(process, request).await;
            }
            80..83 => self.store.gauge.loses_a_commit.store(true, Ordering::Relaxed),
            83..87 => self.store.gauge.loses_a_confirmation.store(true, Ordering::Relaxed),
            87 => self.processes[process] = self.process().await,
            88..90 => self.processes[process].frozen_until = turn + 14,
            90 => _ = self.clock.fetch_add(self.dice.random_range(0..30_000_000), Ordering::Relaxed),
            91 => _ = self.clock.fetch_sub(self.dice.random_range(0..30_000_000), Ordering::Relaxed),
            92..96 => _ = self.listen(process).await,
            _ => self.tend(process).await,
        }
    }

    /// Delivers what is left, and does whatever the goal asks of its owner.
    async fn heal(&mut self) {
        for turn in 0..2_000 {
            while let Some(request) = self.network.pop() {
                self.deliver(turn % 2, request).await;
            }
            for process in 0..2 {
                self.send_the_step(process).await;
                self.work_out_a_step(process).await;
            }
            if self.processes.iter().any(|process| process.step.is_some()) {
                continue;
            }
            let Replica { goal, workcell, .. } = self.listen(0).await;
            let command = match (goal.phase, workcell.unwrap().human_tasks.first()) {
                (Phase::Completed, _) => return,
                (Phase::Problem | Phase::Paused, _) => Some(json!({"resume": {}})),
                (_, Some(task)) => Some(json!({"submit-task": {"task": task.id}})),
                _ => goal
                    .needs
                    .iter()
                    .flat_map(|need| &need.choices)
                    .map(|choice| json!(choice.command))
                    .find(|it| it["decide"].is_object()),
            };
            self.network.extend(command.map(|command| Request {
                key: format!("healing {turn}"),
                by: OWNER,
                command,
            }));
            self.tend(turn % 2).await;
        }
        let goal = self.listen(0).await.goal;
        panic!("seed {}: the goal never completed: {goal:?}", self.audit.seed);
    }
}

async fn simulate(seed: u64) -> BTreeMap<&'static str, u64> {
    let folder = tempfile::tempdir().unwrap();
    let mut world =
        World::new(seed, &format!("sqlite:{}?mode=rwc", folder.path().join("sim.db").display())).await;
    for turn in 0..TURNS {
        world.turn(turn).await;
    }
    world.heal().await;
    let browsers = [world.listen(0).await, world.listen(1).await];
    world.processes[0] = world.process().await;
    let afresh = world.listen(0).await;
    world.audit.close(&browsers, &afresh).await
}

#[tokio::test(flavor = "multi_thread")]
async fn every_seed_passes_the_audit() {
    use futures::StreamExt;
    let number = |name, usual: u64| std::env::var(name).map_or(usual, |given| given.parse().unwrap());
    let (first, seeds) = (number("FIRST_SEED", 0), number("SEEDS", 30));
    let mut runs = futures::stream::iter(first..first + seeds)
        .map(|seed| tokio::spawn(simulate(seed)))
        .buffer_unordered(4);
    let mut seen = BTreeMap::<_, u64>::new();
    while let Some(counts) = runs.next().await {
        counts.unwrap().into_iter().for_each(|(what, count)| *seen.entry(what).or_default() += count);
    }
    println!("{seeds} seeds: {seen:?}");
    for met in ["repeats", "unconfirmed", "deposed", "shut out", "device faults"] {
        assert!(seen.contains_key(met), "no seed met {met}");
    }
}
