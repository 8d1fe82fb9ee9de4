//! Talking to a running server, through its public API.

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail};
use atelier_api::Problem;
use clap::Args;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    data_folder::{self, LocalServer},
    system,
};

#[derive(Args)]
pub struct Connection {
    /// The data folder of the local server to use. ATELIER_URL and ATELIER_TOKEN name any other.
    #[arg(long, value_name = "DIR", global = true)]
    data: Option<PathBuf>,
}

pub struct Client {
    pub url: String,
    token: String,
    http: reqwest::Client,
}

impl Connection {
    pub fn open(&self) -> Result<Client> {
        let variable =
            |name| env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let wanted = variable("ATELIER_URL").map(|url| url.trim_end_matches('/').to_owned());
        // A local token goes only to the server that it belongs to.
        let mut running = data_folder::local_servers(self.data.as_deref()).into_iter();
        let local = running.find(|server| wanted.as_ref().is_none_or(|url| *url == server.url));
        let LocalServer { url, token } = match (wanted, variable("ATELIER_TOKEN"), local) {
            (Some(url), Some(token), _) => LocalServer { url, token },
            (_, token, Some(local)) => LocalServer { token: token.unwrap_or(local.token), ..local },
            (Some(url), None, None) => {
                bail!("There is no token for {url}. Set ATELIER_TOKEN to its `owner-token`.")
            }
            (None, _, None) => bail!(
                "No server is running. Start one with `atelier serve`, or set ATELIER_URL and ATELIER_TOKEN."
            ),
        };
        let http = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(60)).build()?;
        Ok(Client { url, token, http })
    }
}

pub fn goal_path(id: &str) -> String {
    format!("/api/goals/{}", utf8_percent_encode(id, NON_ALPHANUMERIC))
}

pub fn sign_in_link(url: &str, token: &str) -> String {
    format!("{url}/?token={token}")
}

impl Client {
    pub fn sign_in_link(&self) -> String {
        sign_in_link(&self.url, &self.token)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(self.send(self.request(Method::GET, path)).await?.json().await?)
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        let request = self.request(Method::POST, path).header("idempotency-key", system::secret()).json(body);
        Ok(self.send(request).await?.json().await?)
    }

    pub async fn delete(&self, path: &str) -> Result<()> {
        self.send(self.request(Method::DELETE, path)).await.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let unanswered =
            || format!("{} did not answer. Check that `atelier serve` is running there", self.url);
        let response = request.send().await.with_context(unanswered)?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem: Problem =
            response.json().await.with_context(|| format!("{} answered {status}", self.url))?;
        bail!("{} {}", problem.detail, problem.remedy)
    }
}
