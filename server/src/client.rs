//! A client of the public API, for the CLI and for MCP alike.

use std::{collections::BTreeMap, time::Duration};

use atelier_api::{Delivered, Unknown};
use axum::{
    Router,
    http::{Method, Request, StatusCode, header},
};
use ed25519_dalek::SigningKey;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, de::DeserializeOwned};
use tower::ServiceExt;

use crate::{http::Insider, problem::Refused, signature::Proof, system, tls};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub token: Option<String>,
    pub key: Option<SigningKey>,
    wire: Wire,
}

#[derive(Clone)]
enum Wire {
    Http(reqwest::Client),
    /// For `/mcp` and hosted models, which are in the server's own process and pass the same checks.
    Inside(Router, Option<Insider>),
}

pub fn goal_path(id: &str) -> String {
    format!("/api/goals/{}", utf8_percent_encode(id, NON_ALPHANUMERIC))
}

impl Client {
    /// `pin` is the fingerprint of a self-signed certificate.
    pub fn new(url: &str, pin: Option<&str>) -> Result<Self, Refused> {
        tls::install_provider();
        let parsed = url::Url::parse(url).map_err(|error| {
            Refused::locally(format!("{url} is not an address: {error}."), "Copy it whole.")
        })?;
        let secure = parsed.scheme() == "https";
        if !secure && !parsed.host_str().is_some_and(tls::is_loopback) {
            return Err(Refused::locally(
                format!("{url} is neither encrypted nor on this machine."),
                "Use the server's https address.",
            ));
        }
        let mut http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(PATIENCE / 4);
        if pin.is_some() || !secure {
            // Without TLS the pin is unused, and spares reading the system's certificates.
            http = http.tls_backend_preconfigured(
                tls::pinned(pin.unwrap_or_default())
                    .map_err(|error| Refused::locally(error, "Report this."))?,
            );
        }
        let http =
            http.build().map_err(|error| Refused::locally(error, "Install the system's CA certificates."))?;
        Ok(Self {
            url: parsed.origin().ascii_serialization(),
            token: None,
            key: None,
            wire: Wire::Http(http),
        })
    }

    pub fn inside(router: Router, token: String) -> Self {
        Self {
            url: "http://localhost".into(),
            token: Some(token),
            key: None,
            wire: Wire::Inside(router, None),
        }
    }

    pub fn for_insider(router: Router, insider: Insider) -> Self {
        Self {
            url: "http://localhost".into(),
            token: None,
            key: None,
            wire: Wire::Inside(router, Some(insider)),
        }
    }

    pub fn with_token(self, token: String) -> Self {
        Self { token: Some(token), ..self }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Refused> {
        self.long_poll(path, Duration::ZERO).await
    }

    pub async fn long_poll<T: DeserializeOwned>(&self, path: &str, wait: Duration) -> Result<T, Refused> {
        self.call(Method::GET, path, None, PATIENCE + wait).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T, Refused> {
        self.post_once(path, body, &system::secret()).await
    }

    /// Sending it again under the same `key` cannot do it twice.
    pub async fn post_once<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        key: &str,
    ) -> Result<T, Refused> {
        let body = serde_json::to_string(body).unwrap_or_default();
        // A megabyte a second, on top.
        let patience = PATIENCE + Duration::from_micros(body.len() as u64);
        self.call(Method::POST, path, Some((body, key)), patience).await
    }

    pub async fn text(&self, path: &str) -> Result<String, Refused> {
        Ok(String::from_utf8_lossy(&self.exchange(Method::GET, path, None, PATIENCE).await?).into_owned())
    }

    /// For a body of any size, in either direction. It is for the owner, who signs nothing.
    pub async fn transfer(
        &self,
        path: &str,
        upload: Option<tokio::fs::File>,
    ) -> Result<reqwest::Response, Refused> {
        let Wire::Http(http) = &self.wire else {
            return Err(Refused::locally("There is no network here.", "Use the CLI."));
        };
        let method = if upload.is_some() { Method::POST } else { Method::GET };
        let request = http
            .request(method.clone(), format!("{}{path}", self.url))
            .bearer_auth(self.token.as_deref().unwrap_or_default());
        let sent = upload.into_iter().fold(request, |request, file| request.body(file)).send().await;
        let response =
            sent.map_err(|error| self.silence(error.without_url().to_string(), method == Method::GET))?;
        let status = response.status();
        if status.is_success() {
            Ok(response)
        } else {
            Err(response.json().await.map_or_else(|_| self.foreign(status, &method), Refused))
        }
    }

    pub async fn delete(&self, path: &str) -> Result<(), Refused> {
        self.call(Method::DELETE, path, None, PATIENCE).await
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        write: Option<(String, &str)>,
        patience: Duration,
    ) -> Result<T, Refused> {
        let bytes = self.exchange(method.clone(), path, write, patience).await?;
        serde_json::from_slice(if bytes.is_empty() { b"null" } else { &bytes })
            .map_err(|_| self.foreign(StatusCode::OK, &method))
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        write: Option<(String, &str)>,
        patience: Duration,
    ) -> Result<axum::body::Bytes, Refused> {
        let (body, key) = write.unzip();
        let headers =
            key.into_iter().flat_map(|key| [("idempotency-key", key), ("content-type", "application/json")]);
        let headers: BTreeMap<String, String> =
            headers.map(|(name, value)| (name.into(), value.into())).collect();
        let mut proof = Proof {
            method: method.to_string(),
            uri: format!("{}{path}", self.url),
            headers,
            body: body.unwrap_or_default(),
        };
        if let Some(key) = &self.key {
            proof.sign(key);
        }
        let bearer =
            self.token.iter().map(|token| (header::AUTHORIZATION.to_string(), format!("Bearer {token}")));
        let request = proof
            .headers
            .into_iter()
            .chain(bearer)
            .fold(Request::builder(), |request, (name, value)| request.header(name, value));
        let request = request.method(&method).uri(proof.uri).body(proof.body);
        let request = request.map_err(|error| {
            Refused::locally(
                format!("The request cannot be made: {error}."),
                "Check the token and the address.",
            )
        })?;

        let (status, bytes) = self.wire.send(request, patience).await.map_err(|error| {
            let refused_at_the_door = error.downcast_ref().is_some_and(reqwest::Error::is_connect);
            self.silence(format!("{}", error.root_cause()), method == Method::GET || refused_at_the_door)
        })?;
        if status.is_success() {
            return Ok(bytes);
        }
        Err(serde_json::from_slice(&bytes).map_or_else(|_| self.foreign(status, &method), Refused))
    }

    fn foreign(&self, status: StatusCode, method: &Method) -> Refused {
        self.silence(format!("it said {status}, in a form that is not Atelier's"), method == Method::GET)
    }

    fn silence(&self, cause: String, nothing_written: bool) -> Refused {
        let detail = format!("{} did not answer: {cause}.", self.url);
        let mut refused = Refused::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "no-answer",
            detail,
            "Check that the server is running, and try again.",
        );
        if !nothing_written {
            refused.0.delivered = Delivered::Unknown(Unknown::Unknown);
        }
        refused
    }
}

impl Wire {
    async fn send(
        &self,
        mut request: Request<String>,
        patience: Duration,
    ) -> anyhow::Result<(StatusCode, axum::body::Bytes)> {
        match self {
            Self::Http(http) => {
                let mut request = reqwest::Request::try_from(request)?;
                *request.timeout_mut() = Some(patience);
                let response = http.execute(request).await?;
                Ok((response.status(), response.bytes().await?))
            }
            Self::Inside(router, insider) => {
                request.extensions_mut().insert(insider.clone());
                request.headers_mut().insert(header::HOST, "localhost".parse()?);
                let response = router.clone().oneshot(request).await?;
                Ok((response.status(), axum::body::to_bytes(response.into_body(), usize::MAX).await?))
            }
        }
    }
}
