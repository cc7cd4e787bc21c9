//! Stored runs: finding them, and showing them to people and programs.

mod brief;
pub mod exporting;
mod finding;
pub mod pruning;
mod redating;
mod report;
mod reports;
mod requests;
pub mod results;
pub mod saving;
mod stakes;

pub use brief::{Excerpt, InboxItem, ListedRun, Part, RunBrief, StepBrief, media_type};
pub use finding::Runs;
pub use report::{Outcome, Page, RunLine, RunReport, StepReport, run_statuses, time};
pub use reports::{Detail, Reports};
pub use requests::{Request, StepStake};
pub use stakes::Stakes;
