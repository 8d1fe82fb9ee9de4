//! Films of runs and rehearsals.

use atelier_api::{Film, GoalId, RehearsalId, TaskId, TourLink};
use axum::{Json, extract::State, http::HeaderMap};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, goals::TaskPath};
use crate::http::{Server, Shared, caller::Visit, extract::Path};

#[derive(Deserialize, JsonSchema)]
pub struct RehearsalPath {
    rehearsal: RehearsalId,
}

pub async fn run(visit: Visit, Path(TaskPath { task }): Path<TaskPath>) -> Answer<Film> {
    Ok(Json(visit.goal.film(task).await?))
}

pub async fn rehearsal(visit: Visit, Path(RehearsalPath { rehearsal }): Path<RehearsalPath>) -> Answer<Film> {
    let play = visit.goal.read(|goal| goal.rehearsal_film(rehearsal)).await??;
    Ok(Json(tokio::task::block_in_place(play)))
}

pub async fn link(
    State(server): State<Shared>,
    visit: Visit,
    headers: HeaderMap,
    Path(TaskPath { task }): Path<TaskPath>,
) -> Answer<TourLink> {
    visit.caller.owner_only()?;
    let id = visit.goal.read(|goal| goal.filming(task).map(|_| goal.id().clone())).await??;
    let path = format!("/goals/{id}/tours/{task}/{}", server.tour_key(&id, task));
    Ok(Json(TourLink { url: server.public.link(&headers, &path) }))
}

impl Server {
    /// It opens one run's tour and nothing else.
    pub fn tour_key(&self, goal: &GoalId, run: TaskId) -> String {
        self.secret("tour", &run.to_string(), goal)
    }
}
