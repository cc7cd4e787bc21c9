//! Removing, changing and sorting the lines of a file.

use std::sync::Arc;

use planwright_core::compare::Op;

use super::edits::{is_file, take_scope, unlabelled};
use super::intent::{Action, Filter, Holds, Lines, Place, Scope, Search, Selection, Source, Term, Test, Window};
use super::search::{self, Manner, occurs};
use super::storing::{file_has, is_literal};
use super::words::Words;
use super::{data_files, documents, operators, records};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::names::{extension_of, title_of};
use crate::project::table::Table;

fn numbered(window: Window) -> Option<Lines> {
    Some(match window {
        Window::First(count) => Lines::Numbered(1, count as i64),
        Window::Last(count) => Lines::Numbered(-(count as i64), -1),
        Window::Range(first, last) => Lines::Numbered(first as i64, last as i64),
        Window::From(first) => Lines::Numbered(first as i64, -1),
        Window::AllButLast(count) => Lines::Numbered(1, -(count as i64) - 1),
        Window::Best | Window::AllButBest => return None,
    })
}

fn ends_in_comment(line: &str) -> bool {
    [" # ", " // ", "/*"].iter().any(|mark| line.trim_start().contains(mark))
        && !line.trim_start().starts_with(['#', '/'])
}

/// "Line 3", "the last two lines", "the DEBUG line", "lines containing x", "the blank lines".
fn take_lines(words: &mut Words<'_>, scope: &Scope) -> Option<Lines> {
    let manner = Manner::take(words);
    let is_plural = |words: &Words<'_>, at: usize| words.word(at).ends_with('s') || words.has("all|every|any|each");
    let noun = words
        .all("LINE|call|calls|comment|comments|import|imports|prints|todos|fixmes")
        .pop()
        .map(|found| found.span.end - 1);
    let all = noun.is_none_or(|at| is_plural(words, at));
    let by_number = |words: &mut Words<'_>| {
        let window = operators::take_window(words, "line|lines|row|rows")
            .or_else(|| words.has("EDGE line|row|entry").then(|| operators::take_edge(words)).flatten())?;
        // A CSV file's first row is not its first line.
        let counts_rows = scope.file().is_some_and(|file| data_files::is_table(&file.path))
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
    let is_of_comments =
        noun.is_some_and(|at| words.word(at).starts_with("comment") || lexicon::has("MARKER", words.word(at)));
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
        Lines::Matching { search, .. }
            if is_of_comments
                && search::texts(words, scope).any(|text| text.lines().any(ends_in_comment))
                && search.terms.iter().any(|term| term.text.starts_with("comments")) =>
        {
            return words.object("some of those comments share their line with code");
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
        project.data(file.original()).filter(|_| data_files::is_table(&file.path))?.as_array()?,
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
    (!keeps).then(|| super::lines::take_line_order(words, &mut kept));
    words.strike("LINE|it", Role::Operator);
    kept.is_distinct |= dedupes;
    if (data_files::is_table(&file.path) || data_files::is_document(&file.path)) && (kept.order.is_some() || keeps) {
        return words.object("that would treat the lines of a data file as plain text, header and all");
    }
    (!kept.is_plain()).then_some(Action::Rewrite { file, kept })
}
