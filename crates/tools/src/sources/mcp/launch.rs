//! From a server's entry to the command or address that reaches it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use planwright_core::digest::sha256;
use planwright_net::secrets::{OWN_TOKENS, is_credential, sounds_secret};
use serde::Serialize;
use serde_json::{Value, json};

use super::config::Entry;
use crate::files::{self, FileError};
use crate::sources::SourceContext;
use crate::sources::variables::{VariableError, Variables};

#[derive(Debug, thiserror::Error)]
pub(super) enum LaunchError {
    #[error("it uses the retired HTTP+SSE transport; give the URL of its Streamable HTTP endpoint")]
    LegacySse,
    #[error("it is to be given the credential `{name}`; set that environment variable")]
    MissingCredential { name: String },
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

impl Launch {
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
        let mut env = match &self.env_file {
            Some(file) => {
                variables.expand_all(&self.name, &read_env_file(&workspace.join(variables.expand(file)?))?)?
            }
            None => BTreeMap::new(),
        };
        env.extend(variables.expand_all(&self.name, &self.env)?);
        env.retain(|name, _| !OWN_TOKENS.contains(&name.as_str()));
        let is_unset =
            |name: &String| !env.contains_key(name) && std::env::var_os(name).is_none_or(|value| value.is_empty());
        if let Some(name) = self.passed_env.iter().find(|name| sounds_secret(name) && is_unset(name)) {
            return Err(LaunchError::MissingCredential { name: name.clone() });
        }
        let cwd = workspace.join(variables.expand(self.cwd.as_deref().unwrap_or_default())?);
        let mut words = vec![variables.expand(command)?];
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

fn read_env_file(path: &Path) -> Result<BTreeMap<String, String>, FileError> {
    let text = files::read_text(path)?;
    let pairs =
        text.lines().map(str::trim).filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    Ok(pairs
        .map(|(name, value)| {
            (name.trim_start_matches("export ").trim().to_owned(), value.trim().trim_matches(['"', '\'']).to_owned())
        })
        .collect())
}
