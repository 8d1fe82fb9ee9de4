//! What deciding produces, before any of it is applied.

use std::sync::Arc;

use atelier_api::{Content, Digest};
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::{Event, Refusal};

pub(crate) type Decided = Result<Decision, Refusal>;

#[derive(Default)]
pub(crate) struct Decision {
    pub events: Vec<Event>,
    pub bodies: Vec<Body>,
    /// The id of what it creates.
    pub created: Option<u32>,
    pub effects: Vec<String>,
    pub kept_as_draft: bool,
}

impl Decision {
    pub fn of(event: impl Into<Event>) -> Self {
        Self::default().then(event)
    }

    pub fn then(mut self, event: impl Into<Event>) -> Self {
        self.events.push(event.into());
        self
    }

    pub fn then_all<E: Into<Event>>(mut self, events: impl IntoIterator<Item = E>) -> Self {
        self.events.extend(events.into_iter().map(Into::into));
        self
    }

    /// With the other's events and bodies after its own.
    pub fn and(mut self, other: Self) -> Self {
        self.bodies.extend(other.bodies);
        self.then_all(other.events)
    }

    pub fn storing(mut self, body: Body) -> Self {
        self.bodies.push(body);
        self
    }

    pub fn creating(self, id: u32) -> Self {
        Self { created: Some(id), ..self }
    }

    pub fn reporting(self, effects: Vec<String>) -> Self {
        Self { effects, ..self }
    }
}

/// An artifact's bytes, to be stored by digest with the events that name them.
#[derive(Clone, Debug)]
pub struct Body {
    pub digest: Digest,
    pub bytes: Vec<u8>,
    pub content: Arc<Content>,
}

impl Body {
    pub(crate) fn new(content: Content) -> Self {
        let bytes = canonical(&content);
        Self { digest: digest(&bytes), bytes, content: Arc::new(content) }
    }
}

pub fn digest(bytes: &[u8]) -> Digest {
    Digest(hex::encode(Sha256::digest(bytes)))
}

pub(crate) fn canonical(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("kernel types have string keys, and so always serialise")
}
