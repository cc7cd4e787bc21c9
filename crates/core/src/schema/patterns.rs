//! Patterns as servers publish them. JavaScript without its `u` flag, Python and Java take more than JSON Schema does.

use serde_json::{Value, json};

fn is_valid(pattern: &str) -> bool {
    jsonschema::validator_for(&json!({"pattern": pattern})).is_ok()
}

/// Without the escapes that mean nothing, and with those that a hyphen beside `\w` and the like needs.
fn strict(pattern: &str) -> String {
    let (mut strict, mut chars) = (String::new(), pattern.chars().peekable());
    let (mut is_in_class, mut follows_set) = (false, false);
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        match (c, escaped) {
            (_, Some(next)) if next.is_alphanumeric() || r"^$\.*+?()[]{}|/".contains(next) => strict.extend([c, next]),
            (_, Some('-')) if is_in_class => strict += r"\-",
            (_, Some(next)) => strict.push(next),
            ('-', None) if is_in_class && (follows_set || starts_with_set(chars.clone())) => strict += r"\-",
            _ => {
                is_in_class = c == '[' || is_in_class && c != ']';
                strict.push(c);
            }
        }
        follows_set = escaped.is_some_and(is_set);
    }
    strict
}

fn is_set(letter: char) -> bool {
    "dDsSwW".contains(letter)
}

fn starts_with_set(mut rest: impl Iterator<Item = char>) -> bool {
    rest.next() == Some('\\') && rest.next().is_some_and(is_set)
}

/// Respells each pattern that cannot be compiled. One that still cannot is left to the server, which checks it anyway.
pub(super) fn repair(schema: &mut Value) {
    let usable = |pattern: &str| [pattern.to_owned(), strict(pattern)].into_iter().find(|form| is_valid(form));
    match schema {
        Value::Array(items) => items.iter_mut().for_each(repair),
        Value::Object(keywords) => {
            if let Some(Value::String(pattern)) = keywords.get_mut("pattern") {
                *pattern = usable(pattern).unwrap_or_default();
            }
            if let Some(Value::Object(named)) = keywords.get_mut("patternProperties") {
                let respelt =
                    |(key, inner): (String, Value)| usable(&key).map_or((String::new(), json!({})), |key| (key, inner));
                *named = std::mem::take(named).into_iter().map(respelt).collect();
            }
            let inner = keywords
                .iter_mut()
                .filter(|(keyword, value)| !["const", "enum"].contains(&keyword.as_str()) && !value.is_string());
            inner.for_each(|(_, value)| repair(value));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::compile;

    #[test]
    fn a_loose_pattern_keeps_its_meaning() {
        let cases = [
            (r"^https\:\/\/[\w-.]+\/", "https://a-b.example/", "https://a,b/"),
            (r"^[a-z\_\-]+\@x\-y$", "a_-b@x-y", "A@x-y"),
            (r"^[+-\d]+$", "+1-2", "1,2"),
        ];
        for (pattern, good, bad) in cases {
            let validator = compile(&json!({"properties": {"pattern": {"pattern": pattern}}})).unwrap();
            let fits = |text: &str| validator.is_valid(&json!({"pattern": text}));
            assert!(fits(good) && !fits(bad), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_of_another_language_costs_only_itself() {
        let validator = compile(&json!({"type": "string", "pattern": r"\A(?P<n>\p{Alnum}++)\Z(?#"})).unwrap();
        assert!(validator.is_valid(&json!("x")) && !validator.is_valid(&json!(1)));
    }
}
