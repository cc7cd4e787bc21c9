//! What the words of a task say about it.

use std::sync::LazyLock;

use crate::text::pattern;
use regex::Regex;

/// Only plain words count: a title such as "Verify e-mail addresses" may well ask for code. Quoted lines are the user's.
pub fn only_reads(prompt: &str) -> bool {
    static SAYS_SO: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:(?:change|modify|edit) no(?:thing| files?| code)|(?:do not|don't|without) (?:chang|modify|edit)(?:e|ing)? (?:any ?)?(?:source )?(?:files?|code|thing)|make no (?:code )?(?:changes|edits)|(?:this task|this) is read-only)(?:[.!;]|$)",
        )
    });
    static ORDERS_A_CHANGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)(?:^\W*|[.;:] |\b(?:and|then) )(?:add|fix|rename|create|implement|update|remove|delete|move|refactor|replace|correct|",
            r"document (?:\S+ ){0,6}in \S+\.\w+|",
            r"write (?:\w+ ){0,3}(?:tests?|docs?|\S+\.\w+))\b"
        ))
    });
    let mut own = prompt.lines().filter(|line| !line.starts_with('>'));
    own.clone().any(|line| SAYS_SO.is_match(line.trim_end())) && !own.any(|line| ORDERS_A_CHANGE.is_match(line))
}
