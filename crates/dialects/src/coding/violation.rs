//! Where a plan object breaks its format.

use std::fmt;

#[derive(Debug)]
pub struct Violation {
    /// A JSON Pointer.
    pub path: String,
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", if self.path.is_empty() { "at the top" } else { &self.path }, self.message)
    }
}
