//! TLS: the server's certificate, and a client that trusts one pinned certificate.

use std::{net::IpAddr, path::Path, sync::Arc};

use anyhow::{Context, Result};
use atelier_kernel::digest;
use rustls::{
    ClientConfig, DigitallySignedStruct, ServerConfig, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but aws-lc would add minutes to a first build"
)]
fn provider() -> Arc<CryptoProvider> {
    crypto::ring::default_provider().into()
}

/// Only there is plain HTTP allowed.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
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
