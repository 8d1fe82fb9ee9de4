//! How the owner's commands find their server.

use std::{env, path::PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use crate::{
    client::Client,
    data_folder::{self, LocalServer},
};

#[derive(Args)]
pub struct Connection {
    /// The data folder of the local server to use. ATELIER_URL and ATELIER_TOKEN name any other.
    #[arg(long, value_name = "DIR", global = true)]
    pub data: Option<PathBuf>,
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// An address may end in `#pin=FINGERPRINT`, as an invitation does.
pub fn client_for(address: &str) -> Result<Client> {
    Ok(Client::new(address, address.split_once("#pin=").map(|(_, pin)| pin))?)
}

impl Connection {
    pub fn open(&self) -> Result<Client> {
        let wanted = variable("ATELIER_URL").map(|url| url.trim_end_matches('/').to_owned());
        // A local token goes only to the server that it belongs to.
        let mut running = data_folder::local_servers(self.data.as_deref()).into_iter();
        let local = running.find(|server| wanted.as_ref().is_none_or(|url| *url == server.url));
        let (url, token) = match (wanted, variable("ATELIER_TOKEN"), local) {
            (Some(url), Some(token), _) => (url, token),
            (_, given, Some(LocalServer { url, token, .. })) => (url, given.unwrap_or(token)),
            (Some(url), None, None) => {
                bail!("There is no token for {url}. Set ATELIER_TOKEN to its `owner-token`.")
            }
            (None, _, None) => bail!(
                "No server is running. Start one with `atelier serve`, or set ATELIER_URL and ATELIER_TOKEN."
            ),
        };
        Ok(client_for(&url)?.with_token(token))
    }
}

pub fn sign_in_link(url: &str, token: &str) -> String {
    format!("{url}/?token={token}")
}
