//! Tables in and out: previews, run sheets, a planner's results, evidence and exports.

use atelier_api::{
    Content, Evidence, File, Receipt, Results, RoundId, SheetRow, TablePreview, VersionId, command::Enter,
    wording,
};
use atelier_kernel::Refusal;
use atelier_lab::table::{self, sheet};
use atelier_members::{Desk, Notebook, Shelf, Stumble};
use axum::{Json, extract::State, response::Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::{
    Answer,
    artifacts::download,
    goals::{TaskPath, submit},
};
use crate::{
    evidence::{Records, export},
    hosting,
    http::{
        Server, Shared, assets,
        caller::{Caller, Visit},
        extract::{Path, Query, Write},
    },
    hub::Failure,
    intake,
    problem::Refused,
};

const CSV: &str = "text/csv; charset=utf-8";

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Which {
    /// The default is the one that the conclusion comes from.
    round: Option<RoundId>,
    /// One version of an analysis, in place of a round's last.
    analysis: Option<VersionId>,
}

pub(super) fn bytes_of(file: &File) -> Result<Vec<u8>, Refused> {
    BASE64_STANDARD.decode(&file.base64).map_err(|error| {
        Refused::locally(format!("`base64` is not base64: {error}"), "Use the standard alphabet.")
    })
}

fn unreadable(stumble: Stumble) -> Refused {
    Failure::Stuck(stumble.to_string()).into()
}

pub async fn preview(caller: Caller, Write { body: file, .. }: Write<File>) -> Answer<TablePreview> {
    caller.owner_only()?;
    let bytes = bytes_of(&file)?;
    Ok(Json(
        block_in_place(|| table::preview(&file.name, &bytes))
            .map_err(|error| intake::in_file(&file.name, error))?,
    ))
}

pub async fn results(visit: Visit) -> Answer<Results> {
    let rows = visit.goal.read(|goal| goal.view(visit.member).open_work()).await?;
    rows.goal.lab.as_ref().ok_or(Refusal::NotNow("This goal has no lab."))?;
    Ok(Json(
        block_in_place(|| Desk { rows: &rows, shelf: &visit.goal.shelf(), seed: 0 }.results())
            .map_err(unreadable)?,
    ))
}

pub async fn sheet(visit: Visit, Path(TaskPath { task }): Path<TaskPath>) -> Answer<SheetRow> {
    Ok(Json(visit.goal.read(|goal| goal.view(visit.member).sheet_row(task)).await??))
}

pub async fn sheet_file(visit: Visit, Path(TaskPath { task }): Path<TaskPath>) -> Result<Response, Refused> {
    let (row, lab) = visit
        .goal
        .read(|goal| (goal.view(visit.member).sheet_row(task), goal.view(visit.member).goal_row().lab))
        .await?;
    let (row, lab) = (row?, lab.ok_or(Refusal::NotNow("This goal has no lab."))?);
    Ok(download(CSV, &format!("{} run sheet.csv", row.title), sheet::write(&visit.id, &lab, &row)))
}

pub async fn upload(visit: Visit, write: Write<File>) -> Answer<Receipt> {
    let (sheets, lab) = visit
        .goal
        .read(|goal| (goal.view(visit.member).sheets(), goal.view(visit.member).goal_row().lab))
        .await?;
    let lab = lab
        .filter(|lab| lab.bench)
        .ok_or(Refusal::NotNow("This goal's results do not come from the bench."))?;
    let (name, bytes) = (&write.body.name, bytes_of(&write.body)?);
    let read = block_in_place(|| {
        let (text, note) = table::text_of(name, &bytes)?;
        let find = |id| sheets.iter().flat_map(|sheet| &sheet.runs).find(|run| run.id == id);
        Ok((sheet::read(&text, &visit.id, &lab, find)?, note))
    });
    let (entries, note) = read.map_err(|error| intake::in_file(name, error))?;
    let keyed = write.keyed(visit.member);
    let mut receipt = submit(visit, Enter { entries, go_on: false }.into(), keyed, None).await?;
    receipt.effects.extend(note);
    Ok(receipt)
}

pub async fn gather(
    server: &Server,
    visit: &Visit,
    Which { round, analysis }: Which,
) -> Result<Evidence, Refused> {
    let records = visit.goal.read(|goal| Records::of(goal, visit.member, round, analysis)).await??;
    let evidence = block_in_place(|| records.read_bodies(&visit.goal.shelf()).evidence());
    Ok(Evidence { explanation: hosting::explanation_of(server, &evidence).await?, ..evidence })
}

pub async fn evidence(
    State(server): State<Shared>,
    visit: Visit,
    Query(which): Query<Which>,
) -> Answer<Evidence> {
    Ok(Json(gather(&server, &visit, which).await?))
}

pub async fn report(
    State(server): State<Shared>,
    visit: Visit,
    Query(which): Query<Which>,
) -> Result<Response, Refused> {
    let evidence = gather(&server, &visit, which).await?;
    let name = format!("{}.html", wording::excerpt(&evidence.title, 60));
    Ok(download(
        "text/html; charset=utf-8",
        &name,
        wording::inert(&atelier_app::report(evidence, assets::styles())).into_owned(),
    ))
}

pub async fn export(visit: Visit) -> Result<Response, Refused> {
    let state = visit.goal.read(|goal| {
        let view = goal.view(visit.member).historical();
        let rows = view.open_work();
        let findings = rows.goal.lab.is_none().then(|| (view.versions(), view.names()));
        (rows, view.sheets(), findings.unwrap_or_default())
    });
    let (rows, sheets, (versions, names)) = state.await?;
    let csv = block_in_place(|| {
        let (Some(lab), shelf) = (&rows.goal.lab, visit.goal.shelf()) else {
            return Ok(export::findings(&versions, &names));
        };
        let adopted = rows.conclusion.as_ref().and_then(|conclusion| conclusion.findings.last());
        let adopted = adopted.map(|finding| shelf.read(finding.version)).transpose()?;
        let corrections = if let Some(Content::Analysis(analysis)) = adopted.as_deref() {
            &analysis.corrections[..]
        } else {
            &[]
        };
        Ok(export::experiments(lab, &Notebook::open(&shelf, lab.readings)?, corrections, &sheets))
    });
    Ok(download(CSV, &format!("{}.csv", wording::excerpt(&rows.goal.title, 60)), csv.map_err(unreadable)?))
}
