//! The workspace's log: who is signed in, and the published layouts.

use std::{sync::Arc, time::Duration};

use atelier_api::Digest;
use atelier_kernel::{
    Refusal, digest,
    workspace::{Event, Identity, Workspace},
};
use tokio::sync::{Mutex, watch};

use super::Failure;
use crate::{
    store::{Append, Store, StoreError, WORKSPACE_LOG},
    system,
};

#[derive(Clone)]
pub struct LiveWorkspace {
    store: Store,
    /// The log's length. Holding it makes this the only writer.
    seq: Arc<Mutex<u64>>,
    workspace: watch::Sender<Workspace>,
}

impl LiveWorkspace {
    pub async fn load(store: Store) -> Result<Self, StoreError> {
        let workspace = Self { store, seq: Arc::default(), workspace: watch::Sender::default() };
        workspace.catch_up(&mut *workspace.seq.lock().await).await?;
        Ok(workspace)
    }

    pub fn identify(&self, secret: &Digest) -> Option<Identity> {
        self.workspace.borrow().identify(secret, system::now()).cloned()
    }

    /// Completes when the sign-in is revoked or expires.
    pub async fn revoked(&self, secret: &Digest) {
        let mut changes = self.workspace.subscribe();
        let left_ms =
            self.read(|now| now.expiry(secret)).unwrap_or_default().0.saturating_sub(system::now().0);
        let revoked = changes.wait_for(|workspace| workspace.identify(secret, system::now()).is_none());
        let _ = tokio::time::timeout(Duration::from_millis(left_ms), revoked).await;
    }

    /// Takes in what other servers have recorded.
    pub async fn refresh(&self) -> Result<(), StoreError> {
        let head = self.store.head(WORKSPACE_LOG).await?;
        let mut seq = self.seq.lock().await;
        if *seq < head { self.catch_up(&mut seq).await } else { Ok(()) }
    }

    /// Gives the secret for the browser's cookie. Only its digest is kept.
    pub async fn sign_in(&self, identity: Identity) -> Result<String, Failure> {
        let secret = system::secret();
        self.record(Event::SignedIn { secret: digest(secret.as_bytes()), identity }).await?;
        Ok(secret)
    }

    pub fn read<T>(&self, look: impl FnOnce(&Workspace) -> T) -> T {
        look(&self.workspace.borrow())
    }

    pub async fn record(&self, event: Event) -> Result<(), Failure> {
        self.decide(|_| Ok(Some(event.clone()))).await
    }

    /// Nothing else is recorded between the decision and its event.
    pub async fn decide(
        &self,
        decide: impl Fn(&Workspace) -> Result<Option<Event>, Refusal>,
    ) -> Result<(), Failure> {
        let mut seq = self.seq.lock().await;
        loop {
            self.catch_up(&mut seq).await?;
            let Some(event) = tokio::task::block_in_place(|| self.read(&decide))? else { return Ok(()) };
            match self.store.append(Append::to_workspace(*seq + 1, system::now(), &event)).await {
                Ok(()) => return Ok(self.catch_up(&mut seq).await?),
                Err(StoreError::Stale) => {}
                Err(error) => return Err(Failure::Unconfirmed(error)),
            }
        }
    }

    async fn catch_up(&self, seq: &mut u64) -> Result<(), StoreError> {
        let span = (*seq, i64::MAX as u64);
        let apply = |event: Event, at| {
            self.workspace.send_modify(|workspace| workspace.apply(&event, at));
            *seq += 1;
        };
        self.store.replay(WORKSPACE_LOG, span, apply).await
    }
}
