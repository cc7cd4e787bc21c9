//! What a clause says besides its skill: files, settings, and the picture that is wanted.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::Goal;
use crate::text::pattern;

/// The values that a clause states, and the words that are left to describe the picture.
#[derive(Default)]
pub(super) struct Stated {
    pub images: Vec<String>,
    pub mask: Option<String>,
    pub checkpoint: Option<String>,
    pub negative: Option<String>,
    pub params: Map<String, Value>,
    pub words: String,
}

pub(super) fn stated_in(clause: &str) -> Stated {
    static FILE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?i)(?<lead>,? ?\(?\b(?:(?:take|open|load|use|using|with|in|on|of|from) )?(?<is_mask>(?:the )?mask:? )?)?"#,
            r#"(?:"(?<quoted>[^"]+\.(?:png|jpe?g|webp))"|(?<bare>[^\s"(),:]+\.(?:png|jpe?g|webp))\b)(?<as_mask> as (?:the |a )?mask)?\)?"#
        ))
    });
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i),? (?:(?:at|in|with|and) )?(?:(?<width>\d{3,4}) ?[x×] ?(?<height>\d{3,4})|seed:? (?<seed>\d{1,15})|cfg:? (?<cfg>\d+(?:\.\d+)?))\b|",
            r"(?:,(?: with)?| using) (?<steps>\d{2,3}) (?:sampling )?steps\b|[,.;]? negative(?: prompt)?: ?(?<negative>.+)$|",
            r",? (?:using|with|on) (?:the )?(?:model |checkpoint )?(?:(?<file>\S+\.(?:safetensors|ckpt))|(?<family>flux|sdxl))(?: model| checkpoint)?\b"
        ))
    });
    static ENDS_SETTING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^(?:$|[^\w ]| (?:\d|(?:at|in|with|and|using|seed|cfg)\b))"));
    static OUTPUT_NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i),? (?:named|called|as) "?[^\s"]+\.(?:png|jpe?g|webp)"?$"#));
    // A name for the result is no picture to start from, unlike that in "the same as fox.png".
    let clause = if clause.contains("same") { clause.into() } else { OUTPUT_NAME.replace(clause, "") };
    let mut stated = Stated::default();
    let without_files = FILE.replace_all(&clause, |found: &regex::Captures<'_>| {
        let path = found.name("quoted").or(found.name("bare")).map(|path| path.as_str().to_owned());
        let is_mask = found.name("is_mask").or(found.name("as_mask")).is_some()
            || path.as_ref().is_some_and(|path| path.to_lowercase().contains("mask"));
        if is_mask {
            stated.mask = path;
        } else {
            stated.images.extend(path);
        }
        if found.name("lead").is_none_or(|lead| lead.as_str().trim().is_empty()) { " it" } else { "" }
    });
    // In "with flux lines", the word describes the picture.
    let is_setting = |found: &regex::Captures<'_>| {
        let rest = &without_files[found.get_match().end()..];
        found.name("family").is_none_or(|family| family.end() < found.get_match().end() || ENDS_SETTING.is_match(rest))
    };
    for found in VALUE.captures_iter(&without_files).filter(is_setting) {
        let number =
            |name: &str| Some((name.to_owned(), found.name(name)?.as_str().parse::<serde_json::Number>().ok()?.into()));
        stated.params.extend(["width", "height", "seed", "steps", "cfg"].into_iter().filter_map(number));
        let text = |name: &str| found.name(name).map(|part| part.as_str().to_owned());
        let family = text("family").map(|family| format!("*{}*", family.to_lowercase().trim_start_matches("sd")));
        stated.checkpoint = stated.checkpoint.take().or(text("file")).or(family);
        stated.negative = stated.negative.take().or(text("negative"));
    }
    let unless_setting =
        |found: &regex::Captures<'_>| if is_setting(found) { String::new() } else { found[0].to_owned() };
    stated.words = VALUE.replace_all(&without_files, unless_setting).split_whitespace().collect::<Vec<_>>().join(" ");
    stated
}

/// A diffusion model is told what to show, and not what to do. Returns that, and what it must not show.
pub(super) fn prompt_of(goal: Goal, words: &str) -> (String, Option<String>) {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        [
        r"^(?:(?:an?|the) .*|(?:'d like|would like|(?:come|dream|whip|cook|start|begin) (?:up with|up|with)|can i \w+|\S+)(?: me| us)?:? (?:an? (?:image|picture) of )?(?<wanted>.+))$",
        r"^(?:remove|erase|delete|get rid of|take out|paint out|edit out) (?<unwanted>.+)$|^(?:replace|swap|change|turn|fill|inpaint)\b.* (?:with|for|to|into) (?<wanted>.+)$|^(?:add|insert|put) (?<added>.+)$",
        r"^(?:.*?\b(?:background|backdrop|bg)\b.*? (?:with|to|for|into)|make the \w+|(?:put|place|move) \w+ (?:in front of|in|on|at|to|against)) (?<wanted>.+)$",
        r"^(?:(?:make|turn|convert|transform|render|redraw|repaint|restyle|give) (?:it|this|that|the \w+|\w+)(?: look like| into| to| as| in)?|apply) (?<wanted>.+?)(?: to it)?$",
        r"$^",
    ].map(|text| pattern(&format!("(?i){text}")))
    });
    let found = PATTERNS[goal as usize].captures(words);
    let part = |name: &str| Some(found.as_ref()?.name(name)?.as_str().to_owned());
    match (goal, part("unwanted")) {
        (Goal::PreserveFace, _) => ("the same face".to_owned(), None),
        (_, Some(unwanted)) => ("the context, continued seamlessly".to_owned(), Some(unwanted)),
        (_, None) => (part("wanted").or(part("added")).unwrap_or_else(|| words.to_owned()), None),
    }
}

/// The thing that an inpainting changes, which a mask workflow is asked to find.
pub(super) fn region_of(words: &str) -> Option<String> {
    static CHANGED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)^(?:remove|erase|delete|get rid of|(?:take|paint|edit) out|replace|swap|change|turn|fill|inpaint|fix|repair|retouch|recolou?r|hide) ",
            r"(?<region>.+?)(?: (?:with|for|to|into|from) .*)?$"
        ))
    });
    Some(CHANGED.captures(words)?["region"].to_owned())
}
