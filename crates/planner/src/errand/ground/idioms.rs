//! Turns of phrase whose words mean something else together than apart, as far as the service's fields show that.

use crate::english::{among, stem};
use crate::errand::naming::{closeness, is_akin};
use crate::errand::read::mentions::Hit;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::{Amount, Text, Unit};
use crate::errand::table::Holds;
use crate::errand::world::World;
use crate::lexicon;
use crate::request::Span;

pub fn apply(world: &World<'_>, text: &Text, phrases: &mut [Phrase], parts: &[Span]) {
    read_labels(world, phrases);
    deny_flags(world, text, phrases);
    deny_labelled_values(world, phrases);
    read_degrees(phrases);
    read_rates(world, phrases);
    read_switch(text, phrases, parts);
}

fn read_labels(world: &World<'_>, phrases: &mut [Phrase]) {
    for at in 0..phrases.len() {
        let (own, next) = (&phrases[at], phrases.get(at + 1));
        let is_time = |next: &Phrase| {
            matches!(next.meaning, Meaning::Time(_) | Meaning::Order(_))
                || matches!(next.meaning, Meaning::Amount(amount) if amount.seconds().is_some())
        };
        let names_time = || {
            world
                .tables()
                .flat_map(|(_, table)| &table.fields)
                .any(|field| field.form().is_some() && closeness(&own.stems[0], &field.naming.name) > 0.0)
        };
        let ends_pair = at > 0
            && phrases[at - 1].span.end == own.span.start
            && phrases[at - 1].stems.last().is_some_and(|first| world.is_pair(first, &own.stems[0]));
        // In "closed before May", "closed" says which time is meant.
        let is_label = own.span.len() == 1
            && own.lean > -1.0
            && own.written.ends_with("ed")
            && next.is_some_and(|next| is_time(next) && !next.follows("to and") && next.span.start <= own.span.end + 4)
            && names_time();
        let is_in_title =
            next.is_some_and(|next| next.follows("in") && is_akin(&next.stems[0], "title") && !next.is_value());
        if !own.is_verb
            && (is_label || ends_pair && own.span.len() == 1)
            && matches!(own.meaning, Meaning::Word | Meaning::State(_))
        {
            let is_negated = std::mem::take(&mut phrases[at].is_negated);
            (phrases[at].meaning, phrases[at].hits) = (Meaning::Word, Vec::new());
            phrases[at + usize::from(is_label)].is_negated |= is_negated;
        } else if is_in_title && matches!(own.meaning, Meaning::Word | Meaning::Text) && own.head.is_none() {
            (phrases[at].holds, phrases[at].lean) = (Some("within"), -1.0);
        }
    }
}

/// In "not invoiced in May", the "not" is about the flag, unless some time has that name too.
fn deny_flags(world: &World<'_>, text: &Text, phrases: &mut [Phrase]) {
    for at in 1..phrases.len() {
        let (word, next) = (&phrases[at - 1], &phrases[at]);
        let fields = world.tables().flat_map(|(_, table)| &table.fields);
        let mut named = fields.filter(|field| closeness(&word.stems[0], &field.naming.name) >= 1.0).peekable();
        let before = word.span.start.wrapping_sub(1 + usize::from(text.before(word.span.start) == "been"));
        let was_passed_on = !word.is_negated
            && text.phrase("NEGATION", before).is_some()
            && next.is_negated
            && matches!(next.meaning, Meaning::Time(_) | Meaning::Amount(_));
        if was_passed_on && named.peek().is_some() && named.all(|field| field.holds == Holds::Flag) {
            (phrases[at - 1].is_negated, phrases[at].is_negated) = (true, false);
        }
    }
}

/// In "not tagged red", the "not" is about the value that the word labels.
fn deny_labelled_values(world: &World<'_>, phrases: &mut [Phrase]) {
    for at in 1..phrases.len() {
        let (label, own) = (&phrases[at - 1], &phrases[at]);
        let is_its_field = |hit: &Hit| closeness(&label.stems[0], &world.field(hit.kind, hit.field).naming.name) > 0.0;
        if label.is_negated
            && !label.is_value()
            && label.span.end == own.span.start
            && own.hits.iter().any(is_its_field)
        {
            (phrases[at - 1].is_negated, phrases[at].is_negated, phrases[at].lean) = (false, true, -1.0);
        }
    }
}

/// "Most urgent" goes by the scale that "urgent" is on.
fn read_degrees(phrases: &mut [Phrase]) {
    for at in 1..phrases.len() {
        let is_degree =
            among(&phrases[at - 1].written, "most least") && phrases[at - 1].span.end == phrases[at].span.start;
        if is_degree && (lexicon::has("SCALE", &phrases[at].written) || phrases[at].written == "important") {
            (phrases[at].stems, phrases[at].hits) = (vec![stem("priority")], Vec::new());
        }
    }
}

/// "A month" after a price only repeats its field, unless some field goes by another period.
fn read_rates(world: &World<'_>, phrases: &mut [Phrase]) {
    for at in 1..phrases.len() {
        let is_rate = matches!(phrases[at - 1].meaning, Meaning::Amount(Amount { unit: Unit::Money | Unit::None, .. }))
            && phrases[at - 1].span.end + phrases[at].lead.len() == phrases[at].span.start;
        let period = lexicon::meaning(
            "RATE",
            &[&phrases[at].lead[..], &[phrases[at].written.to_lowercase()]].concat().join(" "),
        )
        .filter(|_| is_rate);
        if period
            .is_some_and(|own| lexicon::entries("RATE").all(|(_, other)| other == own || !world.is_label(&stem(other))))
        {
            (phrases[at].meaning, phrases[at].is_optional, phrases[at].lean) = (Meaning::Word, true, 0.0);
        }
    }
}

/// "Turn it off" is "disable it".
fn read_switch(text: &Text, phrases: &mut [Phrase], parts: &[Span]) {
    let switches = |phrase: &&mut Phrase| phrase.is_verb && among(&phrase.written.to_lowercase(), "turn switch");
    let Some(verb) = phrases.iter_mut().find(switches) else { return };
    let places = [verb.span.end, parts[0].end - 1];
    if let Some(word) = places.iter().map(|at| text.word(*at)).find(|word| among(word, "on off")) {
        let meant = if word == "on" { "enable" } else { "disable" };
        (verb.written, verb.stems) = (meant.to_owned(), vec![stem(meant)]);
    }
}
