//! Pages, rendered on the server from the same rows that the API gives.

use std::sync::Arc;

use atelier_api::{GoalId, Heartbeat, TaskId};
use atelier_app::{Address, Boot, Page, Shell, Tab};
use atelier_kernel::{Refusal, digest, workspace::Identity};
use axum::{
    Router,
    extract::{Path, Request, State},
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use leptos::prelude::*;

use super::{
    Server, Shared,
    api::{layouts, people::roster_for},
    assets,
    caller::Caller,
};
use crate::{problem::Refused, system};

pub fn routes() -> Router<Shared> {
    // It fails only if it has been done already.
    let _ = any_spawner::Executor::init_tokio();
    Router::new()
        .route("/", get(home))
        .route("/layouts", get(layout_editor))
        .route("/goals/new", get(new_goal))
        .route("/goals/{id}", get(async |server, id, request| goal(server, id, Tab::Studio, request).await))
        .route("/goals/{id}/lab", get(async |server, id, request| goal(server, id, Tab::Lab, request).await))
        .route(
            "/goals/{id}/bench",
            get(async |server, id, request| goal(server, id, Tab::Bench, request).await),
        )
        .route(
            "/goals/{id}/chat",
            get(async |server, id, request| goal(server, id, Tab::Chat, request).await),
        )
        .route("/goals/{id}/tours/{run}/{key}", get(tour))
        .route("/goals/{id}/team", get(team))
}

async fn home(State(server): State<Shared>, request: Request) -> Response {
    let query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    if let Some((_, token)) = query.into_owned().find(|(key, _)| key == "token") {
        if !server.is_owner_token(&token) {
            return render(Ok(Page::SignedOut { wrong_link: true }), 0, request).await;
        }
        return super::entry::sign_in(&server, request.headers())
            .await
            .map_err(Refused::from)
            .into_response();
    }
    signed_in(&server, None, request, async |caller: Caller| {
        let yours = caller.identity == Identity::Owner;
        Ok(Page::Home { overview: server.hub.overview(&caller.identity).await?, yours })
    })
    .await
}

async fn new_goal(State(server): State<Shared>, request: Request) -> Response {
    signed_in(&server, None, request, async |caller: Caller| caller.owner_only().map(|()| Page::NewGoal))
        .await
}

async fn layout_editor(State(server): State<Shared>, request: Request) -> Response {
    signed_in(&server, None, request, async |caller: Caller| {
        Ok(Page::Layouts { draft: layouts::draft(State(server.clone()), caller).await?.0 })
    })
    .await
}

async fn goal(State(server): State<Shared>, Path(id): Path<GoalId>, tab: Tab, request: Request) -> Response {
    let address = Address::parse(request.uri().query().filter(|_| tab != Tab::Chat).unwrap_or_default());
    signed_in(&server, Some(&id), request, async |caller: Caller| {
        let visit = caller.visit(&server, id.clone()).await?;
        let snapshot = Box::new(visit.goal.read(|goal| goal.view(visit.member).snapshot()).await?);
        if tab == Tab::Chat {
            visit.goal.read(|goal| goal.view(visit.member).may_listen()).await??;
        }
        let past = match address.at {
            Some(moment) => {
                Some(Box::new(visit.goal.as_it_was(moment, visit.member).await?.view().snapshot()))
            }
            None => None,
        };
        if matches!(tab, Tab::Lab | Tab::Bench)
            && Tab::of_lab(snapshot.goal.lab.as_ref().map(|lab| lab.bench)) != Some(tab)
        {
            return Err(Refused::new(
                StatusCode::NOT_FOUND,
                "no-such-page",
                if tab == Tab::Lab {
                    "This goal has no lab that is simulated."
                } else {
                    "This goal is not worked at the bench."
                },
                "Open its studio.",
            ));
        }
        Ok(Page::Goal { snapshot, past, address, tab, has_model: server.models.has_endpoint() })
    })
    .await
}

/// The key is the only authority, so that another site can embed it.
async fn tour(
    State(server): State<Shared>,
    Path((id, run, key)): Path<(GoalId, TaskId, String)>,
    request: Request,
) -> Response {
    if digest(key.as_bytes()) != digest(server.tour_key(&id, run).as_bytes()) {
        return not_found(request).await;
    }
    let page = async {
        let goal = server.hub.goal(&id).await?;
        let layout = goal.read(|goal| goal.floor().map(|floor| floor.layout.clone())).await?;
        Ok(Page::Tour {
            film: goal.film(run).await?,
            layout: layout.ok_or(Refusal::NotNow("This goal has no lab."))?,
        })
    };
    render(page.await, 0, request).await
}

async fn team(State(server): State<Shared>, Path(id): Path<GoalId>, request: Request) -> Response {
    let headers = request.headers().clone();
    // A goal is deleted from this page, which then reloads.
    let is_owner = server.person(&headers).is_some_and(|caller| caller.identity == Identity::Owner);
    if is_owner && matches!(server.hub.store.deletion(&id).await, Ok(Some(_))) {
        return Redirect::to("/").into_response();
    }
    signed_in(&server, None, request, async |caller: Caller| {
        let visit = caller.visit(&server, id.clone()).await?;
        Ok(Page::Team { roster: roster_for(&server, &visit, &headers).await? })
    })
    .await
}

pub async fn not_found(request: Request) -> Response {
    if request.uri().path().starts_with("/api/") || request.method() != "GET" {
        return Refused::new(
            StatusCode::NOT_FOUND,
            "no-such-route",
            "There is no such route.",
            "See /api/openapi.json.",
        )
        .into_response();
    }
    let refused =
        Refused::new(StatusCode::NOT_FOUND, "no-such-page", "There is no such page.", "Check the address.");
    render(Err(refused), 0, request).await
}

pub async fn signed_in<F>(
    server: &Server,
    here: Option<&GoalId>,
    request: Request,
    page: impl FnOnce(Caller) -> F,
) -> Response
where
    F: Future<Output = Result<Page, Refused>>,
{
    let caller = match server.reader(request.headers(), here).await {
        Ok(Some(caller)) => caller,
        nobody => return render(nobody.map(|_| Page::SignedOut { wrong_link: false }), 0, request).await,
    };
    let needs_elsewhere = server.hub.needs_elsewhere(&caller.identity, here, false).await.unwrap_or_default();
    render(page(caller).await, needs_elsewhere, request).await
}

pub async fn render(page: Result<Page, Refused>, needs_elsewhere: u32, request: Request) -> Response {
    let (status, page) = match page {
        Ok(page @ Page::SignedOut { .. }) => (StatusCode::UNAUTHORIZED, page),
        Ok(page) => (StatusCode::OK, page),
        Err(refused) => {
            (refused.status(), Page::Refused { detail: refused.0.detail, remedy: refused.0.remedy })
        }
    };
    let embedders = if matches!(page, Page::Tour { .. }) { "*" } else { "'none'" };
    let boot = Arc::new(Boot { page, heartbeat: Heartbeat { now: system::now(), needs_elsewhere } });
    let shell = move || {
        let nonce = use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default();
        let policy = format!(
            "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; \
             style-src-attr 'unsafe-inline'; img-src 'self'; connect-src 'self'; form-action 'self'; \
             base-uri 'none'; frame-ancestors {embedders}"
        );
        if let (Some(options), Ok(policy)) =
            (use_context::<leptos_axum::ResponseOptions>(), HeaderValue::try_from(policy))
        {
            options.insert_header(header::CONTENT_SECURITY_POLICY, policy);
        }
        view! { <Shell boot=boot.clone() assets=assets::FOLDER /> }
    };
    (status, leptos_axum::render_app_async(shell)(request).await).into_response()
}
