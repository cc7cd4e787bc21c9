//! A file of variables, read as Node's and Python's dotenv read it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

/// Each value, with whether it stood in single quotes and so holds no variables.
pub fn parse(text: &str) -> BTreeMap<String, (String, bool)> {
    #[expect(clippy::expect_used, reason = "the pattern is a constant that the tests use")]
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r#"(?mx) ^[\ \t]* (?:export[\ \t]+)? (?<name>[\w.-]+) [\ \t]*=[\ \t]*
            (?: '(?<single>[^']*)' | `(?<ticked>[^`]*)` | "(?<double>(?:\\.|[^"\\])*)" | (?<bare>.*?) )
            (?: [\ \t]+ \#.* | [\ \t]* )$"#;
        Regex::new(pair).expect("a valid pattern")
    });
    let mut pairs: BTreeMap<String, (String, bool)> = BTreeMap::new();
    for found in PAIR.captures_iter(text) {
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        let value = match part("single").or(part("ticked")) {
            Some(literal) => (literal.to_owned(), true),
            None => {
                let bare =
                    part("bare").filter(|text| !text.starts_with('#') || found[0].contains("=#")).unwrap_or_default();
                let text = part("double").map_or(bare.to_owned(), unescaped);
                let filled =
                    pairs.iter().fold(text, |text, (name, (value, _))| text.replace(&format!("${{{name}}}"), value));
                (filled, false)
            }
        };
        pairs.insert(found["name"].to_owned(), value);
    }
    pairs
}

fn unescaped(text: &str) -> String {
    let plain = |part: &str| part.replace(r"\n", "\n").replace(r"\r", "\r").replace(r"\t", "\t").replace("\\\"", "\"");
    text.split(r"\\").map(plain).collect::<Vec<_>>().join("\\")
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_comments_and_earlier_values_are_read() {
        let text = "# note\nexport A = one two # why\nB=\"x # y\\n\\\"z\\\"\" # why\nC='${A} \\n'\nD=p#ss=word\nE= # none\n\
            F=\"line 1\nG=line 2\"\nH=${A}/x\nI=it's\nnonsense\n";
        let read: Vec<String> =
            super::parse(text).into_iter().map(|(name, (value, _))| format!("{name}={value}")).collect();
        let expected = [
            "A=one two",
            "B=x # y\n\"z\"",
            "C=${A} \\n",
            "D=p#ss=word",
            "E=",
            "F=line 1\nG=line 2",
            "H=one two/x",
            "I=it's",
        ];
        assert_eq!(read, expected);
    }
}
