//! Exporting, importing and deleting whole goals. All of it is for the owner.

use std::io::{Seek, Write as _};

use aide::{OperationInput, generate::GenContext, openapi::Operation};
use atelier_api::{Created, DeletionPreview, DeletionReceipt, command::Stop};
use atelier_kernel::{Input, OWNER, workspace::Event};
use axum::{
    Json,
    body::{Body, Bytes},
    extract::{FromRequest, Request, State},
    http::StatusCode,
    response::Response,
};
use futures::StreamExt;
use tokio::task::block_in_place;
use tokio_util::io::ReaderStream;

use super::{Answer, artifacts::download, goals::Nothing};
use crate::{
    http::{
        Server, Shared,
        caller::{Caller, GoalPath, Visit},
        extract::{Path, Write},
        guard::length,
    },
    hub::Failure,
    problem::Refused,
    system,
};

const ARCHIVE_BYTES: u64 = 1 << 30;

fn stuck(error: impl Into<anyhow::Error>) -> Refused {
    Failure::Stuck(format!("{:#}.", error.into())).into()
}

impl Server {
    /// In the data folder, which is private. It has no name, so nothing outlives it.
    fn scratch_file(&self) -> Result<std::fs::File, Refused> {
        tempfile::tempfile_in(&self.folder).map_err(stuck)
    }
}

pub async fn export(State(server): State<Shared>, visit: Visit) -> Result<Response, Refused> {
    visit.caller.owner_only()?;
    let mut file = server.scratch_file()?;
    server.hub.store.write_archive(Some(&visit.id), &file).map_err(stuck)?;
    file.rewind().map_err(stuck)?;
    let body = Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 16));
    Ok(download("application/gzip", &format!("{}.atelier", visit.id), body))
}

/// A body that is not held in memory.
pub struct Upload(Request);

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Refused;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refused> {
        Ok(Self(request))
    }
}

impl OperationInput for Upload {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Bytes::operation_input(context, operation);
    }
}

pub async fn import(
    State(server): State<Shared>,
    caller: Caller,
    Upload(request): Upload,
) -> Answer<Created> {
    caller.owner_only()?;
    let too_long = || {
        Refused::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "bad-body",
            "The archive is over 1 GB.",
            "Move it with `atelier backup` instead.",
        )
    };
    let (mut file, mut written) = (server.scratch_file()?, 0);
    (length(&request) <= Some(ARCHIVE_BYTES)).then_some(()).ok_or_else(too_long)?;
    let mut chunks = request.into_body().into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Refused::locally("The body was cut short.", "Send it again."))?;
        written += chunk.len() as u64;
        (written <= ARCHIVE_BYTES).then_some(()).ok_or_else(too_long)?;
        block_in_place(|| file.write_all(&chunk)).map_err(stuck)?;
    }
    let refusal = |error: anyhow::Error| {
        let detail = format!("The file cannot be imported: {error:#}.");
        Refused::new(StatusCode::UNPROCESSABLE_ENTITY, "bad-archive", detail, "Nothing was added.")
    };
    let id = server.hub.store.vet(&file).map_err(refusal)?;
    server.workspace.record(Event::Importing { goal: id.clone() }).await?;
    server.forget_the_replaced();
    server.hub.store.load(&file, Some(&id)).map_err(refusal)?;
    server.hub.wake(&id);
    Ok(Json(Created { id }))
}

pub async fn preview(State(server): State<Shared>, visit: Visit) -> Answer<DeletionPreview> {
    visit.caller.owner_only()?;
    let holdings = server.hub.store.holdings(&visit.id).await?;
    let mut copy = visit.goal.read(Clone::clone).await?;
    let effects =
        copy.execute(Input::command(OWNER, Stop {}), system::now()).map(|commit| commit.receipt.effects);
    Ok(Json(DeletionPreview {
        title: copy.charter().title.clone(),
        holdings,
        effects: effects.unwrap_or_default(),
    }))
}

pub async fn delete(
    State(server): State<Shared>,
    caller: Caller,
    Path(GoalPath { id }): Path<GoalPath>,
    _: Write<Nothing>,
) -> Answer<DeletionReceipt> {
    caller.owner_only()?;
    // A task of its own, so that a client that hangs up cannot leave it half done.
    Ok(Json(tokio::spawn(async move { server.hub.delete(&id).await }).await.map_err(stuck)??))
}
