//! A browser's ways in and out: the owner's link, an invitation, a share link and signing out.

use std::collections::BTreeMap;

use atelier_api::{GoalId, MemberId};
use atelier_app::Page;
use atelier_kernel::{
    Entrant, Input, digest,
    workspace::{self, Identity},
};
use axum::{
    Router,
    extract::{Path, Request, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};

use super::{Server, Shared, caller::Caller, pages::render};
use crate::{hub::Failure, problem::Refused, system};

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/goals/{id}/join/{token}", get(invitation).post(join))
        .route("/goals/{id}/shared/{secret}", get(shared))
        .route("/sign-out", post(sign_out))
}

/// A workspace with one goal opens on it, so that a newcomer's first sight is the team at work.
pub async fn sign_in(server: &Server, headers: &HeaderMap) -> Result<Response, Failure> {
    let secret = server.workspace.sign_in(Identity::Owner).await?;
    let to = match server.hub.store.summaries(0, 2).await?.as_slice() {
        [only] => format!("/goals/{}", only.id),
        _ => "/".into(),
    };
    Ok((server.set_cookie(headers, Some(&secret)), Redirect::to(&to)).into_response())
}

async fn sign_out(State(server): State<Shared>, headers: HeaderMap) -> Result<Response, Refused> {
    if let Some(secret) = server.person(&headers).and_then(|caller| caller.sign_in) {
        server.workspace.record(workspace::Event::SignedOut { secret }).await?;
    }
    Ok((server.set_cookie(&headers, None), Redirect::to("/")).into_response())
}

/// The secret moves into a cookie, and out of the address bar.
async fn shared(
    State(server): State<Shared>,
    Path((id, secret)): Path<(GoalId, String)>,
    request: Request,
) -> Response {
    let token = format!("{id}.{secret}");
    match server.link_holder(&token).await {
        Ok(_) => {
            (server.set_share_cookie(request.headers(), &id, &token), Redirect::to(&format!("/goals/{id}")))
                .into_response()
        }
        Err(refused) => render(Err(refused), 0, request).await,
    }
}

/// Opening the link uses nothing up, since chat programs open links to preview them.
async fn invitation(
    State(server): State<Shared>,
    Path((id, token)): Path<(GoalId, String)>,
    request: Request,
) -> Response {
    let caller = server.person(request.headers());
    let page = async {
        may_join(&server, caller.as_ref(), &id).await?;
        let goal = server.hub.goal(&id).await?;
        let page = goal.read(|goal| {
            let invite = goal.invitation(&digest(token.as_bytes()), system::now())?.clone();
            Ok::<_, Refused>(Page::Join { title: goal.charter().title.clone(), invite })
        });
        page.await?
    };
    render(page.await, 0, request).await
}

async fn join(
    State(server): State<Shared>,
    Path((id, token)): Path<(GoalId, String)>,
    request: Request,
) -> Response {
    let caller = server.person(request.headers());
    let joined = async {
        let mut seats = may_join(&server, caller.as_ref(), &id).await?;
        let (goal, invitation) = (server.hub.goal(&id).await?, digest(token.as_bytes()));
        if let Some(member) = goal.read(|goal| goal.returning(&invitation, system::now())).await? {
            server.workspace.record(workspace::Event::Unseated { goal: id.clone(), member }).await?;
        }
        let receipt = goal.submit(Input::Join { invitation, entrant: Entrant::Person }, None).await?;
        seats.extend(receipt.id.map(|member| (id.clone(), MemberId(member))));
        Ok(server.workspace.sign_in(Identity::Guest(seats)).await?)
    };
    match joined.await {
        Ok(secret) => {
            (server.set_cookie(request.headers(), Some(&secret)), Redirect::to(&format!("/goals/{id}")))
                .into_response()
        }
        Err(refused) => render(Err(refused), 0, request).await,
    }
}

/// The goals that the browser already belongs to. One browser is never two members of one goal.
async fn may_join(
    server: &Server,
    caller: Option<&Caller>,
    id: &GoalId,
) -> Result<BTreeMap<GoalId, MemberId>, Refused> {
    let Some(caller) = caller else { return Ok(Default::default()) };
    match (&caller.identity, caller.clone().visit(server, id.clone()).await) {
        (Identity::Guest(seats), Err(_)) => Ok(seats.clone()),
        _ => Err(Refused::new(
            StatusCode::CONFLICT,
            "already-a-member",
            "This browser is already signed in as a member of that goal.",
            "Send the link to the person that it is for, or give it to an agent's `atelier join`.",
        )),
    }
}
