//! How a coding agent is started, who pays for it, and whether it has done its work.

use std::fs::File;
use std::path::{Path, PathBuf};

use planwright_core::text::quoted_list;
use planwright_tools::call::CallError;
use planwright_tools::files::FileError;
use planwright_tools::process;
use tokio::process::Command;

use super::records::Records;
use super::running::Failure;
use super::transcript::{Prints, Transcript};

/// Stands for the path of the file that holds the prompt.
const PROMPT_FILE: &str = "PROMPT_FILE";
/// Likewise for the file that holds the mode's policy.
const POLICY_FILE: &str = "POLICY_FILE";

struct Mode {
    /// Words, with one space between them.
    flags: &'static str,
    policy: &'static str,
}

struct Preset {
    program: &'static str,
    /// The prompt comes on standard input unless these name its file.
    flags: &'static [&'static str],
    /// The narrowest that lets it edit files unasked.
    editing: Mode,
    reading: Mode,
    variables: &'static [(&'static str, &'static str)],
    /// The provider keys that it inherits.
    keys: &'static [&'static str],
    /// The keys that it would bill, if it gets them.
    billed: &'static [&'static str],
    /// Who pays otherwise.
    otherwise: &'static str,
    prints: Prints,
}

const SIGN_IN: &str = "its own sign-in: your subscription, or a key that you have stored there";
const AIDER_KEYS: &[&str] = &["OPENROUTER_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"];

#[rustfmt::skip]
const PRESETS: [Preset; 4] = [
    Preset {
        program: "claude",
        flags: &["-p", "--output-format", "stream-json", "--verbose"],
        editing: Mode { flags: "--permission-mode acceptEdits", policy: "" },
        reading: Mode { flags: "--permission-mode dontAsk --tools Read,Glob,Grep --strict-mcp-config", policy: "" },
        variables: &[],
        // With `ANTHROPIC_API_KEY` it would bill that key in the place of the sign-in.
        keys: &["ANTHROPIC_AUTH_TOKEN"],
        billed: &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
        otherwise: SIGN_IN,
        prints: Prints::Events,
    },
    Preset {
        program: "codex",
        flags: &["exec", "--json", "-c", "approval_policy=never"],
        editing: Mode { flags: "--sandbox workspace-write -", policy: "" },
        reading: Mode { flags: "--sandbox read-only --ephemeral -", policy: "" },
        variables: &[],
        keys: &["CODEX_API_KEY"],
        billed: &["CODEX_API_KEY"],
        otherwise: SIGN_IN,
        prints: Prints::Events,
    },
    Preset {
        program: "gemini",
        // `--policy` would replace the user's own rules.
        flags: &["--output-format", "stream-json", "--skip-trust", "--admin-policy", POLICY_FILE, "-p", "Do the task above."],
        // It leaves its plan mode with every tool allowed.
        editing: Mode {
            flags: "--approval-mode auto_edit",
            policy: "[[rule]]\ntoolName = [\"enter_plan_mode\", \"web_fetch\"]\ndecision = \"deny\"\npriority = 999\n",
        },
        reading: Mode {
            flags: "--approval-mode default",
            policy: "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 998\n\n[[rule]]\n\
                toolName = [\"read_file\", \"list_directory\", \"glob\", \"grep_search\"]\ndecision = \"allow\"\npriority = 999\n",
        },
        variables: &[],
        keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        billed: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        otherwise: SIGN_IN,
        prints: Prints::Events,
    },
    Preset {
        program: "aider",
        // `--yes-always` agrees to all that it offers, so it is kept from offering more than edits.
        flags: &[
            "--yes-always", "--no-auto-commits", "--no-dirty-commits", "--no-check-update", "--no-gitignore",
            "--no-detect-urls", "--disable-playwright", "--no-analytics", "--no-show-release-notes",
            "--no-show-model-warnings", "--no-suggest-shell-commands", "--no-pretty", "--no-fancy-input", "--no-stream",
            "--chat-history-file", "/dev/null", "--input-history-file", "/dev/null", "--message-file", PROMPT_FILE,
        ],
        editing: Mode { flags: "", policy: "" },
        reading: Mode { flags: "--chat-mode ask --dry-run", policy: "" },
        variables: &[
            // It would wrap its reply, also inside JSON strings.
            ("COLUMNS", "100000"),
            // Where git has no identity, it would write one into the repository's settings. It makes no commit.
            ("GIT_CONFIG_COUNT", "2"), ("GIT_CONFIG_KEY_0", "user.name"), ("GIT_CONFIG_VALUE_0", "Planwright"),
            ("GIT_CONFIG_KEY_1", "user.email"), ("GIT_CONFIG_VALUE_1", "planwright@localhost"),
        ],
        keys: AIDER_KEYS,
        billed: AIDER_KEYS,
        otherwise: "a key in its own settings, since it has no subscription",
        prints: Prints::Aider,
    },
];

/// `agent` is `PRESET`, `PRESET:MODEL`, or a line of shell. Gives the preset and the model.
fn preset_of(agent: &str) -> Option<(&'static Preset, Option<&str>)> {
    let (name, model) = agent.split_once(':').map_or((agent, None), |(name, model)| (name, Some(model)));
    let name = name.strip_suffix("-code").or(name.strip_suffix("-cli")).unwrap_or(name);
    PRESETS.iter().find(|preset| preset.program == name).map(|preset| (preset, model))
}

fn words(preset: &Preset, mode: &Mode, model: Option<&str>) -> Vec<String> {
    let words = [preset.program].into_iter().chain(preset.flags.iter().copied()).chain(mode.flags.split_whitespace());
    words.map(str::to_owned).chain(model.map(|model| format!("--model={model}"))).collect()
}

pub(super) struct Launch {
    pub argv: Vec<String>,
    pub keys: Vec<String>,
    pub prints: Prints,
    variables: &'static [(&'static str, &'static str)],
    prompt_file: PathBuf,
    reads_stdin: bool,
}

impl Launch {
    /// Writes the files that the agent needs, which begin with `name`.
    pub fn of(agent: &str, only_reads: bool, records: &Records, name: &str, prompt: &str) -> Result<Self, FileError> {
        let prompt_file = records.write(&format!("{name}.md"), prompt)?;
        let Some((preset, model)) = preset_of(agent) else {
            // The project's own copy, which may not be committed, and which no task can change.
            let line =
                agent.strip_prefix("./").map_or(agent.to_owned(), |rest| format!("\"$PLANWRIGHT_PROJECT\"/{rest}"));
            let (argv, prints) = (process::shell(&line), Prints::Text);
            return Ok(Self { argv, keys: Vec::new(), prints, variables: &[], prompt_file, reads_stdin: true });
        };
        let mode = if only_reads { &preset.reading } else { &preset.editing };
        let mut argv = words(preset, mode, model);
        for word in &mut argv {
            match word.as_str() {
                PROMPT_FILE => *word = prompt_file.display().to_string(),
                POLICY_FILE => *word = records.write(&format!("{name}.toml"), mode.policy)?.display().to_string(),
                _ => {}
            }
        }
        let (keys, reads_stdin) =
            (preset.keys.iter().map(|key| (*key).to_owned()).collect(), !preset.flags.contains(&PROMPT_FILE));
        Ok(Self { argv, keys, prints: preset.prints, variables: preset.variables, prompt_file, reads_stdin })
    }

    /// Gives the command its prompt and its variables.
    pub fn complete(&self, command: &mut Command) -> Result<(), FileError> {
        command.env("PLANWRIGHT_PROMPT_FILE", &self.prompt_file).envs(self.variables.iter().copied());
        if self.reads_stdin {
            command.stdin(File::open(&self.prompt_file).map_err(FileError::cannot("read", &self.prompt_file))?);
        }
        Ok(())
    }
}

pub(super) fn describe(agent: &str) -> String {
    let Some((preset, model)) = preset_of(agent) else { return agent.to_owned() };
    shlex::try_join(words(preset, &preset.editing, model).iter().map(String::as_str)).unwrap_or_default()
}

/// Why the agent could not be started, where that can be told without trying. A longer line of shell may do anything.
pub(super) fn missing(agent: &str, project: &Path) -> Option<String> {
    let is_one_word = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    let program = preset_of(agent).map(|(preset, _)| preset.program).or(Some(agent).filter(is_one_word))?;
    // Another relative path leads into the worktree, which the setup may fill.
    let is_elsewhere = program.contains('/') && !program.starts_with("./") && !program.starts_with('/');
    if is_elsewhere || which::which_in(program, std::env::var_os("PATH"), project).is_ok() {
        return None;
    }
    let presets = quoted_list(PRESETS.iter().map(|preset| preset.program));
    Some(match project.join(program).is_file() {
        true if program.contains('/') => {
            format!("the agent `{program}` is not executable; `chmod +x {program}` makes it so")
        }
        true => format!("the agent `{program}` is not on the PATH; the project's own file is `./{program}`"),
        false if program.contains('/') => format!("there is no file `{program}` to run as the agent"),
        false => format!("the agent `{program}` is not installed, or not on the PATH; the presets are {presets}"),
    })
}

/// Whether a key or a subscription pays for a preset's work.
pub(super) fn payer(agent: &str, passed: &[String]) -> Option<String> {
    let (preset, _) = preset_of(agent)?;
    let set = preset.billed.iter().copied().filter(|key| std::env::var_os(key).is_some_and(|value| !value.is_empty()));
    let (given, withheld): (Vec<&str>, Vec<&str>) =
        set.partition(|key| preset.keys.contains(key) || passed.iter().any(|name| name == key));
    let (program, otherwise) = (preset.program, preset.otherwise);
    Some(match (given.as_slice(), withheld.first()) {
        ([], None) => format!("{program} is paid for by {otherwise}."),
        ([], Some(key)) => {
            format!("{program} is paid for by {otherwise}. It does not get {key}, unless `pass_env` names it.")
        }
        (keys, _) => {
            // Gemini CLI alone puts its own settings above the environment.
            let unless = if program == "gemini" { ", unless you have signed in to it" } else { "" };
            format!("{program} is paid for by the key in {}, for each token{unless}.", keys.join(" or "))
        }
    })
}

/// The agent's last words. Some agents report a failure and exit with 0.
pub(super) fn judge(ran: Result<String, Failure>, transcript: &Transcript) -> Result<String, CallError> {
    let said = ran?;
    if transcript.has_failed() {
        return Err(format!("the agent did no work: {}", process::last_lines(&said)).into());
    }
    Ok(said.trim().to_owned())
}
