//! JSON Schemas: what they say of a value, and whether a value fits.

mod plain;
mod shape;
mod types;

use serde_json::Value;

pub use plain::{for_providers, without_references};
pub use shape::Shape;
pub use types::Types;

fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

/// The first reference that leads nowhere inside the schema. Remote references are never fetched.
pub fn dangling_reference(root: &Value) -> Option<&str> {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        match node {
            Value::Object(fields) => {
                if let Some(reference) = fields.get("$ref").and_then(Value::as_str) {
                    // Anchors and percent-encoded names are left to the validator.
                    let plain = reference.starts_with("#/") && !reference.contains('%');
                    if (plain && resolve(root, reference).is_none()) || !reference.starts_with('#') {
                        return Some(reference);
                    }
                }
                let is_data = |key: &str| matches!(key, "default" | "const" | "enum" | "examples" | "example");
                pending.extend(fields.iter().filter(|(key, _)| !is_data(key)).map(|(_, inner)| inner));
            }
            Value::Array(items) => pending.extend(items),
            _ => {}
        }
    }
    None
}

pub fn compile(schema: &Value) -> Result<jsonschema::Validator, String> {
    jsonschema::validator_for(schema).map_err(|error| {
        let cause = crate::text::clip(&error.to_string(), 200).into_owned();
        match error.instance_path().as_str() {
            "" => cause,
            place => format!("{cause} (at `{place}`)"),
        }
    })
}

/// Says why a value fails, without repeating a value that may be very long.
pub fn explain(error: &jsonschema::ValidationError<'_>) -> String {
    let shown = crate::text::clip(&error.instance().to_string(), 60).into_owned();
    crate::text::clip(&error.masked_with(shown).to_string(), 300).into_owned()
}

/// Every reason why `value` fails, in one line.
pub fn validate(validator: &jsonschema::Validator, value: &Value) -> Result<(), String> {
    if validator.is_valid(value) {
        return Ok(());
    }
    let describe = |error: jsonschema::ValidationError<'_>| match error.instance_path().as_str() {
        "" => explain(&error),
        place => format!("`{}`: {}", &place[1..], explain(&error)),
    };
    Err(validator.iter_errors(value).take(5).map(describe).collect::<Vec<_>>().join("; "))
}
