//! Coding tasks: each is done in a git worktree of its own, and is merged once its check has passed.

mod agent;
mod assertions;
mod building;
mod check_files;
mod consulting;
mod copies;
mod ends;
mod gates;
mod git;
mod handing_in;
mod log;
mod prompt;
pub mod readiness;
mod records;
mod repository;
mod room;
mod run_workspace;
mod running;
mod settings;
mod snapshot;
mod source;
mod submodules;
mod summary;
mod task;
mod transcript;
pub mod watching;
mod weakening;
mod worktree;

pub use consulting::consult;
pub use log::LogPage;
pub use run_workspace::{RunWorkspace, remove_work};
pub use settings::{Commands, Settings};
pub use source::{END, LOCATION, START, TASK};
pub use task::Task;
pub use transcript::Cost;
