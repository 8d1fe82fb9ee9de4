//! Server-sent events: one goal's frames, or the overview of all.

use std::{convert::Infallible, time::Duration};

use atelier_api::{Gap, GoalId, Heartbeat, MemberId};
use axum::{
    extract::State,
    http::HeaderMap,
    response::{IntoResponse, Response, Sse, sse::Event},
};
use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::{broadcast::error::RecvError, mpsc};

use super::{
    Shared,
    api::people::roster_for,
    caller::{Caller, Visit},
    extract::Query,
};
use crate::problem::Refused;
use crate::{
    hub::{LiveGoal, Message, Resume, Subscription},
    system,
};

/// How often the overview and the roster are read for changes.
const OVERVIEW_INTERVAL: Duration = Duration::from_secs(1);

/// The least time between two `reply` events.
const REPLY_INTERVAL: Duration = Duration::from_millis(40);

#[derive(Deserialize, JsonSchema)]
pub struct After {
    /// The cursor to resume from. `Last-Event-ID` wins over it. With neither, a snapshot comes first.
    after: Option<String>,
}

pub async fn goal(
    State(server): State<Shared>,
    visit: Visit,
    Query(query): Query<After>,
    headers: HeaderMap,
) -> Result<Response, Refused> {
    let header = headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let resume = match header.or(query.after).map(|cursor| cursor.parse()) {
        Some(Ok(cursor)) => Resume::After(cursor),
        unusable => Resume::Afresh(unusable.map(|_| Gap::Foreign)),
    };
    let Visit { caller, id, member, goal } = visit;
    let subscription = goal.subscribe(member, resume).await?;
    let listens = goal.read(|goal| goal.view(member).may_listen()).await?.is_ok();
    respond(server, caller, Some(id), move |out| async move {
        tokio::select! {
            ended = frames(&goal, member, subscription, &out) => ended,
            ended = replies(&goal, &out), if listens => ended,
        }
    })
}

async fn frames(
    goal: &LiveGoal,
    member: MemberId,
    mut subscription: Subscription,
    out: &mpsc::Sender<Message>,
) -> Option<()> {
    loop {
        let Subscription { first, mut frames } = subscription;
        if let Some(first) = first {
            out.send(first).await.ok()?;
        }
        loop {
            match frames.recv().await {
                Ok(frame) => out.send(frame).await.ok()?,
                Err(RecvError::Lagged(_)) => break,
                // The goal was dropped from memory. The client reconnects with its cursor.
                Err(RecvError::Closed) => return None,
            }
        }
        subscription = goal.subscribe(member, Resume::Afresh(Some(Gap::Overflow))).await.ok()?;
    }
}

/// The chat's reply in progress, whole each time, so that a client may miss any of them.
async fn replies(goal: &LiveGoal, out: &mpsc::Sender<Message>) -> Option<()> {
    let mut reply = goal.reply.subscribe();
    loop {
        let message = reply.borrow_and_update().as_ref().map(|reply| Message::new("reply", reply));
        if let Some(message) = message {
            out.send(message).await.ok()?;
            tokio::time::sleep(REPLY_INTERVAL).await;
        }
        reply.changed().await.ok()?;
    }
}

pub async fn overview(State(server): State<Shared>, caller: Caller) -> Result<Response, Refused> {
    let who = caller.identity.clone();
    respond(server.clone(), caller, None, move |out| async move {
        changes(out, "overview", || async { server.hub.overview(&who).await.ok() }).await
    })
}

pub async fn roster(
    State(server): State<Shared>,
    visit: Visit,
    headers: HeaderMap,
) -> Result<Response, Refused> {
    visit.goal.read(|goal| goal.view(visit.member).may_listen()).await??;
    respond(server.clone(), visit.caller.clone(), Some(visit.id.clone()), move |out| async move {
        changes(out, "roster", || async { roster_for(&server, &visit, &headers).await.ok() }).await
    })
}

/// Sends what `read` gives, whole, whenever it differs from the last time.
async fn changes<T, F>(out: mpsc::Sender<Message>, name: &'static str, read: impl Fn() -> F) -> Option<()>
where
    T: serde::Serialize + PartialEq,
    F: Future<Output = Option<T>>,
{
    let mut last = None;
    loop {
        let now = read().await?;
        if last.as_ref() != Some(&now) {
            out.send(Message::new(name, &now)).await.ok()?;
            last = Some(now);
        }
        tokio::time::sleep(OVERVIEW_INTERVAL).await;
    }
}

/// Runs `pump` beside a heartbeat until the client, its sign-in or the server goes. It has a task
/// of its own, so that a client that stops reading can never be left holding a goal's lock.
fn respond<F>(
    server: Shared,
    caller: Caller,
    here: Option<GoalId>,
    pump: impl FnOnce(mpsc::Sender<Message>) -> F,
) -> Result<Response, Refused>
where
    F: Future<Output = Option<()>> + Send + 'static,
{
    let (permit, (out, mut messages)) = (server.room.stream()?, mpsc::channel(1));
    let pump = pump(out.clone());
    tokio::spawn(async move {
        let _permit = permit;
        let heartbeats = async {
            loop {
                tokio::time::sleep(Duration::from_millis(Heartbeat::INTERVAL_MS)).await;
                let needs_elsewhere = server
                    .hub
                    .needs_elsewhere(&caller.identity, here.as_ref(), true)
                    .await
                    .unwrap_or_default();
                let _ = out
                    .send(Message::new("heartbeat", &Heartbeat { now: system::now(), needs_elsewhere }))
                    .await;
            }
        };
        let revoked = tokio::select! {
            biased;
            _ = caller.shut_out(&server, here.as_ref()) => true,
            () = server.stopping.cancelled() => false,
            () = out.closed() => false,
            _ = pump => false,
            _ = heartbeats => false,
        };
        if revoked {
            let _ = out.send(Message::new("revoked", &())).await;
        }
    });
    let events =
        stream::poll_fn(move |context| messages.poll_recv(context)).map(|Message { name, cursor, data }| {
            cursor.into_iter().fold(Event::default().event(name).data(&*data), Event::id)
        });
    // The comment gets the headers to the client at once, even when there is nothing to say.
    let events = stream::once(async { Event::default().comment("open") }).chain(events);
    Ok(([("x-accel-buffering", "no")], Sse::new(events.map(Ok::<_, Infallible>))).into_response())
}
