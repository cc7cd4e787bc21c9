//! Bytes that are not text, as steps pass them on: `{"mimeType": ..., "base64": ...}`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

pub struct Binary {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Written {
    mime_type: String,
    base64: String,
}

impl Binary {
    pub fn to_value(&self) -> Value {
        json!({"mimeType": self.media_type, "base64": BASE64_STANDARD.encode(&self.bytes)})
    }

    pub fn decode(media_type: &str, base64: &str) -> Option<Self> {
        Some(Self { media_type: media_type.to_owned(), bytes: BASE64_STANDARD.decode(base64).ok()? })
    }

    /// An argument that takes only a string gets such an output as its JSON.
    pub fn in_text(text: &str) -> Option<Self> {
        let is_ours = text.starts_with(r#"{"mimeType":""#) && text.ends_with(r#""}"#);
        let written: Written = is_ours.then(|| serde_json::from_str(text).ok())??;
        Self::decode(&written.mime_type, &written.base64)
    }

    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::in_text(text),
            _ => Written::deserialize(value).ok().and_then(|written| Self::decode(&written.mime_type, &written.base64)),
        }
    }
}
