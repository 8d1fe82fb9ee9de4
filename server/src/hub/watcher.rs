//! Folds a goal's stored observations into its log. It holds the goal's lock only to commit.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use atelier_api::News;
use atelier_kernel::{Goal, Input, Report};
use atelier_telemetry::Window;
use futures::FutureExt;
use tokio::{
    sync::{Mutex, Notify, Semaphore},
    task::block_in_place,
};

use super::{Failure, LINGER, LiveGoal};
use crate::store::{Store, StoreError};

/// The least time between two commits, unless much is waiting.
const INTERVAL: Duration = Duration::from_millis(500);

/// How much is folded in at a time.
const STRIDE_BYTES: u64 = 4 << 20;

/// Bodies for one goal that may be in memory at once, so that a slow sender leaves room for other goals.
const IN_FLIGHT: usize = 3;

pub(super) struct Watcher {
    room: Semaphore,
    running: Arc<Mutex<()>>,
    arrivals: Notify,
    adrift: AtomicU64,
}

impl Default for Watcher {
    fn default() -> Self {
        Self {
            room: Semaphore::new(IN_FLIGHT),
            running: Arc::default(),
            arrivals: Notify::new(),
            adrift: 0.into(),
        }
    }
}

#[derive(Default)]
struct Place {
    window: Window,
    /// How far the window has read.
    read: u64,
}

impl LiveGoal {
    /// Tells the watcher that there is more, and starts it unless it is running.
    pub fn watch(self: &Arc<Self>) {
        self.watcher.arrivals.notify_one();
        let Ok(running) = self.watcher.running.clone().try_lock_owned() else { return };
        let live = self.clone();
        tokio::spawn(async move {
            let (arrivals, mut place) = (&live.watcher.arrivals, Place::default());
            while tokio::time::timeout(LINGER, arrivals.notified()).await.is_ok() {
                match live.fold(&mut place).await {
                    Ok(bytes) if bytes >= STRIDE_BYTES => arrivals.notify_one(),
                    Ok(_) => tokio::time::sleep(INTERVAL).await,
                    Err(Failure::NoSuchGoal) => return,
                    Err(failure) => {
                        tracing::warn!(goal = %live.id, "{failure}");
                        place = Place::default();
                        arrivals.notify_one();
                        tokio::time::sleep(2 * INTERVAL).await;
                    }
                }
            }
            drop(running);
            if arrivals.notified().now_or_never().is_some() {
                live.watch();
            }
        });
    }

    pub fn room(&self) -> &Semaphore {
        &self.watcher.room
    }

    /// Spans that wait for their parents.
    pub fn adrift(&self) -> u64 {
        self.watcher.adrift.load(Ordering::Relaxed)
    }

    /// Gives how many bytes it took.
    async fn fold(self: &Arc<Self>, place: &mut Place) -> Result<u64, Failure> {
        let follows = self.read(Goal::observed_through).await?;
        // What is in the log already is read for its context, and its news is dropped.
        if place.read < follows {
            self.absorb(place, follows).await?;
            place.read = follows;
        }
        let News { exchanges, sightings } = self.absorb(place, follows + STRIDE_BYTES).await?;
        self.watcher.adrift.store(place.window.adrift(), Ordering::Relaxed);
        if place.read > follows {
            // Each exchange is a commit of its own, so that a replay can stop at it.
            let exchanges = exchanges.into_iter().map(|exchange| Report::Exchange { follows, exchange });
            let reports = exchanges.chain([Report::Sightings { follows, through: place.read, sightings }]);
            self.submit_together(reports.map(Input::Observed)).await?;
            self.store.cap_observations(&self.id, place.read).await?;
        }
        Ok(place.read - follows)
    }

    async fn absorb(&self, place: &mut Place, until: u64) -> Result<News, StoreError> {
        let from = place.read.max(until.saturating_sub(Store::OBSERVATION_BYTES));
        let batches = self.store.observations(&self.id, (from, until)).await?;
        block_in_place(|| {
            for (upto, body) in batches {
                place.window.absorb(serde_json::from_str(&body)?);
                place.read = upto as u64;
            }
            Ok(place.window.news())
        })
    }
}
