//! The files that the settings have copied into each worktree.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use planwright_net::secrets::Secrets;
use planwright_tools::{dotenv, files};
use serde_json::Value;

use super::git::{Git, GitError, names};

/// A larger file is no list of credentials.
const SEARCHED_BYTES: u64 = 256 << 10;

/// The files that the patterns name, by their paths from the top of the repository.
pub(super) async fn named_by(project: &Git, patterns: &[String]) -> Result<BTreeSet<String>, GitError> {
    if patterns.is_empty() {
        return Ok(BTreeSet::new());
    }
    let mut words = vec!["ls-files", "-z", "--full-name", "--cached", "--others", "--"];
    words.extend(patterns.iter().map(String::as_str));
    let found = project.feed(&words, b"").await?;
    Ok(names(&found).filter(|name| !name.ends_with_str("/")).map(|name| name.to_string()).collect())
}

fn add_fields(secrets: &Secrets, name: &str, value: &Value) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| add_fields(secrets, name, value)),
        Value::Array(items) => items.iter().for_each(|item| add_fields(secrets, name, item)),
        Value::String(text) => {
            secrets.add_if_secret(name, name, text);
            secrets.add_login_of(name, text);
        }
        _ => {}
    }
}

/// Those of the environment and of the copied files, for hiding a line at a time.
pub(super) fn secrets(top: &Path, copied: &BTreeSet<String>) -> Secrets {
    let secrets = Secrets::from_environment();
    for name in copied {
        let path = top.join(name);
        let is_small = path.metadata().is_ok_and(|about| about.len() <= SEARCHED_BYTES);
        let Some(text) = is_small.then(|| files::read_text(&path).ok()).flatten() else { continue };
        let variables = dotenv::parse(&text).into_iter().map(|(name, (value, _))| (name, value));
        add_fields(&secrets, name, &variables.collect());
        files::read_document(&path, name).iter().for_each(|(document, _)| add_fields(&secrets, name, document));
        if text.trim_start().starts_with("-----BEGIN") && text.contains("PRIVATE KEY") {
            secrets.add(name, &text);
        }
    }
    secrets.add_their_lines();
    secrets
}
