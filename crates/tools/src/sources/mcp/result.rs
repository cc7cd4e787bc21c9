//! From a `tools/call` result to a step's output.

use planwright_core::data::{Data, List};
use planwright_core::output::{ATTACHMENTS, Output};
use planwright_core::schema::{compile, validate};
use serde_json::{Value, json};

use crate::binary::Binary;
use crate::call::{CallError, CallResult};

/// The one resource that a result only links to, if that is all that it gives.
pub(super) fn lone_link(reply: &Value) -> Option<&str> {
    let others: Vec<&Value> = reply["content"].as_array()?.iter().filter(|block| block["type"] != "text").collect();
    let ([link], true) = (&others[..], reply["structuredContent"].is_null() && reply["isError"] != true) else {
        return None;
    };
    link["uri"].as_str().filter(|_| link["type"] == "resource_link")
}

/// A block or a resource that holds bytes, in the form in which steps pass those on.
fn bytes_in(block: &Value) -> Option<Value> {
    let holder = block.get("resource").unwrap_or(block);
    let base64 = holder["data"].as_str().or(holder["blob"].as_str())?;
    Some(json!({"mimeType": holder["mimeType"].as_str().unwrap_or("application/octet-stream"), "base64": base64}))
}

/// What saving a block or a resource writes.
fn content_of(block: &Value) -> Option<String> {
    let Some(bytes) = bytes_in(block) else {
        return block.get("resource").unwrap_or(block)["text"].as_str().map(str::to_owned);
    };
    let is_text = |file: &Binary| file.media_type.starts_with("text/") || file.media_type.contains("json");
    let text = Binary::of(&bytes).filter(is_text).and_then(|file| String::from_utf8(file.bytes).ok());
    Some(text.unwrap_or_else(|| bytes.to_string()))
}

fn line_of(block: &Value) -> Option<String> {
    let link = block["uri"].as_str().map(|uri| format!("a link to {uri}, which was not read"));
    block["text"].as_str().or(block["resource"]["text"].as_str()).map(str::to_owned).or(link)
}

/// Some SDKs send a list as a block of JSON for each element.
fn list_of(texts: &[String]) -> Option<Data> {
    let mut list = List::new(usize::MAX);
    for text in Some(texts).filter(|texts| texts.len() != 1)? {
        list.push(Data::parse(text).ok()?.json().view()).ok()?;
    }
    Some(list.finish())
}

/// `linked` is the `resources/read` result for its [`lone_link`].
pub(super) fn read(mut reply: Value, linked: Option<&Value>, output_schema: &Value) -> CallResult {
    let (content, structured) = match reply.as_object_mut() {
        Some(fields) if fields.contains_key("content") || fields.contains_key("structuredContent") => {
            (fields.remove("content").unwrap_or_default(), fields.remove("structuredContent").unwrap_or_default())
        }
        Some(fields) if fields.keys().all(|key| ["_meta", "resultType", "isError"].contains(&key.as_str())) => {
            Default::default()
        }
        _ => return Err(CallError::Unknown("the server's reply is no tool result".to_owned())),
    };
    let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
    let lines: Vec<String> = blocks.iter().filter_map(line_of).collect();
    let (text, others) = (lines.join("\n"), Vec::from_iter(blocks.iter().filter(|block| !block["text"].is_string())));
    if reply["isError"] == true {
        return Err(CallError::Failed(if text.is_empty() {
            format!("the tool failed, and said only {}", if structured.is_null() { &content } else { &structured })
        } else {
            text
        }));
    }
    if !structured.is_null() {
        let attachments = others.iter().map(|block| bytes_in(block).unwrap_or_else(|| (*block).clone())).collect();
        return Ok(Output::of(
            with_attachments(checked(structured, output_schema)?, attachments),
            (!lines.is_empty()).then_some(text),
        ));
    }
    let linked = linked.and_then(|read| read["contents"].as_array()).filter(|contents| contents.len() == 1);
    Ok(match others[..] {
        [] if let Some(list) = list_of(&lines) => Output::of(list, lines.is_empty().then_some(text)),
        [] => Output::from_text(text),
        // The text beside one file only says that it was fetched.
        [one] if let Some(file) = one["resource"]["text"].as_str() => Output::from_text(file.to_owned()),
        [one] if let Some(file) = content_of(linked.map_or(one, |contents| &contents[0])) => {
            Output::with_text(content.clone(), Some(file))
        }
        _ if others.iter().all(|block| block["resource"]["text"].is_string()) => Output::from_text(text),
        _ => Output::with_text(content.clone(), (!text.is_empty()).then_some(text)),
    })
}

fn checked(structured: Value, output_schema: &Value) -> Result<Data, CallError> {
    let structured = super::packing::unpack(structured);
    if output_schema.is_object()
        && let Some(tree) = structured.tree()
        && let Ok(Err(cause)) = compile(output_schema).map(|validator| validate(&validator, tree))
    {
        // The tool has run, so this is no plain failure that a retry could follow.
        return Err(CallError::Unknown(format!("the tool's result breaks its own output schema: {cause}")));
    }
    Ok(structured)
}

fn with_attachments(structured: Data, attachments: Vec<Value>) -> Data {
    // Some SDKs repeat the blocks inside the structure.
    let is_there = |block: &Value| {
        let parts = [&block["base64"], &block["uri"], &block["resource"]["text"]];
        parts
            .iter()
            .filter_map(|part| part.as_str())
            .any(|part| structured.json().view().as_str().contains(&planwright_core::json::quoted(part)))
    };
    if attachments.iter().all(is_there) {
        return structured;
    }
    let value = structured.into_value();
    let mut value = if value.is_object() { value } else { json!({"result": value}) };
    value[ATTACHMENTS] = attachments.into();
    value.into()
}
