//! Open on phone: a QR code that signs one browser in as the owner, once.

use atelier_app::{Page, Pairing};
use atelier_kernel::{
    Refusal, digest,
    workspace::{Event, Identity, Workspace},
};
use axum::{
    Router,
    extract::{Path, Request, State},
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use qrcode::{QrCode, render::svg};

use super::{
    Shared,
    caller::Caller,
    pages::{render, signed_in},
};
use crate::{problem::Refused, system};

pub fn routes() -> Router<Shared> {
    Router::new().route("/phone", get(offer)).route("/phone/{code}", get(confirm).post(redeem))
}

async fn offer(State(server): State<Shared>, request: Request) -> Response {
    signed_in(&server, None, request, async |caller: Caller| {
        caller.owner_only()?;
        let code = system::secret();
        if !server.public.origins.is_empty() {
            server.workspace.record(Event::CodeMade { code: digest(code.as_bytes()) }).await?;
        }
        let pairing = server.public.origins.first().and_then(|origin| {
            let url = format!("{origin}/phone/{code}");
            let picture = QrCode::new(&url).ok()?.render::<svg::Color>().min_dimensions(240, 240).build();
            let svg = picture[picture.find("<svg")?..].to_owned();
            Some(Pairing { url, svg, fingerprint: server.public.pin.clone() })
        });
        Ok(Page::Phone { pairing })
    })
    .await
}

/// Opening the link uses nothing up, since cameras and chat programs open links to preview them.
async fn confirm(State(server): State<Shared>, Path(code): Path<String>, request: Request) -> Response {
    let valid = server.workspace.read(|now| now.has_code(&digest(code.as_bytes()), system::now()));
    render(valid.then_some(Page::Pair).ok_or_else(void), 0, request).await
}

async fn redeem(State(server): State<Shared>, Path(code): Path<String>, request: Request) -> Response {
    let code = digest(code.as_bytes());
    let used = |now: &Workspace| match now.has_code(&code, system::now()) {
        true => Ok(Some(Event::CodeUsed { code: code.clone() })),
        false => Err(Refusal::InvitationVoid),
    };
    if server.workspace.decide(used).await.is_err() {
        return render(Err(void()), 0, request).await;
    }
    let signed_in = server.workspace.sign_in(Identity::Owner).await.map_err(Refused::from);
    signed_in
        .map(|secret| (server.set_cookie(request.headers(), Some(&secret)), Redirect::to("/")))
        .into_response()
}

fn void() -> Refused {
    Refused::new(
        StatusCode::FORBIDDEN,
        "code-void",
        "This code was used, or has expired.",
        "Reload Open on phone for a new one.",
    )
}
