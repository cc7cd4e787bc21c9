//! The two bearer tokens: an agent's, which plans and submits, and a person's, which also decides.

use std::path::PathBuf;

use planwright_app::{Error, Kind, Workspace};
use planwright_core::digest::sha256;
use planwright_frontend::http::Role;
use planwright_net::secrets::OWN_TOKENS;
use planwright_tools::{files, process, system};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

pub struct Token {
    pub value: String,
    /// Otherwise it came from the environment, and is never shown.
    pub is_made: bool,
}

pub struct Tokens {
    pub agent: Token,
    pub approver: Token,
    /// Holds those that were made. It is outside the project, and lasts, so that clients outlive a restart.
    pub file: PathBuf,
}

impl Tokens {
    pub fn of(workspace: &Workspace) -> Result<Self, Error> {
        let folder = system::config_folder().join("tokens");
        let file = folder
            .join(format!("{}.json", &sha256(workspace.config.state_folder().as_os_str().as_encoded_bytes())[..16]));
        let kept: Value =
            files::read_text(&file).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let mut made = json!({});
        let [agent, approver] = OWN_TOKENS.map(|name| {
            let given = std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
            let is_made = given.is_none();
            let value = given.or(kept[name].as_str().map(str::to_owned)).unwrap_or_else(|| system::new_id("pw", 32));
            if is_made {
                made[name] = value.as_str().into();
            }
            workspace.host.secrets.add(name, &value);
            Token { value, is_made }
        });
        if agent.value == approver.value {
            return Err(Error::new(
                Kind::BadSettings,
                format!("{} and {} are the same, so an agent could approve", OWN_TOKENS[0], OWN_TOKENS[1]),
            ));
        }
        if made != json!({}) && made != kept {
            process::create_private_folder(&folder)
                .and_then(|()| process::write_private(&file, format!("{made:#}\n").as_bytes()))
                .map_err(|error| {
                    Error::new(
                        Kind::StoreFailed,
                        format!(
                            "cannot keep the tokens in {}: {}; set {} instead",
                            folder.display(),
                            files::cause(&error),
                            OWN_TOKENS.join(" and ")
                        ),
                    )
                })?;
        }
        Ok(Self { agent, approver, file })
    }

    /// Digests are compared, so that the time tells neither a token's letters nor its length.
    pub(super) fn role_of(&self, offered: &str) -> Option<Role> {
        let offered = sha256(offered.as_bytes());
        let [is_agent, is_approver] = [&self.agent, &self.approver]
            .map(|token| bool::from(sha256(token.value.as_bytes()).as_bytes().ct_eq(offered.as_bytes())));
        is_approver.then_some(Role::Approver).or(is_agent.then_some(Role::Agent))
    }
}
