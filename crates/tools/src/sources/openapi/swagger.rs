//! Rewrites a Swagger 2.0 document as OpenAPI 3.0. Its schemas stay where they are, so references to them still hold.

use reqwest::Url;
use serde_json::{Map, Value, json};

use super::schemas::Schemas;

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

pub(super) fn upgrade(document: &mut Value, url: Option<&Url>) {
    let schemas = Schemas::new(document);
    // What cannot be followed stays as it is, and costs only its own operation later.
    let follow = |value| schemas.follow(value).unwrap_or(value);
    let item = |(path, item): (&String, _)| {
        let item = follow(item);
        let upgraded =
            item.as_object().into_iter().flatten().filter(|(key, _)| *key != "parameters").map(|(key, described)| {
                let is_operation = described.is_object() && !key.starts_with("x-");
                (
                    key.clone(),
                    if is_operation { operation(&schemas, item, follow(described)) } else { described.clone() },
                )
            });
        (path.clone(), upgraded.collect::<Value>())
    };
    let paths: Option<Value> = follow(&document["paths"]).as_object().map(|paths| paths.iter().map(item).collect());
    let scheme = |(name, scheme): (&String, &Value)| {
        (
            name.clone(),
            if scheme["type"] == "basic" { json!({"type": "http", "scheme": "basic"}) } else { scheme.clone() },
        )
    };
    let schemes: Map<String, Value> =
        document["securityDefinitions"].as_object().into_iter().flatten().map(scheme).collect();
    document["servers"] = json!([{"url": server(document, url)}]);
    document["components"] = json!({"securitySchemes": schemes});
    document["paths"] = paths.into();
    document["openapi"] = "3.0.3".into();
}

fn server(document: &Value, url: Option<&Url>) -> String {
    let base = format!("/{}", document["basePath"].as_str().unwrap_or_default().trim_start_matches('/'));
    let Some(host) = document["host"].as_str().filter(|host| !host.is_empty()) else { return base };
    let offers = |scheme: &str| document["schemes"].as_array().is_none_or(|all| all.contains(&scheme.into()));
    let own = url.filter(|url| url.authority() == host).map(Url::scheme).filter(|scheme| offers(scheme));
    format!("{}://{host}{base}", own.unwrap_or(if offers("http") && !offers("https") { "http" } else { "https" }))
}

/// Swagger writes a parameter's schema among its other fields.
fn schema_of(parameter: &Value) -> Value {
    let mut schema = parameter.as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| !["name", "in", "required", "collectionFormat", "allowEmptyValue"].contains(&key.as_str()));
    schema.into()
}

fn style_of(parameter: &Value) -> Value {
    match parameter["collectionFormat"].as_str() {
        Some("multi") => json!({"explode": true}),
        Some("ssv") => json!({"style": "spaceDelimited", "explode": false}),
        Some("tsv") => json!({"style": "tabDelimited", "explode": false}),
        Some("pipes") => json!({"style": "pipeDelimited", "explode": false}),
        _ => json!({"explode": false}),
    }
}

fn operation<'a>(schemas: &Schemas<'a>, item: &'a Value, described: &'a Value) -> Value {
    let follow = |value| schemas.follow(value).unwrap_or(value);
    let types = |key: &str| {
        let listed = described.get(key).or(schemas.document.get(key)).and_then(Value::as_array);
        let listed: Vec<&str> = listed.into_iter().flatten().filter_map(Value::as_str).collect();
        if listed.is_empty() { vec!["application/json"] } else { listed }
    };
    let content =
        |types: Vec<&str>, media: Value| types.into_iter().map(|kind| (kind, media.clone())).collect::<Value>();
    let (mut upgraded, mut parameters, mut fields) = (described.clone(), Vec::new(), Vec::new());
    for parameter in
        [item, described].into_iter().filter_map(|owner| owner["parameters"].as_array()).flatten().map(follow)
    {
        match parameter["in"].as_str() {
            None => parameters.push(parameter.clone()),
            Some("formData") => fields.push(parameter),
            Some("body") => {
                let content = content(types("consumes"), json!({"schema": parameter["schema"]}));
                upgraded["requestBody"] = json!({"description": parameter["description"], "required": parameter["required"], "content": content});
            }
            Some(_) => {
                let mut own = style_of(parameter);
                ["name", "in", "required"].into_iter().for_each(|key| own[key] = parameter[key].clone());
                own["schema"] = schema_of(parameter);
                parameters.push(own);
            }
        }
    }
    if !fields.is_empty() {
        let by_name = |of: fn(&Value) -> Value| {
            fields.iter().filter_map(|field| Some((field["name"].as_str()?, of(field)))).collect::<Value>()
        };
        let required: Vec<&Value> =
            fields.iter().filter(|field| field["required"] == true).map(|field| &field["name"]).collect();
        let media = json!({"schema": {"type": "object", "properties": by_name(schema_of), "required": required}, "encoding": by_name(style_of)});
        let (has_file, consumed) = (fields.iter().any(|field| field["type"] == "file"), types("consumes"));
        let kind =
            if has_file || consumed.contains(&MULTIPART) && !consumed.contains(&FORM) { MULTIPART } else { FORM };
        upgraded["requestBody"] = json!({"content": {kind: media}});
    }
    let response = |(status, response): (&String, _)| {
        let schema = follow(response).get("schema").filter(|schema| schema["type"] != "file");
        (
            status.clone(),
            schema
                .map_or(json!({}), |schema| json!({"content": content(types("produces"), json!({"schema": schema}))})),
        )
    };
    upgraded["responses"] = described["responses"].as_object().into_iter().flatten().map(response).collect();
    upgraded["parameters"] = parameters.into();
    upgraded
}
