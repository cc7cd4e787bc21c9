//! Finds the words of a request among the values that records hold and that tools allow.

use planwright_core::output::text_of;
use serde_json::Value;

use super::Text;
use crate::english::{self, split_words, stem};
use crate::errand::naming::{self, closeness, is_same_word};
use crate::errand::table::{Field, Holds, stems_of};
use crate::errand::world::World;
use crate::lexicon;
use crate::request::{Kind, Span};

const LONGEST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Likeness {
    /// Another word for it, or its words with others between them.
    Loose,
    /// Some of its words, as a first name is.
    Part,
    Whole,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub kind: usize,
    pub field: usize,
    pub values: Vec<Value>,
    pub likeness: Likeness,
}

/// How like a value some words are. A verb counts as the state that it leads to.
pub fn likeness(said: &[String], value: &[String], is_name: bool) -> Option<Likeness> {
    let mut rest = value.iter();
    match (said, value) {
        ([], _) | (_, []) => None,
        _ if said == value || said.len() != value.len() && said.concat() == value.concat() => Some(Likeness::Whole),
        ([word], [other]) if !is_name && is_same_word(word, other) => Some(Likeness::Part),
        ([word], [_])
            if !is_name
                && closeness(word, value) > 0.0
                && ![
                    "money", "text", "title", "state", "made", "author", "owner", "end", "start", "stock", "changed",
                ]
                .iter()
                .any(|group| naming::is_akin(word, group) && naming::is_akin(&value[0], group)) =>
        {
            Some(Likeness::Loose)
        }
        _ if value.windows(said.len()).any(|run| run == said) => Some(Likeness::Part),
        _ => (is_name && said.len() > 1 && said.iter().all(|word| rest.any(|other| other == word)))
            .then_some(Likeness::Loose),
    }
}

/// The stemmer makes one word of "stock" and "stocking", and of "contact" and "contacted".
fn has_same_endings(written: &str, value: &Value) -> bool {
    let ending = |word: &str| {
        ["ed", "ing", "er", "ion", "ment"].into_iter().find(|ending| word.trim_end_matches('s').ends_with(ending))
    };
    let own = split_words(&text_of(value));
    split_words(written).iter().all(|word| {
        let mut alike = own.iter().filter(|other| is_same_word(&stem(other), &stem(word))).peekable();
        alike.peek().is_none() || alike.any(|other| ending(other) == ending(word))
    })
}

fn in_field(said: &[String], written: &str, is_label: bool, field: &Field) -> Option<(Likeness, Vec<Value>)> {
    let is_number = matches!(said, [digits] if digits.starts_with(|c: char| c.is_ascii_digit()));
    let of = |(value, stems): &(Value, Vec<String>)| match field.holds {
        // "US" is a country, and "us" is not.
        _ if written.len() < 3 && !is_number && value != written => None,
        Holds::Key | Holds::Number if is_number && stems.len() > 1 => {
            (stems.len() == 2 && stems[1].trim_start_matches('0') == said[0]).then_some(Likeness::Part)
        }
        Holds::Key | Holds::Number => {
            (said == stems || is_number && stems.concat().trim_start_matches('0') == said[0]).then_some(Likeness::Whole)
        }
        Holds::Address if value.as_str().is_some_and(|address| address.eq_ignore_ascii_case(written)) => {
            Some(Likeness::Whole)
        }
        Holds::Address => {
            let mailbox = english::stems(value.as_str()?.split('@').next()?);
            likeness(said, &mailbox, true).filter(|_| !is_number).map(|_| Likeness::Loose)
        }
        _ => match likeness(said, stems, field.holds == Holds::Name)
            .filter(|likeness| !is_number || *likeness == Likeness::Whole)?
        {
            found if has_same_endings(written, value) => Some(found),
            _ => (field.holds == Holds::Category && stems.len() == said.len() && !is_label).then_some(Likeness::Part),
        },
    };
    let found: Vec<(Likeness, &Value)> = field.values.iter().filter_map(|entry| Some((of(entry)?, &entry.0))).collect();
    let best =
        found.iter().map(|(likeness, _)| *likeness).reduce(|left, right| if left > right { left } else { right })?;
    Some((best, found.into_iter().filter(|(likeness, _)| *likeness == best).map(|(_, value)| value.clone()).collect()))
}

pub fn hits(world: &World<'_>, written: &str) -> Vec<Hit> {
    let said = stems_of(&written.into());
    let fields = world
        .tables()
        .flat_map(|(kind, table)| table.fields.iter().enumerate().map(move |(at, field)| (kind, at, field)));
    let is_label = matches!(&said[..], [word] if world.is_label(word));
    let hit = |(kind, at, field)| {
        in_field(&said, written, is_label, field).map(|(likeness, values)| Hit { kind, field: at, values, likeness })
    };
    fields.filter_map(hit).collect()
}

/// The longest run of words from `span.start` that names a value, with its length.
pub fn longest(world: &World<'_>, text: &Text, span: Span) -> Option<(usize, Vec<Hit>)> {
    let stops = |at: &usize| {
        text.tokens[*at].is_quoted
            || text.tokens[*at].ends_sentence()
            || text.tokens[*at].kind == Kind::Punctuation && !"&-/+#".contains(text.word(*at))
    };
    let limit = span.clone().find(stops).unwrap_or(span.end).min(span.start + LONGEST);
    let is_light = |at: usize| {
        text.tokens[at].kind == Kind::Punctuation
            || !text.tokens[at].is_name && (lexicon::has("LIGHT", text.word(at)) || text.tokens[at].is_function_word())
    };
    let is_schema = |at: usize| {
        !text.tokens[at].is_name && (world.is_label(&text.tokens[at].stem) || lexicon::has("DEED", text.word(at)))
    };
    let mut best = None;
    for end in span.start + 1..=limit {
        let (written, last) = (text.slice(&(span.start..end)), end - 1);
        let mut found = hits(world, written);
        let is_choice = world.is_choice(&stems_of(&written.into()));
        // A longer run may still be a whole value, but only if this one is part of some.
        if found.is_empty() && !is_choice && end > span.start + 3 {
            break;
        }
        let is_vague = is_light(span.start)
            || is_light(last)
            || (span.start..end).all(|at| is_light(at) || is_schema(at))
            || world.kind_called(&text.tokens[last].stem).is_some();
        let is_state = |hit: &Hit| {
            end == span.start + 1
                && !is_light(last)
                && world.field(hit.kind, hit.field).holds == Holds::Category
                && stems_of(&hit.values[0]).len() == 1
        };
        found.retain(|hit| hit.likeness == Likeness::Whole || !is_vague || is_state(hit));
        if (!found.is_empty() || is_choice) && text.tokens[last].kind != Kind::Punctuation && text.word(last) != "the" {
            best = Some((end - span.start, found));
        }
    }
    best.filter(|_| text.word(span.start) != "the")
}
