//! `atelier serve`.

use std::{io::IsTerminal, path::PathBuf};

use anyhow::{Context, Result, ensure};
use atelier_api::GoalId;
use atelier_kernel::Duty;
use clap::{ArgAction, Args, ValueEnum};
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;

use super::{
    config,
    connection::sign_in_link,
    network::{Listeners, Network},
    print,
};
use crate::{
    data_folder::DataFolder,
    http::{self, Limits, Server, Setup},
    intake,
    store::Store,
    system,
};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Serve {
    /// A TOML file of these options. The command line outweighs it.
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A TOML file with any of database_url, owner_token, metrics_token and [model_keys].
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// Where the database and the owner's token live [default: ~/.local/share/atelier]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A PostgreSQL database, in place of the SQLite file in the data folder. Several servers can share it.
    #[arg(long, value_name = "URL", env = "ATELIER_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// On PostgreSQL, the drivers that this process runs.
    #[arg(long, value_delimiter = ',', action = ArgAction::Set, value_parser = duty, default_values_t = Duty::ALL)]
    roles: Vec<Duty>,
    /// Leaves an empty workspace empty.
    #[arg(long)]
    no_example: bool,
    /// With json, every request has a line, and the sign-in link is not printed.
    #[arg(long, value_enum, default_value_t)]
    log: Log,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Log {
    #[default]
    Text,
    Json,
}

fn duty(name: &str) -> Result<Duty, &'static str> {
    name.trim().parse().map_err(|_| "choose from control, execution, lab and analysis")
}

impl Serve {
    pub fn start_logging(&self) {
        let log = tracing_subscriber::fmt().with_writer(std::io::stderr);
        match self.log {
            Log::Text => log.with_max_level(Level::WARN).init(),
            Log::Json => {
                use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};
                // Libraries say more than they should at their finer levels.
                let ours = Targets::new().with_default(Level::WARN).with_target("atelier", Level::INFO);
                log.json().flatten_event(true).finish().with(ours).init()
            }
        }
    }

    pub async fn run(self) -> Result<()> {
        let mut secrets = self.secrets.as_deref().map(config::secrets).transpose()?.unwrap_or_default();
        let folder = DataFolder::open(self.data)?;
        let _ = rlimit::increase_nofile_limit(u64::from(self.limits.max_connections) + 1_000);
        let Listeners { local_url, ports, public } = self.network.open(&folder).await?;
        let database = self.database_url.or(secrets.database_url.take()).unwrap_or(folder.database_url());
        let store = Store::open(&database).await.context("The database could not be opened")?;
        ensure!(
            !store.is_sqlite || Duty::ALL.iter().all(|duty| self.roles.contains(duty)),
            "No other process can share SQLite, so nothing would run the other roles. Add --database-url, or leave out --roles."
        );
        let token_name = match secrets.owner_token {
            Some(_) => "given".into(),
            None => std::fs::read_to_string(folder.secret_file("server-name", || Ok(system::secret()))?)?,
        };
        let owner_token = folder.owner_token(secrets.owner_token.take())?;
        let others = public.origins.first().map(|origin| {
            format!("Other machines reach it at {origin}. For a phone, open {local_url}/phone.\n")
        });
        let way_in = match self.log == Log::Json && !std::io::stdout().is_terminal() {
            true => format!("It is at {local_url}, and `atelier link` prints the link that signs in."),
            false => {
                format!("Open this link to sign in:\n\n    {}\n", sign_in_link(&local_url, &owner_token))
            }
        };
        let greeting = format!(
            "Atelier is running, with its data in {}.\n{}{way_in}",
            folder.path.display(),
            others.unwrap_or_default()
        );
        let setup = Setup {
            folder: &folder.path,
            owner_token,
            token_name,
            secrets,
            public,
            limits: self.limits,
            duties: self.roles,
        };
        let server = Server::open(store.clone(), setup).await?;
        if !self.no_example && store.summaries(0, 1).await?.is_empty() {
            // The same id on every server and every start, so that there is one, and it stays deleted.
            let id = GoalId(server.secret("example", "", &GoalId(String::new()))[..12].into());
            server.hub.create_as(id, intake::found(&intake::example())?, None).await?;
        }
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let router = http::router(server.clone());
        ports.into_iter().for_each(|port| drop(tokio::spawn(port.serve(server.clone(), router.clone()))));
        let housekeeper = server.clone();
        tokio::spawn(async move { housekeeper.keep_house().await });
        folder.announce(&local_url)?;
        print(&greeting)?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        tracing::info!("stopping");
        server.shut_down().await;
        Ok(())
    }
}
