//! The goals that are in memory. Each loads on demand, and is dropped when nobody needs it.

mod cluster;
mod driver;
mod feed;
mod lists;
mod live_goal;
mod members;
mod watcher;
mod workspace;
mod writing;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use atelier_api::{DeletionReceipt, GoalId, WallTime, command::Stop};
use atelier_kernel::{Goal, Input, OWNER, Refusal};
pub use cluster::{Sharing, Tenure};
pub use feed::{Message, Resume, Subscription};
pub use live_goal::LiveGoal;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::broadcast;
pub use workspace::LiveWorkspace;

use crate::{
    intake::Founding,
    store::{Append, KeyedRequest, Store, StoreError},
    system,
};

/// How long an unused goal stays in memory.
const LINGER: Duration = Duration::from_secs(120);

const SUMMONS: usize = 1_024;

pub struct Hub {
    pub store: Store,
    pub post: Arc<Post>,
    goals: Mutex<HashMap<GoalId, (Arc<LiveGoal>, Instant)>>,
    needy: lists::Recent,
}

/// What all of one process's goals have in common.
pub struct Post {
    /// None for a process that has its database to itself, and so does every duty.
    pub sharing: Option<Sharing>,
    /// Told of each goal that has models to run, after each of its writes.
    pub summons: broadcast::Sender<GoalId>,
    pub clock: Box<dyn Fn() -> WallTime + Send + Sync>,
    /// A simulation takes each step itself.
    pub drives: bool,
}

impl Post {
    pub fn new(sharing: Option<Sharing>) -> Self {
        Self { sharing, summons: broadcast::Sender::new(SUMMONS), clock: Box::new(system::now), drives: true }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("There is no such goal, or you are not a member of it.")]
    NoSuchGoal,
    #[error("That idempotency key was used for another request.")]
    KeyReused,
    #[error("The goal has too many commands waiting.")]
    Busy,
    #[error("Another server has taken this goal over.")]
    Deposed,
    #[error("{0}")]
    Stuck(String),
    #[error("The database could not be read: {0}.")]
    Unread(StoreError),
    /// The write may or may not have become durable.
    #[error("The database did not confirm the write: {0}.")]
    Unconfirmed(StoreError),
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        if matches!(error, StoreError::Gone) { Self::NoSuchGoal } else { Self::Unread(error) }
    }
}

impl Hub {
    /// On its own, it picks up every goal that had work due. With others, `tend` does that.
    pub async fn start(store: Store, post: Post) -> Result<Self, Failure> {
        let hub = Self { store, post: post.into(), goals: Mutex::default(), needy: Default::default() };
        if hub.post.sharing.is_none() {
            hub.store.due_goals().await?.iter().for_each(|id| hub.enrol(id).drive());
        }
        Ok(hub)
    }

    /// Finishes what a crash has left undone, and lets go of the goals that nobody has needed.
    pub async fn sweep(&self) -> Result<(), StoreError> {
        self.store.purge().await?;
        self.store.goals_with_unfolded_observations().await?.iter().for_each(|id| self.enrol(id).watch());
        self.goals().retain(|_, (goal, used)| Arc::strong_count(goal) > 1 || used.elapsed() < LINGER);
        Ok(())
    }

    pub async fn create(&self, founding: Founding, keyed: Option<KeyedRequest>) -> Result<GoalId, Failure> {
        let id = system::goal_id(&keyed.as_ref().map_or_else(system::secret, |keyed| keyed.key.0.clone()));
        self.create_as(id, founding, keyed).await
    }

    /// With no key, a goal that has this id, or once had it, is taken to be this one.
    pub async fn create_as(
        &self,
        id: GoalId,
        founding: Founding,
        keyed: Option<KeyedRequest>,
    ) -> Result<GoalId, Failure> {
        let (mut goal, commit) =
            Goal::create(id.clone(), founding.charter, founding.history, (self.post.clock)());
        let mut append = Append::to(&id);
        append.commit(commit, keyed.as_ref());
        append.truth(founding.truth.as_ref());
        append.close(&mut goal, u64::MAX);
        match (self.store.append(append).await, keyed) {
            (Ok(()), _) => self.wake(&id),
            (Err(StoreError::Stale), None) => {}
            (Err(StoreError::Stale), Some(keyed)) => {
                match self.store.receipts(&id, &[&keyed.key]).await?.remove(&keyed.key) {
                    Some((first, _)) if first == keyed.request => self.wake(&id),
                    _ => return Err(Failure::KeyReused),
                }
            }
            (Err(error), _) => return Err(Failure::Unconfirmed(error)),
        }
        Ok(id)
    }

    /// For a goal that has just come into the store.
    pub fn wake(&self, id: &GoalId) {
        self.enrol(id).drive();
        self.post.sharing.iter().for_each(Sharing::ask_for_leases);
        let _ = self.post.summons.send(id.clone());
    }

    /// It shows every commit that any server has acknowledged.
    pub async fn goal(&self, id: &GoalId) -> Result<Arc<LiveGoal>, Failure> {
        id.is_well_formed().then_some(()).ok_or(Failure::NoSuchGoal)?;
        if self.post.sharing.is_none() && self.goals().contains_key(id) {
            return Ok(self.enrol(id));
        }
        let head = self.store.head_of(id).await?;
        let goal = self.enrol(id);
        goal.follow(head).await?;
        Ok(goal)
    }

    /// For a goal that this request has already caught up with. A query that is given up costs its connection.
    pub async fn goal_in_use(&self, id: &GoalId) -> Result<Arc<LiveGoal>, Failure> {
        if self.goals().contains_key(id) {
            return Ok(self.enrol(id));
        }
        self.goal(id).await
    }

    /// Doing it again gives the same receipt, and finishes whatever is left.
    pub async fn delete(&self, id: &GoalId) -> Result<DeletionReceipt, Failure> {
        id.is_well_formed().then_some(()).ok_or(Failure::NoSuchGoal)?;
        if self.store.deletion(id).await?.is_none() {
            // It is refused if the goal has ended, and a goal that cannot be read can still be deleted.
            self.store.head_of(id).await?;
            let _ = async { self.goal(id).await?.submit(Input::command(OWNER, Stop {}), None).await }.await;
            let receipt = DeletionReceipt {
                goal: id.clone(),
                at: (self.post.clock)(),
                holdings: self.store.holdings(id).await?,
            };
            self.store.condemn(&receipt).await.map_err(Failure::Unconfirmed)?;
        }
        self.evict(id);
        self.store.purge().await.map_err(Failure::Unconfirmed)?;
        self.store.deletion(id).await?.ok_or(Failure::NoSuchGoal)
    }

    pub fn loaded(&self) -> usize {
        self.goals().len()
    }

    fn goals(&self) -> MutexGuard<'_, HashMap<GoalId, (Arc<LiveGoal>, Instant)>> {
        self.goals.lock()
    }

    pub fn evict(&self, id: &GoalId) {
        self.goals().remove(id).iter().for_each(|(goal, _)| goal.gone.cancel());
    }

    fn enrol(&self, id: &GoalId) -> Arc<LiveGoal> {
        let (mut goals, now) = (self.goals(), Instant::now());
        let fresh = || (LiveGoal::new(id.clone(), self.store.clone(), self.post.clone()), now);
        let entry = goals.entry(id.clone()).or_insert_with(fresh);
        if entry.0.gone.is_cancelled() {
            *entry = fresh();
        }
        entry.1 = now;
        entry.0.clone()
    }
}
