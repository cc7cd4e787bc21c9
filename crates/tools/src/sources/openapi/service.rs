//! Sends a request, and tells a failure from an unknown outcome.

use std::collections::{BTreeMap, HashMap};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::BoxFuture;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use planwright_core::run::Hold;
use planwright_net::http;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::error::RequestError;
use super::operation::Operation;
use super::request::{self, Parts};
use super::security::Scheme;
use crate::call::{CallContext, CallError, CallResult, Caller};
use crate::sources::variables::VariableError;

/// A setting that cannot be expanded is kept as an error, so that it stops calls but not planning.
pub(super) struct Service {
    pub name: String,
    pub base_url: Option<Result<String, VariableError>>,
    pub headers: Result<BTreeMap<String, String>, VariableError>,
    pub schemes: BTreeMap<String, Scheme>,
    pub operations: HashMap<String, Operation>,
}

impl Service {
    fn base_of(&self, operation: &Operation) -> Result<String, RequestError> {
        match &self.base_url {
            Some(url) => Ok(url.clone()?),
            None => operation.server.clone().ok_or_else(|| RequestError::NoAddress { service: self.name.clone() }),
        }
    }

    /// The schemes of the first alternative that has all its credentials, or else how to supply them.
    fn credentials_for(&self, operation: &Operation) -> Result<Vec<&Scheme>, RequestError> {
        let alternatives = operation.security.iter().filter(|names| !names.is_empty());
        let alternatives: Vec<Vec<&Scheme>> =
            alternatives.map(|names| names.iter().filter_map(|name| self.schemes.get(name)).collect()).collect();
        let complete = alternatives.iter().find(|schemes| schemes.iter().all(|scheme| scheme.value.is_ok()));
        // The advice is about the scheme that the user has chosen, if there is one.
        let unset = alternatives.iter().flatten().filter(|scheme| scheme.value.is_err());
        match (
            complete,
            unset.min_by_key(|scheme| !scheme.is_configured).and_then(|scheme| scheme.value.as_ref().err()),
        ) {
            (None, Some(advice)) => Err(RequestError::NoCredential(advice.clone().into())),
            _ => Ok(complete.cloned().unwrap_or_default()),
        }
    }

    /// Why the operation must not be called until a variable is set.
    fn lacking(&self, operation: &Operation) -> Option<String> {
        let headers = match (&self.headers, &self.base_url) {
            (Err(cause), _) | (_, Some(Err(cause))) => return Some(cause.to_string()),
            (Ok(headers), _) => headers,
        };
        let advice = self.credentials_for(operation).err()?.to_string();
        let mut schemes = operation.security.iter().flatten().filter_map(|name| self.schemes.get(name));
        if schemes.any(|scheme| scheme.is_configured && scheme.value.is_err()) {
            return Some(advice);
        }
        // Many services let anyone read, whatever their documents say, and headers or the address may carry a login.
        let address = reqwest::Url::parse(&self.base_of(operation).ok()?).ok()?;
        let may_go_without = operation.method.is_safe()
            || operation.security.iter().any(Vec::is_empty)
            || !headers.is_empty()
            || !address.username().is_empty();
        (!may_go_without).then_some(advice)
    }

    /// What would keep calls from working.
    pub fn advice(&self) -> Vec<String> {
        let has_headers = self.headers.as_ref().is_ok_and(|headers| !headers.is_empty());
        let of =
            |operation| [self.base_of(operation).err(), self.credentials_for(operation).err().filter(|_| !has_headers)];
        let all: std::collections::BTreeSet<String> = self
            .operations
            .values()
            .flat_map(of)
            .flatten()
            .chain(self.headers.clone().err().map(Into::into))
            .map(|error| error.to_string())
            .collect();
        all.into_iter().collect()
    }

    async fn send(&self, operation: &Operation, args: Value) -> CallResult {
        // A worker or a gate learns of a call only when it is to be made.
        if let Some(cause) = self.lacking(operation) {
            return Err(CallError::Held(Hold::Obstacle(cause)));
        }
        let mut parts =
            Parts { headers: http::headers(&self.headers.clone().map_err(RequestError::from)?)?, ..Parts::default() };
        let credentials = self.credentials_for(operation);
        credentials.iter().flatten().try_for_each(|scheme| scheme.add_to(&mut parts))?;
        let args = if let Value::Object(fields) = args { fields } else { Default::default() };
        let label = format!("{} {}", operation.method, operation.path);
        let response =
            request::build(operation, &self.base_of(operation)?, args, parts)?.send().await.map_err(|error| {
                let was_never_sent = error.is_connect() || error.is_builder();
                let cause = format!("{label} of `{}`: {}", self.name, http::root_cause(&error.without_url()));
                if was_never_sent { CallError::Failed(cause) } else { CallError::Unknown(cause) }
            })?;
        let status = response.status();
        let media_type =
            response.headers().get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default().to_owned();
        let location = response.headers().get("location").and_then(|place| place.to_str().ok()).map(str::to_owned);
        // This is how a service says that a write is done, and where its result is.
        if status == StatusCode::SEE_OTHER && !operation.method.is_safe() {
            return Ok(Output::structured(json!({"location": location})));
        }
        let body = http::read_body(response, OUTPUT_BYTES)
            .await
            .map_err(|cause| CallError::Unknown(format!("{label}: {cause}")))?;
        if status.is_success() {
            return Ok(match String::from_utf8(body) {
                Ok(text) => Output::from_text(text),
                Err(binary) => Output::structured(
                    json!({"mimeType": media_type, "base64": BASE64_STANDARD.encode(binary.as_bytes())}),
                ),
            });
        }
        let said = format!("{label} answered {status}: {}", String::from_utf8_lossy(&body).trim());
        let said = said.trim_end_matches([':', ' ']);
        Err(match (status, credentials) {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Err(advice)) => {
                CallError::Failed(format!("{said}; {advice}"))
            }
            _ if http::leaves_doubt(status) => CallError::Unknown(said.to_owned()),
            _ if status.is_redirection() => CallError::Unknown(format!(
                "{said}; the redirect is not followed, as it leaves the origin or would change the method"
            )),
            _ => CallError::Failed(said.to_owned()),
        })
    }
}

impl Caller for Service {
    fn lacks(&self, tool: &str) -> Option<String> {
        self.lacking(self.operations.get(tool)?)
    }

    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let operation =
                self.operations.get(tool).ok_or_else(|| format!("`{}` has no operation `{tool}`", self.name))?;
            context
                .stop
                .run_until_cancelled(self.send(operation, args))
                .await
                .unwrap_or_else(|| Err(CallContext::stopped()))
        })
    }
}
