//! Changes inside files: replacing text, and removing, changing or sorting lines.

use std::sync::Arc;

use planwright_core::compare::Op;

use super::intent::{Action, Filter, Holds, Lines, Place, Scope, Search, Selection, Source, Term, Test, Window};
use super::search::{self, Manner, is_evident, occurs};
use super::storing::{file_has, is_literal};
use super::words::{Found, Words};
use super::{documents, operators, records, scope, selection};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::names::{extension_of, title_of};
use crate::project::table::Table;
use crate::request::Span;

fn is_file(place: &Place) -> bool {
    !place.is_folder
}

/// Where an edit is made: the places at the start or the end of the clause, or the file that was last spoken of.
fn take_scope(words: &mut Words<'_>) -> (Scope, bool) {
    words.strike("including|incl test|tests|docs|comments", Role::Filler);
    // "Everywhere, tests too" says nothing more than "everywhere".
    for found in words.all("(everywhere) , <place> $") {
        words.claim(&(found[0].span.end..found.span.end), Role::Filler);
    }
    let opened = words.take_places("^ edit|open|update <place> and|,|to", &is_file);
    for found in words.all("but? only|just (in|under|inside)") {
        words.claim(&(found.span.start..found[0].span.start), Role::Filler);
    }
    let (mut scope, is_everywhere) = scope::take(words);
    words.strike("FILE $", Role::Place);
    scope.places.extend(opened);
    if scope.places.is_empty() && scope.include.is_empty() && scope.exclude.is_empty() && !is_everywhere {
        scope.places.extend(words.context.nearest_place(is_file));
    }
    (scope::settle(words, scope), is_everywhere)
}

/// Some words without "the word" or "all occurrences of" before them, and whether they had such a label.
fn unlabelled(words: &Words<'_>, mut span: Span) -> (Span, bool) {
    let mut is_labelled = false;
    while span.len() > 1 {
        let rest = span.start + usize::from(among(words.word(span.start), "the all every each any"));
        let label = lexicon::phrases_at("OCCURRENCE", &words.context.request.tokens[rest..span.end])
            .chain(lexicon::phrases_at("TEXT_LABEL", &words.context.request.tokens[rest..span.end]))
            .next();
        match label.map(|(length, _)| rest + length).filter(|end| *end < span.end) {
            Some(end) => (span.start, is_labelled) = (end, true),
            None if rest > span.start && (words.word(span.start) != "the" || is_evident(words.token(rest))) => {
                span.start = rest
            }
            None => break,
        }
    }
    span.end -= usize::from(
        span.len() == 2
            && is_evident(words.token(span.start))
            && lexicon::has("TEXT_LABEL", words.word(span.start + 1)),
    );
    (span, is_labelled)
}

/// "Replace a with b in x", "rename get_user to fetch_user everywhere", "recieve should be receive".
pub fn replace(words: &mut Words<'_>) -> Option<Action> {
    let manner = Manner::take(words);
    let (scope, is_everywhere) = take_scope(words);
    words.strike("^ TYPO :", Role::Filler);
    words.strike(", TYPO $$", Role::Filler);
    let as_in_sed = |words: &Words<'_>, found: &Found| match words.text(&found.span).split('/').collect::<Vec<_>>()[..]
    {
        ["s", old, new, "" | "g"] if regex::escape(old) == old && !old.is_empty() && !new.contains(['&', '\\']) => {
            Some((old.to_owned(), new.to_owned()))
        }
        _ => None,
    };
    if let Some((old, new)) = words.take_with("^ <word> $", Role::Value, as_in_sed) {
        return Some(Action::Replace { old, new, scope, whole_word: false, ignores_case: false });
    }
    let verb = words.take("^ (REPLACE)", Role::Action).map(|found| found[0].meaning);
    words.strike("^ TYPO :?", Role::Filler);
    let joints = match verb {
        Some("text") => "with|by|for|to|>",
        Some(_) => "to|into|with|as|>|SHOULD_BE",
        None => "SHOULD_BE",
    };
    let start = words.span.clone().find(|at| words.is_free(*at) && !among(words.word(*at), ", and :"))?;
    let splits = words.all(&format!("<text> -? {joints} <rest> $"));
    let found = splits.into_iter().find(|found| found.span.start == start)?;
    let ((old, is_labelled), (new, _)) =
        (unlabelled(words, found[0].span.clone()), unlabelled(words, found[1].span.clone()));
    let (old_text, new_text) = (words.text(&old), words.text(&new));
    let is_there = occurs(words, &scope, &old_text, manner.ignores_case == Some(true));
    let is_given = words.is_quoted(&old) || (is_literal(words, &old) && (is_there || is_labelled || old.len() == 1));
    let names_file = words.places_at(old.start).iter().any(|(_, place)| place.exists) && !is_there;
    let has_parts = |span: &Span| {
        span.len() > 1
            && span.clone().any(|at| words.token(at).is_quoted || among(words.word(at), "and or , in everywhere"))
    };
    // "Change MAX to 6" gives MAX a value, and does not put a 6 in place of its name.
    let is_value = |text: &str| text.parse::<f64>().is_ok() || lexicon::has("TRUTH", &text.to_lowercase());
    if verb != Some("text")
        && is_value(&new_text)
        && !is_value(&old_text)
        && !words.is_quoted(&old)
        && !old_text.contains(char::is_numeric)
    {
        return None;
    }
    if !is_given
        || !is_literal(words, &new)
        || names_file
        || (has_parts(&old) && !is_there)
        || has_parts(&new)
        || (new.len() > 1 && words.token(new.end - 1).is_function_word())
    {
        return None;
    }
    // With no place named, only what is plainly a piece of the project's text is replaced throughout it.
    if scope.places.is_empty()
        && scope.include.is_empty()
        && !is_everywhere
        && !(is_there && (is_evident(words.token(old.start)) || verb == Some("text")))
    {
        return None;
    }
    words.accept(&found, Role::Action);
    words.is_anchored |= is_there;
    let is_number = old_text.chars().all(|c| c.is_ascii_digit());
    let is_word = old_text.chars().all(|c| c.is_alphanumeric() || c == '_');
    let whole_word = manner.whole_word || is_number || (verb == Some("name") && is_word);
    Some(Action::Replace {
        old: old_text,
        new: new_text,
        scope,
        whole_word,
        ignores_case: manner.ignores_case == Some(true),
    })
}

fn numbered(window: Window) -> Option<Lines> {
    Some(match window {
        Window::First(count) => Lines::Numbered(1, count as i64),
        Window::Last(count) => Lines::Numbered(-(count as i64), -1),
        Window::Range(first, last) => Lines::Numbered(first as i64, last as i64),
        Window::Best => return None,
    })
}

/// "Line 3", "the last two lines", "the DEBUG line", "lines containing x", "the blank lines".
fn take_lines(words: &mut Words<'_>, scope: &Scope) -> Option<Lines> {
    let manner = Manner::take(words);
    let is_plural = |words: &Words<'_>, at: usize| words.word(at).ends_with('s') || words.has("all|every|any|each");
    let noun =
        words.all("LINE|call|calls|comment|comments|import|imports|prints").pop().map(|found| found.span.end - 1);
    let all = noun.is_none_or(|at| is_plural(words, at));
    let by_number = |words: &mut Words<'_>| {
        let window = operators::take_window(words, "line|lines|row|rows")
            .or_else(|| words.has("EDGE line|row|entry").then(|| operators::take_edge(words)).flatten())?;
        // A CSV file's first row is not its first line.
        let counts_rows = scope.file().is_some_and(|file| records::is_table(&file.path))
            && !words.span.clone().any(|at| words.word(at).starts_with("line"));
        words.strike("LINE", Role::Operator);
        numbered(window)
            .filter(|_| scope.file().is_some() && noun.is_some() && (!counts_rows || matches!(window, Window::Last(_))))
    };
    let matching = |words: &mut Words<'_>| {
        let sought = search::take_construct(words)
            .or_else(|| search::take_cued(words, scope))
            .or_else(|| search::take_bare(words, scope, "find"));
        let sought = sought.filter(|sought| {
            !sought.is_negated && noun.is_some() && (!sought.search.needs_all || sought.search.terms.len() == 1)
        })?;
        words.strike("LINE|HIT|call|calls|import|imports|prints", Role::Operator);
        Some(Lines::Matching { search: manner.applied_to(sought.search), all })
    };
    let labelled = |words: &mut Words<'_>| {
        let found = words.take_any(&["^ LINE <rest> $", "^ <text> LINE $"], Role::Value)?;
        let span = found[0].span.start + usize::from(words.word(found[0].span.start) == "the")..found[0].span.end;
        let text = (!span.is_empty()).then(|| words.text(&span))?;
        (words.is_quoted(&span) || occurs(words, scope, &text, false))
            .then(|| Lines::Matching { search: Search::of(Term::text(text)), all })
    };
    let lines = words.first_of(&[&by_number, &labelled, &matching])?;
    // Taking a line of code away for the sake of a comment at its end would break the program.
    let is_of_comments = noun.is_some_and(|at| words.word(at).starts_with("comment"));
    Some(match lines {
        Lines::Matching { search, all } if is_of_comments && search.terms.iter().all(|term| term.pattern.is_none()) => {
            let is_code = |line: &str| {
                !line.trim_start().starts_with(['#', '/', '*', '<', '-'])
                    && search
                        .terms
                        .iter()
                        .any(|term| line.contains(&term.text) && !line.trim_start().starts_with(&term.text))
            };
            if search::texts(words, scope).any(|text| text.lines().any(is_code)) {
                return words.object("some of those comments share their line with code");
            }
            Lines::Matching { search, all }
        }
        lines => lines,
    })
}

/// "Remove x from a.txt", where x is a key, or the one line that is about it.
fn remove_named(words: &mut Words<'_>, file: &Place) -> Option<Action> {
    let key = |words: &mut Words<'_>| {
        let assignment = documents::take_assignment(words, file)?;
        words.strike("SETTING|dependency|package", Role::Filler);
        Some(Action::RemoveKey { file: file.clone(), assignment })
    };
    let entry = |words: &mut Words<'_>| {
        let found =
            words.all("<rest> $").into_iter().find(|found| Some(&found.span.start) == words.unused().first())?;
        let (span, is_labelled) = unlabelled(words, found[0].span.clone());
        let (text, own) = (words.text(&span), words.context.project.text(file.original())?);
        let begins_with_it = |line: &&str| {
            let line = line.trim_start_matches([' ', '-', '*', '[', ']']).to_lowercase();
            line.strip_prefix(&text.to_lowercase())
                .is_some_and(|rest| rest.trim().is_empty() || rest.starts_with(['=', '>', '<', '~', ',', '/']))
        };
        words.accept(&found, Role::Value);
        let scope = Scope::of(file.clone());
        match own.lines().find(begins_with_it).filter(|_| !is_labelled) {
            Some(_) => {
                let pattern = format!(r"^[\s*\[\]-]*{}(\s*$|[=><~,/])", regex::escape(&text));
                let search = Search { ignores_case: true, ..Search::of(Term { text, pattern: Some(pattern) }) };
                Some(Action::EditLines {
                    scope,
                    lines: Lines::Matching { search, all: words.has("every|all") },
                    replacement: None,
                })
            }
            None => {
                ((is_labelled || words.is_quoted(&span)) && file_has(words, file, &text)).then(|| Action::Replace {
                    old: text,
                    new: String::new(),
                    scope,
                    whole_word: is_labelled && span.len() == 1 && words.token(span.start).is_word(),
                    ignores_case: false,
                })
            }
        }
    };
    words.first_of(&[&key, &entry])
}

/// "Remove the refunded orders from orders.csv". Every other row stays just as it is written.
fn remove_records(words: &mut Words<'_>, file: &Place) -> Option<Action> {
    let project = words.context.project;
    let table = Arc::new(Table::of(
        title_of(&file.path),
        &*project.data(file.original()).filter(|_| records::is_table(&file.path))?,
    )?);
    let all = !words.has("row|line|entry|record");
    words.table = Some(table.clone());
    let [Filter { field, any_of, is_negated: false }] = &records::take_filters(words)?[..] else { return None };
    let spelt = |test: &Test| match test {
        Test::Text(Op::Equal, text) => Some(regex::escape(&text.replace('"', "\"\""))),
        Test::Number(Op::Equal, number) => Some(regex::escape(&number.to_string())),
        _ => None,
    };
    let (values, text) = (any_of.iter().map(spelt).collect::<Option<Vec<_>>>()?, project.text(file.original())?);
    let before = table.columns.iter().position(|column| column.name == *field)?;
    // A cell with a line break would be cut in two.
    let is_plain = text.lines().all(|line| line.matches('"').count() % 2 == 0) && text.lines().next()?.contains(',');
    let pattern = format!(r#"^(("([^"]|"")*"|[^,"]*),){{{before}}}"?({})"?(,|$)"#, values.join("|"));
    let search = Search::of(Term { text: field.clone(), pattern: Some(pattern) });
    is_plain.then(|| Action::EditLines {
        scope: Scope::of(file.clone()),
        lines: Lines::Matching { search, all },
        replacement: None,
    })
}

pub fn remove_lines(words: &mut Words<'_>) -> Option<Action> {
    let is_first = words.take("^ DELETE", Role::Action).is_some();
    let (scope, is_everywhere) = take_scope(words);
    if !is_first {
        words.take("^ DELETE", Role::Action)?;
    }
    if scope.places.is_empty() && scope.include.is_empty() && !is_everywhere {
        let key = |words: &mut Words<'_>, file: &Place| {
            let assignment = documents::take_assignment(words, file).filter(|found| found.path.len() > 1)?;
            Some(Action::RemoveKey { file: file.clone(), assignment })
        };
        return words.has("from <word>").then(|| documents::only_file(words, &key)).flatten();
    }
    let lines = |words: &mut Words<'_>| {
        Some(Action::EditLines { lines: take_lines(words, &scope)?, scope: scope.clone(), replacement: None })
    };
    let named = |words: &mut Words<'_>| remove_named(words, scope.file()?);
    let is_json = scope.file().is_some_and(|file| extension_of(&file.path) == "json");
    let action = words.first_of(&[
        &|words| is_json.then(|| named(words)).flatten(),
        &|words| remove_records(words, scope.file()?),
        &lines,
        &named,
    ])?;
    let breaks_json = matches!(&action, Action::EditLines { scope, .. } if scope.file().is_some_and(|file| extension_of(&file.path) == "json"));
    if breaks_json { words.object("removing a line could break the JSON; name the key instead") } else { Some(action) }
}

/// "Change the second line of a.txt to x".
pub fn change_lines(words: &mut Words<'_>) -> Option<Action> {
    let scope =
        Scope::of(words.take_places("in|of <place>", &is_file).pop().or_else(|| words.context.nearest_place(is_file))?);
    words.take("^ REPLACE|make|rewrite", Role::Action)?;
    let found = words
        .all("to|with|for|say|read say|read? :? <rest> $")
        .into_iter()
        .find(|found| words.is_quoted(&found[0].span) || words.number(&found[0]).is_none())?;
    let replacement = is_literal(words, &found[0].span).then(|| words.text(&found[0].span))?;
    words.accept(&found, Role::Action);
    let lines = words.has("line|lines").then(|| take_lines(words, &scope)).flatten()?;
    Some(Action::EditLines { scope, lines, replacement: Some(replacement) })
}

/// "Sort a.txt in place", "remove the duplicates from a.txt", "keep only the last 3 lines of a.log".
pub fn rewrite(words: &mut Words<'_>) -> Option<Action> {
    let in_place = words.strike("IN_PLACE", Role::Action);
    let dedupes = words.strike("DEDUPE", Role::Action) | words.strike("DELETE|removing DUPLICATES LINE?", Role::Action);
    let keeps = words.take("^ keep only|just?", Role::Action).is_some()
        || words.has("to EDGE") && words.take("^ trim|truncate|cut|shorten", Role::Action).is_some();
    // A plain "sort a.txt" is about the file, unless a later clause takes the lines.
    let is_last = words.context.request.clauses.last().is_some_and(|last| last.span.end == words.span.end);
    let only_sorts = is_last
        && words.has("^ sort|alphabetize|alphabetise")
        && words
            .all("<place>")
            .iter()
            .filter_map(|found| words.place(&found[0]))
            .any(|file| among(&extension_of(&file.path), "txt list gitignore"));
    if !(in_place && words.has("SORT|DIRECTION") || dedupes || keeps || only_sorts) {
        return None;
    }
    // After "sort a.txt", "it" may be the sorted lines, which the file itself does not hold.
    let follows_view = matches!(
        words.context.topics.last(),
        Some(super::Topic::Output { holds: Holds::Lines | Holds::Hits | Holds::Records(_) | Holds::Paths, .. })
    );
    if follows_view && !words.span.clone().any(|at| words.token(at).kind == crate::request::Kind::Path) {
        return None;
    }
    let file = words.take_places("<place>", &is_file).pop().or_else(|| words.context.nearest_place(is_file))?;
    words.strike("down? to", Role::Filler);
    let mut kept = Selection::new(Source::Text(vec![file.clone()]), Holds::Text);
    if keeps {
        kept.window = operators::take_window(words, "line|lines");
        let sought = kept
            .window
            .is_none()
            .then(|| {
                search::take_cued(words, &Scope::of(file.clone()))
                    .or_else(|| search::take_bare(words, &Scope::of(file.clone()), "find"))
            })
            .flatten();
        kept.filters.extend(sought.map(|sought| sought.filter("")));
    }
    words.strike("keep|keeping|same order", Role::Filler);
    (!keeps).then(|| selection::take_line_order(words, &mut kept));
    words.strike("LINE|it", Role::Operator);
    kept.is_distinct |= dedupes;
    if (records::is_table(&file.path) || documents::is_document(&file.path)) && (kept.order.is_some() || keeps) {
        return words.object("that would treat the lines of a data file as plain text, header and all");
    }
    (!kept.is_plain()).then_some(Action::Rewrite { file, kept })
}
