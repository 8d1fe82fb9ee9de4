//! Several processes on one database. Each follows the others' commits, and drives only what it has leased.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use atelier_api::{GoalId, LiveReply};
use atelier_kernel::Duty;
use futures::future::join_all;
use tokio::{sync::Notify, task::JoinSet, time::Instant};

use super::{Hub, LiveGoal};
use crate::{store::StoreError, system};

const BEAT: Duration = Duration::from_secs(1);

/// A server is dead once it has missed this many beats that another saw it miss. An outage of the database counts for none.
const MISSED_BEATS: u32 = 4;

/// How often the goals that are in use are read for others' commits.
const FOLLOWING: Duration = Duration::from_millis(40);

const REPLY: &str = "reply";
const REPLY_INTERVAL: Duration = Duration::from_millis(200);

pub struct Sharing {
    /// New for each process, so that it is also the fence.
    pub holder: String,
    duties: BTreeSet<Duty>,
    wanted: Notify,
}

impl Sharing {
    pub fn new(duties: impl IntoIterator<Item = Duty>) -> Self {
        Self { holder: system::secret(), duties: duties.into_iter().collect(), wanted: Notify::new() }
    }

    pub(super) fn ask_for_leases(&self) {
        self.wanted.notify_one();
    }
}

/// What one process has seen of the others, and what it holds.
#[derive(Default)]
pub struct Tenure {
    /// Each one's last beat, and how many it has missed since.
    beats: BTreeMap<String, (i64, u32)>,
    held: BTreeMap<GoalId, Arc<LiveGoal>>,
}

impl Hub {
    /// It never completes.
    pub async fn share(&self) {
        let Some(sharing) = &self.post.sharing else { return std::future::pending().await };
        // A task of its own, so that a server that is busy taking goals over is not thought dead.
        let (store, holder, mut pulse) = (self.store.clone(), sharing.holder.clone(), JoinSet::new());
        pulse.spawn(async move {
            loop {
                tokio::time::sleep(BEAT).await;
                let _ = store.beat(&holder).await;
            }
        });
        let leases = async {
            let (mut tenure, mut next_beat) = (Tenure::default(), Instant::now());
            loop {
                let beats = tokio::time::timeout_at(next_beat, sharing.wanted.notified()).await.is_err()
                    || next_beat <= Instant::now();
                if let Err(error) = self.tend(&mut tenure, beats).await {
                    tracing::warn!("leases could not be renewed: {error}");
                    tenure.beats.clear();
                }
                next_beat = if beats { Instant::now() + BEAT } else { next_beat };
                tokio::time::sleep(FOLLOWING).await;
            }
        };
        let following = async {
            loop {
                // The leases' loop reports an outage, and less often.
                let _ = self.follow_all().await;
                tokio::time::sleep(FOLLOWING).await;
            }
        };
        tokio::join!(leases, following);
    }

    /// Buries dead servers if it `beats`, and takes up whatever duties are free.
    pub async fn tend(&self, tenure: &mut Tenure, beats: bool) -> Result<(), StoreError> {
        let Some(Sharing { holder, duties, .. }) = &self.post.sharing else { return Ok(()) };
        if beats {
            let before = std::mem::take(&mut tenure.beats);
            for (server, beat) in self.store.beat(holder).await? {
                let missed =
                    before.get(&server).filter(|(last, _)| *last == beat).map_or(0, |(_, missed)| missed + 1);
                if missed >= MISSED_BEATS {
                    self.store.bury(&server, beat).await?;
                }
                tenure.beats.insert(server, (beat, missed));
            }
        }
        let held = self.store.claim(holder, duties).await?;
        tenure
            .held
            .extract_if(.., |id, _| !held.contains_key(id))
            .for_each(|(_, goal)| _ = goal.hold(BTreeSet::new()));
        for (id, duties) in held {
            let goal = self.enrol(&id);
            // Its last holder's final steps must be known before the next is worked out.
            if *goal.duties.borrow() != duties && self.goal(&id).await.is_ok() && goal.hold(duties) {
                let _ = goal.read(|state| goal.stir(state)).await;
            }
            tenure.held.insert(id, goal);
        }
        Ok(())
    }

    /// Lets the others take over at once.
    pub async fn resign(&self) -> Result<(), StoreError> {
        match &self.post.sharing {
            Some(sharing) => self.store.bury(&sharing.holder, i64::MAX).await,
            None => Ok(()),
        }
    }

    async fn follow_all(&self) -> Result<(), StoreError> {
        let in_use: Vec<_> = self
            .goals()
            .values()
            .filter(|(goal, _)| Arc::strong_count(goal) > 1)
            .map(|(goal, _)| goal.clone())
            .collect();
        let heads = self.store.heads(&in_use.iter().map(|goal| &goal.id).collect::<Vec<_>>()).await?;
        let follow = async |goal: &Arc<LiveGoal>| match heads.get(&goal.id) {
            Some(&head) => drop((goal.follow(head).await, goal.hear_reply().await)),
            None => self.evict(&goal.id),
        };
        join_all(in_use.iter().map(follow)).await;
        Ok(())
    }
}

impl LiveGoal {
    pub fn holds(&self, duty: Duty) -> bool {
        self.duties.borrow().contains(&duty)
    }

    /// Says whether that is a change.
    pub(super) fn hold(&self, duties: BTreeSet<Duty>) -> bool {
        let changed = self.duties.send_if_modified(|held| std::mem::replace(held, duties) != *held);
        self.commits.send_if_modified(|()| changed)
    }

    /// Asks the database, where `holds` goes by what it said last.
    pub async fn confirm_duties(&self) -> Result<(), StoreError> {
        if let Some(sharing) = &self.post.sharing {
            let held = self.store.duties(&sharing.holder, &self.id).await?;
            let kept = &held & &*self.duties.borrow();
            self.hold(kept);
        }
        Ok(())
    }

    /// Completes when this process no longer has the duty, or the goal is deleted.
    pub async fn loses(&self, duty: Duty) {
        let mut duties = self.duties.subscribe();
        self.gone
            .run_until_cancelled(async { drop(duties.wait_for(|held| !held.contains(&duty)).await) })
            .await;
    }

    /// Passes the chat's reply in progress on to the other servers' streams. It never completes.
    pub async fn relay_reply(&self) {
        let mut replies = self.reply.subscribe();
        while self.post.sharing.is_some() && replies.changed().await.is_ok() {
            let reply = replies.borrow_and_update().clone();
            let _ = self.store.overwrite_current(&self.id.0, REPLY, &reply).await;
            tokio::time::sleep(REPLY_INTERVAL).await;
        }
        std::future::pending().await
    }

    async fn hear_reply(&self) -> Result<(), StoreError> {
        if !self.holds(Duty::Control) && self.reply.receiver_count() > 0 {
            let stored = match self.is_chatting.load(Ordering::Relaxed) {
                true => self
                    .store
                    .current::<Option<LiveReply>>(&self.id.0, REPLY)
                    .await?
                    .and_then(|(reply, _)| reply),
                false => None,
            };
            self.reply.send_if_modified(|shown| std::mem::replace(shown, stored) != *shown);
        }
        Ok(())
    }
}
