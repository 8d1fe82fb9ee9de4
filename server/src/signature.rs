//! Signed requests: RFC 9421 with Ed25519, over an RFC 9530 digest of the body.

use std::{collections::BTreeMap, time::Duration};

use atelier_api::{PublicKey, WallTime};
use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};
use sfv::FieldType;
use sha2::{Digest, Sha256};
use web_bot_auth::{
    components::{CoveredComponent, DerivedComponent, HTTPField, HTTPFieldParametersSet},
    keyring::{Algorithm, KeyRing},
    message_signatures::{MessageSigner, MessageVerifier, SignedMessage, UnsignedMessage},
};

use crate::system;

/// How far a signature's time may be from the server's.
const FRESH: Duration = Duration::from_secs(120);

const DIGEST: &str = "content-digest";
const KEY: &str = "idempotency-key";

/// The headers that a proof keeps. The token is not among them, since proofs are stored.
pub const KEPT_HEADERS: [&str; 6] = [DIGEST, KEY, "content-type", "date", "signature", "signature-input"];

/// All that is needed to check a request's signature again, long afterwards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub method: String,
    pub uri: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

pub struct Verified {
    pub key: PublicKey,
    /// In hexadecimal. It stands in for an idempotency key, so that a replay does nothing new.
    pub signature: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unsound {
    #[error("The signature is missing or malformed, or covers something that is not kept.")]
    Unreadable,
    #[error("The signature does not cover {0}.")]
    Uncovered(&'static str),
    #[error("The signature was not made in the last two minutes, by the server's clock.")]
    Stale,
    #[error("The body is not the one that `Content-Digest` names.")]
    BodyChanged,
    #[error("The signature does not match this request and key.")]
    Mismatch,
}

pub fn public_key(key: &SigningKey) -> PublicKey {
    PublicKey(hex::encode(key.verifying_key()))
}

fn field(name: &str) -> CoveredComponent {
    CoveredComponent::HTTP(HTTPField { name: name.into(), parameters: HTTPFieldParametersSet(vec![]) })
}

impl Proof {
    pub fn sign(&mut self, key: &SigningKey) {
        if !self.body.is_empty() {
            let digest = sfv::Item::new(Sha256::digest(&self.body).to_vec()).serialize();
            self.headers.insert(DIGEST.into(), format!("sha-256={digest}"));
        }
        let signer =
            MessageSigner { keyid: public_key(key).0, nonce: system::secret(), tag: "atelier".into() };
        signer
            .generate_signature_headers_content(self, FRESH, Algorithm::Ed25519, key.as_bytes())
            .expect("our URLs and headers are ASCII");
    }

    /// What a signature of this request must cover.
    fn required(&self) -> impl Iterator<Item = (&'static str, CoveredComponent)> {
        let always = [
            ("@method", CoveredComponent::Derived(DerivedComponent::Method { req: false })),
            ("@target-uri", CoveredComponent::Derived(DerivedComponent::TargetUri { req: false })),
        ];
        let body = (!self.body.is_empty()).then(|| (DIGEST, field(DIGEST)));
        always.into_iter().chain(body).chain(self.headers.contains_key(KEY).then(|| (KEY, field(KEY))))
    }

    /// `at` is when the server received it. `keyid` is the public key itself, in hexadecimal.
    pub fn verify(&self, at: WallTime) -> Result<Verified, Unsound> {
        let verifier = MessageVerifier::parse(self, |_| true).map_err(|_| Unsound::Unreadable)?;
        let (base, signature) = (&verifier.parsed.base, hex::encode(&verifier.parsed.signature));
        if let Some((name, _)) =
            self.required().find(|(_, component)| !base.components.contains_key(component))
        {
            return Err(Unsound::Uncovered(name));
        }
        let (details, now_s) = (&base.parameters.details, (at.0 / 1_000) as i64);
        let fresh = details.created.is_some_and(|created| created.abs_diff(now_s) <= FRESH.as_secs());
        if !fresh || details.expires.is_some_and(|expires| expires < now_s) {
            return Err(Unsound::Stale);
        }
        if (!self.body.is_empty() || self.headers.contains_key(DIGEST))
            && self.claimed_digest().as_deref() != Some(&Sha256::digest(&self.body)[..])
        {
            return Err(Unsound::BodyChanged);
        }
        let key = details.keyid.as_ref().and_then(|id| hex::decode(id).ok()).ok_or(Unsound::Unreadable)?;
        let (mut ring, id) = (KeyRing::default(), hex::encode(&key));
        ring.import_raw(id.clone(), Algorithm::Ed25519, key);
        verifier.verify(&ring, Some(id.clone())).map_err(|_| Unsound::Mismatch)?;
        Ok(Verified { key: PublicKey(id), signature })
    }

    fn claimed_digest(&self) -> Option<Vec<u8>> {
        match sfv::Parser::new(self.headers.get(DIGEST)?).parse::<sfv::Dictionary>().ok()?.get("sha-256")? {
            sfv::ListEntry::Item(item) => item.bare_item.as_byte_sequence().map(Vec::from),
            sfv::ListEntry::InnerList(_) => None,
        }
    }
}

impl SignedMessage for Proof {
    fn lookup_component(&self, component: &CoveredComponent) -> Vec<String> {
        let value = match component {
            CoveredComponent::HTTP(field) => self.headers.get(&field.name).map(String::as_str),
            CoveredComponent::Derived(DerivedComponent::Method { .. }) => Some(self.method.as_str()),
            CoveredComponent::Derived(DerivedComponent::TargetUri { .. }) => Some(self.uri.as_str()),
            CoveredComponent::Derived(DerivedComponent::Authority { .. }) => self.uri.split('/').nth(2),
            CoveredComponent::Derived(_) => None,
        };
        value.map(str::to_owned).into_iter().collect()
    }
}

impl UnsignedMessage for Proof {
    fn fetch_components_to_cover(&self) -> indexmap::IndexMap<CoveredComponent, String> {
        self.required()
            .map(|(_, component)| (component.clone(), self.lookup_component(&component).concat()))
            .collect()
    }

    fn register_header_contents(&mut self, input: String, signature: String) {
        self.headers.insert("signature-input".into(), format!("atelier={input}"));
        self.headers.insert("signature".into(), format!("atelier={signature}"));
    }
}
