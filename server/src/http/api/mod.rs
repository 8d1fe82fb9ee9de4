//! The public API. One registration gives a route and its OpenAPI entry.

mod artifacts;
pub mod goals;
mod joining;
mod keeping;
pub mod lab;
pub mod layouts;
pub mod models;
mod observing;
pub mod people;
pub mod science;

use std::sync::{Arc, OnceLock};

use aide::{
    axum::{
        ApiRouter,
        routing::{delete_with, get_with, post_with},
    },
    openapi::{OpenApi, SecurityScheme},
    transform::TransformOperation,
};
use atelier_api::command::{self, Verb, VerbVisitor};
use axum::{Json, Router, routing::get};

use super::{Shared, metrics, stream};

type Answer<T> = Result<Json<T>, crate::problem::Refused>;

fn says(summary: &'static str) -> impl FnOnce(TransformOperation) -> TransformOperation {
    move |operation| operation.summary(summary)
}

pub fn routes() -> Router<Shared> {
    let document = Arc::new(OnceLock::new());
    let served = document.clone();
    let router = ApiRouter::new()
        .api_route("/healthz", get_with(async || "ok", says("Says that the server is up.")))
        .api_route("/readyz", get_with(metrics::ready, says("Says whether it can take requests.")))
        .route("/api/openapi.json", get(async move || Json(served.get().cloned())))
        .api_route("/api/goals", get_with(goals::list, says("Lists your goals.")))
        .api_route(
            "/api/goals",
            post_with(goals::create, says("Creates a goal and starts it. For the owner.")),
        )
        .api_route(
            "/api/overview",
            get_with(goals::overview, says("Lists your goals and what waits for you.")),
        )
        .api_route("/api/stream", get_with(stream::overview, says("Streams `overview` events, each whole.")))
        .api_route("/api/goals/{id}", get_with(goals::snapshot, says("Reads a goal's snapshot.")))
        .api_route(
            "/api/goals/{id}/stream",
            get_with(stream::goal, says("Streams `snapshot`, `frame` and `reply` events.")),
        )
        .api_route(
            "/api/goals/{id}/again",
            post_with(goals::again, says("Creates a goal like this one. For the owner.")),
        )
        .api_route("/api/goals/{id}/notes", get_with(goals::notes, says("Pages through the notes.")))
        .api_route(
            "/api/goals/{id}/notes",
            post_with(goals::command::<command::Note>, says(command::Note::SUMMARY)),
        )
        .api_route("/api/goals/{id}/moments", get_with(goals::moments, says("Pages through the timeline.")))
        .api_route(
            "/api/goals/{id}/moments/{moment}",
            get_with(goals::replay, says("Reads the snapshot as it was then.")),
        )
        .api_route("/api/goals/{id}/tasks/{task}", get_with(goals::task, says("Reads any task.")))
        .api_route(
            "/api/tables",
            post_with(science::preview, says("Shows how a table is read, and keeps nothing. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/results",
            get_with(science::results, says("Reads all that a planner needs.")),
        )
        .api_route(
            "/api/goals/{id}/sheets",
            post_with(science::upload, says("Enters a filled-in run sheet. For people.")),
        )
        .api_route("/api/goals/{id}/sheets/{task}", get_with(science::sheet, says("Reads any run sheet.")))
        .api_route(
            "/api/goals/{id}/sheets/{task}/file",
            get_with(science::sheet_file, says("Downloads a run sheet as CSV.")),
        )
        .api_route("/api/goals/{id}/evidence", get_with(science::evidence, says("Reads a round's evidence.")))
        .api_route(
            "/api/goals/{id}/export.csv",
            get_with(science::export, says("Downloads every experiment or finding.")),
        )
        .api_route(
            "/api/goals/{id}/report.html",
            get_with(science::report, says("Downloads the evidence as a self-contained page.")),
        )
        .api_route("/api/goals/{id}/runs/{task}", get_with(lab::run, says("Reads a run's film and tour.")))
        .api_route(
            "/api/goals/{id}/runs/{task}/link",
            get_with(lab::link, says("Gives a link to a run's tour that needs no sign-in. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/rehearsals/{rehearsal}",
            get_with(lab::rehearsal, says("Reads a recent rehearsal's film.")),
        )
        .api_route(
            "/api/goals/{id}/versions/{version}",
            get_with(artifacts::document, says("Reads any version, laid out.")),
        )
        .api_route(
            "/api/goals/{id}/versions/{version}/content",
            get_with(artifacts::content, says("Reads the bytes that a version's digest names.")),
        )
        .api_route(
            "/api/goals/{id}/versions/{version}/file",
            get_with(artifacts::file, says("Downloads an attached file.")),
        )
        .api_route(
            "/api/goals/{id}/invitations",
            post_with(people::invite, says("Invites a person or an agent. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/team",
            get_with(people::roster, says("Reads the members, seats and grants.")),
        )
        .api_route(
            "/api/goals/{id}/team/stream",
            get_with(stream::roster, says("Streams `roster` events, each whole.")),
        )
        .api_route(
            "/api/goals/{id}/inbox",
            get_with(people::inbox, says("Reads, or waits for, what is addressed to you.")),
        )
        .api_route("/api/goals/{id}/terms", get_with(joining::terms, says("Reads the present terms.")))
        .api_route(
            "/api/goals/{id}/offer",
            post_with(joining::offer, says("Shows an invitation's terms. Signed.")),
        )
        .api_route(
            "/api/goals/{id}/requests",
            post_with(joining::knock, says("Asks to join with no invitation. Signed.")),
        )
        .api_route(
            "/api/goals/{id}/join",
            post_with(joining::join, says("Agrees to the terms, and joins. Signed.")),
        )
        .api_route(
            "/api/goals/{id}/renew",
            post_with(joining::renew, says("Gets the next grant of a chain. Signed.")),
        )
        .api_route(
            "/api/goals/{id}/models",
            post_with(models::add, says("Adds a model that the server runs. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/model-runs",
            get_with(models::runs, says("Pages through the models' runs. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/explanations",
            post_with(models::explain, says("Has a model explain a round's evidence. For people.")),
        )
        .api_route(
            "/api/settings",
            get_with(models::settings, says("Reads the endpoint and profiles. For the owner.")),
        )
        .api_route(
            "/api/settings/endpoint",
            post_with(models::set_endpoint, says("Sets the model endpoint. For the owner.")),
        )
        .api_route(
            "/api/settings/endpoint",
            delete_with(models::remove_endpoint, says("Forgets the endpoint and its key. For the owner.")),
        )
        .api_route(
            "/api/settings/endpoint/test",
            post_with(models::test, says("Asks the endpoint one question. For the owner.")),
        )
        .api_route(
            "/api/settings/profiles",
            post_with(models::save_profile, says("Saves a profile, under its own name. For the owner.")),
        )
        .api_route(
            "/api/settings/profiles/{name}",
            delete_with(models::delete_profile, says("Deletes a saved profile. For the owner.")),
        )
        .api_route(
            "/api/layouts",
            post_with(layouts::publish, says("Publishes the draft layout. For the owner.")),
        )
        .api_route(
            "/api/layouts/current",
            get_with(layouts::current, says("Reads the layout that new goals get. For the owner.")),
        )
        .api_route(
            "/api/layouts/draft",
            get_with(layouts::draft, says("Reads the draft and its blockers. For the owner.")),
        )
        .api_route(
            "/api/layouts/draft",
            post_with(layouts::save, says("Saves and checks the draft. For the owner.")),
        )
        .api_route(
            "/api/layouts/comparisons",
            post_with(
                layouts::compare,
                says("Rehearses a plan on the draft and the current layout. For the owner."),
            ),
        )
        .api_route(
            "/api/layouts/file",
            get_with(layouts::export, says("Downloads a layout as TOML. For the owner.")),
        )
        .api_route(
            "/api/layouts/file",
            post_with(layouts::read, says("Reads a layout file, and keeps nothing. For the owner.")),
        )
        .api_route(
            "/api/layouts/text",
            post_with(layouts::write, says("Writes any layout as TOML. For the owner.")),
        )
        .api_route(
            "/api/ingest-tokens",
            post_with(observing::open, says("Makes an ingest token. For the owner.")),
        )
        .api_route(
            "/api/imports",
            post_with(observing::import, says("Imports saved telemetry. For the owner.")),
        )
        .api_route(
            "/api/arrivals",
            get_with(observing::arrivals, says("Says what telemetry has come. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/shares",
            post_with(people::share, says("Makes a read-only link. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/archive",
            get_with(keeping::export, says("Downloads the goal whole. For the owner.")),
        )
        .api_route("/api/archives", post_with(keeping::import, says("Adds an exported goal. For the owner.")))
        .api_route(
            "/api/goals/{id}/deletion",
            get_with(keeping::preview, says("Says what deleting it would do. For the owner.")),
        )
        .api_route(
            "/api/goals/{id}/deletion",
            post_with(keeping::delete, says("Deletes it for good. For the owner.")),
        )
        .api_route(
            "/api/sign-ins",
            get_with(people::sign_ins, says("Lists the signed-in browsers. For the owner.")),
        )
        .api_route(
            "/api/sign-ins/{sign_in}/revoke",
            post_with(people::revoke_sign_in, says("Signs one browser out. For the owner.")),
        )
        .api_route(
            "/api/sign-ins",
            delete_with(people::sign_out_all, says("Signs every browser out. For the owner.")),
        );
    let mut verbs = VerbRoutes(router);
    command::visit_verbs(&mut verbs);

    let mut api = OpenApi::default();
    let token = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: None,
        extensions: Default::default(),
    };
    let router = verbs.0.finish_api_with(&mut api, |api| {
        api.title("Atelier").version(env!("CARGO_PKG_VERSION")).security_scheme("token", token)
    });
    document.get_or_init(|| api);
    router
}

struct VerbRoutes(ApiRouter<Shared>);

impl VerbVisitor for VerbRoutes {
    fn visit<V: Verb>(&mut self) {
        let route = post_with(goals::command::<V>, |operation| operation.id(V::NAME).summary(V::SUMMARY));
        self.0 = std::mem::replace(&mut self.0, ApiRouter::new())
            .api_route(&format!("/api/goals/{{id}}/commands/{}", V::NAME), route);
    }
}
