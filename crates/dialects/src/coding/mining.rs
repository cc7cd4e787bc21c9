//! A project's conventions: those mined from transcripts, and those in its notes for agents.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use planwright_app::{Error, Kind, Workspace};
use planwright_core::digest::sha256;
use planwright_net::secrets;
use planwright_tools::files;

use super::conventions::{self, Finding};
use super::store::Convention;

const INSTRUCTIONS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];

fn modified(path: &Path) -> u64 {
    let since = path
        .metadata()
        .and_then(|about| about.modified())
        .ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_millis() as u64)
}

fn conventions_in(workspace: &Workspace, findings: Vec<Finding>, path: &Path) -> Vec<Convention> {
    let (shown, changed_at) =
        (path.strip_prefix(workspace.config.project()).unwrap_or(path).display().to_string(), modified(path));
    let convention = |Finding { text, line, said_at }| {
        let text = without_keys(workspace, &text);
        let words = text.trim_end_matches(['.', '!']).to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        Convention {
            id: sha256(words.as_bytes())[..8].to_owned(),
            text,
            source: format!("{shown}:{line}"),
            said_at: said_at.unwrap_or(changed_at),
        }
    };
    findings.into_iter().map(convention).collect()
}

/// Those from transcripts, newest first, and those from the project's notes, which are read afresh each time.
fn all_conventions(workspace: &Workspace) -> Result<[Vec<Convention>; 2], Error> {
    let stored = workspace.host.existing_own_store()?.map(super::store::conventions).transpose()?.unwrap_or_default();
    let mut seen: HashSet<String> =
        stored.iter().filter(|(_, is_forgotten)| *is_forgotten).map(|(one, _)| one.id.clone()).collect();
    let mut written = Vec::new();
    // A link could lead to any file on the machine.
    let own = INSTRUCTIONS.iter().filter_map(|name| workspace.config.project().join(name).canonicalize().ok());
    for path in own.filter(|path| {
        path.starts_with(workspace.config.project()) && path.extension().is_some_and(|ending| ending == "md")
    }) {
        match files::read_text(&path) {
            Ok(text) => written.extend(conventions_in(workspace, conventions::in_instructions(&text), &path)),
            Err(cause) => workspace.host.front.warn_once(cause.to_string()),
        }
    }
    written.retain(|one| seen.insert(one.id.clone()));
    Ok([stored.into_iter().map(|(one, _)| one).filter(|one| seen.insert(one.id.clone())).collect(), written])
}

/// Neither kind crowds out the other.
pub fn recent_conventions(workspace: &Workspace, limit: usize) -> Result<Vec<Convention>, Error> {
    let [mut mined, written] = all_conventions(workspace)?;
    mined.truncate((limit / 2).max(limit.saturating_sub(written.len())));
    Ok(mined.into_iter().chain(written).take(limit).collect())
}

/// Reads the named transcripts, or those in the named folders. Returns how many there were, and what they hold.
pub fn mine(workspace: &Workspace, paths: &[PathBuf]) -> Result<(usize, Vec<Convention>), Error> {
    let (mut transcripts, mut found) = (0, Vec::new());
    for named in paths.iter().map(|path| workspace.config.project().join(path)) {
        let is_folder = named.is_dir();
        for path in if is_folder { files::under(&named, &["jsonl", "json", "md"]) } else { vec![named] } {
            let text = match files::read_text(&path) {
                Err(cause) if is_folder => {
                    workspace.host.front.warn(&cause.to_string());
                    continue;
                }
                read => read.map_err(Error::bad_input)?,
            };
            let name = path.file_name().unwrap_or_default();
            let is_notes = INSTRUCTIONS.iter().any(|notes| name.eq_ignore_ascii_case(notes));
            if is_notes {
                transcripts += 1;
                found.extend(conventions_in(workspace, conventions::in_instructions(&text), &path));
            } else if !is_folder || !name.to_string_lossy().ends_with(".md") || text.contains("# aider chat") {
                let mined = conventions::in_transcript(&text);
                if mined.unreadable_lines > 0 && mined.messages > 0 {
                    workspace.host.front.warn(&format!(
                        "{}: lines that are not JSON were passed over: {}",
                        path.display(),
                        mined.unreadable_lines
                    ));
                }
                transcripts += usize::from(mined.messages > 0);
                found.extend(conventions_in(workspace, mined.findings, &path));
            }
        }
    }
    if transcripts == 0 {
        return Err(Error::bad_input(
            "no message of a user was found; expected transcripts of Claude Code, Codex, Gemini CLI or aider",
        ));
    }
    let store = workspace.host.own_store()?;
    store.transaction(|| found.iter().try_for_each(|one| super::store::put_convention(store, one)))?;
    let ids: HashSet<&String> = found.iter().map(|one| &one.id).collect();
    Ok((transcripts, all_conventions(workspace)?.concat().into_iter().filter(|one| ids.contains(&one.id)).collect()))
}

/// With no ids, forgets all.
pub fn forget_conventions(workspace: &Workspace, ids: &[String]) -> Result<usize, Error> {
    let known: Vec<String> = all_conventions(workspace)?.concat().into_iter().map(|one| one.id).collect();
    if let Some(unknown) = ids.iter().find(|id| !known.contains(id)) {
        return Err(Error::new(
            Kind::NotFound,
            format!("there is no convention `{unknown}`; `planwright code conventions` lists them"),
        ));
    }
    let (store, chosen) = (workspace.host.own_store()?, if ids.is_empty() { &known } else { ids });
    store.transaction(|| chosen.iter().try_for_each(|id| super::store::forget_convention(store, id)))?;
    Ok(chosen.len())
}

/// For a prompt that no one wrote for us, and that may hold keys.
pub fn without_keys(workspace: &Workspace, text: &str) -> String {
    secrets::hide_likely_keys(&workspace.host.secrets.hide(text))
}
