//! The tab's one subscription. We reconnect ourselves, since an EventSource gives up after an error status.

use std::{ops::ControlFlow, pin::pin};

use atelier_api::{Heartbeat, Overview, WallTime};
use futures::{
    FutureExt, StreamExt,
    channel::oneshot,
    future::{self, Either},
};
use gloo_events::EventListener;
use gloo_net::eventsource::futures::EventSource;
use gloo_timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Clock, Failed, get, parse};
use crate::shell::tab_title;

const SILENCE_MS: u32 = 3 * Heartbeat::INTERVAL_MS as u32;
const RETRY_MS: [u32; 4] = [250, 500, 1_000, 2_000];

/// How often a hidden tab, which has no stream, refreshes the count in its title.
const HIDDEN_POLL_MS: u32 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// Before hydration, or with scripts off.
    Unopened,
    Live,
    Lost {
        since: WallTime,
    },
}

/// Listens for `names` at `url()`, for as long as the page lives. `on_event` breaks to reconnect.
///
/// An EventSource hides the status, so a read of `subject` tells an outage from a sign-out or a deletion.
pub fn listen(
    subject: String,
    url: impl Fn() -> String + 'static,
    names: &'static [&'static str],
    (link, clock, page): (RwSignal<Link>, Clock, Signal<String>),
    mut on_event: impl FnMut(&str, &str) -> ControlFlow<()> + 'static,
) {
    spawn_local(async move {
        let mut failures = 0;
        loop {
            while document().hidden() {
                let timeout = TimeoutFuture::new(HIDDEN_POLL_MS);
                if let Either::Right(_) = future::select(pin!(visibility_changes()), timeout).await
                    && let Ok(Overview { needs, .. }) = get("/api/overview").await
                {
                    document().set_title(&tab_title(&page.get_untracked(), needs.len()));
                }
            }
            let mut heard = untrack(|| clock.now());
            let session = converse(url(), names, |name, data| {
                (failures, heard) = (0, untrack(|| clock.now()));
                if link.get_untracked() != Link::Live {
                    link.set(Link::Live);
                }
                match name {
                    "revoked" => leave(),
                    "heartbeat" => parse(data).into_iter().for_each(|beat: Heartbeat| clock.set(beat.now)),
                    _ => {}
                }
                on_event(name, data)
            });
            if let Either::Right(_) = future::select(pin!(session), pin!(visibility_changes())).await {
                // Browsers allow six connections to a host, so a hidden tab gives its own up.
                continue;
            }
            if !matches!(link.get_untracked(), Link::Lost { .. }) {
                link.set(Link::Lost { since: heard });
            }
            let is_gone = |failed: Failed| matches!(failed.status, Some(401 | 404));
            if failures > 0 && get::<IgnoredAny>(&subject).await.is_err_and(is_gone) {
                leave();
            }
            TimeoutFuture::new(RETRY_MS[failures.min(RETRY_MS.len() - 1)]).await;
            failures += 1;
        }
    });
}

/// Returns when the connection fails or falls silent.
async fn converse(
    url: String,
    names: &[&str],
    mut on_event: impl FnMut(&str, &str) -> ControlFlow<()>,
) -> Option<()> {
    let mut source = EventSource::new(&url).ok()?;
    let names = ["open", "error", "heartbeat", "revoked"].iter().chain(names);
    let mut events = futures::stream::select_all(names.filter_map(|name| source.subscribe(*name).ok()));
    loop {
        let event = future::select(events.next(), TimeoutFuture::new(SILENCE_MS)).await;
        let Either::Left((Some(Ok((name, message))), _)) = event else { return None };
        // The browser would try again by itself, and say nothing meanwhile.
        (name != "error").then_some(())?;
        on_event(&name, &message.data().as_string().unwrap_or_default()).continue_value()?;
    }
}

fn visibility_changes() -> impl Future<Output = ()> {
    let (sender, changed) = oneshot::channel();
    let listener =
        EventListener::once(&document(), "visibilitychange", move |_| sender.send(()).unwrap_or_default());
    changed.map(move |_| drop(listener))
}

/// An event that this page cannot read comes from a newer server, which has a newer page.
pub fn read_event<T: DeserializeOwned>(data: &str) -> ControlFlow<(), T> {
    let Some(event) = parse(data) else {
        leave();
        return ControlFlow::Break(());
    };
    ControlFlow::Continue(event)
}

/// Clears what the page shows, and lets the server say how to get back in.
fn leave() {
    if let Some(body) = document().body() {
        body.set_hidden(true);
    }
    let _ = window().location().reload();
}
