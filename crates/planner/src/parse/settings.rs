//! Giving one thing in a file a new value: a key, a field of one record, or a number in a sentence.

use planwright_core::output::text_of;

use super::intent::{Action, Content, Filter, Place, Position, Test};
use super::storing::is_literal;
use super::words::Words;
use super::{data_files, documents, records};
use crate::audit::Role;
use crate::english::{among, terms};
use crate::project::names::title_of;
use crate::project::settings::{self, Assignment};
use crate::project::table::{Cells, Table, only};

/// What a clause says of the value: the new one, and perhaps the old.
#[derive(Clone)]
struct Change {
    new: Option<String>,
    old: Option<String>,
}

/// An assignment for a stretch of a line that is no key's value.
fn stretch(number: usize, line: &str, value: std::ops::Range<usize>, name: &str) -> Assignment {
    Assignment {
        path: vec![name.to_owned()],
        number,
        line: line.to_owned(),
        start: value.start,
        value,
        is_shared: false,
    }
}

fn key(words: &mut Words<'_>, file: &Place, change: &Change) -> Option<Action> {
    let assignment = documents::take_assignment(words, file)?;
    words.strike("SETTING|mode", Role::Filler);
    if change.old.as_ref().is_some_and(|old| assignment.written().trim_matches(['"', '\'']) != old) {
        return words.object(format!("`{}` is not set to that now", assignment.path.join(".")));
    }
    // "Change RATE to BASE_RATE", where RATE is a number, gives it another name.
    let is_name = |new: &String| new.contains('_') && new.starts_with(char::is_alphabetic);
    let renames = words.word(words.span.start) == "change"
        && change.new.as_ref().is_some_and(is_name)
        && assignment.written().parse::<f64>().is_ok();
    (!renames).then(|| Action::Set { file: file.clone(), assignment, value: change.new.clone() })
}

/// Where each cell is written, with its quotation marks if it has any. `None` if the line is not that row.
fn cell_spans(line: &str, cells: &[String], separator: char) -> Option<Vec<std::ops::Range<usize>>> {
    let mut start = 0;
    let span = |cell: &String| {
        let rest = line.get(start..)?;
        let (padding, quoted) =
            (rest.len() - rest.trim_start_matches(' ').len(), format!("\"{}\"", cell.replace('"', "\"\"")));
        let written = [&quoted, cell].into_iter().find(|written| rest[padding..].starts_with(*written))?;
        let span = start + padding..start + padding + written.len();
        let after = line[span.end..].trim_start_matches(' ');
        start = line.len() - after.len() + 1;
        (after.is_empty() || after.starts_with(separator)).then_some(span)
    };
    let spans: Vec<_> = cells.iter().map(span).collect::<Option<_>>()?;
    (start > line.len()).then_some(spans)
}

/// Where a record's field is written, if the record has a line of its own or a line for each field.
fn field_of(text: &str, is_csv: bool, table: &Table, record: &serde_json::Value, column: &str) -> Option<Assignment> {
    if is_csv {
        let cells: Vec<String> = table.columns.iter().map(|own| text_of(&record[&own.name]).into_owned()).collect();
        let spans =
            |line: &str| [',', ';', '\t', '|'].into_iter().find_map(|separator| cell_spans(line, &cells, separator));
        let (at, line, spans) = only(text.lines().enumerate().filter_map(|(at, line)| Some((at, line, spans(line)?))))?;
        let nth = table.columns.iter().position(|own| own.name == column)?;
        return Some(stretch(at + 1, line, spans[nth].clone(), column));
    }
    let all = settings::assignments(text);
    let is_own = |one: &Assignment| {
        one.path.last().is_some_and(|key| {
            record.get(key).is_some_and(|value| text_of(value) == one.written().trim_matches(['"', '\'']))
        })
    };
    let fields = record.as_object()?.values().filter(|value| !value.is_object() && !value.is_array()).count();
    let own = only(all.windows(fields.max(1)).filter(|run| run.iter().all(is_own)))?;
    own.iter()
        .find(|one| one.path.last().is_some_and(|key| key == column))
        .map(|one| Assignment { is_shared: false, ..one.clone() })
}

/// "Set the price of Kettle to 40 in products.csv", "mark Heron as paid".
fn field(words: &mut Words<'_>, file: &Place, change: &Change) -> Option<Action> {
    let (project, new) = (words.context.project, change.new.clone()?);
    let data = project.data(file.original())?;
    let rows = data_files::only_list(&data).map_or(&*data, |(_, rows)| rows);
    let table = std::sync::Arc::new(Table::of(title_of(&file.path), rows.as_array()?)?);
    words.table = Some(table.clone());
    let named = words.take_with("<column>", Role::Operator, |words, found| {
        let labels_value =
            words.all("<cell>").iter().any(|cell| cell.span.start == found.span.end) && words.all("<column>").len() > 1;
        table.column(&words.text(&found[0].span)).filter(|_| !labels_value)
    });
    let flag = table.column(&new).filter(|column| column.cells == Cells::Truths && named.is_none());
    let switched =
        || only(table.columns.iter().filter(|column| column.cells == Cells::Truths && among(&new, "true false")));
    let column = named.or(flag).or_else(switched).or_else(|| only(table.holding(&new)).map(|(column, _)| column))?;
    let filters = records::take_filters(words).filter(|filters| !filters.is_empty())?;
    let passes = |row: &serde_json::Value, filter: &Filter| {
        let cell = text_of(&row[&filter.field]);
        !filter.is_negated
            && filter.any_of.iter().any(|test| match test {
                Test::Text(planwright_core::compare::Op::Equal, text) => cell == *text,
                Test::Number(planwright_core::compare::Op::Equal, number) => cell.parse() == Ok(*number),
                _ => false,
            })
    };
    let Some(record) = only(rows.as_array()?.iter().filter(|row| filters.iter().all(|filter| passes(row, filter))))
    else {
        return words
            .object("the words do not pick out exactly one record, and a file's records are changed one at a time");
    };
    let is_csv = data_files::is_table(&file.path);
    let assignment = field_of(&project.text(file.original())?, is_csv, &table, record, &column.name)?;
    let value = if flag.is_some() { "true".to_owned() } else { new };
    (!is_csv || !value.contains([',', ';', '"', '|', '\t', '#', ':']) && !value.starts_with(['=', '+', '@']))
        .then(|| Action::Set { file: file.clone(), assignment, value: Some(value) })
}

/// "Change the hotel cap to 160 in travel.md": the one line with those words, and its one number or the old value.
fn in_sentence(words: &mut Words<'_>, file: &Place, change: &Change) -> Option<Action> {
    let (text, new) = (words.context.project.text(file.original())?, change.new.clone()?);
    let label = words.unused();
    let stems: Vec<String> = label.iter().flat_map(|at| terms(&words.token(*at).text)).collect();
    let is_figure = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let pattern = change
        .old
        .as_deref()
        .map_or(r"\b\d[\d.,:-]*\d\b|\b\d\b".to_owned(), |old| format!(r"\b{}\b", regex::escape(old)));
    let pattern =
        regex::Regex::new(&pattern).ok().filter(|_| change.old.is_some() || is_figure(&new) && !stems.is_empty())?;
    let lines = text.lines().enumerate().filter(|(_, line)| stems.iter().all(|stem| terms(line).contains(stem)));
    let (at, line, found) =
        only(lines.flat_map(|(at, line)| pattern.find_iter(line).map(move |found| (at, line, found))))?;
    words.claim_words(&label, Role::Value);
    Some(Action::Set {
        file: file.clone(),
        assignment: stretch(at + 1, line, found.range(), &stems.join(" ")),
        value: Some(new),
    })
}

/// "Bump VERSION to 1.2", where the file is nothing but the value.
fn whole_file(words: &mut Words<'_>, file: &Place, change: &Change) -> Option<Action> {
    let text = words.context.project.text(file.original())?;
    let is_one_value = text.split_whitespace().count() == 1
        && !text.contains(['=', ':', '{'])
        && change.old.as_ref().is_none_or(|old| text.trim() == old);
    words.strike("SETTING|version", Role::Filler);
    let content = Content::Given(change.new.clone().filter(|_| is_one_value)?);
    Some(Action::Store { content, files: vec![file.clone()], position: Position::Whole })
}

/// "Set the port to 8080 in config.json", "turn debug off", "TTL should be 900".
pub fn set(words: &mut Words<'_>) -> Option<Action> {
    let named = words.take_places("in|of|inside|on <place>", &|place| !place.is_folder && place.exists);
    let switch =
        words.take("^ (SWITCH) !to", Role::Value).filter(|found| !among(words.word(found.span.start), "on off"));
    let marks = words.take("^ mark|flag", Role::Action).is_some();
    let has_verb = switch.is_some() || marks || words.take("^ SET", Role::Action).is_some();
    let switch = switch.or_else(|| has_verb.then(|| words.take("to? (SWITCH) $", Role::Value)).flatten());
    let cues = if marks {
        "as"
    } else if has_verb {
        "up|down? to|=|SHOULD_BE"
    } else {
        "SHOULD_BE"
    };
    let end = if words.has(", EXCEPT|NOT") {
        "<text> ,"
    } else if words.has("to <word> where|whose") {
        "<text> where|whose"
    } else {
        "<rest> $"
    };
    let given = words
        .all(&format!("{cues} {end}"))
        .into_iter()
        .rev()
        .max_by_key(|found| found[0].span.start)
        .filter(|_| switch.is_none());
    let given = given.or_else(|| marks.then(|| words.all("<word> $").pop()).flatten());
    let is_unclear = |span: &crate::request::Span| {
        !is_literal(words, span)
            || span.len() > 1 && span.clone().any(|at| words.token(at).is_function_word() || words.word(at) == ",")
    };
    if (!has_verb && given.is_none()) || given.as_ref().is_some_and(|found| is_unclear(&found[0].span)) {
        return None;
    }
    if given.is_none()
        && switch.is_none()
        && words.span.clone().any(|at| among(words.word(at), "drop put make up edit"))
    {
        return None;
    }
    given.iter().for_each(|found| words.accept(found, Role::Action));
    let new = given.map(|found| words.text(&found[0].span)).or(switch.map(|found| found[0].meaning.to_owned()));
    let change = Change { new, old: words.take("from <word> $", Role::Value).map(|found| words.text(&found[0].span)) };
    let in_file = |words: &mut Words<'_>, file: &Place| {
        words.first_of(&[
            &|words| field(words, file, &change),
            &|words| key(words, file, &change),
            &|words| whole_file(words, file, &change),
            &|words| in_sentence(words, file, &change),
        ])
    };
    match &named[..] {
        [file] => in_file(words, file),
        [] => words.first_of(&[
            &|words| data_files::first_file(words, data_files::named_files(words, &|_| true), &in_file),
            &|words| documents::only_file(words, &|words, file| key(words, file, &change)),
        ]),
        _ => None,
    }
}

/// "Add NOK 11.9 to rates.json", where the file is an object with a line for each key.
pub fn add_key(words: &mut Words<'_>) -> Option<Action> {
    let file = words.take_places("to|in <place> $", &|place| place.path.ends_with(".json")).pop()?;
    words.take("^ add|insert new? SETTING?", Role::Action)?;
    let found = words.take("^ <word> SETTING? :|=|as|at|with|set? value|to? <value> $", Role::Value)?;
    let (key, text) = (words.text(&found[0].span), words.context.project.text(file.original())?);
    let first = settings::assignments(&text)
        .into_iter()
        .next()
        .filter(|first| first.number == 2 && text.lines().next().is_some_and(|line| line.trim() == "{"))?;
    if words.context.project.data(file.original())?.get(&key).is_some() {
        return words.object(format!("`{key}` is there already; say \"set\" to change it"));
    }
    let given = words.text(&found[1].span);
    let value = serde_json::from_str(&given)
        .ok()
        .filter(|_| !words.is_quoted(&found[1].span))
        .unwrap_or(serde_json::Value::from(given));
    let line = format!("{}{}: {value},", &first.line[..first.start], serde_json::Value::from(key));
    Some(Action::Store { content: Content::Given(line), files: vec![file], position: Position::Line(2) })
}

/// "Tick off the milk in todo.md".
pub fn tick(words: &mut Words<'_>) -> Option<Action> {
    let file = words.take_places("in|on|from <place> $", &|place| !place.is_folder).pop()?;
    let is_marked = words.take("^ mark", Role::Action).is_some()
        && words.strike("as? done|complete|completed|finished $", Role::Action);
    let is_ticked = words.take("^ tick|check|cross", Role::Action).is_some()
        && (words.strike("off", Role::Action) || words.span.clone().any(|at| words.word(at) == "tick"));
    words.strike("LINE|task|todo|box $", Role::Filler);
    let label = words.take("^ <rest> $", Role::Value).filter(|_| is_marked || is_ticked)?;
    let (text, stems) = (words.context.project.text(file.original())?, terms(&words.text(&label[0].span)));
    let open = text
        .lines()
        .enumerate()
        .filter(|(_, line)| !stems.is_empty() && stems.iter().all(|stem| terms(line).contains(stem)));
    let (at, line, box_at) = only(open.filter_map(|(at, line)| Some((at, line, line.find("[ ]")?))))?;
    Some(Action::Set {
        file,
        assignment: stretch(at + 1, line, box_at..box_at + 3, "the box"),
        value: Some("[x]".to_owned()),
    })
}
