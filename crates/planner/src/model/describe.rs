//! A tool in as few tokens as a model can work with.

use planwright_core::schema::{Shape, Types};
use planwright_core::text::{clip, first_sentence};
use planwright_core::tool::Tool;

const MOST_ARGUMENTS: usize = 30;
const MOST_CHOICES: usize = 20;
const OUTPUT_CHARS: usize = 500;

/// On one line, so that a tool's text cannot pass for a part of the prompt.
fn flat(text: &str, limit: usize) -> String {
    clip(&text.split_whitespace().take(limit).collect::<Vec<_>>().join(" "), limit).into_owned()
}

/// A type in the manner of TypeScript, which models read well.
fn type_of(shape: &Shape<'_>, depth: usize) -> String {
    let (choices, names) = (shape.choices(), shape.field_names());
    match () {
        () if (1..=MOST_CHOICES).contains(&choices.len()) => {
            choices.iter().map(|choice| flat(&choice.to_string(), 60)).collect::<Vec<_>>().join("|")
        }
        () if shape.types.is_only(Types::ARRAY) && depth > 0 => format!("{}[]", type_of(&shape.element(), depth - 1)),
        () if !names.is_empty() && depth > 0 => {
            let field = |name: &&str| format!("{}: {}", flat(name, 60), type_of(&shape.child_or_any(name), depth - 1));
            format!("{{{}}}", names.iter().take(MOST_ARGUMENTS / 2).map(field).collect::<Vec<_>>().join(", "))
        }
        () => {
            let kinds = [
                (Types::STRING, "string"),
                (Types::INTEGER, "integer"),
                (Types::NUMBER, "number"),
                (Types::BOOLEAN, "boolean"),
                (Types::ARRAY, "array"),
                (Types::OBJECT, "object"),
            ];
            kinds.into_iter().find(|(kind, _)| shape.types.is_only(*kind)).map_or("any", |(_, name)| name).to_owned()
        }
    }
}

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
    let input = tool.input();
    let argument = |(name, is_required): (&str, bool)| {
        let shape = input.child_or_any(name);
        let (kind, optional) = (type_of(&shape, 3), if is_required { "" } else { ", optional" });
        format!("\n  {} ({kind}{optional}): {}", flat(name, 60), flat(shape.text("description"), 200))
            .trim_end_matches([':', ' '])
            .to_owned()
    };
    format!(
        "{}: {}{}",
        tool.name,
        flat(&tool.description, 500),
        arguments(&input).into_iter().map(argument).collect::<String>()
    )
}

/// Also with what it gives, which a later step may take.
pub fn in_full(tool: &Tool) -> String {
    let gives = tool.output_schema.as_ref().map(|_| {
        let ever_shallower = (0..5).rev().map(|depth| type_of(&tool.output(), depth));
        format!("\n  -> {}", ever_shallower.into_iter().find(|text| text.len() <= OUTPUT_CHARS).unwrap_or_default())
    });
    let notes = tool.entry["metadata"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, note)| flat(&format!("{name}: {note}"), 200));
    let notes = Some(notes.collect::<Vec<_>>().join("; "))
        .filter(|notes| !notes.is_empty())
        .map(|notes| format!("\n  ({notes})"));
    for_calling(tool) + &gives.unwrap_or_default() + &notes.unwrap_or_default()
}

pub fn in_brief(tool: &Tool) -> String {
    let argument =
        |(name, is_required): (&str, bool)| format!("{}{}", flat(name, 60), if is_required { "" } else { "?" });
    let names: Vec<String> = arguments(&tool.input()).into_iter().map(argument).collect();
    format!("{}({}): {}", tool.name, names.join(", "), flat(first_sentence(&tool.description), 110))
}
