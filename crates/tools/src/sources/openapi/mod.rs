//! Swagger 2.0 and OpenAPI 3: each operation is a tool that really calls the service.

mod body;
pub mod bundle;
mod error;
mod operation;
mod reply;
mod request;
mod route;
mod schemas;
mod security;
mod service;
mod styles;
mod swagger;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use planwright_core::output::text_of;
use planwright_core::tool::Effect;
use reqwest::Url;
use serde_json::Value;

use super::variables::Variables;
use super::{Reach, Source, SourceContext};
use error::ImportError;

const VERBS: [&str; 8] = ["get", "put", "post", "delete", "patch", "head", "options", "query"];

pub(super) fn is_description(value: &Value) -> bool {
    value.get("openapi").or(value.get("swagger")).is_some()
}

/// All that the document and its files say of where calls go.
pub(super) fn addresses(mut document: Value, path: &Path, project: &Path) -> Option<String> {
    if document.get("swagger").is_some() {
        return Some(["schemes", "host", "basePath"].map(|key| document[key].to_string()).concat());
    }
    bundle::add_files(&mut document, path, project);
    let schemas = schemas::Schemas::new(&document);
    let follow = |value| schemas.follow(value).unwrap_or(value);
    let items = follow(&document["paths"]).as_object()?.values().map(follow);
    let operations = items.clone().flat_map(operations_of).map(|(_, described)| follow(described));
    let servers = [&document].into_iter().chain(items).chain(operations).filter_map(|holder| holder.get("servers"));
    Some(servers.map(Value::to_string).collect())
}

fn operations_of(item: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let others = item["additionalOperations"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(verb, described)| (verb.as_str(), described));
    VERBS.into_iter().map(|verb| (verb, &item[verb])).chain(others).filter(|(_, described)| described.is_object())
}

/// The first operation of a name keeps it, and a later one is told apart by its path, or else by its method too.
fn unused_name(name: &str, verb: &str, path: &str, is_used: impl Fn(&str) -> bool) -> String {
    let words: Vec<&str> = path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let names = [name.to_owned(), format!("{name}_{}", words.join("_")), format!("{name}_{verb}_{}", words.join("_"))];
    names
        .into_iter()
        .chain((2..).map(|number| format!("{name}_{number}")))
        .find(|name| !is_used(name))
        .unwrap_or_default()
}

/// `document` is bundled. An error has a pointer to its place.
pub(super) fn open(
    name: &str,
    origin: &str,
    mut document: Value,
    url: Option<&Url>,
    context: &SourceContext,
) -> Result<Source, (String, ImportError)> {
    let key = if document.get("openapi").is_some() { "openapi" } else { "swagger" };
    let version = text_of(&document[key]).into_owned();
    if !version.starts_with(if key == "swagger" { '2' } else { '3' }) {
        return Err((format!("/{key}"), ImportError::Version { version }));
    }
    if key == "swagger" {
        swagger::upgrade(&mut document, url);
    }
    let options = context.overrides.of(name);
    let variables = Variables { workspace: &context.project, secrets: &context.secrets };
    let base_url = options.base_url.as_deref().map(|url| variables.expand(url));
    base_url.iter().flatten().for_each(|url| context.secrets.add_login_of(name, url));
    let shown_url = base_url.iter().flatten().next().map(|url| context.portable(url));
    let schemas = schemas::Schemas::new(&document);
    let paths = schemas.follow(&document["paths"]).and_then(|paths| paths.as_object().ok_or(ImportError::NoPaths));
    let paths = paths.map_err(|cause| ("/paths".to_owned(), cause))?;
    let mut importer = operation::Importer { schemas, document_url: url, base_url: shown_url.as_deref() };
    let (mut tools, mut operations, mut warnings) = (Vec::new(), HashMap::new(), Vec::new());
    for (path, item) in paths.iter().filter(|(path, _)| !path.starts_with("x-")) {
        let item = match importer.schemas.follow(item) {
            Ok(item) => item,
            Err(cause) => {
                warnings.push(format!("{origin}: the path {path} is set aside: {cause}"));
                continue;
            }
        };
        for (verb, described) in operations_of(item) {
            match importer.import(verb, path, item, described) {
                Ok((mut tool, mut operation)) => {
                    tool.name = unused_name(&tool.name, verb, path, |name| operations.contains_key(name));
                    let is_list = tool.effect() == Effect::Reads
                        || verb == "post" && operation.paging.is_list_by_name(&tool.name);
                    operation.only_reads =
                        context.overrides.effect_of(&tool.name).map_or(is_list, |effect| effect == Effect::Reads);
                    tool.follows_pages = operation.only_reads && operation.paging.can_go_on();
                    operations.insert(tool.name.clone(), operation);
                    tools.push(tool);
                }
                Err(cause) => {
                    let label = described["operationId"]
                        .as_str()
                        .map_or_else(|| format!("{} {path}", verb.to_uppercase()), |id| format!("`{id}`"));
                    warnings.push(format!("{origin}: the operation {label} is set aside: {cause}"));
                }
            }
        }
    }
    let service = service::Service {
        name: name.to_owned(),
        base_url,
        headers: variables.expand_all(name, &options.headers),
        schemes: security::schemes(name, &importer.schemas, options, &variables),
        operations,
        has_timeout: options.timeout.is_some(),
        pacer: Default::default(),
    };
    let advice = service.advice();
    Ok(Source { warnings, advice, ..Source::new(name, "OpenAPI", origin, tools, Reach::Direct(Arc::new(service))) })
}
