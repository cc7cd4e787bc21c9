//! Secrets that no setting names, such as a password typed into a request. Only their labels and their looks tell them.

use planwright_core::output::text_of;
use planwright_core::text::split_words;
use serde_json::{Map, Value, json};

/// Wider than the names of secret settings, since a value that is taken by mistake is only left out of the memory.
const LABELS: [&str; 12] = [
    "password",
    "passphrase",
    "passcode",
    "passwd",
    "pin",
    "token",
    "secret",
    "key",
    "apikey",
    "credential",
    "credentials",
    "cvv",
];
const SHORTEST: usize = 3;

/// Those that were found in one request and its steps.
#[derive(Default)]
pub struct UnnamedSecrets(Vec<String>);

impl UnnamedSecrets {
    /// Whether the value that comes after this word, or under this name, is a secret.
    pub fn is_label(name: &str) -> bool {
        split_words(name).last().is_some_and(|word| LABELS.contains(&word.as_str()))
    }

    /// Whether a code or a quotation is a secret even without a label.
    pub fn looks_like_key(text: &str) -> bool {
        text.len() >= 20 && text.contains(char::is_numeric) && !text.contains(' ')
    }

    pub fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST {
            self.0.push(secret.to_owned());
        }
    }

    /// Removes each field that is named as a secret, at any depth, and adds its value.
    pub fn take_from(&mut self, fields: &mut Map<String, Value>) {
        fields.retain(|name, value| {
            let is_secret =
                Self::is_label(name) || split_words(name).last().is_some_and(|word| word == "authorization");
            if is_secret && !value.is_object() {
                self.add(&text_of(value));
            }
            let inner = match value {
                Value::Array(items) => items.as_mut_slice(),
                one => std::slice::from_mut(one),
            };
            inner.iter_mut().filter_map(Value::as_object_mut).for_each(|inner| self.take_from(inner));
            !is_secret
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }

    pub fn are_in(&self, value: &Value) -> bool {
        self.0.iter().any(|secret| value.to_string().contains(json!(secret).to_string().trim_matches('"')))
    }
}
