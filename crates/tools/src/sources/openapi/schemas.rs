//! From OpenAPI's schemas to self-contained JSON Schemas.
//!
//! References become entries of `$defs` and are never expanded in place, so cycles and fan-outs cost nothing.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use percent_encoding::percent_decode_str;
use planwright_core::output::size_of;
use planwright_core::schema::{each_schema_in, resolve};
use serde_json::{Map, Value, json};

use super::bundle::{FAULT, FILES};
use super::error::ImportError;

const LONGEST_CHAIN: usize = 32;
/// In large services every type reaches every other. Past this many bytes, the farthest ones accept any value.
const OUTPUT_DEFINITION_BYTES: usize = 32 << 10;
const INPUT_DEFINITION_BYTES: usize = 512 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Request,
    Response,
}

struct Definition {
    schema: Value,
    references: Vec<String>,
    bytes: usize,
}

pub(super) struct Schemas<'a> {
    pub document: &'a Value,
    converted: HashMap<(String, Direction), Rc<Definition>>,
}

fn definition_name(reference: &str) -> String {
    let name = reference.trim_start_matches("#/components/schemas/").trim_start_matches("#/");
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    name.chars().map(|c| if plain(c) { c.to_string() } else { format!("_{:x}_", u32::from(c)) }).collect()
}

impl<'a> Schemas<'a> {
    pub fn new(document: &'a Value) -> Self {
        Self { document, converted: HashMap::new() }
    }

    fn target(&self, reference: &str) -> Result<&'a Value, ImportError> {
        let file = reference.strip_prefix("#/").and_then(|path| path.strip_prefix(FILES)?.split('/').nth(1));
        if let Some(cause) = file.and_then(|key| self.document[FILES][key][FAULT].as_str()) {
            return Err(ImportError::UnusableFile { cause: cause.to_owned() });
        }
        resolve(self.document, &percent_decode_str(reference).decode_utf8_lossy())
            .ok_or_else(|| ImportError::UndefinedReference { reference: reference.into() })
    }

    /// The object that a chain of references ends in.
    pub fn follow(&self, mut value: &'a Value) -> Result<&'a Value, ImportError> {
        for _ in 0..LONGEST_CHAIN {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err(ImportError::CircularReference)
    }

    /// Converts `schema`, and adds under `$defs` all that it refers to.
    pub fn self_contained(&mut self, schema: &Value, direction: Direction) -> Result<Value, ImportError> {
        let mut references = Vec::new();
        let mut root = self.convert(schema.clone(), direction, None, &mut references);
        let (mut pending, mut seen, mut definitions) = (VecDeque::from(references), HashSet::new(), Map::new());
        let mut bytes_left =
            if direction == Direction::Request { INPUT_DEFINITION_BYTES } else { OUTPUT_DEFINITION_BYTES };
        while let Some(reference) = pending.pop_front() {
            if !seen.insert(reference.clone()) {
                continue;
            }
            let mut schema = json!({});
            if bytes_left > 0 {
                let definition = self.definition(&reference, direction)?;
                bytes_left = bytes_left.saturating_sub(definition.bytes);
                pending.extend(definition.references.iter().cloned());
                schema = definition.schema.clone();
            }
            definitions.insert(definition_name(&reference), schema);
        }
        if let Some(root) = root.as_object_mut().filter(|_| !definitions.is_empty()) {
            root.insert("$defs".to_owned(), definitions.into());
        }
        Ok(root)
    }

    fn definition(&mut self, reference: &str, direction: Direction) -> Result<Rc<Definition>, ImportError> {
        let key = (reference.to_owned(), direction);
        if let Some(known) = self.converted.get(&key) {
            return Ok(known.clone());
        }
        let (target, mut references) = (self.target(reference)?, Vec::new());
        self.follow(target)?;
        let schema = self.convert(target.clone(), direction, Some(reference), &mut references);
        Ok(self
            .converted
            .entry(key)
            .or_insert(Rc::new(Definition { bytes: size_of(&schema), schema, references }))
            .clone())
    }

    /// Branches of a `oneOf` often overlap, and only the discriminator's value says which is meant.
    fn discriminate(&self, schema: &mut Value) -> Option<()> {
        let (property, branches) = (schema["discriminator"]["propertyName"].as_str()?, schema["oneOf"].as_array()?);
        let is_pinned = |branch: &Value| {
            let own = &branch["$ref"].as_str().and_then(|reference| self.target(reference).ok()).unwrap_or(branch)["properties"]
                [property];
            own.get("const").is_some() || own["enum"].as_array().is_some_and(|values| values.len() == 1)
        };
        if branches.iter().all(is_pinned) || schema.get("anyOf").is_some() {
            return None;
        }
        let name_of = |reference: &str| reference.rsplit('/').next().unwrap_or_default().to_owned();
        let mapping = || schema["discriminator"]["mapping"].as_object().into_iter().flatten();
        let rule = |reference: &str| {
            let mapped = mapping().filter(|(_, target)| *target == reference || **target == name_of(reference));
            let values =
                Some(Vec::from_iter(mapped.map(|(value, _)| value.clone()))).filter(|values| !values.is_empty());
            let is_chosen = json!({"properties": {property: {"enum": values.unwrap_or(vec![name_of(reference)])}}, "required": [property]});
            json!({"if": is_chosen, "then": {"$ref": reference}})
        };
        let rules = branches.iter().filter_map(|branch| branch["$ref"].as_str()).map(rule);
        let all: Vec<Value> = schema["allOf"].as_array().into_iter().flatten().cloned().chain(rules).collect();
        let keywords = schema.as_object_mut()?;
        let branches = keywords.shift_remove("oneOf")?;
        keywords.insert("anyOf".to_owned(), branches);
        keywords.extend((!all.is_empty()).then(|| ("allOf".to_owned(), all.into())));
        Some(())
    }

    /// `owner` is the reference of the definition that `schema` lies in.
    fn convert(
        &self,
        mut schema: Value,
        direction: Direction,
        owner: Option<&str>,
        references: &mut Vec<String>,
    ) -> Value {
        if direction == Direction::Request {
            self.discriminate(&mut schema);
        }
        if direction == Direction::Request
            && let Some(names) = schema["required"].as_array()
        {
            // The server fills in a read-only property, so a request need not.
            let is_servers =
                |name: &Value| name.as_str().is_some_and(|name| self.is_read_only(&schema["properties"][name]));
            schema["required"] = names.iter().filter(|name| !is_servers(name)).cloned().collect();
        }
        let Some(keywords) = schema.as_object_mut() else { return schema };
        let mut converted = Map::new();
        for (keyword, value) in keywords {
            match (keyword.as_str(), &*value) {
                ("$ref", Value::String(reference)) => {
                    references.push(reference.clone());
                    *value = format!("#/$defs/{}", definition_name(reference)).into();
                }
                ("$recursiveRef", _) => {
                    converted.extend(
                        owner.map(|own| ("$ref".to_owned(), format!("#/$defs/{}", definition_name(own)).into())),
                    );
                    continue;
                }
                ("type", Value::String(kind)) if kind == "file" => {
                    converted.insert("format".to_owned(), "binary".into());
                    *value = "string".into();
                }
                ("example", _) => {
                    converted.entry("examples").or_insert(json!([value]));
                    continue;
                }
                // OpenAPI has no list of `items`, so one is left as it is.
                ("required" | "examples" | "items", Value::Array(_)) => {}
                ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) => continue,
                ("required" | "examples" | "nullable" | "discriminator" | "xml" | "externalDocs", _) => continue,
                ("$schema" | "$id" | "$defs" | "$recursiveAnchor", _) => continue,
                _ if keyword.starts_with("x-") => continue,
                _ => each_schema_in(keyword, value, |inner| {
                    *inner = self.convert(inner.take(), direction, owner, references)
                }),
            }
            converted.insert(keyword.clone(), value.take());
        }
        upgrade_from_3_0(&schema, self.document.get("swagger").is_some(), converted)
    }

    /// Whether it is a file's content, or a list of those.
    pub fn is_file(&self, schema: &'a Value) -> bool {
        let is_one = |schema: &Value| {
            schema["type"] == "file" || schema["format"] == "binary" || schema.get("contentMediaType").is_some()
        };
        let parts = |schema: &'a Value| {
            ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten().chain([schema])
        };
        let own = self.follow(schema).into_iter().flat_map(parts).filter_map(|part| self.follow(part).ok());
        own.flat_map(|part| [Ok(part), self.follow(&part["items"])]).flatten().any(is_one)
    }

    pub fn is_read_only(&self, property: &Value) -> bool {
        property["readOnly"] == true
            || property["$ref"]
                .as_str()
                .and_then(|reference| self.target(reference).ok())
                .is_some_and(|target| target["readOnly"] == true)
    }
}

/// OpenAPI 3.0 writes nullability and exclusive bounds as flags.
fn upgrade_from_3_0(flags: &Value, is_swagger: bool, mut converted: Map<String, Value>) -> Value {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(limit) = (flags[flag] == true).then(|| converted.shift_remove(bound)).flatten() {
            converted.insert(flag.to_owned(), limit);
        }
    }
    if flags["nullable"] != true && !(is_swagger && flags["x-nullable"] == true) {
        return converted.into();
    }
    let Some(kind) = converted.get("type").and_then(Value::as_str) else {
        return json!({"anyOf": [converted, {"type": "null"}]});
    };
    converted.insert("type".to_owned(), json!([kind, "null"]));
    if let Some(Value::Array(choices)) =
        converted.get_mut("enum").filter(|choices| choices.as_array().is_some_and(|all| !all.contains(&Value::Null)))
    {
        choices.push(Value::Null);
    }
    converted.into()
}
