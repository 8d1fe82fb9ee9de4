//! `atelier serve`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use clap::Args;
use tokio::{
    signal::unix::{SignalKind, signal},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

use super::{
    connection::sign_in_link,
    network::{Listeners, Network},
    print,
};
use crate::{
    data_folder::DataFolder,
    hosting,
    http::{self, Server},
    hub::{Hub, LiveWorkspace},
    intake,
    store::Store,
};

/// How long requests in flight may hold up a shutdown.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Serve {
    /// Where the database and the owner's token live [default: ~/.local/share/atelier]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A PostgreSQL database, in place of the SQLite file in the data folder.
    #[arg(long, value_name = "URL", env = "ATELIER_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// Leaves an empty workspace empty.
    #[arg(long)]
    no_example: bool,
    #[command(flatten)]
    network: Network,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let folder = DataFolder::open(self.data)?;
        let Listeners { local_url, plain, secure, public } = self.network.open(&folder).await?;
        let store = Store::open(&self.database_url.unwrap_or(folder.database_url()))
            .await
            .context("The database could not be opened")?;
        let hub = Hub::start(store.clone()).await?;
        if !self.no_example && store.summaries().await?.is_empty() {
            hub.create(intake::found(&intake::example())?, None).await?;
        }
        let (owner_token, stopping) = (folder.owner_token()?, CancellationToken::new());
        let others = public.origins.first().map(|origin| {
            format!("Other machines reach it at {origin}. For a phone, open {local_url}/phone.\n")
        });
        let greeting = format!(
            "Atelier is running, with its data in {}.\n{}Open this link to sign in:\n\n    {}\n",
            folder.path.display(),
            others.unwrap_or_default(),
            sign_in_link(&local_url, &owner_token)
        );
        tokio::spawn(sweep(store.clone()));
        let workspace = LiveWorkspace::load(store).await?;
        let router = http::router(Server {
            hub,
            workspace,
            inlet: Default::default(),
            models: hosting::Settings::load(&folder.path)?,
            owner_token,
            public,
            codes: Default::default(),
            stopping: stopping.clone(),
        });
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);

        let mut serving = JoinSet::new();
        for listener in plain {
            // Small frames must not wait to be merged with later ones.
            let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
            serving.spawn(
                axum::serve(listener, router.clone())
                    .with_graceful_shutdown(stopping.clone().cancelled_owned())
                    .into_future(),
            );
        }
        for listener in secure {
            serving.spawn(
                axum::serve(listener, router.clone())
                    .with_graceful_shutdown(stopping.clone().cancelled_owned())
                    .into_future(),
            );
        }
        folder.announce(&local_url)?;
        print(&greeting)?;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        stopping.cancel();
        let _ = tokio::time::timeout(GRACE, serving.join_all()).await;
        Ok(())
    }
}

async fn sweep(store: Store) {
    loop {
        if let Err(error) = store.expire_observations(crate::system::now()).await {
            tracing::error!("old telemetry could not be deleted: {error}");
        }
        tokio::time::sleep(Duration::from_secs(3_600)).await;
    }
}
