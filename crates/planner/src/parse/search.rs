//! What a clause looks for in the text of files.

use std::sync::Arc;

use super::data_files::{is_document, is_table};
use super::intent::{Filter, Scope, Search, Term, Test};
use super::words::{Found, Words};
use crate::audit::Role;
use crate::english::{among, stem};
use crate::lexicon;
use crate::project::names::{extension_of, lies_in};
use crate::request::{Kind, Span, Token};

const MOST_FILES_SEEN: usize = 400;
/// A text of this length may be only the start of its file.
pub const WHOLE_TEXT: usize = 1 << 19;

/// A search, and what its words say of how the findings are wanted.
pub struct Sought {
    pub search: Search,
    pub is_negated: bool,
    /// "How many times": two on one line are two.
    pub counts_occurrences: bool,
}

impl Sought {
    /// Keeps the elements whose field has what is sought.
    pub fn filter(&self, field: &str) -> Filter {
        Filter::new(field, Test::Matches(self.search.regex(), self.search.in_words())).negated_if(self.is_negated)
    }
}

/// The texts of those files of the scope that can be looked at.
pub fn texts<'s>(words: &'s Words<'_>, scope: &'s Scope) -> impl Iterator<Item = Arc<str>> + 's {
    let project = words.context.project;
    let is_inside = |path: &str, is_ignored: bool| {
        if scope.places.is_empty() {
            !is_ignored || !scope.include.is_empty()
        } else {
            scope.places.iter().any(|place| place.is_folder && lies_in(path, place.original()))
        }
    };
    let listed =
        project.entries().iter().filter(move |entry| !entry.is_folder && is_inside(&entry.path, entry.is_ignored));
    let paths = scope.places.iter().map(|place| place.original()).chain(listed.map(|entry| entry.path.as_str()));
    paths.take(MOST_FILES_SEEN).filter_map(|path| project.text(path))
}

pub fn occurs(words: &Words<'_>, scope: &Scope, text: &str, ignores_case: bool) -> bool {
    let lower = text.to_lowercase();
    texts(words, scope).any(|own| if ignores_case { own.to_lowercase().contains(&lower) } else { own.contains(text) })
}

/// Another word that holds this one, as "cabin" does "cab", where this one also stands alone. Its own forms do not count.
pub fn longer_word(words: &Words<'_>, scope: &Scope, word: &str) -> Option<String> {
    let holding = |own: Arc<str>| -> Vec<String> {
        own.split(|c: char| !c.is_alphabetic()).filter(|other| other.contains(word)).map(str::to_owned).collect()
    };
    let all: Vec<String> = texts(words, scope).flat_map(holding).collect();
    let is_other = |other: &&String| stem(other) != stem(word) && !other.chars().skip(1).any(char::is_uppercase);
    all.iter().find(is_other).filter(|_| all.iter().any(|other| other == word)).cloned()
}

/// Whether ignoring case could find more than heeding it. Where it could not, the plan is simpler without it.
fn varies_in_case(words: &Words<'_>, scope: &Scope, text: &str) -> bool {
    let lower = text.to_lowercase();
    let may_vary = |own: Arc<str>| {
        own.len() >= WHOLE_TEXT || own.to_lowercase().matches(&lower).count() != own.matches(text).count()
    };
    words.context.project.entries().len() >= MOST_FILES_SEEN
        || !words.context.made.is_empty()
        || texts(words, scope).any(may_vary)
}

/// Whether a token can hardly be meant as a word of the sentence.
pub fn is_evident(token: &Token) -> bool {
    let has_inner_capital = token.text.chars().skip(1).any(char::is_uppercase);
    token.is_quoted || has_inner_capital || !matches!(token.kind, Kind::Word | Kind::Punctuation | Kind::Number)
}

fn is_conventional(word: &str) -> bool {
    lexicon::has("MARKER", word) || lexicon::has("LEVEL", word)
}

/// The stretches of a list such as `a, b or "c d"` that starts here, whether "and" joins them, and its end.
fn listed(words: &Words<'_>, mut at: usize) -> (Vec<Span>, bool, usize) {
    let (mut spans, mut has_and, mut end) = (Vec::<Span>::new(), false, at);
    loop {
        while among(words.word(at), "the a an any both either all") && words.is_free(at + 1) {
            at += 1;
        }
        let is_label = |(end, _): &(usize, &str)| {
            words.is_free(*end)
                && !words.unused_in(*end..end + 1).is_empty()
                && words.phrase_at("OCCUR", *end).is_none()
        };
        at = words.phrase_at("TEXT_LABEL", at).filter(is_label).map_or(at, |(end, _)| end);
        let ends_it = |next: usize| {
            let is_noun = ["OCCUR", "HIT", "LINE", "EXCEPT", "TEXT_LABEL", "PER", "FILE"]
                .iter()
                .any(|class| words.phrase_at(class, next).is_some());
            !words.is_free(next)
                || among(words.word(next), ", and or nor ? .")
                || (next > at && (is_noun || words.token(next).is_quoted || words.token(at).is_quoted))
                || words
                    .unused_in(
                        next..(next..words.span.end).find(|later| !words.is_free(*later)).unwrap_or(words.span.end),
                    )
                    .is_empty()
                || (among(words.word(next), "in on") && among(words.word(next + 1), "it them"))
        };
        let mut stop = (at..words.span.end).find(|next| ends_it(*next)).unwrap_or(words.span.end);
        while stop > at + 1 && words.token(stop - 1).is_function_word() {
            stop -= 1;
        }
        if stop <= at {
            return (spans, has_and, end);
        }
        has_and |= !spans.is_empty() && (end..at).any(|joint| words.word(joint) == "and");
        spans.push(at..stop);
        let joints = (stop..words.span.end)
            .take_while(|next| words.is_free(*next) && among(words.word(*next), ", and or nor"))
            .count();
        (end, at) = (stop, stop + joints);
        let leads_elsewhere =
            ["EXCEPT", "SORT", "EXTREME", "SHOW", "FILLER"].iter().any(|class| words.phrase_at(class, at).is_some());
        if joints == 0 || (leads_elsewhere && !among(words.word(at), "the a an")) {
            return (spans, has_and, end);
        }
    }
}

/// The text to look for, and whether its case is free.
fn term(words: &Words<'_>, scope: &Scope, span: &Span, is_literal: bool) -> Option<(String, bool)> {
    let (token, text) = (words.token(span.start), words.text(span));
    if words.is_quoted(span) {
        return (!text.is_empty()).then_some((text, false));
    }
    let has_capital = text.contains(char::is_uppercase);
    if span.len() > 1 {
        let is_code = span.clone().any(|at| !words.token(at).is_word())
            && !span.clone().any(|at| words.token(at).is_function_word());
        let is_plain = is_literal
            && !span.clone().any(|at| lexicon::has("VAGUE", words.word(at)) || words.token(at).is_function_word());
        return (occurs(words, scope, &text, true) || is_code || is_plain)
            .then(|| (text.clone(), !occurs(words, scope, &text, false) || !has_capital && !is_code));
    }
    if let Some(marker) = lexicon::meaning("MARKER", &token.lower).filter(|_| !is_literal || token.lower.ends_with('s'))
    {
        return Some((marker.to_owned(), false));
    }
    if let Some(level) =
        lexicon::meaning("LEVEL", &token.lower).filter(|_| !has_capital && !is_literal || token.text.ends_with('s'))
    {
        // Only a log has "errors" that a search can find. In a program they are mistakes.
        let is_logged = occurs(words, scope, level, false);
        let is_log =
            scope.places.iter().map(|place| &place.path).chain(&scope.include).any(|path| path.contains("log"));
        return (is_log || is_literal || (is_logged && scope.file().is_some()))
            .then(|| if is_logged { (level.to_owned(), false) } else { (level.to_lowercase(), true) });
    }
    let is_labelled = lexicon::has("TEXT_LABEL", words.word(span.start.wrapping_sub(1)));
    let singular = text.strip_suffix('s').filter(|rest| rest.len() > 1 && !rest.ends_with('s'));
    match singular {
        Some(rest) if !rest.contains(char::is_lowercase) => Some((rest.to_owned(), false)),
        Some(rest)
            if token.kind != Kind::Word && !occurs(words, scope, &text, false) && occurs(words, scope, rest, false) =>
        {
            Some((rest.to_owned(), false))
        }
        // "Bugs" and "typos" are kinds of thing, unless the files have the very word.
        Some(rest) if token.is_word() && !is_literal && !has_capital && !occurs(words, scope, &text, true) => {
            (scope.file().is_some_and(|file| file.path.contains("log")) && occurs(words, scope, rest, true))
                .then(|| (rest.to_owned(), true))
        }
        _ if lexicon::has("CHARACTER", &token.lower) && !is_labelled => None,
        _ if lexicon::has("VAGUE", &token.lower) || token.is_function_word() => None,
        _ => Some((text, token.is_word() && !has_capital)),
    }
}

fn shaped(text: String, how: &str) -> Term {
    let name = regex::escape(&text);
    let pattern = match how {
        "definition" => format!(
            r"\b(def|define|fn|func|function|class|struct|enum|trait|interface|type|const|static|let|var)\s+(\([^)]*\)\s*)?{name}\b|^\s*(export\s+)?([\w.]+\.)?{name}\s*(:[^=]+)?=[^=]|^\s*{name}\s*\(\)\s*\{{"
        ),
        "import" => format!(r"^\s*(import|from|use|#include)\b.*\b{name}\b|\brequire\b.*\b{name}\b"),
        "start" => format!(r"^\s*{name}"),
        "end" => format!(r"{name}\s*$"),
        "regex" => text.clone(),
        _ => return Term::text(text),
    };
    Term { text, pattern: Some(pattern) }
}

/// Languages define things in more ways than one pattern knows. Where it would find nothing, each mention is shown.
fn findable(words: &Words<'_>, scope: &Scope, term: Term, how: &str) -> Term {
    let pattern = regex::Regex::new(&format!("(?m){}", term.regex())).ok().filter(|_| how == "definition");
    let is_missed = pattern.is_some_and(|pattern| {
        occurs(words, scope, &term.text, false) && !texts(words, scope).any(|text| pattern.is_match(&text))
    });
    if is_missed { Term::text(term.text) } else { term }
}

/// Takes the list of terms that starts here. `how` is the meaning of the words that introduced it.
pub fn take_terms(words: &mut Words<'_>, scope: &Scope, at: usize, how: &str, is_literal: bool) -> Option<Search> {
    let (mut spans, has_and, end) = listed(words, at);
    let whole = spans.first()?.start..end;
    if spans.len() > 1 && occurs(words, scope, &words.text(&whole), true) {
        spans = vec![whole];
    }
    let is_literal = is_literal || (at..spans[0].start).any(|label| lexicon::has("TEXT_LABEL", words.word(label)));
    let terms: Vec<(String, bool)> =
        spans.iter().map(|span| term(words, scope, span, is_literal)).collect::<Option<_>>()?;
    spans.iter().for_each(|span| words.claim(span, Role::Value));
    words.claim(&(at..end), Role::Operator);
    words.is_anchored |= spans.iter().any(|span| lexicon::has("MARKER", words.word(span.start)));
    let is_loose = |(text, is_free): &(String, bool)| {
        *is_free || (how == "topic" && text.chars().all(|c| c.is_lowercase() || c == ' '))
    };
    Some(Search {
        ignores_case: terms.iter().any(|term| is_loose(term) && varies_in_case(words, scope, &term.0))
            && !matches!(how, "definition" | "import" | "use"),
        whole_word: terms.iter().all(|(text, _)| {
            text.chars().all(|c| c.is_ascii_digit())
                || (how == "use" && text.chars().all(|c| c.is_alphanumeric() || c == '_'))
        }),
        terms: terms.into_iter().map(|(text, _)| findable(words, scope, shaped(text, how), how)).collect(),
        needs_all: has_and && spans.len() > 1,
    })
}

/// The terms after the first match of a pattern whose last part is the cue.
fn after(words: &mut Words<'_>, scope: &Scope, pattern: &str, is_literal: bool) -> Option<Sought> {
    words.all(pattern).into_iter().find_map(|found| {
        let start = (found.span.end..words.span.end).find(|at| words.is_free(*at) && words.word(*at) != ":")?;
        let is_weak = among(words.word(found[1].span.start), "with has have got having about including");
        let search = take_terms(words, scope, start, found[1].meaning, is_literal && !is_weak)?;
        words.accept(&found, Role::Operator);
        let counts_occurrences = found[1].meaning == "text" && pattern.contains("OCCURRENCE");
        Some(Sought { search, is_negated: found[0].is_there(), counts_occurrences })
    })
}

fn plain(search: Search) -> Sought {
    // "Search for a and b" wants each of them found, wherever it is.
    Sought { search: Search { needs_all: false, ..search }, is_negated: false, counts_occurrences: false }
}

/// Terms that a verb of searching or a word such as "containing" plainly introduces.
pub fn take_introduced(words: &mut Words<'_>, scope: &Scope, verb: &str) -> Option<Sought> {
    if let Some(found) = words.take("for|matching? REGEX <rest>", Role::Operator) {
        return Some(plain(Search::of(shaped(words.text(&found[0].span), "regex"))));
    }
    if let Some(found) = words
        .find("the word|string|phrase !count|counts|OCCUR")
        .filter(|found| !words.has("CONTAIN|OCCUR|EXTREME") && words.is_free(found.span.end))
    {
        let counts_occurrences = words.has("COUNT") && !words.has("LINE|FILE");
        words.strike("OCCURRENCE", Role::Operator);
        return take_terms(words, scope, found.span.start, "text", true)
            .map(|search| Sought { counts_occurrences, ..plain(search) });
    }
    let start = match words.find("^ (for)").filter(|_| matches!(verb, "search" | "grep" | "any")) {
        Some(found) => found.span.end,
        None => words
            .span
            .clone()
            .find(|at| words.is_free(*at))
            .filter(|_| verb == "grep" || (verb == "search" && !words.has("for")))?,
    };
    let is_described =
        ["FILE|FOLDER|LINE CONTAIN|that|which|NAMED", "OCCURRENCE", "^ for? CONSTRUCT|WHERE|FILE|EMPTY", "FILE $"];
    if is_described.iter().any(|pattern| words.has(pattern)) || (verb == "any" && !words.is_anchored) {
        return None;
    }
    let search = take_terms(words, scope, start, "text", verb == "grep")?;
    // "Check it for plagiarism" asks for a judgement, unless the files have the very word.
    let is_text = |term: &Term| {
        !term.text.chars().all(char::is_lowercase)
            || words.token(start).is_quoted
            || occurs(words, scope, &term.text, true)
    };
    let search = Search { ignores_case: search.ignores_case && verb != "grep", ..search };
    (verb != "any" || search.terms.iter().all(is_text)).then(|| plain(search))
}

/// Terms that some other words mark as such: "lines with x", "uses of x", "where x is defined".
pub fn take_cued(words: &mut Words<'_>, scope: &Scope) -> Option<Sought> {
    let counts_occurrences = words.has("times");
    for found in words.all("(OCCUR) $").into_iter().chain(words.all("(OCCUR) FILE|LINE")) {
        let mut trial = words.clone();
        trial.claim(&found[0].span, Role::Operator);
        trial.strike("^ WHERE|times|TEXT_LABEL !OCCUR", Role::Operator);
        let start = trial
            .unused()
            .into_iter()
            .find(|at| trial.phrase_at("FILE", *at).or(trial.phrase_at("LINE", *at)).is_none());
        let Some(start) =
            start.filter(|start| *start < found.span.start && trial.phrase_at("CONTAIN", *start).is_none())
        else {
            continue;
        };
        // "Unused imports" are no imports of `unused`.
        let is_noun = !words.word(found[0].span.start).ends_with("ed") && found[0].meaning != "text";
        if is_noun && !is_evident(trial.token(start)) && !occurs(&trial, scope, &trial.token(start).text, false) {
            continue;
        }
        if let Some(search) = take_terms(&mut trial, scope, start, found[0].meaning, true) {
            trial.is_anchored |=
                matches!(found[0].meaning, "definition" | "import" | "use") && is_evident(trial.token(start));
            *words = trial;
            return Some(Sought { counts_occurrences, ..plain(search) });
        }
    }
    let listed = after(words, scope, "(NOT)? (OCCURRENCE)", true)
        .map(|sought| Sought { search: plain(sought.search).search, ..sought });
    let found = listed.or_else(|| after(words, scope, "(NOT)? still? (CONTAIN)", true))?;
    words.strike("in|on it|them", Role::Filler);
    words.strike("^ WHERE", Role::Operator);
    Some(found)
}

/// Terms that nothing introduces, as in "the TODO comments" and "find parse_config".
pub fn take_bare(words: &mut Words<'_>, scope: &Scope, verb: &str) -> Option<Sought> {
    let is_noun = |at: usize| {
        [
            "FILE",
            "FOLDER",
            "LINE",
            "HIT",
            "WHERE",
            "EXCEPT",
            "MEASURE",
            "EDGE",
            "COUNT",
            "SORT",
            "DIRECTION",
            "DISTINCT",
            "EVERYTHING",
            "HIDDEN",
            "SUMMARY",
        ]
        .iter()
        .any(|class| words.phrase_at(class, at).is_some())
    };
    let start = words.unused().into_iter().find(|at| !is_noun(*at) || is_evident(words.token(*at)))?;
    let (spans, _, end) = listed(words, start);
    let is_data = scope.file().is_some_and(|file| is_table(&file.path) || is_document(&file.path));
    // "The total amount" of records that cannot be added up is no search for that word.
    if is_data && lexicon::has("SUMMARY", words.word(start.wrapping_sub(1))) {
        return None;
    }
    if words.all("EXCEPT").iter().any(|found| found.span.start < start && words.word(found.span.start) != "but") {
        return None;
    }
    let has_noun = words.phrase_at("LINE", end).or(words.phrase_at("HIT", end)).is_some();
    let is_sought = |span: &Span| {
        let token = words.token(span.start);
        let is_place = words
            .places_at(span.start)
            .iter()
            .any(|(_, place)| place.exists || token.kind == Kind::Path && scope.places.is_empty());
        // Plain words after "a" or with small words among them describe a thing, whatever some file happens to say.
        let is_phrase = among(words.word(span.start.wrapping_sub(1)), "a an my")
            || span.clone().any(|at| words.token(at).is_function_word())
            || span.len() > 1 && scope.places.is_empty();
        let is_there = || !is_phrase && occurs(words, scope, words.text(span).trim_end_matches('s'), true);
        let names_file = words.phrase_at("FILE", end).is_some() || verb == "read" || token.kind == Kind::Path;
        let is_asked_for = matches!(verb, "find" | "search" | "grep") || words.has("WHERE") || !scope.places.is_empty();
        (span.len() == 1 && is_conventional(&token.lower) && !(is_place && names_file))
            || (has_noun && (is_evident(token) || is_there() && !scope.places.is_empty()))
            || (!is_place
                && is_asked_for
                && (verb != "read" || token.kind != Kind::Path)
                && (span.len() == 1 && is_evident(token) || is_there()))
    };
    if !spans.iter().all(is_sought) {
        return None;
    }
    let mut search = plain(take_terms(words, scope, start, "text", false)?).search;
    words.strike("WHERE", Role::Operator);
    // A day is found on a line only where the file spells it as the request does.
    let day = |words: &Words<'_>, found: &Found| {
        let text = words.text(&found[0].span);
        (words.token(found[0].span.start).kind == Kind::Date
            && search.terms.len() == 1
            && occurs(words, scope, &text, false))
        .then_some(text)
    };
    if let Some(day) = words.take_with("on|from|for <word>", Role::Value, day) {
        search.terms.push(Term::text(day));
        search.needs_all = true;
    }
    Some(Sought { search, is_negated: false, counts_occurrences: false })
}

/// "The failed uploads in deploy.log": the lines of one file that have all those words, if it has such a line.
pub fn take_gist(words: &mut Words<'_>, scope: &Scope) -> Option<Sought> {
    let file = scope.file().filter(|file| among(&extension_of(&file.path), "log txt md rst"))?;
    let is_noun = |at: &usize| {
        ["LINE", "HIT", "WHERE", "OCCUR"].iter().any(|class| words.phrase_at(class, *at).is_some())
            || among(words.word(*at), "when who how much long times")
    };
    let (nouns, said): (Vec<usize>, Vec<usize>) = words.unused().into_iter().partition(is_noun);
    let is_plain = |at: &usize| {
        !words.token(*at).is_function_word()
            && !["FILE", "MEASURE", "EXCEPT", "SORT", "DISTINCT", "DIRECTION", "EVERYTHING", "GENRE"]
                .iter()
                .any(|class| words.phrase_at(class, *at).is_some())
    };
    // A stem may end in a letter that the word lacks, as that of "policy" does.
    let beginning = |at: &usize| match words.token(*at) {
        token if token.is_word() => token.stem.trim_end_matches('i').to_owned(),
        token => token.lower.clone(),
    };
    let beginnings: Vec<String> = said.iter().map(beginning).collect();
    let text = words.context.project.text(file.original())?.to_lowercase();
    if said.is_empty()
        || said.len() > 3
        || !said.iter().all(is_plain)
        || !text.lines().any(|line| beginnings.iter().all(|one| line.contains(one)))
    {
        return None;
    }
    said.iter().for_each(|at| words.claim(&(*at..at + 1), Role::Value));
    nouns.iter().for_each(|at| words.claim(&(*at..at + 1), Role::Filler));
    // In a log with levels, a line that only speaks of errors is none.
    let as_logged = |(at, beginning): (&usize, String)| match lexicon::meaning("LEVEL", &words.token(*at).lower)
        .filter(|level| occurs(words, scope, level, false))
    {
        Some(level) => Term { text: level.to_owned(), pattern: Some(format!("(?-i:{level})")) },
        None => Term::text(beginning),
    };
    let search = Search {
        needs_all: said.len() > 1,
        ignores_case: true,
        terms: said.iter().zip(beginnings).map(as_logged).collect(),
        whole_word: false,
    };
    Some(Sought { search, is_negated: false, counts_occurrences: false })
}

/// A kind of line, such as "the headings".
pub fn take_construct(words: &mut Words<'_>) -> Option<Sought> {
    let found = words.take("^ (CONSTRUCT) OCCUR?", Role::Value)?;
    Some(plain(Search::of(Term { text: words.text(&found[0].span), pattern: Some(found[0].meaning.to_owned()) })))
}

/// "But not DEBUG", "without the blank lines".
pub fn take_unwanted(words: &mut Words<'_>, scope: &Scope) -> Option<Search> {
    if let Some(found) = words.take("EXCEPT (CONSTRUCT)", Role::Operator) {
        return Some(Search::of(Term { text: words.text(&found[0].span), pattern: Some(found[0].meaning.to_owned()) }));
    }
    words.all("EXCEPT|NOT ones|those|LINE|anything? that|which? (CONTAIN)?").into_iter().find_map(|found| {
        let is_mere_but = found.span.len() == 1 && words.word(found.span.start) == "but";
        let (spans, ..) = listed(words, found.span.end);
        let is_sought = |span: &Span| {
            let token = words.token(span.start);
            is_evident(token) && !token.text.starts_with('.')
                || is_conventional(&token.lower)
                || found[0].is_there()
                || occurs(words, scope, words.text(span).trim_end_matches('s'), true)
        };
        if is_mere_but || !spans.iter().all(is_sought) {
            return None;
        }
        let search = take_terms(words, scope, found.span.end, found[0].meaning, found[0].is_there())?;
        words.accept(&found, Role::Operator);
        Some(Search { needs_all: false, ..search })
    })
}

/// What the clause says of case and of whole words.
#[derive(Default)]
pub struct Manner {
    pub ignores_case: Option<bool>,
    pub whole_word: bool,
    pub numbers_lines: bool,
}

impl Manner {
    pub fn take(words: &mut Words<'_>) -> Self {
        let is_any = words.strike("in? ANY_CASE", Role::Operator);
        let ignores_case =
            if is_any { Some(true) } else { words.strike("EXACT_CASE", Role::Operator).then_some(false) };
        let numbers_lines = words.strike("with|including? LINE_NUMBERS", Role::Operator);
        Self { ignores_case, numbers_lines, whole_word: words.strike("as? WHOLE_WORD only?", Role::Operator) }
    }

    pub fn applied_to(&self, search: Search) -> Search {
        Search {
            ignores_case: self.ignores_case.unwrap_or(search.ignores_case),
            whole_word: search.whole_word || self.whole_word,
            ..search
        }
    }
}
