//! Puts a call's arguments into an HTTP request.

use planwright_core::hints::Hints;
use planwright_net::http::{self, HttpError, Purpose};
use reqwest::header::HeaderMap;
use reqwest::{Method, Request, Url};

use super::error::RequestError;
use super::operation::Operation;
use super::styles::{encoded, flat, pairs, segment};
use crate::paging;

#[derive(Clone, Default)]
pub(super) struct Parts {
    pub query: Vec<(String, String)>,
    pub headers: HeaderMap,
    pub cookies: Vec<String>,
}

/// `parts` come with the credentials.
pub(super) fn build(
    operation: &Operation,
    base: &str,
    paging::Request { mut args, address, .. }: paging::Request,
    mut parts: Parts,
    hints: &Hints,
) -> Result<Request, RequestError> {
    let (mut path, mut query, credentials) =
        (operation.route.path.clone(), operation.route.query.join("&"), parts.query.len());
    for parameter in &operation.parameters {
        let Some(value) = args.shift_remove(&parameter.argument).filter(|value| !value.is_null()) else { continue };
        let (name, value) = (&parameter.name, if parameter.as_json { value.to_string().into() } else { value });
        match parameter.place.as_str() {
            "path" => {
                let (variable, text) =
                    (format!("{{{name}}}"), segment(parameter, &value, operation.route.greedy.contains(name))?);
                (path, query) = (path.replace(&variable, &text), query.replace(&variable, &text));
            }
            "header" => parts.headers.extend([http::header(name, &flat(&value, parameter.explode).join(","))?]),
            "cookie" => parts.cookies.push(format!("{name}={}", encoded(&flat(&value, false).join(",")))),
            _ => parts.query.extend(pairs(name, &parameter.style, parameter.explode, &value)),
        }
    }
    let mut url = Url::parse(base).ok().filter(Url::has_host).ok_or(RequestError::BadAddress)?;
    if let Some(address) = address {
        // It has the whole query, except perhaps for the credentials.
        url.set_path(address.path());
        url.set_query(address.query());
        parts.query.truncate(credentials);
        parts.query.retain(|(name, _)| address.query_pairs().all(|(other, _)| other != *name));
    } else {
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        // What the key says, and an argument does not say again.
        let is_own =
            |pair: &&str| !pair.is_empty() && parts.query.iter().all(|(name, _)| pair.split('=').next() != Some(name));
        let fixed: Vec<&str> = url.query().into_iter().chain(query.split('&').filter(is_own)).collect();
        let fixed = Some(fixed.join("&")).filter(|fixed| !fixed.is_empty());
        url.set_query(fixed.as_deref());
    }
    if !parts.query.is_empty() {
        url.query_pairs_mut().extend_pairs(parts.query);
    }
    if !parts.cookies.is_empty() {
        parts.headers.extend([http::header("cookie", &parts.cookies.join("; "))?]);
    }
    let request = http::client(Purpose::of(&operation.method))?
        .request(operation.method.clone(), url)
        .header("accept", "application/json, */*;q=0.5");
    let request = match operation.body.as_ref().and_then(|body| Some((body, body.content(args)?))) {
        Some((body, content)) => body.add_to(request, &content, &hints.file_names),
        None => request,
    };
    let mut request = request.headers(parts.headers).build().map_err(HttpError::from)?;
    let is_empty = request.body().is_none_or(|body| body.as_bytes().is_some_and(<[u8]>::is_empty));
    // Some servers answer 411 to an action without it.
    if is_empty && [Method::POST, Method::PUT, Method::PATCH].contains(&operation.method) {
        request.headers_mut().insert("content-length", 0.into());
    }
    Ok(request)
}
