//! Fetching raw artifacts from the shelf.

use std::sync::Arc;

use atelier_api::{Analysis, Content, Reading, Space, VersionId};

use crate::{Desk, Stumble};

/// Every run's readings up to some version, oldest first.
pub(crate) struct Notebook {
    runs: Vec<(VersionId, Arc<Content>)>,
}

impl Notebook {
    pub fn runs(&self) -> impl Iterator<Item = (VersionId, &[Reading])> {
        self.runs.iter().filter_map(|(version, content)| match content.as_ref() {
            Content::Readings(run) => Some((*version, run.readings.as_slice())),
            _ => None,
        })
    }

    pub fn readings(&self) -> impl Iterator<Item = &Reading> {
        self.runs().flat_map(|(_, readings)| readings)
    }
}

impl Desk<'_> {
    pub(crate) fn notebook(&self, through: Option<VersionId>) -> Result<Notebook, Stumble> {
        let (mut runs, mut next) = (vec![], through);
        while let Some(version) = next {
            let content = self.shelf.read(version)?;
            let Content::Readings(run) = content.as_ref() else { return Err(Stumble::Missing("readings")) };
            next = run.follows;
            runs.push((version, content));
        }
        runs.reverse();
        Ok(Notebook { runs })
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
