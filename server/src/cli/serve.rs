//! `atelier serve`.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::serve::ListenerExt;
use clap::Args;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;

use super::{client::sign_in_link, print};
use crate::{
    data_folder::DataFolder,
    http::{self, Server},
    hub::{Hub, SignIns},
    intake,
    store::Store,
};

/// How long requests in flight may hold up a shutdown.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Serve {
    /// A loopback address. Port 0 takes any free port.
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7400", value_parser = address)]
    listen: SocketAddr,
    /// Where the database and the owner's token live [default: ~/.local/share/atelier]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A PostgreSQL database, in place of the SQLite file in the data folder.
    #[arg(long, value_name = "URL", env = "ATELIER_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// Leaves an empty workspace empty.
    #[arg(long)]
    no_example: bool,
}

fn address(text: &str) -> Result<SocketAddr> {
    let address: SocketAddr =
        text.replacen("localhost", "127.0.0.1", 1).parse().context("write it as 127.0.0.1:7400")?;
    ensure!(
        address.ip().is_loopback(),
        "Atelier speaks plain HTTP, so it listens on loopback only. From another machine, use `ssh -L {0}:127.0.0.1:{0} HOST`",
        address.port()
    );
    Ok(address)
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let folder = DataFolder::open(self.data)?;
        let listener = TcpListener::bind(self.listen).await.with_context(|| {
            format!("{} cannot be used. Choose another port, as in --listen 127.0.0.1:7401", self.listen)
        })?;
        let url = format!("http://{}", listener.local_addr()?);
        let store = Store::open(&self.database_url.unwrap_or(folder.database_url()))
            .await
            .context("The database could not be opened")?;
        let hub = Hub::start(store.clone()).await?;
        if !self.no_example && store.summaries().await?.is_empty() {
            hub.create(intake::found(&intake::example())?, None).await?;
        }
        let (owner_token, stopping) = (folder.owner_token()?, CancellationToken::new());
        let link = sign_in_link(&url, &owner_token);
        let router = http::router(Server {
            hub,
            sign_ins: SignIns::load(store).await?,
            owner_token,
            stopping: stopping.clone(),
        });
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);

        folder.announce(&url)?;
        print(&format!(
            "Atelier is running, with its data in {}. Open this link to sign in:\n\n    {link}\n",
            folder.path.display()
        ))?;
        // Small frames must not wait to be merged with later ones.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let serving =
            axum::serve(listener, router).with_graceful_shutdown(stopping.clone().cancelled_owned());
        let stopped = async {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            stopping.cancel();
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! { served = serving => Ok(served?), () = stopped => Ok(()) }
    }
}
