//! The second driver of the run machine: a run is a Temporal workflow, and a call is an activity.
//!
//! Invariant: `coordinator` and `workflow` are replayed from histories that earlier releases wrote. They read no clock,
//! file or variable, and must give the same commands in the same order for the same history.

mod activities;
mod client;
mod coordinator;
mod driver;
mod error;
mod following;
mod histories;
mod link;
mod mirror;
mod outputs;
mod state;
mod target;
mod tasks;
mod wire;
mod worker;
mod workflow;

pub use driver::Temporal;
pub use error::TemporalError;
pub use histories::{history, replay};
pub use target::{Target, read_settings};
pub use worker::{WorkerSetup, serve};
