//! The one redactor. It keeps known secrets out of the store, the terminal, agents and child processes.

mod known;
mod likely;
mod recognising;

mod unnamed;

use std::sync::Arc;

use parking_lot::Mutex;
use planwright_core::output::Output;
use serde_json::Value;

use known::{Known, hide_pieces, spellings};
use recognising::{DISTINCTIVE, Reach, holds_secret, is_path, login_of, looks_random, parts_of, reach_of};

pub use likely::{hide_in_argument, hide_likely_keys};
pub use recognising::{is_credential, sounds_secret};
pub use unnamed::UnnamedSecrets;

/// No child process gets these, whatever the settings say.
pub const OWN_TOKENS: [&str; 2] = ["PLANWRIGHT_TOKEN", "PLANWRIGHT_APPROVER_TOKEN"];
/// Nor these, since whoever may use the namespace may approve its runs.
pub const TEMPORAL_KEYS: [&str; 2] = ["TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA"];
/// A child process gets these only where its settings pass them on.
pub const PROVIDER_KEYS: [&str; 8] = [
    "OPENAI_API_KEY",
    "CODEX_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENROUTER_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OLLAMA_API_KEY",
];
/// The variables that hold credentials for OpenAPI services start with this.
pub const CREDENTIAL_PREFIX: &str = "PLANWRIGHT_AUTH_";

/// An approval covers a shorter credential like any other text.
const SHORTEST_CREDENTIAL: usize = 6;

const CHECKED: &str = " check ";

#[derive(Debug, thiserror::Error)]
#[error("an output held the secret `{name}`, which is no longer set to that value")]
pub struct ChangedSecret {
    pub name: String,
}

/// Clones share what they know.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Arc<Vec<Known>>>>);

impl Secrets {
    /// The arguments of calls as a person may be shown them.
    pub fn hidden_calls(&self, calls: &[Value]) -> Vec<Value> {
        calls.iter().map(|args| self.hidden(args.clone())).collect()
    }

    pub fn from_environment() -> Self {
        let secrets = Self::default();
        for (name, value) in
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        {
            let is_ours = OWN_TOKENS.contains(&name.as_str())
                || TEMPORAL_KEYS.contains(&name.as_str())
                || PROVIDER_KEYS.contains(&name.as_str())
                || name.starts_with(CREDENTIAL_PREFIX);
            if is_ours {
                secrets.add(&name, &value);
            }
            let is_credential = sounds_secret(&name) && value.len() >= DISTINCTIVE && !value.starts_with('/');
            secrets.consider(&name, &name, &value, is_credential);
            secrets.add_login_of(&name, &value);
        }
        secrets
    }

    /// For what is known to be a credential.
    pub fn add(&self, name: &str, value: &str) {
        self.insert(name, value, true, true);
    }

    /// For a source's variable or header, which is a secret if its name and value say so. `label` is shown for it.
    pub fn add_if_secret(&self, label: &str, name: &str, value: &str) {
        self.consider(label, name, value, is_credential(name, value));
    }

    fn consider(&self, label: &str, name: &str, value: &str, is_credential: bool) {
        let is_secret = holds_secret(name, value);
        // A setting that only sounds like a credential is never hidden, but an older output may wait to get it back.
        if is_secret || is_credential {
            self.insert(label, value, is_secret || (looks_random(value) && !is_path(value)), is_credential);
        }
    }

    /// Adds the login of an address, and the passwords and keys in an address or a connection string.
    pub fn add_login_of(&self, owner: &str, address: &str) {
        login_of(address).into_iter().for_each(|login| self.add(&format!("{owner}.login"), login));
        parts_of(address).iter().for_each(|(part, value)| self.insert(&format!("{owner}.{part}"), value, true, false));
    }

    fn insert(&self, name: &str, value: &str, is_hidden: bool, is_credential: bool) {
        let schemes = ["Bearer ", "Basic ", "Token "];
        let value = schemes.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value).trim();
        let reach = if is_hidden { reach_of(value) } else { Reach::Nowhere };
        let is_credential = is_credential && value.len() >= SHORTEST_CREDENTIAL;
        let mut known = self.0.lock();
        let adds_nothing = |other: &Known| {
            other.value == value
                && (other.is_credential || !is_credential)
                && (other.reach != Reach::Nowhere || reach == Reach::Nowhere)
        };
        if (reach == Reach::Nowhere && !is_credential) || known.iter().any(adds_nothing) {
            return;
        }
        // Two sources may each have a secret of this name.
        let is_free = |name: &String| known.iter().all(|other| other.name != *name || other.value == value);
        let mut names = std::iter::once(name.to_owned()).chain((2..).map(|nth| format!("{name}.{nth}")));
        let name = names.find(is_free).unwrap_or_default();
        let known = Arc::make_mut(&mut known);
        for (form, value) in spellings(value) {
            let is_credential = is_credential && form == "escaped";
            known.push(Known { name: format!("{name}.{form}"), value, reach, is_credential });
        }
        known.push(Known { name, value: value.to_owned(), reach, is_credential });
        // Longest first, so that a secret inside another leaves no part of the longer one behind.
        known.sort_by(|one, other| other.value.len().cmp(&one.value.len()).then(one.name.cmp(&other.name)));
    }

    fn known(&self) -> Arc<Vec<Known>> {
        self.0.lock().clone()
    }

    fn only(&self, chosen: impl Fn(&Known) -> Option<Known>) -> Self {
        Self(Arc::new(Mutex::new(Arc::new(self.known().iter().filter_map(chosen).collect()))))
    }

    /// Those that no text holds by chance, for text that must keep its form, such as a schema or a model's plan.
    pub fn distinctive(&self) -> Self {
        let is_distinctive = |secret: &&Known| {
            secret.reach == Reach::Anywhere && (secret.value.len() >= DISTINCTIVE || looks_random(&secret.value))
        };
        self.only(|secret| Some(secret).filter(is_distinctive).cloned())
    }

    /// Adds each line of those that have several, for text that is hidden a line at a time.
    pub fn add_their_lines(&self) {
        for secret in self.known().iter().filter(|secret| secret.reach != Reach::Nowhere && secret.value.contains('\n'))
        {
            let lines = secret.value.lines().filter(|line| line.trim().len() >= DISTINCTIVE);
            lines.for_each(|line| self.insert(&secret.name, line, true, false));
        }
    }

    /// Those that an approval leaves out.
    pub fn credentials(&self) -> Self {
        self.only(|secret| secret.is_credential.then(|| Known { reach: Reach::Anywhere, ..secret.clone() }))
    }

    /// Also hides the piece of a secret that stands beside the mark of a cut.
    pub fn hide(&self, text: &str) -> String {
        let known = self.known();
        let hidden = known.iter().filter(|secret| secret.reach != Reach::Nowhere);
        let text = hide_pieces(text, hidden.clone());
        hidden.fold(text, |text, secret| secret.hidden_in(&text).unwrap_or(text))
    }

    pub fn hidden(&self, value: Value) -> Value {
        let mut shown = Output::structured(value);
        self.hide_in(&mut shown);
        shown.value.into_value()
    }

    /// Returns what [`Self::restore`] needs: the name of each secret found, after a `#` the places where it was a number, and its check.
    pub fn hide_in(&self, output: &mut Output) -> Vec<String> {
        let hide = |secret: &Known| {
            let numbers: Vec<String> = secret.hide_in(output)?.iter().map(usize::to_string).collect();
            let places = if numbers.is_empty() { String::new() } else { format!("#{}", numbers.join(",")) };
            Some(format!("{}{places}{CHECKED}{}", secret.name, secret.check()))
        };
        self.known().iter().filter(|secret| secret.reach != Reach::Nowhere).filter_map(hide).collect()
    }

    /// Gives a later step the data as its tool returned it, so that copying a file does not corrupt it.
    ///
    /// Only the secrets that this very output held are put back: a tool cannot get one by writing its placeholder.
    pub fn restore(&self, output: &mut Output, names: &[String]) -> Result<(), ChangedSecret> {
        let known = self.known();
        for entry in names.iter().rev() {
            let (entry, check) =
                entry.rsplit_once(CHECKED).map_or((entry.as_str(), None), |(entry, check)| (entry, Some(check)));
            let (name, numbers) = entry
                .rsplit_once('#')
                .and_then(|(name, places)| {
                    Some((name, places.split(',').map(|at| at.parse().ok()).collect::<Option<_>>()?))
                })
                .unwrap_or((entry, Vec::<usize>::new()));
            let secret =
                known.iter().find(|secret| secret.name == name && check.is_none_or(|check| check == secret.check()));
            secret.ok_or_else(|| ChangedSecret { name: name.into() })?.restore(output, &numbers);
        }
        Ok(())
    }

    /// The name of a secret that `text` unmistakably holds.
    pub fn find_in(&self, text: &str) -> Option<String> {
        self.distinctive().known().iter().find(|secret| text.contains(&secret.value)).map(|secret| secret.name.clone())
    }
}
