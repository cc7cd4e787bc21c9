//! A coding agent's one-shot command as a model, for people who have a subscription and no key.

use std::pin::Pin;

use planwright_core::text::clip;
use serde_json::Value;

use super::agents::{Command, Prints};
use super::{Completion, Ending, Request, anthropic};
use crate::chat::{Fault, ModelError, Usage};

/// Starts programs, so that this crate need not know how they are kept from outliving us.
pub trait Launcher: Send + Sync {
    /// Runs a command in a folder that has only its `files`, and gives what it printed. Dropping the future ends the command.
    fn run<'a>(
        &'a self,
        command: &'a Command,
        input: String,
    ) -> Pin<Box<dyn Future<Output = Result<String, ModelError>> + Send + 'a>>;
}

/// What an agent has printed as JSON. With its verbose view on, Claude Code prints every message, and the result last.
pub fn result_in(printed: &str) -> Value {
    match serde_json::from_str(printed).unwrap_or_default() {
        Value::Array(messages) => messages.into_iter().rfind(|message| message["type"] == "result").unwrap_or_default(),
        one => one,
    }
}

/// Gemini CLI counts for each model that it has asked, and thoughts only in the total.
fn gemini_usage(reply: &Value) -> Option<Usage> {
    let models = reply["stats"]["models"].as_object().filter(|models| !models.is_empty())?;
    let sum =
        |name: &str| models.values().filter_map(|model| model["tokens"][name].as_u64()).fold(0, u64::saturating_add);
    let output_tokens = sum("total").saturating_sub(sum("prompt"));
    Some(Usage { input_tokens: sum("prompt"), output_tokens, cached_tokens: sum("cached"), ..Usage::default() })
}

pub async fn complete(
    launcher: &dyn Launcher,
    command: &Command,
    request: &Request<'_>,
) -> Result<Completion, ModelError> {
    let mut prompt = request.question.system.clone();
    for (turn, heading) in request.question.turns.iter().zip(["", "You replied:\n"].into_iter().cycle()) {
        prompt += &format!("\n\n{heading}{turn}");
    }
    let printed = launcher.run(command, prompt).await?;
    let reply = result_in(&printed);
    let (text, usage) = match command.prints {
        Prints::Text => (Some(printed.as_str()), None),
        // A prompt that a hook has blocked counts as a success, of no turns.
        Prints::ClaudeJson if reply["is_error"] == true || reply["num_turns"] == 0 => (None, None),
        Prints::ClaudeJson => (reply["result"].as_str(), anthropic::read_usage(&reply["usage"])),
        Prints::GeminiJson => (reply["response"].as_str().filter(|_| reply["error"].is_null()), gemini_usage(&reply)),
    };
    let text = text.ok_or_else(|| {
        let said = reply["result"].as_str().or(reply["error"]["message"].as_str()).unwrap_or(&printed);
        Fault::Rejected.because(format!("`{}` gave no answer: {}", command.argv[0], clip(said.trim(), 400)))
    })?;
    Ok(Completion { text: text.to_owned(), ending: Ending::Whole, usage })
}
