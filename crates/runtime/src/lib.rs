//! Tool sources, the store and the embedded driver of the run machine.
//!
//! Invariant: nothing here knows how a plan was made.

pub mod agents;
pub mod call;
pub mod files;
mod http;
pub mod notify;
pub mod process;
pub mod remote;
mod room;
pub mod runner;
pub mod secrets;
pub mod sources;
pub mod store;
pub mod survey;
pub mod system;
pub mod undo;
