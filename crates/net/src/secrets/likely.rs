//! Hides what looks like a key, in text whose secrets no one has named to us.

use super::recognising::sounds_secret;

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

/// Hides a key in one word of a command line, given the word before it.
///
/// Only plain data is hidden, so that no command can pass for a key.
pub fn hide_in_argument(piece: &str, before: &str) -> String {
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
