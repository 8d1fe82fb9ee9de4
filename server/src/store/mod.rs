//! The logs and the tables derived from them. The same SQL runs on SQLite and PostgreSQL.

mod append;
pub mod archive;
mod current;
mod deletion;
mod leases;
mod observations;
mod read;
mod writer;

use std::{sync::Arc, time::Duration};

pub use append::{Append, KeyedRequest};
pub use read::{Checkpoint, WORKSPACE_LOG};
use sqlx::{
    AnyConnection, AnyPool, Connection, SqlSafeStr,
    any::AnyPoolOptions,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};
use tokio::sync::{mpsc, oneshot};
pub use writer::Gauge;

const MIGRATIONS: [(&str, &str); 1] = [("logs", include_str!("../../../migrations/0001_logs.sql"))];

const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;";

/// A server that freezes in mid-commit must not keep its locks.
const POSTGRES_WRITER_SETTINGS: &str =
    "SET synchronous_commit = on; SET idle_in_transaction_session_timeout = '5s'";

/// How long to wait for a connection. SQLite's one writer may be busy with an import.
const POSTGRES_PATIENCE: Duration = Duration::from_secs(3);
const SQLITE_PATIENCE: Duration = Duration::from_secs(30);

const READERS: u32 = 4;

#[derive(Clone)]
pub struct Store {
    readers: AnyPool,
    /// One connection, which the writer shares with current rows.
    writing: AnyPool,
    writer: mpsc::Sender<writer::Job>,
    pub gauge: Arc<Gauge>,
    pub is_sqlite: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("another writer has added to the log")]
    Stale,
    #[error("the data was written by a newer Atelier; upgrade to open it")]
    Newer,
    #[error("the goal has been deleted")]
    Gone,
    #[error("{0}")]
    Failed(String),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::PoolTimedOut => Self::Failed("it cannot be reached, or is too busy".into()),
            error => Self::Failed(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Failed(format!("a stored record is damaged: {error}"))
    }
}

impl Store {
    /// Connects, and creates or migrates the tables.
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        sqlx::any::install_default_drivers();
        let sqlite = url.starts_with("sqlite:");
        let pool = |connections, on_postgres: &'static str| {
            let options = AnyPoolOptions::new().max_connections(connections).test_before_acquire(!sqlite);
            options.acquire_timeout(if sqlite { SQLITE_PATIENCE } else { POSTGRES_PATIENCE }).after_connect(
                move |connection, _| {
                    Box::pin(async move {
                        sqlx::raw_sql(if sqlite { SQLITE_SETTINGS } else { on_postgres })
                            .execute(connection)
                            .await
                            .map(drop)
                    })
                },
            )
        };
        // A pool would try again until its time was up, and hide the cause.
        AnyConnection::connect(url).await?.close().await?;
        let writing = pool(1, POSTGRES_WRITER_SETTINGS).connect(url).await?;
        let migration = |(version, (name, sql)): (i64, (&'static str, &'static str))| {
            Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
        };
        let migrator = Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect());
        migrator.run(&writing).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => StoreError::Newer,
            error => StoreError::Failed(error.to_string()),
        })?;
        for stale in
            ["DELETE FROM checkpoints WHERE build <> $1", "DELETE FROM checkpoint_pages WHERE build <> $1"]
        {
            sqlx::query(stale).bind(atelier_kernel::checkpoint::BUILD).execute(&writing).await?;
        }
        let begin = if sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" };
        let gauge = Arc::<Gauge>::default();
        Ok(Self {
            readers: pool(READERS, "").connect_lazy(url)?,
            is_sqlite: sqlite,
            writer: writer::spawn(writing.clone(), begin, gauge.clone()),
            writing,
            gauge,
        })
    }

    /// Changes nothing, and so is safe beside a running server. Appends fail.
    pub async fn open_to_read(url: &str) -> Result<Self, StoreError> {
        sqlx::any::install_default_drivers();
        let readers = AnyPoolOptions::new().max_connections(1).connect(url).await?;
        let version: i64 =
            sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations").fetch_one(&readers).await?;
        (version <= MIGRATIONS.len() as i64).then_some(()).ok_or(StoreError::Newer)?;
        Ok(Self {
            writing: readers.clone(),
            readers,
            writer: mpsc::channel(1).0,
            gauge: Arc::default(),
            is_sqlite: url.starts_with("sqlite:"),
        })
    }

    /// SQLite's `synchronous` setting on this store's connections. 2 is FULL.
    pub async fn sqlite_synchronous(&self) -> Result<i64, StoreError> {
        Ok(sqlx::query_scalar("PRAGMA synchronous").fetch_one(&self.readers).await?)
    }

    /// Returns once the append is durable.
    pub async fn append(&self, append: Append) -> Result<(), StoreError> {
        let stopped = || StoreError::Failed("the writer has stopped".into());
        let (reply, written) = oneshot::channel();
        self.writer.send((append, reply)).await.map_err(|_| stopped())?;
        written.await.map_err(|_| stopped())?
    }
}

type Result<T, E = StoreError> = std::result::Result<T, E>;
