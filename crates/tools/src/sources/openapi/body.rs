//! A request's body, in the media type that fits its content.

use std::collections::BTreeMap;

use planwright_core::output::text_of;
use reqwest::RequestBuilder;
use reqwest::multipart::{Form, Part};
use serde_json::{Map, Value};

use super::operation::Body;
use super::styles::pairs;
use crate::binary::Binary;

/// By argument, the names of the files that the values were read from.
type FileNames = BTreeMap<String, String>;

fn is_nested(value: &Value) -> bool {
    value.is_object()
        || value.as_array().is_some_and(|items| items.iter().any(|item| item.is_object() || item.is_array()))
}

fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

impl Body {
    fn is_file(&self, name: &str, value: &Value) -> bool {
        self.files.iter().any(|file| file == name) || elements(value).iter().any(|one| Binary::of(one).is_some())
    }

    fn media_type(&self, content: &Value) -> &str {
        let has_file = content.as_object().into_iter().flatten().any(|(name, value)| self.is_file(name, value));
        let wanted: &[&str] = match content {
            _ if has_file => &["form-data"],
            // A JSON Patch is a list, whatever schema the document gives it.
            Value::Array(items) if items.iter().all(|item| item.get("op").is_some()) => &["json-patch"],
            _ => &["application/json", "/merge-patch", "merge-patch"],
        };
        let is_it =
            |kind: &str, part: &str| kind.contains(part) && (part == "json-patch" || !kind.contains("json-patch"));
        let found = wanted.iter().find_map(|part| self.media_types.iter().find(|kind| is_it(kind, part)));
        found.unwrap_or(&self.media_types[0])
    }

    fn pairs_of(&self, name: &str, value: &Value) -> Vec<(String, String)> {
        let how = self.encoding.get(name).unwrap_or(&Value::Null);
        if how["contentType"].as_str().is_some_and(|kind| kind.contains("json")) && !value.is_string() {
            return vec![(name.to_owned(), value.to_string())];
        }
        let style = how["style"].as_str().unwrap_or(if is_nested(value) && how["explode"].is_null() {
            "deepObject"
        } else {
            "form"
        });
        pairs(name, style, how["explode"].as_bool().unwrap_or(style == "form"), value)
    }

    /// Servers take a part for a file only if it has a file's name, and many go by that name's ending.
    fn file_part(&self, field: &str, value: &Value, name: Option<&str>) -> Part {
        let declared = self
            .encoding
            .get(field)
            .and_then(|how| how["contentType"].as_str())
            .filter(|kind| !kind.contains([',', '*']));
        let (bytes, own) = match Binary::of(value) {
            Some(Binary { bytes, media_type }) => (bytes, Some(media_type)),
            None => (text_of(value).into_owned().into_bytes(), None),
        };
        let guessed = name.and_then(|name| mime_guess::from_path(name).first_raw());
        let kind = declared.or(own.as_deref()).or(guessed).unwrap_or("text/plain");
        let kind = kind.parse().unwrap_or(mime_guess::mime::APPLICATION_OCTET_STREAM);
        let endings = mime_guess::get_mime_extensions(&kind).unwrap_or_default();
        let ending = [kind.subtype().as_str(), "txt", "bin"].into_iter().find(|usual| endings.contains(usual));
        let name = name
            .map_or_else(|| format!("{field}.{}", ending.or(endings.first().copied()).unwrap_or("bin")), str::to_owned);
        let headers = planwright_net::http::header("content-type", kind.as_ref()).into_iter().collect();
        Part::bytes(bytes).file_name(name).headers(headers)
    }

    fn multipart(&self, fields: &Map<String, Value>, names: &FileNames) -> Form {
        let mut form = Form::new().percent_encode_noop();
        // Such a name would end the header that it stands in.
        for (name, value) in fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.replace(['"', '\r', '\n'], "_"), value))
        {
            let has_style = self.encoding.get(&name).is_some_and(|how| how.get("style").is_some());
            if self.is_file(&name, value) {
                let place = self.argument.iter().chain([&name]).cloned().collect::<Vec<_>>().join("/");
                for (at, file) in elements(value).iter().enumerate() {
                    let own = names.get(&format!("{place}/{at}")).or(names.get(&place)).map(String::as_str);
                    let stated =
                        ["filename", "file_name", "fileName"].iter().find_map(|key| fields.get(*key)?.as_str());
                    form = form.part(name.clone(), self.file_part(&name, file, stated.or(own)));
                }
            } else if is_nested(value) && !has_style {
                let headers = planwright_net::http::header("content-type", "application/json").into_iter().collect();
                form = form.part(name, Part::text(value.to_string()).headers(headers));
            } else {
                form = self
                    .pairs_of(&name, value)
                    .into_iter()
                    .fold(form, |form, (name, text)| form.text(name.replace(['"', '\r', '\n'], "_"), text));
            }
        }
        form
    }

    /// `rest` are the arguments that are no parameters. `None` if there is nothing to send.
    pub fn content(&self, mut rest: Map<String, Value>) -> Option<Value> {
        match &self.argument {
            Some(argument) => rest.shift_remove(argument),
            None => (self.required || !rest.is_empty()).then_some(rest.into()),
        }
    }

    pub fn add_to(&self, request: RequestBuilder, content: &Value, names: &FileNames) -> RequestBuilder {
        let kind = self.media_type(content);
        let with_type = |request: RequestBuilder, usual: &str| {
            request.header("content-type", if kind.contains('*') { usual } else { kind })
        };
        match (content, Binary::of(content)) {
            (_, Some(Binary { bytes, media_type })) if !kind.contains("json") => {
                with_type(request, &media_type).body(bytes)
            }
            _ if kind.contains("json") || kind == "*/*" => {
                with_type(request, "application/json").body(content.to_string())
            }
            (Value::Object(fields), _) if kind.contains("urlencoded") => {
                request.form(&Vec::from_iter(fields.iter().flat_map(|(name, value)| self.pairs_of(name, value))))
            }
            (Value::Object(fields), _) if kind.contains("form-data") => {
                request.multipart(self.multipart(fields, names))
            }
            _ => with_type(request, "text/plain").body(text_of(content).into_owned()),
        }
    }
}
