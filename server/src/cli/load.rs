//! `atelier load`: a made-up team that works through the real API, for trying the studio at scale.

use std::{collections::VecDeque, time::Duration};

use anyhow::{Context, Result};
use atelier_api::{
    Command, Content, Created, Finding, GoalFile, Invitation, Invite, MemberId, ObjectionId, Receipt, TaskId,
    VersionId, command::*,
};
use clap::Args;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use tokio::time::{Instant, MissedTickBehavior};

use super::{Connection, print_either};
use crate::client::{Client, goal_path};

/// Commands that are in flight at once.
const LANES: u32 = 4;

const MOST_SUBTEAMS: u32 = 12;
const TOPICS: [&str; 12] = [
    "Ligands",
    "Solvents",
    "Bases",
    "Kinetics",
    "Assays",
    "Safety",
    "Scale-up",
    "Literature",
    "Modelling",
    "Purity",
    "Cost",
    "Stability",
];

#[derive(Args)]
pub struct Load {
    /// With the owner.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(4..=1_000))]
    members: u32,
    /// Commands a second.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=2_000))]
    rate: u32,
    #[arg(long, default_value_t = 60)]
    seconds: u32,
    /// Fixes who does what, though not how the commands interleave.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Prints the goal's id as JSON, once its members have joined.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

struct Team {
    goal: String,
    /// From the member with id 2, who leads.
    agents: Vec<Client>,
    subteams: u32,
}

/// One piece of work, from its request to its adoption.
struct Story {
    author: usize,
    judge: usize,
    steps: VecDeque<Step>,
    task: TaskId,
    version: VersionId,
    objection: ObjectionId,
}

#[derive(Clone, Copy)]
enum Step {
    Ask,
    Take,
    Return,
    Object,
    Withdraw,
    Accept,
    Adopt,
    Fail,
}

impl Load {
    pub async fn run(self) -> Result<()> {
        let owner = self.connection.open()?;
        let purpose = "Made-up members doing made-up work. None of it is a finding.".into();
        let file = GoalFile {
            title: format!("{} made-up members", self.members),
            purpose,
            synthetic: true,
            ..Default::default()
        };
        let created: Created = owner.post("/api/goals", &file).await?;
        let mut team = Team {
            goal: goal_path(&created.id.0),
            agents: vec![],
            subteams: (self.members / 6).clamp(1, MOST_SUBTEAMS),
        };
        for index in 0..self.members as usize - 1 {
            let invite = Invite {
                name: if index == 0 { "lead".into() } else { format!("agent-{index}") },
                team: (index > 0).then(|| team.topic(index).into()),
                leads: index == 0,
                bearer_only: true,
                ..Default::default()
            };
            let invitation: Invitation = owner.post(&format!("{}/invitations", team.goal), &invite).await?;
            team.agents.push(owner.clone().with_token(invitation.token.context("The server gave no token")?));
        }
        print_either(self.json, &created, || format!("Watch it at {}/goals/{}", owner.url, created.id))?;
        futures::future::try_join_all((0..LANES).map(|lane| self.drive(&team, lane))).await.map(drop)
    }

    async fn drive(&self, team: &Team, lane: u32) -> Result<()> {
        let mut dice = ChaCha8Rng::seed_from_u64(self.seed);
        dice.set_stream(lane.into());
        let (start, period) = (Instant::now(), Duration::from_secs(1) / self.rate);
        let mut ticks = tokio::time::interval_at(start + period * lane, period * LANES);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Burst);
        let (mut stories, mut settled, mut begun) = (Vec::<Story>::new(), None, 0);
        while ticks.tick().await < start + Duration::from_secs(self.seconds.into()) {
            let index = dice.random_range(0..(self.members / (3 * LANES)).max(1) as usize);
            if index >= stories.len() {
                // A failure stays open, so there is only ever one.
                stories.push(team.story(&mut dice, lane == 0 && begun == 1 && self.members >= 12));
                begun += 1;
            }
            let index = index.min(stories.len() - 1);
            team.advance(&mut stories[index], settled.filter(|_| dice.random_bool(0.4))).await?;
            if stories[index].steps.is_empty() {
                settled = Some(stories.swap_remove(index))
                    .filter(|story| story.version.0 > 0)
                    .map(|story| story.task);
            }
        }
        Ok(())
    }
}

impl Team {
    fn topic(&self, agent: usize) -> &'static str {
        TOPICS[agent % self.subteams as usize]
    }

    fn story(&self, dice: &mut ChaCha8Rng, fails: bool) -> Story {
        use Step::*;
        let plots: [&[Step]; 3] = [
            &[Return, Accept, Adopt],
            &[Return, Accept, Adopt],
            &[Return, Object, Take, Return, Withdraw, Accept, Adopt],
        ];
        let plot = plots.choose(dice).copied().filter(|_| !fails).unwrap_or(&[Fail]);
        let workers = self.agents.len() - 1;
        let author = dice.random_range(0..workers);
        Story {
            author: author + 1,
            judge: (author + dice.random_range(1..workers)) % workers + 1,
            steps: [&[Ask, Take], plot].concat().into(),
            task: TaskId(0),
            version: VersionId(0),
            objection: ObjectionId(0),
        }
    }

    async fn advance(&self, story: &mut Story, after: Option<TaskId>) -> Result<()> {
        let Story { author, judge, task, version, objection, .. } = *story;
        let Some(step) = story.steps.pop_front() else { return Ok(()) };
        let words = |what: &str| format!("A made-up {what}.");
        let (by, command): (_, Command) = match step {
            Step::Ask => {
                let (to, title) =
                    (Some(MemberId(author as u32 + 2)), format!("{} question", self.topic(author)));
                (
                    0,
                    Ask {
                        to,
                        title,
                        detail: String::new(),
                        after: after.into_iter().collect(),
                        scope: vec![],
                        applies: None,
                    }
                    .into(),
                )
            }
            Step::Take => (author, Take { seconds: Some(86_400), ..Take::plainly(task) }.into()),
            Step::Return => {
                let claim =
                    words(&format!("{} for task {task}", if version.0 > 0 { "revision" } else { "claim" }));
                (author, Done::with(task, Content::Finding(Finding { claim, ..Default::default() })).into())
            }
            Step::Object => (
                judge,
                Object { version, reason: words("objection"), evidence: vec![], applies: None }.into(),
            ),
            Step::Withdraw => (judge, Withdraw { objection, reason: words("reason") }.into()),
            Step::Accept => {
                (judge, Review { version, verdict: Verdict::Accept, check: words("check") }.into())
            }
            Step::Adopt => (0, Adopt { version }.into()),
            Step::Fail => (author, Fail { task, reason: words("failure") }.into()),
        };
        let receipt: Receipt = self.agents[by]
            .post(&format!("{}/commands/{}", self.goal, command.verb()), &command.body())
            .await?;
        match (step, receipt.id) {
            (Step::Ask, Some(id)) => story.task = TaskId(id),
            (Step::Return, Some(id)) => story.version = VersionId(id),
            (Step::Object, Some(id)) => story.objection = ObjectionId(id),
            _ => {}
        }
        Ok(())
    }
}
