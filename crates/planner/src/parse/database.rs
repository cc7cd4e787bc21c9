//! Questions about the tables of a database, and changes to them.

use std::sync::Arc;

use planwright_core::compare::Op;
use serde_json::Value;

use super::intent::{Action, DatabaseChange, DatabaseQuery, Filter, Holds, Selection, Source, Summary, Test};
use super::records;
use super::words::{Found, Words};
use crate::audit::Role;
use crate::english::{among, stems};
use crate::lexicon;
use crate::project::table::{Cells, Column, Table};
use crate::request::tokenizer::tokenize;
use crate::request::{Kind, Span, numbers};

/// `read`, `write` or `create`, if the text is a statement of SQL.
pub fn kind_of_statement(text: &str) -> Option<&'static str> {
    let tokens = tokenize(text);
    let has = |word: &str| tokens.iter().any(|token| token.lower == word);
    let (_, kind) = lexicon::phrases_at("STATEMENT", &tokens).next()?;
    match tokens[0].lower.as_str() {
        "select" | "with" => has("from") || text.contains('('),
        "update" => has("set") && text.contains('='),
        "insert" | "replace" => text.contains('(') || has("select"),
        "create" => text.contains('('),
        _ => true,
    }
    .then_some(kind)
}

fn take_statement(words: &mut Words<'_>) -> Option<(String, &'static str)> {
    words.strike("against|on|in DATABASE $$", Role::Place);
    words.take("^ RUN|query", Role::Action);
    words.strike("^ following? QUERY :?", Role::Filler);
    let statement = words.take_with("^ <rest> $", Role::Value, |words, found| {
        let (text, span) = (words.text(&found[0].span), &found[0].span);
        // Unquoted, it must look more like SQL than like English.
        let is_code = words.is_quoted(span)
            || text.contains(['*', '(', '='])
            || words.token(span.start).text.starts_with("SELECT");
        // The clause's last marks were taken for its punctuation.
        let unclosed = text.matches('(').count().saturating_sub(text.matches(')').count());
        Some((format!("{text}{}", ")".repeat(unclosed)), kind_of_statement(&text).filter(|_| is_code)?))
    })?;
    words.is_anchored = true;
    Some(statement)
}

/// Tries `read` on the table that the words name, or else on each, and takes the one for which it uses every word.
fn with_table<T>(words: &mut Words<'_>, read: &dyn Fn(&mut Words<'_>, &str) -> Option<T>) -> Option<T> {
    words.is_anchored = words.strike("DATABASE", Role::Place) | words.has("TABLE");
    let mut able = Vec::new();
    for sample in words.context.project.tables() {
        let (mut rest, own) = (words.clone(), stems(&sample.name));
        let names_it = |words: &Words<'_>, found: &Found| (stems(&words.text(&found[0].span)) == own).then_some(());
        let is_named = ["TABLE <text>", "<text> TABLE", "in|from|into|to <text>"]
            .into_iter()
            .any(|pattern| rest.take_with(pattern, Role::Place, names_it).is_some())
            || words.span.clone().any(|at| stems(words.word(at)) == own);
        rest.table = Some(Arc::new(Table::with_columns(&sample.name, &sample.columns, &sample.rows)));
        let found = read(&mut rest, &sample.name);
        rest.is_anchored |= is_named;
        able.push((is_named, found.filter(|_| rest.is_spent() && rest.objection.is_none()), rest));
    }
    let is_any_named = able.iter().any(|(is_named, ..)| *is_named);
    able.retain(|(is_named, found, _)| if is_any_named { *is_named } else { found.is_some() });
    let complete = able.iter().filter(|(_, found, _)| found.is_some()).count();
    able.sort_by_key(|(_, found, _)| found.is_some());
    let (_, found, rest) = able.pop()?;
    *words = rest;
    if complete > 1 { words.object("several tables could be meant; say which") } else { found }
}

fn rows(words: &mut Words<'_>, name: &str) -> Option<Selection> {
    let source = Source::Database(DatabaseQuery::Rows(name.to_owned()));
    let selection = records::narrowed(words, Selection::new(source, Holds::Records(words.table.clone())))?;
    Some(match selection.summary {
        Some(Summary::Keys) => {
            Selection::new(Source::Database(DatabaseQuery::Columns(name.to_owned())), Holds::Records(None))
        }
        _ => selection,
    })
}

/// A table of a database that cannot be looked at: only all of it, its count or its columns can be had.
fn unseen(words: &mut Words<'_>) -> Option<Selection> {
    let name = words
        .take_any(&["TABLE NAMED? <word>", "<word> TABLE"], Role::Place)
        .map(|found| words.text(&found[0].span))?;
    words.table = Some(Arc::new(Table::with_columns(&name, &[], &[])));
    words.strike("DATABASE", Role::Place);
    words.is_anchored = true;
    rows(words, &name)
}

pub fn query(words: &mut Words<'_>) -> Option<Selection> {
    let of = |query: DatabaseQuery| Selection::new(Source::Database(query), Holds::Records(None));
    let tables = |words: &mut Words<'_>| {
        let counts = words.strike("COUNT", Role::Operator);
        words.is_anchored =
            words.strike("DATABASE", Role::Place) | words.strike("tables|table name|names?", Role::Action);
        words.is_anchored.then(|| Selection { summary: counts.then_some(Summary::Count), ..of(DatabaseQuery::Tables) })
    };
    let statement = |words: &mut Words<'_>| {
        take_statement(words).filter(|(_, kind)| *kind == "read").map(|(text, _)| of(DatabaseQuery::Statement(text)))
    };
    let is_blind = words.context.project.tables().is_empty();
    words.first_of(&[&statement, &tables, &|words| with_table(words, &rows), &|words| {
        is_blind.then(|| unseen(words)).flatten()
    }])
}

fn cell(words: &Words<'_>, column: &Column, span: &Span) -> Option<Value> {
    let number = numbers::of(words.token(span.start))
        .filter(|_| span.len() == 1)
        .map(|number| crate::fill::number_value(number.value));
    match column.cells {
        Cells::Numbers => number,
        _ if column.values.is_empty() && number.is_some() => number,
        _ => super::storing::is_literal(words, span).then(|| words.text(span).into()),
    }
}

/// "Email a@b.org, city Ghent, 10 points", and "in Ghent" where only one column has such values.
fn take_values(words: &mut Words<'_>, table: &Table) -> Vec<(String, Value)> {
    let mut values = Vec::new();
    let value_span = |words: &Words<'_>, start: usize| {
        let goes_on = |at: &usize| {
            words.is_free(*at)
                && words.token(*at).is_name
                && words.token(start).is_name
                && table.column(words.word(*at)).is_none()
        };
        start..start + 1 + (start + 1..words.span.end).take_while(goes_on).count()
    };
    for (pattern, label, value) in [("<column> is|=|:|of|to|as? <word>", 0, 1), ("<n> <column>", 1, 0)] {
        for found in words.all(pattern) {
            let (column, span) =
                (table.column(&words.text(&found[label].span)), value_span(words, found[value].span.start));
            let is_open = found.span.clone().all(|at| words.is_free(at)) && table.column(&words.text(&span)).is_none();
            if let Some((column, cell)) =
                column.filter(|_| is_open).and_then(|column| Some((column, cell(words, column, &span)?)))
            {
                words.claim(&span, Role::Value);
                words.accept(&found, Role::Operator);
                values.push((column.name.clone(), cell));
            }
        }
    }
    words.strike("NAMED", Role::Filler);
    for at in words.unused() {
        let span = value_span(words, at);
        let is_open = |column: &&Column| values.iter().all(|(name, _)| *name != column.name);
        let holder = crate::project::table::only(table.holding(&words.text(&span))).map(|(column, _)| column);
        let by_kind = match words.token(at) {
            token if token.kind == Kind::Email => table.column("email"),
            token if (token.is_name || token.is_quoted) && !among(words.word(at - 1), "in from at") => {
                table.column("name").or(table.column("title"))
            }
            _ => None,
        };
        // A value that only one of the open columns could hold is that column's.
        let is_number = numbers::of(words.token(at)).is_some();
        let could_hold = |column: &&Column| {
            is_open(column)
                && column.name != "id"
                && column.cells == if is_number { Cells::Numbers } else { Cells::Texts }
        };
        let sole = crate::project::table::only(table.columns.iter().filter(could_hold))
            .filter(|_| !words.token(at).is_function_word());
        let by_kind = by_kind.or(sole);
        if let Some(column) = holder.or(by_kind).filter(is_open).filter(|_| words.is_free(at)) {
            values.extend(cell(words, column, &span).map(|cell| (column.name.clone(), cell)));
            words.claim(&span, Role::Value);
        }
    }
    values
}

fn insert(words: &mut Words<'_>, name: &str) -> Option<DatabaseChange> {
    words.take("^ INSERT new?", Role::Action)?;
    let (table, own) = (words.table.clone()?, stems(name));
    words.take_with("^ <word>", Role::Place, |words, found| {
        (stems(&words.text(&found[0].span)) == own || lexicon::has("RECORD", words.word(found[0].span.start)))
            .then_some(())
    });
    let values = take_values(words, &table);
    words.strike("to|into|=|as", Role::Filler);
    (!values.is_empty()).then(|| DatabaseChange::Insert { table: name.to_owned(), values })
}

fn update(words: &mut Words<'_>, name: &str) -> Option<DatabaseChange> {
    words.take("^ SET|mark", Role::Action)?;
    let table = words.table.clone()?;
    let found = words
        .all("to|as|= <column>? <word>")
        .into_iter()
        .find(|found| words.word(found.span.start) != "=" || !words.has("to <word>"))?;
    let (span, before) = (found[1].span.clone(), found.span.start);
    let beside = table.column(&words.text(&found[0].span));
    let flag = table.column(&words.text(&span)).filter(|column| column.cells == Cells::Truths);
    words.accept(&found, Role::Value);
    let labels: Vec<Found> = words.all("<column>").into_iter().filter(|label| label.span.start < before).collect();
    let label = labels.iter().find(|label| label.span.end == before).or(labels.first());
    let holder = || crate::project::table::only(table.holding(&words.text(&span))).map(|(column, _)| column);
    let label = label.filter(|_| beside.or(flag).is_none());
    let column =
        beside.or(flag).or(label.and_then(|label| table.column(&words.text(&label[0].span)))).or_else(holder)?;
    let truth = || {
        column
            .values
            .iter()
            .find(|value| crate::project::table::is_true(value))
            .map(|value| value.parse::<i64>().map_or(value.as_str().into(), Value::from))
    };
    let values = vec![(column.name.clone(), if flag.is_some() { truth() } else { cell(words, column, &span) }?)];
    label.iter().for_each(|label| words.accept(label, Role::Operator));
    let mut filters = records::take_filters(words)?;
    // The new value, said a second time, is no test of the old one.
    filters.retain(|filter| *filter != Filter::new(&column.name, Test::Text(Op::Equal, words.text(&span))));
    (!filters.is_empty()).then_some(())?;
    Some(DatabaseChange::Update { table: name.to_owned(), values, filters })
}

fn delete(words: &mut Words<'_>, name: &str) -> Option<DatabaseChange> {
    words.take("^ DELETE", Role::Action)?;
    let filters = records::take_filters(words).filter(|filters| !filters.is_empty())?;
    Some(DatabaseChange::Delete { table: name.to_owned(), filters })
}

fn create(words: &mut Words<'_>) -> Option<DatabaseChange> {
    words.strike("in|to DATABASE", Role::Place);
    let name = words
        .take_any(&["^ CREATE new? TABLE NAMED? <word>", "^ CREATE new? <word> TABLE"], Role::Action)
        .map(|found| words.text(&found[0].span))?;
    words.strike("COLUMN", Role::Filler);
    let of_all = words.take("both|all as? (COLUMN_TYPE) $", Role::Value).map_or("", |found| found[0].meaning);
    let mut columns: Vec<(String, &'static str)> = Vec::new();
    while let Some(found) = words.take("^ <word> as? (COLUMN_TYPE)?", Role::Value) {
        let is_listed = columns.is_empty()
            || words.token(found.span.start - 1).kind == Kind::Punctuation
            || among(words.word(found.span.start - 1), "and a an");
        columns.push((
            is_listed.then(|| words.text(&found[0].span))?,
            if found[1].is_there() { found[1].meaning } else { of_all },
        ));
    }
    words.is_anchored = true;
    (!columns.is_empty()).then_some(DatabaseChange::Create { table: name, columns })
}

pub fn change(words: &mut Words<'_>) -> Option<Action> {
    let statement = |words: &mut Words<'_>| {
        let (text, kind) = take_statement(words)?;
        Some(match kind {
            "read" => {
                Action::Show(Selection::new(Source::Database(DatabaseQuery::Statement(text)), Holds::Records(None)))
            }
            _ => Action::Database(DatabaseChange::Statement(text)),
        })
    };
    let of_rows = |words: &mut Words<'_>, name: &str| {
        words.first_of(&[&|words| delete(words, name), &|words| update(words, name), &|words| insert(words, name)])
    };
    words.first_of(&[&statement, &|words| create(words).map(Action::Database), &|words| {
        with_table(words, &of_rows).map(Action::Database)
    }])
}
