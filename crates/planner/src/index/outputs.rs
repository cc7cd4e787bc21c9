//! The fields that a tool's output schema promises.

use std::collections::VecDeque;

use planwright_core::pointer::join;
use planwright_core::schema::Types;
use planwright_core::tool::Tool;

use crate::english;

const MOST_FIELDS: usize = 80;
const DEEPEST: usize = 3;

#[derive(Clone, Debug)]
pub struct Field {
    /// Through the first element of each list on the way. Empty for the whole output.
    pub pointer: String,
    pub name: Vec<String>,
    /// The stems of the fields that hold this one.
    pub owners: Vec<String>,
    pub description: Vec<String>,
    pub types: Types,
    pub depth: usize,
}

/// The whole output first, and then its fields from the shallowest.
pub(super) fn of(tool: &Tool) -> Vec<Field> {
    let whole = Field {
        pointer: String::new(),
        name: Vec::new(),
        owners: Vec::new(),
        description: Vec::new(),
        types: tool.output().types,
        depth: 0,
    };
    let (mut fields, mut pending) = (Vec::new(), VecDeque::from([(whole, tool.output())]));
    while let Some((field, shape)) = pending.pop_front().filter(|_| fields.len() < MOST_FIELDS) {
        let is_list = shape.types.is_only(Types::ARRAY);
        let (base, holder) =
            if is_list { (join(&field.pointer, 0), shape.element()) } else { (field.pointer.clone(), shape) };
        for name in holder.field_names().into_iter().take(MOST_FIELDS).filter(|_| field.depth < DEEPEST) {
            let child = holder.child_or_any(name);
            let inner = Field {
                pointer: join(&base, name),
                name: english::terms(name),
                owners: [&field.owners[..], &field.name].concat(),
                description: english::terms(child.text("description")),
                types: child.types,
                depth: field.depth + 1,
            };
            pending.push_back((inner, child));
        }
        fields.push(field);
    }
    fields
}
