//! Whether a value fits a schema, and if not, why.

use serde_json::Value;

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
