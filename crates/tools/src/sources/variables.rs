//! The `${...}` variables of MCP client configurations and of the settings.

use std::collections::BTreeMap;
use std::path::Path;

use planwright_net::secrets::{OWN_TOKENS, Secrets, sounds_secret};

use crate::system::home_folder;

#[derive(Clone, Debug, thiserror::Error)]
pub enum VariableError {
    #[error("`{name}` is Planwright's own token, which no tool may have")]
    OwnToken { name: String },
    #[error("`${{{written}}}` has no value; set the environment variable `{name}`")]
    Unset { written: String, name: String },
}

pub struct Variables<'a> {
    pub workspace: &'a Path,
    pub secrets: &'a Secrets,
}

/// A name as an environment variable spells it: `api-key` is `API_KEY`.
pub fn variable_name(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' }).collect()
}

impl Variables<'_> {
    pub fn expand(&self, text: &str) -> Result<String, VariableError> {
        self.fill(text, false)
    }

    pub fn expand_credential(&self, text: &str) -> Result<String, VariableError> {
        self.fill(text, true)
    }

    fn fill(&self, text: &str, is_credential: bool) -> Result<String, VariableError> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, (variable, after))) =
            rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
        {
            expanded += before;
            expanded += &self.value_of(variable, is_credential)?;
            rest = after;
        }
        Ok(expanded + rest)
    }

    /// For the value of a header or an environment entry.
    pub fn expand_named(&self, name: &str, text: &str) -> Result<String, VariableError> {
        self.fill(text, sounds_secret(name))
    }

    pub fn note_secret(&self, owner: &str, name: &str, value: &str) {
        self.secrets.add_if_secret(&format!("{owner}.{name}"), name, value);
        self.secrets.add_login_of(&format!("{owner}.{name}"), value);
    }

    /// Expands headers or environment entries, and notes those that are secrets.
    pub fn expand_all(
        &self,
        owner: &str,
        pairs: &BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, String>, VariableError> {
        let expand = |(name, text): (&String, &String)| {
            let value = self.expand_named(name, text)?;
            self.note_secret(owner, name, &value);
            Ok((name.clone(), value))
        };
        pairs.iter().map(expand).collect()
    }

    fn value_of(&self, variable: &str, is_credential: bool) -> Result<String, VariableError> {
        let (name, default) =
            variable.split_once(":-").map_or((variable, None), |(name, default)| (name, Some(default)));
        let name = match name {
            "workspaceFolder" | "workspaceRoot" => return Ok(self.workspace.display().to_string()),
            "workspaceFolderBasename" => {
                return Ok(self.workspace.file_name().unwrap_or_default().display().to_string());
            }
            "userHome" => return Ok(home_folder().display().to_string()),
            "/" | "pathSeparator" => return Ok(std::path::MAIN_SEPARATOR.to_string()),
            // An editor would prompt for an input; we may have no one to prompt.
            _ => name.strip_prefix("input:").map_or_else(|| name.trim_start_matches("env:").to_owned(), variable_name),
        };
        if OWN_TOKENS.contains(&name.as_str()) {
            return Err(VariableError::OwnToken { name });
        }
        // A CI system gives a secret that it does not have as an empty variable.
        let may_be_empty = default.is_none() && !is_credential && !sounds_secret(&name);
        match (std::env::var(&name).ok(), default) {
            (Some(value), _) if !value.is_empty() || may_be_empty => {
                if variable.starts_with("input:") {
                    self.secrets.add(&name, &value);
                }
                self.secrets.add_if_secret(&name, &name, &value);
                Ok(value)
            }
            (_, Some(default)) => Ok(default.to_owned()),
            _ => Err(VariableError::Unset { written: variable.into(), name }),
        }
    }
}
