//! Keeps known secrets out of all that the gate gives an agent.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::BoxFuture;
use planwright_net::secrets::Secrets;
use planwright_tools::call::{Attempt, CallError};
use serde_json::Value;

/// An MCP result, whose own structure stays whole whatever the secrets are.
pub(super) fn hide_in_result(result: &mut Value, secrets: &Secrets) {
    for (name, part) in result.as_object_mut().into_iter().flatten() {
        match (name.as_str(), part) {
            ("content", Value::Array(blocks)) => blocks.iter_mut().for_each(|block| hide_in_block(block, secrets)),
            ("resultType", _) => {}
            (_, part) => *part = secrets.hidden(part.take()),
        }
    }
}

fn hide_in_block(block: &mut Value, secrets: &Secrets) {
    for (name, field) in block.as_object_mut().into_iter().flatten() {
        match (name.as_str(), field) {
            ("type" | "size", _) => {}
            ("resource", resource) => hide_in_block(resource, secrets),
            ("blob" | "data", Value::String(encoded)) => {
                if let Some(hidden) = hidden_in_base64(encoded, secrets) {
                    *encoded = hidden;
                }
            }
            (_, Value::String(text)) => *text = secrets.hide(text),
            (_, other) => *other = secrets.hidden(other.take()),
        }
    }
}

/// In bytes that are no text, such as a picture's, a short secret would be found by chance.
fn hidden_in_base64(encoded: &str, secrets: &Secrets) -> Option<String> {
    let Ok(bytes) = BASE64_STANDARD.decode(encoded) else { return Some(secrets.distinctive().hide(encoded)) };
    let secrets = if str::from_utf8(&bytes).is_ok() { secrets.clone() } else { secrets.distinctive() };
    let mut hidden = Vec::new();
    for chunk in bytes.utf8_chunks() {
        match chunk.valid() {
            short if short.len() < 4 => hidden.extend(short.as_bytes()),
            text => hidden.extend(secrets.hide(text).as_bytes()),
        }
        hidden.extend(chunk.invalid());
    }
    (hidden != bytes).then(|| BASE64_STANDARD.encode(hidden))
}

/// Passes a call's progress on without its secrets.
pub(super) struct Discreet(pub Arc<dyn Attempt>, pub Secrets);

impl Attempt for Discreet {
    fn report_progress(&self, done: f64, total: Option<f64>, message: Option<String>) {
        self.0.report_progress(done, total, message.map(|message| self.1.hide(&message)));
    }

    fn store_handle(&self, handle: String) -> BoxFuture<'_, Result<(), CallError>> {
        self.0.store_handle(handle)
    }
}
