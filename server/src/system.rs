//! The clock and the dice, which the kernel is never allowed to touch.

use std::time::SystemTime;

use atelier_api::{GoalId, WallTime};
use atelier_kernel::digest;

pub fn now() -> WallTime {
    WallTime(now_us() / 1_000)
}

pub fn now_us() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}

/// 192 random bits, in hexadecimal.
pub fn secret() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}

/// The same key gives the same id, which is what makes creating a goal safe to retry.
pub fn goal_id(key: &str) -> GoalId {
    GoalId(digest(key.as_bytes()).0[..12].into())
}
