//! The command line, through the real binary. Faults come from fakes; `peers` has the real servers.

#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod approval;
mod builtin;
mod checking;
mod crashes;
mod learning;
mod library;
mod mcp;
mod model_planning;
mod model_steps;
mod openapi;
mod planning;
mod providers;
mod revisions;
mod running;
mod settings;
mod sources;
