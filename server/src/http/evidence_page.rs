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
    api::{goals::submit, models, science},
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
    version: Option<VersionId>,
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
    page(server, id, which, request, Setbacks::default()).await
}

/// Why a form was not taken.
#[derive(Default)]
struct Setbacks {
    /// With what had been typed into it.
    refused: Option<(String, String)>,
    unexplained: Option<String>,
}

async fn page(
    State(server): State<Shared>,
    Path(id): Path<GoalId>,
    Query(which): Query<science::Which>,
    request: Request,
    Setbacks { refused, unexplained }: Setbacks,
) -> Response {
    let query =
        url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()).into_owned();
    let mut query: std::collections::BTreeMap<String, String> = query.collect();
    signed_in(&server, Some(&id), request, async |caller: Caller| {
        let visit = caller.visit(&server, id.clone()).await?;
        let (evidence, sight) = (
            science::gather(&server, &visit, which).await?,
            visit.goal.read(|goal| goal.sight(visit.member)).await?,
        );
        let (view, node) = (
            query.remove("view").unwrap_or_default(),
            query.remove("node").and_then(|node| node.parse().ok()),
        );
        let has_model = server.models.has_endpoint();
        Ok(Page::Evidence(Box::new(EvidencePage {
            evidence,
            sight,
            view,
            node,
            refused,
            has_model,
            unexplained,
        })))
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
    let request = |body| Request::from_parts(parts.clone(), body);
    let posted = match Form::<Posted>::from_request(request(body), &()).await {
        Ok(Form(posted)) => posted,
        Err(error) => return Refused::locally(error.body_text(), "Reload the page.").into_response(),
    };
    let (explains, typed) = (posted.verb == "explain", posted.text.clone());
    let sent = async {
        let caller = server
            .person(&parts.headers)
            .ok_or_else(|| Refused::locally("You are signed out.", "Sign in again."))?;
        let visit = caller.visit(&server, id.0.clone()).await?;
        match posted.command() {
            Some(command) => submit(visit, command, None, None).await.map(drop),
            None => models::explain(server.clone(), visit, Query(which.0)).await.map(drop),
        }
    };
    let setbacks = match sent.await.map_err(|refused| refused.to_string()) {
        Ok(()) => {
            let (query, section) =
                (parts.uri.query().unwrap_or_default(), if explains { "explanation" } else { "analysis" });
            return Redirect::to(&format!("/goals/{}/evidence?{query}#{section}", id.0)).into_response();
        }
        Err(why) if explains => Setbacks { refused: None, unexplained: Some(why) },
        Err(why) => Setbacks { refused: Some((why, typed)), unexplained: None },
    };
    page(server, id, which, request(Default::default()), setbacks).await
}

impl Posted {
    /// None for the form that asks for an explanation.
    fn command(self) -> Option<Command> {
        let Self { verb, version, node, text } = self;
        let version = version.filter(|_| verb != "explain")?;
        Some(match verb.as_str() {
            "mark-reviewed" => MarkReviewed { version }.into(),
            "ask-again" => AskAgain { version, reason: text }.into(),
            _ => Annotate { version, node, text }.into(),
        })
    }
}
