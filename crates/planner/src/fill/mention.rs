//! Every stretch of the request that could be a value, with the words around it.

use crate::english::{self, among, words};
use crate::lexicon;
use crate::request::numbers::{self, Number};
use crate::request::token::runs;
use crate::request::{Clause, Kind, Mood, Request, Span, Token};

const LONGEST_PHRASE: usize = 4;
const MOST_PHRASES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// One token that is plainly a value.
    Typed(Kind),
    NumberWord,
    /// A number with the word after it, for a slot that takes "2 weeks" as text.
    Measure,
    /// Capitalised words.
    Name,
    /// Plain words.
    Phrase,
    /// All that follows a verb, a colon or a word such as "saying".
    Rest,
    Formula,
    /// "This folder", "here".
    Here,
    /// "Markdown files".
    FileKind,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub span: Span,
    pub class: Class,
    pub text: String,
    pub number: Option<Number>,
    pub is_quoted: bool,
    /// Whether more of the same phrase or name lies before it, and after it.
    pub is_cut: (bool, bool),
    /// The class of the word that introduces it, such as `from` or `naming`.
    pub cue: &'static str,
    pub has_article: bool,
    /// The stems nearby, each weighted by its closeness.
    pub before: Vec<(String, f32)>,
    pub after: Vec<(String, f32)>,
    /// What its unit measures.
    pub measures: Vec<String>,
    pub stems: Vec<String>,
    /// It with the words around it, for embedding.
    pub setting: String,
}

impl Mention {
    /// It is what follows "remember that", and so belongs to that clause alone. A real quotation is one token.
    pub fn is_noted(&self) -> bool {
        self.is_quoted && self.span.len() > 1
    }

    /// Whether a tool that fits the request would be expected to use it.
    pub fn is_strong(&self) -> bool {
        matches!(self.class, Class::Typed(_) | Class::Formula | Class::FileKind)
            || (self.class == Class::Name && self.is_cut == (false, false))
    }
}

pub fn overlap(left: &Span, right: &Span) -> bool {
    left.start < right.end && right.start < left.end
}

pub fn mentions(request: &Request) -> Vec<Mention> {
    let mut all = Vec::new();
    for clause in request.clauses.iter().filter(|clause| clause.mood != Mood::Prohibition).take(crate::MOST_CLAUSES) {
        for span in std::iter::once(&clause.span).chain(clause.condition.as_ref().map(|(words, _)| words)) {
            if !all.iter().any(|known: &Mention| overlap(&known.span, span)) {
                let mut finder = Finder { request, clause, bounds: span.clone(), found: Vec::new() };
                if let Some(statement) = finder.noted_statement() {
                    finder.add(statement, Class::Typed(Kind::Text), (false, false)).is_quoted = true;
                } else {
                    finder.values();
                    finder.names();
                    finder.phrases();
                    finder.rests();
                }
                all.extend(finder.found);
            }
        }
    }
    all
}

struct Finder<'a> {
    request: &'a Request,
    clause: &'a Clause,
    bounds: Span,
    found: Vec<Mention>,
}

impl Finder<'_> {
    fn token(&self, at: usize) -> Option<&Token> {
        self.request.tokens.get(at).filter(|_| self.bounds.contains(&at))
    }

    fn word(&self, at: usize) -> &str {
        self.token(at).filter(|token| !token.is_quoted).map_or("", |token| &token.lower)
    }

    /// The longest runs of tokens that pass `test`.
    fn runs(&self, test: impl Fn(usize, &Token) -> bool) -> Vec<Span> {
        runs(self.bounds.clone().filter(|at| test(*at, &self.request.tokens[*at])))
    }

    /// What follows "remember that" is one value, like a quotation: no part of it would say the same.
    fn noted_statement(&self) -> Option<Span> {
        let verb = self.clause.verb.filter(|verb| words::NOTING.has(self.word(*verb)))?;
        let start = verb + 1 + usize::from(self.word(verb + 1) == "that");
        (among(self.word(verb + 1), "that i we my our") && start + 1 < self.bounds.end)
            .then_some(start..self.bounds.end)
    }

    fn values(&mut self) {
        let is_term = |token: &Token| {
            !token.is_quoted
                && (matches!(token.kind, Kind::Number | Kind::Symbol) || among(&token.text, "+ - * / ^ ( ) x y z"))
        };
        let is_formula = |run: &Span| {
            let text = self.request.slice(run);
            text.contains(['^', '+', '*']) && text.contains(char::is_alphanumeric)
                || run.len() > 2 && text.contains(['-', '/'])
        };
        let formulas: Vec<Span> = self.runs(|_, token| is_term(token)).into_iter().filter(is_formula).collect();
        for at in self.bounds.clone().filter(|at| !formulas.iter().any(|formula| formula.contains(at))) {
            let (token, next) = (&self.request.tokens[at], self.word(at + 1));
            let extension = lexicon::meaning("KIND", &token.lower)
                .and_then(|patterns| patterns.split(' ').next()?.strip_prefix("*."));
            let extension = words::EXTENSIONS
                .has(&token.lower)
                .then_some(token.lower.as_str())
                .or(extension)
                .filter(|_| among(next, "files scripts documents"));
            if let Some(extension) = extension {
                self.add(at..at + 2, Class::FileKind, (false, false)).text = format!("*.{extension}");
            } else if token.is_value() {
                self.add(at..at + 1, Class::Typed(token.kind), (false, false));
                let has_unit = self.token(at + 1).is_some_and(|unit| unit.is_word() && !unit.is_function_word());
                if token.kind == Kind::Number && !token.is_quoted && has_unit {
                    self.add(at..at + 2, Class::Measure, (false, false));
                }
            } else if numbers::of(token).is_some() {
                self.add(at..at + 1, Class::NumberWord, (false, false));
            } else if token.lower == "here"
                || (among(&token.lower, "this current working")
                    && among(next, "folder directory dir repo repository project"))
            {
                self.add(at..at + 1 + usize::from(token.lower != "here"), Class::Here, (false, false)).text =
                    ".".to_owned();
            }
        }
        for formula in formulas {
            self.add(formula, Class::Formula, (false, false));
        }
    }

    fn names(&mut self) {
        let is_name = |at: usize| self.token(at).is_some_and(|token| token.is_name);
        let joins = |at: usize| {
            among(self.word(at), "of the de la von van & a")
                || (self.word(at) == "and" && self.word(at + 1) == "the" && self.word(at.wrapping_sub(2)) == "the")
        };
        let is_inside = |at: usize, token: &Token| match token.kind {
            Kind::Word if joins(at) && !token.is_name => {
                (is_name(at.wrapping_sub(1)) || joins(at.wrapping_sub(1)))
                    && (is_name(at + 1) || joins(at + 1) && is_name(at + 2))
            }
            Kind::Symbol | Kind::Number => !token.is_quoted && is_name(at.wrapping_sub(1)),
            _ => token.is_name,
        };
        let runs: Vec<Span> = self
            .runs(is_inside)
            .into_iter()
            .filter_map(|run| Some(run.clone().find(|at| is_name(*at))?..run.end))
            .collect();
        let mut spans = Vec::new();
        for (nth, run) in runs.iter().enumerate() {
            let continues = spans.last().is_some_and(|(last, _): &(Span, _)| last.end == run.end);
            let next =
                runs.get(nth + 1).filter(|next| next.start == run.end + 1 && self.word(run.end) == "," && !continues);
            // "Austin, TX" is one place, unlike "Oslo, Lima and Rome".
            let is_pair_before_pair = |next: &Span| {
                let later = runs.get(nth + 2).zip(runs.get(nth + 3));
                later.is_some_and(|(third, fourth)| {
                    third.start <= next.end + 2
                        && self.word(third.start - 1) == "and"
                        && fourth.start == third.end + 1
                        && self.word(third.end) == ","
                })
            };
            let is_qualifier = |next: &Span| {
                !among(self.word(next.end), "and or")
                    && runs.get(nth + 2).is_none_or(|third| third.start > next.end + 2)
                    || self.request.slice(next).len() <= 3
                    || is_pair_before_pair(next)
            };
            let qualified = next.filter(|next| is_qualifier(next)).map(|next| run.start..next.end);
            spans.extend(qualified.iter().map(|_| (run.clone(), (continues, true))));
            let parts = (run.start + 1..run.end)
                .take(6)
                .flat_map(|cut| [(run.start..cut, (false, true)), (cut..run.end, (true, false))]);
            let parts: Vec<_> = parts.filter(|(part, _)| is_name(part.start) && !joins(part.end - 1)).collect();
            spans.extend(parts);
            spans.push(qualified.map_or((run.clone(), (continues, false)), |whole| (whole, (false, false))));
        }
        for (span, is_cut) in spans {
            self.add(span, Class::Name, is_cut);
        }
    }

    fn phrases(&mut self) {
        let is_taken = |at: usize| {
            self.found
                .iter()
                .any(|mention| matches!(mention.class, Class::FileKind | Class::Here) && mention.span.contains(&at))
        };
        let is_part = |at: usize, token: &Token| {
            !is_taken(at)
                && Some(at) != self.clause.verb
                && !token.is_quoted
                && !token.is_function_word()
                && matches!(token.kind, Kind::Word | Kind::Symbol)
        };
        let mut spans = Vec::new();
        let runs = self.runs(is_part);
        for run in &runs {
            for start in run.clone() {
                let ends = start + 1..=run.end.min(start + LONGEST_PHRASE);
                let is_plain = |span: &Span| {
                    self.request.tokens[span.clone()].iter().any(|token| {
                        token.is_word()
                            && !token.is_name
                            && !among(&token.lower, "folder directory file last latest recent")
                    })
                };
                spans.extend(
                    ends.map(|end| start..end)
                        .filter(is_plain)
                        .map(|span| ((span.start > run.start, span.end < run.end), span)),
                );
            }
        }
        // "The theory of relativity" may be one thing.
        for pair in runs.windows(2).filter(|pair| pair[0].end + 1 == pair[1].start && self.word(pair[0].end) == "of") {
            let is_short = pair[0].len() + pair[1].len() <= LONGEST_PHRASE;
            spans.extend(is_short.then(|| ((false, false), pair[0].start..pair[1].end)));
        }
        for (is_cut, span) in spans.into_iter().take(MOST_PHRASES) {
            self.add(span, Class::Phrase, is_cut);
        }
    }

    fn rests(&mut self) {
        let opens = |at: &usize| {
            Some(*at) == self.clause.verb
                || among(
                    self.word(*at),
                    ": saying says reading message text content containing titled about for command line",
                )
        };
        for start in self.bounds.clone().filter(opens).take(6).map(|at| at + 1).collect::<Vec<_>>() {
            // What is to be written ends where the place to write it begins.
            let is_destination = |at: &usize| {
                let names_place = |next: usize| {
                    self.token(next).is_some_and(|token| matches!(token.kind, Kind::Path | Kind::Email | Kind::Phone))
                };
                among(self.word(*at), "to in into as") && (at + 1..at + 6).any(names_place)
            };
            let destination = (start + 1..self.bounds.end).find(is_destination);
            for (end, is_cut) in destination.map(|end| (end, true)).into_iter().chain([(self.bounds.end, false)]) {
                if end > start + 1 && self.word(start) != ":" {
                    self.add(start..end, Class::Rest, (false, !is_cut && destination.is_some()));
                }
            }
        }
    }

    fn add(&mut self, span: Span, class: Class, is_cut: (bool, bool)) -> &mut Mention {
        let first = &self.request.tokens[span.start];
        let number = numbers::of(first).filter(|_| span.len() == 1 && class != Class::Phrase);
        let unit = number
            .as_ref()
            .map(|number| if number.unit.is_empty() { self.word(span.end) } else { number.unit.as_str() });
        let measures = words::UNITS.iter().filter(|(units, _)| {
            unit.is_some_and(|unit| among(unit, units) || (*units == "old" && self.word(span.end + 1) == "old"))
        });
        let window = span.start.saturating_sub(4).max(self.bounds.start)..(span.end + 2).min(self.bounds.end);
        let (cue, has_article) = self.cue(span.start);
        let text = if span.len() == 1 { first.text.clone() } else { self.request.slice(&span).to_owned() };
        let mut after = self.nearby((span.end..self.bounds.end).take(5));
        after.extend(
            number.iter().filter(|number| !number.unit.is_empty()).map(|number| (english::stem(&number.unit), 1.0)),
        );
        self.found.push(Mention {
            stems: english::terms(&text).into_iter().take(12).collect(),
            before: self.nearby((self.bounds.start..span.start).rev().take(9)),
            measures: measures.flat_map(|(_, measures)| english::terms(measures)).collect(),
            setting: self.request.slice(&window).to_owned(),
            is_quoted: span.len() == 1 && first.is_quoted,
            after,
            span,
            class,
            text,
            number,
            is_cut,
            cue,
            has_article,
        });
        let last = self.found.len() - 1;
        &mut self.found[last]
    }

    /// Words beyond another value, a comma or an "and" most likely describe something else.
    fn nearby(&self, positions: impl Iterator<Item = usize>) -> Vec<(String, f32)> {
        let (mut stems, mut weight) = (Vec::new(), 1.0);
        for token in positions.map(|at| &self.request.tokens[at]) {
            if token.is_value() && token.kind != Kind::Symbol || among(&token.lower, ", and") {
                weight *= 0.3;
            } else if token.is_function_word() && token.lower.len() > 1 || token.kind == Kind::Punctuation {
                weight *= 0.95;
            } else {
                stems.extend(english::split_words(&token.text).iter().map(|word| (english::stem(word), weight)));
                weight *= 0.7;
            }
        }
        stems
    }

    fn cue(&self, start: usize) -> (&'static str, bool) {
        let is_skipped = |at: usize| {
            words::DETERMINERS.has(self.word(at)) || among(self.word(at), "me us file folder directory new")
        };
        let at = (self.bounds.start..start).rev().find(|at| !is_skipped(*at) || Some(*at) == self.clause.verb);
        let has_article =
            start > 0 && words::DETERMINERS.has(self.word(start - 1)) || words::DETERMINERS.has(self.word(start));
        let cue = match at.map_or("", |at| self.word(at)) {
            _ if at.is_some() && at == self.clause.verb => "verb",
            "from" | "since" | "between" | "after" => "from",
            "to" | "into" | "onto" | "until" | "till" | "through" | "before" => "to",
            "in" | "at" | "under" | "inside" | "within" | "near" | "across" => "in",
            "for" | "about" | "on" | "regarding" => "for",
            "with" | "by" | "using" | "as" => "with",
            "of" => "of",
            "called" | "named" | "titled" | "saying" | "says" | "containing" | "contain" | "contains" | "mention"
            | "mentions" | "mentioning" | "matching" | "is" | ":" | "=" => "naming",
            "and" if at.is_some_and(|at| (at.saturating_sub(4)..at).any(|before| self.word(before) == "between")) => {
                "to"
            }
            "and" | "," | "or" => "and",
            _ => "none",
        };
        (cue, has_article)
    }
}
