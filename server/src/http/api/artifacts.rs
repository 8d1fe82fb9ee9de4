//! Reading one version: laid out, as stored, or as the file that was attached.

use std::sync::Arc;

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
use crate::problem::Refused;
use crate::{
    http::{
        caller::Visit,
        extract::{Path, Query},
    },
    hub::Failure,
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

impl Visit {
    async fn may_read(&self, version: VersionId) -> Result<(), Failure> {
        Ok(self.goal.read(|goal| goal.view(self.member).may_read(version)).await??)
    }

    async fn readable(&self, version: VersionId) -> Result<Arc<Content>, Failure> {
        self.may_read(version).await?;
        self.goal.content(version).await
    }
}

pub async fn document(
    visit: Visit,
    Path(path): Path<VersionPath>,
    Query(when): Query<When>,
) -> Answer<Document> {
    let facts = |view: View| Ok::<_, Refusal>((view.version_row(path.version)?, view.goal_row().lab));
    let (version, lab) = match when.at {
        Some(moment) => facts(visit.goal.as_it_was(moment, visit.member).await?.view()),
        None => visit.goal.read(|goal| facts(goal.view(visit.member))).await?,
    }?;
    let content = match visit.readable(version.id).await {
        Err(Failure::Refused(Refusal::Restricted)) => {
            return Ok(Json(Document { version, blocks: reader::withheld(), changes: vec![] }));
        }
        content => content?,
    };
    let earlier = match &version.revises {
        Some(earlier) => match visit.readable(earlier.id).await {
            Err(Failure::Refused(Refusal::Restricted)) => None,
            content => Some(content?),
        },
        None => None,
    };
    let reader = Reader { lab: lab.as_ref(), base: &visit.path(), version };
    Ok(Json(tokio::task::block_in_place(|| reader.document(&content, earlier.as_deref()))))
}

pub async fn content(visit: Visit, Path(path): Path<VersionPath>) -> Result<Response, Refused> {
    visit.may_read(path.version).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], visit.goal.bytes(path.version).await?).into_response())
}

pub async fn file(visit: Visit, Path(path): Path<VersionPath>) -> Result<Response, Refused> {
    let Content::File(file) = &*visit.readable(path.version).await? else {
        return Err(Refusal::Unknown { what: "file", id: path.version.0 }.into());
    };
    Ok(download(
        reader::image_type(&file.name).unwrap_or("application/octet-stream"),
        &file.name,
        reader::decode(file),
    ))
}

pub(super) fn download(media_type: &str, name: &str, body: impl IntoResponse) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    ([(header::CONTENT_TYPE, media_type.to_owned()), (header::CONTENT_DISPOSITION, disposition)], body)
        .into_response()
}
