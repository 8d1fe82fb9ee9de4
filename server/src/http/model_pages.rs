//! The settings page and the models' runs. They have no wasm, so their forms post here.

use atelier_api::{EndpointSettings, GoalId};
use atelier_app::{Page, RunsPage, SettingsForm, SettingsPage};
use axum::{
    Form, Router,
    extract::{FromRequest, Path, Request, State},
    response::Response,
    routing::get,
};

use super::{
    Server, Shared,
    api::{goals, models},
    caller::Caller,
    extract::Query,
    pages::signed_in,
};
use crate::{problem::Refused, system};

pub fn routes() -> Router<Shared> {
    Router::new().route("/settings", get(show).post(change)).route("/goals/{id}/model-runs", get(runs))
}

async fn show(State(server): State<Shared>, request: Request) -> Response {
    signed_in(&server, None, request, async |caller: Caller| {
        caller.owner_only()?;
        Ok(Page::Settings(SettingsPage { settings: server.models.shown(), posted: None }.into()))
    })
    .await
}

async fn change(State(server): State<Shared>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let posted = Request::from_parts(parts.clone(), body);
    signed_in(&server, None, Request::from_parts(parts, Default::default()), async |caller: Caller| {
        caller.owner_only()?;
        let Form(form) = Form::<SettingsForm>::from_request(posted, &())
            .await
            .map_err(|error| Refused::locally(error.body_text(), "Reload the page."))?;
        let outcome = act(&server, &form).await;
        // The key is never sent back, even to the form that it came from.
        let posted = Some((SettingsForm { key: String::new(), ..form }, outcome));
        Ok(Page::Settings(SettingsPage { settings: server.models.shown(), posted }.into()))
    })
    .await
}

/// Says what was done, or else what went wrong.
async fn act(server: &Server, form: &SettingsForm) -> Result<String, String> {
    let said = |done: Result<(), Refused>, words: &str| {
        done.map(|()| words.to_owned()).map_err(|refused| refused.to_string())
    };
    match form.verb.as_str() {
        "remove" => said(server.models.set_endpoint(None).await, "The endpoint and its key are forgotten."),
        "save-profile" => said(
            server.models.save_profile(&form.text, Some(&form.profile)).await,
            "Saved. Each model's next run uses it.",
        ),
        "delete-profile" => said(server.models.delete_profile(&form.profile).await, "Deleted."),
        _ => {
            said(server.models.set_endpoint(Some(endpoint(form)?)).await, "")?;
            let test = server.models.test().await;
            if test.answered {
                Ok(format!("Saved. {}", test.report))
            } else {
                Err(format!("Saved, but the test failed. {}", test.report))
            }
        }
    }
}

fn endpoint(form: &SettingsForm) -> Result<EndpointSettings, String> {
    fn number<T: std::str::FromStr>(text: &str) -> Result<Option<T>, String> {
        let given = Some(text.trim()).filter(|text| !text.is_empty());
        given
            .map(|text| {
                text.parse().map_err(|_| format!("“{text}” is not a number that will do. Nothing was saved."))
            })
            .transpose()
    }
    let prices = match (number(&form.price_in)?, number(&form.price_out)?) {
        (Some(input), Some(output)) => Some([input, output]),
        (None, None) => None,
        _ => return Err("Give both prices, or neither. Nothing was saved.".into()),
    };
    Ok(EndpointSettings {
        url: form.url.clone(),
        model: form.model.clone(),
        key: Some(form.key.clone()).filter(|key| !key.trim().is_empty()),
        timeout_seconds: number(&form.timeout)?,
        prices,
    })
}

async fn runs(
    State(server): State<Shared>,
    Path(id): Path<GoalId>,
    page: Query<goals::Page>,
    request: Request,
) -> Response {
    signed_in(&server, Some(&id), request, async |caller: Caller| {
        let visit = caller.visit(&server, id.clone()).await?;
        let (title, names) =
            visit.goal.read(|goal| (goal.charter().title.clone(), goal.view(visit.member).names())).await?;
        let models::RunPage { runs, next } = models::runs(State(server.clone()), visit, page).await?.0;
        let runs = runs.iter().map(|run| run.report(&names)).collect();
        Ok(Page::Runs(RunsPage { goal: id.clone(), title, runs, next, now: system::now() }.into()))
    })
    .await
}
