//! Ingest tokens, imports, and what has arrived. All of it is for the owner.

use std::{sync::Arc, time::Duration};

use atelier_api::{
    Arrivals, GoalFile, GoalId, Import, Imported, Ingest, IngestId, NewIngest, Tally, wording,
};
use atelier_kernel::{Input, OWNER, digest, limits, workspace::Identity};
use atelier_telemetry::{Batch, json, scrub};
use axum::{Json, extract::State, http::HeaderMap};
use tokio::task::block_in_place;

use super::{Answer, science::bytes_of};
use crate::{
    http::{Server, Shared, caller::Caller, extract::Write},
    hub::LiveGoal,
    ingest::{members_of, unreadable},
    problem::Refused,
    store::KeyedRequest,
    system,
};

/// How long an import waits for the goal to show it. It is stored by then.
const FOLDING_TIME: Duration = Duration::from_secs(15);

const USUAL_TITLE: &str = "My agents";

/// The one that an earlier token made, while it does nothing but watch.
async fn usual_goal(server: &Server) -> Result<Option<GoalId>, Refused> {
    let mut goals = server.hub.list(&Identity::Owner, 0).await?.goals.into_iter();
    Ok(goals
        .find(|goal| goal.watching && goal.outcome.is_none() && goal.title == USUAL_TITLE)
        .map(|goal| goal.id))
}

async fn goal_or_new(
    server: &Server,
    id: Option<GoalId>,
    title: &str,
    keyed: Option<KeyedRequest>,
) -> Result<Arc<LiveGoal>, Refused> {
    let file = || GoalFile { title: wording::excerpt(title, limits::TITLE_CHARS - 1), ..Default::default() };
    let id = match id {
        Some(id) => id,
        None => server.hub.create(server.found(&file())?, keyed).await?,
    };
    Ok(server.hub.goal(&id).await?)
}

pub async fn open(
    State(server): State<Shared>,
    caller: Caller,
    headers: HeaderMap,
    write: Write<NewIngest>,
) -> Answer<Ingest> {
    caller.owner_only()?;
    let (keyed, seed, NewIngest { goal, name }) = (write.keyed(OWNER), write.seed(), write.body);
    name.as_ref().map(|name| limits::line("name", name, limits::NAME_CHARS)).transpose()?;
    let goal = match goal {
        None => usual_goal(&server).await?,
        named => named,
    };
    let goal = goal_or_new(&server, goal, USUAL_TITLE, keyed.clone()).await?;
    let token = format!("{}.{}", goal.id, server.secret("ingest", &seed, &goal.id));
    // A goal that was made for it has used the request's own key.
    let keyed = keyed.map(|keyed| KeyedRequest { key: digest(seed.as_bytes()), ..keyed });
    let receipt = goal.submit(Input::OpenIngest { token: digest(token.as_bytes()), name }, keyed).await?;
    let (url, pin) = (server.public.origin_of(&headers).unwrap_or_default(), server.public.pin.clone());
    let pin = pin.filter(|_| url.starts_with("https"));
    Ok(Json(Ingest { goal: goal.id.clone(), id: IngestId(receipt.id.unwrap_or_default()), url, pin, token }))
}

pub async fn import(State(server): State<Shared>, caller: Caller, write: Write<Import>) -> Answer<Imported> {
    caller.owner_only()?;
    let (keyed, Import { goal, file, title, mut observations }) = (write.keyed(OWNER), write.body);
    let title = title.or(file.as_ref().map(|file| file.name.clone())).unwrap_or("The file".into());
    let members = block_in_place(|| {
        if let Some(file) = &file {
            observations = json::file(&bytes_of(file)?, system::now_us())
                .map_err(|why| unreadable(&title, why))?
                .observations;
        }
        observations.iter_mut().for_each(|observation| observation.saved = true);
        scrub(&mut observations, system::now_us());
        members_of(&title, &observations)
    })?;
    let goal = goal_or_new(&server, goal, &title, keyed).await?;
    let upto = server
        .inlet
        .take((&server.hub.store, &goal), None, || Ok(Batch { observations, ignored: 0 }))
        .await?;
    let _ = tokio::time::timeout(FOLDING_TIME, goal.until(|goal| goal.observed_through() >= upto)).await;
    let mut sum = Tally::default();
    members.iter().for_each(|member| sum += member.tally);
    let [input_tokens, output_tokens] =
        [sum.input_tokens, sum.output_tokens].map(|tokens| (sum.calls > 0).then_some(tokens));
    Ok(Json(Imported { goal: goal.id.clone(), members, input_tokens, output_tokens }))
}

pub async fn arrivals(State(server): State<Shared>, caller: Caller) -> Answer<Arrivals> {
    caller.owner_only()?;
    let mut arrivals = Arrivals { now: system::now(), ..server.inlet.arrivals().clone() };
    for (id, arrived) in &mut arrivals.goals {
        arrived.adrift = server.hub.goal(id).await.map_or(0, |goal| goal.adrift());
    }
    Ok(Json(arrivals))
}
