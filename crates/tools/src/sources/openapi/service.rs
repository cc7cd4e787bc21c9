//! Sends a request, and tells a failure from an unknown outcome.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures::future::BoxFuture;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use planwright_core::run::Hold;
use planwright_core::text::clip;
use planwright_net::http::{self, Purpose};
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::error::RequestError;
use super::operation::Operation;
use super::reply;
use super::request::{self, Parts};
use super::security::Scheme;
use crate::call::{CallContext, CallError, CallResult, Caller};
use crate::pacing::{Busy, Pacer, Refusal, Setback};
use crate::paging::{self, Page};
use crate::sources::variables::VariableError;

/// How long a service may send nothing, where no timeout is set. A write that is given up on is in doubt.
const SILENCE_IN_A_READ: Duration = Duration::from_secs(30);
const SILENCE_IN_A_WRITE: Duration = Duration::from_mins(5);

/// A setting that cannot be expanded is kept as an error, so that it stops calls but not planning.
pub(super) struct Service {
    pub name: String,
    pub base_url: Option<Result<String, VariableError>>,
    pub headers: Result<BTreeMap<String, String>, VariableError>,
    pub schemes: BTreeMap<String, Scheme>,
    pub operations: HashMap<String, Operation>,
    pub has_timeout: bool,
    pub pacer: Pacer,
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

    async fn call_operation(&self, operation: &Operation, args: Value, context: &CallContext) -> CallResult {
        // A worker or a gate learns of a call only when it is to be made.
        if let Some(cause) = self.lacking(operation) {
            return Err(CallError::Held(Hold::Obstacle(cause)));
        }
        let mut parts =
            Parts { headers: http::headers(&self.headers.clone().map_err(RequestError::from)?)?, ..Parts::default() };
        self.credentials_for(operation).iter().flatten().try_for_each(|scheme| scheme.add_to(&mut parts))?;
        let (args, parts) = (if let Value::Object(fields) = args { fields } else { Default::default() }, &parts);
        let fetch = |request: paging::Request| async move {
            let send = || async {
                let sent = context.stop.run_until_cancelled(self.send(operation, &request, parts, context)).await;
                sent.unwrap_or_else(|| Err(CallContext::stopped().into()))
            };
            self.pacer.send(context, send).await
        };
        paging::whole(&operation.paging, args, operation.only_reads, context, fetch).await
    }

    async fn send(
        &self,
        operation: &Operation,
        asked: &paging::Request,
        parts: &Parts,
        context: &CallContext,
    ) -> Result<Page, Setback> {
        let (info, label) = (&context.info, format!("{} {}", operation.method, operation.route.path));
        let request = request::build(operation, &self.base_of(operation)?, asked.clone(), parts.clone(), &info.hints)?;
        let silence = match (self.has_timeout || info.hints.has_timeout, operation.method.is_safe()) {
            (true, _) => Duration::MAX,
            (false, true) => SILENCE_IN_A_READ,
            (false, false) => SILENCE_IN_A_WRITE,
        };
        let unknown = |cause: http::HttpError| {
            let advice = if matches!(cause, http::HttpError::Silent(_)) {
                "; if it is only slow, give the step a `timeout`"
            } else {
                ""
            };
            CallError::Unknown(format!("{label} of `{}`: {cause}{advice}", self.name))
        };
        let (url, client) = (request.url().clone(), http::client(Purpose::of(&operation.method))?);
        let response = http::within(silence, client.execute(request)).await.map_err(unknown)?.map_err(|error| {
            let (was_refused, was_never_sent) =
                (error.is_connect() && http::was_refused(&error), error.is_connect() || error.is_builder());
            let cause = unknown(error.into());
            match cause {
                CallError::Unknown(cause) if was_refused => {
                    Setback::Busy(Busy { refusal: Refusal::NotListening, wait: None, cause })
                }
                CallError::Unknown(cause) if was_never_sent => cause.into(),
                other => other.into(),
            }
        })?;
        let (status, headers) = (response.status(), response.headers().clone());
        let location = headers.get("location").and_then(|place| place.to_str().ok());
        // This is how a service says that a write is done, and where its result is.
        if status == StatusCode::SEE_OTHER && !operation.method.is_safe() {
            return Ok(Page { output: Output::structured(json!({"location": location})), headers: None });
        }
        let body = http::read_body_within(response, OUTPUT_BYTES, silence).await.map_err(unknown)?;
        // The client takes the header away once it has unpacked the body.
        if let Some(packing) =
            headers.get("content-encoding").filter(|name| ["br", "zstd", "compress"].iter().any(|known| name == known))
        {
            return Err(CallError::Unknown(format!(
                "{label} answered in the compression {packing:?}, though only gzip and deflate were asked for"
            ))
            .into());
        }
        let output = match (status, location) {
            (StatusCode::CREATED | StatusCode::ACCEPTED, Some(location)) => {
                reply::with_location(reply::output(&headers, body), operation.location_field, location)
            }
            _ if status.is_success() => reply::output(&headers, body),
            _ if asked.is_guess && is_past_the_end(status, &body) => Output::structured(json!([])),
            (StatusCode::NOT_FOUND | StatusCode::GONE, _)
                if operation.method == Method::DELETE && info.is_repeat && info.retry.is_none() =>
            {
                Output::structured("it is gone, probably by the attempt that was cut off".into())
            }
            _ => {
                let said = format!(
                    "{label} answered {status}: {}",
                    clip(reply::output(&headers, body).as_text().trim(), 3000)
                );
                return Err(self.refusal(operation, status, &headers, said.trim_end_matches([':', ' ']).to_owned()));
            }
        };
        Ok(Page { output, headers: Some((headers, url)) })
    }

    fn refusal(&self, operation: &Operation, status: StatusCode, headers: &HeaderMap, said: String) -> Setback {
        let wait = http::wait_asked(headers);
        // Some services say 403 for a limit, and then name a wait.
        let refusal =
            Refusal::of(status).or(wait.filter(|_| status == StatusCode::FORBIDDEN).map(|_| Refusal::TooManyCalls));
        Setback::Ended(match (status, self.credentials_for(operation)) {
            _ if let Some(refusal) = refusal => {
                return Setback::Busy(Busy { refusal, wait, cause: clip(&said, 300).into_owned() });
            }
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Err(advice)) => {
                CallError::Failed(format!("{said}; {advice}"))
            }
            _ if http::leaves_doubt(status) => CallError::Unknown(said),
            _ if status.is_redirection() => CallError::Unknown(format!(
                "{said}; the redirect is not followed, as it leaves the origin or would change the method"
            )),
            _ => CallError::Failed(said),
        })
    }
}

/// Some services refuse the page after their last one.
fn is_past_the_end(status: StatusCode, body: &[u8]) -> bool {
    let said = String::from_utf8_lossy(body).to_lowercase();
    let is_about_range =
        ["out of range", "invalid page", "no such page", "past the end"].iter().any(|words| said.contains(words));
    matches!(status.as_u16(), 404 | 416) || matches!(status.as_u16(), 400 | 422) && is_about_range
}

impl Caller for Service {
    fn lacks(&self, tool: &str) -> Option<String> {
        self.lacking(self.operations.get(tool)?)
    }

    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let operation =
                self.operations.get(tool).ok_or_else(|| format!("`{}` has no operation `{tool}`", self.name))?;
            self.call_operation(operation, args, &context).await
        })
    }
}
