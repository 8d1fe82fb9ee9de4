//! Letting people in, and signing them out.

use atelier_api::{Invitation, Invite};
use atelier_kernel::{Input, digest, workspace};
use axum::{Json, extract::State, http::HeaderMap, response::NoContent};

use super::Answer;
use crate::{
    http::{
        Shared,
        caller::{Caller, Seat},
        extract::Write,
        guard::own_origin,
        problem::Refused,
    },
    system,
};

pub async fn invite(
    State(server): State<Shared>,
    seat: Seat,
    headers: HeaderMap,
    write: Write<Invite>,
) -> Answer<Invitation> {
    let keyed = write.keyed(seat.member);
    // The token is not stored, so a retry must be able to work it out again.
    let seed = keyed.as_ref().map_or_else(system::secret, |keyed| keyed.key.0.clone());
    let token = &digest(format!("{seed}/{}/{}", seat.id, server.owner_token).as_bytes()).0[..40];
    seat.goal
        .submit(Input::Invite { by: seat.member, token: digest(token.as_bytes()), invite: write.body }, keyed)
        .await?;
    Ok(Json(Invitation { url: format!("{}/goals/{}/join/{token}", own_origin(&headers), seat.id) }))
}

pub async fn sign_out_all(State(server): State<Shared>, caller: Caller) -> Result<NoContent, Refused> {
    caller.owner_only()?;
    server.sign_ins.record(workspace::Event::AllSignedOut).await?;
    Ok(NoContent)
}
