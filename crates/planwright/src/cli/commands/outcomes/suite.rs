//! The cases of an outcome suite, and the projects and servers beside them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use planwright_app::Error;
use planwright_core::document::json_lines;
use planwright_core::text::suggest;
use planwright_frontend::cli::Context;
use planwright_tools::files;
use serde::Deserialize;
use serde_json::{Value, json};

/// A misspelt field would otherwise be a test that never runs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub request: String,
    pub project: String,
    #[serde(default)]
    pub servers: BTreeSet<String>,
    #[serde(default)]
    pub says: Vec<String>,
    #[serde(default)]
    pub never_says: Vec<String>,
    #[serde(default)]
    pub changes: Vec<String>,
    pub check: Option<String>,
    #[serde(default)]
    pub impossible: bool,
}

/// A case with all that it names looked up.
pub struct Task {
    pub case: Case,
    /// Its file and line.
    pub place: String,
    /// Makes the project.
    pub script: PathBuf,
    /// A client configuration with just the case's servers.
    pub servers: Option<Value>,
    pub now: Option<String>,
}

fn optional_document(path: &Path) -> Result<Value, Error> {
    if !path.exists() {
        return Ok(Value::Null);
    }
    Ok(files::read_document(path, &path.display().to_string()).map_err(Error::bad_input)?.0)
}

pub fn read(context: &Context, file: &Path) -> Result<Vec<Task>, Error> {
    let (name, text) = planwright_frontend::cli::read_text(context, file)?;
    let folder = std::path::absolute(file).unwrap_or_else(|_| file.to_owned()).with_file_name("");
    let offered =
        optional_document(&folder.join("servers.json"))?["mcpServers"].as_object().cloned().unwrap_or_default();
    let now = optional_document(&folder.join("suite.json"))?["now"].as_str().map(str::to_owned);
    if let Some(now) = now.as_ref().filter(|now| now.parse::<jiff::Timestamp>().is_err()) {
        return Err(Error::bad_input(format!(
            "`now` of suite.json is `{now}`, and not a time such as 2026-03-18T10:00:00Z"
        )));
    }
    let mut tasks = Vec::new();
    for (number, line) in json_lines(&text) {
        let place = format!("{name}:{number}");
        let bad = |cause: String| Error::bad_input(format!("{place}: {cause}"));
        let line = line.map_err(|error| Error::bad_input(error.in_file(&name)))?;
        let case = Case::deserialize(line).map_err(|error| bad(error.to_string()))?;
        let script = folder.join("projects").join(format!("{}.sh", case.project));
        if !script.is_file() {
            return Err(bad(format!("there is no projects/{}.sh beside this file", case.project)));
        }
        let entry = |server: &String| {
            let known = || suggest(server, "servers", offered.keys().map(String::as_str));
            let entry =
                offered.get(server).ok_or_else(|| bad(format!("servers.json has no `{server}`; {}", known())))?;
            Ok((server.clone(), entry.clone()))
        };
        let entries: Value = case.servers.iter().map(entry).collect::<Result<_, Error>>()?;
        let servers = (!case.servers.is_empty()).then(|| json!({"mcpServers": entries}));
        tasks.push(Task { case, place, script, servers, now: now.clone() });
    }
    Ok(tasks)
}
