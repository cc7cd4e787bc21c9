//! From one operation to a tool, and to the recipe for its request.

use std::collections::HashMap;

use planwright_core::output::LOCATION;
use planwright_core::tool::{Effect, Tool};
use reqwest::{Method, Url};
use serde_json::{Map, Value, json};

use super::error::ImportError;
use super::route::Route;
use super::schemas::{Direction, Schemas};
use crate::paging::Controls;

pub(super) struct Operation {
    pub method: Method,
    pub route: Route,
    /// The document's own address for the service, if it has a usable one.
    pub server: Option<String>,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    /// Alternatives, each a list of the schemes that it needs.
    pub security: Vec<Vec<String>>,
    pub paging: Controls,
    /// It may be called again for the next page.
    pub only_reads: bool,
    /// The field that a 201's `Location` is added as.
    pub location_field: &'static str,
}

pub(super) struct Parameter {
    /// The tool's name for it, which differs from `name` where two parameters share one.
    pub argument: String,
    pub name: String,
    pub place: String,
    pub style: String,
    pub explode: bool,
    pub as_json: bool,
}

pub(super) struct Body {
    /// Those that take the same content, first the one that the schema is from.
    pub media_types: Vec<String>,
    /// How the fields of a form are written, where the document says so.
    pub encoding: HashMap<String, Value>,
    /// The fields that are files.
    pub files: Vec<String>,
    pub required: bool,
    /// The argument that holds the whole body. Without one, each argument that is no parameter is a field of it.
    pub argument: Option<String>,
}

pub(super) struct Importer<'a> {
    pub schemas: Schemas<'a>,
    pub document_url: Option<&'a Url>,
    pub base_url: Option<&'a str>,
}

#[derive(Default)]
struct Arguments {
    properties: Map<String, Value>,
    required: Vec<String>,
    /// The schema of arguments that are not listed.
    others: Option<Value>,
    files: Vec<String>,
}

impl Arguments {
    fn add(&mut self, name: &str, qualifier: &str, mut schema: Value, description: &Value, required: bool) -> String {
        let argument = if self.properties.contains_key(name) { format!("{qualifier}_{name}") } else { name.to_owned() };
        if let (Some(keywords), true) = (schema.as_object_mut(), description.is_string()) {
            keywords.insert("description".to_owned(), description.clone());
        }
        self.properties.insert(argument.clone(), if schema.is_null() { json!({}) } else { schema });
        self.required.extend(required.then(|| argument.clone()));
        argument
    }
}

/// The media type that we handle best, with its description.
fn best_content(owner: &Value) -> Option<(&String, &Value)> {
    let rank = |kind: &str| {
        ["application/json", "json", "urlencoded", "form-data"]
            .iter()
            .position(|known| kind.contains(known))
            .unwrap_or(4)
    };
    owner["content"].as_object()?.iter().min_by_key(|(kind, _)| rank(kind))
}

impl<'a> Importer<'a> {
    pub fn import(
        &mut self,
        verb: &str,
        path: &str,
        item: &'a Value,
        described: &'a Value,
    ) -> Result<(Tool, Operation), ImportError> {
        let method = Method::from_bytes(verb.to_uppercase().as_bytes())
            .map_err(|_| ImportError::BadMethod { method: verb.into() })?;
        let (verb, described, mut arguments) =
            (verb.to_lowercase(), self.schemas.follow(described)?, Arguments::default());
        let security = described.get("security").unwrap_or(&self.schemas.document["security"]);
        let mut route = Route::of(path);
        let mut operation = Operation {
            method,
            server: self.server([described, item, self.schemas.document]),
            parameters: self.parameters(&mut route, item, described, &mut arguments)?,
            route,
            body: self.body(described, &mut arguments)?,
            security: security
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_object)
                .map(|all| all.keys().cloned().collect())
                .collect(),
            paging: Controls::default(),
            only_reads: false,
            location_field: LOCATION[0],
        };
        let Arguments { properties, required, others, .. } = arguments;
        let input = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": others.unwrap_or(false.into())});
        let path_words =
            || path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>();
        let name = described["operationId"]
            .as_str()
            .map_or_else(|| format!("{verb}_{}", path_words().join("_")), str::to_owned);
        let mut texts: Vec<&str> = ["summary", "description"]
            .iter()
            .filter_map(|key| described[key].as_str().or(item[key].as_str()))
            .map(str::trim)
            .collect();
        texts.dedup();
        texts.retain(|text| !text.is_empty());

        let mut tool = Tool::new(name, texts.join("\n"), self.schemas.self_contained(&input, Direction::Request)?);
        tool.output_schema = self.output_schema(described);
        tool.phrases.push(path_words().join(" "));
        tool.binding = format!(
            "{} {}{path}",
            operation.method,
            self.base_url.or(operation.server.as_deref()).unwrap_or_default().trim_end_matches('/')
        );
        tool.idempotent = matches!(verb.as_str(), "put" | "delete");
        tool.declared_effect = Some(match verb.as_str() {
            "get" | "head" | "options" | "query" => Effect::Reads,
            "delete" => Effect::Destructive,
            _ => Effect::Writes,
        });
        operation.paging = Controls::of(&tool.input());
        operation.location_field = LOCATION[usize::from(tool.output().field_names().contains(&LOCATION[0]))];
        Ok((tool, operation))
    }

    fn server(&self, owners: [&Value; 3]) -> Option<String> {
        let server = owners.iter().find_map(|owner| owner["servers"].get(0)).unwrap_or(&Value::Null);
        let mut url = server["url"].as_str().unwrap_or("/").to_owned();
        for (name, variable) in server["variables"].as_object().into_iter().flatten() {
            url = url.replace(&format!("{{{name}}}"), &planwright_core::output::text_of(&variable["default"]));
        }
        Url::options().base_url(self.document_url).parse(&url).ok().map(String::from)
    }

    fn parameters(
        &self,
        route: &mut Route,
        item: &'a Value,
        described: &'a Value,
        arguments: &mut Arguments,
    ) -> Result<Vec<Parameter>, ImportError> {
        let mut declared: Vec<&Value> = Vec::new();
        for parameter in [item, described].into_iter().filter_map(|owner| owner["parameters"].as_array()).flatten() {
            let parameter = self.schemas.follow(parameter)?;
            declared.retain(|earlier| (&earlier["name"], &earlier["in"]) != (&parameter["name"], &parameter["in"]));
            declared.push(parameter);
        }
        let has = |name: &str, place: &str| {
            declared.iter().any(|parameter| parameter["name"] == name && parameter["in"] == place)
        };
        route.drop_query_templates(|name| has(name, "query"));
        let implied: Vec<Value> = route
            .variables()
            .filter(|name| !has(name, "path"))
            .map(|name| json!({"name": name, "in": "path"}))
            .collect();

        let mut parameters = Vec::new();
        for parameter in declared.into_iter().chain(&implied) {
            let (name, place) =
                parameter["name"].as_str().zip(parameter["in"].as_str()).ok_or(ImportError::NamelessParameter)?;
            if place == "header" && ["accept", "content-type", "authorization"].contains(&name.to_lowercase().as_str())
            {
                continue;
            }
            let content = best_content(parameter);
            let mut schema = content.map_or(parameter, |(_, media)| media)["schema"].clone();
            if let (Some(keywords), Some(example)) = (schema.as_object_mut(), parameter.get("example")) {
                keywords.insert("example".to_owned(), example.clone());
            }
            let style = parameter["style"].as_str().unwrap_or(if matches!(place, "query" | "cookie") {
                "form"
            } else {
                "simple"
            });
            let required = place == "path" || parameter["required"] == true || parameter["required"] == "true";
            parameters.push(Parameter {
                argument: arguments.add(name, place, schema, &parameter["description"], required),
                name: name.to_owned(),
                place: place.to_owned(),
                style: style.to_owned(),
                explode: parameter["explode"].as_bool().unwrap_or(style == "form"),
                as_json: content.is_some(),
            });
        }
        Ok(parameters)
    }

    /// A plain object's fields become arguments of their own, which people and planners fill more easily.
    fn body(&self, described: &'a Value, arguments: &mut Arguments) -> Result<Option<Body>, ImportError> {
        let body = self.schemas.follow(&described["requestBody"])?;
        let Some((media_type, media)) = best_content(body) else { return Ok(None) };
        let (required, mut fields) = (body["required"] == true, Arguments::default());
        let spreads = self.gather_fields(&media["schema"], &mut fields, 0)?
            && !fields.properties.is_empty()
            && fields.properties.keys().all(|name| !arguments.properties.contains_key(name));
        let files = fields.files.clone();
        let argument = if spreads {
            fields.required.retain(|name| fields.properties.contains_key(name));
            fields.required.sort();
            fields.required.dedup();
            arguments.properties.extend(fields.properties);
            // Many documents forget `required: true` on a body that plainly is; only an explicit `false` frees its fields.
            arguments.required.extend(fields.required.into_iter().filter(|_| body["required"] != false));
            arguments.others = fields.others;
            None
        } else {
            Some(arguments.add("body", "request", media["schema"].clone(), &body["description"], required))
        };
        let alike = body["content"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(kind, other)| *kind != media_type && other["schema"] == media["schema"]);
        let media_types = [media_type].into_iter().chain(alike.map(|(kind, _)| kind)).cloned().collect();
        let encodings =
            body["content"].as_object().into_iter().flatten().filter_map(|(_, media)| media["encoding"].as_object());
        let encoding = encodings.flatten().map(|(name, how)| (name.clone(), how.clone())).collect();
        Ok(Some(Body { media_types, encoding, files, required, argument }))
    }

    /// Collects the fields through `allOf`. False if the schema says something that a list of fields cannot.
    fn gather_fields(&self, schema: &'a Value, fields: &mut Arguments, depth: usize) -> Result<bool, ImportError> {
        let schema = self.schemas.follow(schema)?;
        let is_intricate = ["oneOf", "anyOf", "not", "if", "patternProperties", "dependentRequired"]
            .iter()
            .any(|keyword| schema.get(keyword).is_some());
        let parts = schema["allOf"].as_array().map_or(&[][..], Vec::as_slice);
        if is_intricate || depth > 3 || parts.len() > 16 || schema["type"].as_str().is_some_and(|kind| kind != "object")
        {
            return Ok(false);
        }
        let writable = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, property)| !self.schemas.is_read_only(property));
        fields.files.extend(
            writable.clone().filter(|(_, property)| self.schemas.is_file(property)).map(|(name, _)| name.clone()),
        );
        fields.properties.extend(writable.map(|(name, property)| (name.clone(), property.clone())));
        fields
            .required
            .extend(schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
        // The kinds that a discriminator tells apart each add fields to these.
        let of_kinds = schema.get("discriminator").filter(|_| depth == 0).map(|_| Value::Bool(true));
        fields.others = schema.get("additionalProperties").cloned().or(fields.others.take()).or(of_kinds);
        parts.iter().try_fold(true, |plain, part| Ok(plain && self.gather_fields(part, fields, depth + 1)?))
    }

    fn output_schema(&mut self, described: &'a Value) -> Option<Value> {
        let successes = described["responses"].as_object()?.iter().filter(|(status, _)| status.starts_with('2'));
        let contents = successes.filter_map(|(_, response)| best_content(self.schemas.follow(response).ok()?));
        let schema = contents.filter(|(kind, _)| kind.contains("json")).find_map(|(_, media)| media.get("schema"))?;
        self.schemas.self_contained(schema, Direction::Response).ok()
    }
}
