//! Clauses that ask to be shown something.

use super::intent::{Action, Holds, Selection, Source};
use super::words::Words;
use super::{Topic, clock, commands, database, notes, repository, selection};
use crate::audit::Role;

/// Anything that can be shown, or put into a file.
pub fn thing(words: &mut Words<'_>, verb: &str) -> Option<Selection> {
    let can = words.context.abilities;
    // A database that the words name comes before a file of the same name.
    let names_database = words.has("DATABASE|TABLE");
    words.first_of(&[
        &|words| (can.database && names_database).then(|| database::query(words)).flatten(),
        &|words| {
            (can.repository && words.has("GIT|COMMIT|BRANCH|STAGED|UNSTAGED|UNCOMMITTED|diff"))
                .then(|| repository::query(words))
                .flatten()
        },
        &|words| can.files.then(|| selection::take(words, verb)).flatten(),
        &|words| can.files.then(|| commands::quoted(words)).flatten(),
        &|words| can.repository.then(|| repository::query(words)).flatten(),
        &|words| can.database.then(|| database::query(words)).flatten(),
        &|words| can.clock.then(|| clock::query(words)).flatten(),
        &|words| can.notes.then(|| notes::query(words)).flatten(),
    ])
}

/// "It", "them" or "the result" as a thing to store: the nearest output, or the text of a file named since.
pub fn pointed_at(words: &mut Words<'_>) -> Option<Selection> {
    let is_single = words.has("^ IT $");
    words.take_any(
        &[
            "^ IT|THEM $",
            "^ resulting|matching|full|whole|same? OUTPUT|FILE|LINE|HIT|time|status|history|changes name|names? $",
        ],
        Role::Reference,
    )?;
    words.context.topics.iter().rev().find_map(|topic| match topic {
        Topic::Output { clause, holds } => Some(Selection::new(Source::Earlier(*clause, holds.clone()), holds.clone())),
        Topic::Places(places) if is_single && places.iter().all(|place| !place.is_folder) => {
            Some(Selection::new(Source::Text(places.clone()), Holds::Text))
        }
        _ => None,
    })
}

pub fn show(words: &mut Words<'_>) -> Option<Action> {
    // What a program does or a text means is beyond any tool here.
    if words.has("does|do|did <place> do|mean|work")
        || words.has("^ is|are <place> $") && !words.has("there|exist|exists|here")
    {
        return None;
    }
    let shown = |words: &mut Words<'_>, verb: &str| thing(words, verb).map(Action::Show);
    let after_verb = |words: &mut Words<'_>| {
        let verb = words.take("^ (SHOW)", Role::Action)?[0].meaning;
        let is_list = words.strike("^ list|listing of", Role::Action);
        words.strike("^ text|contents|content of !FILE|FOLDER|every|each|all", Role::Action);
        shown(words, if is_list { "list" } else { verb })
    };
    words.first_of(&[&after_verb, &|words| shown(words, "any")])
}
