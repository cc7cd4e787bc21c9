//! What an assistant does with no outside service: timers, alarms, reminders, notes, lists, the time and arithmetic.

mod arithmetic;
mod chore;
mod conditions;
mod lists;
mod moments;
mod timed;

use jiff::civil::DateTime;

use super::{Context, LONGEST_CLAUSE, Words, clock};
use crate::audit::{self, Role};
use crate::errand::read::Text;
use crate::project::Nowhere;
use crate::request::Request;
use crate::route::only_asks;

use lists::show;

pub use chore::{Chore, Due, Entries, Subject};
pub use conditions::{Probe, probe};

/// Gives `rule` the words of a text, and says which of them it could not use.
fn with_words<T>(said: &str, now: DateTime, rule: impl Fn(&mut Words<'_>, &Text) -> Option<T>) -> Result<T, String> {
    let text = Text::read(said, |_| false);
    let request = Request { text: text.text.clone(), tokens: text.tokens.clone(), clauses: Vec::new() };
    let context = Context::new(&request, &Nowhere, now.date(), Default::default());
    let mut words = Words::new(&context, 0..request.tokens.len());
    let read = rule(&mut words, &text);
    match (words.objection.take(), read, words.unused()) {
        (Some(objection), ..) => Err(objection),
        (None, Some(read), unused) if unused.is_empty() => Ok(read),
        (None, Some(_), unused) => Err(format!("I did not understand {}", audit::quoted(&request, &unused))),
        (None, None, _) => Err("I did not understand what to do".to_owned()),
    }
}

fn note(words: &mut Words<'_>) -> Option<Chore> {
    let names_note = |words: &Words<'_>| words.all("(KEPT)").iter().any(|found| found[0].meaning == "note");
    if words.has("^ KEPT_DROP") && names_note(words) {
        return timed::remove(words, Entries::of("note"));
    }
    if words.take("^ NOTE_DOWN", Role::Action).is_none() {
        return (words.has("^ KEPT_SHOW") || words.has("^ KEPT $")).then(|| show(words, "note", None)).flatten();
    }
    words.take_any(&["to|in|into|as|on KEPT $$", "down $$"], Role::Action);
    let mut rest = words.span.clone().filter(|at| words.is_free(*at));
    let mut start = rest.next().unwrap_or(words.span.end);
    let end = rest.next_back().unwrap_or(start.min(words.span.end - 1)) + 1;
    let leads = [
        "a note",
        "in my notes",
        "to my notes",
        "this down",
        "down",
        "for me",
        "for myself",
        "to self",
        "to say",
        "that says",
        "saying",
        "that",
        "of",
        ":",
        ",",
    ];
    let length_at = |at: usize| {
        leads.iter().find_map(|lead| {
            lead.split(' ').try_fold(0, |length, word| (words.word(at + length) == word).then_some(length + 1))
        })
    };
    while let Some(length) = length_at(start) {
        start += length;
    }
    let content = start.min(end)..end;
    let is_only_pointer = ["IT", "THEM", "OUTPUT"].iter().any(|class| {
        let at = content.start + usize::from(words.word(content.start) == "the");
        words.phrase_at(class, at).is_some_and(|(own, _)| own == content.end)
    });
    let texts = Vec::from_iter((!content.is_empty() && !is_only_pointer).then(|| words.text(&content)));
    words.claim(&words.span.clone(), Role::Value);
    Some(Chore::Add(Entries { texts, ..Entries::of("note") }, None))
}

fn time(words: &mut Words<'_>) -> Option<Chore> {
    let zones = clock::take_zones(words).into_iter().map(|(_, zone)| zone).collect();
    let is_asked = words.strike("CLOCK|today|year|month", Role::Action);
    words.strike("CLOCK_FILLER|SHOW|let|here|locally|exact|moment", Role::Filler);
    is_asked.then_some(Chore::TellTime(zones))
}

/// `now` is the time on the speaker's clock. An error says, in words for the speaker, what stands in the way.
pub fn read(subject: Subject, said: &str, now: DateTime) -> Result<Chore, String> {
    let asks = only_asks(said);
    let said = if subject == Subject::Arithmetic { arithmetic::spaced(said) } else { said.to_owned() };
    with_words(&said, now, |words, text| {
        // Patterns take time that grows faster than a clause's length, and only a note is ever long.
        if words.span.len() > LONGEST_CLAUSE && subject != Subject::Notes {
            return words.object(format!("that is more than {LONGEST_CLAUSE} words"));
        }
        let kept = words.find("(KEPT)").map(|found| found[0].meaning);
        let reminds =
            words.has("^ REMIND") && !words.has("^ remind me what|which") && !words.has("^ REMIND of|about? my KEPT $");
        match subject {
            Subject::Clock => time(words),
            Subject::Arithmetic => arithmetic::take(words).map(Chore::Calculate),
            Subject::Lists => lists::take(words, asks),
            Subject::Notes if asks => show(words, "note", None),
            Subject::Notes => note(words),
            Subject::Timers | Subject::Reminders => {
                let usual = if subject == Subject::Timers && !reminds { "timer" } else { "reminder" };
                let kind = kept
                    .filter(|kind| *kind != "note" && !reminds)
                    .unwrap_or(if words.has("WAKE") && !reminds { "alarm" } else { usual });
                match asks || !reminds && words.has("^ show|list|read|check|review|remind|tell") {
                    true => show(words, kind, None),
                    false => timed::take(words, text, kind, now).or_else(|| {
                        (words.objection.is_none() && words.has("^ KEPT_SHOW"))
                            .then(|| show(words, kind, None))
                            .flatten()
                    }),
                }
            }
        }
    })
}

#[cfg(test)]
mod tests;
