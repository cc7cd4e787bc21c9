//! The files that decide what the check's command does, and whether a change to one alters that.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use planwright_core::policy::SHELLS;
use planwright_core::text::normal_path;
use regex::Regex;
use serde_json::Value;

use super::test_code::code_lines;
use crate::text::pattern;

/// Their first operand is the program.
const INTERPRETERS: [&str; 9] = ["python", "node", "ruby", "perl", "php", "deno", "tsx", "source", "."];
/// They start the program that follows.
const LAUNCHERS: [&str; 11] = ["env", "exec", "time", "uv", "run", "poetry", "npx", "if", "then", "do", "!"];
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
const MAKEFILES: [&str; 5] = ["Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"];

/// What a line of shell or a script starts.
#[derive(Default)]
pub(super) struct Programs {
    /// By their paths from the project.
    pub files: BTreeSet<String>,
    /// The scripts of `package.json`, the targets of a makefile, and the modules of `python -m`.
    pub names: BTreeSet<String>,
}

impl Programs {
    pub fn add(&mut self, script: &str) {
        for command in code_lines(script).iter().flat_map(|line| line.split([';', '|', '&', '(', ')', '`'])) {
            let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '@']));
            let mut words = words.skip_while(|word| word.contains('=') || LAUNCHERS.contains(word));
            let Some(program) = words.next() else { continue };
            let name = program.rsplit('/').next().unwrap_or(program);
            let mut operands = words.filter(|word| !word.starts_with('-') && *word != "run").map(str::to_owned);
            let stem = if name == "." { name } else { name.trim_end_matches(|c: char| c.is_numeric() || c == '.') };
            if SHELLS.contains(&name) || INTERPRETERS.contains(&stem) {
                let operand = operands.next();
                self.names.extend(operand.clone().filter(|_| command.contains(" -m ")));
                self.files.extend(operand.map(|path| normal_path(&path)));
            } else if PACKAGE_MANAGERS.contains(&name) {
                self.names.extend(
                    operands.take(1).flat_map(|script| ["", "pre", "post"].map(|hook| format!("{hook}{script}"))),
                );
            } else if ["make", "just"].contains(&name) {
                self.names.extend(operands);
            }
            self.files.extend(program.contains('/').then(|| normal_path(program)));
        }
    }

    /// The commands in a manifest that these names stand for.
    pub fn commands_in(&self, file: &str, text: &str) -> Vec<String> {
        if file == "package.json" {
            let package: Value = planwright_core::document::parse_json(text).unwrap_or_default();
            return self.names.iter().filter_map(|name| package["scripts"][name].as_str()).map(str::to_owned).collect();
        }
        let (mut commands, mut variables, mut is_inside) = (Vec::new(), Vec::new(), false);
        for line in
            text.lines().filter(|line| MAKEFILES.contains(&file) && !line.trim().is_empty() && !line.starts_with('#'))
        {
            if line.starts_with(char::is_whitespace) {
                commands.extend(is_inside.then(|| line.trim().to_owned()));
                continue;
            }
            if let Some((name, _)) = line.split_once('=').filter(|(name, _)| !name.trim_end_matches(':').contains(':'))
            {
                variables.push((name.trim_end_matches([' ', ':', '?', '+']).trim_start_matches("export "), line));
                is_inside = false;
                continue;
            }
            let (targets, needed) = line.split_once(':').unwrap_or_default();
            is_inside = targets.split_whitespace().any(|target| self.names.contains(target));
            commands.extend(is_inside.then(|| format!("make {}", needed.trim())));
        }
        // A variable may reach a recipe by way of a later one.
        for (name, line) in variables.into_iter().rev() {
            commands.extend(commands.iter().any(|command| command.contains(name)).then(|| line.to_owned()));
        }
        commands
    }
}

pub(super) fn manifests() -> impl Iterator<Item = &'static str> {
    MAKEFILES.into_iter().chain(["package.json"])
}

/// The lines of a settings file that say which tests run, and how.
pub(super) fn test_settings<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|(?:jest|vitest|playwright|karma)\.conf(?:ig)?\.\w+|\.mocharc\.\w+|\.rspec|phpunit\.xml|nextest\.toml)$",
        )
    });
    static SHARED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^|/)(?:pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml|package\.json|\.cargo/config(?:\.toml)?|tsconfig[\w.]*json|pom\.xml|build\.gradle(?:\.kts)?|\.coveragerc)$",
        )
    });
    static SWITCH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"^(?:(?:auto|doc)?tests? *= *false|harness *=|runner *=|(?:default-members|required-features|fail_under|strict) *=|"#,
            r#""(?:test(?:Path|Match|Regex)\w*|passWithNoTests|coverageThreshold|strict\w*|noImplicit\w+|noCheck)")|"#,
            r"(?i:skip_?(?:tests|its)|test\.skip|failure\.?ignore|ignoreFailures|<(?:skip|excludes?|includes?|excludedGroups)>|exclude(?:Tags|TestsMatching)|(?:exclude|include)\b.*Test|enabled *= *false)"
        ))
    });
    let (mut lines, mut is_in_section) = (code_lines(text), false);
    if !WHOLE.is_match(path) {
        lines.retain(|line| {
            is_in_section = if line.starts_with('[') { line.contains("pytest") } else { is_in_section };
            SHARED.is_match(path) && (is_in_section || SWITCH.is_match(line))
        });
    }
    lines
}
