//! A run of a request's words, for readers that take a clause apart by the lexicon's phrases.
//!
//! A choice is a class of the lexicon or a lower-case word, or several with `|` between them.

use super::{Kind, Request, Span, Token};
use crate::lexicon;

#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    request: &'a Request,
    pub start: usize,
    pub end: usize,
}

/// A phrase within a stretch.
#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub before: Stretch<'a>,
    pub phrase: Stretch<'a>,
    pub after: Stretch<'a>,
    pub meaning: &'static str,
}

impl<'a> Stretch<'a> {
    pub fn of(request: &'a Request, span: Span) -> Self {
        Self { request, start: span.start, end: span.end.max(span.start) }
    }

    pub fn tokens(self) -> &'a [Token] {
        &self.request.tokens[self.start..self.end]
    }

    /// As it was written.
    pub fn text(self) -> &'a str {
        self.request.slice(&(self.start..self.end))
    }

    /// With the marks that cling to its end, as in `f(1)` and `./...`, but not with the one that ends its clause.
    pub fn text_with_marks(self) -> &'a str {
        let clings = |at: &usize| {
            let (before, token) = (&self.request.tokens[at - 1], &self.request.tokens[*at]);
            token.kind == Kind::Punctuation && before.bytes.end == token.bytes.start && !",;?!".contains(&token.text)
        };
        let marks = (self.end.max(1)..self.request.tokens.len()).take_while(clings).count();
        let text = self.request.slice(&(self.start..self.end + if self.is_empty() { 0 } else { marks }));
        if text.ends_with("..") { text } else { text.trim_end_matches('.') }
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn from(self, start: usize) -> Self {
        Self { start: start.clamp(self.start, self.end), ..self }
    }

    pub fn until(self, end: usize) -> Self {
        Self { end: end.clamp(self.start, self.end), ..self }
    }

    pub fn rest(self) -> Self {
        self.from(self.start + 1)
    }

    /// In lower case, or nothing for a quotation.
    pub fn first(self) -> &'a str {
        self.tokens().first().filter(|token| !token.is_quoted).map_or("", |token| &token.lower)
    }

    pub fn last(self) -> &'a str {
        self.from(self.end.saturating_sub(1)).first()
    }

    fn hit_at(self, choice: &str, at: usize) -> Option<Hit<'a>> {
        let here = self.from(at);
        let longest = |one: &str| match one.starts_with(char::is_uppercase) {
            true => lexicon::phrases_at(one, here.tokens()).next(),
            false => (here.first() == one).then_some((1, "")),
        };
        let (length, meaning) = choice.split('|').filter_map(longest).max_by_key(|(length, _)| *length)?;
        Some(Hit { before: self.until(at), phrase: here.until(at + length), after: self.from(at + length), meaning })
    }

    /// The longest phrase of the choice that it begins with.
    pub fn opening(self, choice: &str) -> Option<Hit<'a>> {
        self.hit_at(choice, self.start)
    }

    pub fn opens(self, choice: &str) -> bool {
        self.opening(choice).is_some()
    }

    pub fn all(self, choice: &str) -> impl Iterator<Item = Hit<'a>> {
        (self.start..self.end).filter_map(move |at| self.hit_at(choice, at))
    }

    pub fn find(self, choice: &str) -> Option<Hit<'a>> {
        self.all(choice).next()
    }

    pub fn has(self, choice: &str) -> bool {
        self.find(choice).is_some()
    }

    /// The longest phrase of the choice that it ends with.
    pub fn ending(self, choice: &str) -> Option<Hit<'a>> {
        self.all(choice).find(|hit| hit.after.is_empty())
    }

    pub fn ends(self, choice: &str) -> bool {
        self.ending(choice).is_some()
    }

    /// Without the phrases of the choice that it begins with.
    pub fn past(self, choice: &str) -> Self {
        std::iter::successors(Some(self), |rest| rest.opening(choice).map(|hit| hit.after)).last().unwrap_or(self)
    }

    /// What lies before the first phrase of the choice, or else all.
    pub fn before(self, choice: &str) -> Self {
        self.find(choice).map_or(self, |hit| hit.before)
    }

    /// Without marks at either end, and without phrases of the choice at its end.
    pub fn trimmed(mut self, choice: &str) -> Self {
        let is_mark = |token: &Token| token.kind == Kind::Punctuation && token.text != ")";
        while self.tokens().first().is_some_and(is_mark) {
            self = self.rest();
        }
        loop {
            match (self.tokens().last().is_some_and(is_mark), self.ending(choice)) {
                (true, _) => self.end -= 1,
                (false, Some(hit)) => self = hit.before,
                (false, None) => return self,
            }
        }
    }

    /// The positions of the words that carry meaning, and that no phrase of the choice accounts for.
    pub fn unexplained(self, choice: &str) -> Vec<usize> {
        let explained: Vec<Span> = self.all(choice).map(|hit| hit.phrase.start..hit.phrase.end).collect();
        let matters = |at: &usize| {
            let token = &self.request.tokens[*at];
            token.kind != Kind::Punctuation && !token.is_function_word()
        };
        (self.start..self.end).filter(matters).filter(|at| !explained.iter().any(|span| span.contains(at))).collect()
    }
}
