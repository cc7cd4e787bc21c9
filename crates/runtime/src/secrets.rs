//! Keeps known secrets out of the store, the terminal and child processes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use planwright_core::output::Output;
use serde_json::Value;

use crate::system::locked;

/// No child process gets these, whatever the settings say.
pub const OWN_TOKENS: [&str; 2] = ["PLANWRIGHT_TOKEN", "PLANWRIGHT_APPROVER_TOKEN"];
/// Nor these, since whoever may use the namespace may approve its runs.
pub const TEMPORAL_KEYS: [&str; 2] = ["TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA"];
/// A child process gets these only where its settings pass them on.
pub const PROVIDER_KEYS: [&str; 7] = [
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENROUTER_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OLLAMA_API_KEY",
];
/// The variables that hold credentials for OpenAPI services start with this.
pub const CREDENTIAL_PREFIX: &str = "PLANWRIGHT_AUTH_";

/// A shorter value would be found in ordinary text by chance.
const SHORTEST: usize = 6;
const SHORTEST_DISTINCTIVE: usize = 12;

/// Whether the name of a variable, header or query parameter suggests a secret.
pub fn sounds_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    let endings = ["key", "token", "secret", "password", "passwd", "authorization", "cookie", "credential", "_pat"];
    endings.iter().any(|ending| name.ends_with(ending))
}

/// As [`sounds_secret`], but a short value under a name such as `PROJECT_KEY` is taken for a setting.
pub fn is_secret(name: &str, value: &str) -> bool {
    let owner = name.to_lowercase().replace(['_', '-'], "");
    let is_vague = owner.strip_suffix("key").is_some_and(|owner| {
        !owner.is_empty()
            && !["api", "secret", "private", "access", "auth", "license"].iter().any(|kind| owner.ends_with(kind))
    });
    sounds_secret(name) && (!is_vague || value.len() >= SHORTEST_DISTINCTIVE)
}

/// Secret values, by a name that is safe to show.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<BTreeMap<String, String>>>);

impl Secrets {
    /// The arguments of calls as a person may be shown them.
    pub fn hidden_calls(&self, calls: &[serde_json::Value]) -> Vec<serde_json::Value> {
        let hide = |args: &serde_json::Value| {
            let mut shown = Output::structured(args.clone());
            self.hide_in(&mut shown);
            shown.value.into_value()
        };
        calls.iter().map(hide).collect()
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
            if is_ours || (sounds_secret(&name) && value.len() >= SHORTEST_DISTINCTIVE && !value.starts_with('/')) {
                secrets.add(&name, &value);
            }
            secrets.add_login_of(&name, &value);
        }
        secrets
    }

    pub fn add(&self, name: &str, value: &str) {
        let value = ["Bearer ", "Basic ", "Token "]
            .iter()
            .find_map(|scheme| value.strip_prefix(scheme))
            .unwrap_or(value)
            .trim();
        let mut known = locked(&self.0);
        if value.len() >= SHORTEST && !known.values().any(|other| other == value) {
            // Two sources may each have a secret of this name.
            let name = (2..)
                .map(|nth| format!("{name}.{nth}"))
                .find(|free| !known.contains_key(free))
                .filter(|_| known.contains_key(name))
                .unwrap_or_else(|| name.to_owned());
            known.insert(name.clone(), value.to_owned());
            // Inside JSON text, a quote or a line break is spelt otherwise.
            let quoted = Value::from(value).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            known.extend((escaped != value).then(|| (format!("{name}.escaped"), escaped.to_owned())));
        }
    }

    /// Adds the `USER:PASSWORD` of an address that has one. A password alone may be a common word, and one that
    /// repeats the user is no secret.
    pub fn add_login_of(&self, owner: &str, address: &str) {
        let authority = address.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', ' ']).next());
        if let Some((login, _)) = authority
            .and_then(|authority| authority.rsplit_once('@'))
            .filter(|(login, _)| login.split_once(':').is_some_and(|(user, password)| user != password))
        {
            self.add(&format!("{owner}.login"), login);
        }
    }

    /// Longest first, so that a secret inside another leaves no part of the longer one behind.
    fn by_length(&self) -> Vec<(String, String)> {
        let mut all: Vec<_> = locked(&self.0).clone().into_iter().collect();
        all.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        all
    }

    pub fn hide(&self, text: &str) -> String {
        self.by_length().iter().fold(text.to_owned(), |text, (name, value)| text.replace(value, &placeholder(name)))
    }

    /// Returns the names of the secrets that were found, which [`Self::restore`] needs.
    pub fn hide_in(&self, output: &mut Output) -> Vec<String> {
        let found = self.by_length().into_iter().filter(|(name, value)| replace_in(output, value, &placeholder(name)));
        found.map(|(name, _)| name).collect()
    }

    /// Gives a later step the data as its tool returned it, so that copying a file does not corrupt it.
    ///
    /// Only the secrets that this very output held are put back: a tool cannot get one by writing its placeholder.
    pub fn restore(&self, output: &mut Output, names: &[String]) -> Result<(), String> {
        for name in names.iter().rev() {
            let value = locked(&self.0).get(name).cloned();
            let value = value.ok_or_else(|| format!("an output held the secret `{name}`, which is no longer set"))?;
            replace_in(output, &placeholder(name), &value);
        }
        Ok(())
    }

    /// The name of a secret that `text` unmistakably holds.
    pub fn find_in(&self, text: &str) -> Option<String> {
        let known = locked(&self.0);
        known
            .iter()
            .find(|(_, value)| value.len() >= SHORTEST_DISTINCTIVE && text.contains(*value))
            .map(|(name, _)| name.clone())
    }
}

/// Replaces what looks like a key, in text whose secrets no one has named to us.
pub fn hide_likely_keys(text: &str) -> String {
    static KEYS: std::sync::LazyLock<Option<regex::Regex>> = std::sync::LazyLock::new(|| {
        let forms = [
            r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)",
            r"\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|npm|hf)[-_][A-Za-z0-9_-]{16,}",
            r"\b(?:AKIA|ASIA|AIza|eyJ)[A-Za-z0-9_.-]{16,}",
            r"(?<scheme>://)[^/ :@\n]+:[^/ @\n]+",
            r#"(?<setting>(?im-u:pass(?:word|wd|phrase)|pwd|(?:_|^[ \t"']*)pass)["']? *[:=] *)[^ \n(\[{][^\n(\[{]*"#,
            r#"(?<name>(?i-u:key|token|secret|password|passwd)["']? *(?:[:=]| is ) *["']?)[^ "',;()\n]{8,}"#,
        ];
        regex::Regex::new(&forms.join("|")).ok()
    });
    KEYS.as_ref()
        .map(|keys| keys.replace_all(text, "${scheme}${setting}${name}[secret]").into_owned())
        .unwrap_or_default()
}

fn placeholder(name: &str) -> String {
    format!("[secret:{name}]")
}

fn replace_in(output: &mut Output, from: &str, to: &str) -> bool {
    let mut found = false;
    let mut replace = |text: &mut String| {
        if text.contains(from) {
            *text = text.replace(from, to);
            found = true;
        }
    };
    output.text.iter_mut().for_each(&mut replace);
    if output.value.may_contain(from) {
        output.value.change(&mut |piece| replace_in_piece(piece, from, &mut replace));
    }
    found
}

fn replace_in_piece(piece: &mut Value, from: &str, replace: &mut impl FnMut(&mut String)) {
    let mut pending = vec![piece];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => replace(text),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => {
                if fields.keys().any(|key| key.contains(from)) {
                    let mut renamed: Vec<(String, Value)> = std::mem::take(fields).into_iter().collect();
                    renamed.iter_mut().for_each(|(key, _)| replace(key));
                    fields.extend(renamed);
                }
                pending.extend(fields.values_mut());
            }
            _ => {}
        }
    }
}
