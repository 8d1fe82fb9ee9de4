//! What every request must pass, and what every response carries.

use std::{net::IpAddr, sync::Arc};

use atelier_api::PublicKey;
use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{BODY_BYTES, Shared};
use crate::{
    problem::Refused,
    signature::{KEPT_HEADERS, Proof, Unsound},
    system,
};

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

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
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
    let mut response = match check(&server.public, request).await {
        Ok(request) => next.run(request).await,
        Err(refused) => refused.into_response(),
    };
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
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
    let bytes: Bytes = axum::body::to_bytes(body, BODY_BYTES)
        .await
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
