//! The log's environment variables, and how a wrong one is reported.

use std::sync::Arc;

/// Tells the user of a fault in the log itself, which never fails a command.
pub type Warn = Arc<dyn Fn(&str) + Send + Sync>;

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
