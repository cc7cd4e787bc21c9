//! One phrase of a clause: a value, or a word that may label one.

use planwright_core::compare::Op;

use super::Amount;
use super::mentions::{Hit, Likeness};
use super::times::When;
use crate::english::among;
use crate::request::Span;

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// A verb, a label or a value: only the tools and the records can tell.
    Word,
    /// A quotation, a name or a code.
    Text,
    Amount(Amount),
    Time(When),
    /// One of the lexicon's `ORDER`, or of its `EXTREME`.
    Order(&'static str),
    State(&'static str),
    FreeTime,
    Every,
    Pronoun,
}

#[derive(Clone, Debug)]
pub struct Phrase {
    pub span: Span,
    pub written: String,
    pub stems: Vec<String>,
    pub meaning: Meaning,
    pub hits: Vec<Hit>,
    /// The small words since the last value.
    pub lead: Vec<String>,
    /// From -1, where its place says that it selects records, to 1, where it says that it is a new value.
    pub lean: f32,
    pub op: Option<Op>,
    /// The measures that its comparison speaks of, as "cheaper" does of a price.
    pub measures: Vec<String>,
    /// One of the lexicon's `HOLDS`.
    pub holds: Option<&'static str>,
    /// One of the lexicon's `NAMING`.
    pub names: Option<&'static str>,
    /// The kind of record that it is the noun of.
    pub head: Option<usize>,
    /// "And" or "or", if that joins it to the value before.
    pub joiner: Option<&'static str>,
    pub is_verb: bool,
    /// A noun for records follows it, with no small word between.
    pub is_modifier: bool,
    pub is_negated: bool,
    pub is_excepted: bool,
    /// It names a record to copy from.
    pub is_model: bool,
    pub is_owner: bool,
    /// The tools have no such word, and its stem is that of the nearest in meaning.
    pub is_guessed: bool,
    /// It comes from a remark, so it need not be used.
    pub is_optional: bool,
}

impl Phrase {
    pub fn is_value(&self) -> bool {
        match self.meaning {
            Meaning::Word => !self.is_verb && self.head.is_none() && !self.hits.is_empty(),
            Meaning::Every => false,
            _ => true,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.hits.iter().any(|hit| hit.likeness == Likeness::Whole)
    }

    pub fn follows(&self, words: &str) -> bool {
        self.lead.iter().any(|word| among(word, words))
    }

    pub fn is_plural(&self) -> bool {
        let last = self.written.to_lowercase();
        matches!(self.meaning, Meaning::Word)
            && !self.is_verb
            && (last.ends_with('s') && !last.ends_with("ss") && !last.ends_with("us") || last == "people")
    }
}
