//! What every request must pass, and what every response carries.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use atelier_api::PublicKey;
use axum::{
    body::{Body, Bytes},
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use axum_extra::headers::{ContentLength, HeaderMapExt};

use super::{BODY_BYTES, Shared};
use crate::{
    problem::Refused,
    signature::{KEPT_HEADERS, Proof, Unsound},
    system,
    tls::is_loopback,
};

/// Such a body is read before its sender is known.
const SIGNED_BODY_TIME: Duration = Duration::from_secs(60);

/// A handler may set its own. Pages replace the policy, and assets the caching.
const DEFAULT_HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'; sandbox"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// The addresses by which other machines reach the server.
#[derive(Clone, Debug, Default)]
pub struct Public {
    /// Each is `https://HOST[:PORT]`. Links use the first.
    pub origins: Vec<String>,
    /// The fingerprint of a self-signed certificate.
    pub pin: Option<String>,
}

/// A request whose signature is sound. It says nothing yet of who holds the key.
pub struct Signed {
    pub key: PublicKey,
    pub signature: String,
    pub proof: Proof,
}

impl Public {
    /// The origin that the client used, if it is one of ours. A page on another site can point its
    /// own name at this server, but cannot change the Host header. On loopback any port will do, so
    /// that an SSH tunnel works.
    pub fn origin_of(&self, headers: &HeaderMap) -> Option<String> {
        let host = Authority::try_from(headers.get(header::HOST)?.as_bytes())
            .ok()
            .filter(|host| !host.as_str().contains('@'))?;
        let configured =
            self.origins.iter().find(|origin| origin.eq_ignore_ascii_case(&format!("https://{host}")));
        configured.cloned().or_else(|| is_loopback(host.host()).then(|| format!("http://{host}")))
    }

    /// A link for someone else, who may be on another machine.
    pub fn link(&self, headers: &HeaderMap, path: &str) -> String {
        let origin = self.origins.first().cloned().or_else(|| self.origin_of(headers)).unwrap_or_default();
        format!("{origin}{path}{}", self.pin.as_ref().map(|pin| format!("#pin={pin}")).unwrap_or_default())
    }
}

pub async fn guard(State(server): State<Shared>, request: Request, next: Next) -> Response {
    let (started, method, route) =
        (Instant::now(), request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    let answer = async {
        // A load balancer asks these by address, and they say nothing of the workspace.
        if ["/healthz", "/readyz"].contains(&route) {
            return Ok(next.run(request).await);
        }
        let _room = server.room.body(length(&request))?;
        let request = check(&server.public, request).await?;
        if server.hub.post.sharing.is_some() && !route.starts_with("/assets") && !route.starts_with("/v1") {
            server.workspace.refresh().await?;
            server.forget_the_replaced();
        }
        Ok::<_, Refused>(next.run(request).await)
    };
    let mut response = answer.await.into_response();
    server.metrics.record(&method, route, response.status(), started.elapsed());
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// None for a body that does not say.
pub(super) fn length(request: &Request) -> Option<u64> {
    let stated = request.headers().typed_get::<ContentLength>().map(|length| length.0);
    stated.or((!request.headers().contains_key(header::TRANSFER_ENCODING)).then_some(0))
}

async fn check(public: &Public, request: Request) -> Result<Request, Refused> {
    let Some(origin) = public.origin_of(request.headers()) else {
        let remedy = "Use an address that `atelier serve` printed, or declare this one with --public-url.";
        return Err(Refused::new(
            StatusCode::FORBIDDEN,
            "wrong-host",
            "This server does not answer to that name.",
            remedy,
        ));
    };
    if request.headers().get(header::ORIGIN).is_some_and(|claimed| *claimed != origin) {
        let detail = "The request came from a page on another origin.";
        return Err(Refused::new(
            StatusCode::FORBIDDEN,
            "wrong-origin",
            detail,
            "Use Atelier's own pages, or a script.",
        ));
    }
    if !request.headers().contains_key("signature") {
        return Ok(request);
    }
    let (mut parts, body) = request.into_parts();
    let bytes: Bytes = tokio::time::timeout(SIGNED_BODY_TIME, axum::body::to_bytes(body, BODY_BYTES))
        .await
        .map_err(|_| Refused::oversized(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive."))?
        .map_err(|error| Refused::oversized(StatusCode::PAYLOAD_TOO_LARGE, error))?;
    let kept = |name: &str| {
        Some((name.to_owned(), String::from_utf8_lossy(parts.headers.get(name)?.as_bytes()).into_owned()))
    };
    let proof = Proof {
        method: parts.method.to_string(),
        uri: format!("{origin}{}", parts.uri.path_and_query().map_or("/", |target| target.as_str())),
        headers: KEPT_HEADERS.into_iter().filter_map(kept).collect(),
        body: String::from_utf8(bytes.to_vec()).map_err(|_| Unsound::BodyChanged)?,
    };
    let verified = proof.verify(system::now())?;
    parts.extensions.insert(Arc::new(Signed { key: verified.key, signature: verified.signature, proof }));
    Ok(Request::from_parts(parts, Body::from(bytes)))
}
