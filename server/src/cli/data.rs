//! `atelier backup` and `atelier restore`. They go to the database, and need no server.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Args;

use super::{config, print};
use crate::{
    data_folder::{self, DataFolder},
    store::Store,
};

#[derive(Args)]
pub struct Database {
    /// The data folder.
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A PostgreSQL database, in place of the data folder.
    #[arg(long, value_name = "URL", env = "ATELIER_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// The server's file of secrets, for its database_url.
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
}

impl Database {
    fn url(&self) -> Result<Option<String>> {
        let secrets = self.secrets.as_deref().map(config::secrets).transpose()?;
        Ok(self.database_url.clone().or(secrets.and_then(|secrets| secrets.database_url)))
    }

    /// Safe beside a running server. It also gives words for which database that is.
    pub async fn read(&self) -> Result<(Store, String)> {
        let (url, name) = match self.url()? {
            Some(url) => (url, "the PostgreSQL database".into()),
            None => {
                let folder = data_folder::folder_to_read(self.data.clone())?;
                (data_folder::database_url(&folder, "ro"), folder.display().to_string())
            }
        };
        let failed = || format!("The data in {name} could not be opened. Check --data or --database-url");
        Ok((Store::open_to_read(&url).await.with_context(failed)?, name))
    }
}

#[derive(Args)]
pub struct Archive {
    file: PathBuf,
    #[command(flatten)]
    database: Database,
}

/// Whole or not at all, private, and never over another file.
pub async fn write_new(path: &Path, fill: impl AsyncFnOnce(&File) -> Result<()>) -> Result<()> {
    let written = async {
        anyhow::ensure!(!path.exists(), "it exists already");
        let file = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        fill(file.as_file()).await?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        anyhow::Ok(())
    };
    written.await.with_context(|| format!("{} was not written", path.display()))
}

impl Archive {
    pub async fn back_up(self) -> Result<()> {
        let (store, source) = self.database.read().await?;
        write_new(&self.file, async |file| store.write_archive(None, file)).await?;
        print(&format!(
            "Backed up {source} to {}. That holds hidden truths and restricted evidence, so keep it private.",
            self.file.display()
        ))
    }

    pub async fn restore(self) -> Result<()> {
        let failed = || format!("{} was not restored", self.file.display());
        let file = File::open(&self.file).with_context(failed)?;
        let (url, folder) = match self.database.url()? {
            Some(url) => (url, None),
            None => {
                DataFolder::open(self.database.data).map(|folder| (folder.database_url(), Some(folder)))?
            }
        };
        let store = Store::open(&url).await.context("The database could not be opened")?;
        store.restore(&file).with_context(failed)?;
        let place =
            folder.map_or("the PostgreSQL database".into(), |folder| folder.path.display().to_string());
        print(&format!(
            "The workspace is restored into {place}, with no browser signed in. Start `atelier serve` on it."
        ))
    }
}
