//! Notes about people and things, as a knowledge graph keeps them.

use super::Topic;
use super::intent::{Action, Holds, NoteChange, Selection, Source};
use super::storing::is_literal;
use super::words::Words;
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::request::Span;

fn take_graph(words: &mut Words<'_>) -> bool {
    let is_named = words.strike("in|to|from|into|of? whole|entire? MEMORY", Role::Place);
    words.is_anchored |= is_named;
    is_named
}

/// The name that starts here: a quotation, some capitalised words, or one word.
fn name_at(words: &Words<'_>, at: usize) -> Option<Span> {
    let start = at + usize::from(words.word(at) == "the");
    let first = words.is_free(start).then(|| words.token(start))?;
    let goes_on = |next: &usize| words.is_free(*next) && words.token(*next).is_name && !first.is_quoted;
    let is_name = !first.is_function_word()
        && first.kind != crate::request::Kind::Punctuation
        && !lexicon::has("VAGUE", &first.lower)
        && !lexicon::has("RECORD", &first.lower)
        && !lexicon::has("FACT", &first.lower);
    is_name.then(|| start..start + 1 + (start + 1..words.span.end).take_while(goes_on).count())
}

/// Takes the name after the first match of a pattern.
fn take_name(words: &mut Words<'_>, pattern: &str) -> Option<String> {
    let found = words.find(pattern)?;
    let start = (found.span.end..words.span.end).find(|at| words.is_free(*at))?;
    let earlier = words
        .context
        .topics
        .iter()
        .rev()
        .find_map(|topic| if let Topic::Entity(name) = topic { Some(name.clone()) } else { None });
    let (span, name) = match earlier.filter(|_| among(words.word(start), "it he she they him her them")) {
        Some(name) => (start..start + 1, name),
        None => name_at(words, start).map(|span| (span.clone(), words.text(&span)))?,
    };
    words.accept(&found, Role::Action);
    words.claim(&span, Role::Value);
    Some(name)
}

pub fn query(words: &mut Words<'_>) -> Option<Selection> {
    let is_named =
        take_graph(words) | words.strike("everything|all|what you|we? remember|know|remembered $", Role::Place);
    let asks = words.strike("RECALL", Role::Action);
    let asks_who = words.strike("^ who is?", Role::Action) | words.strike("^ who's", Role::Action);
    words.is_anchored |= asks;
    words.strike(
        "ENTITY|FACT|everything|anything|about|mentioning|mention|mentions|matching|remember|remembered|know",
        Role::Filler,
    );
    let is_named = is_named | words.strike("^ remind me !to|at|in|about|tomorrow|on|later", Role::Action)
        && !words.has("SCHEDULE");
    // A question about something is answered by all that is noted of it.
    let is_question = words.strike("^ WHERE|when|when's|how|who|who's", Role::Action) || asks_who;
    let mut rest = words.unused();
    let subject = rest
        .iter()
        .copied()
        .find(|at| words.token(*at).is_name)
        .or(rest.first().copied())
        .and_then(|at| name_at(words, at));
    if let Some(subject) = subject.filter(|_| is_named && is_question && !words.has("COUNT|NOT|EXTREME")) {
        rest.iter().filter(|at| !subject.contains(at)).for_each(|at| words.claim(&(*at..at + 1), Role::Filler));
        rest = subject.collect();
    }
    let span = rest.first().zip(rest.last()).map(|(first, last)| *first..last + 1);
    // Only a name, or what a search is told to look for, is looked for as it stands.
    let is_name =
        span.as_ref().is_some_and(|span| span.clone().all(|at| words.token(at).is_name || words.token(at).is_quoted));
    let is_sought = span
        .as_ref()
        .is_none_or(|span| span.len() == rest.len() && (span.len() == 1 || is_name) && !words.has("COUNT|NOT|EXTREME"));
    if !(is_sought && (is_named || asks && span.is_some()) || is_name && (asks_who || words.span.start < rest[0])) {
        return None;
    }
    span.iter().for_each(|span| words.claim(span, Role::Value));
    Some(Selection::new(Source::Notes(span.map(|span| words.text(&span))), Holds::Value))
}

fn take_rest(words: &mut Words<'_>) -> Option<String> {
    words.strike("^ ' s", Role::Filler);
    let start =
        words.span.clone().find(|at| words.is_free(*at) && !among(words.word(*at), ", : that who which the"))?;
    let found = words.all("<rest> $").into_iter().find(|found| found.span.start == start)?;
    let is_said = !found[0].span.clone().any(|at| lexicon::has("VAGUE", words.word(at)));
    words.accept(&found, Role::Value);
    is_said.then(|| words.text(&found[0].span))
}

/// "Remember that Ana prefers tea".
fn remember(words: &mut Words<'_>) -> Option<NoteChange> {
    words.strike("for later|future reference?", Role::Filler);
    let is_plain = words.has("^ remember|memorize|memorise|note") || words.is_anchored || words.has("FACT");
    let attached = |words: &mut Words<'_>| {
        words.take("^ add|attach|REMEMBER new? FACT?", Role::Action)?;
        let name = take_name(words, "to|on|for|about").filter(|_| is_plain || words.has("<quote>"))?;
        words.strike("^ saying", Role::Filler);
        Some(NoteChange::Add { name, kind: None, facts: vec![take_rest(words)?] })
    };
    let stated = |words: &mut Words<'_>| {
        let is_own = words.has("^ REMEMBER that|:? i|my|we|our|i'm");
        let name = if is_own {
            words.take("^ REMEMBER that|:?", Role::Action).map(|_| "user".to_owned())
        } else {
            take_name(words, "^ REMEMBER that|:?")
        };
        Some(NoteChange::Add { name: name.filter(|_| is_plain)?, kind: None, facts: vec![take_rest(words)?] })
    };
    let is_attached = words.has("^ add|attach") || words.has("^ REMEMBER new? FACT? to|on|for|about");
    if is_attached { attached(words) } else { stated(words) }
}

/// "Add Redwood as a client", "create a person called Ana who likes tea".
fn introduce(words: &mut Words<'_>) -> Option<NoteChange> {
    let is_named = words.is_anchored | words.has("ENTITY");
    let verb = words.take("^ INSERT|REMEMBER|make", Role::Action)?;
    let kind = words.take_any(
        &["as new? <word>", "of|with? type :? <word>", "^ new? <word> ENTITY? NAMED|for", "^ new? <word> ENTITY"],
        Role::Value,
    );
    let kind = kind.map(|found| words.text(&found[0].span)).filter(|kind| !lexicon::has("ENTITY", kind));
    words.strike("^ new? ENTITY NAMED|for?", Role::Filler);
    let is_labelled = kind.is_none() && words.has("^ a|an|new");
    let label = is_labelled
        .then(|| {
            words.take_with("^ new? <word> :|,?", Role::Value, |words, found| {
                (!words.token(found[0].span.start).is_name && words.token(found[0].span.start).is_word())
                    .then(|| words.text(&found[0].span))
            })
        })
        .flatten();
    let span = name_at(
        words,
        (verb.span.end..words.span.end).find(|at| words.is_free(*at) && !among(words.word(*at), "a an : ,"))?,
    )?;
    words.claim(&span, Role::Value);
    words.strike("^ with|and? FACT|noting saying|that|:?", Role::Filler);
    let facts = if words.is_spent() { Vec::new() } else { vec![take_rest(words)?] };
    let kind = kind.or(label);
    let is_name = words.token(span.start).is_name || words.token(span.start).is_quoted;
    (is_named && (is_name || kind.is_some()) || kind.is_some() && is_name).then(|| NoteChange::Add {
        name: words.text(&span),
        kind,
        facts,
    })
}

fn link(words: &mut Words<'_>) -> Option<NoteChange> {
    let removes = words.take("^ DELETE|FORGET", Role::Action).is_some();
    let is_stated = words.has("as LINK_NOUN $$");
    let relation =
        words.take_with("as|with|via? LINK_NOUN type|is|:|of|NAMED? <rest> $", Role::Value, |words, found| {
            Some(words.text(&found[0].span)).filter(|_| {
                !is_stated
                    && found.span.start > words.span.start + 2
                    && !words.token(found[0].span.start).is_name
                    && !among(words.word(found[0].span.start), "between from")
            })
        });
    let relation = relation.or_else(|| {
        (!is_stated)
            .then(|| words.take_any(&["<quote> LINK_NOUN", "as|with <rest> $"], Role::Value))
            .flatten()
            .map(|found| words.text(&found[0].span))
    });
    let removes = removes || words.has("^ unlink|disconnect");
    words.strike("them|these up? :", Role::Filler);
    let ends_in_name = words.strike("as LINK_NOUN $$", Role::Action)
        || words.token(words.span.end - 1).is_name && words.span.clone().any(|at| words.word(at) == "graph");
    let from = take_name(words, "^ LINK|unlink|disconnect")
        .or_else(|| take_name(words, "^ INSERT|make|REMEMBER? LINK_NOUN from|between|that|:?"))
        .or_else(|| ends_in_name.then(|| take_name(words, "^ REMEMBER that")).flatten())?;
    words.is_anchored = true;
    // "Ana works at Acme" has its relation between the two.
    let is_second = |at: &usize| words.token(*at).is_name || words.token(*at).is_quoted;
    let second = words.span.clone().filter(|at| words.is_free(*at)).find(is_second).or_else(|| words.unused().pop())?;
    let between = words
        .span
        .clone()
        .find(|at| words.is_free(*at) && *at > words.span.start && !words.is_free(at - 1))
        .filter(|at| *at < second)
        .map(|at| at..second);
    let said =
        between.clone().filter(|span| !among(&words.text(span), "to and with from")).map(|span| words.text(&span));
    between.iter().for_each(|span| words.claim(span, Role::Value));
    let span = name_at(words, second)?;
    words.claim(&span, Role::Value);
    let to = words.text(&span);
    Some(if removes {
        NoteChange::Unlink { from, to }
    } else {
        NoteChange::Link { from, relation: relation.or(said), to }
    })
}

fn forget(words: &mut Words<'_>) -> Option<NoteChange> {
    let is_plain = words.has("^ FORGET") || words.is_anchored || words.has("ENTITY|FACT");
    words.is_anchored = is_plain;
    let of_fact = |words: &mut Words<'_>| {
        words.take("^ FORGET|DELETE", Role::Action)?;
        let name = take_name(words, "from|on|off|for").filter(|_| is_plain)?;
        words.strike("ENTITY $", Role::Filler);
        words.strike("FACT about|saying|that?", Role::Filler);
        Some(NoteChange::Forget { name, fact: Some(take_rest(words)?) })
    };
    let of_name = |words: &mut Words<'_>| {
        let is_stated = words.has("^ FORGET|DELETE FACT? that");
        let name = take_name(words, "^ FORGET|DELETE FACT|ENTITY? that|NAMED?").filter(|_| is_plain)?;
        words.strike("ENTITY $", Role::Filler);
        let fact = if words.is_spent() { None } else { Some(take_rest(words).filter(|_| is_stated)?) };
        let is_vague = words.span.clone().any(|at| !is_literal(words, &(at..at + 1)) && words.word(at) == "what");
        (!is_vague).then_some(NoteChange::Forget { name, fact })
    };
    words.first_of(&[&of_name, &of_fact])
}

pub fn change(words: &mut Words<'_>) -> Option<Action> {
    take_graph(words);
    let states = words.has("^ REMEMBER that");
    let change =
        words.first_of(&[&link, &forget, &|words| (!states).then(|| introduce(words)).flatten(), &remember])?;
    words.is_anchored |= words.span.clone().any(|at| among(words.word(at), "remember memorize memorise"));
    Some(Action::Notes(change))
}
