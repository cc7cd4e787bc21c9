//! Credentials for a service's security schemes.
//!
//! They come from the settings or from a variable with our own prefix, so a document cannot name some other secret of
//! the user's and have it sent.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use planwright_net::http;
use planwright_net::secrets::CREDENTIAL_PREFIX;

use super::error::RequestError;
use super::request::Parts;
use super::schemas::Schemas;
use super::styles::encoded;
use crate::sources::SourceOptions;
use crate::sources::variables::{Variables, variable_name};

pub(super) struct Scheme {
    place: String,
    name: String,
    /// What to send, or how to supply it.
    pub value: Result<String, RequestError>,
    /// The settings give its credential, so the user does not mean to go without.
    pub is_configured: bool,
}

pub(super) fn schemes(
    source: &str,
    schemas: &Schemas<'_>,
    options: &SourceOptions,
    variables: &Variables<'_>,
) -> BTreeMap<String, Scheme> {
    let follow = |value| schemas.follow(value).unwrap_or(value);
    let declared =
        follow(&follow(&schemas.document["components"])["securitySchemes"]).as_object().into_iter().flatten();
    let read = |(name, described): (&String, _)| {
        let described = follow(described);
        let variable = format!("{CREDENTIAL_PREFIX}{}", variable_name(&format!("{source}_{name}")));
        let credential = match options.credentials.get(name) {
            Some(written) => variables.expand_credential(written).map_err(RequestError::from),
            None => (std::env::var(&variable).ok().filter(|value| !value.is_empty()))
                .ok_or_else(|| RequestError::UnsetScheme { scheme: name.clone(), variable }),
        };
        let is_basic = described["scheme"].as_str().is_some_and(|scheme| scheme.eq_ignore_ascii_case("basic"));
        let (place, key) =
            described["in"].as_str().zip(described["name"].as_str()).unwrap_or(("header", "Authorization"));
        let value = credential.map(|credential| {
            let value = match described["type"].as_str() {
                _ if credential.is_empty() => String::new(),
                Some("apiKey") => credential.clone(),
                _ if is_basic => format!("Basic {}", BASE64_STANDARD.encode(&credential)),
                _ => format!("Bearer {}", credential.trim_start_matches("Bearer ")),
            };
            for (suffix, secret) in [("", &credential), (".sent", &value), (".encoded", &encoded(&credential))] {
                variables.secrets.add(&format!("{source}.{name}{suffix}"), secret);
            }
            value
        });
        let is_configured = options.credentials.contains_key(name);
        (name.clone(), Scheme { place: place.to_owned(), name: key.to_owned(), value, is_configured })
    };
    declared.map(read).collect()
}

impl Scheme {
    pub fn add_to(&self, parts: &mut Parts) -> Result<(), RequestError> {
        let value = self.value.clone()?;
        match self.place.as_str() {
            // This is how the settings say that the service wants none, whatever its document says.
            _ if value.is_empty() => {}
            "query" => parts.query.push((self.name.clone(), value)),
            "cookie" => parts.cookies.push(format!("{}={value}", self.name)),
            _ => parts.headers.extend([http::header(&self.name, &value)?]),
        }
        Ok(())
    }
}
