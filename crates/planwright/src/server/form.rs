//! A tool's schemas as the page's editor needs them: its fields, and the parts of its output that can be picked.

use planwright_app::describe;
use planwright_app::plans::as_typed;
use planwright_core::pointer::join;
use planwright_core::schema::{Shape, Types};
use planwright_core::tool::Tool;
use serde::Serialize;
use utoipa::ToSchema;

const MOST_PARTS: usize = 60;
const DEEPEST: usize = 3;

#[derive(Serialize, ToSchema)]
pub struct ToolForm {
    fields: Vec<Field>,
    /// Pointers into the output, as it is declared or has been seen. In a list they name the first element.
    outputs: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct Field {
    name: String,
    /// Its type, in words.
    kind: String,
    description: String,
    required: bool,
    /// Each as it is typed.
    choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<String>,
}

impl ToolForm {
    pub fn of(tool: &Tool) -> Self {
        let (input, required) = (tool.input(), tool.input().always_required());
        let field = |name: &str| {
            let shape = input.child_or_any(name);
            let truths = shape.types.is_only(Types::BOOLEAN).then(|| ["true", "false"].map(str::to_owned));
            let choices = shape.choices().into_iter().map(|choice| as_typed(describe::typed(choice)));
            Field {
                name: name.to_owned(),
                kind: shape.types.to_string(),
                description: shape.text("description").to_owned(),
                required: required.contains(&name),
                choices: truths.map_or_else(|| choices.collect(), Vec::from),
                default: shape.keyword("default").map(describe::typed),
            }
        };
        let output = tool.output_schema.as_ref().or(tool.seen_output.as_ref());
        Self {
            fields: input.field_names().into_iter().map(field).collect(),
            outputs: output.map(|schema| parts_of(Shape::of(schema))).unwrap_or_default(),
        }
    }
}

/// The shallow ones first.
fn parts_of(output: Shape<'_>) -> Vec<String> {
    let (mut parts, mut level) = (Vec::new(), vec![(String::new(), output)]);
    for _ in 0..DEEPEST {
        let mut next = Vec::new();
        for (path, shape) in &level {
            next.extend(shape.types.is_only(Types::ARRAY).then(|| (join(path, "0"), shape.element())));
            next.extend(shape.field_names().into_iter().map(|name| (join(path, name), shape.child_or_any(name))));
        }
        next.truncate(MOST_PARTS - parts.len());
        parts.extend(next.iter().map(|(path, _)| path.clone()));
        level = next;
    }
    parts
}
