//! The commands that a project's manifests give for its tasks.

use super::Project;
use super::names::name_of;

/// The targets of a Makefile or the recipes of a justfile.
fn targets(text: &str) -> impl Iterator<Item = &str> {
    let rules = text.lines().filter(|line| line.starts_with(char::is_alphanumeric));
    let heads = rules
        .filter_map(|line| line.split_once(':'))
        .filter(|(head, rest)| !head.contains('=') && !rest.starts_with('='));
    heads.flat_map(|(head, _)| head.split_whitespace())
}

fn has_target(project: &dyn Project, files: &[&str], name: &str) -> bool {
    files.iter().filter_map(|file| project.text(file)).any(|text| targets(&text).any(|target| target == name))
}

pub fn is_make_target(project: &dyn Project, name: &str) -> bool {
    has_target(project, &["Makefile", "makefile", "GNUmakefile"], name)
}

/// The command for a task that the project has defined under this name.
pub fn defined(project: &dyn Project, name: &str) -> Option<String> {
    // The name goes into a command line.
    if !name.starts_with(char::is_alphanumeric) || !name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c)) {
        return None;
    }
    let script = || {
        project.data("package.json")?.get("scripts")?.get(name)?;
        let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
        Some(match locks.into_iter().find(|(lock, _)| project.entry(lock).is_some()) {
            None if name == "test" => "npm test".to_owned(),
            found => format!("{} run {name}", found.map_or("npm", |(_, manager)| manager)),
        })
    };
    let make = is_make_target(project, name).then(|| format!("make {name}"));
    make.or_else(|| has_target(project, &["justfile", "Justfile"], name).then(|| format!("just {name}")))
        .or_else(script)
}

/// The command for a usual task, given by the names that it goes by, of which the first is its own.
pub fn usual(project: &dyn Project, names: &str) -> Option<String> {
    const TOOLCHAINS: [(&str, &str, &str); 10] = [
        ("Cargo.toml", "test", "cargo test"),
        ("Cargo.toml", "build", "cargo build"),
        ("Cargo.toml", "lint", "cargo clippy"),
        ("Cargo.toml", "format", "cargo fmt"),
        ("go.mod", "test", "go test ./..."),
        ("go.mod", "build", "go build ./..."),
        ("go.mod", "lint", "go vet ./..."),
        ("pom.xml", "test", "mvn test"),
        ("gradlew", "test", "./gradlew test"),
        ("gradlew", "build", "./gradlew build"),
    ];
    let task = names.split(' ').next()?;
    let of_toolchain = || {
        let found = TOOLCHAINS.iter().find(|(manifest, own, _)| *own == task && project.entry(manifest).is_some());
        found.map(|(.., command)| (*command).to_owned())
    };
    let script = || {
        let paths = [task.to_owned(), format!("run_{task}s"), format!("run-{task}s")]
            .into_iter()
            .flat_map(|name| ["", "scripts/", "script/", "bin/"].map(|folder| format!("{folder}{name}.sh")));
        paths.filter_map(|path| project.entry(&path)).next().map(|entry| format!("bash {}", entry.path))
    };
    let python = || (task == "test").then(|| python_tests(project)).flatten();
    names.split(' ').find_map(|name| defined(project, name)).or_else(of_toolchain).or_else(script).or_else(python)
}

fn python_tests(project: &dyn Project) -> Option<String> {
    let is_test = |path: &str| name_of(path).starts_with("test") && path.ends_with(".py");
    let test = project.entries().iter().find(|entry| !entry.is_ignored && is_test(&entry.path))?;
    let folder = ["tests", "test"].into_iter().find(|folder| super::names::lies_in(&test.path, folder)).unwrap_or(".");
    Some(if project.text(&test.path)?.contains("unittest.TestCase") {
        // unittest reports on standard error.
        format!("python3 -m unittest discover -s {folder} 2>&1")
    } else {
        "python3 -m pytest".to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::fake::Files;

    #[test]
    fn the_test_command_comes_from_the_manifest() {
        for (files, expected) in [
            (&[("Makefile", "X := 1\ntest: build\n\ttrue\n"), ("Cargo.toml", "")][..], Some("make test")),
            (&[("Makefile", "test := 1\n"), ("Cargo.toml", "")], Some("cargo test")),
            (&[("package.json", r#"{"scripts": {"test": "jest"}}"#), ("yarn.lock", "")], Some("yarn run test")),
            (&[("tests/test_a.py", "def test_a(): pass")], Some("python3 -m pytest")),
            (&[("package.json", "{}")], None),
        ] {
            assert_eq!(usual(&Files::new(files), "test").as_deref(), expected);
        }
    }
}
