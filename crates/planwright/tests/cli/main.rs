//! The command line, through the real binary. Faults come from fakes; `peers` has the real servers.

#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod approval;
mod builtin;
mod checking;
mod clocks;
mod coding_plans;
mod coding_runs;
mod crashes;
mod docs;
mod elements;
mod errands;
mod everyday;
mod file_tools;
mod fixed_args;
mod gate;
mod gate_over_http;
mod jq;
mod keeping;
mod layout;
mod learning;
mod library;
mod login;
mod mcp;
mod mcp_server;
mod model_planning;
mod model_steps;
mod openapi;
mod outcomes;
mod pack;
mod planning;
mod providers;
mod ranking;
mod registering;
mod reviewing;
mod revisions;
mod roster;
mod running;
mod secrets;
mod seen;
mod serving;
mod settings;
mod sources;
mod stores;
mod supervising;
mod teaching;
mod visual_plans;
mod visual_runs;
