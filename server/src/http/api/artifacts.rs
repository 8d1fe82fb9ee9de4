//! Reading one version: laid out, as stored, or as the file that was attached.

use atelier_api::{Content, Document, MomentId, VersionId};
use atelier_kernel::{Refusal, View};
use axum::{
    Json,
    http::header,
    response::{IntoResponse, Response},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Answer;
use crate::{
    http::{
        caller::Seat,
        extract::{Path, Query},
        problem::Refused,
    },
    reader::{self, Reader},
};

#[derive(Deserialize, JsonSchema)]
pub struct VersionPath {
    version: VersionId,
}

#[derive(Deserialize, JsonSchema)]
pub struct When {
    /// Gives the version's facts as they stood at this moment.
    at: Option<MomentId>,
}

pub async fn document(
    seat: Seat,
    Path(path): Path<VersionPath>,
    Query(when): Query<When>,
) -> Answer<Document> {
    let facts = |view: View| Ok::<_, Refusal>((view.version_row(path.version)?, view.goal_row().lab));
    let (version, lab) = match when.at {
        Some(moment) => facts(seat.goal.as_it_was(moment).await?.view(seat.member).historical()),
        None => seat.goal.read(|goal| facts(goal.view(seat.member))).await?,
    }?;
    let content = seat.goal.content(version.id).await?;
    let earlier = match &version.revises {
        Some(earlier) => Some(seat.goal.content(earlier.id).await?),
        None => None,
    };
    let reader = Reader { lab: lab.as_ref(), base: &seat.path(), version };
    Ok(Json(tokio::task::block_in_place(|| reader.document(&content, earlier.as_deref()))))
}

pub async fn content(seat: Seat, Path(path): Path<VersionPath>) -> Result<Response, Refused> {
    Ok(([(header::CONTENT_TYPE, "application/json")], seat.goal.bytes(path.version).await?).into_response())
}

pub async fn file(seat: Seat, Path(path): Path<VersionPath>) -> Result<Response, Refused> {
    let Content::File(file) = &*seat.goal.content(path.version).await? else {
        return Err(Refusal::Unknown { what: "file", id: path.version.0 }.into());
    };
    let headers = [
        (
            header::CONTENT_TYPE,
            reader::image_type(&file.name).unwrap_or("application/octet-stream").to_owned(),
        ),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&file.name, NON_ALPHANUMERIC)),
        ),
    ];
    Ok((headers, reader::decode(file)).into_response())
}
