//! Creating goals, commanding them and reading their rows.

use atelier_api::{
    Command, Created, GoalFile, GoalList, MomentId, MomentPage, NoteId, NotePage, Overview, Receipt, Replica,
    TaskId, TaskRow, command::Verb,
};
use atelier_kernel::OWNER;
use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Answer;
use crate::{
    http::{
        Shared,
        caller::{Caller, Seat},
        extract::{Path, Query, Write},
        problem::Refused,
    },
    intake,
    store::KeyedRequest,
};

#[derive(Deserialize, JsonSchema)]
pub struct Page {
    /// The `next` of the page before.
    #[serde(default)]
    after: u32,
}

#[derive(Deserialize, JsonSchema)]
pub struct MomentPath {
    moment: MomentId,
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskPath {
    task: TaskId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

pub async fn list(State(server): State<Shared>, caller: Caller) -> Answer<GoalList> {
    Ok(Json(GoalList { goals: server.hub.summaries(&caller.identity).await? }))
}

pub async fn overview(State(server): State<Shared>, caller: Caller) -> Answer<Overview> {
    Ok(Json(server.hub.overview(&caller.identity).await?))
}

pub async fn create(State(server): State<Shared>, caller: Caller, write: Write<GoalFile>) -> Answer<Created> {
    caller.owner_only()?;
    let founding = tokio::task::block_in_place(|| intake::found(&write.body))?;
    Ok(Json(Created { id: server.hub.create(founding, write.keyed(OWNER)).await? }))
}

pub async fn again(State(server): State<Shared>, seat: Seat, write: Write<Nothing>) -> Answer<Created> {
    seat.caller.owner_only()?;
    Ok(Json(Created { id: server.hub.create(seat.goal.founding().await?, write.keyed(OWNER)).await? }))
}

pub async fn snapshot(seat: Seat) -> Answer<Replica> {
    Ok(Json(seat.goal.read(|goal| goal.view(seat.member).snapshot()).await?))
}

pub async fn command<V: Verb>(seat: Seat, write: Write<V>) -> Answer<Receipt> {
    let keyed = write.keyed(seat.member);
    submit(seat, write.body.into(), keyed).await
}

async fn submit(seat: Seat, command: Command, keyed: Option<KeyedRequest>) -> Answer<Receipt> {
    let outcome = seat.goal.command(seat.member, command, keyed).await;
    outcome.map(Json).map_err(|failure| Refused::from(failure).settled_by(seat.path()))
}

pub async fn notes(seat: Seat, Query(page): Query<Page>) -> Answer<NotePage> {
    Ok(Json(seat.goal.notes(seat.member, NoteId(page.after)).await?))
}

pub async fn moments(seat: Seat, Query(page): Query<Page>) -> Answer<MomentPage> {
    Ok(Json(seat.goal.moments(MomentId(page.after)).await?))
}

pub async fn replay(seat: Seat, Path(MomentPath { moment }): Path<MomentPath>) -> Answer<Replica> {
    Ok(Json(seat.goal.as_it_was(moment).await?.view(seat.member).historical().snapshot()))
}

pub async fn task(seat: Seat, Path(TaskPath { task }): Path<TaskPath>) -> Answer<TaskRow> {
    Ok(Json(seat.goal.read(|goal| goal.view(seat.member).task_row(task)).await??))
}
