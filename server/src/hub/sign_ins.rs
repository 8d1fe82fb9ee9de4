//! The workspace's log: who is signed in.

use std::sync::Arc;

use atelier_api::Digest;
use atelier_kernel::{
    digest,
    workspace::{Event, Identity, Workspace},
};
use tokio::sync::{Mutex, watch};

use super::Failure;
use crate::{
    store::{Append, Store, StoreError, WORKSPACE_LOG},
    system,
};

#[derive(Clone)]
pub struct SignIns {
    store: Store,
    /// The log's length. Holding it makes this the only writer.
    seq: Arc<Mutex<u64>>,
    workspace: watch::Sender<Workspace>,
}

impl SignIns {
    pub async fn load(store: Store) -> Result<Self, StoreError> {
        let sign_ins = Self { store, seq: Arc::default(), workspace: watch::Sender::default() };
        sign_ins.catch_up(&mut *sign_ins.seq.lock().await).await?;
        Ok(sign_ins)
    }

    pub fn identify(&self, secret: &Digest) -> Option<Identity> {
        self.workspace.borrow().identify(secret, system::now()).cloned()
    }

    /// Completes when the sign-in is revoked.
    pub async fn revoked(&self, secret: &Digest) {
        let _ = self
            .workspace
            .subscribe()
            .wait_for(|workspace| workspace.identify(secret, system::now()).is_none())
            .await;
    }

    /// Gives the secret for the browser's cookie. Only its digest is kept.
    pub async fn sign_in(&self, identity: Identity) -> Result<String, Failure> {
        let secret = system::secret();
        self.record(Event::SignedIn { secret: digest(secret.as_bytes()), identity }).await?;
        Ok(secret)
    }

    pub async fn record(&self, event: Event) -> Result<(), Failure> {
        let mut seq = self.seq.lock().await;
        self.catch_up(&mut seq).await?;
        self.store
            .append(Append::to_workspace(*seq + 1, system::now(), &event))
            .await
            .map_err(Failure::Unconfirmed)?;
        Ok(self.catch_up(&mut seq).await?)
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
