//! Timers, alarms and reminders.

use jiff::civil::DateTime;

use super::super::Words;
use super::chore::{Chore, Due, Entries};
use super::moments::Moment;
use crate::audit::Role;
use crate::english::among;
use crate::errand::read::Text;
use crate::request::{Kind, Span};

const POMODORO_SECONDS: i64 = 25 * 60;
const LONGEST_SECONDS: i64 = 366 * 86_400;

/// From the first free word of the span to its last, without the small words that led to what has been taken.
fn free_text(words: &Words<'_>, span: Span) -> Option<Span> {
    let is_own = |at: &usize| words.is_free(*at) && words.token(*at).kind != Kind::Punctuation;
    let (start, mut end) = (span.clone().find(is_own)?, span.rev().find(is_own)? + 1);
    while end > start
        && end < words.span.end
        && !words.is_free(end)
        && among(words.word(end - 1), "at in on for by the this around")
    {
        end -= 1;
        while end > start && among(words.word(end - 1), "in on") && words.word(end) == "the"
            || end > start && !words.is_free(end - 1)
        {
            end -= 1;
        }
    }
    (start < end).then_some(start..end)
}

/// `known` has the times that the words gave. What is left of them must be in an entry's text.
pub fn remove(words: &mut Words<'_>, known: Entries) -> Option<Chore> {
    let noun = words.find("KEPT").map(|found| words.word(found.span.end - 1));
    words.take("^ KEPT_DROP", Role::Action)?;
    words.take("KEPT", Role::Action)?;
    let all = words.strike("KEPT_ALL", Role::Operator) || noun.is_some_and(|noun| noun.ends_with('s'));
    words.strike("about|to|set|called|named|off|running", Role::Filler);
    if words.has("EXCEPT") {
        return words.object("I cannot make an exception; name those that are to go");
    }
    let named = words.unused();
    named.iter().for_each(|at| words.claim(&(*at..at + 1), Role::Value));
    let text = named.iter().map(|at| words.token(*at).text.as_str()).collect::<Vec<_>>().join(" ");
    Some(Chore::Remove(Entries { all, texts: Vec::from_iter(Some(text).filter(|text| !text.is_empty())), ..known }))
}

fn due(words: &mut Words<'_>, moment: &Moment, now: DateTime, wakes: bool) -> Option<Due> {
    match moment.seconds {
        Some(_) if !moment.clocks.is_empty() || moment.day.is_some() => {
            words.object("I heard both a length and a time; give one")
        }
        Some(seconds @ 1..=LONGEST_SECONDS) => Some(Due::In(seconds)),
        Some(_) => words.object("that must be from a second to a year ahead"),
        None => moment.next(now, wakes).map(Due::At).or_else(|| words.object("that time has passed")),
    }
}

fn remind(words: &mut Words<'_>, text: &Text, now: DateTime) -> Option<Chore> {
    words
        .take("REMIND", Role::Action)
        .or_else(|| words.take("KEPT", Role::Action).inspect(|_| drop(words.take("^ KEPT_SET", Role::Action))))?;
    let after_verb = words
        .span
        .clone()
        .rfind(|at| !words.is_free(*at) && !words.unused_in(*at..words.span.end).is_empty())
        .map_or(words.span.end, |at| at + 1);
    let opens = |at: &usize| {
        words.is_free(*at) && (among(words.word(*at), "to about that of saying :") || words.token(*at).is_quoted)
    };
    let marker = (after_verb..words.span.end).find(opens).unwrap_or(words.span.end);
    // In "remind me at four about the call at five", the second time is only a part of the text.
    let mut moment = Moment::take(words, text, words.span.start..marker, now, false)?;
    let rest = marker..words.span.end;
    if moment.clocks.is_empty() && moment.seconds.is_none() {
        let later = Moment::take(words, text, rest.clone(), now, false)?;
        moment = if moment.is_empty() { later } else { Moment { clocks: later.clocks, ..moment } };
    }
    let content = match rest.clone().next() {
        Some(marker) => {
            let start = marker + usize::from(!words.token(marker).is_quoted);
            words.claim(&(marker..start), Role::Filler);
            free_text(words, start..rest.end)
        }
        None => words.unused().first().and_then(|first| free_text(words, *first..words.span.end)),
    };
    let texts = Vec::from_iter(content.iter().map(|span| words.text(span)));
    content.inspect(|span| words.claim(span, Role::Value));
    words.strike("around|by", Role::Filler);
    let due = if moment.is_empty() { None } else { Some(due(words, &moment, now, false)?) };
    Some(Chore::Add(Entries { texts, ..Entries::of("reminder") }, due))
}

fn start(words: &mut Words<'_>, text: &Text, kind: &'static str, now: DateTime) -> Option<Chore> {
    if words.has("to|from|on the|my KEPT") {
        return words.object(format!("I can set and cancel {kind}s, but not change them"));
    }
    let is_pomodoro = words.has("pomodoro");
    let mut moment = Moment::take(words, text, words.span.clone(), now, true)?;
    moment.seconds = moment.seconds.or(is_pomodoro.then_some(POMODORO_SECONDS));
    let noun = words.take("KEPT", Role::Action).map(|found| found.span.start);
    let wakes = words.take("WAKE", Role::Action).is_some() || kind == "alarm";
    let named = words
        .find("called|named|labelled|labeled|for !KEPT_SET <rest>")
        .map(|found| found.span.start + 1..found.span.end);
    let named = named.filter(|span| words.is_free(span.start) && !words.unused_in(span.clone()).is_empty());
    let before_noun = noun.map(|noun| noun.saturating_sub(1)..noun).filter(|span| {
        span.start > 0 && words.unused_in(span.clone()).len() == 1 && words.phrase_at("KEPT_SET", span.start).is_none()
    });
    let label = named.or(before_noun).and_then(|span| free_text(words, span));
    let texts = Vec::from_iter(label.iter().map(|span| words.text(span)));
    label.inspect(|span| words.claim(span, Role::Value));
    words.strike("KEPT|KEPT_SET|called|named|labelled|labeled|to|time|by|around", Role::Action);
    if moment.seconds.is_none() && moment.clocks.is_empty() {
        return words
            .is_spent()
            .then(|| {
                words.object(if kind == "timer" {
                    "I did not hear for how long"
                } else {
                    "I did not hear for what time"
                })
            })
            .flatten();
    }
    let due = due(words, &moment, now, wakes)?;
    Some(Chore::Add(
        Entries { texts, seconds: moment.seconds.filter(|_| kind == "timer"), ..Entries::of(kind) },
        Some(due),
    ))
}

pub fn take(words: &mut Words<'_>, text: &Text, kind: &'static str, now: DateTime) -> Option<Chore> {
    if words.has("^ KEPT_DROP") {
        let Moment { seconds, clocks, day, .. } = Moment::take(words, text, words.span.clone(), now, true)?;
        let clocks = clocks.iter().map(|clock| clock.strftime("%H:%M").to_string()).collect();
        return remove(words, Entries { seconds, clocks, day: day.map(|day| day.to_string()), ..Entries::of(kind) });
    }
    if words.has("REPEATING") {
        return words.object("I can set something for one time, but cannot repeat it");
    }
    if kind == "reminder" { remind(words, text, now) } else { start(words, text, kind, now) }
}
