//! The one question that a turn may ask: only where a wrong guess would be costly, and no default will do.

use std::sync::LazyLock;

use regex::Regex;

use super::Subtask;
use crate::text::pattern;

#[derive(Clone, Debug)]
pub struct Clarification {
    pub question: String,
    /// The words in doubt, and what stands before and after the answer in their place.
    words: String,
    around: (String, String),
}

/// Whether the reply to a question withdraws the request.
pub fn calls_off(answer: &str) -> bool {
    static CALLS_OFF: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^\W*(?:(?:oh|no|actually|just),? )*(?:no,? thanks?(?: you)?|nothing|never ?mind|(?:forget|cancel|skip|leave) (?:it|that)|cancel|stop)\W*$",
        )
    });
    CALLS_OFF.is_match(answer)
}

impl Clarification {
    /// For the first thing that is asked for, in which "it" can stand for nothing.
    pub fn about_reference(words: &str) -> Option<Self> {
        static BARE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)^(?<verb>(?:turn|switch|shut)(?: on| off)?|unlock|open|disarm|delete|remove|erase|cancel|send|buy|order|pay for) (?:it|that|this|them|those|that one|that thing)(?<rest> on| off| to \w+)?$",
            )
        });
        let found = BARE.captures(words)?;
        let (verb, rest) = (found["verb"].to_lowercase(), found.name("rest").map_or("", |rest| rest.as_str()));
        Some(Self {
            question: format!("What should I {verb}{rest}?"),
            words: words.to_owned(),
            around: (format!("{verb} "), rest.to_owned()),
        })
    }

    pub fn about(Subtask { text, skill, .. }: &Subtask) -> Option<Self> {
        let is_open = skill.says("ask-when", text) != Some(false) && skill.says("ask-unless", text) != Some(true);
        let question = skill.metadata("ask").filter(|_| is_open)?.to_owned();
        Some(Self { question, words: text.clone(), around: (format!("{text} "), String::new()) })
    }

    /// The utterance as it would have been said with the answer in it. `None` if the answer calls it off.
    pub fn settle(&self, utterance: &str, answer: &str) -> Option<String> {
        let answer = answer.trim().trim_end_matches(['.', '!']);
        let verb = |text: &str| text.split_whitespace().next().map(str::to_lowercase);
        let whole = if verb(answer) == verb(&self.words) {
            answer.to_owned()
        } else {
            format!("{}{answer}{}", self.around.0, self.around.1)
        };
        let settled = if utterance.contains(&self.words) {
            utterance.replacen(&self.words, &whole, 1)
        } else {
            format!("{utterance} {answer}")
        };
        (!calls_off(answer) && !answer.eq_ignore_ascii_case("no")).then_some(settled)
    }
}
