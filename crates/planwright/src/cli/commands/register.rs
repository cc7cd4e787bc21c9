//! `init --client`: registers the MCP server with an agent, changing no more of its files than that takes.

use std::path::{Path, PathBuf};

use console::style;
use planwright_app::Error;
use planwright_app::settings::FILE_NAME;
use planwright_app::trust::Claim;
use planwright_frontend::ClientEdit;
use planwright_frontend::cli::settings_edit::{EditError, in_json, input};
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::safe;
use planwright_tools::sources::Location;
use planwright_tools::{files, system};
use serde_json::{Value, json};

use crate::cli::args::{Client, InitArgs};

const NAME: &str = "planwright";
const SKILL: &str = include_str!("../../../skills/planwright/SKILL.md");
const DECIDING: [&str; 4] = ["approve", "reject", "answer", "trust"];

struct Change {
    purpose: &'static str,
    path: PathBuf,
    old: String,
    new: String,
}

impl Change {
    fn of(
        purpose: &'static str,
        path: PathBuf,
        edit: impl FnOnce(&str) -> Result<String, EditError>,
    ) -> Result<Self, Error> {
        let old = if path.exists() { files::read_text(&path).map_err(Error::bad_input)? } else { String::new() };
        let new = edit(&old)
            .map_err(|cause| Error::bad_input(format!("{}: {cause}; nothing was changed", path.display())))?;
        Ok(Self { purpose, path, old, new })
    }

    /// The lines between what the two texts start and end with.
    fn difference(&self) -> String {
        let (old, new): (Vec<&str>, Vec<&str>) = (self.old.lines().collect(), self.new.lines().collect());
        let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
        let removed =
            old[start..old.len() - end].iter().map(|line| style(format!("- {}\n", safe::line(line))).red().to_string());
        removed
            .chain(
                new[start..new.len() - end]
                    .iter()
                    .map(|line| style(format!("+ {}\n", safe::line(line))).green().to_string()),
            )
            .collect()
    }
}

/// The new arguments, and those flags of the old ones that they do not give again.
fn with_earlier_flags(new: &Value, old: &Value) -> Value {
    let given = new.as_array().cloned().unwrap_or_default();
    let is_flag = |word: &Value| word.as_str().is_some_and(|word| word.starts_with("--"));
    let old = old.as_array().filter(|old| old.first() == given.first()).map_or(&[][..], Vec::as_slice);
    let kept = old.chunk_by(|_, next| !is_flag(next)).filter(|flag| is_flag(&flag[0]) && !given.contains(&flag[0]));
    given.iter().chain(kept.flatten()).cloned().collect()
}

fn with_server(text: &str, key: &str, entry: &Value) -> Result<String, EditError> {
    in_json(text, key, |servers| {
        // Whatever else the user has given the entry, such as `env`, stays.
        let own = servers.object_value_or_create(NAME)?;
        for (name, value) in entry.as_object()? {
            match own.get(name) {
                Some(present) => {
                    let old = present.to_serde_value().unwrap_or_default();
                    let new = if name == "args" { with_earlier_flags(value, &old) } else { value.clone() };
                    if new != old {
                        present.set_value(input(&new));
                    }
                }
                None => drop(own.append(name, input(value))),
            }
        }
        Some(())
    })
}

fn with_denials(text: &str, rules: Vec<String>) -> Result<String, EditError> {
    in_json(text, "permissions", |permissions| {
        // Cursor refuses a file that has only one of the two.
        permissions.array_value_or_create("allow")?;
        let denied = permissions.array_value_or_create("deny")?;
        let present = denied.to_serde_value()?;
        let missing =
            rules.into_iter().filter(|rule| present.as_array().is_none_or(|present| !present.contains(&json!(rule))));
        missing.for_each(|rule| drop(denied.append(rule.into())));
        Some(())
    })
}

fn with_codex_server(text: &str, entry: &Value) -> Result<String, EditError> {
    let present: Value = files::parse_toml("the file", text)?;
    match present["mcp_servers"].get(NAME) {
        Some(old) if old["args"] == entry["args"] => return Ok(text.to_owned()),
        Some(old) => return Err(EditError::Taken { name: NAME, args: old["args"].clone() }),
        None => {}
    }
    let new = format!("{text}\n[mcp_servers.{NAME}]\ncommand = {}\nargs = {}\n", entry["command"], entry["args"]);
    files::parse_toml::<Value>("with the server added", &new)?;
    Ok(new.trim_start().to_owned())
}

fn changes(client: Client, project: &Path, entry: &Value) -> Result<Vec<Change>, Error> {
    let (server, denial) = ("register the server", "keep the agent's shell from deciding for you");
    // The agent can read the whole path in the entry.
    let programs = [NAME, entry["command"].as_str().unwrap_or(NAME)];
    let typed = json!({"type": "stdio", "command": entry["command"], "args": entry["args"]});
    let all = match client {
        Client::ClaudeCode => vec![
            Change::of(server, project.join(".mcp.json"), |text| with_server(text, "mcpServers", &typed)),
            Change::of(denial, project.join(".claude/settings.json"), |text| {
                with_denials(
                    text,
                    programs
                        .iter()
                        .flat_map(|program| DECIDING.map(|word| format!("Bash({program} {word}:*)")))
                        .collect(),
                )
            }),
            Change::of("teach the agent to use it", project.join(".claude/skills/planwright/SKILL.md"), |_| {
                Ok(SKILL.to_owned())
            }),
        ],
        Client::ClaudeDesktop => {
            let folder = if cfg!(target_os = "macos") {
                system::home_folder().join("Library/Application Support")
            } else {
                system::user_folder("XDG_CONFIG_HOME", ".config")
            };
            vec![Change::of(server, folder.join("Claude/claude_desktop_config.json"), |text| {
                with_server(text, "mcpServers", entry)
            })]
        }
        Client::Cursor => vec![
            Change::of(server, project.join(".cursor/mcp.json"), |text| with_server(text, "mcpServers", entry)),
            // Its rules name whole programs.
            Change::of(denial, project.join(".cursor/cli.json"), |text| {
                with_denials(text, programs.map(|program| format!("Shell({program})")).into())
            }),
        ],
        Client::Vscode => {
            vec![Change::of(server, project.join(".vscode/mcp.json"), |text| with_server(text, "servers", &typed))]
        }
        Client::Codex => {
            let folder = system::user_folder("CODEX_HOME", ".codex");
            let rule = format!(
                "prefix_rule(pattern = [{}, {}], decision = \"forbidden\")\n",
                json!(programs),
                json!(DECIDING)
            );
            vec![
                Change::of(server, folder.join("config.toml"), |text| with_codex_server(text, entry)),
                Change::of(denial, folder.join("rules/planwright.rules"), |text| {
                    Ok(if text.contains(&rule) { text.to_owned() } else { rule + text })
                }),
            ]
        }
    };
    all.into_iter().collect()
}

pub fn register(context: &Context, wanted: &InitArgs, edits: Vec<ClientEdit>) -> Result<Exit, Error> {
    let (workspace, terminal) = (context.workspace_without_settings()?, &context.terminal);
    let project = workspace.config.project();
    let program = std::env::current_exe()
        .map_err(|error| Error::bad_input(format!("cannot find this program: {}", files::cause(&error))))?;
    let mut args = vec!["mcp".to_owned(), "--project".to_owned(), project.display().to_string()];
    args.extend(
        context.global.tools.iter().flat_map(|from| {
            ["--tools".to_owned(), Location { from: from.clone(), name: None }.anchored(project).from]
        }),
    );
    args.extend(
        context.global.config.iter().flat_map(|file| ["--config".to_owned(), project.join(file).display().to_string()]),
    );
    args.extend(context.global.model.iter().flat_map(|model| ["--model".to_owned(), model.clone()]));
    // The settings' trust covers the client files that they name, and this change to one is the user's own.
    let claim = || workspace.config.read_file(&project.join(FILE_NAME)).ok().map(|file| Claim::settings(&file));
    let was_trusted = claim().is_some_and(|claim| claim.is_trusted());
    let (mut written, mut exit) = (Vec::new(), Exit::Done);
    let entry = json!({"command": program.to_string_lossy(), "args": args});
    let mut all = wanted.client.map(|client| changes(client, project, &entry)).transpose()?.unwrap_or_default();
    for ClientEdit { purpose, file, rewrite } in edits {
        let path = project.join(file);
        match all.iter_mut().find(|change| change.path == path) {
            Some(change) => change.new = rewrite(&change.new).map_err(Error::bad_input)?,
            None => all.push(Change::of(purpose, path, rewrite)?),
        }
    }
    for change in all.into_iter().filter(|change| change.old != change.new) {
        let shown = change.path.strip_prefix(project).unwrap_or(&change.path).display().to_string();
        terminal.show(&format!(
            "To {}, in {}:\n{}",
            change.purpose,
            style(safe::line(&shown)).bold(),
            workspace.host.secrets.hide(&change.difference())
        ));
        match wanted.yes.then_some(true).or_else(|| terminal.confirm("Make this change?")) {
            Some(true) => {
                let target = change.path.canonicalize().unwrap_or(change.path);
                files::write_whole(&target, change.new.as_bytes())
                    .map_err(|error| Error::bad_input(format!("cannot write {shown}: {}", files::cause(&error))))?;
                written.push(shown);
            }
            Some(false) => {}
            None => exit = Exit::Waiting,
        }
    }
    // If this fails, the user is asked to trust the settings again, which is safe.
    let _ = claim().filter(|_| was_trusted).map(|claim| claim.trust());
    terminal.result(&json!({"written": written}), || match (exit, written.as_slice()) {
        (Exit::Waiting, _) => "Nothing was changed, as there is no one to ask; --yes makes these changes.\n".to_owned(),
        (_, []) => "Nothing was changed.\n".to_owned(),
        _ => format!("Wrote {}. Restart the client to use it.\n", safe::line(&written.join(", "))),
    });
    Ok(exit)
}
