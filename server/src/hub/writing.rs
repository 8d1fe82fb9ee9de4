//! Commands. Those that wait together are decided in order and stored in one append.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering},
};

use atelier_api::{Command, Receipt};
use atelier_kernel::{Actor, Changes, Duty, Input, limits};
use tokio::sync::oneshot;

use super::{Failure, LiveGoal, Sharing, live_goal::Loaded};
use crate::store::{Append, KeyedRequest, StoreError};

const QUEUE: usize = 4_096;

/// How often to catch up and decide again when another writer got in first.
const ATTEMPTS: usize = 30;

type Outcome = Result<Receipt, Failure>;

struct Request {
    input: Input,
    keyed: Option<KeyedRequest>,
    /// The signed request, which is stored with its events.
    proof: Option<Vec<u8>>,
    /// For a driver's step, the lease that it needs.
    duty: Option<Duty>,
}

impl From<Input> for Request {
    fn from(input: Input) -> Self {
        Self { input, keyed: None, proof: None, duty: None }
    }
}

pub(super) struct Pending {
    request: Request,
    reply: Option<oneshot::Sender<Outcome>>,
}

impl LiveGoal {
    /// A member's command, with the bodies that the kernel needs in order to check it.
    pub async fn command(
        self: &Arc<Self>,
        by: Actor,
        command: Command,
        keyed: Option<KeyedRequest>,
        proof: Option<Vec<u8>>,
    ) -> Outcome {
        let mut quoted = BTreeMap::new();
        for version in command.quotes().into_iter().take(limits::REFERENCES) {
            quoted.insert(version, self.content(version).await?);
        }
        self.enqueue(vec![Request { keyed, proof, ..Input::Command { by, command, quoted }.into() }]).await
    }

    /// Answers once the input's events are durable.
    pub async fn submit(self: &Arc<Self>, input: Input, keyed: Option<KeyedRequest>) -> Outcome {
        self.enqueue(vec![Request { keyed, ..input.into() }]).await
    }

    /// It is stored only if this process still has the duty.
    pub async fn submit_step(self: &Arc<Self>, duty: Duty, input: Input) -> Outcome {
        self.enqueue(vec![Request { duty: Some(duty), ..input.into() }]).await
    }

    pub(super) async fn submit_together(self: &Arc<Self>, inputs: impl Iterator<Item = Input>) -> Outcome {
        self.enqueue(inputs.map(Into::into).collect()).await
    }

    /// They go into one append. It gives the outcome of the last.
    async fn enqueue(self: &Arc<Self>, requests: Vec<Request>) -> Outcome {
        let (reply, outcome) = oneshot::channel();
        {
            let mut queue = self.queue.lock();
            if queue.len() >= QUEUE {
                return Err(Failure::Busy);
            }
            if queue.is_empty() {
                // A task of its own, so that a client that hangs up cannot abandon a write halfway.
                tokio::spawn(self.clone().drain());
            }
            queue.extend(requests.into_iter().map(|request| Pending { request, reply: None }));
            if let Some(last) = queue.last_mut() {
                last.reply = Some(reply);
            }
        }
        let lost = || Failure::Unconfirmed(StoreError::Failed("the goal's writer stopped".into()));
        outcome.await.map_err(|_| lost())?
    }

    async fn drain(self: Arc<Self>) {
        let mut state = self.state.lock().await;
        let batch = std::mem::take(&mut *self.queue.lock());
        // The state is out of its place until the write is durable, so no failure can leave it ahead of the log.
        let outcomes = match self.write_afresh_if_overtaken(state.take(), &batch).await {
            Ok((loaded, outcomes)) => {
                self.stir(&loaded.goal);
                *state = Some(loaded);
                outcomes
            }
            Err(failure) => {
                if !matches!(failure, Failure::NoSuchGoal) {
                    tracing::error!(goal = %self.id, "{failure}");
                }
                // A revocation may be in the log all the same.
                self.door.send_replace(None);
                self.seq.store(0, Ordering::Release);
                self.drive();
                let _ = self.post.summons.send(self.id.clone());
                self.commits.send_replace(());
                vec![Err(failure); batch.len()]
            }
        };
        drop(state);
        for (reply, outcome) in
            batch.into_iter().zip(outcomes).filter_map(|(it, outcome)| Some((it.reply?, outcome)))
        {
            let _ = reply.send(outcome);
        }
    }

    async fn write_afresh_if_overtaken(
        &self,
        loaded: Option<Loaded>,
        batch: &[Pending],
    ) -> Result<(Loaded, Vec<Outcome>), Failure> {
        let mut loaded = match loaded {
            Some(loaded) => loaded,
            None => self.load().await?,
        };
        for _ in 0..ATTEMPTS {
            if self.post.sharing.is_some() {
                self.catch_up(&mut loaded, self.store.head_of(&self.id).await?).await?;
            }
            let from = loaded.goal.seq();
            match self.write(&mut loaded, batch).await {
                Err(Failure::Unconfirmed(StoreError::Stale)) => {
                    self.confirm_duties().await?;
                    let mut fresh = self.load().await?;
                    fresh.feeds.inherit(loaded.feeds, from, &fresh.goal);
                    loaded = fresh;
                }
                written => return Ok((loaded, written?)),
            }
        }
        Ok((loaded, vec![Err(Failure::Busy); batch.len()]))
    }

    async fn write(&self, loaded: &mut Loaded, batch: &[Pending]) -> Result<Vec<Outcome>, Failure> {
        let (from, was_due) = (loaded.goal.seq(), loaded.goal.needs_a_server());
        let (mut append, mut changes, mut outcomes) = (Append::to(&self.id), Changes::default(), vec![]);
        let keys: Vec<_> =
            batch.iter().filter_map(|pending| Some(&pending.request.keyed.as_ref()?.key)).collect();
        let mut receipts = self.store.receipts(&self.id, &keys).await?;
        for Request { input, keyed, proof, duty } in batch.iter().map(|pending| &pending.request) {
            if let Some((keyed, (first, receipt))) =
                keyed.as_ref().and_then(|keyed| Some((keyed, receipts.get(&keyed.key)?)))
            {
                outcomes.push(if *first == keyed.request {
                    Ok(receipt.clone())
                } else {
                    Err(Failure::KeyReused)
                });
                continue;
            }
            let decided = match duty {
                Some(duty) if !self.holds(*duty) => Err(Failure::Deposed),
                _ => loaded.goal.execute(input.clone(), (self.post.clock)()).map_err(Failure::from),
            };
            outcomes.push(decided.as_ref().map(|commit| commit.receipt.clone()).map_err(Failure::clone));
            let Ok(commit) = decided else { continue };
            receipts.extend(keyed.clone().map(|keyed| (keyed.key, (keyed.request, commit.receipt.clone()))));
            changes.rows.extend(&commit.changes.rows);
            changes.moments.extend_from_slice(&commit.changes.moments);
            changes.door |= commit.changes.door;
            append.commit(commit, keyed.as_ref());
            append.proof(proof.as_deref());
            duty.zip(self.post.sharing.as_ref())
                .into_iter()
                .for_each(|(duty, sharing)| append.fence(duty, &sharing.holder));
        }
        let has_events = loaded.goal.seq() > from;
        if has_events {
            loaded.next_checkpoint = append.close(&mut loaded.goal, loaded.next_checkpoint);
        }
        if !append.is_empty() {
            self.store.append(append).await.map_err(Failure::Unconfirmed)?;
        }
        if has_events {
            self.mirror(&loaded.goal, changes.door);
            loaded.feeds.publish(&loaded.goal, from, changes);
        }
        if !was_due && loaded.goal.needs_a_server() {
            self.post.sharing.iter().for_each(Sharing::ask_for_leases);
        }
        Ok(outcomes)
    }
}
