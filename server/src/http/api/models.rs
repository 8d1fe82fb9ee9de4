//! The models that the server runs: their settings, their seats, their runs and their explanations.

use atelier_api::{
    AddModel, EndpointSettings, EndpointTest, Explanation, ModelSettings, Receipt, command::Confirm,
};
use atelier_kernel::{Change, Input, ModelInput, Recruit};
use axum::{Json, extract::State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Answer,
    goals::{Nothing, Page},
    science::{self, Which},
};
use crate::{
    hosting::{self, runs::Record},
    http::{
        Server, Shared,
        caller::{Caller, Visit},
        extract::{Path, Query, Write},
    },
    hub::Failure,
    problem::Refused,
};

const RUNS_IN_A_PAGE: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileFile {
    /// In TOML.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ProfilePath {
    name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct RunPage {
    /// Newest first.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub runs: Vec<Record>,
    /// Pass it as `?after=` for the next page. Null at the end.
    pub next: Option<u32>,
}

/// The edit has not begun until it is awaited.
async fn edited(
    server: &Server,
    caller: Caller,
    edit: impl Future<Output = Result<(), Refused>>,
) -> Answer<ModelSettings> {
    caller.owner_only()?;
    edit.await.map(|()| Json(server.models.shown()))
}

pub async fn settings(State(server): State<Shared>, caller: Caller) -> Answer<ModelSettings> {
    edited(&server, caller, server.models.refresh()).await
}

pub async fn set_endpoint(
    State(server): State<Shared>,
    caller: Caller,
    write: Write<EndpointSettings>,
) -> Answer<ModelSettings> {
    edited(&server, caller, server.models.set_endpoint(Some(write.body))).await
}

pub async fn remove_endpoint(State(server): State<Shared>, caller: Caller) -> Answer<ModelSettings> {
    edited(&server, caller, server.models.set_endpoint(None)).await
}

pub async fn save_profile(
    State(server): State<Shared>,
    caller: Caller,
    write: Write<ProfileFile>,
) -> Answer<ModelSettings> {
    edited(&server, caller, server.models.save_profile(&write.body.text, None)).await
}

pub async fn delete_profile(
    State(server): State<Shared>,
    caller: Caller,
    Path(path): Path<ProfilePath>,
) -> Answer<ModelSettings> {
    edited(&server, caller, server.models.delete_profile(&path.name)).await
}

pub async fn test(State(server): State<Shared>, caller: Caller, _: Write<Nothing>) -> Answer<EndpointTest> {
    caller.owner_only()?;
    Ok(Json(server.models.test().await))
}

pub async fn add(State(server): State<Shared>, visit: Visit, write: Write<AddModel>) -> Answer<Receipt> {
    visit.caller.owner_only()?;
    needs_an_endpoint(&server)?;
    let keyed = write.keyed(visit.member);
    let choices =
        |error| Refused::locally(error, format!("Use one of {}.", server.models.for_seats().join(", ")));
    let profile = server.models.profile(&write.body.profile).map_err(choices)?;
    let (may, judges) = (profile.permissions(), profile.allows("review"));
    let recruit = Recruit {
        by: visit.member,
        name: write.body.name,
        role: profile.role,
        profile: profile.name,
        may,
        judges,
    };
    Ok(Json(visit.goal.submit(Input::Model(ModelInput::Add(recruit)), keyed).await?))
}

fn needs_an_endpoint(server: &Server) -> Result<(), Refused> {
    let unset = || Refused::locally("No model endpoint is set.", "The owner can set one at /settings.");
    server.models.has_endpoint().then_some(()).ok_or_else(unset)
}

/// A proposed goal is created first. Its id is fixed, so confirming again cannot make a second.
pub async fn found_proposed(server: &Server, visit: &Visit, confirm: &Confirm) -> Result<(), Refused> {
    let proposal =
        visit.goal.read(|goal| goal.proposal(confirm.proposal).map(|open| open.change.clone())).await?;
    if let Ok(Change::Create { id, file }) = proposal {
        visit.caller.owner_only()?;
        server.hub.create_as(id, server.found(&file)?, None).await?;
    }
    Ok(())
}

pub async fn runs(State(server): State<Shared>, visit: Visit, Query(page): Query<Page>) -> Answer<RunPage> {
    visit.caller.owner_only()?;
    let mut runs = server.hub.store.model_runs(&visit.id, page.after, RUNS_IN_A_PAGE + 1).await?;
    let next = (runs.len() > RUNS_IN_A_PAGE).then(|| page.after + RUNS_IN_A_PAGE as u32);
    runs.truncate(RUNS_IN_A_PAGE);
    Ok(Json(RunPage { runs, next }))
}

pub async fn explain(
    State(server): State<Shared>,
    visit: Visit,
    Query(which): Query<Which>,
) -> Answer<Explanation> {
    if !visit.goal.read(|goal| goal.is_an_active_person(visit.member)).await? {
        return Err(atelier_kernel::Refusal::NotYours { who: "a person" }.into());
    }
    needs_an_endpoint(&server)?;
    let evidence = science::gather(&server, &visit, which).await?;
    // A task of its own, so that a reader who leaves does not waste the answer.
    let explained = tokio::spawn(async move { hosting::explain(&server, &evidence).await });
    explained.await.map_err(|error| Failure::Stuck(error.to_string()))?.map(Json)
}
