//! Verbs, and the kind of act that each asks for.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{WordSet, stem, word_set};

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

const ACTS: [(Act, &str); 7] = [
    (
        Act::Look,
        "get fetch retrieve obtain show display view check query inquire inquiry find search look lookup locate list read open print tell give provide see know browse discover identify describe grep cat recommend suggest inspect verify explore track monitor learn understand scan enumerate research investigate",
    ),
    (
        Act::Compute,
        "calculate compute determine convert analyze analyse estimate predict compare count sum solve translate summarize summarise classify evaluate assess validate encrypt decrypt sort extract measure simulate multiply divide subtract",
    ),
    (
        Act::Create,
        "create make add insert append write save store put dump record book reserve schedule order buy purchase register set build generate draw copy commit stage upload apply arrange rent export import install submit download overwrite collect",
    ),
    (
        Act::Change,
        "update modify modification change edit adjust alter replace substitute swap rename move switch reschedule mark assign enable disable turn merge reset unstage checkout postpone extend fix restart lock unlock resize crop compress zip unzip pull",
    ),
    (Act::Remove, "delete deletion remove erase drop cancel cancellation clear wipe kill stop close archive uninstall"),
    (
        Act::Send,
        "send email mail post notify fax share publish forward reply transfer pay sell call invite push remind deposit withdraw",
    ),
    (Act::Run, "run execute exec launch start play deploy perform"),
];

/// Verbs that are nouns as often, as in "the name and email of the author".
pub static ALSO_NOUNS: WordSet = word_set!(
    "list query search order record book schedule set email mail post share call transfer count sum view display print store copy commit stage
     archive mark change update start play measure estimate sort track monitor open close clear deposit rent purchase export import reply
     drop pay lock switch dump cat forward push modification deletion cancellation inquiry research"
);

pub fn act_of(word: &str) -> Option<Act> {
    static BY_WORD: LazyLock<HashMap<&str, Act>> =
        LazyLock::new(|| ACTS.iter().flat_map(|(act, verbs)| verbs.split(' ').map(|verb| (verb, *act))).collect());
    BY_WORD.get(word).copied()
}

/// The act of a verb in any form: "creates", "creating".
pub fn act_of_stem(wanted: &str) -> Option<Act> {
    static BY_STEM: LazyLock<HashMap<String, Act>> = LazyLock::new(|| {
        ACTS.iter().flat_map(|(act, verbs)| verbs.split(' ').map(|verb| (stem(verb), *act))).collect()
    });
    BY_STEM.get(wanted).copied()
}

/// The plain form of a verb that ends in "ing".
pub fn plain_form(wanted: &str) -> Option<&'static str> {
    ACTS.iter().flat_map(|(_, verbs)| verbs.split(' ')).find(|verb| stem(verb) == wanted)
}

impl Act {
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Look | Self::Compute)
    }
}
