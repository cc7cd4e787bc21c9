//! From the text of an errand to its commands, and from those to phrases that know their place in the sentence.

pub mod amounts;
pub mod clauses;
pub mod leaning;
pub mod mentions;
pub mod phrase;
pub mod phrases;
pub mod times;

pub use amounts::{Amount, Unit};

use crate::english::{among, stem};
use crate::lexicon;
use crate::request::{Kind, Span, Token, numbers, tokenizer};

/// A request's tokens, with "'s" folded into the word before it, and a dictated text as one quotation.
pub struct Text {
    pub text: String,
    pub tokens: Vec<Token>,
    pub owns: Vec<bool>,
}

impl Text {
    /// `is_label` tells the words that may end a compound, as in "high-priority".
    pub fn read(request: &str, is_label: impl Fn(&str) -> bool) -> Self {
        let text = tokenizer::unwrapped(request).replace('’', "'");
        let (all, mut read) =
            (tokenizer::tokenize(&text), Self { text: text.clone(), tokens: Vec::new(), owns: Vec::new() });
        let mut at = 0;
        while let Some(token) = all.get(at) {
            let is_attached = read.tokens.last().is_some_and(|last| last.bytes.end == token.bytes.start);
            let is_mark = token.kind == Kind::Punctuation && among(&token.text, "' \"");
            let is_text = |token: &Token| {
                super::naming::is_akin(&token.stem, "text") || super::naming::is_akin(&token.stem, "answer")
            };
            let is_dictated = !token.is_quoted && token.kind != Kind::Punctuation && at > 0 && {
                let ends_here = |start: usize| {
                    lexicon::phrases_at("NAMING", &all[start..])
                        .any(|(length, sort)| sort == "text" && start + length == at)
                };
                (at.saturating_sub(2)..at).any(ends_here)
                    || all[at - 1].text == ":"
                        && at > 1
                        && (is_text(&all[at - 2])
                            || all[..at.min(5)].iter().any(is_text)
                                && !all[..at - 1].iter().any(|token| token.is_quoted || token.text == ":")
                                && all[at..].iter().all(|token| !token.is_quoted)
                                && at > 3)
            };
            if is_mark && is_attached && token.text == "'" {
                if let Some(owns) = read.owns.last_mut() {
                    *owns = true;
                }
                at += 1 + usize::from(all.get(at + 1).is_some_and(|next| next.lower == "s"));
            } else if is_dictated || is_mark && at + 1 < all.len() {
                let (start, end) = (at + usize::from(is_mark), end_of_dictation(&all, at));
                read.push(part(&text, all[start].bytes.start..all[end.max(start + 1) - 1].bytes.end, Kind::Text, true));
                at = all.len();
            } else if among(&token.text, "-> => --> →")
                || among(&token.text, "- =") && all.get(at + 1).is_some_and(|next| next.text == ">")
            {
                read.push(Token { lower: "→".to_owned(), kind: Kind::Punctuation, ..token.clone() });
                at += 1 + usize::from(token.text.len() == 1);
            } else {
                split(&text, token, &is_label).into_iter().for_each(|part| read.push(part));
                at += 1;
            }
        }
        read
    }

    fn push(&mut self, token: Token) {
        self.tokens.push(token);
        self.owns.push(false);
    }

    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).filter(|token| !token.is_quoted).map_or("", |token| &token.lower)
    }

    pub fn before(&self, at: usize) -> &str {
        self.word(at.wrapping_sub(1))
    }

    pub fn slice(&self, span: &Span) -> &str {
        match &self.tokens[span.clone()] {
            [] => "",
            [only] => &only.text,
            [first, .., last] => &self.text[first.bytes.start..last.bytes.end],
        }
    }

    /// The length and the meaning of the longest phrase of the class at `at`.
    pub fn phrase(&self, class: &str, at: usize) -> Option<(usize, &'static str)> {
        lexicon::phrases_at(class, self.tokens.get(at..)?).next()
    }

    /// Whether a title without quotation marks may hold other values too, as "Iris for Piet" does.
    pub fn may_run_on(&self, title: &Span) -> bool {
        (title.start + 1..title.end).any(|at| {
            let next = at + 1 + usize::from(self.word(at + 1) == "the");
            let follows_name = (title.start..at).all(|word| self.tokens[word].is_name);
            among(self.word(at), "on at with for to from in by under as")
                && next < title.end
                && (follows_name || self.tokens[next].is_name)
        })
    }

    pub fn says(&self, class: &str, span: &Span) -> bool {
        span.clone().any(|at| self.phrase(class, at).is_some())
    }
}

/// A text without a closing mark runs to the end, less a last "Can you ...?", which is said to us.
fn end_of_dictation(all: &[Token], start: usize) -> usize {
    let last_sentence = (start..all.len() - 1).rfind(|at| all[*at].ends_sentence()).map(|at| at + 1);
    let is_for_us = |at: &usize| {
        lexicon::phrases_at("ASKING", &all[*at..]).any(|(length, _)| length > 1) && all[all.len() - 1].text == "?"
    };
    last_sentence.filter(|at| all[start].kind == Kind::Punctuation && is_for_us(at)).unwrap_or(all.len())
}

fn part(text: &str, bytes: Span, kind: Kind, is_quoted: bool) -> Token {
    let (text, lower) = (text[bytes.clone()].to_owned(), text[bytes.clone()].to_lowercase());
    Token { bytes, text, stem: stem(&lower), lower, kind, is_quoted, is_name: false }
}

/// "30-minute" and "high-priority" are two words each, and "follow-up" is one.
fn split(text: &str, token: &Token, is_label: &impl Fn(&str) -> bool) -> Vec<Token> {
    let halves = token
        .text
        .split_once('-')
        .filter(|_| !token.is_quoted && !token.is_name && matches!(token.kind, Kind::Word | Kind::Symbol));
    let Some((left, right)) = halves.filter(|(left, right)| !left.is_empty() && right.starts_with(char::is_lowercase))
    else {
        let follows_digit = text[..token.bytes.start].ends_with(|c: char| c.is_ascii_digit());
        return match token.text.strip_prefix('-').filter(|_| !token.is_quoted) {
            Some("") if text[token.bytes.end..].starts_with(char::is_alphabetic) => Vec::new(),
            Some(_) if follows_digit && token.text.len() > 1 => {
                vec![part(text, token.bytes.start + 1..token.bytes.end, Kind::Word, false)]
            }
            _ => vec![token.clone()],
        };
    };
    let middle = token.bytes.start + left.len();
    let kind = if left.parse::<f64>().is_ok() { Kind::Number } else { Kind::Word };
    let parts = [
        part(text, token.bytes.start..middle, kind, false),
        part(text, middle + 1..token.bytes.end, Kind::Word, false),
    ];
    let is_compound = is_label(&parts[1].stem) && !among(right, "up in out on off")
        || numbers::of(&parts[0]).is_some() && lexicon::has("PERIOD", right)
        || left == "non";
    if is_compound { parts.into() } else { vec![token.clone()] }
}
