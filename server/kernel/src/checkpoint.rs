//! Saving a goal's state, at a cost that follows what changed and not the goal's age.
//!
//! Tasks and versions are kept in pages. A checkpoint stores only the pages that changed since the
//! last one, and a restored page is parsed only when something reads it.

use std::{
    collections::BTreeMap,
    ops::{Index, IndexMut},
    sync::{Arc, OnceLock},
};

use atelier_api::Digest;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Goal, decision::canonical, digest};

/// Only the build that saved a checkpoint may restore it. Any other replays the log.
pub const BUILD: &str = env!("ATELIER_KERNEL_BUILD");

const PAGE: usize = 256;

pub struct Saved {
    /// The state without its pages.
    pub root: Vec<u8>,
    pub new_pages: Vec<(Digest, Arc<[u8]>)>,
}

/// A saved root, which is a goal once it has its pages.
pub struct Restoring(Goal);

impl Goal {
    pub fn save(&mut self) -> Saved {
        let new_pages = self.team.tasks.seal().chain(self.team.versions.seal()).collect();
        Saved { root: canonical(self), new_pages }
    }
}

impl Restoring {
    pub fn new(root: &[u8]) -> Option<Self> {
        serde_json::from_slice(root).ok().map(Self)
    }

    pub fn pages(&self) -> impl Iterator<Item = &Digest> {
        self.0.team.tasks.digests().chain(self.0.team.versions.digests())
    }

    /// None if a page is missing.
    pub fn finish(mut self, pages: &BTreeMap<Digest, Arc<[u8]>>) -> Option<Goal> {
        self.0.team.tasks.fill(pages)?;
        self.0.team.versions.fill(pages)?;
        Some(self.0)
    }
}

/// A list that only grows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Ledger<T> {
    len: usize,
    pages: Vec<Page<T>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
struct Page<T> {
    /// None while it has changes that no checkpoint holds.
    digest: Option<Digest>,
    #[serde(skip)]
    bytes: Arc<[u8]>,
    #[serde(skip)]
    records: OnceLock<Vec<T>>,
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self { len: 0, pages: vec![] }
    }
}

impl<T: Serialize + DeserializeOwned> Page<T> {
    fn records(&self) -> &[T] {
        self.records.get_or_init(|| serde_json::from_slice(&self.bytes).expect("this build wrote the page"))
    }

    fn records_mut(&mut self) -> &mut Vec<T> {
        self.records();
        (self.digest, self.bytes) = Default::default();
        self.records.get_mut().expect("it has just been parsed")
    }
}

impl<T: Serialize + DeserializeOwned> Ledger<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.pages.get(index / PAGE)?.records().get(index % PAGE)
    }

    pub fn push(&mut self, record: T) {
        if self.len.is_multiple_of(PAGE) {
            self.pages.push(Page { digest: None, bytes: Arc::default(), records: vec![].into() });
        }
        self.pages[self.len / PAGE].records_mut().push(record);
        self.len += 1;
    }

    /// Gives the pages that changed. Their bytes are smaller than their records, so those are let go.
    fn seal(&mut self) -> impl Iterator<Item = (Digest, Arc<[u8]>)> {
        self.pages.iter_mut().filter(|page| page.digest.is_none()).map(|page| {
            page.bytes = canonical(&page.records.take()).into();
            (page.digest.insert(digest(&page.bytes)).clone(), page.bytes.clone())
        })
    }

    fn digests(&self) -> impl Iterator<Item = &Digest> {
        self.pages.iter().filter_map(|page| page.digest.as_ref())
    }

    fn fill(&mut self, stored: &BTreeMap<Digest, Arc<[u8]>>) -> Option<()> {
        self.pages
            .iter_mut()
            .try_for_each(|page| stored.get(page.digest.as_ref()?).map(|bytes| page.bytes = bytes.clone()))
    }
}

impl<T: Serialize + DeserializeOwned> Index<usize> for Ledger<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.pages[index / PAGE].records()[index % PAGE]
    }
}

impl<T: Serialize + DeserializeOwned> IndexMut<usize> for Ledger<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.pages[index / PAGE].records_mut()[index % PAGE]
    }
}
