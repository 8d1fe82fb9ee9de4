//! Fetching raw artifacts from the shelf.

use std::sync::Arc;

use atelier_api::{Analysis, Content, Reading, Readings, Space, Unmeasured, VersionId};

use crate::{Desk, Shelf, Stumble};

/// Every run's readings up to some version, oldest first, less those that a correction has replaced.
pub struct Notebook {
    runs: Vec<(VersionId, Arc<Content>)>,
}

impl Notebook {
    pub fn open(shelf: &dyn Shelf, through: Option<VersionId>) -> Result<Self, Stumble> {
        let (mut runs, mut replaced, mut next) = (vec![], vec![], through);
        while let Some(version) = next {
            let content = shelf.read(version)?;
            let run = content.readings().ok_or(Stumble::Missing("readings"))?;
            next = run.follows;
            replaced.extend(run.replaces);
            runs.extend((!replaced.contains(&version)).then_some((version, content)));
        }
        runs.reverse();
        Ok(Self { runs })
    }

    pub fn runs(&self) -> impl Iterator<Item = (VersionId, &Readings)> {
        self.runs.iter().filter_map(|(version, content)| Some((*version, content.readings()?)))
    }

    /// In the order of their numbers.
    pub fn readings(&self) -> Vec<&Reading> {
        let mut readings: Vec<_> = self.runs().flat_map(|(_, run)| &run.readings).collect();
        readings.sort_by_key(|reading| reading.id);
        readings
    }

    pub fn unmeasured(&self) -> impl Iterator<Item = &Unmeasured> {
        self.runs().flat_map(|(_, run)| &run.unmeasured)
    }
}

impl Desk<'_> {
    pub(crate) fn notebook(&self, through: Option<VersionId>) -> Result<Notebook, Stumble> {
        Notebook::open(self.shelf, through)
    }

    pub(crate) fn analysis(&self, version: VersionId) -> Result<Analysis, Stumble> {
        match self.shelf.read(version)?.as_ref() {
            Content::Analysis(analysis) => Ok(analysis.clone()),
            _ => Err(Stumble::Missing("analysis")),
        }
    }

    pub(crate) fn with_space<T>(&self, work: impl FnOnce(&Space) -> T) -> Result<T, Stumble> {
        match self.shelf.read(self.lab()?.space)?.as_ref() {
            Content::Space(space) => Ok(work(space)),
            _ => Err(Stumble::Missing("search space")),
        }
    }
}
