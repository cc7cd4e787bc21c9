//! How each known coding agent is started with no tools, hooks or servers of its own.

use std::path::Path;

use crate::chat::{Fault, ModelError};

pub struct Command {
    pub argv: Vec<String>,
    /// The provider keys that the program may inherit.
    pub keys: Vec<String>,
    pub variables: &'static [(&'static str, &'static str)],
    /// Paths in its otherwise empty folder, each with its text.
    pub files: &'static [(&'static str, &'static str)],
    pub(super) prints: Prints,
}

#[derive(Clone, Copy)]
pub(super) enum Prints {
    Text,
    ClaudeJson,
    GeminiJson,
}

struct Agent {
    program: &'static str,
    package: &'static str,
    /// With these it reads the prompt on standard input, and prints its answer.
    one_shot: &'static [&'static str],
    /// Added to any command of this agent, unless it has the flag, since a second one is an error.
    once: &'static [&'static [&'static str]],
    /// Added to any command of this agent.
    toolless: &'static [&'static str],
    variables: &'static [(&'static str, &'static str)],
    files: &'static [(&'static str, &'static str)],
    keys: &'static [&'static str],
    prints: Prints,
}

/// Codex takes its last tools from its list of models, whose first entry is also its default.
const CODEX_MODELS: &str = r#"{"models": [{"slug": "gpt-6.3-astra", "display_name": "none", "supported_reasoning_levels": [],
"shell_type": "disabled", "visibility": "hide", "supported_in_api": true, "priority": 0, "base_instructions": "",
"support_verbosity": false, "truncation_policy": {"mode": "bytes", "limit": 10000}, "experimental_supported_tools": []}]}"#;

#[rustfmt::skip]
const AGENTS: [Agent; 3] = [
    Agent {
        program: "claude",
        package: "@anthropic-ai/claude-code",
        one_shot: &["-p", "--output-format", "json"],
        once: &[],
        // `--tools` adds to an earlier one, which only `--disallowedTools` takes back.
        toolless: &[
            "--tools", "", "--disallowedTools", "*", "--strict-mcp-config", "--permission-mode", "dontAsk",
            "--safe-mode", "--disable-slash-commands", "--no-session-persistence",
        ],
        // Otherwise `@PATH` in a prompt sends that file.
        variables: &[("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")],
        files: &[],
        // With `ANTHROPIC_API_KEY` it would bill that key in the place of the sign-in.
        keys: &["ANTHROPIC_AUTH_TOKEN"],
        prints: Prints::ClaudeJson,
    },
    Agent {
        program: "codex",
        package: "@openai/codex",
        one_shot: &["exec", "-"],
        // Tables of the settings are merged, so the user's MCP servers go only with the whole file.
        once: &[&["--sandbox", "read-only"], &["--skip-git-repo-check"], &["--ephemeral"], &["--ignore-user-config"]],
        toolless: &[
            "-c", "model_catalog_json=models.json", "-c", "features.shell_tool=false", "-c", "features.view_image=false",
            "-c", "features.goals=false", "-c", "features.apps=false", "-c", "features.plugins=false",
            "-c", "features.hooks=false", "-c", "features.image_generation=false", "-c", "agents.enabled=false",
            "-c", "web_search=disabled", "-c", "tools.experimental_request_user_input.enabled=false",
            "-c", "approval_policy=never",
        ],
        variables: &[],
        files: &[("models.json", CODEX_MODELS)],
        keys: &["CODEX_API_KEY"],
        prints: Prints::Text,
    },
    Agent {
        program: "gemini",
        package: "@google/gemini-cli",
        one_shot: &["--output-format", "json", "--approval-mode", "default", "-p", "Follow the instructions above."],
        once: &[],
        // The second policy outranks `--yolo`, and is ignored where the system has policies.
        toolless: &[
            "--skip-trust", "--policy", "no-tools.toml", "--admin-policy", "no-tools.toml",
            "--allowed-mcp-server-names", "planwright-none", "--extensions", "none",
        ],
        // Only then does it read the folder's settings.
        variables: &[("GEMINI_CLI_TRUST_WORKSPACE", "true")],
        files: &[
            ("no-tools.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"),
            (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ],
        keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        prints: Prints::GeminiJson,
    },
];

/// Programs that start the one which a later word names.
const LAUNCHERS: [&str; 12] =
    ["npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "bun", "node", "env", "nice", "timeout", "mise"];

fn program_in(word: &str) -> &str {
    Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or(word)
}

fn agent_named(word: &str) -> Option<&'static Agent> {
    AGENTS.iter().find(|agent| program_in(word) == agent.program || word.contains(agent.package))
}

/// The known agent that a user's own command starts.
fn agent_in(own: &[String]) -> Result<Option<&'static Agent>, ModelError> {
    let program = own.first().map_or("", |word| program_in(word));
    if planwright_core::policy::SHELLS.contains(&program) {
        let commands = own[1..].iter().flat_map(|line| line.split(['|', ';', '&', '(']));
        let mut programs = commands.filter_map(|command| {
            command.split_whitespace().find(|word| {
                !word.contains('=') && *word != "exec" && !word.starts_with('-') && !LAUNCHERS.contains(word)
            })
        });
        if let Some(agent) = programs.find_map(agent_named) {
            let cause = format!(
                "its `command` starts `{}` in a shell, where its tools cannot be turned off; name it as the program",
                agent.program
            );
            return Err(Fault::Setup.because(cause));
        }
    }
    Ok(own.iter().take(if LAUNCHERS.contains(&program) { usize::MAX } else { 1 }).find_map(|word| agent_named(word)))
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

impl Command {
    /// `name` is `AGENT` or `AGENT:MODEL`, unless the settings give a command of their `own`. They may also name `keys`.
    pub(in crate::chat) fn of(name: &str, own: &[String], keys: &[String]) -> Result<Self, ModelError> {
        let mut command =
            Self { argv: own.to_vec(), keys: keys.to_vec(), variables: &[], files: &[], prints: Prints::Text };
        let (program, model) = name.split_once(':').unwrap_or((name, ""));
        let agent = if own.is_empty() {
            let unknown = "the agents are `claude`, `codex` and `gemini`; any other needs a `command` in the settings";
            let agent =
                AGENTS.iter().find(|agent| agent.program == program).ok_or_else(|| Fault::Setup.because(unknown))?;
            command.argv = [owned(&[program]), owned(agent.one_shot)].concat();
            command.argv.extend((!model.is_empty()).then(|| format!("--model={model}")));
            command.keys.extend(owned(agent.keys));
            agent
        } else {
            let Some(agent) = agent_in(own)? else { return Ok(command) };
            agent
        };
        let has = |flag: &str| {
            own.iter().any(|word| {
                word.split('=').next() == Some(flag)
                    || flag == "--sandbox" && ["-s", "--full-auto"].contains(&word.as_str())
            })
        };
        command.argv.extend(agent.once.iter().filter(|words| !has(words[0])).flat_map(|words| owned(words)));
        command.argv.extend(owned(agent.toolless));
        let prints_json = command.argv.iter().any(|word| word == "json" || word.ends_with("=json"));
        Ok(Self {
            variables: agent.variables,
            files: agent.files,
            prints: if prints_json { agent.prints } else { Prints::Text },
            ..command
        })
    }
}
