//! From a `tools/call` result to a step's output.

use planwright_core::output::Output;
use planwright_core::schema::{compile, validate};
use serde_json::Value;

use crate::call::{CallError, CallResult};

pub(super) fn read(mut reply: Value, output_schema: &Value) -> CallResult {
    let (content, structured) = match reply.as_object_mut() {
        Some(fields) => {
            (fields.remove("content").unwrap_or_default(), fields.remove("structuredContent").unwrap_or_default())
        }
        None => return Err(CallError::Unknown("the server's reply is no tool result".to_owned())),
    };
    let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
    let texts: Vec<&str> =
        blocks.iter().filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str())).collect();
    let text = texts.join("\n");
    if reply["isError"] == true {
        return Err(CallError::Failed(if text.is_empty() {
            format!("the tool failed, and said only {}", if structured.is_null() { &content } else { &structured })
        } else {
            text
        }));
    }
    if structured.is_null() {
        // Images and other blocks that have no text are kept as the server sent them.
        return Ok(if texts.len() == blocks.len() {
            Output::from_text(text)
        } else {
            Output::with_text(content, (!text.is_empty()).then_some(text))
        });
    }
    let structured = super::packing::unpack(structured);
    if output_schema.is_object()
        && let Some(tree) = structured.tree()
        && let Ok(Err(cause)) = compile(output_schema).map(|validator| validate(&validator, tree))
    {
        // The tool has run, so this is no plain failure that a retry could follow.
        return Err(CallError::Unknown(format!("the tool's result breaks its own output schema: {cause}")));
    }
    Ok(Output::of(structured, (!texts.is_empty()).then_some(text)))
}
