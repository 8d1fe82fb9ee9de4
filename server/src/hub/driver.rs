//! Does what is due, at the goal's pace. Pacing only delays a step; it never changes one.

use std::{sync::Arc, time::Duration};

use atelier_api::{Content, VersionId};
use atelier_members::{Shelf, Stumble};
use tokio::{runtime::Handle, time::Instant};

use super::{Failure, LiveGoal};
use crate::step::Step;

/// How long to wait after the database fails.
const RETRY: Duration = Duration::from_secs(2);

impl LiveGoal {
    /// Starts the driver unless it is running. It runs until nothing is due.
    pub(super) fn drive(self: &Arc<Self>) {
        let Ok(driving) = self.driving.clone().try_lock_owned() else { return };
        let live = self.clone();
        tokio::spawn(async move {
            let mut last_step = Instant::now();
            loop {
                let stepped = match live.lock().await {
                    Err(failure) => Err(failure),
                    Ok(loaded) => {
                        let speed =
                            loaded.goal.charter().campaign.as_ref().map_or(1.0, |campaign| campaign.speed);
                        let Some(step) =
                            loaded.truth.as_ref().and_then(|truth| Step::next(&loaded.goal, truth))
                        else {
                            // Let go while the state is locked, so that the next commit can start another.
                            return drop(driving);
                        };
                        let (seq, at) = (
                            loaded.goal.seq(),
                            last_step + Duration::from_secs_f64(step.wait as f64 / speed),
                        );
                        drop(loaded);
                        if at > Instant::now() {
                            // Either way the state is read again, since a person may have acted.
                            let _ = tokio::time::timeout_at(at, live.changed.notified()).await;
                            continue;
                        }
                        last_step = Instant::now();
                        live.take(step, seq).await
                    }
                };
                if let Err(failure) = stepped {
                    tracing::error!(goal = %live.id, "{failure}");
                    tokio::time::sleep(RETRY).await;
                }
            }
        });
    }

    /// `seq` is the state from which the step was worked out.
    async fn take(self: &Arc<Self>, step: Step, seq: u64) -> Result<(), Failure> {
        let step = Arc::new(step);
        let (performer, shelf) =
            (step.clone(), BlockingShelf { live: self.clone(), runtime: Handle::current() });
        let performed = tokio::task::spawn_blocking(move || performer.perform(&shelf)).await;
        let reason =
            match performed.unwrap_or_else(|_| Err("It crashed; the server's log says where.".into())) {
                Ok(input) => match self.submit(input, None).await {
                    Err(Failure::Refused(refusal)) => refusal.to_string(),
                    outcome => return outcome.map(drop),
                },
                Err(reason) => reason,
            };
        if self.read(|goal| goal.seq()).await? != seq {
            // Someone else acted first, which is no fault of the member's.
            return Ok(());
        }
        match step.failure(reason.clone()) {
            Some(failure) => self.submit(failure, None).await.map(drop),
            None => Err(Failure::Stuck(reason)),
        }
    }
}

/// Members are synchronous, and run on a thread that may wait.
struct BlockingShelf {
    live: Arc<LiveGoal>,
    runtime: Handle,
}

impl Shelf for BlockingShelf {
    fn read(&self, version: VersionId) -> Result<Arc<Content>, Stumble> {
        self.runtime
            .block_on(self.live.content(version))
            .map_err(|failure| Stumble::Unreadable(failure.to_string()))
    }
}
