//! To-do lists, shopping lists and lists of any other name.

use super::super::Words;
use super::chore::{Chore, Entries};
use crate::audit::Role;
use crate::english::verbs::act_of;
use crate::english::{among, words};
use crate::request::{Kind, Span};

const USUAL_LIST: &str = "to-do";
const LONGEST_NAME: usize = 3;

/// Takes the words that name a list, with the preposition before them. The name is empty for "my list".
pub fn take_list(words: &mut Words<'_>) -> Option<String> {
    let last = |class: &str| {
        words.all(class).into_iter().rfind(|found| found.span.start > 0 || found.span.end == words.span.end)
    };
    let (noun, mut name) = match last("(LIST_NOUN)") {
        Some(found) => (found.span.clone(), ""),
        None => last("(LIST_NAME)")
            .filter(|found| {
                found[0].meaning == USUAL_LIST
                    || among(words.word(found.span.start - found.span.start.min(1)), "my the")
            })
            .map(|found| (found.span.clone(), found[0].meaning))?,
    };
    let (mut start, mut end) = (noun.start, noun.end);
    let known = (start.saturating_sub(LONGEST_NAME)..start)
        .find_map(|at| words.phrase_at("LIST_NAME", at).filter(|(end, _)| *end == start).map(|(_, name)| (at, name)));
    let is_plain =
        |at: usize| words.token(at).is_word() && !words.token(at).is_function_word() && words.word(at) != "new";
    let own = (start.saturating_sub(LONGEST_NAME).max(1)..start).rev().take_while(|at| is_plain(*at)).last();
    let mut other = String::new();
    match (known, own) {
        (Some((at, known)), _) => (start, name) = (at, known),
        (None, Some(at)) if name.is_empty() => (other, start) = (words.text(&(at..start)).to_lowercase(), at),
        _ => {}
    }
    if let Some((after, known)) = words.phrase_at("LIST_NAME", end + 1).filter(|_| words.word(end) == "of") {
        (end, name) = (after, known);
    }
    start -= usize::from(start > 0 && words.word(start - 1) == "new");
    start -= usize::from(start > 0 && words::DETERMINERS.has(words.word(start - 1)));
    for lead in ["of", "to on onto in into from off out as"] {
        start -= usize::from(start > 0 && among(words.word(start - 1), lead));
    }
    words.claim(&(start..end), Role::Place);
    Some(if name.is_empty() { other } else { name.to_owned() })
}

/// "Eggs, milk and tea" are three things, and "call Ann and Ben" is one.
pub fn take_items(words: &mut Words<'_>, list: &str) -> Vec<String> {
    let is_own = |at: &usize| words.is_free(*at) && words.token(*at).kind != Kind::Punctuation;
    let is_lead = |at: &usize| among(words.word(*at), "to that some more down for i we need");
    let Some(start) = words.span.clone().filter(is_own).find(|at| !is_lead(at)) else { return Vec::new() };
    let end = (start..words.span.end).take_while(|at| words.is_free(*at)).filter(is_own).last().unwrap_or(start) + 1;
    let is_one = among(list, USUAL_LIST) && end - start > 1 && !among(words.word(start + 1), ", and")
        || act_of(words.word(start)).is_some() && list.is_empty();
    let mut pieces: Vec<Span> = std::iter::once(start..start).collect();
    for at in start..end {
        match pieces.last_mut() {
            Some(piece) if is_one || !among(words.word(at), ", and &") => piece.end = at + 1,
            _ => pieces.push(at + 1..at + 1),
        }
    }
    let is_pointer = |piece: &Span| piece.len() == 1 && among(words.word(piece.start), "it that this them those these");
    let texts =
        pieces.iter().filter(|piece| !piece.is_empty() && !is_pointer(piece)).map(|piece| words.text(piece)).collect();
    words.claim(&(words.span.start..end), Role::Value);
    texts
}

pub fn take(words: &mut Words<'_>, asks: bool) -> Option<Chore> {
    let named = take_list(words);
    let list = named.clone().filter(|name| !name.is_empty());
    if asks && !words.has("^ check off") {
        return show(words, "item", list);
    }
    let entries = Entries { list: list.clone(), ..Entries::of("item") };
    if words.take("^ KEPT_DROP|LIST_DROP", Role::Action).is_some() {
        words.take_any(&["^ off|out", "DONE $$"], Role::Action);
        if words.has("EXCEPT") {
            return words.object("I cannot make an exception; name those that are to go");
        }
        let all = words.take("^ KEPT_ALL items|things|entries? $", Role::Operator).is_some()
            || named.is_some() && words.is_spent();
        let texts = if all { Vec::new() } else { take_items(words, list.as_deref().unwrap_or_default()) };
        return if all || !texts.is_empty() {
            Some(Chore::Remove(Entries { texts, all, ..entries }))
        } else {
            words.object("I did not hear which item")
        };
    }
    let has_run_out = words
        .take("RUN_OUT", Role::Action)
        .inspect(|found| words.claim(&(0..found.span.start), Role::Filler))
        .is_some();
    let is_wanted = named.is_some() && among(words.word(words.span.start), "i we") && words.has("need|want");
    if !has_run_out && !is_wanted && words.take("^ LIST_ADD|create|make|start", Role::Action).is_none() {
        return (named.is_some() && (words.has("^ KEPT_SHOW") || words.is_spent()))
            .then(|| show(words, "item", list))
            .flatten();
    }
    words.take_any(&["added|put|included $$", "^ with|containing"], Role::Action);
    let texts = take_items(words, list.as_deref().unwrap_or_default());
    let usual = if has_run_out { "shopping" } else { USUAL_LIST };
    Some(Chore::Add(Entries { texts, list: list.or(Some(usual.to_owned())), ..entries }, None))
}

/// A listing tells all that there is, so the words that would narrow it down are not needed.
pub fn show(words: &mut Words<'_>, kind: &'static str, list: Option<String>) -> Option<Chore> {
    words.claim(&words.span.clone(), Role::Action);
    Some(Chore::Show(Entries { list, ..Entries::of(kind) }))
}
