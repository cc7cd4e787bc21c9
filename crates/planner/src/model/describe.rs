//! A tool in as few tokens as a model can work with.

use planwright_core::schema::Shape;
use planwright_core::seen::IN_TEXT;
use planwright_core::text::first_sentence;
use planwright_core::tool::{Effect, Tool};
use serde_json::Value;

use super::outline::{flat, outline, outline_of_output};
use crate::english::terms;

const MOST_ARGUMENTS: usize = 30;
const ARGUMENT_CHARS: usize = 800;
const OUTPUT_CHARS: usize = 500;

/// The arguments' names, each with whether it is required. Where there are too many, optional ones are left out.
fn arguments<'a>(input: &Shape<'a>) -> Vec<(&'a str, bool)> {
    let (required, mut room) = (input.required(), MOST_ARGUMENTS);
    let all = input.field_names().into_iter().map(|name| (name, required.contains(&name)));
    all.filter(|(_, is_required)| {
        room = room.saturating_sub(1);
        *is_required || room > 0
    })
    .collect()
}

/// With each argument's type and meaning.
pub fn for_calling(tool: &Tool) -> String {
    with_arguments(tool, &[])
}

/// `keywords` are those of an argument's schema that are told too.
fn with_arguments(tool: &Tool, keywords: &[&str]) -> String {
    let input = tool.input();
    let argument = |(name, is_required): (&str, bool)| {
        let shape = input.child_or_any(name);
        let (kind, optional) = (outline(&shape, &[], ARGUMENT_CHARS), if is_required { "" } else { ", optional" });
        let told = |keyword: &&str| Some(format!(", {keyword} {}", flat(&shape.keyword(keyword)?.to_string(), 40)));
        let more: String = keywords.iter().filter_map(told).collect();
        format!("\n  {} ({kind}{optional}{more}): {}", flat(name, 60), flat(shape.text("description"), 200))
            .trim_end_matches([':', ' '])
            .to_owned()
    };
    let mut lines: Vec<String> = arguments(&input).into_iter().map(argument).collect();
    let rest = input.field_names().len() - lines.len();
    lines.extend((rest > 0).then(|| format!("\n  … {rest} more, all optional")));
    format!("{}: {}{}", tool.name, flat(&tool.description, 500), lines.concat())
}

/// Of a large one, what the request names comes first. Records that a plan selects among `need_room`.
pub fn shape(schema: &Value, request: &str, needs_room: bool) -> String {
    let outline = outline_of_output(&Shape::of(schema), &terms(request), OUTPUT_CHARS * if needs_room { 3 } else { 1 });
    if schema[IN_TEXT] == true { format!("a text, which jq's `data` reads as {outline}") } else { outline }
}

/// Also with what it gives, which a later step may take.
pub fn in_full(tool: &Tool, request: &str) -> String {
    let lists = tool.is_live() && tool.effect() == Effect::Reads;
    let gives = tool.known_output().map(|schema| format!("\n  -> {}", shape(schema, request, lists)));
    let notes = tool.entry["metadata"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, note)| flat(&format!("{name}: {note}"), 200));
    let notes = Some(notes.collect::<Vec<_>>().join("; "))
        .filter(|notes| !notes.is_empty())
        .map(|notes| format!("\n  ({notes})"));
    with_arguments(tool, &["default", "maximum", "format"]) + &gives.unwrap_or_default() + &notes.unwrap_or_default()
}

pub fn in_brief(tool: &Tool) -> String {
    let argument =
        |(name, is_required): (&str, bool)| format!("{}{}", flat(name, 60), if is_required { "" } else { "?" });
    let names: Vec<String> = arguments(&tool.input()).into_iter().map(argument).collect();
    format!("{}({}): {}", tool.name, names.join(", "), flat(first_sentence(&tool.description), 110))
}
