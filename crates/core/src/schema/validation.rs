//! Whether a value fits a schema, and if not, why.

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::text::clip;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SchemaError {
    /// The schema itself is wrong, at this pointer into it.
    #[error("{cause}{}", if place.is_empty() { String::new() } else { format!(" (at `{place}`)") })]
    Invalid { place: String, cause: String },
    /// The first few reasons why a value does not fit it.
    #[error("{}", .0.join("; "))]
    Mismatch(Vec<String>),
}

pub fn compile(schema: &Value) -> Result<Validator, SchemaError> {
    let repaired = |_| {
        let mut schema = schema.clone();
        super::patterns::repair(&mut schema);
        jsonschema::validator_for(&schema)
    };
    jsonschema::validator_for(schema).or_else(repaired).map_err(|error| SchemaError::Invalid {
        place: error.instance_path().as_str().to_owned(),
        cause: clip(&error.to_string(), 200).into_owned(),
    })
}

/// Says why a value fails, without repeating a value that may be very long.
pub fn explain(error: &ValidationError<'_>) -> String {
    let shown = clip(&error.instance().to_string(), 60).into_owned();
    clip(&error.masked_with(shown).to_string(), 300).into_owned()
}

pub fn validate(validator: &Validator, value: &Value) -> Result<(), SchemaError> {
    if validator.is_valid(value) {
        return Ok(());
    }
    let describe = |error: ValidationError<'_>| match error.instance_path().as_str() {
        "" => explain(&error),
        place => format!("`{}`: {}", &place[1..], explain(&error)),
    };
    Err(SchemaError::Mismatch(validator.iter_errors(value).take(5).map(describe).collect()))
}
