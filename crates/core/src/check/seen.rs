//! Warns of a path that a tool's earlier outputs did not have. Those are only a hint, so nothing here is an error.

use crate::diagnostic::{Code, Diagnostics};
use crate::plan::{Reference, Step};
use crate::schema::{Shape, Types};
use crate::seen::IN_TEXT;
use crate::text::suggest;
use crate::tool::Tool;

/// The shape that was seen of what `reference` takes from `producer`, if there is one and the path lies in it.
pub(super) fn follow_reference<'a>(
    reference: &Reference,
    producer: &Step,
    tool: &'a Tool,
    inner: &str,
    path: &str,
    faults: &mut Diagnostics,
) -> Option<Shape<'a>> {
    let seen = tool.seen_output.as_ref().filter(|_| reference.default.is_none())?;
    if seen[IN_TEXT] != true {
        return follow(&Shape::of(seen), inner, &format!("the output of `{}`", producer.id), path, faults);
    }
    if !inner.is_empty() {
        let message = format!("in earlier calls, the output of `{}` was text, with nothing at `{inner}`", producer.id);
        faults.warning(Code::BadReference, path, message, "read it first with a `jq` step whose filter is `data`");
    }
    None
}

pub(super) fn follow<'a>(
    seen: &Shape<'a>,
    inner: &str,
    owner: &str,
    path: &str,
    faults: &mut Diagnostics,
) -> Option<Shape<'a>> {
    let (reached, token) = match seen.at(inner) {
        Ok(found) => return Some(found),
        Err(missing) => missing,
    };
    let help = match reached.field_names() {
        // What has only been null may be anything.
        _ if reached.types == Types::NULL => return None,
        fields if fields.is_empty() => format!("that was {}, which has no field `{token}`", reached.types),
        fields => suggest(&token, "fields that were seen", fields.into_iter()),
    };
    faults.warning(Code::BadReference, path, format!("in earlier calls, {owner} had nothing at `{inner}`"), help);
    None
}
