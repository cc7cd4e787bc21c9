//! A server's entry as it is put to a person who decides whether to use it.

use planwright_net::secrets::hide_in_argument;

use super::entry::Entry;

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
                word.split(' ').map(|piece| hide_in_argument(piece, std::mem::replace(&mut before, piece))).collect();
            let is_one_word = pieces.len() == 1 && !word.is_empty();
            words.push(if is_one_word { pieces.concat() } else { format!("'{}'", pieces.join(" ")) });
        }
        let variables: Vec<&str> = self.env.keys().chain(&self.passed_env).map(String::as_str).collect();
        let context = [
            self.cwd.as_ref().map(|folder| format!("in {folder}")),
            (!variables.is_empty()).then(|| format!("with {}", variables.join(" "))),
            self.env_file.as_ref().map(|file| format!("with the variables of {file}")),
        ];
        std::iter::once(words.join(" ")).chain(context.into_iter().flatten()).collect::<Vec<_>>().join(", ")
    }
}
