//! What every request shares, and the chores that keep it up to date.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use atelier_api::{GoalFile, GoalId};
use atelier_kernel::{
    Duty, digest,
    workspace::{Event, Workspace},
};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{Limits, Public, limits, metrics};
use crate::{
    hosting,
    hub::{Hub, LiveWorkspace, Post, Sharing},
    ingest::Inlet,
    intake::{self, Founding, Mistake},
    problem::Refused,
    store::Store,
    system,
};

const SWEEP_EVERY_S: u64 = 60;
const EXPIRE_EVERY_S: u64 = 3_600;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    pub database_url: Option<String>,
    pub owner_token: Option<String>,
    /// It reads /metrics, and nothing else.
    pub metrics_token: Option<String>,
    /// By the endpoint's address.
    pub model_keys: BTreeMap<String, String>,
}

pub struct Setup<'a> {
    pub folder: &'a Path,
    pub owner_token: String,
    /// It stays the same when the token is replaced.
    pub token_name: String,
    pub secrets: Secrets,
    pub public: Public,
    pub limits: Limits,
    pub duties: Vec<Duty>,
}

pub struct Server {
    pub hub: Hub,
    pub(super) folder: PathBuf,
    pub(super) workspace: LiveWorkspace,
    pub(super) inlet: Inlet,
    pub models: hosting::Settings,
    pub(super) owner_token: String,
    token_name: String,
    /// How many of the workspace's imports the hub has been told of.
    imports_seen: Mutex<usize>,
    pub(super) metrics_token: Option<String>,
    pub(super) public: Public,
    pub(super) room: limits::Room,
    pub(super) metrics: metrics::Metrics,
    /// Ends the open streams, which would otherwise block a shutdown.
    pub stopping: CancellationToken,
}

pub type Shared = Arc<Server>;

impl Server {
    pub async fn open(
        store: Store,
        Setup { folder, owner_token, token_name, secrets, public, limits, duties }: Setup<'_>,
    ) -> Result<Shared, Refused> {
        let sharing = (!store.is_sqlite).then(|| Sharing::new(duties));
        let server = Self {
            hub: Hub::start(store.clone(), Post::new(sharing)).await?,
            workspace: LiveWorkspace::load(store.clone()).await?,
            folder: folder.into(),
            inlet: Inlet::default(),
            models: hosting::Settings::load(store, folder, secrets.model_keys).await?,
            owner_token,
            token_name,
            imports_seen: Mutex::default(),
            metrics_token: secrets.metrics_token,
            public,
            room: limits::Room::new(limits),
            metrics: Default::default(),
            stopping: CancellationToken::new(),
        };
        let own = digest(server.owner_token.as_bytes());
        let is_replaced =
            |now: &Workspace| now.owner_tokens.get(&server.token_name).is_some_and(|old| *old != own);
        server.workspace.decide(|now| Ok(is_replaced(now).then_some(Event::AllSignedOut))).await?;
        server.forget_the_replaced();
        server.refresh().await.map(|()| server.into())
    }

    /// All that is done with no request. It completes when the server stops.
    pub async fn keep_house(&self) {
        let chores = async {
            for second in 0..=u64::MAX {
                let done = async {
                    if second.is_multiple_of(SWEEP_EVERY_S) {
                        self.room.forget_the_quiet();
                        self.hub.sweep().await?;
                    }
                    if second.is_multiple_of(EXPIRE_EVERY_S) {
                        self.hub.store.expire_observations(system::now()).await?;
                    }
                    self.refresh().await
                };
                done.await
                    .unwrap_or_else(|refused| tracing::warn!("housekeeping failed: {}", refused.0.detail));
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        self.stopping.run_until_cancelled(async { tokio::join!(chores, self.hub.share()) }).await;
    }

    /// Takes in what the other servers have changed, and makes sure that they accept this one's token.
    async fn refresh(&self) -> Result<(), Refused> {
        if self.hub.post.sharing.is_some() {
            let owner_token = digest(self.owner_token.as_bytes());
            let enrolled = |now: &Workspace| {
                let (name, owner_token) = (self.token_name.clone(), owner_token.clone());
                let is_new = !now.owner_tokens.contains_key(&name);
                Ok(is_new.then(|| Event::ServerEnrolled { name, owner_token, salt: system::secret() }))
            };
            self.workspace.decide(enrolled).await?;
            self.forget_the_replaced();
            self.models.refresh().await?;
        }
        Ok(())
    }

    /// Drops from memory each goal that has since been deleted and imported again.
    pub(super) fn forget_the_replaced(&self) {
        let mut seen = self.imports_seen.lock();
        let news = self.workspace.read(|now| now.imported[*seen..].to_vec());
        *seen += news.len();
        news.iter().for_each(|goal| self.hub.evict(goal));
    }

    /// The same on every server of a workspace. No token is stored, so a retry must be able to work it out from its seed.
    pub fn secret(&self, purpose: &str, seed: &str, goal: &GoalId) -> String {
        let salt = self.hub.post.sharing.as_ref().and_then(|_| self.workspace.read(|now| now.salt.clone()));
        digest(format!("{purpose}/{seed}/{goal}/{}", salt.as_ref().unwrap_or(&self.owner_token)).as_bytes()).0
            [..40]
            .to_owned()
    }

    /// On the current layout. It creates nothing.
    pub fn found(&self, file: &GoalFile) -> Result<Founding, Mistake> {
        tokio::task::block_in_place(|| intake::found_on(file, self.workspace.read(Workspace::current_layout)))
    }
}
