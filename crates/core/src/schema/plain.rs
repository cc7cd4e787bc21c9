//! Schemas as other programs' models can be shown them. Values are still checked against the originals.

use serde_json::{Value, json};

use super::{Shape, each_schema_in, resolve};

/// Ends the expansion of a schema that refers to itself, or fans out.
const DEEPEST_REFERENCE: usize = 4;
const MOST_REFERENCES: usize = 500;

/// Calls `change` on each schema directly inside this one.
fn each_inside(schema: &mut Value, change: &mut impl FnMut(&mut Value)) {
    for (keyword, inner) in schema.as_object_mut().into_iter().flatten() {
        // Clients are sent these two as their server wrote them.
        if !matches!(keyword.as_str(), "dependentSchemas" | "unevaluatedProperties") {
            each_schema_in(keyword, inner, &mut *change);
        }
    }
}

fn inline(schema: &mut Value, root: &Value, depth: usize, left: &mut usize) {
    let Some(fields) = schema.as_object_mut() else { return };
    fields.retain(|keyword, _| keyword != "$defs" && keyword != "definitions");
    let Some(reference) = fields.shift_remove("$ref") else {
        return each_inside(schema, &mut |inner| inline(inner, root, depth, left));
    };
    let target = reference.as_str().and_then(|reference| resolve(root, reference)?.as_object());
    let is_whole = depth < DEEPEST_REFERENCE && *left > 0;
    *left = left.saturating_sub(1);
    for (keyword, value) in target.into_iter().flatten().filter(|(keyword, _)| is_whole || *keyword == "type") {
        fields.entry(keyword).or_insert_with(|| value.clone());
    }
    inline(schema, root, depth + 1, left);
}

/// Each `$ref` is replaced by what it leads to.
pub fn without_references(schema: &Value) -> Value {
    let mut plain = schema.clone();
    inline(&mut plain, schema, 0, &mut { MOST_REFERENCES });
    plain
}

fn complete(schema: &mut Value) {
    if schema["type"] == "array" && schema.get("items").is_none() {
        schema["items"] = json!({});
    }
    each_inside(schema, &mut complete);
}

/// A tool's input without what some providers refuse: references, alternatives at the top, and lists with no `items`.
pub fn for_providers(schema: &Value) -> Value {
    let mut plain = without_references(schema);
    let required: Value =
        Shape::of(&plain).always_required().into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect();
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let Some(Value::Array(parts)) = plain.as_object_mut().and_then(|fields| fields.shift_remove(keyword)) else {
            continue;
        };
        for (name, field) in parts.iter().filter_map(|part| part["properties"].as_object()).flatten() {
            if plain["properties"].is_null()
                || plain["properties"].as_object().is_some_and(|known| !known.contains_key(name))
            {
                plain["properties"][name] = field.clone();
            }
        }
        (plain["type"], plain["required"]) = ("object".into(), required.clone());
    }
    complete(&mut plain);
    plain
}
