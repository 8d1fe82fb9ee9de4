//! Open on phone: a QR code that signs one browser in as the owner, once.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use atelier_api::Digest;
use atelier_app::{Page, Pairing};
use atelier_kernel::{digest, workspace::Identity};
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

const LIFE: Duration = Duration::from_secs(300);

/// They live in memory only: a restart should void them.
#[derive(Default)]
pub struct Codes(Mutex<HashMap<Digest, Instant>>);

impl Codes {
    fn unexpired(&self) -> MutexGuard<'_, HashMap<Digest, Instant>> {
        let mut codes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        codes.retain(|_, made| made.elapsed() < LIFE);
        codes
    }
}

pub fn routes() -> Router<Shared> {
    Router::new().route("/phone", get(offer)).route("/phone/{code}", get(confirm).post(redeem))
}

async fn offer(State(server): State<Shared>, request: Request) -> Response {
    signed_in(&server, None, request, async |caller: Caller| {
        caller.owner_only()?;
        let pairing = server.public.origins.first().and_then(|origin| {
            let code = system::secret();
            server.codes.unexpired().insert(digest(code.as_bytes()), Instant::now());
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
    let valid = server.codes.unexpired().contains_key(&digest(code.as_bytes()));
    render(valid.then_some(Page::Pair).ok_or_else(void), 0, request).await
}

async fn redeem(State(server): State<Shared>, Path(code): Path<String>, request: Request) -> Response {
    if server.codes.unexpired().remove(&digest(code.as_bytes())).is_none() {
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
