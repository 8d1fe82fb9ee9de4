//! The team: inviting, sharing, the roster, each member's inbox, and signing out.

use std::time::Duration;

use atelier_api::{Inbox, Invitation, Invite, Roster, Share, ShareLink, SignInRow};
use atelier_kernel::{Consumed, Entrant, Input, OWNER, Refusal, digest, terms_digest, workspace};
use axum::{Json, extract::State, http::HeaderMap, response::NoContent};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, goals::Nothing};
use crate::{
    http::{
        Server, Shared,
        caller::{Caller, Visit},
        extract::{Path, Query, Write},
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
    let seed = write.seed();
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
    let mut roster = visit.goal.roster(visit.member).await?;
    for sign_in in server.sign_ins().into_iter().filter(|_| visit.member == OWNER) {
        let seat = sign_in.seats.iter().find(|(goal, _)| *goal == visit.id).map(|(_, member)| *member);
        if let Some(entry) = seat
            .or(sign_in.seats.is_empty().then_some(OWNER))
            .and_then(|member| roster.members.get_mut(member.index()))
        {
            entry.sign_ins.push(sign_in);
        }
    }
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

pub async fn share(
    State(server): State<Shared>,
    visit: Visit,
    headers: HeaderMap,
    write: Write<Share>,
) -> Answer<ShareLink> {
    visit.caller.owner_only()?;
    let (keyed, secret) = (write.keyed(OWNER), server.secret("share", &write.seed(), &visit.id));
    let token = digest(format!("{}.{secret}", visit.id).as_bytes());
    visit.goal.submit(Input::Share { token, share: write.body }, keyed).await?;
    Ok(Json(ShareLink { url: server.public.link(&headers, &format!("/goals/{}/shared/{secret}", visit.id)) }))
}

#[derive(Deserialize, JsonSchema)]
pub struct SignInPath {
    sign_in: String,
}

impl Server {
    /// Newest first.
    fn sign_ins(&self) -> Vec<SignInRow> {
        let mut all: Vec<_> =
            self.workspace.read(|now| now.sign_ins(system::now()).map(|(_, row)| row).collect());
        all.sort_by_key(|row| std::cmp::Reverse(row.began));
        all
    }
}

pub async fn sign_ins(State(server): State<Shared>, caller: Caller) -> Answer<Vec<SignInRow>> {
    caller.owner_only().map(|()| Json(server.sign_ins()))
}

/// Gives those that are left.
pub async fn revoke_sign_in(
    State(server): State<Shared>,
    caller: Caller,
    Path(path): Path<SignInPath>,
    _: Write<Nothing>,
) -> Answer<Vec<SignInRow>> {
    caller.owner_only()?;
    let revoked = |now: &workspace::Workspace| {
        let found = now.sign_ins(system::now()).find(|(_, row)| row.id == path.sign_in);
        let (secret, _) = found.ok_or(Refusal::invalid(
            "No browser is signed in under that id.",
            "`atelier sign-ins` lists them.",
        ))?;
        Ok(Some(workspace::Event::SignedOut { secret: secret.clone() }))
    };
    server.workspace.decide(revoked).await?;
    Ok(Json(server.sign_ins()))
}
