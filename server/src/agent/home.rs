//! The folder that holds an identity: its key, and its membership of each goal.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
};

use atelier_api::{GoalId, Granted, WallTime};
use atelier_kernel::digest;
use ed25519_dalek::SigningKey;
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{problem::Refused, system};

const MEMBERSHIPS: &str = "goals";

#[derive(Clone, Debug)]
pub struct Home {
    pub path: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Membership {
    pub goal: GoalId,
    pub url: String,
    pub pin: Option<String>,
    pub token: String,
    pub granted: Granted,
    pub joined: WallTime,
}

impl Home {
    /// Every one that is `named`.
    pub fn all_named() -> Vec<Self> {
        let folders = Self::named("").into_iter().flat_map(|all| fs::read_dir(all.path)).flatten().flatten();
        folders.map(|folder| Self { path: folder.path() }).collect()
    }

    /// A folder under the user's data folder.
    pub fn named(name: &str) -> Result<Self, Refused> {
        let user =
            etcetera::choose_base_strategy().map_err(|error| Refused::locally(error, "Set ATELIER_HOME."))?;
        Ok(Self { path: user.data_dir().join("atelier-agents").join(name) })
    }

    /// Made on first use. It never leaves this folder.
    pub fn key(&self) -> Result<SigningKey, Refused> {
        let seed = self.edit("key", |seed: &mut Option<String>| {
            seed.get_or_insert_with(|| digest((system::secret() + &system::secret()).as_bytes()).0).clone()
        })?;
        let seed = hex::decode(seed).ok().and_then(|bytes| bytes.try_into().ok());
        seed.map(|seed| SigningKey::from_bytes(&seed))
            .ok_or_else(|| self.trouble(io::Error::other("its key is damaged")))
    }

    /// The token that follows `previous`. It is derived, so that a retry or a second process gets the same one.
    pub fn token(&self, goal: &GoalId, previous: &str) -> Result<String, Refused> {
        Ok(format!(
            "{goal}.{}",
            digest(&[b"token/", &self.key()?.to_bytes()[..], previous.as_bytes()].concat()).0
        ))
    }

    pub fn memberships(&self) -> Result<Vec<Membership>, Refused> {
        self.read(MEMBERSHIPS)
    }

    pub fn membership(&self, goal: Option<&GoalId>) -> Result<Membership, Refused> {
        let wanted = self
            .memberships()?
            .into_iter()
            .filter(|membership| goal.is_none_or(|goal| membership.goal == *goal));
        wanted.max_by_key(|membership| membership.joined).ok_or_else(|| {
            let detail = format!("{} has not joined {}.", self.path.display(), goal.map_or("any goal".into(), |goal| format!("goal {goal}")));
            Refused::locally(detail, "Run `atelier join URL` with an invitation, or set ATELIER_HOME. The verbs never act as the owner.")
        })
    }

    pub fn save(&self, membership: &Membership) -> Result<(), Refused> {
        self.edit(MEMBERSHIPS, |all: &mut Vec<Membership>| {
            all.retain(|other| other.goal != membership.goal);
            all.push(membership.clone());
        })
    }

    /// Held while a worker runs. A second one would take the first one's open work for a crash.
    pub fn sole_worker(&self, goal: &GoalId) -> Result<File, Refused> {
        let lock =
            File::create(self.path.join(format!("{goal}.worker"))).map_err(|error| self.trouble(error))?;
        let taken = |_| {
            Refused::locally(
                "A worker with this identity is already running.",
                "Give each its own ATELIER_HOME.",
            )
        };
        lock.try_lock().map_err(taken).map(|()| lock)
    }

    pub fn holds(&self, name: &str) -> bool {
        self.file(name).exists()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path.join(format!("{name}.json"))
    }

    pub fn read<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Refused> {
        match fs::read(self.file(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
            read => read
                .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
                .map_err(|error| self.trouble(error)),
        }
    }

    /// Changes one file under a lock, and replaces it whole, durably, if that made a difference.
    pub fn edit<T: Serialize + DeserializeOwned + Default, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, Refused> {
        let locked = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
            let lock = File::create(self.path.join("lock"))?;
            lock.lock().map(|()| lock)
        };
        let _lock = locked().map_err(|error| self.trouble(error))?;
        let mut value: T = self.read(name)?;
        let before = serde_json::to_vec_pretty(&value).unwrap_or_default();
        let result = change(&mut value);
        let after = serde_json::to_vec_pretty(&value).unwrap_or_default();
        let replace = || {
            // A temporary file is private from the start.
            let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
            file.write_all(&after)?;
            file.as_file().sync_all()?;
            file.persist(self.file(name))?;
            File::open(&self.path)?.sync_all()
        };
        if after != before {
            replace().map_err(|error| self.trouble(error))?;
        }
        Ok(result)
    }

    fn trouble(&self, error: io::Error) -> Refused {
        Refused::locally(
            format!("{} cannot be used: {error}.", self.path.display()),
            "Check the folder, or set ATELIER_HOME to another.",
        )
    }
}
