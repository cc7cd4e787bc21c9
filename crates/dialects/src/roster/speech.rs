//! The closing speech, from what the tools really gave.

use planwright_core::text::clip;
use serde_json::Value;

const RESULT_CHARS: usize = 300;

/// Data as it can be read aloud.
pub fn spoken(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        Value::Array(items) => items.iter().take(20).map(spoken).collect::<Vec<_>>().join("; "),
        Value::Object(fields) if fields.len() == 1 => fields.values().map(spoken).collect(),
        Value::Object(fields) => {
            let said =
                fields.iter().take(20).map(|(name, inner)| (name, spoken(inner))).filter(|(_, said)| !said.is_empty());
            said.map(|(name, said)| format!("{} {said}", name.replace('_', " "))).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

pub fn sentence(text: &str) -> String {
    let text: String = text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect();
    if text.ends_with(['.', '!', '?', '…']) { text } else { text + "." }
}

/// Each result comes with the words that asked for it, in the order asked.
pub fn closing(results: &[(&str, Result<String, String>)], dropped: &[String]) -> String {
    let said = results.iter().map(|(asked, result)| match result {
        Ok(found) if found.is_empty() => format!("{asked}: done"),
        Ok(found) => format!("{asked}: {}", clip(found, RESULT_CHARS)),
        Err(cause) => format!("\"{asked}\" failed: {}", clip(&spoken(&cause.as_str().into()), RESULT_CHARS)),
    });
    let left = dropped.iter().map(|asked| format!("No one on the team can do \"{asked}\", so I left it out"));
    said.chain(left).map(|text| sentence(&text)).collect::<Vec<_>>().join(" ")
}
