//! Finds standing instructions in what people have typed to coding agents, and in a project's notes for them.

use std::sync::LazyLock;

use planwright_core::document::{json_lines, parse_json};
use regex::Regex;
use serde_json::Value;

use crate::text::pattern;

const LONGEST: usize = 300;

pub struct Finding {
    pub text: String,
    /// Counted from 1. In a file that is one JSON document, the number of the message.
    pub line: usize,
    /// In milliseconds since the Unix epoch.
    pub said_at: Option<u64>,
}

pub struct Mined {
    pub findings: Vec<Finding>,
    /// The messages that a person typed.
    pub messages: usize,
    pub unreadable_lines: usize,
}

/// What a person typed, in the records of Claude Code, Codex or Gemini CLI. Tools' results and sub-agents' prompts are not.
fn typed(record: &Value) -> Option<String> {
    if ["isSidechain", "isMeta", "isCompactSummary"].iter().any(|flag| record[flag] == true)
        || record.get("toolUseResult").is_some()
    {
        return None;
    }
    let content = match record["type"].as_str() {
        Some("user") => [&record["message"]["content"], &record["content"], &record["message"]]
            .into_iter()
            .find(|content| !content.is_null())?,
        Some("response_item") if record["payload"]["role"] == "user" => &record["payload"]["content"],
        Some("event_msg") if record["payload"]["type"] == "user_message" => &record["payload"]["message"],
        None | Some("message") if record["role"] == "user" => &record["content"],
        _ => return None,
    };
    let blocks = content
        .as_array()
        .into_iter()
        .flatten()
        .filter(|block| block["type"] != "tool_result")
        .filter_map(|block| block["text"].as_str());
    // Clients put text of their own into the user's turn, inside tags or under a heading.
    let own = content.as_str().into_iter().chain(blocks).filter(|text| !text.starts_with("# AGENTS.md"));
    static TAGGED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?sm)<[a-z]+[-_][a-z_-]+>.*?</[a-z]+[-_][a-z_-]+>|^<[a-z]+[-_][a-z_-]+>.*"));
    Some(own.map(|text| TAGGED.replace_all(text, "")).collect::<Vec<_>>().join("\n"))
        .filter(|text| !text.trim().is_empty())
}

pub fn in_transcript(text: &str) -> Mined {
    let mut mined = Mined { findings: Vec::new(), messages: 0, unreadable_lines: 0 };
    let records: Vec<(usize, Option<Value>)> = match parse_json(text) {
        Ok(Value::Array(all)) => (1..).zip(all.into_iter().map(Some)).collect(),
        Ok(mut whole) if whole["messages"].is_array() => return in_transcript(&whole["messages"].take().to_string()),
        _ if text.trim_start().starts_with('{') => json_lines(text).map(|(line, record)| (line, record.ok())).collect(),
        // aider keeps a Markdown file, with this mark before each line of the user's.
        _ => (1..)
            .zip(text.lines())
            .filter_map(|(line, text)| {
                Some((line, Some(serde_json::json!({"role": "user", "content": text.strip_prefix("#### ")?}))))
            })
            .collect(),
    };
    for (line, record) in records {
        mined.unreadable_lines += usize::from(record.is_none());
        let Some((record, said)) = record.as_ref().and_then(|record| Some((record, typed(record)?))) else { continue };
        let said_at = record["timestamp"]
            .as_str()
            .and_then(|time| time.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok());
        mined.messages += 1;
        let standing = prose(&said)
            .into_iter()
            .flat_map(|(_, paragraph)| sentences(&paragraph))
            .filter(|sentence| is_standing(sentence));
        mined.findings.extend(standing.map(|text| Finding { text, line, said_at }));
    }
    mined
}

/// All of AGENTS.md is meant to stand, so any instruction in it counts.
pub fn in_instructions(text: &str) -> Vec<Finding> {
    static INSTRUCTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:no|use|run|keep|write|add|put|prefer|avoid|follow|name|format|make|ensure|include|update|commit|test|check|place|store|return|document|import|wrap|handle|log|indent|install|lint)\b|^\w+(?: \w+)?: \S+$|\b(?:always|never|must|should|do not|don'?ts?|avoid|forbidden|prohibited|only|instead of|go in|live in|belong)\b",
        )
    });
    let found = prose(text).into_iter().flat_map(|(line, paragraph)| {
        sentences(&paragraph).into_iter().map(move |text| Finding { text, line, said_at: None })
    });
    found.filter(|finding| INSTRUCTS.is_match(&finding.text) || is_standing(&finding.text)).collect()
}

/// A list means nothing without the "Never:" that leads it, so each of its items gets those words.
fn lead_of(line: &str) -> Option<String> {
    static RULES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\b(?:always|never|must|avoid|do not|don'?ts?|forbidden|prohibited)\b"));
    let words = line.trim_matches(['#', '*', ' ']);
    ((line.starts_with('#') || words.ends_with(':')) && RULES.is_match(words))
        .then(|| format!("{}: ", words.trim_end_matches([':', '*'])))
}

/// Paragraphs and list items with their first lines, without quotations, headings and code that nothing leads.
fn prose(text: &str) -> Vec<(usize, String)> {
    static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+]|[0-9]+[.)]) +"));
    let (mut all, mut in_code, mut is_open, mut lead): (Vec<(usize, String)>, _, _, _) =
        (Vec::new(), false, false, None);
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let is_fence = line.starts_with("```");
        in_code ^= is_fence;
        let (is_item, is_prose) = (
            BULLET.is_match(line),
            !in_code && !line.is_empty() && !line.starts_with(['#', '>', '|', '<']) && !is_fence,
        );
        if !in_code && !line.is_empty() && ((!is_item && (!is_open || !is_prose)) || line.ends_with(':')) {
            lead = lead_of(&BULLET.replace(line, ""));
        }
        match (all.last_mut().filter(|_| is_open && !is_item && !is_standing(line)), lead.as_deref()) {
            (_, Some(lead)) if in_code && !is_fence && !line.is_empty() => {
                all.push((number, format!("{lead}`{line}`")))
            }
            _ if !is_prose => {}
            (Some((_, paragraph)), _) => *paragraph += &format!(" {line}"),
            (None, lead) => all.push((
                number,
                format!(
                    "{}{}",
                    lead.filter(|_| is_item && !line.ends_with(':')).unwrap_or_default(),
                    BULLET.replace(line, "")
                ),
            )),
        }
        is_open = is_prose;
    }
    all
}

fn sentences(paragraph: &str) -> Vec<String> {
    static END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w{2}[`)]?[.!?]+|[`)][.!?]) +"));
    let split = END.replace_all(paragraph, "$1\n").replace("**", "");
    let whole = split
        .lines()
        .map(str::trim)
        .filter(|text| text.len() <= LONGEST && text.contains(' ') && !text.ends_with(['?', ':']));
    whole.map(str::to_owned).collect()
}

fn is_standing(sentence: &str) -> bool {
    static STANDS: LazyLock<Regex> = LazyLock::new(|| {
        let opening = r"(?:^|[,;:] |\b(?:and|but|also|please|so|we|you|should|must) )";
        let forms = [
            format!(r"{opening}(?:always|never|don'?t ever|do not ever|stop using|prefer|remember (?:to|that)) \S"),
 r"^(?:please )?avoid \S|^no,? use \S|^make sure\b.*\b(?:every|each|whenever)\b".to_owned(),
            format!(r"{opening}(?:don'?t|do not|no longer) (?:use|commit|push|add|import|mock|edit|modify|touch|put) "),
            r"\b(?:from now on|going forward|in (?:the )?future|as a rule|by convention|our convention)\b|\bin this (?:repo|project|codebase),? \w|\bi (?:told you|prefer)\b".to_owned(),
            r"\buse \S+(?: \S+){0,4}?,? (?:not|instead of|rather than) \S|(?:^|[,;] )we (?:only )?use ".to_owned(),
        ];
        pattern(&format!("(?i){}", forms.join("|")))
    });
    static PASSES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:never ?mind|for now|this time|just this once|yet|(?:always|never) (?:\w*[^eb\W]ed|agreed|\w+[^s\W]s|seen|got|said|saw|knew))\b|^(?:why|what|how|where|find|explain|is|does)\b",
        )
    });
    STANDS.is_match(sentence) && !PASSES.is_match(sentence)
}
