//! A part of a settings file: "the version in Cargo.toml", "the database port".

use std::sync::Arc;

use serde_json::Value;

use super::data_files::{first_file, is_document, named_files};
use super::intent::{Holds, Place, Selection, Source, Summary, Window};
use super::records;
use super::words::{Found, Words};
use crate::audit::Role;
use crate::english::{match_in, split_words, stems};
use crate::lexicon;
use crate::project::names::{extension_of, name_of};
use crate::project::settings::{self, Assignment};
use crate::project::table::Table;

const MOST_FILES: usize = 40;

/// Whether the file is mostly keys and values, unlike a text that happens to have a colon.
pub fn holds_settings(path: &str) -> bool {
    !matches!(extension_of(path).as_str(), "md" | "rst" | "log" | "csv" | "tsv" | "html")
}

/// Takes the words that name one of the keys, and gives its position. Two that fit equally are an objection.
pub fn take_key(words: &mut Words<'_>, keys: &[&[String]]) -> Option<usize> {
    // "Not the smtp one" and "leave the theme" rule keys out.
    let is_key = |words: &Words<'_>, found: &Found| {
        let said = stems(&words.text(&found[0].span));
        keys.iter().any(|key| key.iter().any(|part| stems(part) == said)).then_some(said)
    };
    let spared = words.take_with("EXCEPT|NOT touch? <word> one? UNTOUCHED? $", Role::Operator, is_key);
    let free: Vec<usize> =
        words.span.clone().filter(|at| words.is_free(*at) && !words.token(*at).is_function_word()).collect();
    let says = |at: usize, own: &[String]| {
        let aliases = lexicon::meaning("COLUMN_ALIAS", &words.token(at).lower).map(stems).unwrap_or_default();
        let said = stems(&words.token(at).text);
        let is_joined = own.windows(2).any(|pair| [pair.concat()] == said[..]);
        !said.is_empty()
            && (is_joined
                || aliases.iter().any(|alias| own.contains(alias))
                || said.iter().all(|stem| match_in(stem, own) >= 0.5))
    };
    let score = |key: &[String]| {
        let parts: Vec<Vec<String>> = key.iter().map(|part| stems(part)).collect();
        let (all, last) = (parts.concat(), parts.last()?);
        let used: Vec<usize> = free.iter().copied().filter(|at| says(*at, &all)).collect();
        let said: Vec<String> = used.iter().flat_map(|at| stems(&words.token(*at).text)).collect();
        let is_said =
            |part: &[String]| used.iter().any(|at| says(*at, part)) || part.iter().any(|stem| said.contains(stem));
        let is_whole = last.iter().all(|stem| said.contains(stem));
        let unsaid = parts.iter().filter(|part| !is_said(part)).count();
        (is_said(last) && spared.as_ref().is_none_or(|spared| !parts.contains(spared)))
            .then_some(((used.len(), is_whole, std::cmp::Reverse(unsaid), std::cmp::Reverse(key.len())), used))
    };
    let scored: Vec<_> = keys.iter().enumerate().filter_map(|(nth, key)| Some((nth, score(key)?))).collect();
    let best = scored.iter().map(|(_, (score, _))| *score).max()?;
    let tied: Vec<_> = scored.into_iter().filter(|(_, (score, _))| *score == best).collect();
    tied[0].1.1.iter().for_each(|at| words.claim(&(*at..at + 1), Role::Value));
    if tied.len() > 1 {
        let names: Vec<String> = tied.iter().take(6).map(|(nth, _)| keys[*nth].join(".")).collect();
        return words.object(format!(
            "it could mean {}; say which",
            planwright_core::text::quoted_list(names.iter().map(String::as_str))
        ));
    }
    Some(tied[0].0)
}

/// The line that sets the key which the words name.
pub fn take_assignment(words: &mut Words<'_>, file: &Place) -> Option<Assignment> {
    let mut all =
        settings::assignments(&words.context.project.text(file.original()).filter(|_| holds_settings(&file.path))?);
    let nth = take_key(words, &all.iter().map(|one| &one.path[..]).collect::<Vec<_>>())?;
    Some(all.swap_remove(nth))
}

/// The one settings file of the project for which `read` uses every word.
pub fn only_file<T>(words: &mut Words<'_>, read: &dyn Fn(&mut Words<'_>, &Place) -> Option<T>) -> Option<T> {
    let is_config = |path: &str| {
        let is_named_so = split_words(name_of(path))
            .iter()
            .any(|word| ["config", "settings", "ini", "cfg", "conf"].contains(&word.as_str()));
        (is_document(path) || is_named_so) && !path.contains("lock")
    };
    let entries = words
        .context
        .project
        .entries()
        .iter()
        .filter(|entry| !entry.is_folder && !entry.is_ignored && is_config(&entry.path));
    let mut able = Vec::new();
    for entry in entries.take(MOST_FILES) {
        let mut rest = words.clone();
        rest.strike("this? PROJECT|config|configuration|settings|app $", Role::Place);
        let found = read(&mut rest, &words.context.place(&entry.path, None));
        able.extend((rest.is_spent() && (found.is_some() || rest.objection.is_some())).then_some((
            entry.path.as_str(),
            found,
            rest,
        )));
    }
    if able.len() > 1 {
        let files = planwright_core::text::quoted_list(able.iter().map(|(path, ..)| *path).take(6));
        *words = able.swap_remove(0).2;
        return words.object(format!("it could be in {files}; say which"));
    }
    let (_, found, rest) = able.pop()?;
    *words = rest;
    found
}

fn part_of(words: &mut Words<'_>, file: &Place) -> Option<Selection> {
    // In "the highest retry count", the count is a field.
    let counts = !words.has("EXTREME|SUMMARY <word> count") && words.strike("COUNT", Role::Operator);
    let Some(document) = words.context.project.data(file.original()).filter(|_| is_document(&file.path)) else {
        (!is_document(&file.path) || !words.has("SUMMARY")).then_some(())?;
        // "How many workers" may be a setting's value, and "how many TODOs" is not what follows "TODO:".
        let is_count = |found: &Assignment| found.written().trim_matches(['"', '\'']).parse::<f64>().is_ok();
        let line = take_assignment(words, file).filter(|found| !counts || words.is_spent() && is_count(found))?.number;
        words.strike("SETTING|CONFIGURED", Role::Filler);
        return Some(Selection {
            window: Some(Window::Range(line, line)),
            ..Selection::new(Source::Text(vec![file.clone()]), Holds::Text)
        });
    };
    let wants_keys = words.strike("COLUMNS|sections", Role::Operator);
    let keys = settings::keys(&document);
    let chosen = take_key(words, &keys.iter().map(|(path, _)| &path[..]).collect::<Vec<_>>());
    let (path, value) = match chosen {
        Some(nth) => keys[nth].clone(),
        None if wants_keys || (counts && words.strike("RECORD", Role::Operator)) => (Vec::new(), &*document),
        None => return None,
    };
    let source = Source::Data(file.clone(), path.clone());
    if let Some(table) =
        value.as_array().and_then(|rows| Table::of(&path.join(" "), rows)).map(Arc::new).filter(|_| !wants_keys)
    {
        words.table = Some(table.clone());
        let selection = records::narrowed(words, Selection::new(source, Holds::Records(Some(table))))?;
        return Some(Selection {
            summary: selection.summary.clone().or(counts.then_some(Summary::Count)),
            ..selection
        });
    }
    // "The version of express" is what `dependencies.express` holds.
    words.strike("' s", Role::Filler);
    words.strike("SETTING|CONFIGURED|version|versions|name|names", Role::Filler);
    words.strike("npm", Role::Filler);
    (!counts || !value.is_string()).then_some(())?;
    let is_list = matches!(value, Value::Array(_) | Value::Object(_));
    let summary =
        if counts && is_list { Some(Summary::Count) } else { (wants_keys && is_list).then_some(Summary::Keys) };
    Some(Selection { summary, ..Selection::new(source, Holds::Value) })
}

pub fn take(words: &mut Words<'_>) -> Option<Selection> {
    // These ask about the file's text, whatever keys it has.
    if words.has("line|lines|OCCURRENCE|ANY_CASE|mention|mentions|contain|contains|containing") {
        return None;
    }
    first_file(words, named_files(words, &holds_settings), &part_or_version)
}

/// In "the version of prettier", the key may be `prettier`, though there is a `version` too.
fn part_or_version(words: &mut Words<'_>, file: &Place) -> Option<Selection> {
    let of_other =
        |words: &mut Words<'_>| words.strike("version|versions", Role::Filler).then(|| part_of(words, file)).flatten();
    words.first_of(&[&|words| part_of(words, file), &of_other])
}

/// As [`take`], where no file is named.
pub fn take_from_any(words: &mut Words<'_>) -> Option<Selection> {
    let is_question = words
        .span
        .clone()
        .any(|at| matches!(words.word(at), "what" | "what's" | "whats" | "which" | "the" | "version"))
        || words.context.request.word(words.span.end) == "?";
    (is_question && !words.has("WHERE")).then(|| only_file(words, &part_or_version)).flatten()
}
