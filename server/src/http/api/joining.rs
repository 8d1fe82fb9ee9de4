//! An outside agent's way in. Each request is signed with the key that is joining.

use std::sync::Arc;

use aide::OperationInput;
use atelier_api::{Digest, Granted, Joining, Knock, Offer, PublicKey, Receipt, Renewal};
use atelier_kernel::{Entrant, Input, Refusal, digest, ticket};
use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::request::Parts,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Answer;
use crate::{
    http::{
        Shared,
        caller::{GoalPath, Visit},
        extract::{Path, Write},
        guard::Signed,
    },
    hub::LiveGoal,
    problem::Refused,
    signature::Unsound,
    system,
};

/// Whoever holds the key that signed the request, at the door of the goal in the path.
pub struct Stranger {
    key: PublicKey,
    goal: Arc<LiveGoal>,
}

impl FromRequestParts<Shared> for Stranger {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refused> {
        let key = parts.extensions.get::<Arc<Signed>>().ok_or(Unsound::Unreadable)?.key.clone();
        let Path(GoalPath { id }) = Path::from_request_parts(parts, server).await?;
        Ok(Self { key, goal: server.hub.goal(&id).await? })
    }
}

impl OperationInput for Stranger {
    fn operation_input(context: &mut aide::generate::GenContext, operation: &mut aide::openapi::Operation) {
        Path::<GoalPath>::operation_input(context, operation);
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Presented {
    /// None for a key whose request the owner has admitted.
    invitation: Option<String>,
}

pub async fn offer(stranger: Stranger, write: Write<Presented>) -> Answer<Offer> {
    let offer = stranger.goal.read(|goal| {
        let invite = match &write.body.invitation {
            Some(code) => goal.invitation(&digest(code.as_bytes()), system::now()),
            None => goal.admission(&stranger.key, system::now()),
        };
        Ok::<_, Refusal>(Offer { invite: Some(invite?.clone()), terms: goal.terms() })
    });
    Ok(Json(offer.await??))
}

pub async fn terms(visit: Visit) -> Answer<Offer> {
    Ok(Json(Offer { terms: visit.goal.read(|goal| goal.terms()).await?, invite: None }))
}

pub async fn knock(stranger: Stranger, write: Write<Knock>) -> Answer<Receipt> {
    Ok(Json(stranger.goal.submit(Input::Knock { name: write.body.name, key: stranger.key }, None).await?))
}

pub async fn join(Stranger { key, goal }: Stranger, write: Write<Joining>) -> Answer<Granted> {
    let Joining { invitation, terms, token } = write.body;
    // If the answer was lost, the same key and token are simply told again.
    if goal.door().await?.credential(&token).is_none_or(|known| known.key.as_ref() != Some(&key)) {
        let invitation = invitation.map_or_else(|| ticket(&key), |code| digest(code.as_bytes()));
        goal.submit(
            Input::Join {
                invitation,
                entrant: Entrant::Agent { key: Some(key), token: token.clone(), terms },
            },
            None,
        )
        .await?;
    }
    granted(&goal, &token).await
}

/// It takes a token whose grant has expired, as no other route does.
pub async fn renew(
    State(server): State<Shared>,
    _: Stranger,
    parts: Parts,
    write: Write<Renewal>,
) -> Answer<Granted> {
    let (_, goal, credential) = server.seat_of(&parts).await?;
    goal.submit(Input::Renew { link: credential.grant, token: write.body.token.clone() }, None).await?;
    granted(&goal, &write.body.token).await
}

async fn granted(goal: &LiveGoal, token: &Digest) -> Answer<Granted> {
    Ok(Json(goal.read(|goal| goal.granted(token)).await?.ok_or(Refusal::GrantRevoked)?))
}
