//! How much one server takes on at once. Beyond that it refuses at once.

use std::{num::NonZeroU32, sync::Arc};

use atelier_api::{GoalId, MemberId};
use axum::http::StatusCode;
use clap::Args;
use governor::{DefaultKeyedRateLimiter, Quota};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::BODY_BYTES;
use crate::problem::Refused;

/// A member may send this many seconds' worth at once.
const BURST_S: NonZeroU32 = NonZeroU32::new(5).unwrap();

/// Small bodies are bounded by the number of connections. Larger ones share this much memory.
const SMALL_BODY_BYTES: u64 = 64 << 10;
const BODIES_BYTES: usize = 512 << 20;

#[derive(Args, Clone, Copy)]
pub struct Limits {
    /// Open connections.
    #[arg(long, value_name = "NUMBER", default_value_t = Self::USUAL.max_connections)]
    pub max_connections: u32,
    /// Of those, the event streams.
    #[arg(long, value_name = "NUMBER", default_value_t = Self::USUAL.max_streams)]
    pub max_streams: u32,
    /// Requests a second, for each member but the owner.
    #[arg(long, value_name = "NUMBER", default_value_t = Self::USUAL.max_rate)]
    pub max_rate: NonZeroU32,
}

impl Limits {
    pub const USUAL: Self =
        Self { max_connections: 10_000, max_streams: 8_000, max_rate: NonZeroU32::new(2_000).unwrap() };
}

pub(super) struct Room {
    pub limits: Limits,
    pub connections: Arc<Semaphore>,
    pub streams: Arc<Semaphore>,
    bodies: Arc<Semaphore>,
    requests: DefaultKeyedRateLimiter<(GoalId, MemberId)>,
}

impl Room {
    pub fn new(limits: Limits) -> Self {
        let quota = Quota::per_second(limits.max_rate).allow_burst(limits.max_rate.saturating_mul(BURST_S));
        let [connections, streams, bodies] =
            [limits.max_connections as usize, limits.max_streams as usize, BODIES_BYTES]
                .map(|permits| Semaphore::new(permits).into());
        Self { limits, connections, streams, bodies, requests: DefaultKeyedRateLimiter::keyed(quota) }
    }

    pub fn stream(&self) -> Result<OwnedSemaphorePermit, Refused> {
        self.streams.clone().try_acquire_owned().map_err(|_| full("streams"))
    }

    /// A body of no stated length is taken to be as long as any may be.
    pub fn body(&self, length: Option<u64>) -> Result<Option<OwnedSemaphorePermit>, Refused> {
        let length = length.unwrap_or(u64::MAX).min(BODY_BYTES as u64);
        let permit =
            || self.bodies.clone().try_acquire_many_owned(length as u32).map_err(|_| full("large requests"));
        (length > SMALL_BODY_BYTES).then(permit).transpose()
    }

    pub fn request(&self, goal: &GoalId, member: MemberId) -> Result<(), Refused> {
        self.requests.check_key(&(goal.clone(), member)).map_err(|_| {
            let detail = format!("You have sent more than {} requests a second.", self.limits.max_rate);
            Refused::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too-fast",
                detail,
                "Wait a second, and send it again.",
            )
        })
    }

    pub fn forget_the_quiet(&self) {
        self.requests.retain_recent();
    }
}

pub(super) fn full(what: &str) -> Refused {
    Refused::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "full",
        format!("The server has as many {what} as it may."),
        "Try again in a moment.",
    )
}
