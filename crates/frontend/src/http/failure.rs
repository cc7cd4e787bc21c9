//! Failures as HTTP responses, and the reading of bodies.

use std::time::Duration;

use axum::Json;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use planwright_app::{Error, Kind};
use planwright_core::document;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use utoipa::ToSchema;

pub const BODY_BYTES: usize = 4 << 20;
const BODY_TIME: Duration = Duration::from_secs(30);

/// A failure may have further fields, as on the command line.
#[derive(Serialize, ToSchema)]
pub struct Failure {
    pub error: String,
    pub code: String,
}

/// A request that is turned away before it reaches its handler. The guard writes it in its route's own envelope.
#[derive(Clone)]
pub struct Refusal {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn too_large() -> Self {
        Self::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("the body is over the limit of {} MiB", BODY_BYTES >> 20),
        )
    }

    pub fn busy(message: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = self.status.into_response();
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, header::HeaderValue::from_static(value))));
        response.extensions_mut().insert(self);
        response
    }
}

pub fn status_of(error: &Error) -> StatusCode {
    match error.kind() {
        Kind::BadInput => StatusCode::BAD_REQUEST,
        Kind::Forbidden => StatusCode::FORBIDDEN,
        Kind::NotFound => StatusCode::NOT_FOUND,
        Kind::Changed | Kind::Conflict | Kind::NotDone => StatusCode::CONFLICT,
        Kind::Gaps | Kind::InvalidPlan | Kind::NoMatch => StatusCode::UNPROCESSABLE_ENTITY,
        Kind::ModelFailed | Kind::SourceFailed => StatusCode::BAD_GATEWAY,
        Kind::BadSettings | Kind::BadSource | Kind::Interrupted | Kind::StoreFailed | Kind::Untrusted => {
            StatusCode::SERVICE_UNAVAILABLE
        }
    }
}

/// An error as the native routes answer with it.
pub struct Failed(pub Error);

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failed {
    fn into_response(self) -> Response {
        (status_of(&self.0), Json(self.0.to_json())).into_response()
    }
}

/// A JSON body, read by the rules for files. An empty one counts as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let bad = |cause: String| Refusal::new(StatusCode::BAD_REQUEST, "bad_input", format!("the body: {cause}"));
        let read = tokio::time::timeout(BODY_TIME, axum::body::to_bytes(request.into_body(), BODY_BYTES)).await;
        let slow = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the body did not arrive in time");
        let text = document::decode(&read.map_err(slow)?.map_err(|_| Refusal::too_large())?)
            .map_err(|error| bad(error.to_string()))?;
        let value = document::parse_json(if text.trim().is_empty() { "{}" } else { &text })
            .map_err(|error| bad(error.to_string()))?;
        // Serde would also take a list for a struct.
        let object = Some(value).filter(Value::is_object).ok_or_else(|| bad("expected a JSON object".to_owned()))?;
        planwright_core::number::typed(&object).map(Self).map_err(|error| bad(error.to_string()))
    }
}
