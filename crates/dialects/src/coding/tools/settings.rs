//! `[code]` in the settings, and the check that a project's own files suggest.

use std::path::Path;
use std::time::Duration;

use planwright_app::settings::SettingsTable;
use planwright_app::{Config, Options};
use planwright_tools::files;
use planwright_tools::sources::optional_duration;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

/// What flags may say, over the settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commands {
    pub agent: Option<String>,
    pub setup: Option<String>,
    pub check: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub review: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A preset or a command. Without one, tasks wait to be claimed.
    #[serde(deserialize_with = "command")]
    pub agent: Option<String>,
    #[serde(deserialize_with = "command")]
    pub setup: Option<String>,
    #[serde(deserialize_with = "command")]
    pub check: Option<String>,
    #[serde(deserialize_with = "command")]
    pub browser_check: Option<String>,
    /// For each command.
    #[serde(deserialize_with = "optional_duration")]
    pub timeout: Option<Duration>,
    /// Provider keys that the agent's command may inherit.
    pub pass_env: Vec<String>,
    /// The model that plans.
    pub model: Option<String>,
    /// The words that make the hook plan, instead of the usual ones.
    pub cues: Option<Vec<String>>,
    /// Files that each worktree gets as they are on disk, and that are never committed.
    pub copy: Vec<String>,
    /// Each task waits for a person before it is merged.
    pub review: bool,
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a line of shell, or a list of words")]
    enum Written {
        Line(String),
        Words(Vec<String>),
    }
    let line = match Written::deserialize(deserializer)? {
        Written::Line(line) => line,
        Written::Words(words) => shlex::try_join(words.iter().map(String::as_str)).map_err(serde::de::Error::custom)?,
    };
    Ok(Some(line))
}

impl Settings {
    /// With what flags say over them.
    pub fn of(config: &Config) -> Self {
        let set = Self::clone(&config.table());
        let flags = config
            .options
            .flags
            .get(Self::NAME)
            .and_then(|flags| Commands::deserialize(flags).ok())
            .unwrap_or_default();
        Self {
            agent: flags.agent.or(set.agent),
            setup: flags.setup.or(set.setup),
            check: flags.check.or(set.check),
            review: flags.review || set.review,
            ..set
        }
    }

    /// A blank command counts as none, since as a check it would always pass.
    pub fn completed(self, project: &Path) -> Self {
        let given = |command: Option<String>| command.filter(|line| !line.trim().is_empty());
        Self {
            agent: given(self.agent),
            browser_check: given(self.browser_check),
            check: given(self.check).or_else(|| test_command(project)),
            ..self
        }
    }

    /// Every command that will run, as a person is shown it and as an approval covers it.
    pub fn describe(&self) -> String {
        let agent = self
            .agent
            .as_deref()
            .map_or("none, so tasks wait for `planwright code claim`".to_owned(), super::agent::describe);
        let check = self.check.as_deref().unwrap_or("none was found, so you will be asked");
        let others = [
            ("setup", self.setup.clone()),
            ("browser check", self.browser_check.clone()),
            ("keys", (!self.pass_env.is_empty()).then(|| self.pass_env.join(", "))),
            ("copied in", (!self.copy.is_empty()).then(|| self.copy.join(", "))),
            ("review", self.review.then(|| "each task waits for a person".to_owned())),
        ];
        let others: String =
            others.into_iter().filter_map(|(name, given)| Some(format!("; {name}: {}", given?))).collect();
        format!("agent: {agent}; check: {check}{others}")
    }
}

fn test_command(project: &Path) -> Option<String> {
    let (has, text) = (
        |name: &str| project.join(name).is_file(),
        |name: &str| files::read_text(&project.join(name)).unwrap_or_default(),
    );
    let package = planwright_core::document::parse_json(&text("package.json")).unwrap_or_default();
    // `npm init` writes a script that only fails.
    if package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified")) {
        let locks =
            [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun run"), ("bun.lockb", "bun run")];
        return Some(format!(
            "{} test",
            locks.iter().find(|(lock, _)| has(lock)).map_or("npm", |(_, manager)| manager)
        ));
    }
    let is_python = ["pyproject.toml", "pytest.ini", "setup.py", "setup.cfg", "tox.ini"].into_iter().any(has);
    let candidates = [
        (has("Cargo.toml"), "cargo test"),
        (has("go.mod"), "go test ./..."),
        (is_python && has("uv.lock"), "uv run pytest"),
        (is_python, "python3 -m pytest"),
        (text("Makefile").lines().any(|line| line.starts_with("test:")), "make test"),
    ];
    candidates.into_iter().find(|(fits, _)| *fits).map(|(_, command)| command.to_owned())
}

impl SettingsTable for Settings {
    const NAME: &str = "code";
}

impl Commands {
    /// So that a run remembers them.
    pub fn add_to(self, options: &mut Options) {
        if self != Self::default() {
            options.flags.insert(Settings::NAME.to_owned(), json!(self));
        }
    }
}
