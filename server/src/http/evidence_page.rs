//! The Evidence page. It has no wasm, so its forms post here.

use atelier_api::{
    Command, GoalId, VersionId,
    command::{Annotate, AskAgain, MarkReviewed},
};
use atelier_app::{EvidencePage, Page};
use axum::{
    Form, Router,
    extract::{FromRequest, Path, Request, State},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use serde::Deserialize;

use super::{
    Shared,
    api::{goals::submit, science},
    caller::Caller,
    extract::Query,
    pages::signed_in,
};
use crate::problem::Refused;

pub fn routes() -> Router<Shared> {
    Router::new().route("/goals/{id}/evidence", get(show).post(remark))
}

#[derive(Deserialize)]
struct Posted {
    verb: String,
    version: VersionId,
    node: Option<String>,
    #[serde(default)]
    text: String,
}

async fn show(
    server: State<Shared>,
    id: Path<GoalId>,
    which: Query<science::Which>,
    request: Request,
) -> Response {
    page(server, id, which, request, None).await
}

/// `refused` is why a form was not taken, and what had been typed into it.
async fn page(
    State(server): State<Shared>,
    Path(id): Path<GoalId>,
    Query(which): Query<science::Which>,
    request: Request,
    refused: Option<(String, String)>,
) -> Response {
    let query =
        url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()).into_owned();
    let mut query: std::collections::BTreeMap<String, String> = query.collect();
    signed_in(&server, Some(&id), request, async |caller: Caller| {
        let evidence = science::gather(&caller.visit(&server, id.clone()).await?, which).await?;
        let (view, node) = (
            query.remove("view").unwrap_or_default(),
            query.remove("node").and_then(|node| node.parse().ok()),
        );
        Ok(Page::Evidence(Box::new(EvidencePage { evidence, view, node, refused })))
    })
    .await
}

async fn remark(
    server: State<Shared>,
    id: Path<GoalId>,
    which: Query<science::Which>,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let (mut typed, request) = (String::new(), |body| Request::from_parts(parts.clone(), body));
    let sent = async {
        let Form(Posted { verb, version, node, text }) = Form::from_request(request(body), &())
            .await
            .map_err(|error| Refused::locally(error.body_text(), "Reload the page."))?;
        typed.clone_from(&text);
        let command: Command = match verb.as_str() {
            "mark-reviewed" => MarkReviewed { version }.into(),
            "ask-again" => AskAgain { version, reason: text }.into(),
            _ => Annotate { version, node, text }.into(),
        };
        let caller = server
            .person(&parts.headers)
            .ok_or_else(|| Refused::locally("You are signed out.", "Sign in again."))?;
        submit(caller.visit(&server, id.0.clone()).await?, command, None, None).await
    };
    match sent.await {
        Ok(_) => Redirect::to(&format!(
            "/goals/{}/evidence?{}#analysis",
            id.0,
            parts.uri.query().unwrap_or_default()
        ))
        .into_response(),
        Err(refused) => {
            page(server, id, which, request(Default::default()), Some((refused.to_string(), typed))).await
        }
    }
}
