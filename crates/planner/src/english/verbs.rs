//! Verbs, and the kind of act that each asks for.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::{WordMap, WordSet, stem};
use crate::lexicon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Look,
    Compute,
    Create,
    Change,
    Remove,
    Send,
    Run,
}

fn verbs() -> impl Iterator<Item = (&'static str, Act)> {
    let classes = [
        ("VERB_LOOK", Act::Look),
        ("VERB_COMPUTE", Act::Compute),
        ("VERB_CREATE", Act::Create),
        ("VERB_CHANGE", Act::Change),
        ("VERB_REMOVE", Act::Remove),
        ("VERB_SEND", Act::Send),
        ("VERB_RUN", Act::Run),
    ];
    let of_class =
        |(class, act): (&str, Act)| lexicon::words::<BTreeSet<_>>(class).into_iter().map(move |verb| (verb, act));
    classes.into_iter().flat_map(of_class)
}

/// Verbs that are nouns as often, as in "the name and email of the author".
pub static ALSO_NOUNS: WordSet = WordSet::new(|| lexicon::words("ALSO_NOUNS"));

pub fn act_of(word: &str) -> Option<Act> {
    static BY_WORD: LazyLock<WordMap<&str, Act>> = LazyLock::new(|| verbs().collect());
    BY_WORD.get(word).copied()
}

/// The act of a verb in any form: "creates", "creating".
pub fn act_of_stem(wanted: &str) -> Option<Act> {
    static BY_STEM: LazyLock<WordMap<String, Act>> =
        LazyLock::new(|| verbs().map(|(verb, act)| (stem(verb), act)).collect());
    BY_STEM.get(wanted).copied()
}

/// The plain form of a verb that ends in "ing".
pub fn plain_form(wanted: &str) -> Option<&'static str> {
    verbs().map(|(verb, _)| verb).find(|verb| stem(verb) == wanted)
}

impl Act {
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Look | Self::Compute)
    }
}
