//! The team: inviting, the roster, each member's inbox, and signing out.

use std::time::Duration;

use atelier_api::{Inbox, Invitation, Invite, Roster};
use atelier_kernel::{Consumed, Entrant, Input, OWNER, digest, terms_digest, workspace};
use axum::{Json, extract::State, http::HeaderMap, response::NoContent};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Answer;
use crate::{
    http::{
        Server, Shared,
        caller::{Caller, Visit},
        extract::{Query, Write},
    },
    problem::Refused,
    system,
};

pub const LONGEST_WAIT_S: u64 = 600;

#[derive(Deserialize, JsonSchema)]
pub struct Waiting {
    /// The `cursor` of the last inbox that you have consumed. The default is what you have marked read.
    after: Option<String>,
    /// Seconds to wait for news, up to 600.
    #[serde(default)]
    wait: u64,
    /// Does not count notes to the whole team as news.
    #[serde(default)]
    direct: bool,
}

pub async fn invite(
    State(server): State<Shared>,
    visit: Visit,
    headers: HeaderMap,
    write: Write<Invite>,
) -> Answer<Invitation> {
    let keyed = write.keyed(visit.member);
    let seed = keyed.as_ref().map_or_else(system::secret, |keyed| keyed.key.0.clone());
    let secret = |purpose| server.secret(purpose, &seed, &visit.id);
    let (code, bearer_only) = (secret("invitation"), write.body.bearer_only);
    let invitation = digest(code.as_bytes());
    visit
        .goal
        .submit(Input::Invite { by: visit.member, token: invitation.clone(), invite: write.body }, keyed)
        .await?;
    if !bearer_only {
        return Ok(Json(Invitation {
            url: server.public.link(&headers, &format!("/goals/{}/join/{code}", visit.id)),
            token: None,
        }));
    }
    // A client that cannot sign cannot join by itself either, so the owner agrees for it.
    let token = format!("{}.{}", visit.id, secret("token"));
    let (hash, terms) =
        (digest(token.as_bytes()), visit.goal.read(|goal| terms_digest(&goal.terms())).await?);
    if visit.goal.door().await?.credential(&hash).is_none() {
        visit
            .goal
            .submit(
                Input::Join { invitation, entrant: Entrant::Agent { key: None, token: hash, terms } },
                None,
            )
            .await?;
    }
    Ok(Json(Invitation { url: server.public.link(&headers, "/mcp"), token: Some(token) }))
}

pub async fn roster(State(server): State<Shared>, visit: Visit, headers: HeaderMap) -> Answer<Roster> {
    Ok(Json(roster_for(&server, &visit, &headers).await?))
}

pub async fn roster_for(server: &Server, visit: &Visit, headers: &HeaderMap) -> Result<Roster, Refused> {
    let request_url =
        (visit.member == OWNER).then(|| server.public.link(headers, &format!("/goals/{}", visit.id)));
    let roster = visit.goal.roster(visit.member).await?;
    let profiles = if roster.invites { server.models.for_seats() } else { vec![] };
    Ok(Roster { request_url, profiles, ..roster })
}

pub async fn inbox(
    State(server): State<Shared>,
    visit: Visit,
    Query(waiting): Query<Waiting>,
) -> Answer<Inbox> {
    let unreadable = || {
        Refused::locally(
            "`after` is not an inbox's cursor.",
            "Pass the `cursor` of your last inbox, or none.",
        )
    };
    let after = waiting.after.map(|cursor| Consumed::parse(&cursor).ok_or_else(unreadable)).transpose()?;
    let patience = async {
        let bound = Duration::from_secs(waiting.wait.min(LONGEST_WAIT_S));
        let _ = tokio::time::timeout(bound, server.stopping.cancelled()).await;
    };
    let grant = visit.caller.credential.as_ref().map(|credential| credential.grant);
    tokio::select! {
        biased;
        refused = visit.caller.shut_out(&server, Some(&visit.id)) => Err(refused),
        inbox = visit.goal.wait(visit.member, grant, after, waiting.direct, (waiting.wait > 0).then_some(patience)) => Ok(Json(inbox?)),
    }
}

pub async fn sign_out_all(State(server): State<Shared>, caller: Caller) -> Result<NoContent, Refused> {
    caller.owner_only()?;
    server.workspace.record(workspace::Event::AllSignedOut).await?;
    Ok(NoContent)
}
