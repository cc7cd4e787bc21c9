//! Tool sources, and the files and processes that their calls work with.
//!
//! Invariant: nothing here knows how a plan was made, or where a run is stored.

pub mod agents;
mod binary;
pub mod call;
pub mod dotenv;
pub mod files;
mod memory;
mod pacing;
mod paging;
mod place;
pub mod process;
pub mod sources;
pub mod system;
pub mod undo;
