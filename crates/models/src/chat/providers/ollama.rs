//! Ollama's own API, which unlike its `/v1` lets us set the context and forbid the silent cutting of a prompt.

use serde_json::{Value, json};

use super::{Completion, Ending, Request, answer_of, usage};
use crate::chat::endpoint::Endpoint;
use crate::chat::id::billions_in;
use crate::chat::{Fault, ModelError};

pub async fn complete(endpoint: &Endpoint, context: usize, request: &Request<'_>) -> Result<Completion, ModelError> {
    let mut body = json!({
        "model": request.model,
        "messages": request.messages(),
        "stream": false,
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": context, "num_predict": request.reply_tokens, "temperature": 0},
    });
    // gpt-oss cannot be told not to think, only how much.
    if request.model.to_lowercase().contains("gpt-oss") {
        body["think"] = "low".into();
    } else if !request.thinks {
        body["think"] = false.into();
    }
    if !request.question.pictures.is_empty() {
        body["messages"][1]["images"] = json!(request.question.pictures);
    }
    if let Some(schema) = request.schema {
        body["format"] = schema.clone();
    }
    let reply = endpoint.post("api/chat", &body).await.map_err(|mut error| {
        if error.fault == Fault::NotFound {
            error.message += &format!("; `ollama pull {}` fetches it", request.model);
        }
        error
    })?;
    let ending = match reply["done_reason"].as_str() {
        _ if reply["done"] == false => Ending::Other("it was not done".to_owned()),
        None | Some("stop") => Ending::Whole,
        Some("length") => Ending::OutOfTokens,
        Some(other) => Ending::Other(other.to_owned()),
    };
    let usage = usage(&reply["prompt_eval_count"], &reply["eval_count"], &Value::Null);
    Ok(Completion { text: answer_of(&reply["message"], request), ending, usage })
}

/// The model's size in billions of parameters, for a name that does not tell it.
pub async fn billions(endpoint: &Endpoint, model: &str) -> Option<f32> {
    billions_in(endpoint.post("api/show", &json!({"model": model})).await.ok()?["details"]["parameter_size"].as_str()?)
}
