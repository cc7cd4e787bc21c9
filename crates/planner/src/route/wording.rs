//! What the words of a spoken clause show, whichever tool it is for.

use crate::english::verbs::act_of;
use crate::english::{among, words};
use crate::lexicon;
use crate::request::{Clause, Kind, Request, Span, Token};

pub(super) fn without_noises(text: &str) -> String {
    let is_noise = |word: &&str| lexicon::has("NOISE", &word.trim_end_matches([',', '.']).to_lowercase());
    text.split(' ').filter(|word| !is_noise(word)).collect::<Vec<_>>().join(" ")
}

/// Whether the words end in something that is to be said or written down, in which anything may occur.
pub(super) fn dictates(tokens: &[Token]) -> bool {
    (1..tokens.len()).any(|at| match (tokens[at].lower.as_str(), tokens.get(at + 1)) {
        (":", _) => true,
        ("that", _) => at + 2 < tokens.len(),
        ("to", Some(next)) => {
            let object = tokens.get(at + 2).map_or("", |object| &object.lower);
            !next.is_function_word() && (act_of(&next.lower).is_some() || words::DETERMINERS.has(object))
        }
        (word, _) => lexicon::has("DICTATING", word),
    })
}

/// The clause with an opening that tells what is wanted, such as "remember to", and without a closing courtesy.
pub(super) fn telling_span(request: &Request, clause: &Span) -> Span {
    let phrase = |class: &str, span: Span| {
        lexicon::phrases_at(class, &request.tokens[span.clone()]).any(|(length, _)| length == span.len())
    };
    let start = (clause.start.saturating_sub(4)..clause.start).find(|at| phrase("TELLING_LEAD", *at..clause.start));
    let mut end = clause.end;
    let is_idle = |at: usize, end: usize| {
        phrase("COURTESY", at..end)
            || at + 1 == end
                && (request.tokens[at].kind == Kind::Punctuation && request.word(at) == ","
                    || among(request.word(at), "and also"))
    };
    while let Some(shorter) = (clause.start + 1..end).find(|at| end - at < 6 && is_idle(*at, end)) {
        end = shorter;
    }
    start.unwrap_or(clause.start)..end
}

pub(super) fn refers_back(request: &Request, span: &Span) -> bool {
    let word = |at: usize| request.word(at);
    let points = |at: usize| match word(at) {
        // "Is it raining" and "it is late" point at nothing.
        "it" => !among(word(at.wrapping_sub(1)), "is will if make was does") && !words::AUXILIARIES.has(word(at + 1)),
        "that" => at + 1 == span.end || words::PREPOSITIONS.has(word(at + 1)) || among(word(at + 1), "down up out"),
        "both" => at + 1 == span.end || words::PREPOSITIONS.has(word(at + 1)),
        "summary" | "findings" | "number" | "numbers" => word(at.wrapping_sub(1)) == "the",
        own => words::ANAPHORS.has(own) && !among(own, "these those"),
    };
    span.clone().any(points) && !dictates(&request.tokens[span.clone()])
}

/// "Turn off" for the music in "turn off the lamp and the music".
pub(super) fn borrowed_verb<'a>(request: &'a Request, last: &Clause, own: &Clause) -> Option<&'a str> {
    let verb = last.verb.filter(|_| words::DETERMINERS.has(request.word(own.span.start)) && own.span.len() <= 4)?;
    let has_particle = among(request.word(verb + 1), "on off up down");
    (request.word(own.span.start - 1) == "and"
        && (has_particle || among(request.word(verb), "stop start cancel pause")))
    .then(|| request.slice(&(verb..verb + 1 + usize::from(has_particle))))
}

/// The same request for each thing of a list that the clause ends with.
pub(super) fn each(request: &Request, clause: &Clause, span: &Span) -> Vec<String> {
    let [head, listed @ ..] = &clause.pieces[..] else { return Vec::new() };
    let listed: Vec<Span> =
        listed.iter().map(|piece| piece.start..piece.end.min(span.end)).filter(|piece| !piece.is_empty()).collect();
    let Some(second) = listed.first() else { return Vec::new() };
    let word = |at: usize| request.word(at);
    let is_short = |span: &Span| span.len() <= 4 && span.clone().all(|at| !words::PREPOSITIONS.has(word(at)));
    let opens_thing = |at: &usize| match request.tokens[second.start].kind {
        Kind::Url | Kind::Path => at + 1 == head.end,
        _ if words::DETERMINERS.has(word(second.start)) => words::DETERMINERS.has(word(*at)),
        _ => among(word(at - 1), "in for of about on from at") && *at > span.start + 1,
    };
    let is_a_pair = span.clone().any(|at| among(word(at), "between compare versus vs"));
    // With commas alone, as in "Paris, Texas", the words name one thing.
    let is_list = listed.len() > 1 || (head.end..span.end).any(|at| among(word(at), "and &"));
    let first = (head.start + 1..head.end).rev().find(opens_thing).map(|start| start..head.end);
    let Some(first) = first.filter(|first| is_list && is_short(first) && listed.iter().all(is_short) && !is_a_pair)
    else {
        return Vec::new();
    };
    let opening = request.slice(&(span.start..first.start));
    std::iter::once(&first).chain(&listed).map(|thing| format!("{opening} {}", request.slice(thing))).collect()
}

/// Whether words that read as a remark ask for something all the same: "let my wife know I landed", or "I don't need it
/// so can you remove it".
pub(super) fn holds_a_request(request: &Request, span: &Span) -> bool {
    let asks = |at: usize| among(request.word(at), "can could would will") && request.word(at + 1) == "you";
    request.word(span.start) == "let" || span.clone().any(asks)
}
