//! The path guard: where an agent's own calls may reach.

use std::path::{Path, PathBuf};

use planwright_app::Config;
use planwright_app::settings::FILE_NAME;
use planwright_core::policy::{Verdict, operands_of};
use planwright_tools::sources::builtin::Project;
use planwright_tools::system;
use serde_json::json;

use super::Reply;
use super::settings::{Action, GateSettings};

const HARMLESS: [&str; 6] = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/zero", "/dev/urandom"];

pub(super) struct PathGuard {
    pub project: Project,
    allowed: Vec<PathBuf>,
    /// The settings that were passed, and the files of the tool sources.
    governing: Vec<PathBuf>,
    action: Action,
}

pub(super) fn verdict(action: Action, reason: String) -> Verdict {
    match action {
        Action::Allow => Verdict::Allow,
        Action::Confirm => Verdict::Confirm(reason),
        Action::Deny => Verdict::Deny(reason),
    }
}

impl PathGuard {
    pub fn of(config: &Config, settings: &GateSettings) -> Self {
        let project = config.files();
        let named =
            settings.allowed_dirs.iter().filter_map(|folder| project.resolve(&at_home(&folder.to_string_lossy())).ok());
        let allowed =
            if settings.allowed_dirs.is_empty() { vec![config.project().to_owned()] } else { named.collect() };
        let sources = config.locations.iter().map(|location| location.from.clone());
        let files = sources.chain(config.options.config.iter().map(|file| file.display().to_string()));
        let governing = files.filter_map(|file| project.resolve(&file).ok()).filter(|path| path.is_file()).collect();
        Self { project, allowed, governing, action: settings.path_guard.unwrap_or(Action::Deny) }
    }

    fn allows(&self, path: &Path) -> bool {
        self.allowed.iter().any(|folder| path.starts_with(folder))
    }

    pub fn cwd(&self, tool: &str, requested: Option<&str>) -> Result<PathBuf, Reply> {
        let resolved = match (requested.filter(|given| !given.trim().is_empty()), self.allowed.as_slice()) {
            (Some(given), [only]) => self.project.seen_from(only).resolve(given).ok(),
            (Some(given), _) => self.project.resolve(given).ok(),
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
        };
        let cause = match &resolved {
            None => "cwd must say which folder is meant",
            Some(folder) if !self.allows(folder) || self.project.is_in_state_folder(folder) => {
                "cwd is outside the allowed folders"
            }
            Some(folder) if !folder.is_dir() => "cwd is not a folder",
            Some(folder) => return Ok(folder.clone()),
        };
        let allowed: Vec<String> = self.allowed.iter().map(|folder| folder.display().to_string()).collect();
        Err(Reply::invalid_cwd(tool, cause, requested, resolved.map(|folder| folder.display().to_string()), &allowed))
    }

    /// Planwright's own state and tokens are closed whatever the settings say, and its settings change only by consent.
    pub fn judge(&self, path: &Path, may_write: bool) -> Verdict {
        if self.project.is_in_state_folder(path) || path.starts_with(system::config_folder()) {
            Verdict::Deny(format!("`{}` holds Planwright's own state", path.display()))
        } else if !self.allows(path) {
            verdict(self.action, format!("`{}` is outside the allowed folders", path.display()))
        } else if may_write && path.ends_with(FILE_NAME) {
            Verdict::Confirm(format!("{FILE_NAME} holds the policy"))
        } else if may_write && self.governing.iter().any(|file| file == path) {
            Verdict::Confirm(format!("`{}` says which tools and rules there are", path.display()))
        } else {
            Verdict::Allow
        }
    }

    /// The folder and the rest of `cd FOLDER && REST`, if all of the rest is sure to run there.
    fn leading_cd<'a>(&self, exec: &'a str, cwd: &Path) -> Option<(PathBuf, &'a str)> {
        let (name, rest) = exec.trim_start().strip_prefix("cd ")?.split_once("&&")?;
        let is_plain = !name.trim().is_empty()
            && !name.trim().starts_with('-')
            && name.trim().chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
        let may_leave = rest.replace("&&", "").replace(">&", "").contains('&') || rest.contains("cd ");
        let folder = self.project.seen_from(cwd).resolve(name.trim()).ok()?;
        (is_plain && !may_leave && folder.is_dir()).then_some((folder, rest))
    }

    /// The places that a line of shell names outright. What it works out as it runs cannot be seen here.
    pub fn named_by(&self, exec: &str, cwd: &Path) -> Vec<PathBuf> {
        if let Some((folder, rest)) = self.leading_cd(exec, cwd) {
            return [self.named_by(rest, &folder), vec![folder]].concat();
        }
        let (here, words) = (self.project.seen_from(cwd), operands_of(&json!({"exec": exec})));
        let candidates = words
            .iter()
            .flat_map(|word| [word.as_str()].into_iter().chain(word.split_once('=').map(|(_, value)| value)))
            .map(at_home);
        // `/users/7` is more likely a pattern or a route than a place.
        let is_place = |word: &String| {
            !word.starts_with('/') || Path::new(word).components().take(2).collect::<PathBuf>().exists()
        };
        let is_url = |word: &str| word.starts_with("http://") || word.starts_with("https://");
        let is_harmless = |word: &String| {
            HARMLESS.contains(&word.as_str())
                || (word.starts_with("//") && word.trim_matches('/').is_empty())
                || is_url(word)
        };
        let places = candidates.filter(|word| word.len() < 4096 && is_place(word) && !is_harmless(word));
        let resolved = places.filter_map(|word| here.resolve(&word).ok());
        // After a `cd`, or behind a wildcard, the state folder cannot be told from its path.
        resolved.chain(exec.contains(".planw").then(|| self.project.resolve(".planwright").ok()).flatten()).collect()
    }
}

fn at_home(word: &str) -> String {
    let rest = ["~", "$HOME", "${HOME}"]
        .iter()
        .find_map(|home| word.strip_prefix(home))
        .filter(|rest| rest.is_empty() || rest.starts_with('/'));
    rest.map_or_else(|| word.to_owned(), |rest| format!("{}{rest}", system::home_folder().display()))
}
