//! The folder that holds a workspace: private to its user, and locked to one process.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;

use crate::system;

const LOCK: &str = "lock";
const TOKEN: &str = "owner-token";
const ADDRESS: &str = "server-url";

pub struct DataFolder {
    pub path: PathBuf,
    _lock: File,
}

/// A server that is running on this machine, for this user.
pub struct LocalServer {
    pub url: String,
    pub token: String,
}

impl DataFolder {
    pub fn open(path: Option<PathBuf>) -> Result<Self> {
        let path = path.map_or_else(default_path, Ok)?;
        let prepare = || {
            fs::create_dir_all(&path)?;
            // Making a shared folder such as /tmp private would break it for everyone else.
            if fs::metadata(&path)?.permissions().mode() & 0o1000 != 0 {
                bail!("everyone shares it. Choose a folder inside it with --data");
            }
            fs::set_permissions(&path, Permissions::from_mode(0o700))?;
            Ok((fs::canonicalize(&path)?, File::create(path.join(LOCK))?))
        };
        let (path, lock) =
            prepare().with_context(|| format!("{} cannot be the data folder", path.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "Another atelier is using {}. Stop it, or choose another folder with --data.",
                    path.display()
                )
            }
            locked => locked?,
        }
        // Whatever address is there belongs to a server that has gone.
        fs::write(path.join(ADDRESS), "")?;
        Ok(Self { path, _lock: lock })
    }

    pub fn database_url(&self) -> String {
        database_url(&self.path, "rwc")
    }

    /// One that is `given` replaces the folder's own, so that local commands find it.
    pub fn owner_token(&self, given: Option<String>) -> Result<String> {
        if given.is_some() && self.path.join(TOKEN).exists() {
            fs::remove_file(self.path.join(TOKEN))?;
        }
        let file = self.secret_file(TOKEN, || Ok(given.unwrap_or_else(system::secret) + "\n"))?;
        read_line(&file)
            .with_context(|| format!("{} is empty. Delete it, and a new one will be made", file.display()))
    }

    /// A private file that is made on first use, whole or not at all.
    pub fn secret_file(&self, name: &str, make: impl FnOnce() -> Result<String>) -> Result<PathBuf> {
        let path = self.path.join(name);
        if !path.exists() {
            let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
            file.write_all(make()?.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
        }
        Ok(path)
    }

    /// Leaves word of the server, here and in the user's list of data folders, for the owner's commands.
    pub fn announce(&self, url: &str) -> Result<()> {
        fs::write(self.path.join(ADDRESS), url)?;
        let listed = || {
            let others = known_folders().into_iter().filter(|other| *other != self.path && is_locked(other));
            let lines: Vec<_> =
                others.chain([self.path.clone()]).map(|path| path.display().to_string()).collect();
            let list = list_path()?;
            fs::create_dir_all(list.parent().context("the list has no folder")?)?;
            anyhow::Ok(fs::write(list, lines.join("\n"))?)
        };
        if let Err(error) = listed() {
            tracing::warn!("other commands will need --data to find this server: {error:#}");
        }
        Ok(())
    }
}

/// The server on `folder`, or else the running ones, newest first.
pub fn local_servers(folder: Option<&Path>) -> Vec<LocalServer> {
    let folders = folder.map_or_else(known_folders, |folder| vec![folder.into()]);
    // Without the lock the port may be anyone's, and must not be sent the token.
    let running = folders.into_iter().rev().filter(|folder| is_locked(folder));
    running
        .filter_map(|at| {
            Some(LocalServer { url: read_line(&at.join(ADDRESS))?, token: read_line(&at.join(TOKEN))? })
        })
        .collect()
}

pub fn database_url(folder: &Path, mode: &str) -> String {
    let file = folder.join("atelier.db");
    let file = percent_encoding::percent_encode(
        file.as_os_str().as_encoded_bytes(),
        percent_encoding::NON_ALPHANUMERIC,
    );
    format!("sqlite:{file}?mode={mode}")
}

/// `folder`, or else that of the newest running server, or else of the last to start, or else the default.
pub fn folder_to_read(folder: Option<PathBuf>) -> Result<PathBuf> {
    let newest = || known_folders().into_iter().max_by_key(|folder| is_locked(folder));
    folder.or_else(newest).map_or_else(default_path, Ok)
}

fn is_locked(folder: &Path) -> bool {
    File::open(folder.join(LOCK))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn known_folders() -> Vec<PathBuf> {
    let list = list_path().ok().and_then(|list| fs::read_to_string(list).ok());
    list.unwrap_or_default().lines().map(PathBuf::from).collect()
}

fn read_line(file: &Path) -> Option<String> {
    fs::read_to_string(file).ok().map(|text| text.trim().to_owned()).filter(|line| !line.is_empty())
}

fn default_path() -> Result<PathBuf> {
    let user = etcetera::choose_base_strategy()
        .context("There is no home folder. Choose a data folder with --data")?;
    Ok(user.data_dir().join("atelier"))
}

fn list_path() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.cache_dir().join("atelier/servers"))
}
