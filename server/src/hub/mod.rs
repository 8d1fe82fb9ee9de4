//! The goals that are in memory. Each loads on demand, and is dropped when nobody needs it.

mod driver;
mod feed;
mod live_goal;
mod members;
mod watcher;
mod workspace;
mod writing;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use atelier_api::{GoalId, GoalSummary, InboxItem, MemberId, Overview};
use atelier_kernel::{Goal, OWNER, Refusal, workspace::Identity};
pub use feed::{Message, Resume, Subscription};
pub use live_goal::LiveGoal;
use tokio::sync::broadcast;
pub use workspace::LiveWorkspace;

use crate::{
    intake::Founding,
    store::{Append, KeyedRequest, Store, StoreError, WORKSPACE_LOG},
    system,
};

/// How long an unused goal stays in memory.
const LINGER: Duration = Duration::from_secs(120);

const SUMMONS: usize = 1_024;

pub struct Hub {
    pub store: Store,
    /// Told of each goal that has models to run, after each of its writes.
    pub summons: broadcast::Sender<GoalId>,
    goals: Mutex<HashMap<GoalId, (Arc<LiveGoal>, Instant)>>,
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
    #[error("The next step could not be taken. {0}")]
    Stuck(String),
    #[error("The database could not be read: {0}.")]
    Unread(#[from] StoreError),
    /// The write may or may not have become durable.
    #[error("The database did not confirm the write: {0}.")]
    Unconfirmed(StoreError),
}

impl Hub {
    /// Picks up every goal that had work due.
    pub async fn start(store: Store) -> Result<Self, Failure> {
        let hub = Self { store, summons: broadcast::Sender::new(SUMMONS), goals: Mutex::default() };
        for id in hub.store.due_goals().await? {
            hub.enrol(&id).drive();
        }
        for id in hub.store.goals_with_unfolded_observations().await? {
            hub.enrol(&id).watch();
        }
        Ok(hub)
    }

    pub async fn create(&self, founding: Founding, keyed: Option<KeyedRequest>) -> Result<GoalId, Failure> {
        let id = system::goal_id(&keyed.as_ref().map_or_else(system::secret, |keyed| keyed.key.0.clone()));
        self.create_as(id, founding, keyed).await
    }

    /// With no key, a goal that already has this id is taken to be this one.
    pub async fn create_as(
        &self,
        id: GoalId,
        founding: Founding,
        keyed: Option<KeyedRequest>,
    ) -> Result<GoalId, Failure> {
        let (mut goal, commit) = Goal::create(id.clone(), founding.charter, founding.history, system::now());
        let mut append = Append::to(&id);
        append.commit(commit, keyed.as_ref());
        append.truth(founding.truth.as_ref());
        append.close(&mut goal, u64::MAX);
        match (self.store.append(append).await, keyed) {
            (Ok(()), _) | (Err(StoreError::Stale), None) => {}
            (Err(StoreError::Stale), Some(keyed)) => {
                match self.store.receipts(&id, &[&keyed.key]).await?.remove(&keyed.key) {
                    Some((first, _)) if first == keyed.request => {}
                    _ => return Err(Failure::KeyReused),
                }
            }
            (Err(error), _) => return Err(Failure::Unconfirmed(error)),
        }
        self.enrol(&id).drive();
        Ok(id)
    }

    pub async fn goal(&self, id: &GoalId) -> Result<Arc<LiveGoal>, Failure> {
        let known = self.goals.lock().unwrap_or_else(PoisonError::into_inner).contains_key(id);
        let well_formed = id.0 != WORKSPACE_LOG && id.0.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let exists = known || (well_formed && self.store.head(&id.0).await? > 0);
        exists.then(|| self.enrol(id)).ok_or(Failure::NoSuchGoal)
    }

    fn enrol(&self, id: &GoalId) -> Arc<LiveGoal> {
        let now = Instant::now();
        let mut goals = self.goals.lock().unwrap_or_else(PoisonError::into_inner);
        if !goals.contains_key(id) {
            goals.retain(|_, (goal, used)| Arc::strong_count(goal) > 1 || now - *used < LINGER);
        }
        let entry = goals
            .entry(id.clone())
            .or_insert_with(|| (LiveGoal::new(id.clone(), self.store.clone(), self.summons.clone()), now));
        entry.1 = now;
        entry.0.clone()
    }

    pub async fn summaries(&self, who: &Identity) -> Result<Vec<GoalSummary>, Failure> {
        let Identity::Guest(seats) = who else { return Ok(self.store.summaries().await?) };
        let mut summaries = vec![];
        for (id, &member) in seats {
            let goal = self.goal(id).await?;
            if goal.door().await?.admits(member, None, system::now()).is_ok() {
                summaries.push(goal.read(|goal| goal.view(member).summary()).await?);
            }
        }
        summaries.sort_by_key(|summary| std::cmp::Reverse(summary.created));
        Ok(summaries)
    }

    pub async fn overview(&self, who: &Identity) -> Result<Overview, Failure> {
        let seats: Vec<(GoalId, MemberId)> = match who {
            Identity::Owner => {
                self.store.needy_goals().await?.into_iter().map(|(id, _)| (id, OWNER)).collect()
            }
            Identity::Guest(seats) => seats.clone().into_iter().collect(),
        };
        let mut needs = vec![];
        for (id, member) in seats {
            let (title, items) = self
                .goal(&id)
                .await?
                .read(|goal| (goal.charter().title.clone(), goal.view(member).needs()))
                .await?;
            needs.extend(items.into_iter().map(|need| InboxItem {
                goal: id.clone(),
                title: title.clone(),
                need,
            }));
        }
        Ok(Overview { goals: self.summaries(who).await?, needs })
    }

    /// How many things wait for someone in goals other than `here`.
    pub async fn needs_elsewhere(&self, who: &Identity, here: Option<&GoalId>) -> Result<u32, Failure> {
        let counts = match who {
            Identity::Owner => self.store.needy_goals().await?,
            Identity::Guest(_) => {
                self.overview(who).await?.needs.into_iter().map(|item| (item.goal, 1)).collect()
            }
        };
        Ok(counts.into_iter().filter(|(id, _)| Some(id) != here).map(|(_, count)| count).sum())
    }
}
