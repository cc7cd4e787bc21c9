//! Tells the parser where a spoken clause begins. Speech has few marks, and its titles and messages read like commands.

use super::fitted::{Fitted, term};
use super::wording::dictates;
use crate::embedding::Embedding;
use crate::english::verbs::{ALSO_NOUNS, act_of};
use crate::english::{among, words};
use crate::lexicon;
use crate::request::{Joint, Kind, Token, numbers};

/// How many words on either side of a joint are looked at.
const REACH: usize = 12;

pub(super) enum Ruling {
    Settled(bool),
    /// The fitted weights of these features decide.
    Open(Vec<String>),
}

fn word(tokens: &[Token], at: usize) -> &str {
    tokens.get(at).filter(|token| !token.is_quoted).map_or("", |token| &token.lower)
}

fn class_of(tokens: &[Token], at: usize) -> &'static str {
    let Some(token) = tokens.get(at) else { return "end" };
    let (own, next) = (word(tokens, at), word(tokens, at + 1));
    match act_of(own) {
        _ if numbers::of(token).is_some() => "number",
        _ if !token.is_word() => "value",
        _ if token.is_name => "name",
        _ if words::QUESTION.has(own) => "question",
        _ if words::AUXILIARIES.has(own) => "auxiliary",
        _ if lexicon::has("SPEAKER", own) || own == "you" => "subject",
        _ if words::DETERMINERS.has(own) => "determiner",
        _ if words::PREPOSITIONS.has(own) => "preposition",
        _ if words::PRONOUNS.has(own) => "pronoun",
        _ if token.is_function_word() => "function",
        Some(_) if ALSO_NOUNS.has(own) => "verb or noun",
        Some(_) => "verb",
        None if words::DETERMINERS.has(next) || words::PRONOUNS.has(next) => "takes object",
        None => "other",
    }
}

fn kind_of(between: &[Token]) -> &'static str {
    let has = |holds: &dyn Fn(&str) -> bool| between.iter().any(|token| holds(&token.lower));
    let joins = has(&|word| among(word, "and & ,"));
    match between {
        [] => "none",
        _ if between.iter().any(Token::ends_sentence) => "stop",
        _ if has(&|word| word == "then") || joins && has(&|word| words::SEQUENCE.has(word) || word == "after") => {
            "then"
        }
        _ if joins && has(&|word| !among(word, "and & ,")) => "and also",
        _ if has(&|word| among(word, "and &")) => "and",
        _ if joins => "comma",
        _ => "filler",
    }
}

/// Whether a command begins here, which ends the condition before it.
fn ends_condition(fitted: &Fitted, tokens: &[Token], joint: &Joint) -> bool {
    let (at, body) = (joint.between.start, joint.between.end);
    let is_bound = among(class_of(tokens, at - 1), "subject auxiliary determiner") || word(tokens, at - 1) == "to";
    let has_object =
        among(class_of(tokens, body + 1), "determiner pronoun") || among(word(tokens, body + 1), "on off up down");
    let commands = matches!(class_of(tokens, body), "verb" | "verb or noun" | "takes object")
        && (act_of(word(tokens, body)).is_some() || fitted.is_opening(&tokens[body]));
    // "If the list has milk on it, ..." goes on to its comma.
    let has_later_comma =
        tokens[body..].iter().take_while(|token| !token.ends_sentence()).any(|token| token.text == ",");
    among(kind_of(&tokens[joint.between.clone()]), "comma then stop")
        || (at > joint.opening + 2
            && commands
            && !is_bound
            && has_object
            && !(has_later_comma && at == body && !joint.is_grammatical))
        || (joint.is_grammatical && !ALSO_NOUNS.has(word(tokens, body)))
}

pub(super) fn ruling(fitted: &Fitted, tokens: &[Token], joint: &Joint) -> Ruling {
    let (at, body) = (joint.between.start, joint.between.end);
    let (kind, left) = (kind_of(&tokens[at..body]), &tokens[joint.opening..at]);
    let is_dictated = dictates(left);
    if joint.is_in_condition {
        return Ruling::Settled(ends_condition(fitted, tokens, joint));
    }
    // "Before you turn off the lights" needs a command to follow it, as a condition does.
    let is_subordinate = among(word(tokens, joint.opening), "before after") && word(tokens, joint.opening + 1) == "you";
    if is_subordinate && at > joint.opening + 4 && ends_condition(fitted, tokens, joint) {
        return Ruling::Settled(true);
    }
    if joint.opens_dependent && joint.is_grammatical && (!is_dictated || kind == "stop") {
        return Ruling::Settled(true);
    }
    // "By tomorrow" and "on the fourteenth" say when the work after them is to be done.
    if class_of(tokens, joint.opening) == "preposition" && left.len() <= 4 && among(kind, "none comma") {
        return Ruling::Settled(false);
    }
    let (before, after) = (class_of(tokens, at - 1), class_of(tokens, body));
    let may_open = matches!(after, "question" | "auxiliary" | "subject" | "verb" | "verb or noun" | "takes object")
        || (after == "other" && fitted.is_opening(&tokens[body]));
    if kind == "none" && (!may_open || left.len() < 2 || body + 1 == tokens.len()) {
        return Ruling::Settled(false);
    }
    let is_joint = |token: &Token| among(&token.lower, "and , then") || token.ends_sentence();
    let length = 1 + tokens[body + 1..].iter().take(REACH).take_while(|token| !is_joint(token)).count();
    let (left, right) = (&left[..left.len().min(2 * REACH)], &tokens[body..body + length]);
    let [first, second] = [left, right].map(|side| fitted.guess(side, &Embedding::default()));
    let sureness =
        |guess: Option<super::fitted::Guess<'_>>| guess.map_or(0, |guess| (guess.probability.powi(2) * 4.0) as u8);
    let relation = match first.zip(second) {
        Some((first, second)) if first.label.name == second.label.name => "same",
        Some((first, second)) if first.label.group == second.label.group => "akin",
        _ => "other",
    };
    let term_at = |at: usize| tokens.get(at).map(term).unwrap_or_default();
    let size = |side: &[Token]| side.len().min(5);
    let is_opening = fitted.is_opening(&tokens[body]);
    let own = [
        String::new(),
        format!("by {}", tokens[at..body].iter().take(3).map(term).collect::<Vec<_>>().join(" ")),
        format!("before {}", term_at(at - 1)),
        format!("after {}", term_at(body)),
        format!("after {} {}", term_at(body), term_at(body + 1)),
        format!("classes {before}, {after}"),
        format!("next classes {after}, {}", class_of(tokens, body + 1)),
        format!("opens {is_opening}, {after}"),
        format!("grammatical {}", joint.is_grammatical),
        format!("dictated {is_dictated}, {after}"),
        format!("opening {}", term_at(joint.opening)),
        format!("left size {}", size(left)),
        format!("right size {}", size(right)),
        format!("left sure {}", sureness(first)),
        format!("right {relation}, {}", sureness(second)),
        format!("right {relation}, {}, {after}", sureness(second)),
        format!("left label {}", first.map_or("", |guess| &guess.label.name)),
        format!("right label {}, {}", second.map_or("", |guess| &guess.label.name), sureness(second)),
    ];
    let near = |side: &'static str, tokens: &[Token]| {
        let plain = tokens.iter().filter(|token| token.kind != Kind::Punctuation);
        plain.map(|token| format!("{side} has {}", term(token))).collect::<Vec<_>>()
    };
    let around =
        near("left", &left[left.len().saturating_sub(3)..]).into_iter().chain(near("right", &right[1..size(right)]));
    let shared =
        [format!("after {}", term_at(body)), format!("before {}", term_at(at - 1)), format!("after class {after}")];
    Ruling::Open(own.into_iter().chain(around).map(|feature| format!("{kind}: {feature}")).chain(shared).collect())
}

pub(super) fn begins_clause(fitted: &Fitted, tokens: &[Token], joint: &Joint) -> bool {
    match ruling(fitted, tokens, joint) {
        Ruling::Settled(begins) => begins,
        Ruling::Open(features) => features.iter().filter_map(|feature| fitted.cuts.get(feature)).sum::<f32>() > 0.0,
    }
}
