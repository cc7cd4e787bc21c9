//! The command line, through the real binary. Faults come from fakes; `peers` has the real servers.

#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod approval;
mod builtin;
mod checking;
mod coding_plans;
mod coding_runs;
mod comparing;
mod conditions;
mod crashes;
mod credentials;
mod deciding_once;
mod docs;
mod doubts;
mod elements;
mod encodings;
mod errands;
mod everyday;
mod file_tools;
mod fixed_args;
mod gate;
mod gate_over_http;
mod jq;
mod keeping;
mod keys;
mod large_values;
mod layout;
mod learning;
mod library;
mod login;
mod mcp;
mod mcp_server;
mod model_planning;
mod model_steps;
mod numbers;
mod offline;
mod openapi;
mod outcomes;
mod pack;
mod planning;
mod providers;
mod ranking;
mod registering;
mod retrying;
mod reviewing;
mod revisions;
mod roster;
mod running;
mod searching;
mod seen;
mod serving;
mod settings;
mod sources;
mod stakes;
mod stores;
mod teaching;
mod undoing;
mod visual_plans;
mod visual_runs;
mod writers;
