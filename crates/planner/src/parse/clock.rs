//! The time in some place, now or when it is some time elsewhere.

use super::intent::{Holds, Selection, Source};
use super::words::Words;
use crate::audit::Role;
use crate::english::among;
use crate::request::{Kind, Span, dates, zones};

const LONGEST_NAME: usize = 4;

pub fn take_zones(words: &mut Words<'_>) -> Vec<(Span, String)> {
    let mut all = Vec::new();
    for start in words.span.clone() {
        let spans = (start + 1..=words.span.end.min(start + LONGEST_NAME)).rev().map(|end| start..end);
        let mut free =
            spans.filter(|span| span.clone().all(|at| words.is_free(at)) && !words.token(start).is_function_word());
        if let Some((span, zone)) = free.find_map(|span| Some((span.clone(), zones::named(&words.text(&span))?))) {
            words.claim(&span, Role::Value);
            all.push((span, zone));
        }
    }
    all
}

pub fn query(words: &mut Words<'_>) -> Option<Selection> {
    let mut zones = take_zones(words);
    let time = words.span.clone().find(|at| words.token(*at).kind == Kind::Time);
    let is_asked = words.strike("CLOCK", Role::Action);
    words.strike("CLOCK_FILLER", Role::Filler);
    words.is_anchored = true;
    let Some(at) = time else {
        return (is_asked && !zones.is_empty())
            .then(|| Selection::new(Source::Clock(zones.into_iter().map(|(_, zone)| zone).collect()), Holds::Value));
    };
    words.claim(&(at..at + 1), Role::Value);
    // "The standup is at 9am in Dubai" only says what the time is of.
    let first = words.span.start;
    let asks_later = (at..words.span.end).any(|later| among(words.word(later), "what what's whats when that that's"));
    if at - first <= 5 && asks_later && !among(words.word(first), "set schedule book remind wake create add put move") {
        words.claim(&(first..at), Role::Filler);
    }
    // The time's own zone is the one that follows it directly, or else the one after "from", or else the one before it.
    let follows = zones.iter().position(|(span, _)| {
        span.start > at && (at + 1..span.start).all(|between| among(words.word(between), "in from over the here"))
    });
    let is_target = |nth: &usize| {
        zones[..*nth].iter().any(|(span, _)| span.end == at || among(words.word(span.start.wrapping_sub(1)), "from"))
    };
    let from = follows
        .filter(|nth| !is_target(nth))
        .or_else(|| zones.iter().rposition(|(span, _)| span.start < at))
        .filter(|_| zones.len() > 1)?;
    let from = zones.remove(from).1;
    let source = Source::Conversion {
        time: dates::time_of(&words.token(at).text)?,
        from,
        to: zones.into_iter().map(|(_, zone)| zone).collect(),
    };
    Some(Selection::new(source, Holds::Value))
}
