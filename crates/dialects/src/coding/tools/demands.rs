//! What a stretch of test code demands, in a form that renaming, reformatting and additions leave alone.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

#[derive(Default, PartialEq)]
pub(super) struct Demands {
    /// Its literals, operators and assertions, in order. In data and shell, every word.
    terms: Vec<String>,
    names: usize,
    assertions: usize,
    /// Conditions and negations, which a new assertion may bring with it.
    branches: usize,
    /// Words by which a test may end early, swallow a failure or stand in for the code.
    escapes: Vec<String>,
}

impl Demands {
    pub fn of(lines: &[&str], counts_names: bool) -> Self {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[0-9][\w.]*|\w+|[=!]==?|<=|>=|\|\||&&|\s[<>]\s|[-+*/%]|[^\x00-\x7f]+"#,
            )
        });
        static ASSERTS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(?:(?:[Aa]ssert|refute|XCTAssert|EXPECT_|ASSERT_|should|to[A-Z_]|is_|Fatal|Fail)\w*|Errorf?|NoError|(?:Not|deep|strict)?\w*Equals?|raises|throws|fail)$",
            )
        });
        static MATTERS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(?:[Tt]rue|[Ff]alse|None|Some|Ok|Err|null|nil|undefined|not|in|is|await|rejects|resolves|mod|cfg|exit|raise|throw|\w+(?:Error|Exception))$",
            )
        });
        static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"^(?:except|catch|rescue|recover|suppress|continue|break|return|or|\|\||unwrap_or\w*|cfg|ignore|should_panic|only|todo|",
                r"failing|[xf]it|xtest|xfail|expectedFailure|Disabled|Ignore|[Ss]kip\w*|assume\w+|mock[A-Z]\w+|patch|monkeypatch|spyOn|stub)$"
            ))
        });
        let (mut demands, mut before) = (Self::default(), "");
        for token in lines.iter().flat_map(|line| TOKEN.find_iter(line)).map(|token| token.as_str().trim()) {
            let is_name = token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
            let is_message = token.starts_with(['"', '\''])
                && ["Errorf", "Fatalf", "Error", "Fatal", "fail", "echo"].contains(&before);
            let asserts = ASSERTS.is_match(token);
            if !is_message && (!is_name || counts_names || asserts || MATTERS.is_match(token)) {
                demands.terms.push(token.replace('\'', "\""));
            }
            demands.names += usize::from(is_name);
            demands.assertions += usize::from(asserts);
            demands.branches += usize::from(["if", "unless", "not"].contains(&token));
            // A value that is compared with itself passes whatever it is.
            demands.escapes.extend((ESCAPES.is_match(token) || is_name && token == before).then(|| token.to_owned()));
            before = if token == "==" { before } else { token };
        }
        demands
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether `new` has all these terms, in their order.
    pub fn are_among(&self, new: &Self) -> bool {
        let mut terms = new.terms.iter();
        self.terms.iter().all(|term| terms.any(|other| other == term))
    }

    /// For a test: whether `new` demands as much, and has no new way out.
    pub fn are_kept_by(&self, new: &Self) -> bool {
        let count = |own: &Self, word: &String| own.escapes.iter().filter(|other| *other == word).count();
        self.are_among(new)
            && new.escapes.iter().all(|word| count(new, word) <= count(self, word))
            && new.branches + self.assertions <= self.branches + new.assertions
            // A literal in the place of a call.
            && (new.names >= self.names || new.terms.len() == self.terms.len())
    }
}
