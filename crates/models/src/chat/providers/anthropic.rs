//! Anthropic's Messages. It sends no temperature, prefill or forced tool, each of which newer models refuse.

use serde_json::{Value, json};

use super::{Completion, Ending, Request, text_of, usage};
use crate::chat::endpoint::Endpoint;
use crate::chat::{ModelError, Usage};

pub async fn complete(endpoint: &Endpoint, request: &Request<'_>) -> Result<Completion, ModelError> {
    let mut body = json!({
        "model": request.model,
        "max_tokens": request.reply_tokens,
        "system": [{"type": "text", "text": request.question.system, "cache_control": {"type": "ephemeral"}}],
        "messages": request.turns().collect::<Value>(),
    });
    request.attach_pictures(
        &mut body["messages"][0],
        |data| json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}),
    );
    if let Some(schema) = request.schema {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
    }
    let reply = endpoint.post("v1/messages", &body).await?;
    let ending = match reply["stop_reason"].as_str() {
        None | Some("end_turn" | "stop_sequence") => Ending::Whole,
        Some("max_tokens") => Ending::OutOfTokens,
        Some("model_context_window_exceeded") => Ending::OutOfContext,
        Some("refusal") => Ending::Refused(text_of(&reply["content"])),
        Some(other) => Ending::Other(other.to_owned()),
    };
    Ok(Completion { text: text_of(&reply["content"]), ending, usage: read_usage(&reply["usage"]) })
}

/// Anthropic counts what is read from its cache, and written to it, beside the input.
pub(super) fn read_usage(counts: &Value) -> Option<Usage> {
    let mut usage = usage(&counts["input_tokens"], &counts["output_tokens"], &counts["cache_read_input_tokens"])?;
    let written = counts["cache_creation_input_tokens"].as_u64().unwrap_or(0);
    usage.input_tokens = usage.input_tokens.saturating_add(usage.cached_tokens).saturating_add(written);
    Some(usage)
}
