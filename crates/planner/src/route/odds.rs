//! Whether a tool does the kind of thing that the words ask for, where it has been chosen for their subject.

use planwright_core::policy::SHELL_TOOL;
use planwright_core::tool::{Effect, Tool};

use crate::english::verbs::{Act, act_of};
use crate::english::{among, split_words, words};

/// Whether the words want to be told something, and nothing changed.
pub fn only_asks(text: &str) -> bool {
    let said = split_words(text);
    let told =
        [&["let", "me", "know"][..], &["tell", "me"]].into_iter().find(|lead| said.iter().take(lead.len()).eq(*lead));
    let word = |at: usize| said.get(at + told.map_or(0, <[_]>::len)).map_or("", String::as_str);
    (words::QUESTION.has(word(0)) && word(1) != "about")
        || among(word(0), "whats wheres hows whens is are was were am did does has show list read")
        || (word(0) == "check" && !said.iter().any(|later| later == "off"))
        || (word(0) == "do" && among(word(1), "i we"))
}

/// A question is not answered by a change, and nothing is called off by making one more of it.
pub fn is_at_odds(text: &str, tool: &Tool) -> bool {
    let name = split_words(tool.name.rsplit("__").next().unwrap_or_default());
    let verb = name.iter().find_map(|word| Some((word.as_str(), act_of(word)?)));
    let Some((verb, act)) = verb.filter(|_| tool.effect() != Effect::Reads && tool.name != SHELL_TOOL) else {
        return false;
    };
    let calls_off =
        split_words(text).first().is_some_and(|first| among(first, "cancel delete remove erase clear stop"));
    (only_asks(text) && !act.only_reads() && act != Act::Run)
        || (calls_off && among(verb, "add append create insert start schedule"))
}
