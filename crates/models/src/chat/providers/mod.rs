//! An adapter for each wire format. It translates one request and its reply; waiting and trying again are the client's.

pub(super) mod agents;
pub(super) mod anthropic;
pub(super) mod cli;
pub(super) mod ollama;
pub(super) mod openai;

use serde_json::{Value, json};

use super::{Question, Usage};

pub(super) struct Request<'a> {
    pub model: &'a str,
    pub question: &'a Question,
    pub schema: Option<&'a Value>,
    /// The most tokens of the reply.
    pub reply_tokens: u64,
    /// A local model has turned out to think, whatever it is told.
    pub thinks: bool,
}

impl Request<'_> {
    /// The conversation without the system's part.
    fn turns(&self) -> impl Iterator<Item = Value> {
        let roles = ["user", "assistant"].into_iter().cycle();
        self.question.turns.iter().zip(roles).map(|(text, role)| json!({"role": role, "content": text}))
    }

    /// Turns the first of the user's messages into blocks, if there are pictures to go with it.
    fn attach_pictures(&self, message: &mut Value, block: impl Fn(&str) -> Value) {
        if !self.question.pictures.is_empty() {
            let text = json!({"type": "text", "text": message["content"]});
            message["content"] = self.question.pictures.iter().map(|picture| block(picture)).chain([text]).collect();
        }
    }

    fn messages(&self) -> Value {
        std::iter::once(json!({"role": "system", "content": self.question.system})).chain(self.turns()).collect()
    }
}

pub(super) enum Ending {
    Whole,
    OutOfTokens,
    OutOfContext,
    Refused(String),
    /// Any other reason, which may be one that is newer than we are.
    Other(String),
}

pub(super) struct Completion {
    pub text: String,
    pub ending: Ending,
    /// Tokens only, and `None` if the provider did not count them.
    pub usage: Option<Usage>,
}

fn usage(input: &Value, output: &Value, cached: &Value) -> Option<Usage> {
    Some(Usage {
        input_tokens: input.as_u64()?,
        output_tokens: output.as_u64()?,
        cached_tokens: cached.as_u64().unwrap_or(0),
        ..Usage::default()
    })
}

/// Held to a schema, some servers file a reasoning model's whole answer under its thoughts.
fn answer_of(message: &Value, request: &Request<'_>) -> String {
    let is_answer = |thoughts: &&str| request.schema.is_some() && serde_json::from_str::<Value>(thoughts).is_ok();
    let thoughts =
        ["reasoning_content", "reasoning", "thinking"].iter().filter_map(|name| message[name].as_str()).find(is_answer);
    Some(text_of(&message["content"]))
        .filter(|text| !text.trim().is_empty())
        .or(thoughts.map(str::to_owned))
        .unwrap_or_default()
}

/// Content that is a string, or a list of blocks of which some are text.
fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}
