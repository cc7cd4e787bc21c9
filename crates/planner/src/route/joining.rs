//! Whether a stretch of speech goes on with the request before it, and what it then borrows or lists.

use super::cuts::{Cut, Joint, Speech};
use super::matching::Match;
use crate::english::{among, words};
use crate::request::{Kind, Span};

/// "Look up", "take a note" and the "add eggs" of "add eggs and milk to my list" need the words that follow them.
pub(super) fn is_unfinished(speech: &Speech<'_>, last: &Stretch, next: &Stretch) -> bool {
    let has = |span: &Span, words: &str| span.clone().any(|at| among(speech.word(at), words));
    match next.cut.joint {
        Joint::None if last.span.len() == 2 => {
            among(speech.word(last.span.start), "look search find") && has(&last.span, "up for out")
        }
        Joint::None => {
            last.span.len() <= 3
                && speech.word(last.span.end - 1) == "note"
                && !speech.is_plain_command(next.span.start)
        }
        Joint::And => {
            let places = "to on onto from off in into";
            among(speech.word(last.span.start), "add put remove")
                && !has(&last.span, places)
                && !next.cut.has_head
                && has(&next.span, places)
        }
        _ => false,
    }
}

pub(super) fn belongs_to(speech: &Speech<'_>, last: &Stretch, next: &Stretch) -> bool {
    let (is_same, score) = (last.found.tool == next.found.tool, next.found.score);
    let dictates = speech.dictates(&last.span);
    match next.cut.joint {
        Joint::Then | Joint::ButFirst => false,
        _ if is_unfinished(speech, last, next) => true,
        _ if speech.opens_condition(last.span.start) && next.cut.has_head && last.span.len() > 2 => false,
        Joint::And | Joint::Stop if speech.opens_condition(next.span.start) && !dictates => false,
        Joint::Stop if next.cut.has_head || (score >= FITS && !is_same && !speech.is_remark(&next.span)) => false,
        Joint::None => {
            let is_plain_command = speech.is_plain_command(next.span.start) && !dictates;
            let least = if dictates { STANDS_ALONE } else { RUNS_ON };
            !is_plain_command && (score < least || is_same || last.span.len() < 2)
        }
        // "Find and play a song" has two verbs for one object.
        _ if last.span.len() == 1
            && last.cut.has_head
            && last.found.score < STANDS_ALONE + 0.1
            && next.cut.has_head =>
        {
            true
        }
        _ if next.cut.has_head => false,
        _ if speech.is_remark(&last.span) && last.found.score < STANDS_ALONE => false,
        _ if speech.is_remark(&next.span) => dictates || score < STANDS_ALONE || is_same,
        _ => is_same || score < BARE_THING + if dictates { 0.15 } else { 0.0 },
    }
}

/// "Turn off" for the music in "turn off the lamp and the music".
pub(super) fn borrowed_verb(speech: &Speech<'_>, last: &Stretch) -> Option<String> {
    let start = last.span.start;
    let has_particle = among(speech.word(start + 1), "on off up down");
    (speech.is_verb(start) && (has_particle || among(speech.word(start), "stop start cancel pause")))
        .then(|| format!("{} ", speech.words(&(start..start + 1 + usize::from(has_particle)))))
}

pub(super) fn each(speech: &Speech<'_>, stretch: &Stretch) -> Vec<String> {
    let Some(second) = stretch.listed.first() else { return Vec::new() };
    let first_end = stretch.cut.span.end;
    let is_short = |span: &Span| span.len() <= 4 && span.clone().all(|at| !words::PREPOSITIONS.has(speech.word(at)));
    let opens_thing = |at: &usize| match speech.request.tokens[second.start].kind {
        Kind::Url | Kind::Path => at + 1 == first_end,
        _ if words::DETERMINERS.has(speech.word(second.start)) => words::DETERMINERS.has(speech.word(*at)),
        _ => among(speech.word(at - 1), "in for of about on from at") && *at > stretch.span.start + 1,
    };
    let is_a_pair = stretch.span.clone().any(|at| among(speech.word(at), "between compare versus vs"));
    let first = (stretch.span.start + 1..first_end).rev().find(opens_thing).map(|start| start..first_end);
    // With commas alone, as in "Paris, Texas", the words name one thing.
    let has_and = (first_end..stretch.span.end).any(|at| among(speech.word(at), "and & plus"));
    let Some(first) = first.filter(|first| {
        (has_and || stretch.listed.len() > 1) && is_short(first) && stretch.listed.iter().all(is_short) && !is_a_pair
    }) else {
        return Vec::new();
    };
    let opening = speech.words(&(stretch.span.start..first.start));
    std::iter::once(&first).chain(&stretch.listed).map(|thing| format!("{opening} {}", speech.words(thing))).collect()
}

/// The least score with which a request is given to a tool.
pub(super) const FITS: f32 = 0.40;

/// The least with which words that might belong to the request before them stand alone.
pub(super) const STANDS_ALONE: f32 = 0.60;

/// The same for a command that no word joins to it, and for a bare thing after "and".
pub(super) const RUNS_ON: f32 = 0.50;

const BARE_THING: f32 = 0.55;

pub(super) struct Stretch {
    pub span: Span,
    pub cut: Cut,
    pub found: Match,
    /// The things of a list, after the first.
    pub listed: Vec<Span>,
    /// The verb that a bare thing borrows from the request before it.
    pub borrowed: String,
}
