//! The keys of a settings file, and the lines on which they are set.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::request::numbers::pattern;

const MOST_KEYS: usize = 2000;

/// The way to each value of a document, through objects only.
pub fn keys(document: &Value) -> Vec<(Vec<String>, &Value)> {
    let mut all = vec![(Vec::new(), document)];
    let mut next = 0;
    while let Some((path, value)) = all.get(next).cloned().filter(|_| all.len() < MOST_KEYS) {
        let fields = value.as_object().into_iter().flatten();
        all.extend(fields.map(|(key, inner)| ([&path[..], std::slice::from_ref(key)].concat(), inner)));
        next += 1;
    }
    all.split_off(1)
}

/// A key that is given a plain value.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// The section or the keys that it lies under, and then its own.
    pub path: Vec<String>,
    /// From 1.
    pub number: usize,
    pub line: String,
    /// Where the key begins in the line, and where the value is, with any quotation marks.
    pub start: usize,
    pub value: Range<usize>,
    /// The line sets other keys too.
    pub is_shared: bool,
}

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?:^\s*(?:(?:export|const|let|var|pub|static|final|-)\s+)*|[{,]\s*)("[^"]+"|'[^']+'|[A-Za-z_][\w.-]*)"#,
        r#"(?::\s*&?\w+\s*=|\s*(?:[=>~]=|[:?]?=|:))[ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s,;#{}\[\]()](?:[^,;#{}\[\]()]*[^\s,;#{}\[\]()])?)?"#
    ))
});

/// JSON, TOML, YAML, INI, environment files and a program's constants all set a key in much the same way.
pub fn assignments(text: &str) -> Vec<Assignment> {
    let (mut all, mut section, mut owners) = (Vec::new(), Vec::new(), Vec::<(usize, String)>::new());
    for (at, line) in text.lines().enumerate().take(MOST_KEYS).filter(|(_, line)| !line.trim().is_empty()) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.trim_end().strip_suffix(']')) {
            section = name.trim_matches(['[', ']']).split('.').map(str::to_owned).collect();
            continue;
        }
        if let Some((key, value)) = line.strip_prefix("#define ").and_then(|rest| rest.trim().split_once([' ', '\t'])) {
            let (end, path) = (line.trim_end().len(), vec![key.to_owned()]);
            let value = end - value.trim().len()..end;
            all.push(Assignment { path, number: at + 1, line: line.to_owned(), start: 0, value, is_shared: false });
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        owners.retain(|(own, _)| *own < indent);
        let found: Vec<_> = ASSIGNMENT.captures_iter(line).collect();
        for parts in &found {
            let (Some(start), key) = (parts.get(1), parts[1].trim_matches(['"', '\'']).to_owned()) else { continue };
            let Some(value) = parts.get(2) else {
                owners.push((indent, key));
                continue;
            };
            let rest = line[value.end()..].trim_start();
            if rest.is_empty() || rest.starts_with([',', ';', '#', '}']) {
                let path = section.iter().chain(owners.iter().map(|(_, owner)| owner)).cloned().chain([key]).collect();
                let (number, line, is_shared) = (at + 1, line.to_owned(), found.len() > 1);
                all.push(Assignment { path, number, line, start: start.start(), value: value.range(), is_shared });
            }
        }
    }
    all
}

impl Assignment {
    pub fn written(&self) -> &str {
        &self.line[self.value.clone()]
    }

    /// A new value, spelt as the old one is: in its quotation marks, or as its kind of truth value.
    pub fn spelling_of(&self, new: &str, is_strict: bool) -> String {
        const TRUTHS: [[&str; 2]; 5] = [["true", "false"], ["True", "False"], ["yes", "no"], ["on", "off"], ["1", "0"]];
        let old = self.written();
        let side =
            |text: &str| TRUTHS[..4].iter().find_map(|pair| pair.iter().position(|one| one.eq_ignore_ascii_case(text)));
        let truth = TRUTHS.iter().find(|pair| pair.contains(&old)).zip(side(new));
        let quoted = || Value::from(new).to_string();
        match truth {
            Some((pair, side)) => pair[side].to_owned(),
            None if old.starts_with('\'') && !new.contains(['\'', '\\']) => format!("'{new}'"),
            None if old.starts_with(['"', '\'']) => quoted(),
            None if is_strict && serde_json::from_str::<Value>(new).is_err() => quoted(),
            None if new.contains(['#', '\n']) || new.contains(": ") => quoted(),
            None => new.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_in_each_usual_format() {
        for (text, expected) in [
            ("{\n  \"a\": 1,\n  \"db\": {\n    \"host\": \"x, y\"\n  }\n}", "a=1 db.host=\"x, y\""),
            (r#"{"a": 1, "b": true}"#, "a=1 b=true"),
            ("a: 1\nmail:\n  host: x.org # ours\nb: two words", "a=1 mail.host=x.org b=two words"),
            ("[tool.ruff]\nline-length = 96\nlist = [1]", "tool.ruff.line-length=96"),
            ("export TTL=4\nconst MAX: usize = 5;\nx = call(1)", "TTL=4 MAX=5"),
        ] {
            let found = assignments(text).into_iter().map(|one| format!("{}={}", one.path.join("."), one.written()));
            assert_eq!(found.collect::<Vec<_>>().join(" "), expected);
        }
    }

    #[test]
    fn a_new_value_is_spelt_as_the_old_one() {
        for (line, new, expected) in [
            ("A = True", "off", "False"),
            ("a = '1'", "2", "'2'"),
            ("a: \"x\"", "say \"y\"", r#""say \"y\"""#),
            ("a=1", "2", "2"),
        ] {
            assert_eq!(assignments(line)[0].spelling_of(new, false), expected);
        }
    }
}
