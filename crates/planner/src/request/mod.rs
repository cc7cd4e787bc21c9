//! Reads a request into tokens, and the tokens into clauses.

pub mod clauses;
pub mod corrections;
pub mod dates;
pub mod numbers;
pub mod reckoning;
mod stretch;
pub mod token;
pub mod tokenizer;
pub mod zones;

use crate::english::{self, words};

pub use clauses::{Clause, Joint, Judge, Mood};
pub use stretch::{Hit, Stretch};
pub use token::Span;
pub use token::{Kind, Token};

pub struct Request {
    pub text: String,
    pub tokens: Vec<Token>,
    /// In the order in which they are to be done.
    pub clauses: Vec<Clause>,
}

impl Request {
    pub fn read(text: &str) -> Self {
        Self::read_with(text, None)
    }

    pub fn read_with(text: &str, judge: Option<Judge<'_>>) -> Self {
        let text = tokenizer::unwrapped(text).replace('’', "'");
        let mut tokens = tokenizer::tokenize(&text);
        let clauses = clauses::split(&tokens, judge);
        // The verb of "after reading it" is "read".
        for verb in clauses.iter().filter_map(|clause| clause.verb) {
            let plain =
                tokens[verb].lower.ends_with("ing").then(|| english::verbs::plain_form(&tokens[verb].stem)).flatten();
            if let Some(plain) = plain {
                plain.clone_into(&mut tokens[verb].lower);
            }
        }
        Self { clauses, tokens, text }
    }

    /// The words of a span, as they were written.
    pub fn slice(&self, span: &Span) -> &str {
        match &self.tokens[span.clone()] {
            [] => "",
            [first, .., last] => &self.text[first.bytes.start..last.bytes.end],
            [only] => &self.text[only.bytes.clone()],
        }
    }

    /// The lower-case text of a token, or nothing past either end.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.lower)
    }

    /// A span with each value replaced by what kind of thing it is, since the values say little about the tool.
    ///
    /// A name stays if `is_topic` says that it is about the tool, as an acronym or a product's name may be.
    pub fn outline(&self, span: &Span, is_topic: impl Fn(&Token) -> bool) -> String {
        let words = self.tokens[span.clone()].iter().filter_map(|token| match token.kind {
            Kind::Word if token.is_name && !is_topic(token) => None,
            Kind::Word => Some(token.lower.as_str()),
            _ => token.kind_word(),
        });
        words.collect::<Vec<_>>().join(" ")
    }

    /// The folders that it names as repositories: by that word, or by lying outside the project.
    pub fn repositories(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.tokens.len()).filter(|at| {
            let token = &self.tokens[*at];
            let is_labelled =
                [at.wrapping_sub(1), at + 1].iter().any(|beside| english::among(self.word(*beside), "repo repository"));
            let is_outside = token.text.starts_with(['/', '~']) || token.text.starts_with("..");
            token.kind == Kind::Path
                && !token.has_extension()
                && (is_outside
                    || is_labelled
                    || token.text == "." && english::among(self.word(at.wrapping_sub(1)), "in of"))
        })
    }

    /// The stems to search for, each with a weight.
    pub fn query(&self, span: &Span) -> Vec<(String, f32)> {
        let mut weighted: Vec<(String, f32)> = Vec::new();
        let mut add = |term: String, weight: f32| match weighted.iter_mut().find(|(known, _)| *known == term) {
            Some((_, known)) => *known = known.max(weight),
            None => weighted.push((term, weight)),
        };
        for at in span.clone() {
            let token = &self.tokens[at];
            let weight = match token.kind {
                Kind::Word if token.is_name => 0.6,
                Kind::Word => 1.0,
                Kind::Symbol => 0.6,
                _ => 0.25,
            };
            english::terms(&token.text).into_iter().take(8).for_each(|term| add(term, weight));
            token.kind_word().into_iter().flat_map(english::terms).for_each(|term| add(term, 0.5));
            if token.kind == Kind::Word && !words::DETERMINERS.has(&token.lower) {
                // Tools often write as one word what people write as two: "check out", "check it out", "time zone".
                let next = (at + 1..span.end)
                    .find(|next| !words::PRONOUNS.has(self.word(*next)))
                    .filter(|next| self.tokens[*next].kind == Kind::Word);
                if let Some(next) = next {
                    add(format!("+{}", english::stem(&format!("{}{}", token.lower, self.word(next)))), 1.0);
                }
            }
        }
        weighted
    }
}

#[cfg(test)]
mod fuzzing {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    const PIECES: &str = "read¦save¦it¦if¦unless¦contains¦then¦and¦after¦don't¦to¦each¦ ¦ ¦ ¦ ¦ ¦,¦.¦:¦\n¦\"¦'¦`¦“¦(¦)¦[¦{¦a.txt¦*¦/¦http://¦@¦$¦1¦-¦%¦May¦pm¦é¦İ¦。";

    proptest! {
        #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn tokens_cover_any_request_once_and_clauses_lie_within_them(
            pieces in prop::collection::vec(prop::sample::select(PIECES.split('¦').collect::<Vec<_>>()), 0..32),
        ) {
            let request = super::Request::read(&pieces.concat());
            let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
            let covered: String = (0..request.tokens.len()).map(|at| request.slice(&(at..at + 1))).collect();
            prop_assert_eq!(without_spaces(&covered), without_spaces(&request.text));
            prop_assert!(request.clauses.iter().all(|clause| clause.span.end <= request.tokens.len()));
        }
    }
}
