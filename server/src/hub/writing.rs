//! Commands. Those that wait together are decided in order and stored in one append.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError},
};

use atelier_api::{Command, Receipt};
use atelier_kernel::{Actor, Changes, Input, limits};
use tokio::sync::oneshot;

use super::{Failure, LiveGoal, live_goal::Loaded};
use crate::{
    store::{Append, KeyedRequest, StoreError},
    system,
};

const QUEUE: usize = 4_096;

/// How often to catch up and decide again when another writer got in first.
const ATTEMPTS: usize = 5;

type Outcome = Result<Receipt, Failure>;

pub(super) struct Pending {
    input: Input,
    keyed: Option<KeyedRequest>,
    /// The signed request, which is stored with its events.
    proof: Option<Vec<u8>>,
    reply: oneshot::Sender<Outcome>,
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
        self.enqueue(vec![], Input::Command { by, command, quoted }, keyed, proof).await
    }

    /// Answers once the input's events are durable.
    pub async fn submit(self: &Arc<Self>, input: Input, keyed: Option<KeyedRequest>) -> Outcome {
        self.enqueue(vec![], input, keyed, None).await
    }

    /// In one append. It gives the outcome of the last.
    pub(super) async fn submit_together(self: &Arc<Self>, mut inputs: Vec<Input>) -> Outcome {
        let last = inputs.pop().unwrap_or(Input::Tick);
        self.enqueue(inputs, last, None, None).await
    }

    async fn enqueue(
        self: &Arc<Self>,
        before: Vec<Input>,
        input: Input,
        keyed: Option<KeyedRequest>,
        proof: Option<Vec<u8>>,
    ) -> Outcome {
        let (reply, outcome) = oneshot::channel();
        {
            let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
            if queue.len() >= QUEUE {
                return Err(Failure::Busy);
            }
            if queue.is_empty() {
                // A task of its own, so that a client that hangs up cannot abandon a write halfway.
                tokio::spawn(self.clone().drain());
            }
            queue.extend(before.into_iter().map(|input| Pending {
                input,
                keyed: None,
                proof: None,
                reply: oneshot::channel().0,
            }));
            queue.push(Pending { input, keyed, proof, reply });
        }
        let lost = || Failure::Unconfirmed(StoreError::Failed("the goal's writer stopped".into()));
        outcome.await.map_err(|_| lost())?
    }

    async fn drain(self: Arc<Self>) {
        let mut state = self.state.lock().await;
        let batch = std::mem::take(&mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner));
        // The state is out of its place until the write is durable, so no failure can leave it ahead of the log.
        let mut written = self.write(state.take(), &batch).await;
        for _ in 1..ATTEMPTS {
            if matches!(written, Err(Failure::Unconfirmed(StoreError::Stale))) {
                written = self.write(None, &batch).await;
            }
        }
        let outcomes = match written {
            Ok((loaded, outcomes)) => {
                if loaded.goal.is_driven() {
                    self.drive();
                }
                if loaded.goal.running_models().next().is_some() {
                    let _ = self.summons.send(self.id.clone());
                }
                *state = Some(loaded);
                outcomes
            }
            Err(failure) => {
                tracing::error!(goal = %self.id, "{failure}");
                self.drive();
                let _ = self.summons.send(self.id.clone());
                vec![Err(failure); batch.len()]
            }
        };
        drop(state);
        self.commits.send_replace(());
        for (pending, outcome) in batch.into_iter().zip(outcomes) {
            let _ = pending.reply.send(outcome);
        }
    }

    async fn write(
        &self,
        loaded: Option<Loaded>,
        batch: &[Pending],
    ) -> Result<(Loaded, Vec<Outcome>), Failure> {
        let mut loaded = match loaded {
            Some(loaded) => loaded,
            None => self.load().await?,
        };
        let from = loaded.goal.seq();
        let (mut append, mut changes, mut outcomes) = (Append::to(&self.id), Changes::default(), vec![]);
        let keys: Vec<_> = batch.iter().filter_map(|pending| Some(&pending.keyed.as_ref()?.key)).collect();
        let mut receipts = self.store.receipts(&self.id, &keys).await?;
        for Pending { input, keyed, proof, .. } in batch {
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
            outcomes.push(loaded.goal.execute(input.clone(), system::now()).map_err(Failure::from).map(
                |commit| {
                    let receipt = commit.receipt.clone();
                    receipts.extend(keyed.clone().map(|keyed| (keyed.key, (keyed.request, receipt.clone()))));
                    changes.rows.extend(&commit.changes.rows);
                    changes.moments.extend_from_slice(&commit.changes.moments);
                    changes.door |= commit.changes.door;
                    append.commit(commit, keyed.as_ref());
                    append.proof(proof.as_deref());
                    receipt
                },
            ));
        }
        if !append.is_empty() {
            loaded.next_checkpoint = append.close(&mut loaded.goal, loaded.next_checkpoint);
            self.store.append(append).await.map_err(Failure::Unconfirmed)?;
            if changes.door {
                self.door.send_replace(Some(loaded.goal.door().into()));
            }
            loaded.feeds.publish(&loaded.goal, from, changes);
        }
        Ok((loaded, outcomes))
    }
}
