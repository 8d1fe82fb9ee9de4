//! Extractors whose refusals are problems, and whose types feed the OpenAPI document.

use std::sync::Arc;

use aide::{
    OperationInput,
    generate::GenContext,
    openapi::Operation,
    operation::{ParamLocation, add_parameters, parameters_from_schema},
};
use atelier_api::MemberId;
use atelier_kernel::digest;
use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{
    BODY_BYTES,
    guard::{Signed, length},
};
use crate::problem::Refused;
use crate::store::KeyedRequest;

macro_rules! url_parts {
    ($($name:ident),*) => {$(
        pub struct $name<T>(pub T);

        impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for $name<T> {
            type Rejection = Refused;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refused> {
                match axum::extract::$name::from_request_parts(parts, state).await {
                    Ok(found) => Ok(Self(found.0)),
                    Err(error) => Err(Refused::new(error.status(), "bad-url", error.body_text(), "See /api/openapi.json.")),
                }
            }
        }

        impl<T: JsonSchema> OperationInput for $name<T> {
            fn operation_input(context: &mut GenContext, operation: &mut Operation) {
                axum::extract::$name::<T>::operation_input(context, operation);
            }
        }
    )*};
}

url_parts!(Path, Query);

/// One that says that it is too long is refused unread.
pub async fn body(request: Request) -> Result<Bytes, Refused> {
    if length(&request) > Some(BODY_BYTES as u64) {
        return Err(Refused::oversized(StatusCode::PAYLOAD_TOO_LARGE, "The body is too long."));
    }
    Bytes::from_request(request, &()).await.map_err(|error| match error.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Refused::oversized(status, "The body is too long."),
        status => Refused::oversized(status, "The body is damaged or cut short."),
    })
}

/// A write: its JSON body, and its idempotency key if it has one.
pub struct Write<T> {
    pub body: T,
    pub signed: Option<Arc<Signed>>,
    key: Option<Vec<u8>>,
    /// The path and the body's JSON in a canonical form.
    request: String,
}

impl<T> Write<T> {
    /// The same for a retry, and in no database.
    pub fn seed(&self) -> String {
        self.key.as_ref().map_or_else(crate::system::secret, |key| digest(&[b"seed/", &key[..]].concat()).0)
    }

    /// Each member has keys of their own.
    pub fn keyed(&self, member: MemberId) -> Option<KeyedRequest> {
        let key = [format!("{member}/").as_bytes(), self.key.as_ref()?].concat();
        Some(KeyedRequest { key: digest(&key), request: digest(self.request.as_bytes()) })
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Write<T> {
    type Rejection = Refused;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refused> {
        let key = request
            .headers()
            .get("idempotency-key")
            .filter(|key| !key.is_empty())
            .map(|key| key.as_bytes().to_vec());
        let signed = request.extensions().get::<Arc<Signed>>().cloned();
        let key = key.or_else(|| Some(signed.as_ref()?.signature.clone().into_bytes()));
        let path = request.uri().path().to_owned();
        let bytes = body(request).await?;
        let json: serde_json::Value = serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes })
            .map_err(|error| {
            Refused::new(
                StatusCode::BAD_REQUEST,
                "bad-json",
                format!("The body is not JSON: {error}."),
                "Send JSON in UTF-8.",
            )
        })?;
        let body = Refused::parse(&json)?;
        let request = if key.is_some() { format!("{path} {json}") } else { path };
        Ok(Self { body, signed, key, request })
    }
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct WriteHeaders {
    /// The same key and body gives the first receipt again. The same key with another body is refused.
    #[serde(rename = "Idempotency-Key")]
    key: Option<String>,
}

impl<T: JsonSchema> OperationInput for Write<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::Json::<T>::operation_input(context, operation);
        let schema = context.schema.subschema_for::<WriteHeaders>();
        let headers = parameters_from_schema(context, schema, ParamLocation::Header);
        add_parameters(context, operation, headers);
    }
}

impl Refused {
    pub fn oversized(status: StatusCode, detail: impl ToString) -> Self {
        Self::new(
            status,
            "bad-body",
            detail,
            format!("Send the whole body, of at most {} MB.", BODY_BYTES >> 20),
        )
    }
}
