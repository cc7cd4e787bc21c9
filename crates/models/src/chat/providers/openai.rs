//! OpenAI's Chat Completions, which OpenRouter, Gemini and most local servers also speak.

use serde_json::json;

use super::{Completion, Ending, Request, answer_of, usage};
use crate::chat::endpoint::Endpoint;
use crate::chat::{Fault, ModelError, ModelId, Provider, SchemaRules};

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    OpenAi,
    OpenRouter,
    Gemini,
    /// llama.cpp, vLLM, Ollama's `/v1` and their like.
    Compatible,
}

impl Flavour {
    pub fn of(id: &ModelId, endpoint: &Endpoint) -> Self {
        let is_numbered =
            |family: &str| id.name.strip_prefix(family).is_some_and(|rest| rest.starts_with(char::is_numeric));
        match id.provider {
            Provider::OpenRouter => Self::OpenRouter,
            Provider::Gemini => Self::Gemini,
            // One of OpenAI's own models behind a proxy keeps OpenAI's rules.
            _ if !endpoint.has_own_address
                || endpoint.place().ends_with("openai.com")
                || is_numbered("gpt-")
                || is_numbered("o") =>
            {
                Self::OpenAi
            }
            _ => Self::Compatible,
        }
    }

    pub fn schema_rules(self) -> SchemaRules {
        match self {
            Self::OpenAi | Self::OpenRouter => SchemaRules::Strict,
            Self::Gemini => SchemaRules::Closed,
            Self::Compatible => SchemaRules::Grammar,
        }
    }
}

pub async fn complete(endpoint: &Endpoint, flavour: Flavour, request: &Request<'_>) -> Result<Completion, ModelError> {
    let reply = match send(endpoint, flavour, request).await {
        // The server has named the field that it wants, so it is OpenAI's after all.
        Err(error) if flavour == Flavour::Compatible && error.message.contains("max_completion_tokens") => {
            send(endpoint, Flavour::OpenAi, &Request { schema: None, ..*request }).await
        }
        other => other,
    }?;
    let choice = reply["choices"].get(0).ok_or_else(|| Fault::Unusable.because("the reply has no choices"))?;
    let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let ending = match (refusal, choice["finish_reason"].as_str()) {
        (Some(refusal), _) => Ending::Refused(refusal.to_owned()),
        (_, Some("content_filter")) => Ending::Refused("a content filter stopped it".to_owned()),
        (_, Some("length")) => Ending::OutOfTokens,
        (_, None | Some("stop" | "eos" | "end_turn")) => Ending::Whole,
        (_, Some(other)) => Ending::Other(other.to_owned()),
    };
    let counts = &reply["usage"];
    // Gemini counts thoughts only in the total.
    let rest = counts["total_tokens"]
        .as_u64()
        .zip(counts["prompt_tokens"].as_u64())
        .map(|(total, prompt)| total.saturating_sub(prompt));
    let usage = usage(
        &counts["prompt_tokens"],
        &rest.max(counts["completion_tokens"].as_u64()).into(),
        &counts["prompt_tokens_details"]["cached_tokens"],
    );
    Ok(Completion { text: answer_of(&choice["message"], request), ending, usage })
}

async fn send(endpoint: &Endpoint, flavour: Flavour, request: &Request<'_>) -> Result<serde_json::Value, ModelError> {
    let mut body = json!({"model": request.model, "messages": request.messages()});
    body[if flavour == Flavour::OpenAi { "max_completion_tokens" } else { "max_tokens" }] = request.reply_tokens.into();
    request.attach_pictures(
        &mut body["messages"][1],
        |data| json!({"type": "image_url", "image_url": {"url": format!("data:image/jpeg;base64,{data}")}}),
    );
    // Hosted reasoning models refuse a temperature, and small local ones need it to be 0.
    if flavour == Flavour::Compatible {
        body["temperature"] = 0.into();
    }
    // A grammar leaves a local model no room for its thoughts.
    if let Some(schema) = request.schema.filter(|_| !request.thinks) {
        let is_strict = flavour.schema_rules() == SchemaRules::Strict;
        body["response_format"] =
            json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": is_strict, "schema": schema}});
        if flavour == Flavour::OpenRouter {
            body["provider"] = json!({"require_parameters": true});
        }
    }
    endpoint.post("chat/completions", &body).await
}
