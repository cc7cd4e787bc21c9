//! The words after "if", "when" or "unless".

use planwright_core::compare::Op;

use super::intent::{
    Action, Check, Condition, Content, Destination, Entries, Filter, Findings, Holds, Place, RepositoryQuery, Scope,
    Search, Selection, Source, Summary, Sureness, Term, Test,
};
use super::words::Words;
use super::{Topic, commands, operators, search, selection};
use crate::audit::Role;
use crate::english::{among, stem};
use crate::project::names::{joined, name_of};

pub fn last_output(words: &Words<'_>) -> Option<Selection> {
    words.context.topics.iter().rev().find_map(|topic| match topic {
        Topic::Output { clause, holds } => Some(Selection::new(Source::Earlier(*clause, holds.clone()), holds.clone())),
        _ => None,
    })
}

/// Takes one denial, and says whether there was one.
fn take_denial(words: &mut Words<'_>) -> bool {
    let denial = words.all("NOT").into_iter().find(|found| words.phrase_at("COMPARE", found.span.start).is_none());
    denial.inspect(|found| words.accept(found, Role::Condition)).is_some()
}

fn holding(check: Check, must_hold: bool) -> Option<Condition> {
    Some(Condition { check, must_hold })
}

/// "If that passes", "if the tests pass".
fn success(words: &mut Words<'_>) -> Option<Condition> {
    let has_run = words.context.topics.contains(&Topic::Ran);
    words
        .take("PASS $", Role::Condition)
        .or_else(|| words.take("^ clean|ok|fine|good $", Role::Condition).filter(|_| has_run))?;
    words.strike("IT|THEM|everything", Role::Reference);
    let command = if words.is_spent() { None } else { Some(commands::take_task(words, true)?) };
    (command.is_some() || !words.context.topics.is_empty())
        .then(|| holding(Check::Succeeds(command.filter(|_| !has_run)), true))
        .flatten()
}

/// What an action makes, and what it works on.
fn places_of(action: &Action) -> (Option<Place>, Option<Place>) {
    let named = |selection: &Selection| match &selection.source {
        Source::Named(places) | Source::Text(places) if places.len() == 1 => Some(places[0].clone()),
        _ => None,
    };
    match action {
        Action::Store { files, .. } | Action::MakeFolders(files) => (files.first().cloned(), files.first().cloned()),
        Action::Transfer { files, to: Some(Destination::Path(path)), .. } => {
            (Some(Place { path: path.clone(), ..Place::default() }), named(files))
        }
        Action::Transfer { files, to: Some(Destination::Folder(folder)), .. } => {
            let there = |file: Place| Place { path: joined(folder, name_of(&file.path)), ..Place::default() };
            (named(files).map(there), named(files))
        }
        Action::Transfer { files, .. } | Action::Delete(files) | Action::Show(files) => (None, named(files)),
        _ => (None, None),
    }
}

/// "If a.txt exists", "if there isn't one yet", "if it's not already in there".
fn existence(words: &mut Words<'_>, action: Option<&Action>) -> Option<Condition> {
    let is_denied = take_denial(words) != words.strike("ABSENT", Role::Condition);
    let is_pronoun = words.has("^ IT|it's|its|one") || words.has("one");
    let is_asked = words.strike("EXIST", Role::Condition)
        || words.span.clone().any(|at| among(words.word(at), "missing absent there's have"));
    let (made, used) = action.map(places_of).unwrap_or_default();
    if let Some(Action::Store { content: Content::Given(text), files, .. }) = action.filter(|_| is_pronoun)
        && let [file] = &files[..]
        && file.exists
        && !text.is_empty()
        && words.span.clone().all(|at| !words.word(at).starts_with("exist"))
    {
        words.strike("IT", Role::Reference);
        let line = Term { text: text.clone(), pattern: Some(format!(r"^\s*{}\s*$", regex::escape(text))) };
        let lines =
            Selection::new(Source::Matches(Scope::of(file.clone()), Search::of(line), Findings::Lines), Holds::Hits);
        return is_asked.then(|| holding(Check::Any(lines), !is_denied)).flatten();
    }
    let own = if is_denied { made.or(used) } else { used }.filter(|_| is_pronoun);
    own.is_some().then(|| words.strike("IT", Role::Reference));
    let place = own.or_else(|| words.take_places("^ <place>", &|place| place.sureness > Sureness::Partial).pop())?;
    is_asked.then(|| holding(Check::Exists(place), !is_denied)).flatten()
}

/// "If a.txt is empty". A folder is empty if it holds nothing at all.
fn emptiness(words: &mut Words<'_>) -> Option<Condition> {
    let is_denied = take_denial(words);
    words.take("EMPTY $", Role::Condition)?;
    let means_output = words.has("^ IT|it's|its") && matches!(words.context.topics.last(), Some(Topic::Output { .. }));
    let place =
        words.take_places("^ <place>", &|place| place.sureness > Sureness::Partial).pop().filter(|_| !means_output)?;
    let of = if place.is_folder {
        Selection::new(
            Source::Listing(Scope { depth: Some(1), ignored: true, ..Scope::of(place) }, Entries::Both),
            Holds::Paths,
        )
    } else {
        Selection {
            filters: vec![Filter::new("bytes", Test::Number(Op::Greater, 0.0))],
            ..Selection::new(Source::Named(vec![place]), Holds::Paths)
        }
    };
    holding(Check::Any(of), is_denied)
}

/// "If there are uncommitted changes", "if the tree is clean".
fn changes(words: &mut Words<'_>) -> Option<Condition> {
    let is_denied = take_denial(words) != words.strike("clean", Role::Condition);
    let is_named = words.strike("changes|changed|dirty|UNCOMMITTED|modified", Role::Condition)
        || words.span.clone().any(|at| words.word(at) == "clean");
    words.strike("GIT|anything|something|FILE", Role::Filler);
    let status = Selection::new(Source::Repository(RepositoryQuery::Status), Holds::Text);
    (is_named && words.context.abilities.repository).then(|| holding(Check::Any(status), !is_denied)).flatten()
}

/// "If it is above 30 and below 40", "if there are more than 5 TODOs in src".
fn comparison(words: &mut Words<'_>) -> Option<Condition> {
    let (mut filters, mut hint) = (Vec::new(), "");
    while let Some(bound) = operators::bound(words) {
        hint = bound.hint;
        bound.add_to(words, "", &mut filters);
    }
    let equal = words.take_with("is|=|equals|are (NOT)? <n> $", Role::Condition, |words, found| {
        Some((words.number(&found[1])?, found[0].is_there()))
    });
    filters.extend(
        equal.map(|(value, is_negated)| Filter::new("", Test::Number(Op::Equal, value)).negated_if(is_negated)),
    );
    if filters.is_empty() || operators::contradict(&filters) {
        return (!filters.is_empty()).then(|| words.object("no number can meet both of its limits")).flatten();
    }
    let counted = |of: Selection| match of.yields() {
        Holds::Value | Holds::Unknown | Holds::Text => of,
        Holds::Lines if matches!(of.holds, Holds::Records(_)) => Selection { is_single: true, ..of },
        _ => Selection { summary: Some(Summary::Count), ..of },
    };
    let earlier = |words: &mut Words<'_>| {
        let of = last_output(words)?;
        let counts = words.strike("LINE|FILE|HIT|THEM", Role::Reference) || words.has("there");
        words.strike("IT|OUTPUT|FIND|UNIT", Role::Reference);
        let field: Vec<usize> = if of.holds == Holds::Unknown { words.unused() } else { Vec::new() };
        words.claim_words(&field, Role::Condition);
        let of = if counts && of.holds == Holds::Text {
            Selection { summary: Some(Summary::Count), ..of }
        } else {
            counted(of)
        };
        hint.is_empty().then(|| (of, field.iter().map(|at| stem(words.word(*at))).collect()))
    };
    let measured = |words: &mut Words<'_>| {
        let noun = words.take("(MEASURE) long? $", Role::Condition).map(|found| found[0].meaning);
        let field = noun.or(hint.split(' ').next()).filter(|field| among(field, "bytes lines words"))?;
        let file = words.take_places("^ <place>", &|_| true).pop()?;
        Some((
            Selection {
                summary: Some(Summary::Sum(field.to_owned())),
                ..Selection::new(Source::Named(vec![file]), Holds::Paths)
            },
            Vec::new(),
        ))
    };
    let (of, field) =
        words.first_of(&[&measured, &earlier, &|words| Some((counted(selection::take(words, "any")?), Vec::new()))])?;
    holding(Check::Number { of, field, filters }, true)
}

/// "If it contains x".
fn containing(words: &mut Words<'_>) -> Option<Condition> {
    let of = last_output(words)?;
    let found = words.take("^ IT|THEM|OUTPUT|FILE (NOT)? (CONTAIN) (no)?", Role::Condition)?;
    let rest = words.find("<rest> $")?[0].span.clone();
    let is_whole = !rest.clone().any(|at| among(words.word(at), "or and") || words.token(at).is_quoted)
        && !crate::lexicon::has("TEXT_LABEL", words.word(rest.start + 1))
        && words.word(rest.start) != "the";
    let search = if is_whole && rest.len() > 1 {
        words.claim(&rest, Role::Value);
        Search::of(Term::text(words.text(&rest)))
    } else {
        search::take_terms(words, &Scope::default(), rest.start, found[1].meaning, true)?
    };
    holding(Check::Contains(of, search), found[0].is_there() == found[2].is_there())
}

/// "If there are any", "if it is empty", "if src has no TODOs".
fn presence(words: &mut Words<'_>) -> Option<Condition> {
    let is_denied = take_denial(words);
    let earlier = |words: &mut Words<'_>| {
        let is_empty = words.strike("EMPTY", Role::Condition);
        let is_asked = words.has("any|some|there|so") | words.strike("FIND", Role::Condition) || is_empty || is_denied;
        words.strike("IT|THEM|OUTPUT", Role::Reference);
        holding(Check::Any(last_output(words).filter(|_| is_asked)?), is_denied == is_empty)
    };
    let own = |words: &mut Words<'_>| {
        words.strike("^ find|see", Role::Condition);
        words.strike("FIND $", Role::Condition);
        let of = selection::take(words, "find")
            .filter(|of| matches!(of.yields(), Holds::Paths | Holds::Hits | Holds::Lines | Holds::Records(_)))?;
        holding(Check::Any(of), !is_denied)
    };
    words.first_of(&[&earlier, &own])
}

/// "If it is available", of an outside tool's output.
fn flag(words: &mut Words<'_>) -> Option<Condition> {
    let (is_denied, of) = (take_denial(words), last_output(words).filter(|of| of.holds == Holds::Unknown)?);
    let said: Vec<usize> = words.span.clone().filter(|at| words.is_free(*at) && words.token(*at).is_word()).collect();
    said.iter().for_each(|at| words.claim(&(*at..at + 1), Role::Condition));
    holding(Check::Flag(of, said.iter().map(|at| words.token(*at).stem.clone()).collect()), !is_denied)
}

/// `action` is what the condition guards, where that has been read already.
pub fn take(words: &mut Words<'_>, action: Option<&Action>) -> Option<Condition> {
    let has_files = words.context.abilities.files;
    words.first_of(&[
        &success,
        &|words| has_files.then(|| existence(words, action)).flatten(),
        &|words| has_files.then(|| emptiness(words)).flatten(),
        &changes,
        &comparison,
        &containing,
        &presence,
        &flag,
    ])
}
