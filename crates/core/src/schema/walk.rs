//! Where a schema holds other schemas, and where its references lead. No other code has its own idea of either.

use serde_json::Value;

/// What a reference such as `#/$defs/user` names inside `root`.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

/// Calls `change` on each schema that a keyword's value is, or directly holds.
pub fn each_schema_in(keyword: &str, value: &mut Value, mut change: impl FnMut(&mut Value)) {
    match (keyword, value) {
        ("properties" | "patternProperties" | "dependentSchemas", Value::Object(named)) => {
            named.values_mut().for_each(change)
        }
        ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Value::Array(all)) => all.iter_mut().for_each(change),
        ("items" | "contains" | "additionalProperties" | "unevaluatedProperties" | "propertyNames", one) => change(one),
        ("not" | "if" | "then" | "else", one) => change(one),
        _ => {}
    }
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
