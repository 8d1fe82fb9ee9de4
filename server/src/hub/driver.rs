//! Does what is due, at the goal's pace. Pacing only delays a step; it never changes one.

use std::{sync::Arc, time::Duration};

use atelier_api::{Content, VersionId};
use atelier_kernel::{Duty, Input};
use atelier_members::{Shelf, Stumble};
use tokio::{runtime::Handle, sync::OwnedMutexGuard, task::spawn_blocking, time::Instant};

use super::{Failure, LiveGoal};
use crate::step::Step;

/// How long to wait after the database fails.
const RETRY: Duration = Duration::from_secs(2);

/// For a member's computing. A device's operation has none but its own timeout.
const DEADLINE: Duration = Duration::from_secs(120);

impl LiveGoal {
    /// Starts the driver unless it is running. It runs until nothing is due.
    pub(super) fn drive(self: &Arc<Self>) {
        let has_duties = self.post.drives && !self.duties.borrow().is_empty();
        let Some(driving) = self.driving.clone().try_lock_owned().ok().filter(|_| has_duties) else { return };
        let live = self.clone();
        tokio::spawn(async move {
            let (mut driving, mut last_step, mut commits) = (Some(driving), None, live.commits.subscribe());
            while driving.is_some() {
                commits.mark_unchanged();
                match live.turn(&mut driving, &mut last_step).await {
                    // Either way the state is read again, since someone may have acted.
                    Ok(Some(wake)) => drop(tokio::time::timeout_at(wake, commits.changed()).await),
                    Ok(None) | Err(Failure::Deposed) => {}
                    Err(Failure::NoSuchGoal) => return,
                    Err(failure) => {
                        tracing::error!(goal = %live.id, "{failure}");
                        tokio::time::sleep(RETRY).await;
                    }
                }
            }
        });
    }

    /// Does one thing if its time has come, and otherwise says when it will.
    async fn turn(
        self: &Arc<Self>,
        driving: &mut Option<OwnedMutexGuard<()>>,
        last_step: &mut Option<Instant>,
    ) -> Result<Option<Instant>, Failure> {
        let loaded = self.lock().await?;
        let (goal, now) = (&loaded.goal, Instant::now());
        let speed = goal.charter().campaign.as_ref().map_or(1.0, |campaign| campaign.speed);
        let duty = goal.duty().filter(|&duty| self.holds(duty));
        let step = duty.and(loaded.truth.as_ref()).and_then(|truth| Step::next(goal, truth));
        // Time spent waiting for a person does not count towards the next step.
        *last_step = step.as_ref().map(|_| last_step.unwrap_or(now));
        let step_at = step
            .as_ref()
            .zip(*last_step)
            .map(|(step, last)| last + Duration::from_secs_f64(step.wait_ms as f64 / 1e3 / speed));
        let timer_at = goal
            .next_timer()
            .filter(|_| self.holds(Duty::Control))
            .map(|at| now + Duration::from_millis(at.0.saturating_sub((self.post.clock)().0)));
        let Some(wake) = step_at.into_iter().chain(timer_at).min() else {
            // Let go while the state is locked, so that the next commit can start another driver.
            *driving = None;
            return Ok(None);
        };
        let seq = goal.seq();
        drop(loaded);
        match step.zip(duty) {
            _ if wake > now => return Ok(Some(wake)),
            Some((step, duty)) if timer_at != Some(now) => {
                *last_step = Some(now);
                self.take(step, duty, seq).await?;
            }
            _ => drop(self.submit_step(Duty::Control, Input::Tick).await?),
        }
        Ok(None)
    }

    /// For synchronous work, on a thread that may wait.
    pub fn shelf(self: &Arc<Self>) -> impl Shelf + use<> {
        BlockingShelf { live: self.clone(), runtime: Handle::current() }
    }

    /// `seq` is the state from which the step was worked out.
    async fn take(self: &Arc<Self>, step: Step, duty: Duty, seq: u64) -> Result<(), Failure> {
        let step = Arc::new(step);
        let (performer, shelf) = (step.clone(), self.shelf());
        let performed =
            match tokio::time::timeout(DEADLINE, spawn_blocking(move || performer.perform(&shelf))).await {
                // The store's trouble is no fault of the member's, and is tried again.
                Ok(Ok(Err(Stumble::Unreadable(why)))) => return Err(Failure::Stuck(why)),
                Ok(Ok(performed)) => performed.map_err(|stumble| stumble.to_string()),
                Ok(Err(_)) => Err("It crashed; the server's log says where.".into()),
                Err(_) => Err(format!("It took more than {} s.", DEADLINE.as_secs())),
            };
        let reason = match performed {
            Ok(input) => match self.submit_step(duty, input).await {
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
            Some(failure) => self.submit_step(duty, failure).await.map(drop),
            None => Err(Failure::Stuck(format!("The next step could not be taken. {reason}"))),
        }
    }
}

struct BlockingShelf {
    live: Arc<LiveGoal>,
    runtime: Handle,
}

impl Shelf for BlockingShelf {
    fn read(&self, version: VersionId) -> Result<Arc<Content>, Stumble> {
        self.runtime.block_on(self.live.content(version)).map_err(|failure| match failure {
            Failure::Refused(_) => Stumble::Missing("such version"),
            failure => Stumble::Unreadable(failure.to_string()),
        })
    }
}
