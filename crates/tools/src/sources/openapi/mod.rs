//! OpenAPI 3.0 and 3.1: each operation is a tool that really calls the service.

mod error;
mod operation;
mod request;
mod schemas;
mod security;
mod service;

use std::collections::HashMap;
use std::sync::Arc;

use planwright_core::output::text_of;
use reqwest::{Method, Url};
use serde_json::Value;

use super::variables::Variables;
use super::{Reach, Source, SourceContext};
use error::ImportError;

const METHODS: [Method; 7] =
    [Method::GET, Method::PUT, Method::POST, Method::DELETE, Method::PATCH, Method::HEAD, Method::OPTIONS];

/// An error has a pointer to its place.
pub(super) fn open(
    name: &str,
    origin: &str,
    document: &Value,
    url: Option<&Url>,
    context: &SourceContext,
) -> Result<Source, (String, ImportError)> {
    let version = text_of(&document["openapi"]);
    if !version.starts_with('3') {
        return Err(("/openapi".to_owned(), ImportError::Version { version: version.into() }));
    }
    let paths = document["paths"].as_object().ok_or(("/paths".to_owned(), ImportError::NoPaths))?;
    let options = context.overrides.of(name);
    let variables = Variables { workspace: &context.project, secrets: &context.secrets };
    let base_url = options.base_url.as_deref().map(|url| variables.expand(url));
    base_url.iter().flatten().for_each(|url| context.secrets.add_login_of(name, url));
    let shown_url = base_url.iter().flatten().next().map(|url| context.portable(url));
    let mut importer = operation::Importer {
        schemas: schemas::Schemas::new(document),
        document_url: url,
        base_url: shown_url.as_deref(),
    };
    let (mut tools, mut operations, mut warnings) = (Vec::new(), HashMap::new(), Vec::new());
    for (path, item) in paths.iter().filter(|(path, _)| path.starts_with('/')) {
        let item = match importer.schemas.follow(item) {
            Ok(item) => item,
            Err(cause) => {
                warnings.push(format!("{origin}: the path {path} is set aside: {cause}"));
                continue;
            }
        };
        for method in METHODS {
            let described = &item[method.as_str().to_lowercase()];
            if !described.is_object() {
                continue;
            }
            let imported = match importer.import(&method, path, item) {
                Ok((tool, _)) if operations.contains_key(&tool.name) => {
                    Err(ImportError::DuplicateName { name: tool.name })
                }
                other => other,
            };
            match imported {
                Ok((tool, operation)) => {
                    operations.insert(tool.name.clone(), operation);
                    tools.push(tool);
                }
                Err(cause) => {
                    let label = described["operationId"]
                        .as_str()
                        .map_or_else(|| format!("{method} {path}"), |id| format!("`{id}`"));
                    warnings.push(format!("{origin}: the operation {label} is set aside: {cause}"));
                }
            }
        }
    }
    let service = service::Service {
        name: name.to_owned(),
        base_url,
        headers: variables.expand_all(name, &options.headers),
        schemes: security::schemes(name, &importer.schemas, document, options, &variables),
        operations,
    };
    let advice = service.advice();
    Ok(Source { warnings, advice, ..Source::new(name, "OpenAPI", origin, tools, Reach::Direct(Arc::new(service))) })
}
