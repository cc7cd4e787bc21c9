//! Text from users and tools stays text: it cannot move the cursor, hide a line or reverse one.

use std::borrow::Cow;

fn is_unsafe(c: char) -> bool {
    let is_invisible = matches!(c, '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
    let is_directional =
        matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || is_invisible || is_directional || matches!(c, '\u{2028}' | '\u{2029}')
}

fn escape(text: &str, keeps: impl Fn(char) -> bool) -> Cow<'_, str> {
    let must_escape = |c: char| is_unsafe(c) && !keeps(c);
    if !text.contains(must_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !must_escape(c) => escaped.push(c),
            '\n' | '\r' | '\t' => escaped.extend(c.escape_default()),
            // As JSON writes it, so that escaped JSON is still JSON.
            _ => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| escaped += &format!("\\u{unit:04x}")),
        }
    }
    escaped.into()
}

/// On one line.
pub fn line(text: &str) -> Cow<'_, str> {
    escape(text, |_| false)
}

/// With its line breaks and tabs.
pub fn lines(text: &str) -> Cow<'_, str> {
    match text.contains("\r\n") {
        true => lines(&text.replace("\r\n", "\n").replace('\r', "\\r")).into_owned().into(),
        false => escape(text, |c| c == '\n' || c == '\t'),
    }
}

/// With `indent` before each later line, so that none can pass for one of ours.
pub fn indented(text: &str, indent: &str) -> String {
    lines(text).replace('\n', &format!("\n{indent}"))
}

/// One word of a command that the user may copy into a shell.
pub fn word(text: &str) -> String {
    line(&shlex::try_quote(text).unwrap_or(text.into())).into_owned()
}
