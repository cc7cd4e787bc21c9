//! The files and the sampler's settings that a clause states.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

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
