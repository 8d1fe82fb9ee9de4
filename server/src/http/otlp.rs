//! OTLP over HTTP, and the hooks' own route. An ingest token opens these, and nothing else.

use std::{sync::Arc, time::Duration};

use atelier_api::GoalId;
use atelier_kernel::{Ingest, digest};
use atelier_telemetry::{json, protobuf};
use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use tower_http::decompression::RequestDecompressionLayer;

use super::{Server, Shared, caller::bearer};
use crate::{
    hub::{Failure, LiveGoal},
    ingest::unreadable,
    problem::Refused,
};

const PROTOBUF: &str = "application/x-protobuf";
const JSON: &str = "application/json";
const SENDING_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
enum Signal {
    Traces,
    Logs,
    Metrics,
    Observations,
}

pub fn routes() -> Router<Shared> {
    let route = |signal| {
        post(async move |State(server): State<Shared>, request: Request| {
            receive(&server, signal, request).await
        })
    };
    Router::new()
        .route("/v1/traces", route(Signal::Traces))
        .route("/v1/logs", route(Signal::Logs))
        .route("/v1/metrics", route(Signal::Metrics))
        .route("/v1/observations", route(Signal::Observations))
        .layer(RequestDecompressionLayer::new().no_br().pass_through_unaccepted(true))
}

async fn receive(server: &Server, signal: Signal, request: Request) -> Response {
    let kind =
        request.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let kind = [PROTOBUF, JSON].into_iter().find(|known| kind.starts_with(known));
    let (id, outcome) = match sender(server, request.headers()).await {
        Ok((goal, ingest)) => {
            (Some(goal.id.clone()), take(server, (&goal, ingest), (signal, kind), request).await)
        }
        Err(refused) => (None, Err(refused)),
    };
    match outcome.inspect_err(|refused| server.inlet.turn_away(id, refused)) {
        Ok(()) if kind == Some(PROTOBUF) => [(header::CONTENT_TYPE, PROTOBUF)].into_response(),
        Ok(()) => ([(header::CONTENT_TYPE, JSON)], "{}").into_response(),
        Err(refused) if signal == Signal::Observations => refused.into_response(),
        Err(refused) if kind == Some(PROTOBUF) => {
            (refused.status(), [(header::CONTENT_TYPE, PROTOBUF)], protobuf::status(refused.to_string()))
                .into_response()
        }
        Err(refused) => (refused.status(), axum::Json(serde_json::json!({"message": refused.to_string()})))
            .into_response(),
    }
}

async fn sender(server: &Server, headers: &HeaderMap) -> Result<(Arc<LiveGoal>, Ingest), Refused> {
    let refusal = |detail| {
        Refused::new(
            StatusCode::UNAUTHORIZED,
            "signed-out",
            detail,
            "`atelier observe` prints one, with the variables to set.",
        )
    };
    let unknown = || refusal("That is not an ingest token, or it has been revoked.");
    let token = bearer(headers).ok_or_else(|| refusal("The request has no ingest token."))?;
    let goal = match server.hub.goal(&GoalId(token.split_once('.').ok_or_else(unknown)?.0.into())).await {
        Err(Failure::NoSuchGoal) => return Err(unknown()),
        found => found?,
    };
    let ingest = goal.door().await?.ingest(&digest(token.as_bytes())).ok_or_else(unknown)??;
    Ok((goal, ingest))
}

async fn take(
    server: &Server,
    (goal, ingest): (&Arc<LiveGoal>, Ingest),
    (signal, kind): (Signal, Option<&str>),
    request: Request,
) -> Result<(), Refused> {
    let is_plain =
        request.headers().get(header::CONTENT_ENCODING).is_none_or(|encoding| encoding == "identity");
    if kind.is_none() || !is_plain {
        let remedy = format!("Send {PROTOBUF} or {JSON}, plain or with gzip.");
        return Err(Refused::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "bad-body",
            "The body's type or encoding is not supported.",
            remedy,
        ));
    }
    let _room = server.inlet.admit(goal).await?;
    let bytes = match tokio::time::timeout(SENDING_TIME, super::extract::body(request)).await {
        Ok(read) => read?,
        Err(_) => {
            return Err(Refused::new(
                StatusCode::REQUEST_TIMEOUT,
                "bad-body",
                "The body took too long to arrive.",
                "Send smaller batches.",
            ));
        }
    };
    let decode = || match (signal, kind) {
        (Signal::Observations, _) => json::observations(&bytes),
        (Signal::Traces, Some(PROTOBUF)) => protobuf::traces(&bytes),
        (Signal::Logs, Some(PROTOBUF)) => protobuf::logs(&bytes),
        _ => json::request(&bytes),
    };
    if signal == Signal::Metrics {
        server.inlet.count(&goal.id, |arrived| arrived.metrics += 1);
        return Ok(());
    }
    let decode = || decode().map_err(|why| unreadable("The batch", why));
    server.inlet.take((&server.hub.store, goal), ingest.name.as_deref(), decode).await.map(drop)
}
