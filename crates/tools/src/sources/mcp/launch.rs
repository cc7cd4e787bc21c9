//! From a server's entry to the command or address that reaches it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use planwright_core::digest::sha256;
use planwright_net::secrets::{OWN_TOKENS, is_credential, sounds_secret};
use serde::Serialize;
use serde_json::{Value, json};

use super::entry::Entry;
use crate::files::{self, FileError};
use crate::sources::SourceContext;
use crate::sources::variables::{VariableError, Variables};

#[derive(Debug, thiserror::Error)]
pub(super) enum LaunchError {
    #[error("it uses the retired HTTP+SSE transport; give the URL of its Streamable HTTP endpoint")]
    LegacySse,
    #[error("it is to be given the credential `{name}`; set that environment variable")]
    MissingCredential { name: String },
    #[error("{0}")]
    BadEntry(String),
    #[error(transparent)]
    Variable(#[from] VariableError),
    #[error(transparent)]
    EnvFile(#[from] FileError),
}

/// How to reach a server. It may hold secrets, so only its digest is ever written down.
#[derive(Serialize)]
pub(super) enum Launch {
    Stdio { program: String, args: Vec<String>, env: BTreeMap<String, String>, passed_env: Vec<String>, cwd: PathBuf },
    Http { url: String, headers: BTreeMap<String, String> },
}

/// `~` at the start of a word, or of a flag's value, is the home folder.
pub(super) fn from_home(word: &str) -> String {
    let start = if word.starts_with('-') { word.find('=').map_or(0, |at| at + 1) } else { 0 };
    match word[start..].strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => format!("{}{}{rest}", &word[..start], crate::system::home_folder().display()),
        None => word.to_owned(),
    }
}

impl Launch {
    /// The folder to offer as a root. A server may take that in the place of the folders that its entry gives it, and a
    /// remote one has no use for it.
    pub fn root(&self, project: &Path) -> Option<reqwest::Url> {
        let Self::Stdio { args, cwd, .. } = self else { return None };
        let is_folder = |word: &String| !word.is_empty() && cwd.join(from_home(word)).is_dir();
        reqwest::Url::from_file_path(project).ok().filter(|_| !args.iter().any(is_folder))
    }

    /// Changes with what is started or where calls go, but not when a secret is rotated.
    pub fn fingerprint(&self, context: &SourceContext) -> String {
        let mut described = json!(self);
        for pairs in ["/Stdio/env", "/Http/headers"] {
            if let Some(Value::Object(pairs)) = described.pointer_mut(pairs) {
                pairs.retain(|name, value| !is_credential(name, value.as_str().unwrap_or_default()));
            }
        }
        sha256(context.for_digest(&described.to_string()).as_bytes())[..12].to_owned()
    }
}

impl Entry {
    pub fn launch(&self, workspace: &Path, context: &SourceContext) -> Result<Launch, LaunchError> {
        let variables = Variables { workspace, secrets: &context.secrets };
        let Some(command) = &self.command else {
            if self.is_legacy_sse {
                return Err(LaunchError::LegacySse);
            }
            let url = variables.expand(self.url.as_deref().unwrap_or_default())?;
            for (name, value) in reqwest::Url::parse(&url)
                .iter()
                .flat_map(reqwest::Url::query_pairs)
                .filter(|(name, _)| sounds_secret(name))
            {
                context.secrets.add(&format!("{}.{name}", self.name), &value);
            }
            context.secrets.add_login_of(&self.name, &url);
            return Ok(Launch::Http { url, headers: variables.expand_all(&self.name, &self.headers)? });
        };
        let mut env = BTreeMap::new();
        if let Some(file) = &self.env_file {
            let text = files::read_text(&workspace.join(from_home(&variables.expand(file)?)))?;
            for (name, (value, is_literal)) in crate::dotenv::parse(&text) {
                let value = if is_literal { value } else { variables.expand_named(&name, &value)? };
                variables.note_secret(&self.name, &name, &value);
                env.insert(name, value);
            }
        }
        env.extend(variables.expand_all(&self.name, &self.env)?);
        env.retain(|name, _| !OWN_TOKENS.contains(&name.as_str()));
        let is_unset =
            |name: &String| !env.contains_key(name) && std::env::var_os(name).is_none_or(|value| value.is_empty());
        if let Some(name) = self.passed_env.iter().find(|name| sounds_secret(name) && is_unset(name)) {
            return Err(LaunchError::MissingCredential { name: name.clone() });
        }
        let cwd = workspace.join(from_home(&variables.expand(self.cwd.as_deref().unwrap_or_default())?));
        let mut words = vec![from_home(&variables.expand(command)?)];
        // Some clients accept a whole command line in `command`.
        if self.args.is_empty() && !cwd.join(&words[0]).exists() {
            words = shlex::split(&words[0]).filter(|split| !split.is_empty()).unwrap_or(words);
        }
        let program = words.remove(0);
        for arg in &self.args {
            let word = words.push_mut(variables.expand(arg)?);
            context.secrets.add_login_of(&self.name, word);
        }
        Ok(Launch::Stdio { program, args: words, env, passed_env: self.passed_env.clone(), cwd })
    }
}
