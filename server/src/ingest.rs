//! Telemetry's way in. One batch is decoded, and one stored, at a time, so a flood leaves room for commands.

use std::{sync::Arc, time::Duration};

use atelier_api::{Arrivals, Arrived, GoalId, ImportedMember, Observation, Sighting, TurnedAway};
use atelier_telemetry::{Batch, Unreadable, Window, scrub};
use axum::http::StatusCode;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{
    hub::{Failure, LiveGoal},
    problem::Refused,
    store::{Store, StoreError},
    system,
};

/// Bodies that may be in memory at once, and how long another waits for room.
const IN_FLIGHT: usize = 8;
const PATIENCE: Duration = Duration::from_secs(5);

const REFUSALS_KEPT: usize = 20;

pub struct Inlet {
    room: Semaphore,
    decoding: tokio::sync::Mutex<()>,
    storing: tokio::sync::Mutex<()>,
    arrivals: Mutex<Arrivals>,
}

impl Default for Inlet {
    fn default() -> Self {
        let arrivals = Mutex::new(Arrivals { since: system::now(), ..Default::default() });
        Self {
            room: Semaphore::new(IN_FLIGHT),
            decoding: Default::default(),
            storing: Default::default(),
            arrivals,
        }
    }
}

impl Inlet {
    pub async fn admit<'a>(&'a self, goal: &'a LiveGoal) -> Result<[SemaphorePermit<'a>; 2], Refused> {
        let both = async { Some([goal.room().acquire().await.ok()?, self.room.acquire().await.ok()?]) };
        tokio::time::timeout(PATIENCE, both).await.ok().flatten().ok_or_else(flooded)
    }

    /// Gives the position that the goal must reach to show the batch, once the batch is durable.
    pub async fn take(
        &self,
        (store, goal): (&Store, &Arc<LiveGoal>),
        name: Option<&str>,
        decode: impl FnOnce() -> Result<Batch, Refused>,
    ) -> Result<u64, Refused> {
        let turn = self.decoding.lock().await;
        let (body, counts) = tokio::task::block_in_place(|| {
            let (Batch { mut observations, ignored }, now_us) = (decode()?, system::now_us());
            scrub(&mut observations, now_us);
            let mut telling = 0;
            for observation in observations.iter_mut().filter(|seen| seen.tells()) {
                observation.program = name.map(Into::into).or(observation.program.take());
                telling += 1;
            }
            let body = serde_json::to_string(&observations).unwrap_or_default();
            Ok::<_, Refused>((body, [observations.len() as u64, telling, ignored]))
        })?;
        drop(turn);
        let [kept, telling, ignored] = counts;
        let upto = if kept == 0 { 0 } else { self.store(store, goal, body).await? };
        self.count(&goal.id, |it| {
            (it.kept, it.telling, it.ignored) = (it.kept + kept, it.telling + telling, it.ignored + ignored)
        });
        Ok(upto)
    }

    async fn store(&self, store: &Store, goal: &Arc<LiveGoal>, body: String) -> Result<u64, Refused> {
        let _turn = self.storing.lock().await;
        let (store, goal) = (store.clone(), goal.clone());
        // A task of its own, so that a sender that hangs up cannot leave a batch stored and unwatched.
        let stored = tokio::spawn(async move {
            let stored = store.add_observations(&goal.id, system::now(), &body).await;
            goal.watch();
            stored
        });
        match stored.await {
            Ok(Ok(upto)) => Ok(upto),
            Ok(Err(StoreError::Stale)) | Err(_) => Err(flooded()),
            Ok(Err(error)) => Err(Failure::Unconfirmed(error).into()),
        }
    }

    pub fn arrivals(&self) -> MutexGuard<'_, Arrivals> {
        self.arrivals.lock()
    }

    pub fn count(&self, goal: &GoalId, add: impl FnOnce(&mut Arrived)) {
        let mut arrivals = self.arrivals();
        let arrived = arrivals.goals.entry(goal.clone()).or_default();
        (arrived.batches, arrived.last) = (arrived.batches + 1, system::now());
        add(arrived);
    }

    pub fn turn_away(&self, goal: Option<GoalId>, refused: &Refused) {
        let (all, reason) = (&mut self.arrivals().refused, refused.to_string());
        let times = all
            .extract_if(.., |known| (&known.goal, &known.reason) == (&goal, &reason))
            .map(|known| known.times)
            .sum::<u64>();
        all.drain(..all.len().saturating_sub(REFUSALS_KEPT - 1));
        all.push(TurnedAway {
            goal,
            status: refused.0.status,
            reason,
            times: times + 1,
            last: system::now(),
        });
    }
}

fn flooded() -> Refused {
    Refused::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "busy",
        "Telemetry is coming faster than it can be stored.",
        "Send it again in a moment.",
    )
}

pub fn unreadable(what: &str, why: Unreadable) -> Refused {
    match why {
        Unreadable::TooMany => {
            Refused::new(StatusCode::PAYLOAD_TOO_LARGE, "bad-body", why, "Send smaller batches.")
        }
        _ => Refused::locally(
            format!("{what} cannot be read. {why}"),
            "See docs/observing.md for the formats.",
        ),
    }
}

/// The agents in a saved file. It refuses one that has none.
pub fn members_of(name: &str, observations: &[Observation]) -> Result<Vec<ImportedMember>, Refused> {
    let refusal =
        |kind, detail: String, remedy| Refused::new(StatusCode::UNPROCESSABLE_ENTITY, kind, detail, remedy);
    if observations.len() > Window::CAPACITY {
        return Err(refusal(
            "too-many",
            format!("{name} holds more than {} spans or events.", Window::CAPACITY),
            "Import it in parts, into one goal.",
        ));
    }
    let mut window = Window::default();
    window.absorb(observations.into());
    let member = |Sighting { name, added, delegated, .. }| ImportedMember { name, tally: added, delegated };
    Some(window.news().sightings.into_iter().map(member).collect::<Vec<_>>()).filter(|all| !all.is_empty()).ok_or_else(|| {
        let remedy = "Atelier reads the GenAI and OpenInference conventions, and the events of Claude Code and Codex.";
        refusal("no-agent-activity", format!("{name} holds no agent activity, so nothing was imported."), remedy)
    })
}
