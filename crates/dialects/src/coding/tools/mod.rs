//! Coding tasks: each is done in a git worktree of its own, and is merged once its check has passed.

mod agent;
mod git;
mod run_workspace;
mod settings;
mod source;
mod task;

pub use run_workspace::{RunWorkspace, remove_work};
pub use settings::{Commands, Settings};
pub use source::{LOCATION, TASK};
pub use task::TaskWorktree;
