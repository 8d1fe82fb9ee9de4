//! TLS: the server's certificate and listener, and a client that trusts one pinned certificate.

use std::{io, net::SocketAddr, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use atelier_kernel::digest;
use rustls::{
    ClientConfig, DigitallySignedStruct, ServerConfig, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

const HANDSHAKE: Duration = Duration::from_secs(10);
const HANDSHAKES_AT_ONCE: usize = 1_024;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but aws-lc would add minutes to a first build"
)]
fn provider() -> Arc<CryptoProvider> {
    crypto::ring::default_provider().into()
}

/// For reqwest, which takes no provider as an argument.
pub fn install_provider() {
    // It fails only if it has been done already.
    let _ = Arc::unwrap_or_clone(provider()).install_default();
}

/// A new certificate and its key, in one PEM text.
pub fn self_signed(names: Vec<String>) -> Result<String> {
    let made = rcgen::generate_simple_self_signed(names)?;
    Ok(made.cert.pem() + &made.signing_key.serialize_pem())
}

pub struct Certificate {
    pub acceptor: TlsAcceptor,
    /// The SHA-256 of the certificate, in hexadecimal.
    pub fingerprint: String,
}

impl Certificate {
    pub fn read(chain: &Path, key: &Path) -> Result<Self> {
        let unread = |path: &Path| format!("{} is not a readable PEM file", path.display());
        let certificates: Vec<_> = CertificateDer::pem_file_iter(chain)
            .and_then(Iterator::collect)
            .with_context(|| unread(chain))?;
        let fingerprint = digest(certificates.first().with_context(|| unread(chain))?).0;
        let key = PrivateKeyDer::from_pem_file(key).with_context(|| unread(key))?;
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(certificates, key)?;
        Ok(Self { acceptor: Arc::new(config).into(), fingerprint })
    }
}

/// Handshakes run side by side, so that a slow client holds nobody up.
pub struct TlsListener {
    tcp: TcpListener,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsListener {
    pub fn new(tcp: TcpListener, acceptor: TlsAcceptor) -> Self {
        Self { tcp, acceptor, handshakes: JoinSet::new() }
    }
}

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, peer) = axum::serve::Listener::accept(&mut self.tcp), if self.handshakes.len() < HANDSHAKES_AT_ONCE => {
                    let _ = stream.set_nodelay(true);
                    let handshake = tokio::time::timeout(HANDSHAKE, self.acceptor.accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, peer)) });
                }
                Some(done) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = done {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

/// Trusts the one certificate with this fingerprint, whatever its names and dates.
pub fn pinned(fingerprint: &str) -> Checked<ClientConfig> {
    let pin =
        Pin { fingerprint: fingerprint.into(), algorithms: provider().signature_verification_algorithms };
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(config.dangerous().with_custom_certificate_verifier(Arc::new(pin)).with_no_client_auth())
}

#[derive(Debug)]
struct Pin {
    fingerprint: String,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        offered: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        if digest(offered).0 != self.fingerprint {
            return Err(rustls::Error::General(
                "the certificate is not the one that the invitation pinned".into(),
            ));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
