//! Creating goals, commanding them and reading their rows.

use std::sync::Arc;

use atelier_api::{
    Command, Created, GoalFile, GoalList, MomentId, MomentPage, NoteId, NotePage, Overview, Receipt, Replica,
    TaskId, TaskRow, command::Verb,
};
use atelier_kernel::{Actor, OWNER, digest};
use axum::{Json, extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Answer;
use crate::problem::Refused;
use crate::{
    http::{
        Shared,
        caller::{Caller, Visit},
        extract::{Path, Query, Write},
        guard::Signed,
    },
    store::KeyedRequest,
};

#[derive(Deserialize, JsonSchema)]
pub struct Page {
    /// The `next` of the page before.
    #[serde(default)]
    pub after: u32,
}

#[derive(Deserialize, JsonSchema)]
pub struct MomentPath {
    moment: MomentId,
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskPath {
    pub task: TaskId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

pub async fn list(
    State(server): State<Shared>,
    caller: Caller,
    Query(page): Query<Page>,
) -> Answer<GoalList> {
    Ok(Json(server.hub.list(&caller.identity, page.after).await?))
}

pub async fn overview(State(server): State<Shared>, caller: Caller) -> Answer<Overview> {
    Ok(Json(server.hub.overview(&caller.identity).await?))
}

pub async fn create(State(server): State<Shared>, caller: Caller, write: Write<GoalFile>) -> Answer<Created> {
    caller.owner_only()?;
    let founding = server.found(&write.body)?;
    Ok(Json(Created { id: server.hub.create(founding, write.keyed(OWNER)).await? }))
}

pub async fn again(State(server): State<Shared>, visit: Visit, write: Write<Nothing>) -> Answer<Created> {
    visit.caller.owner_only()?;
    Ok(Json(Created { id: server.hub.create(visit.goal.founding().await?, write.keyed(OWNER)).await? }))
}

pub async fn snapshot(visit: Visit) -> Answer<Replica> {
    Ok(Json(visit.goal.read(|goal| goal.view(visit.member).snapshot()).await?))
}

pub async fn command<V: Verb>(
    State(server): State<Shared>,
    visit: Visit,
    write: Write<V>,
) -> Answer<Receipt> {
    let (keyed, command) = (write.keyed(visit.member), write.body.into());
    if let Command::Confirm(confirm) = &command {
        super::models::found_proposed(&server, &visit, confirm).await?;
    }
    submit(visit, command, keyed, write.signed).await
}

pub async fn submit(
    visit: Visit,
    command: Command,
    keyed: Option<KeyedRequest>,
    signed: Option<Arc<Signed>>,
) -> Answer<Receipt> {
    let credential = visit.caller.credential.as_ref();
    let signed = signed.filter(|_| credential.is_some_and(|seat| seat.key.is_some()));
    let proof = signed.and_then(|signed| serde_json::to_vec(&signed.proof).ok());
    let by = Actor {
        member: visit.member,
        grant: credential.map(|seat| seat.grant),
        proof: proof.as_deref().map(digest),
    };
    match visit.goal.command(by, command, keyed, proof).await {
        Ok(Receipt { kept_as_draft: true, id: Some(draft), .. }) => {
            let detail = format!(
                "Your lease had ended, so this is not the task's result. It is kept as a draft, version {draft}."
            );
            let refused = Refused::new(
                StatusCode::CONFLICT,
                "late-result",
                detail,
                "If the goal is still open and the task is free, take it and return the work again.",
            );
            Err(refused.settled_by(format!("{}/versions/{draft}", visit.path())))
        }
        outcome => outcome.map(Json).map_err(|failure| Refused::from(failure).settled_by(visit.path())),
    }
}

pub async fn notes(visit: Visit, Query(page): Query<Page>) -> Answer<NotePage> {
    Ok(Json(visit.goal.notes(visit.member, NoteId(page.after)).await?))
}

pub async fn moments(visit: Visit, Query(page): Query<Page>) -> Answer<MomentPage> {
    Ok(Json(visit.goal.moments(visit.member, MomentId(page.after)).await?))
}

pub async fn replay(visit: Visit, Path(MomentPath { moment }): Path<MomentPath>) -> Answer<Replica> {
    Ok(Json(visit.goal.as_it_was(moment, visit.member).await?.view().snapshot()))
}

pub async fn task(visit: Visit, Path(TaskPath { task }): Path<TaskPath>) -> Answer<TaskRow> {
    Ok(Json(visit.goal.read(|goal| goal.view(visit.member).task_row(task)).await??))
}
