//! Tells the parser where a clause begins. A catalog's tools have verbs that no grammar lists.

use crate::english::among;
use crate::english::verbs::act_of;
use crate::request::{Joint, Kind, Request, Stretch, Token};

/// Topics whose words are mostly verbs.
pub(super) const ACTIONS: &str = "make read search scrape research cite screenshot click form launch send email save delete \
    replace run commit push comment solve publish render check attach promote memory clone compute write list narrate parse \
    outline audience rewrite test ocr lint map recommend";

pub(super) fn is_listed_verb(words: Stretch<'_>) -> bool {
    let is_action = words.opening("TOPIC").is_some_and(|hit| hit.meaning.split(' ').any(|topic| among(topic, ACTIONS)));
    is_action
        || words.opens("ERRAND|REPORTING|use|have|let|tell|say|ask|hit|stop|scaffold|request")
        || act_of(words.first()).is_some()
}

pub(super) fn has_object(words: Stretch<'_>) -> bool {
    words.rest().opens("PIC_OWNED|PIC_NEW|it|them|me|up|out|whatever|whoever|whoever's|everyone|what|why|how|whether")
        || words.rest().tokens().first().is_some_and(|token| token.is_value() && token.kind != Kind::Number)
}

pub(super) fn is_plain_word(words: Stretch<'_>) -> bool {
    let word = words.first();
    let is_inflected = word.len() > 4
        && (word.ends_with("ing") && word != "bring"
            || word.ends_with("ed")
            || word.ends_with('s') && !word.ends_with("ss"));
    words.tokens().first().is_some_and(|token| token.is_word() && !token.is_function_word()) && !is_inflected
}

pub(super) fn begins_clause(request: &Request, joint: &Joint) -> bool {
    let all = Stretch::of(request, 0..request.tokens.len());
    let (between, next) = (all.from(joint.between.start).until(joint.between.end), all.from(joint.between.end));
    let said = all.from(joint.opening).until(between.start);
    let ends_in_quote = said.tokens().last().is_some_and(|last| last.is_quoted && last.text.ends_with(['.', '!', '?']))
        && next.tokens().first().is_some_and(|first| first.is_word() && first.text.starts_with(char::is_uppercase));
    if between.tokens().iter().any(Token::ends_sentence) || ends_in_quote || between.has("then") && !between.opens(":")
    {
        return true;
    }
    let is_dictated = said.all("saying|:|asking|that").any(|hit| {
        let is_noted = said.opening("TOPIC").is_some_and(|verb| verb.meaning == "memory") && !between.has(",");
        !hit.after.tokens().iter().any(|token| token.is_quoted) && (!hit.phrase.opens("that") || is_noted)
    });
    let only_places = said.opens("in|on|at|from|inside|for|using|with") && said.len() < 6;
    let has_object = has_object(next);
    let is_last_of_list = between.has(",") && between.has("and") || between.has("and") && next.opens("have|let");
    let is_in_subject = said.rest().has("SUBJECT_MARK") && !is_last_of_list;
    let commands = match is_listed_verb(next)
        && (has_object
            || !next.rest().opens("and|,|.")
            || !is_in_subject && said.len() < 3
            || next.opens("commit|push|render|publish|export|lint"))
    {
        true => {
            has_object
                || next.opens("let") && is_last_of_list
                || next.opens("have") && next.before(",|.").has("TOPIC") && !said.has("is|are")
                || !is_in_subject && (is_plain_word(next) || next.opens("REPORTING"))
        }
        false => {
            is_plain_word(next)
                && (has_object && between.has("and")
                    || is_last_of_list && said.len() > 3 && next.before(",|.").len() > 2)
        }
    };
    let sums_up = next.opens("the|output|result") && next.before(",|.").has("should");
    let is_message = next.opens("say|ask") && said.has("email|mail|e-mail");
    // "Research tides, PDF slides" has no second verb.
    let tail = next.before(",|.");
    let names_product = tail.unexplained("TOPIC").is_empty()
        && tail.ending("TOPIC").is_some_and(|hit| among(hit.meaning, "slides video audio blog"));
    let adds_thing = between.has("and") && between.has("also") && next.opens("PIC_NEW")
        || between.has("and|,")
            && names_product
            && said.opening("TOPIC").is_some_and(|verb| verb.meaning == "research")
        || between.has("and|,") && next.opens("use") && next.rest().opens("TOPIC");
    adds_thing
        || between.has("->|→")
        || !between.opens(":")
            && !is_message
            && (!is_dictated || is_last_of_list && has_object)
            && !only_places
            && (joint.is_grammatical && (!is_in_subject || has_object || joint.opens_dependent)
                || between.has("and|,|&|+") && (commands || sums_up))
}
