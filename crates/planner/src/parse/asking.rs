//! Clauses that ask to be shown something.

use super::intent::{Action, Holds, Selection, Source};
use super::words::Words;
use super::{Topic, clock, commands, database, notes, repository, selection};
use crate::audit::Role;
use crate::english::among;
use crate::english::verbs::{ALSO_NOUNS, act_of};
use crate::english::words::QUESTION;
use crate::request::Kind;

/// Anything that can be shown, or put into a file.
pub fn thing(words: &mut Words<'_>, verb: &str) -> Option<Selection> {
    let can = words.context.abilities;
    // A database that the words name comes before a file of the same name.
    let names_database = words.has("DATABASE|TABLE");
    words.first_of(&[
        &|words| (can.notes && words.has("RECALL|MEMORY") && !words.has("FILE")).then(|| notes::query(words)).flatten(),
        &|words| (can.database && names_database).then(|| database::query(words)).flatten(),
        &|words| {
            (can.repository && words.has("git|repo|commit|commits|committed|BRANCH|STAGED|UNSTAGED|UNCOMMITTED|diff"))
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

/// Whether the clause tells us to do something that is no kind of showing, though its words could name things too.
fn opens_with_other_verb(words: &Words<'_>) -> bool {
    let first = words.span.start;
    let has_object = ["ARTICLE", "IT", "THEM"].iter().any(|class| words.phrase_at(class, first + 1).is_some())
        || among(words.word(first + 1), "me out up off");
    let is_verb = act_of(words.word(first)).is_some_and(|act| {
        !act.only_reads()
            && (has_object
                || !ALSO_NOUNS.has(words.word(first))
                || among(words.word(first), "close mark update change set clear drop"))
    }) || (has_object
        && words.token(first).is_word()
        && !words.token(first).is_function_word()
        && words.phrase_at("FILLER", first).is_none());
    is_verb
        && !among(words.word(first), "diff compare")
        && !among(words.word(first + 1), "is are was starts")
        && !["COUNT", "SUMMARY", "SORT", "COLUMNS", "CLOCK", "EDGE", "RECALL", "WHERE", "CLOCK_FILLER", "EVERYTHING"]
            .iter()
            .any(|class| words.phrase_at(class, first).is_some())
}

/// Whether the words say that something is so: "the socks are back".
fn is_statement(words: &Words<'_>) -> bool {
    let Some(verb) = words.span.clone().find(|at| among(words.word(*at), "is are was were got")) else { return false };
    let is_asking = |at: usize| {
        QUESTION.has(words.word(at)) || among(words.word(at), "that whats whos wheres whichever whatever if")
    };
    let has_question = words.span.clone().any(is_asking) || words.context.request.word(words.span.end) == "?";
    verb > words.span.start
        && !words.has("is|are enough|plenty|fine")
        && !has_question
        && words.span.clone().all(|at| words.token(at).kind != Kind::Time)
}

/// "Convert a.csv to JSON". The file that it is then saved as decides how it is written.
fn as_data(words: &mut Words<'_>) -> Option<Action> {
    words.take("^ convert|turn|export|SHOW", Role::Action)?;
    words.take("to|into|as FORMAT $", Role::Operator)?;
    let file = words.take_places("^ <place>", &|place| place.exists && !place.is_folder).pop()?;
    let holds =
        if words.context.project.data(file.original())?.is_array() { Holds::Records(None) } else { Holds::Value };
    Some(Action::Show(Selection::new(Source::Data(file, Vec::new()), holds)))
}

pub fn show(words: &mut Words<'_>) -> Option<Action> {
    // What a program does or a text means is beyond any tool here.
    if words.has("does|do|did <place> do|mean|work")
        || words.has("^ is|are <place> $") && !words.has("there|exist|exists|here")
    {
        return None;
    }
    // What should be so is a wish for a change.
    if words.has("should|must|needs|ought|instead") {
        return None;
    }
    // "Total fare" is no request for the text of fare.py.
    let sums = words.has("^ SUMMARY");
    let is_answer = |found: &Selection| !(sums && found.is_plain() && matches!(found.source, Source::Text(_)));
    let shown = |words: &mut Words<'_>, verb: &str| thing(words, verb).filter(is_answer).map(Action::Show);
    // A run shows what its last steps give.
    if words.attempt(|words| words.take("^ IT|THEM say|says|print|prints|give|gives $", Role::Reference)).is_some() {
        words.is_anchored = true;
        return super::conditions::last_output(words).map(Action::Show);
    }
    let after_verb = |words: &mut Words<'_>| {
        let verb = words.take("^ (SHOW)", Role::Action)?[0].meaning;
        let is_list = words.strike("^ list|listing of", Role::Action);
        words.strike("^ text|contents|content of !FILE|FOLDER|every|each|all", Role::Action);
        // A run shows what its last steps give.
        if words.is_spent()
            && words.has("me|us")
            && !words.has("IT|THEM")
            && let Some(last) = super::conditions::last_output(words)
        {
            words.is_anchored = true;
            return Some(Action::Show(last));
        }
        shown(words, if is_list { "list" } else { verb })
    };
    let without_verb = |words: &mut Words<'_>| {
        (!opens_with_other_verb(words) && !is_statement(words) && words.word(words.span.start) != "keep")
            .then(|| shown(words, "any"))
            .flatten()
    };
    // In "open issues", the first word is a value.
    let of_records = |words: &mut Words<'_>| {
        words
            .has("^ open <word>")
            .then(|| shown(words, "any"))
            .flatten()
            .filter(|action| matches!(action, Action::Show(found) if !found.filters.is_empty()))
    };
    words.first_of(&[&of_records, &after_verb, &without_verb, &as_data])
}
