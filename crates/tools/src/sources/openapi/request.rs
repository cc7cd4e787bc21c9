//! Puts a call's arguments into an HTTP request. A value can never reach outside its own place.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use planwright_core::output::text_of;
use planwright_net::http::{self, Purpose};
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, Url, multipart};
use serde_json::{Map, Value};

use super::error::RequestError;
use super::operation::{Body, Operation, Parameter};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Default)]
pub(super) struct Parts {
    pub query: Vec<(String, String)>,
    pub headers: HeaderMap,
    pub cookies: Vec<String>,
}

pub(super) fn build(
    operation: &Operation,
    base: &str,
    mut args: Map<String, Value>,
    mut parts: Parts,
) -> Result<RequestBuilder, RequestError> {
    let mut path = operation.path.clone();
    for parameter in &operation.parameters {
        let Some(value) = args.shift_remove(&parameter.argument).filter(|value| !value.is_null()) else { continue };
        let value = if parameter.as_json { value.to_string().into() } else { value };
        match parameter.place.as_str() {
            "path" => path = path.replace(&format!("{{{}}}", parameter.name), &segment(parameter, &value)?),
            "header" => {
                parts.headers.extend([http::header(&parameter.name, &flat(&value, parameter.explode).join(","))?])
            }
            "cookie" => parts.cookies.push(format!("{}={}", parameter.name, encoded(&flat(&value, false).join(",")))),
            _ => parts.query.extend(query_pairs(&parameter.name, &parameter.style, parameter.explode, &value)),
        }
    }
    let mut url = Url::parse(base).ok().filter(Url::has_host).ok_or(RequestError::BadAddress)?;
    url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
    if !parts.query.is_empty() {
        url.query_pairs_mut().extend_pairs(parts.query);
    }
    if !parts.cookies.is_empty() {
        parts.headers.extend([http::header("cookie", &parts.cookies.join("; "))?]);
    }
    let request = http::client(Purpose::of(&operation.method))?
        .request(operation.method.clone(), url)
        .header("accept", "application/json, */*;q=0.5");
    Ok(match &operation.body {
        Some(body) => with_body(request, body, args),
        None => request,
    }
    .headers(parts.headers))
}

fn segment(parameter: &Parameter, value: &Value) -> Result<String, RequestError> {
    let joined = flat(value, parameter.explode).iter().map(|part| encoded(part)).collect::<Vec<_>>().join(",");
    match parameter.style.as_str() {
        // URLs resolve these however they are encoded, so they would name another resource.
        _ if ["", ".", ".."].contains(&joined.as_str()) => {
            Err(RequestError::BadSegment { argument: parameter.argument.clone(), value: joined })
        }
        "label" => Ok(format!(".{joined}")),
        "matrix" => Ok(format!(";{}={joined}", parameter.name)),
        _ => Ok(joined),
    }
}

fn flat(value: &Value, explode: bool) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().map(|item| text_of(item).into_owned()).collect(),
        Value::Object(fields) if explode => {
            fields.iter().map(|(key, field)| format!("{key}={}", text_of(field))).collect()
        }
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| [key.clone(), text_of(field).into_owned()]).collect()
        }
        scalar => vec![text_of(scalar).into_owned()],
    }
}

fn query_pairs(name: &str, style: &str, explode: bool, value: &Value) -> Vec<(String, String)> {
    match (value, style) {
        (Value::Object(fields), "deepObject") => {
            fields.iter().flat_map(|(key, field)| query_pairs(&format!("{name}[{key}]"), style, true, field)).collect()
        }
        (Value::Object(fields), _) if explode => {
            fields.iter().map(|(key, field)| (key.clone(), text_of(field).into_owned())).collect()
        }
        (Value::Array(_), _) if explode => flat(value, false).into_iter().map(|item| (name.to_owned(), item)).collect(),
        (_, "spaceDelimited") => vec![(name.to_owned(), flat(value, false).join(" "))],
        (_, "pipeDelimited") => vec![(name.to_owned(), flat(value, false).join("|"))],
        _ => vec![(name.to_owned(), flat(value, false).join(","))],
    }
}

fn with_body(request: RequestBuilder, body: &Body, mut rest: Map<String, Value>) -> RequestBuilder {
    let content = match &body.argument {
        Some(argument) => rest.shift_remove(argument),
        None => (body.required || !rest.is_empty()).then_some(rest.into()),
    };
    let Some(content) = content else { return request };
    let fields = || {
        content.as_object().into_iter().flatten().flat_map(|(name, field)| query_pairs(name, "deepObject", true, field))
    };
    match body.media_type.as_str() {
        "*/*" => request.json(&content),
        kind if kind.contains("json") => request.header("content-type", kind).body(content.to_string()),
        kind if kind.contains("urlencoded") => request.form(&fields().collect::<Vec<_>>()),
        kind if kind.contains("form-data") => {
            request.multipart(fields().fold(multipart::Form::new(), |form, (name, text)| form.text(name, text)))
        }
        kind => request.header("content-type", kind).body(text_of(&content).into_owned()),
    }
}
