//! The shape that was seen of a tool's output, on one line.

use planwright_core::seen::IN_TEXT;
use serde_json::Value;

pub fn seen(shape: &Value) -> String {
    format!("seen{}: {}", if shape[IN_TEXT] == true { " in its text" } else { "" }, outline(shape))
}

fn outline(shape: &Value) -> String {
    let field = |(name, inner): (&String, &Value)| match outline(inner) {
        outline if outline.is_empty() => name.clone(),
        outline => format!("{name}: {outline}"),
    };
    let named = shape["properties"].as_object().into_iter().flatten().map(field);
    let others = shape.get("additionalProperties").map(|inner| field((&"*".to_owned(), inner)));
    match named.chain(others).collect::<Vec<_>>() {
        _ if shape.get("items").is_some() || shape["type"] == "array" => format!("[{}]", outline(&shape["items"])),
        fields if !fields.is_empty() || shape["type"] == "object" => format!("{{{}}}", fields.join(", ")),
        _ => shape["format"].as_str().unwrap_or_default().to_owned(),
    }
}
