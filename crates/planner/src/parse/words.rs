//! The words of a clause, from which the grammar takes one phrase after another until none that matters is left.
//!
//! A pattern is a list of elements, with articles and words already taken allowed between them:
//!
//! | Element | Matches |
//! |---|---|
//! | `word`, `CLASS`, `one\|OTHER` | That word, or a phrase of that class of the lexicon |
//! | `(CLASS)` | The same, kept as a part |
//! | `<n>`, `<nth>`, `<quote>`, `<word>` | A number, an ordinal, a quotation, any one token that is no function word |
//! | `<value>` | A token that is plainly a value, and no path |
//! | `<text>`, `<rest>` | As few free tokens as will do, and all up to the next taken one |
//! | `<place>`, `<column>`, `<cell>` | A file or folder, and a column or a value of the table at hand |
//! | `^`, `$`, `$$` | Only filler lies before; only filler lies after; only punctuation lies after |
//! | `!CLASS` | What follows is not that |
//!
//! `?` after an element makes it optional. Every `<...>` is kept as a part.

use std::sync::Arc;

use super::Context;
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::table::Table;
use crate::request::{Kind, Span, Token, numbers};

const LONGEST_NAME: usize = 4;
const LONGEST_PHRASE: usize = 7;

#[derive(Clone)]
pub struct Words<'a> {
    pub context: &'a Context<'a>,
    pub span: Span,
    roles: Vec<Option<Role>>,
    /// Why the clause cannot be done as it was understood.
    pub objection: Option<String>,
    /// Some words show that the clause is about what the grammar took it for.
    pub is_anchored: bool,
    /// A word such as "CSVs" has asked for files without saying "files".
    pub names_files: bool,
    pub table: Option<Arc<Table>>,
}

#[derive(Clone, Debug, Default)]
pub struct Part {
    pub span: Span,
    /// What the lexicon gives as the phrase's meaning.
    pub meaning: &'static str,
    role: Option<Role>,
}

impl Part {
    pub fn is_there(&self) -> bool {
        !self.span.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct Found {
    pub span: Span,
    parts: Vec<Part>,
}

impl Found {
    /// Without what follows one of its parts.
    pub fn up_to(self, nth: usize) -> Self {
        Self { span: self.span.start..self.parts[nth].span.end, ..self }
    }
}

impl std::ops::Index<usize> for Found {
    type Output = Part;

    fn index(&self, nth: usize) -> &Part {
        &self.parts[nth]
    }
}

pub type Rule<'r, T> = &'r dyn Fn(&mut Words<'_>) -> Option<T>;

impl<'a> Words<'a> {
    /// With nothing taken.
    pub(super) fn whole(context: &'a Context<'a>, span: Span) -> Self {
        let roles = vec![None; span.len()];
        Self { context, roles, span, objection: None, is_anchored: false, names_files: false, table: None }
    }

    pub fn new(context: &'a Context<'a>, span: Span) -> Self {
        let mut words = Self::whole(context, span);
        // A courtesy in the middle may be a part of some text.
        while words
            .take_any(
                &[
                    "^ COURTESY",
                    "^ GREETING ,|:|-",
                    "^ oops|hey|ok|okay|oh|alright|um|uh",
                    "COURTESY ,? $$",
                    ", GREETING $$",
                ],
                Role::Filler,
            )
            .is_some()
        {}
        words
    }

    pub fn token(&self, at: usize) -> &'a Token {
        &self.context.request.tokens[at]
    }

    /// In lower case, or nothing for a quotation and outside the clause.
    pub fn word(&self, at: usize) -> &'a str {
        if self.span.contains(&at) && !self.token(at).is_quoted { &self.token(at).lower } else { "" }
    }

    /// As it was written, without the marks of a quotation.
    pub fn text(&self, span: &Span) -> String {
        if span.len() == 1 { self.token(span.start).text.clone() } else { self.context.request.slice(span).to_owned() }
    }

    pub fn is_quoted(&self, span: &Span) -> bool {
        span.len() == 1 && self.token(span.start).is_quoted
    }

    pub fn number(&self, part: &Part) -> Option<f64> {
        part.is_there().then(|| Some(numbers::of(self.token(part.span.start))?.value)).flatten()
    }

    /// The part as a whole number above zero.
    pub fn count(&self, part: &Part) -> Option<usize> {
        self.number(part).filter(|number| *number >= 1.0 && number.fract() == 0.0).map(|number| number as usize)
    }

    pub fn is_free(&self, at: usize) -> bool {
        self.span.contains(&at) && self.roles[at - self.span.start].is_none()
    }

    pub fn claim(&mut self, span: &Span, role: Role) {
        for at in span.clone().filter(|at| self.span.contains(at)) {
            self.roles[at - self.span.start].get_or_insert(role);
        }
    }

    /// Claims those of the positions that hold a plain word.
    pub fn claim_words(&mut self, positions: &[usize], role: Role) {
        for &at in positions {
            if self.token(at).is_word() {
                self.claim(&(at..at + 1), role);
            }
        }
    }

    /// Gives back what was taken.
    pub fn release(&mut self, span: &Span) {
        span.clone().for_each(|at| self.roles[at - self.span.start] = None);
    }

    pub fn object<T>(&mut self, reason: impl Into<String>) -> Option<T> {
        self.objection.get_or_insert(reason.into());
        None
    }

    /// The longest phrase of the class that starts here, as its end and its meaning.
    pub fn phrase_at(&self, class: &str, at: usize) -> Option<(usize, &'static str)> {
        self.phrases_at(class, at).next()
    }

    fn phrases_at(&self, class: &str, at: usize) -> impl Iterator<Item = (usize, &'static str)> + use<'a> {
        let end = (at..at + LONGEST_PHRASE).find(|next| !self.is_free(*next)).unwrap_or(at + LONGEST_PHRASE);
        let tokens = self.context.request.tokens.get(at..end).unwrap_or_default();
        lexicon::phrases_at(class, tokens).map(move |(length, meaning)| (at + length, meaning))
    }

    /// The free tokens of a span that are no filler.
    fn unused_from(&self, mut span: Span) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            while let Some(at) = span.next() {
                let is_mark =
                    self.token(at).kind == Kind::Punctuation && ",.?!;:-—–()'\n&".contains(&self.token(at).text);
                // "All but" turns what follows into its opposite.
                if self.is_free(at)
                    && self.word(at) == "but"
                    && matches!(
                        self.word(at.wrapping_sub(1)),
                        "all" | "everything" | "anything" | "lines" | "files" | "rows"
                    )
                {
                    return Some(at);
                }
                // In "the files in out", the last word is a name.
                let is_name = self.is_free(at)
                    && self.is_free(at.wrapping_sub(1))
                    && among(self.word(at - 1), "in under inside")
                    && among(self.word(at), "out up off back about")
                    && (at + 1..self.span.end).all(|next| !self.is_free(next) || among(self.word(next), "to into"));
                if is_name {
                    return Some(at);
                }
                match self.phrase_at("COURTESY", at).or_else(|| self.phrase_at("FILLER", at)) {
                    Some((end, _)) => span.start = end,
                    None if self.is_free(at) && !is_mark => return Some(at),
                    None => {}
                }
            }
            None
        })
    }

    pub fn unused_in(&self, span: Span) -> Vec<usize> {
        self.unused_from(span).collect()
    }

    pub fn unused(&self) -> Vec<usize> {
        self.unused_in(self.span.clone())
    }

    pub fn is_spent(&self) -> bool {
        self.unused().is_empty()
    }

    /// What each token became.
    pub fn roles(&self) -> Vec<(usize, Role)> {
        let unused = self.unused();
        let left = |at: usize| if unused.contains(&at) { Role::Unused } else { Role::Filler };
        self.span.clone().zip(&self.roles).map(|(at, role)| (at, role.unwrap_or_else(|| left(at)))).collect()
    }

    /// Every match of a pattern, from the left. Nothing is taken.
    pub fn all(&self, pattern: &str) -> Vec<Found> {
        self.matches(pattern).collect()
    }

    pub fn find(&self, pattern: &str) -> Option<Found> {
        self.matches(pattern).next()
    }

    pub fn has(&self, pattern: &str) -> bool {
        self.find(pattern).is_some()
    }

    fn matches(&self, pattern: &str) -> impl Iterator<Item = Found> {
        let elements: Vec<&str> = pattern.trim_start_matches("^ ").split(' ').collect();
        let first_unused = pattern.starts_with("^ ").then(|| self.unused_from(self.span.clone()).next()).flatten();
        (self.span.start..first_unused.map_or(self.span.end, |at| at + 1)).filter(|at| self.is_free(*at)).filter_map(
            move |start| {
                let mut parts = Vec::new();
                let end = self.matched(&elements, start, start, &mut parts)?;
                (end > start).then_some(Found { span: start..end, parts })
            },
        )
    }

    pub fn accept(&mut self, found: &Found, role: Role) {
        found.parts.iter().for_each(|part| self.claim(&part.span, part.role.unwrap_or(role)));
        self.claim(&found.span, role);
    }

    pub fn take(&mut self, pattern: &str, role: Role) -> Option<Found> {
        // "The copy" and "my list" are no verbs.
        let is_verb = role == Role::Action && pattern.starts_with('^') && !self.roles.contains(&Some(Role::Action));
        let is_noun =
            |found: &Found| is_verb && matches!(self.word(found.span.start.wrapping_sub(1)), "the" | "my" | "our");
        self.find(pattern).filter(|found| !is_noun(found)).inspect(|found| self.accept(found, role))
    }

    /// The first match of the first pattern that has one.
    pub fn take_any(&mut self, patterns: &[&str], role: Role) -> Option<Found> {
        patterns.iter().find_map(|pattern| self.take(pattern, role))
    }

    /// The first match that `read` can make something of.
    pub fn take_with<T>(&mut self, pattern: &str, role: Role, read: impl Fn(&Self, &Found) -> Option<T>) -> Option<T> {
        let (found, value) = self.matches(pattern).find_map(|found| read(self, &found).map(|value| (found, value)))?;
        self.accept(&found, role);
        Some(value)
    }

    /// Takes every match, and says whether there was one.
    pub fn strike(&mut self, pattern: &str, role: Role) -> bool {
        std::iter::from_fn(|| self.take(pattern, role)).count() > 0
    }

    /// What `read` makes of the words. If that is nothing, it has taken none of them.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut words = self.clone();
        read(&mut words).inspect(|_| *self = words)
    }

    /// The first reading that uses every word. Failing that, the words are left as the nearest reading left them.
    pub fn first_of<T>(&mut self, rules: &[Rule<'_, T>]) -> Option<T> {
        let mut nearest: Option<(usize, Self)> = None;
        for rule in rules {
            let mut words = self.clone();
            let (read, unused) = (rule(&mut words), words.unused().len());
            if read.is_some() && unused == 0 && words.objection.is_none() {
                *self = words;
                return read;
            }
            let distance = if words.objection.is_some() { unused } else { unused + usize::from(read.is_none()) };
            if (unused > 0 || words.objection.is_some()) && nearest.as_ref().is_none_or(|(known, _)| distance < *known)
            {
                nearest = Some((distance, words));
            }
        }
        if let Some((_, words)) = nearest {
            *self = words;
        }
        None
    }

    fn next_free(&self, from: usize) -> usize {
        (from..self.span.end).find(|at| self.is_free(*at)).unwrap_or(self.span.end)
    }

    fn matched(&self, elements: &[&str], first: usize, at: usize, parts: &mut Vec<Part>) -> Option<usize> {
        let Some((element, rest)) = elements.split_first() else { return Some(at) };
        let holds = match *element {
            "$" => Some(self.unused_from(at..self.span.end).next().is_none()),
            "$$" => {
                Some((at..self.span.end).all(|next| !self.is_free(next) || self.token(next).kind == Kind::Punctuation))
            }
            _ => element.strip_prefix('!').map(|unwanted| self.ends(unwanted, self.next_free(at)).is_empty()),
        };
        if let Some(holds) = holds {
            return holds.then(|| self.matched(rest, first, at, parts)).flatten();
        }
        let (element, is_optional) = element
            .strip_suffix('?')
            .filter(|rest| !rest.is_empty() && !rest.ends_with('|'))
            .map_or((*element, false), |element| (element, true));
        let is_kept = element.len() > 2 && element.starts_with(['(', '<']);
        let role = match element {
            "<place>" => Some(Role::Place),
            "<n>" | "<nth>" | "<column>" => None,
            _ => element.starts_with('<').then_some(Role::Value),
        };
        let mut start = self.next_free(at);
        loop {
            for (end, meaning) in self.ends(if is_kept { element.trim_matches(['(', ')']) } else { element }, start) {
                parts.extend(is_kept.then_some(Part { span: start..end, meaning, role }));
                if let Some(end) = self.matched(rest, first, end, parts) {
                    return Some(end);
                }
                parts.truncate(parts.len() - usize::from(is_kept));
            }
            let may_skip = at > first && !matches!(element, "<text>" | "<rest>");
            match self.phrase_at("ARTICLE", start).filter(|_| may_skip) {
                Some((end, _)) => start = self.next_free(end),
                None => break,
            }
        }
        parts.extend((is_kept && is_optional).then_some(Part { span: at..at, ..Part::default() }));
        let end = is_optional.then(|| self.matched(rest, first, at, parts)).flatten();
        parts.truncate(parts.len() - usize::from(is_kept && is_optional && end.is_none()));
        end
    }

    /// The end of the free tokens from here, without the marks and joining words that lead on to the next phrase.
    fn end_of_run(&self, start: usize) -> usize {
        let mut end = (start..self.span.end).find(|at| !self.is_free(*at)).unwrap_or(self.span.end);
        let leads_on = |at: usize| self.token(at).kind != Kind::Path && among(self.word(at), ", . ? ! ; and but");
        while end > start + 1 && leads_on(end - 1) {
            end -= 1;
        }
        end
    }

    /// Where an element that starts here may end, in the order in which that is tried.
    fn ends(&self, element: &str, at: usize) -> Vec<(usize, &'static str)> {
        if !self.is_free(at) {
            return Vec::new();
        }
        let token = self.token(at);
        let one = |holds: bool| if holds { vec![(at + 1, "")] } else { Vec::new() };
        let names = |is_known: &dyn Fn(&Table, &str) -> bool| {
            let ends = (at + 1..=self.end_of_run(at).min(at + LONGEST_NAME)).rev();
            let is_name = |end: &usize| {
                let is_edge =
                    |at: usize| self.token(at).kind != Kind::Punctuation && !self.token(at).is_function_word();
                is_edge(at)
                    && is_edge(end - 1)
                    && self.table.as_ref().is_some_and(|table| is_known(table, &self.text(&(at..*end))))
            };
            ends.filter(is_name).map(|end| (end, "")).collect()
        };
        match element {
            "<n>" => one(numbers::of(token)
                .is_some_and(|number| !number.is_ordinal && number.unit.is_empty() && token.lower != "single")),
            "<nth>" => one(numbers::of(token).is_some_and(|number| number.is_ordinal)),
            "<value>" => one(token.is_value() && token.kind != Kind::Path || lexicon::has("TRUTH", &token.lower)),
            "<quote>" => one(token.is_quoted),
            "<word>" => one(token.kind != Kind::Punctuation && !token.is_function_word()),
            "<text>" => (at + 1..=self.end_of_run(at)).map(|end| (end, "")).collect(),
            "<rest>" => vec![(self.end_of_run(at), "")],
            "<place>" => self.places_at(at).into_iter().map(|(end, _)| (end, "")).collect(),
            "<column>" => names(&|table, words| table.column(words).is_some()),
            "<cell>" => names(&|table, words| !table.holding(words).is_empty()),
            _ => {
                let choice = |choice: &str| {
                    if choice.starts_with(char::is_uppercase) {
                        self.phrases_at(choice, at).collect()
                    } else {
                        one(self.word(at) == choice)
                    }
                };
                let mut ends: Vec<_> = element.split('|').flat_map(choice).collect();
                ends.sort_by_key(|(end, _)| std::cmp::Reverse(*end));
                ends
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Nowhere;
    use crate::request::Request;

    #[test]
    fn patterns_match_as_their_table_says() {
        for (text, pattern, expected) in [
            ("show the last five lines", "(EDGE) <n>? LINE", Some("last|five")),
            ("show the last line", "(EDGE) <n>? LINE", Some("last|")),
            ("swap a b for c d, thanks", "^ REPLACE <text> for <rest>", Some("a b|c d")),
            ("read 'last line'", "EDGE LINE", None),
            ("now list it", "^ (SHOW) $", None),
            ("last line", "EDGE !LINE", None),
            ("in the text files", "in (KIND) FILE $", Some("text")),
        ] {
            let request = Request::read(text);
            let context = Context::new(&request, &Nowhere, jiff::civil::date(2030, 1, 1), Default::default());
            let words = Words::new(&context, 0..request.tokens.len());
            let parts =
                |found: Found| found.parts.iter().map(|part| words.text(&part.span)).collect::<Vec<_>>().join("|");
            assert_eq!(words.find(pattern).map(parts).as_deref(), expected, "{text}");
        }
    }
}
