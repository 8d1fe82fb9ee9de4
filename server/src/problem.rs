//! Every refusal as an RFC 9457 problem.

use aide::{OperationOutput, generate::GenContext, openapi};
use atelier_api::{Delivered, Problem, Unknown};
use atelier_kernel::RefusalClass;
use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

use serde::de::DeserializeOwned;

use crate::{
    hub::Failure,
    intake::{self, Mistake},
    signature::Unsound,
    store::StoreError,
};

const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Clone, Debug, thiserror::Error)]
#[error("{} {}", .0.detail, .0.remedy)]
pub struct Refused(pub Box<Problem>);

impl Refused {
    pub fn new(status: StatusCode, kind: &str, detail: impl ToString, remedy: impl ToString) -> Self {
        Self(Box::new(Problem {
            kind: format!("urn:atelier:{kind}"),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            detail: detail.to_string(),
            remedy: remedy.to_string(),
            delivered: Delivered::Known(false),
            reads: vec![],
        }))
    }

    /// For a request that is wrong in itself.
    pub fn locally(detail: impl ToString, remedy: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad-request", detail, remedy)
    }

    /// Reads a body, or says which field is wrong and how to mend it.
    pub fn parse<T: DeserializeOwned>(json: &serde_json::Value) -> Result<T, Self> {
        serde_path_to_error::deserialize(json).map_err(|error| {
            let message = error.inner().to_string();
            let remedy =
                intake::remedy_for(&message).unwrap_or("See /api/openapi.json for this body.".into());
            let place = if error.path().iter().len() == 0 {
                "The body".into()
            } else {
                format!("`{}`", error.path())
            };
            let detail = format!(
                "{place}: {}.",
                atelier_api::wording::excerpt(&intake::in_plain_words(&message), 500)
            );
            Self::new(StatusCode::UNPROCESSABLE_ENTITY, "bad-body", detail, remedy)
        })
    }

    pub fn is(&self, kind: &str) -> bool {
        self.0.kind.strip_prefix("urn:atelier:") == Some(kind)
    }

    /// Whether the same request could succeed later.
    pub fn is_passing(&self) -> bool {
        self.status().is_server_error() || self.status() == StatusCode::TOO_MANY_REQUESTS
    }

    /// Whether it could succeed once the owner resumes this member, or its operator agrees to new terms.
    pub fn awaits_a_person(&self) -> bool {
        self.is("member-paused") || self.is("terms-changed")
    }

    pub fn kept_in_the_outbox(mut self) -> Self {
        self.0.delivered = Delivered::Unknown(Unknown::Unknown);
        self.0.remedy =
            "What you have just sent is kept in your outbox. It goes with your next call, and only once."
                .into();
        self
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    /// Names the read that shows how things now stand.
    pub fn settled_by(mut self, path: String) -> Self {
        self.0.reads = vec![path];
        self
    }
}

pub async fn wrong_method() -> Refused {
    let remedy = "See /api/openapi.json for the methods of each route.";
    Refused::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "wrong-method",
        "The route does not take that method.",
        remedy,
    )
}

impl From<Failure> for Refused {
    fn from(failure: Failure) -> Self {
        let unavailable = StatusCode::SERVICE_UNAVAILABLE;
        let (status, kind, remedy) = match &failure {
            Failure::Refused(refusal) => {
                let status = match refusal.class() {
                    RefusalClass::Unknown => StatusCode::NOT_FOUND,
                    RefusalClass::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
                    RefusalClass::Forbidden => StatusCode::FORBIDDEN,
                    RefusalClass::Conflict => StatusCode::CONFLICT,
                };
                (status, refusal.into(), refusal.remedy())
            }
            Failure::NoSuchGoal => {
                (StatusCode::NOT_FOUND, "no-such-goal", "Check the id against the list of goals.")
            }
            Failure::KeyReused => (StatusCode::CONFLICT, "key-reused", "Use a new key for a new request."),
            Failure::Busy | Failure::Deposed => (unavailable, "busy", "Wait a moment, and send it again."),
            Failure::Stuck(_) | Failure::Unread(_) => {
                (unavailable, "unavailable", "Check the server's log and its disk.")
            }
            Failure::Unconfirmed(_) => (
                unavailable,
                "unconfirmed",
                "Once the database is back and its disk has room, send it again with the same Idempotency-Key.",
            ),
        };
        let mut refused = Self::new(status, kind, &failure, remedy).settled_by("/api/goals".into());
        if matches!(failure, Failure::Unconfirmed(_)) {
            refused.0.delivered = Delivered::Unknown(Unknown::Unknown);
        }
        refused
    }
}

impl From<atelier_kernel::Refusal> for Refused {
    fn from(refusal: atelier_kernel::Refusal) -> Self {
        Failure::from(refusal).into()
    }
}

impl From<StoreError> for Refused {
    fn from(error: StoreError) -> Self {
        Failure::from(error).into()
    }
}

impl From<Unsound> for Refused {
    fn from(unsound: Unsound) -> Self {
        let remedy = match unsound {
            Unsound::Stale => "Set this machine's clock, and sign the request again.",
            _ => {
                "Sign @method, @target-uri, and any Content-Digest and Idempotency-Key, with your public key in hexadecimal as keyid."
            }
        };
        Self::new(StatusCode::UNAUTHORIZED, "bad-signature", unsound, remedy)
    }
}

impl From<Mistake> for Refused {
    fn from(Mistake { place, problem, remedy }: Mistake) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "bad-goal", format!("{place}: {problem}"), remedy)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let challenge =
            (self.status() == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status(), challenge, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self.0)).into_response()
    }
}

impl OperationOutput for Refused {
    type Inner = Problem;

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut openapi::Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        let as_problem = |mut response: openapi::Response| {
            response.content =
                response.content.into_values().map(|media| (MEDIA_TYPE.into(), media)).collect();
            (None, response)
        };
        Json::<Problem>::operation_response(context, operation).map(as_problem).into_iter().collect()
    }
}
