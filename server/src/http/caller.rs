//! Who is calling, and as which member of which goal.

use std::sync::Arc;

use aide::{OperationInput, generate::GenContext, openapi::Operation};
use atelier_api::{Digest, GoalId, MemberId, Sight};
use atelier_kernel::{
    Credential, OWNER, Refusal, digest,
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

use super::{Server, Shared, extract::Path, guard::Signed};
use crate::{
    hub::{Failure, LiveGoal},
    problem::Refused,
    system,
};

#[derive(Clone)]
pub struct Caller {
    pub identity: Identity,
    /// For a browser.
    pub sign_in: Option<Digest>,
    /// For an outside agent.
    pub credential: Option<Credential>,
}

/// A model that the server runs. It rides in a request's extensions, which nothing on the network can set.
#[derive(Clone)]
pub struct Insider {
    pub goal: GoalId,
    pub member: MemberId,
}

pub fn bearer(headers: &HeaderMap) -> Option<String> {
    headers.typed_get::<Authorization<Bearer>>().map(|bearer| bearer.token().to_owned())
}

pub fn signed_out() -> Refused {
    let remedy = "Send `Authorization: Bearer TOKEN`: the data folder's `owner-token`, or a member's own. \
        In a browser, open the link that `atelier link` prints.";
    Refused::new(StatusCode::UNAUTHORIZED, "signed-out", "You are not signed in.", remedy)
}

type Cookie = [(header::HeaderName, String); 1];

fn share_cookie_name(goal: &GoalId) -> String {
    format!("atelier_share_{goal}")
}

impl Server {
    /// Digests are compared, so that the time taken says nothing about the token.
    pub(super) fn is_owner_token(&self, token: &str) -> bool {
        let token = digest(token.as_bytes());
        let is_anothers =
            || self.hub.post.sharing.is_some() && self.workspace.read(|now| now.knows_owner_token(&token));
        token == digest(self.owner_token.as_bytes()) || is_anothers()
    }

    /// Browsers share cookies between ports, so each workspace has a name of its own.
    fn cookie_name(&self) -> String {
        format!("atelier_{}", &self.secret("cookie", "", &GoalId(String::new()))[..12])
    }

    /// With no secret, the header removes the cookie.
    pub(super) fn set_cookie(&self, request: &HeaderMap, secret: Option<&str>) -> Cookie {
        self.cookie(request, &self.cookie_name(), secret)
    }

    /// Each goal has a cookie of its own, so a link changes nobody's sign-in.
    pub(super) fn set_share_cookie(&self, request: &HeaderMap, goal: &GoalId, token: &str) -> Cookie {
        self.cookie(request, &share_cookie_name(goal), Some(token))
    }

    fn cookie(&self, request: &HeaderMap, name: &str, secret: Option<&str>) -> Cookie {
        let (value, seconds) = secret.map_or(("", 0), |secret| (secret, SIGN_IN_LIFE_MS / 1_000));
        let is_secure = self.public.origin_of(request).is_some_and(|origin| origin.starts_with("https"));
        let secure = if is_secure { "; Secure" } else { "" };
        [(
            header::SET_COOKIE,
            format!("{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}"),
        )]
    }

    /// Whoever a browser is in one goal: its sign-in if that is a member's, and otherwise its share link.
    pub(super) async fn reader(
        &self,
        headers: &HeaderMap,
        goal: Option<&GoalId>,
    ) -> Result<Option<Caller>, Refused> {
        let person = self.person(headers);
        let is_a_stranger =
            |goal: &&GoalId| person.as_ref().is_none_or(|person| person.identity.member_of(goal).is_none());
        let goal = goal.filter(|_| !headers.contains_key(header::AUTHORIZATION)).filter(is_a_stranger);
        let token = goal.and_then(|goal| {
            Some(CookieJar::from_headers(headers).get(&share_cookie_name(goal))?.value().to_owned())
        });
        match token {
            Some(token) => self.link_holder(&token).await.map(Some),
            None => Ok(person),
        }
    }

    pub(super) async fn link_holder(&self, token: &str) -> Result<Caller, Refused> {
        let holder = async {
            let (id, goal, credential) = self.seat(token, None).await?;
            goal.door().await?.admits(credential.member, Some(credential.grant), system::now())?;
            goal.hear(credential.seat);
            let is_a_link = goal.read(|goal| goal.sight(credential.member)).await? == Sight::Link;
            is_a_link.then(|| Caller::seated(id, credential)).ok_or_else(signed_out)
        };
        holder.await.map_err(|refused| match refused.is_passing() {
            true => refused,
            false => Refused::new(
                StatusCode::FORBIDDEN,
                "link-void",
                "This link has ended, or never existed.",
                "Ask the goal's owner for a new one.",
            ),
        })
    }

    /// The owner by token, or anyone by a browser's cookie.
    pub(super) fn person(&self, headers: &HeaderMap) -> Option<Caller> {
        if headers.contains_key(header::AUTHORIZATION) {
            let owner = Caller { identity: Identity::Owner, sign_in: None, credential: None };
            return self.is_owner_token(&bearer(headers)?).then_some(owner);
        }
        let secret = digest(CookieJar::from_headers(headers).get(&self.cookie_name())?.value().as_bytes());
        Some(Caller { identity: self.workspace.identify(&secret)?, sign_in: Some(secret), credential: None })
    }

    /// The seat behind a member's token, which starts with its goal's id. Its grant may have ended.
    pub(super) async fn seat_of(
        &self,
        parts: &Parts,
    ) -> Result<(GoalId, Arc<LiveGoal>, Credential), Refused> {
        self.seat(&bearer(&parts.headers).ok_or_else(signed_out)?, parts.extensions.get()).await
    }

    async fn seat(
        &self,
        token: &str,
        signed: Option<&Arc<Signed>>,
    ) -> Result<(GoalId, Arc<LiveGoal>, Credential), Refused> {
        let id = GoalId(token.split_once('.').ok_or_else(signed_out)?.0.into());
        let goal = match self.hub.goal(&id).await {
            Err(Failure::NoSuchGoal) => return Err(signed_out()),
            found => found?,
        };
        let credential = goal.door().await?.credential(&digest(token.as_bytes())).ok_or_else(signed_out)?;
        if credential.key.is_some() && credential.key.as_ref() != signed.map(|signed| &signed.key) {
            let detail = "This token works only in a request signed with its own key.";
            return Err(Refused::new(
                StatusCode::UNAUTHORIZED,
                "unsigned",
                detail,
                "Use the `atelier` CLI, or `atelier mcp`.",
            ));
        }
        Ok((id, goal, credential))
    }
}

impl Caller {
    fn seated(goal: GoalId, credential: Credential) -> Self {
        Self {
            identity: Identity::Guest([(goal, credential.member)].into()),
            sign_in: None,
            credential: Some(credential),
        }
    }

    pub fn owner_only(&self) -> Result<(), Refused> {
        match self.identity {
            Identity::Owner => Ok(()),
            Identity::Guest(_) => Err(Refusal::NotYours { who: "the owner" }.into()),
        }
    }

    /// To a non-member, a goal does not exist.
    pub async fn visit(self, server: &Server, id: GoalId) -> Result<Visit, Refused> {
        let member = self.identity.member_of(&id).ok_or(Failure::NoSuchGoal)?;
        if self.identity != Identity::Owner {
            server.room.request(&id, member)?;
        }
        let goal = server.hub.goal(&id).await?;
        goal.door().await?.admits(member, None, system::now())?;
        Ok(Visit { goal, id, member, caller: self })
    }

    /// Completes when the sign-in or the grant ends, with the reason.
    pub async fn shut_out(&self, server: &Server, here: Option<&GoalId>) -> Refused {
        let seat = match &self.identity {
            Identity::Guest(seats) if self.credential.is_some() => seats.iter().next(),
            Identity::Guest(seats) => here.and_then(|id| seats.get_key_value(id)),
            Identity::Owner => here.map(|id| (id, &OWNER)),
        };
        let at_the_door = async {
            let (id, &member) = seat?;
            Some(server.hub.goal_in_use(id).await.ok()?.shuts_out(member, self.credential.as_ref()).await)
        };
        let signed_in = futures::future::OptionFuture::from(
            self.sign_in.as_ref().map(|secret| server.workspace.revoked(secret)),
        );
        tokio::select! {
            Some(refusal) = at_the_door => refusal.into(),
            Some(()) = signed_in => signed_out(),
            else => std::future::pending().await,
        }
    }
}

impl FromRequestParts<Shared> for Caller {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refused> {
        if let Some(Some(Insider { goal, member })) = parts.extensions.get::<Option<Insider>>().cloned() {
            return Ok(Self {
                identity: Identity::Guest([(goal, member)].into()),
                sign_in: None,
                credential: None,
            });
        }
        let here = parts
            .uri
            .path()
            .strip_prefix("/api/goals/")
            .and_then(|rest| rest.split('/').next())
            .map(|id| GoalId(id.into()));
        if let Some(reader) = server.reader(&parts.headers, here.as_ref()).await? {
            return Ok(reader);
        }
        let (id, goal, credential) = server.seat_of(parts).await?;
        goal.door().await?.admits(credential.member, Some(credential.grant), system::now())?;
        goal.hear(credential.seat);
        Ok(Self::seated(id, credential))
    }
}

impl OperationInput for Caller {
    fn operation_input(_: &mut GenContext, operation: &mut Operation) {
        operation.security.push([("token".into(), vec![])].into_iter().collect());
    }
}

/// The caller as a member of the goal in the path.
pub struct Visit {
    pub caller: Caller,
    pub id: GoalId,
    pub member: MemberId,
    pub goal: Arc<LiveGoal>,
}

impl Visit {
    pub fn path(&self) -> String {
        format!("/api/goals/{}", self.id)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GoalPath {
    pub id: GoalId,
}

impl FromRequestParts<Shared> for Visit {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refused> {
        let caller = Caller::from_request_parts(parts, server).await?;
        let Path(GoalPath { id }) = Path::from_request_parts(parts, server).await?;
        caller.visit(server, id).await
    }
}

impl OperationInput for Visit {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Caller::operation_input(context, operation);
        Path::<GoalPath>::operation_input(context, operation);
    }
}
