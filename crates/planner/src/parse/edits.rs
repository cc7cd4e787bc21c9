//! Replacing one text with another, and where an edit is made.

use super::intent::{Action, Place, Scope};
use super::scope;
use super::search::{Manner, is_evident, longer_word, occurs};
use super::storing::is_literal;
use super::words::{Found, Words};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::request::Span;

pub fn is_file(place: &Place) -> bool {
    !place.is_folder
}

/// Where an edit is made: the places at the start or the end of the clause, or the file that was last spoken of.
pub fn take_scope(words: &mut Words<'_>) -> (Scope, bool) {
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
pub fn unlabelled(words: &Words<'_>, mut span: Span) -> (Span, bool) {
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
    // "Kiwi on line 2" and "kiwi once" say where and how often, which a replacement cannot heed.
    let is_qualified = |span: &Span| {
        span.clone().skip(1).any(|at| words.token(at).is_function_word() || lexicon::has("QUALIFIER", words.word(at)))
    };
    let names_character = |span: &Span| span.clone().any(|at| lexicon::has("CHARACTER", words.word(at)));
    let new_text = if words.word(new.start) == "nothing" && new.len() == 1 { String::new() } else { new_text };
    if !is_given
        || !is_literal(words, &new)
        || names_file
        || (has_parts(&old) && !is_there)
        || has_parts(&new)
        || is_qualified(&new)
        || names_character(&old)
        || names_character(&new)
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
    let whole_word = manner.whole_word
        || is_number
        || (is_word
            && (verb == Some("name")
                || is_labelled
                    && words.word(old.start - 1) != "of"
                    && !among(words.word(old.start - 1), "text string")));
    if !whole_word
        && !is_labelled
        && !words.is_quoted(&old)
        && let Some(longer) = longer_word(words, &scope, &old_text)
    {
        return words.object(format!(
            "\"{old_text}\" is also a part of \"{longer}\"; say \"the word {old_text}\", or put it in quotation marks for both"
        ));
    }
    Some(Action::Replace {
        old: old_text,
        new: new_text,
        scope,
        whole_word,
        ignores_case: manner.ignores_case == Some(true),
    })
}
