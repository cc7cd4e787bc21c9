//! What a person types for a value, in which `@ID` or `@ID/POINTER` stands for a step's output.

use planwright_core::plan::{Draft, Question};
use planwright_core::schema::{Shape, Types};
use planwright_core::text::suggest;
use serde_json::Value;

use crate::Error;

pub(crate) enum Typed<'a> {
    Text(&'a str),
    Output { step: &'a str, pointer: &'a str },
}

fn looks_like_reference(text: &str) -> bool {
    let name = text.trim_end().trim_start_matches('@').split('/').next().unwrap_or_default();
    text.starts_with('@') && !name.is_empty() && !name.contains(char::is_whitespace)
}

/// What to type to get this very text.
pub fn as_typed(text: String) -> String {
    if looks_like_reference(&text) { format!("@{text}") } else { text }
}

impl<'a> Typed<'a> {
    /// A misspelt id is an error, since as text it would be sent on unnoticed.
    pub fn read(typed: &'a str, draft: &Draft) -> Result<Self, Error> {
        let Some(rest) = typed.strip_prefix('@').filter(|_| looks_like_reference(typed)) else {
            return Ok(Self::Text(typed));
        };
        if rest.starts_with('@') {
            return Ok(Self::Text(rest));
        }
        let rest = rest.trim_end();
        let (step, pointer) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        draft.step(step).map(|_| Self::Output { step, pointer }).ok_or_else(|| {
            let steps = suggest(step, "steps", draft.steps.iter().map(|step| step.id.as_str()));
            Error::bad_input(format!("there is no step `{step}`; {steps}. For the text `@{rest}`, type `@@{rest}`"))
        })
    }
}

/// Reads an answer by the schema of its place. A wrong one is refused now, while it can still be corrected.
pub fn read_answer(
    question: &Question,
    tool: Option<&planwright_core::tool::Tool>,
    typed: &str,
) -> Result<Value, Error> {
    let bad = |cause: String| Error::bad_input(format!("`{}` cannot be `{typed}`: {cause}", question.name()));
    let is_inside_form = question.path.contains("/$");
    let shape = match (question.path.strip_prefix("/args"), tool) {
        _ if question.path.contains("/$text/") => Shape::typed(Types::STRING),
        _ if is_inside_form => Shape::any(),
        (Some(place), Some(tool)) => tool.input().at(place).unwrap_or_else(|_| Shape::any()),
        _ if question.path == "/for_each" => Shape::typed(Types::ARRAY),
        _ if question.path.starts_with("/when") => Shape::typed(Types::BOOLEAN),
        _ => Shape::any(),
    };
    let value = shape.read(typed);
    if !shape.types.overlaps(Types::of(&value)) {
        return Err(bad(format!("{} is wanted", shape.types)));
    }
    shape.validate(&value).map_err(|cause| bad(cause.into()))?;
    Ok(value)
}
