//! A server's entry as it is put to a person who decides whether to use it.

use planwright_net::secrets::{hide_likely_keys, sounds_secret};

use super::config::Entry;

impl Entry {
    /// The whole command, less the keys in it. Of an address only the host, because people put keys in its path.
    pub fn summary(&self) -> String {
        let Some(command) = &self.command else {
            let address = self.url.as_deref().and_then(|url| reqwest::Url::parse(url).ok());
            return address.map(|address| address.origin().ascii_serialization()).unwrap_or_default();
        };
        let mut before = "";
        let mut words = Vec::new();
        for word in std::iter::once(command).chain(&self.args) {
            let pieces: Vec<String> =
                word.split(' ').map(|piece| without_key(piece, std::mem::replace(&mut before, piece))).collect();
            let is_one_word = pieces.len() == 1 && !word.is_empty();
            words.push(if is_one_word { pieces.concat() } else { format!("'{}'", pieces.join(" ")) });
        }
        let variables: Vec<&str> = self.env.keys().chain(&self.passed_env).map(String::as_str).collect();
        let surroundings = [
            self.cwd.as_ref().map(|folder| format!("in {folder}")),
            (!variables.is_empty()).then(|| format!("with {}", variables.join(" "))),
            self.env_file.as_ref().map(|file| format!("with the variables of {file}")),
        ];
        std::iter::once(words.join(" ")).chain(surroundings.into_iter().flatten()).collect::<Vec<_>>().join(", ")
    }
}

/// Only plain data is hidden, so that no command can pass for a key.
fn without_key(piece: &str, before: &str) -> String {
    let is_data = |c: char| c.is_alphanumeric() || "-_./+=:@~%?,!#".contains(c) || (c == '&' && piece.contains("://"));
    let is_scheme = |word: &str| ["bearer", "basic", "token"].contains(&word.to_lowercase().as_str());
    if !piece.chars().all(is_data) || is_scheme(piece) {
        return piece.to_owned();
    }
    let announces = is_scheme(before)
        || before
            .strip_prefix('-')
            .or(before.strip_suffix(':'))
            .is_some_and(|name| !name.contains('=') && sounds_secret(name));
    match piece.split_once(['=', ':']) {
        _ if announces && !piece.starts_with('-') => "[secret]".to_owned(),
        Some((name, value)) if sounds_secret(name) && !value.is_empty() => format!("{}[secret]", &piece[..=name.len()]),
        _ => hide_likely_keys(piece),
    }
}
