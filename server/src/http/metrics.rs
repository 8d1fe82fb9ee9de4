//! What an operator watches: readiness, Prometheus metrics, and a line of the log for each request.

use std::{sync::atomic::Ordering, time::Duration};

use atelier_kernel::digest;
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, Method, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::{
    Shared,
    caller::{bearer, signed_out},
};
use crate::{problem::Refused, store::WORKSPACE_LOG};

const READINESS: Duration = Duration::from_secs(1);

type Labels<const N: usize> = [(&'static str, String); N];

pub(super) struct Metrics {
    requests: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 8))),
        }
    }
}

impl Metrics {
    /// `route` is a pattern, since a path or a query may hold a secret.
    pub fn record(&self, method: &Method, route: &str, status: StatusCode, took: Duration) {
        self.requests.get_or_create(&[("route", route.into()), ("status", status.as_str().into())]).inc();
        self.seconds.get_or_create(&[("route", route.into())]).observe(took.as_secs_f64());
        tracing::info!(%method, route, status = status.as_u16(), ms = took.as_secs_f64() * 1e3, "request");
    }
}

pub fn routes() -> Router<Shared> {
    Router::new().route("/metrics", get(metrics))
}

pub async fn ready(State(server): State<Shared>) -> Result<&'static str, Refused> {
    let store = &server.hub.store;
    let probe = async {
        store.head(WORKSPACE_LOG).await?;
        // A server that is not ready gets no requests, so only this can find out that writing works again.
        if store.gauge.failing.load(Ordering::Relaxed) {
            store.overwrite_current(WORKSPACE_LOG, "probe", &crate::system::now()).await?;
            store.gauge.failing.store(false, Ordering::Relaxed);
        }
        Ok::<_, crate::store::StoreError>(())
    };
    let detail = match tokio::time::timeout(READINESS, probe).await {
        _ if server.stopping.is_cancelled() => "The server is shutting down.",
        Ok(Ok(())) => return Ok("ready"),
        _ => "The database cannot be read or written.",
    };
    Err(Refused::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "unavailable",
        detail,
        "Check the server's log and its disk.",
    ))
}

async fn metrics(State(server): State<Shared>, headers: HeaderMap) -> Result<Response, Refused> {
    let [given, known] =
        [bearer(&headers), server.metrics_token.clone()].map(|token| Some(digest(token?.as_bytes())));
    if given.is_none() || given != known {
        server.person(&headers).ok_or_else(signed_out)?.owner_only()?;
    }
    let (mut registry, room, mut text) = (Registry::with_prefix("atelier"), &server.room, String::new());
    registry.register("requests", "Requests answered", server.metrics.requests.clone());
    registry.register("request_seconds", "Time to the start of an answer", server.metrics.seconds.clone());
    registry.register(
        "commits",
        "Transactions of the writer",
        ConstCounter::new(server.hub.store.gauge.commits.load(Ordering::Relaxed)),
    );
    for (name, help, value) in [
        (
            "connections",
            "Open connections",
            room.limits.max_connections as usize - room.connections.available_permits(),
        ),
        (
            "streams",
            "Open event streams",
            room.limits.max_streams as usize - room.streams.available_permits(),
        ),
        ("goals_in_memory", "Goals that are loaded", server.hub.loaded()),
        (
            "writes_failing",
            "Whether the last commit failed",
            server.hub.store.gauge.failing.load(Ordering::Relaxed).into(),
        ),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    let _ = encode(&mut text, &registry);
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
        .into_response())
}
