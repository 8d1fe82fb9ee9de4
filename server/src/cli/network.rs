//! Where the server listens. Off loopback it speaks TLS, or stands behind a proxy that does.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tokio::net::TcpListener;

use crate::{
    data_folder::DataFolder,
    http::{Public, listen::Port},
    tls::{self, Certificate},
};

#[derive(Args)]
pub struct Network {
    /// Port 0 takes any free port. An address that is not loopback is served over TLS.
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7400", value_parser = address)]
    listen: SocketAddr,
    /// Also serves the local network, over TLS, on the same port.
    #[arg(long)]
    lan: bool,
    /// A certificate chain in PEM. With none, a self-signed one is made, and pinned in each invitation.
    #[arg(long, value_name = "FILE", requires_all = ["tls_key", "public_url"])]
    tls_cert: Option<PathBuf>,
    /// Its private key.
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The https address by which others reach the server.
    #[arg(long, value_name = "URL", value_parser = https_origin)]
    public_url: Option<String>,
    /// Declares that a proxy at --public-url ends TLS, and passes on the Host header.
    #[arg(long, requires = "public_url", conflicts_with_all = ["lan", "tls_cert"])]
    behind_proxy: bool,
}

pub struct Listeners {
    /// For this machine's own browser and commands.
    pub local_url: String,
    pub ports: Vec<Port>,
    pub public: Public,
}

fn address(text: &str) -> Result<SocketAddr> {
    text.replacen("localhost", "127.0.0.1", 1).parse().context("write it as 127.0.0.1:7400")
}

fn https_origin(text: &str) -> Result<String> {
    let url = url::Url::parse(text)?;
    ensure!(url.scheme() == "https" && url.path() == "/", "write it as https://HOST or https://HOST:PORT");
    Ok(url.origin().ascii_serialization())
}

async fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| {
        format!("{address} cannot be used. Choose another port, as in --listen 127.0.0.1:7401")
    })
}

impl Network {
    pub async fn open(self, folder: &DataFolder) -> Result<Listeners> {
        let given = self.listen.ip();
        let local = bind(if given.is_loopback() {
            self.listen
        } else {
            (Ipv4Addr::LOCALHOST, self.listen.port()).into()
        })
        .await?;
        let port = local.local_addr()?.port();
        let outward = match given {
            _ if self.lan || given.is_unspecified() => network_addresses()?,
            _ if given.is_loopback() => vec![],
            given => vec![given],
        };
        ensure!(
            self.public_url.is_none() || self.behind_proxy || !outward.is_empty(),
            "Nothing would answer at --public-url. Add --behind-proxy, --lan, or a --listen address that others can reach."
        );
        let public = Public { origins: self.public_url.into_iter().collect(), pin: None };
        let mut listeners = Listeners {
            local_url: format!("http://{}", local.local_addr()?),
            ports: vec![Port { tcp: local, tls: None }],
            public,
        };
        let certificate = match self.tls_cert.zip(self.tls_key) {
            _ if self.behind_proxy || outward.is_empty() => None,
            Some((chain, key)) => Some(Certificate::read(&chain, &key)?),
            None => {
                let file = folder.secret_file("certificate.pem", || {
                    tls::self_signed(outward.iter().map(IpAddr::to_string).collect())
                })?;
                Some(Certificate::read(&file, &file)?)
                    .inspect(|made| listeners.public.pin = Some(made.fingerprint.clone()))
            }
        };
        for address in outward.into_iter().map(|ip| SocketAddr::new(ip, port)) {
            let tls = certificate.as_ref().map(|certificate| certificate.acceptor.clone());
            if tls.is_some() {
                listeners.public.origins.push(https_origin(&format!("https://{address}"))?);
            }
            listeners.ports.push(Port { tcp: bind(address).await?, tls });
        }
        Ok(listeners)
    }
}

/// This machine's IPv4 addresses, the likeliest for a home or office network first.
fn network_addresses() -> Result<Vec<IpAddr>> {
    let interfaces = if_addrs::get_if_addrs()?
        .into_iter()
        .filter(|interface| !interface.is_loopback() && interface.ip().is_ipv4());
    let mut found: Vec<_> = interfaces.collect();
    found.sort_by_key(|interface| {
        (
            ["docker", "br-", "virbr"].iter().any(|virtual_| interface.name.starts_with(virtual_)),
            !interface.ip().to_string().starts_with("192.168."),
        )
    });
    ensure!(
        !found.is_empty(),
        "This machine has no network address besides loopback. Connect it to a network."
    );
    Ok(found.iter().map(if_addrs::Interface::ip).collect())
}
