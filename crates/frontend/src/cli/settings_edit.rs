//! Changes another program's JSON settings, and keeps their comments and layout.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Json(#[from] jsonc_parser::errors::ParseError),
    #[error(transparent)]
    Toml(#[from] planwright_tools::files::FileError),
    #[error("`{0}` is not as this client writes it")]
    Unexpected(String),
    #[error("it already starts `{name}` with {args}; remove [mcp_servers.{name}] to register this project instead")]
    Taken { name: &'static str, args: Value },
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, inner)| (name.clone(), input(inner))).collect())
        }
        text => text.as_str().unwrap_or_default().into(),
    }
}

/// Edits the object under `key`, and keeps the comments and layout of all else.
pub fn in_json(text: &str, key: &str, edit: impl FnOnce(CstObject) -> Option<()>) -> Result<String, EditError> {
    let root = CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &Default::default())?;
    let edited = root.object_value().and_then(|top| top.object_value_or_create(key)).and_then(edit);
    edited.map(|()| root.to_string()).ok_or_else(|| EditError::Unexpected(key.to_owned()))
}
