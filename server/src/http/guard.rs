//! What every request must pass, and what every response carries.

use axum::{
    extract::Request,
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::problem::Refused;

/// A handler may set its own. Pages replace the policy, and assets the caching.
const DEFAULT_HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'; sandbox"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub async fn guard(request: Request, next: Next) -> Response {
    let mut response = match check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refused) => refused.into_response(),
    };
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// The scheme, host and port by which the client reached us.
pub fn own_origin(headers: &HeaderMap) -> String {
    format!("http://{}", headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default())
}

fn check(headers: &HeaderMap) -> Result<(), Refused> {
    // A page on another site can point its own name at 127.0.0.1, but cannot change this header.
    // Any port will do, so that an SSH tunnel works.
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let loopback = |name: &str| {
        name.eq_ignore_ascii_case("localhost")
            || name
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|address: std::net::IpAddr| address.is_loopback())
    };
    if !host.is_some_and(|host| !host.as_str().contains('@') && loopback(host.host())) {
        let detail = "This server answers only to localhost and loopback addresses.";
        return Err(Refused::new(
            StatusCode::FORBIDDEN,
            "wrong-host",
            detail,
            "Use the link that `atelier serve` printed.",
        ));
    }
    if headers.get(header::ORIGIN).is_some_and(|origin| *origin != own_origin(headers)) {
        let detail = "The request came from a page on another origin.";
        return Err(Refused::new(
            StatusCode::FORBIDDEN,
            "wrong-origin",
            detail,
            "Use Atelier's own pages, or a script.",
        ));
    }
    Ok(())
}
