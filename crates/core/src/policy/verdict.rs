//! What the policy says of a call.

/// Ordered from the most lenient to the strictest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// One of the user's own rules names the call.
    Allow,
    Unruled,
    Confirm(String),
    Deny(String),
}
