//! What the words of a request can become.

use serde::Serialize;

/// What some words of the request became.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// They say what to do, and so chose a tool.
    Action,
    Value,
    /// A file, a folder or a table, or a kind of them.
    Place,
    /// They select, sort, count or sum.
    Operator,
    Condition,
    /// They stand for something earlier.
    Reference,
    Filler,
    Unused,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mark {
    pub words: String,
    pub role: Role,
}
