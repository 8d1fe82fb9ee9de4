//! The server's time, which is the one that all rows are stamped with.

use std::time::Duration;

use atelier_api::{WallTime, wording};
use leptos::prelude::*;

use crate::widgets::Lasting;

#[derive(Clone, Copy)]
pub struct Clock {
    now: Lasting<RwSignal<WallTime>>,
    /// How far the server's clock is ahead of the browser's.
    skew_ms: StoredValue<f64>,
}

impl Clock {
    /// It stands at `now` until the page is hydrated, so that both halves render the same.
    pub fn start(now: WallTime) -> Self {
        let clock = Self { now: Lasting(RwSignal::new(now)), skew_ms: StoredValue::new(0.0) };
        Effect::new(move || {
            clock.set(now);
            let tick =
                move || clock.now.set(WallTime((js_sys::Date::now() + clock.skew_ms.get_value()) as u64));
            set_interval(tick, Duration::from_secs(1));
        });
        clock
    }

    pub fn set(self, now: WallTime) {
        self.skew_ms.set_value(now.0 as f64 - js_sys::Date::now());
    }

    pub fn now(self) -> WallTime {
        self.now.get()
    }

    /// As in "4 min".
    pub fn between(earlier: WallTime, later: WallTime) -> String {
        wording::duration(later.0.saturating_sub(earlier.0) / 1_000)
    }
}
