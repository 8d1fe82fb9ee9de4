//! Where a hook leaves its observations, a file each, until the server has them.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use atelier_api::{Ingest, Observation};

use super::Home;
use crate::{client::Client, problem::Refused};

/// The file that holds the ingest token, and the one that says why the last delivery failed.
pub const INGEST: &str = "ingest";
const TROUBLE: &str = "spool-trouble";

/// Beyond this many, the oldest are dropped.
const MOST_SPOOLED: usize = 20_000;
const BATCH: usize = 1_000;

const POLL: Duration = Duration::from_millis(50);
const RETRY: Duration = Duration::from_secs(1);
/// How long the courier stays: with nothing to send, and with no answer.
const LINGER: Duration = Duration::from_secs(10);
const PERSISTENCE: Duration = Duration::from_secs(3_600);

pub struct Spool {
    home: Home,
    folder: PathBuf,
}

impl Spool {
    pub fn of(home: Home) -> Self {
        Self { folder: home.path.join("spool"), home }
    }

    pub fn add(&self, observation: &Observation) -> io::Result<()> {
        // Not recursive: a home that has been removed stays so.
        fs::create_dir(&self.folder)
            .or_else(|error| if self.folder.is_dir() { Ok(()) } else { Err(error) })?;
        let mut file = tempfile::NamedTempFile::new_in(&self.home.path)?;
        file.write_all(&serde_json::to_vec(observation)?)?;
        file.persist(self.folder.join(format!("{:020}-{:x}", observation.at_us, observation.id)))?;
        Ok(())
    }

    /// The right to deliver, unless another process has it.
    pub fn courier(&self) -> Option<File> {
        File::create(self.home.path.join("courier")).ok().filter(|lock| lock.try_lock().is_ok())
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|file| file.path()).collect();
        files.sort();
        files
    }

    pub fn trouble(&self) -> Option<String> {
        self.home.read(TROUBLE).unwrap_or_default()
    }

    pub fn note(&self, trouble: Option<String>) {
        if self.home.holds(INGEST) {
            drop(self.home.edit(TROUBLE, |noted| *noted = trouble));
        }
    }

    /// Delivers until the agent has been quiet for a while. The next hook then starts another courier.
    pub async fn deliver(&self) {
        while let Some(lock) = self.courier() {
            let (mut delivered, mut failed) = (Instant::now(), false);
            while self.home.holds(INGEST) && delivered.elapsed() < if failed { PERSISTENCE } else { LINGER } {
                if let Some(outcome) = self.send().await {
                    failed = outcome.is_err();
                    delivered = if failed { delivered } else { Instant::now() };
                    let is_final =
                        outcome.as_ref().is_err_and(|refused| matches!(refused.0.status, 401 | 409));
                    let remedy = if is_final {
                        " Run `atelier connect` with --undo, and then connect again."
                    } else {
                        ""
                    };
                    self.note(outcome.err().map(|refused| format!("{refused}{remedy}")));
                    if is_final {
                        return;
                    }
                }
                tokio::time::sleep(if failed { RETRY } else { POLL }).await;
            }
            drop(lock);
            // A hook may have come just as it was leaving.
            if failed || !self.home.holds(INGEST) || self.waiting().is_empty() {
                return;
            }
        }
    }

    /// None if nothing waits.
    pub async fn send(&self) -> Option<Result<(), Refused>> {
        let mut files = self.waiting();
        files.drain(..files.len().saturating_sub(MOST_SPOOLED)).for_each(|file| discard(&file));
        files.truncate(BATCH);
        files.first()?;
        let read = |file: &PathBuf| serde_json::from_slice(&fs::read(file).ok()?).ok();
        let observations: Vec<Observation> = files.iter().filter_map(read).collect();
        let sent = async {
            let Ingest { url, pin, token, .. } = self
                .home
                .read::<Option<Ingest>>(INGEST)?
                .ok_or(Refused::locally("There is no ingest token.", "Connect again."))?;
            let client = Client::new(&url, pin.as_deref())?.with_token(token);
            client.post::<serde::de::IgnoredAny>("/v1/observations", &observations).await
        };
        Some(sent.await.map(|_| files.iter().for_each(|file| discard(file))))
    }
}

fn discard(file: &Path) {
    drop(fs::remove_file(file));
}
