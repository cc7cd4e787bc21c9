//! The second driver of the run machine: a run is a Temporal workflow, and a call is an activity.
//!
//! Invariant: `driver` and `workflow` are replayed from histories that earlier releases wrote. They read no clock,
//! file or variable, and must give the same commands in the same order for the same history.

mod activities;
mod client;
mod driver;
mod histories;
mod outputs;
mod target;
mod tasks;
mod wire;
mod worker;
mod workflow;

pub use client::Connected;
pub use histories::{history, replay};
pub use target::{Target, read_settings};
pub use worker::{Crew, serve};
