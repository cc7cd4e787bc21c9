//! A coding agent's one-shot command as a model, for people who have a subscription and no key.

use std::pin::Pin;

use planwright_core::text::clip;
use serde_json::Value;

use super::{Completion, Ending, Request, anthropic};
use crate::chat::{Fault, ModelError};

/// Starts programs, so that this crate need not know how they are kept from outliving us.
pub trait Launcher: Send + Sync {
    /// Runs a command in an empty folder, and gives what it printed. Dropping the future ends the command.
    fn run<'a>(
        &'a self,
        command: &'a Command,
        input: String,
    ) -> Pin<Box<dyn Future<Output = Result<String, ModelError>> + Send + 'a>>;
}

pub struct Command {
    pub argv: Vec<String>,
    /// The provider keys that the program may inherit.
    pub keys: Vec<String>,
    prints: Prints,
}

#[derive(Clone, Copy)]
enum Prints {
    Text,
    ClaudeJson,
    GeminiJson,
}

/// Each reads the prompt on standard input, with its tools as far off as its flags can turn them.
const PRESETS: [(&str, &[&str], &[&str], Prints); 3] = [
    (
        "claude",
        &["-p", "--output-format", "json", "--tools", "", "--strict-mcp-config", "--permission-mode", "dontAsk"],
        &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        Prints::ClaudeJson,
    ),
    (
        "codex",
        &[
            "exec",
            "--sandbox",
            "read-only",
            "--skip-git-repo-check",
            "--ephemeral",
            "-c",
            "features.shell_tool=false",
            "-c",
            "mcp_servers={}",
            "-",
        ],
        &["OPENAI_API_KEY"],
        Prints::Text,
    ),
    (
        "gemini",
        &["--output-format", "json", "--approval-mode", "plan", "--skip-trust", "-p", "Follow the instructions above."],
        &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        Prints::GeminiJson,
    ),
];

impl Command {
    /// `name` is `AGENT` or `AGENT:MODEL`, unless the settings give a command of their `own`.
    pub(in crate::chat) fn of(name: &str, own: &[String]) -> Result<Self, ModelError> {
        if !own.is_empty() {
            return Ok(Self { argv: own.to_vec(), keys: Vec::new(), prints: Prints::Text });
        }
        let (agent, model) = name.split_once(':').unwrap_or((name, ""));
        let (program, flags, keys, prints) = PRESETS.into_iter().find(|preset| preset.0 == agent).ok_or_else(|| {
            Fault::Setup
                .because("the agents are `claude`, `codex` and `gemini`; any other needs a `command` in the settings")
        })?;
        let mut argv: Vec<String> = [program].iter().chain(flags).map(|word| (*word).to_owned()).collect();
        argv.extend((!model.is_empty()).then(|| format!("--model={model}")));
        Ok(Self { argv, keys: keys.iter().map(|key| (*key).to_owned()).collect(), prints })
    }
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
    let reply: Value = serde_json::from_str(&printed).unwrap_or_default();
    let (text, usage) = match command.prints {
        Prints::Text => (Some(printed.as_str()), None),
        // A prompt that a hook has blocked counts as a success, of no turns.
        Prints::ClaudeJson if reply["is_error"] == true || reply["num_turns"] == 0 => (None, None),
        Prints::ClaudeJson => (reply["result"].as_str(), anthropic::read_usage(&reply["usage"])),
        Prints::GeminiJson => (reply["response"].as_str().filter(|_| reply["error"].is_null()), None),
    };
    let text = text.ok_or_else(|| {
        let said = reply["result"].as_str().or(reply["error"]["message"].as_str()).unwrap_or(&printed);
        Fault::Rejected.because(format!("`{}` gave no answer: {}", command.argv[0], clip(said.trim(), 400)))
    })?;
    Ok(Completion { text: text.to_owned(), ending: Ending::Whole, usage })
}
