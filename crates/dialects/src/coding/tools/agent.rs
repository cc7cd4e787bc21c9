//! How a coding agent is started, and how its reply is read.

use planwright_models::chat::result_in;
use planwright_tools::call::CallError;
use planwright_tools::process;

/// Stands for the path of the file that holds the prompt.
const PROMPT_FILE: &str = "PROMPT_FILE";
/// Likewise for the file that holds [`POLICY`].
const POLICY_FILE: &str = "POLICY_FILE";
/// Gemini CLI leaves its plan mode with every tool allowed. `--policy` would replace the user's own rules.
pub(super) const POLICY: &str = "[[rule]]\ntoolName = \"enter_plan_mode\"\ndecision = \"deny\"\npriority = 999\n";

struct Preset {
    program: &'static str,
    /// The narrowest that let it edit files unasked. The prompt comes on standard input unless they name its file.
    flags: &'static [&'static str],
    keys: &'static [&'static str],
}

const PRESETS: [Preset; 4] = [
    Preset {
        program: "claude",
        flags: &["-p", "--output-format", "json", "--permission-mode", "acceptEdits"],
        // With `ANTHROPIC_API_KEY` it would bill that key in the place of the sign-in.
        keys: &["ANTHROPIC_AUTH_TOKEN"],
    },
    Preset { program: "codex", flags: &["exec", "--sandbox", "workspace-write", "-"], keys: &["CODEX_API_KEY"] },
    Preset {
        program: "gemini",
        flags: &[
            "--output-format",
            "json",
            "--approval-mode",
            "auto_edit",
            "--skip-trust",
            "--admin-policy",
            POLICY_FILE,
            "-p",
            "Do the task above.",
        ],
        keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    Preset {
        program: "aider",
        flags: &[
            "--yes-always",
            "--no-auto-commits",
            "--no-stream",
            "--no-check-update",
            "--no-gitignore",
            "--message-file",
            PROMPT_FILE,
        ],
        keys: &["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"],
    },
];

pub(super) struct Launch {
    pub argv: Vec<String>,
    pub keys: Vec<String>,
    pub reads_stdin: bool,
}

/// `agent` is `PRESET`, `PRESET:MODEL`, or a line of shell.
pub(super) fn launch(agent: &str, prompt_file: &str, policy_file: &str) -> Launch {
    let (name, model) = agent.split_once(':').map_or((agent, None), |(name, model)| (name, Some(model)));
    let name = name.strip_suffix("-code").or(name.strip_suffix("-cli")).unwrap_or(name);
    let Some(preset) = PRESETS.iter().find(|preset| preset.program == name) else {
        // The project's own copy, which may not be committed, and which no task can change.
        let line = agent.strip_prefix("./").map_or(agent.to_owned(), |rest| format!("\"$PLANWRIGHT_PROJECT\"/{rest}"));
        return Launch { argv: process::shell(&line), keys: Vec::new(), reads_stdin: true };
    };
    let flags = preset.flags.iter().map(|flag| match *flag {
        PROMPT_FILE => prompt_file,
        POLICY_FILE => policy_file,
        flag => flag,
    });
    Launch {
        argv: [preset.program]
            .into_iter()
            .chain(flags)
            .map(str::to_owned)
            .chain(model.map(|model| format!("--model={model}")))
            .collect(),
        keys: preset.keys.iter().map(|key| (*key).to_owned()).collect(),
        reads_stdin: !preset.flags.contains(&PROMPT_FILE),
    }
}

pub(super) fn describe(agent: &str) -> String {
    let argv = launch(agent, PROMPT_FILE, POLICY_FILE).argv;
    if argv == process::shell(agent) || agent.starts_with("./") {
        agent.to_owned()
    } else {
        shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_default()
    }
}

/// The agent's last words. Claude Code and Gemini CLI wrap them in JSON, where they may report a failure and exit with 0.
pub(super) fn read_reply(printed: &str) -> Result<String, CallError> {
    let reply = result_in(printed);
    let text = reply["result"]
        .as_str()
        .or(reply["response"].as_str())
        .or(reply["error"]["message"].as_str())
        .unwrap_or(printed)
        .trim();
    // A prompt that a hook has blocked counts as a success, of no turns.
    if reply["is_error"] == true || reply["num_turns"] == 0 || reply["error"].is_object() {
        return Err(format!("the agent did no work: {}", process::last_lines(text)).into());
    }
    Ok(text.to_owned())
}
