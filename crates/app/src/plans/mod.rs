//! From a draft to a run that awaits approval.

mod checker;
mod keys;
mod saved;
mod submissions;
mod typed;

pub use checker::Checker;
pub use saved::saved_plans;
pub use submissions::{NamedOutput, Submission, Submissions};
pub(crate) use typed::Typed;
pub use typed::{as_typed, read_answer};
