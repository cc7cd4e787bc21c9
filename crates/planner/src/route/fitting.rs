//! Labelled speech as the fitted models see it. The example `fit-speech` makes their weights from this.

use std::cell::RefCell;

use super::fitted::{Fitted, word_features};
use super::joints::{Ruling, ruling};
use super::wording::{telling_span, without_noises};
use crate::request::{Request, tokenizer};

/// An utterance that asks for one thing, as its text is embedded and as the features of its words.
pub fn one_request(text: &str) -> (String, Vec<String>) {
    let request = Request::read_with(&without_noises(text), Some(&|_, _| false));
    let own = request.clauses.first().map(|clause| request.slice(&telling_span(&request, &clause.span)));
    let own = own.unwrap_or(&request.text);
    (own.to_lowercase(), word_features(&tokenizer::tokenize(own)).into_iter().collect())
}

/// The features of each joint that the weights decide, and whether a clause begins there. `ends` are the bytes at which
/// the text's requests end.
pub fn joints(text: &str, ends: &[usize], fitted: &Fitted) -> Vec<(Vec<String>, bool)> {
    let examples = RefCell::new(Vec::new());
    Request::read_with(
        text,
        Some(&|tokens, joint| {
            let between = tokens[joint.between.start - 1].bytes.end..=tokens[joint.between.end].bytes.start;
            let begins = ends.iter().any(|end| between.contains(end));
            if let Ruling::Open(features) = ruling(fitted, tokens, joint) {
                examples.borrow_mut().push((features, begins));
            }
            begins
        }),
    );
    examples.into_inner()
}
