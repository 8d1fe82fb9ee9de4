//! Who is calling, and as which member of which goal.

use std::sync::Arc;

use aide::{OperationInput, generate::GenContext, openapi::Operation};
use atelier_api::{Digest, GoalId, MemberId};
use atelier_kernel::{
    digest,
    workspace::{Identity, SIGN_IN_LIFE_MS},
};
use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, StatusCode, header, request::Parts},
};
use axum_extra::{
    extract::CookieJar,
    headers::{Authorization, HeaderMapExt, authorization::Bearer},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Server, Shared, extract::Path, problem::Refused};
use crate::hub::{Failure, LiveGoal};

#[derive(Clone)]
pub struct Caller {
    pub identity: Identity,
    /// None for the owner's token, which is not a sign-in and cannot be signed out.
    pub sign_in: Option<Digest>,
}

impl Server {
    /// Digests are compared, so that the time taken says nothing about the token.
    pub(super) fn is_owner_token(&self, token: &str) -> bool {
        digest(token.as_bytes()) == digest(self.owner_token.as_bytes())
    }

    /// Browsers share cookies between ports, so each workspace has a name of its own.
    fn cookie_name(&self) -> String {
        format!("atelier_{}", &digest(format!("cookie/{}", self.owner_token).as_bytes()).0[..12])
    }

    /// With no secret, the header removes the cookie.
    pub(super) fn set_cookie(&self, secret: Option<&str>) -> [(header::HeaderName, String); 1] {
        let (value, seconds) = secret.map_or(("", 0), |secret| (secret, SIGN_IN_LIFE_MS / 1_000));
        [(
            header::SET_COOKIE,
            format!("{}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax", self.cookie_name()),
        )]
    }

    pub(super) fn caller(&self, headers: &HeaderMap) -> Option<Caller> {
        if headers.contains_key(header::AUTHORIZATION) {
            let bearer: Authorization<Bearer> = headers.typed_get()?;
            return self
                .is_owner_token(bearer.token())
                .then_some(Caller { identity: Identity::Owner, sign_in: None });
        }
        let secret = digest(CookieJar::from_headers(headers).get(&self.cookie_name())?.value().as_bytes());
        Some(Caller { identity: self.sign_ins.identify(&secret)?, sign_in: Some(secret) })
    }
}

impl Caller {
    pub fn owner_only(&self) -> Result<(), Refused> {
        match self.identity {
            Identity::Owner => Ok(()),
            Identity::Guest(_) => Err(atelier_kernel::Refusal::NotYours { who: "the owner" }.into()),
        }
    }

    /// To a non-member, a goal does not exist.
    pub async fn seat(self, server: &Server, id: GoalId) -> Result<Seat, Failure> {
        let member = self.identity.member_of(&id).ok_or(Failure::NoSuchGoal)?;
        Ok(Seat { goal: server.hub.goal(&id).await?, id, member, caller: self })
    }
}

impl FromRequestParts<Shared> for Caller {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refused> {
        server.caller(&parts.headers).ok_or_else(|| {
            let remedy = "Send `Authorization: Bearer TOKEN`, with the token in the data folder's `owner-token`. \
                In a browser, open the link that `atelier link` prints.";
            Refused::new(StatusCode::UNAUTHORIZED, "signed-out", "You are not signed in.", remedy)
        })
    }
}

impl OperationInput for Caller {
    fn operation_input(_: &mut GenContext, operation: &mut Operation) {
        operation.security.push([("token".into(), vec![])].into_iter().collect());
    }
}

/// The caller as a member of the goal in the path.
pub struct Seat {
    pub caller: Caller,
    pub id: GoalId,
    pub member: MemberId,
    pub goal: Arc<LiveGoal>,
}

impl Seat {
    pub fn path(&self) -> String {
        format!("/api/goals/{}", self.id)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GoalPath {
    pub id: GoalId,
}

impl FromRequestParts<Shared> for Seat {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refused> {
        let caller = Caller::from_request_parts(parts, server).await?;
        let Path(GoalPath { id }) = Path::from_request_parts(parts, server).await?;
        Ok(caller.seat(server, id).await?)
    }
}

impl OperationInput for Seat {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Caller::operation_input(context, operation);
        Path::<GoalPath>::operation_input(context, operation);
    }
}
