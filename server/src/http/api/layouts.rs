//! The draft of the next layout, and its revisions. All of it is for the owner.

use std::sync::Arc;

use atelier_api::{Draft, DraftStanding, File, Layout, LayoutComparison, Publish, SaveDraft, TrialPlan};
use atelier_floor::survey;
use atelier_kernel::{
    limits,
    workspace::{self, Workspace},
};
use atelier_lab::table;
use axum::{Json, extract::State, http::StatusCode, response::Response};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::{Answer, artifacts::download, science::bytes_of};
use crate::{
    http::{
        Server, Shared,
        caller::Caller,
        extract::{Query, Write},
    },
    hub::Failure,
    intake,
    problem::Refused,
    store::{StoreError, WORKSPACE_LOG},
};

const DRAFT: &str = "layout-draft";

#[derive(Deserialize, JsonSchema)]
pub struct Which {
    /// The default is the draft.
    revision: Option<u32>,
}

/// With the number of its save. Until there is one, it is the current revision.
async fn stored(server: &Server, caller: &Caller) -> Result<(Layout, u64), Refused> {
    caller.owner_only()?;
    let saved = server.hub.store.current(WORKSPACE_LOG, DRAFT).await?;
    Ok(saved.unwrap_or_else(|| {
        (Layout { revision: 0, ..Layout::clone(&server.workspace.read(Workspace::current_layout)) }, 0)
    }))
}

fn standing(server: &Server, layout: &Layout, save: u64) -> DraftStanding {
    let (current, changed) =
        server.workspace.read(|now| (now.current_layout().revision, now.differs_from_current(layout)));
    DraftStanding { save, current, changed, blockers: block_in_place(|| survey::blockers(layout)) }
}

fn overtaken() -> Refused {
    let detail = "The draft has been changed somewhere else since you read it.";
    Refused::new(StatusCode::CONFLICT, "draft-changed", detail, "Read it again first.")
        .settled_by("/api/layouts/draft".into())
}

fn unfit(problem: impl ToString) -> Refused {
    Refused::new(StatusCode::UNPROCESSABLE_ENTITY, "bad-layout", problem, "The draft is unchanged.")
}

pub async fn current(State(server): State<Shared>, caller: Caller) -> Answer<Arc<Layout>> {
    caller.owner_only()?;
    Ok(Json(server.workspace.read(Workspace::current_layout)))
}

pub async fn draft(State(server): State<Shared>, caller: Caller) -> Answer<Draft> {
    let (layout, save) = stored(&server, &caller).await?;
    Ok(Json(Draft { standing: standing(&server, &layout, save), layout }))
}

pub async fn save(
    State(server): State<Shared>,
    caller: Caller,
    write: Write<SaveDraft>,
) -> Answer<DraftStanding> {
    let ((before, save), layout) =
        (stored(&server, &caller).await?, Layout { revision: 0, ..write.body.layout });
    survey::well_formed(&layout).map_err(unfit)?;
    // Saving what is there already overwrites nothing, so a retry is safe.
    if layout == before {
        return Ok(Json(standing(&server, &layout, save)));
    }
    (write.body.follows == save).then_some(()).ok_or_else(overtaken)?;
    match server.hub.store.set_current(WORKSPACE_LOG, DRAFT, save, &layout).await {
        Ok(()) => Ok(Json(standing(&server, &layout, save + 1))),
        Err(StoreError::Stale) => Err(overtaken()),
        Err(error) => Err(Failure::Unconfirmed(error).into()),
    }
}

pub async fn publish(
    State(server): State<Shared>,
    caller: Caller,
    write: Write<Publish>,
) -> Answer<DraftStanding> {
    let (layout, save) = stored(&server, &caller).await?;
    (write.body.save == save).then_some(()).ok_or_else(overtaken)?;
    server.workspace.decide(|now| now.publish(&layout)).await?;
    Ok(Json(standing(&server, &layout, save)))
}

pub async fn compare(
    State(server): State<Shared>,
    caller: Caller,
    Write { body: plan, .. }: Write<TrialPlan>,
) -> Answer<LayoutComparison> {
    let ((draft, save), current) =
        (stored(&server, &caller).await?, server.workspace.read(Workspace::current_layout));
    if !(1..=limits::BATCH).contains(&plan.samples) {
        return Err(Refused::locally(
            format!("A plan has from 1 to {} samples.", limits::BATCH),
            "Choose one of those.",
        ));
    }
    let (draft, revision) = (Arc::new(draft), current.revision);
    block_in_place(|| {
        workspace::usable(&draft)?;
        [&current, &draft]
            .into_iter()
            .try_for_each(|layout| atelier_kernel::check_reaction(layout, plan.minutes))?;
        let [current, draft] = [current, draft].map(|layout| survey::forecast(layout, plan));
        Ok(Json(LayoutComparison { plan, save, revision, current, draft }))
    })
}

pub async fn export(
    State(server): State<Shared>,
    caller: Caller,
    Query(which): Query<Which>,
) -> Result<Response, Refused> {
    let draft = stored(&server, &caller).await?.0;
    let (name, layout) = match which.revision {
        None => ("layout-draft.toml".into(), Some(draft.into())),
        Some(revision) => {
            (format!("layout-{revision}.toml"), server.workspace.read(|now| now.layout(revision)))
        }
    };
    let unknown = || {
        Refused::new(
            StatusCode::NOT_FOUND,
            "unknown",
            "There is no such revision.",
            "They are numbered from 1.",
        )
    };
    Ok(download("application/toml", &name, intake::write_layout(&*layout.ok_or_else(unknown)?)))
}

pub async fn read(
    State(server): State<Shared>,
    caller: Caller,
    Write { body: file, .. }: Write<File>,
) -> Answer<Layout> {
    let (draft, bytes) = (stored(&server, &caller).await?.0, bytes_of(&file)?);
    let unreadable = |_| unfit(format!("{} is not a layout file, which is TOML saved as UTF-8.", file.name));
    block_in_place(|| {
        let (text, _) = table::text_of(&file.name, &bytes).map_err(unreadable)?;
        intake::read_layout(&file.name, &text, &draft).map(|import| Json(import.layout)).map_err(unfit)
    })
}

/// For a tab whose draft is not the stored one.
pub async fn write(caller: Caller, Write { body: layout, .. }: Write<Layout>) -> Answer<String> {
    caller.owner_only()?;
    survey::well_formed(&layout).map_err(unfit)?;
    Ok(Json(intake::write_layout(&layout)))
}
