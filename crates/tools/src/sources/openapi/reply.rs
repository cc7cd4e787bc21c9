//! From a reply's bytes to a step's output.

use mime_guess::Mime;
use planwright_core::data::Data;
use planwright_core::encoding;
use planwright_core::json::without_lone_surrogates;
use planwright_core::output::{LOCATION, Output};
use reqwest::header::HeaderMap;
use serde_json::json;

use crate::binary::Binary;

/// Text in its declared charset, parsed if it is JSON, or else the bytes.
pub(super) fn output(headers: &HeaderMap, bytes: Vec<u8>) -> Output {
    let media_type = headers.get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let kind: Option<Mime> = media_type.parse().ok();
    let is_json = media_type.contains("json");
    let is_text = is_json || media_type.starts_with("text/") || kind.iter().any(|kind| kind.subtype() == "xml");
    let charset =
        kind.as_ref().and_then(|kind| encoding_rs::Encoding::for_label(kind.get_param("charset")?.as_str().as_bytes()));
    let text = match charset.filter(|charset| is_text && *charset != encoding_rs::UTF_8) {
        Some(charset) => Some(charset.decode(&bytes)).filter(|(.., is_lossy)| !is_lossy).map(|(text, ..)| text),
        None if is_text => {
            Some(encoding::decode(&bytes)).filter(|decoded| !decoded.is_lossy).map(|decoded| decoded.text)
        }
        None => std::str::from_utf8(&bytes).ok().filter(|text| !encoding::is_binary(text)).map(Into::into),
    };
    match text {
        Some(text) if is_json => Output::from_text(without_lone_surrogates(&text).into_owned()),
        Some(text) => Output::from_text(text.into_owned()),
        None => Output::structured(Binary { media_type: media_type.to_owned(), bytes }.to_value()),
    }
}

/// A reply that is a list or a text has no place for it, and is left as it is.
pub(super) fn with_location(output: Output, field: &str, location: &str) -> Output {
    match output.value.tree() {
        Some(value) if value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty()) => {
            Output::structured(json!({LOCATION[0]: location}))
        }
        Some(value) if value.is_object() => {
            let mut value = value.clone();
            let field = if value.get(field).is_some() { LOCATION[1] } else { field };
            value[field] = location.into();
            Output { value: Data::from(value), ..output }
        }
        _ => output,
    }
}
