//! Why a connection cannot be made or used.

use std::io;
use std::process::ExitStatus;

use planwright_net::http::{self, HttpError};
use reqwest::StatusCode;
use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;

use super::http::TransportError;
use crate::files;
use crate::pacing::{Busy, Refusal};

/// Each message continues the sentence "the server NAME ...". After none of them has a tool run.
#[derive(Debug, thiserror::Error)]
pub(super) enum ConnectError {
    #[error("wants credentials")]
    SignIn { challenge: Option<String> },
    #[error("cannot be started: `{program}`: {}; {advice}", files::cause(source))]
    CannotStart { program: String, source: io::Error, advice: &'static str },
    #[error("has no pipes")]
    NoPipes,
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("ended before it answered ({status}){stderr}")]
    Ended { status: ExitStatus, stderr: String },
    #[error("does not speak MCP: {cause}")]
    NotMcp { cause: String },
    #[error("cannot be reached: {cause}; check its `url`")]
    Unreachable { cause: String },
    #[error("{}", .0.cause)]
    Busy(Busy),
    #[error("does not know the session that it has just given")]
    LostSession,
    #[error("did not list its tools: {cause}")]
    NotListed { cause: String },
    #[error("did not list its tools in time")]
    ListTimedOut,
}

impl ConnectError {
    fn of_transport(error: &DynamicTransportError) -> Option<Self> {
        match error.error.downcast_ref::<TransportError>()? {
            TransportError::SessionExpired => Some(Self::LostSession),
            TransportError::HttpStatus(refused) => {
                let status = StatusCode::from_u16(refused.status).ok()?;
                let wait = refused.retry_after.as_deref().and_then(http::read_wait);
                Some(Self::Busy(Busy { refusal: Refusal::of(status)?, wait, cause: format!("answered {status}") }))
            }
            TransportError::Client(error) if error.is_connect() => {
                let unreachable = Self::Unreachable { cause: http::root_cause(error) };
                let busy = Busy { refusal: Refusal::NotListening, wait: None, cause: unreachable.to_string() };
                Some(if http::was_refused(error) { Self::Busy(busy) } else { unreachable })
            }
            _ => None,
        }
    }

    /// `None` if the request may have reached its tool.
    pub fn of_request(error: &ServiceError) -> Option<Self> {
        match error {
            _ if error.is_authorization_required() || error.auth_challenge().is_some() => {
                Some(Self::SignIn { challenge: error.auth_challenge().map(str::to_owned) })
            }
            ServiceError::TransportSend(error) => Self::of_transport(error),
            _ => None,
        }
    }

    pub fn of_remote_handshake(error: &ClientInitializeError) -> Self {
        match error {
            _ if error.is_authorization_required() || error.auth_challenge().is_some() => {
                Self::SignIn { challenge: error.auth_challenge().map(str::to_owned) }
            }
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => Self::of_remote_handshake(fallback),
            ClientInitializeError::TransportError { error, .. } if let Some(known) = Self::of_transport(error) => known,
            _ => Self::Unreachable { cause: handshake_cause(error) },
        }
    }
}

pub(super) fn handshake_cause(error: &ClientInitializeError) -> String {
    let cause = match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => return handshake_cause(fallback),
        ClientInitializeError::TransportError { error, .. } => http::root_cause(error.error.as_ref()),
        other => other.to_string(),
    };
    planwright_core::text::clip(&cause, 300).into_owned()
}
