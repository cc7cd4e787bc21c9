//! Faction OS's plan object: a feature as tasks for coding agents.

mod args;
mod claims;
mod commands;
mod conventions;
mod dialect;
mod feature;
mod hook;
mod mcp_tools;
mod mining;
mod planning;
mod prompts;
mod read;
mod routes;
mod run_commands;
mod run_routes;
mod runs;
mod steering;
mod store;
mod survey;
mod tools;
mod view;
mod violation;

pub use dialect::Coding;
use feature::{Feature, LEAST_TOKENS, RULES, SelfVerify, Task, Verification, has_cue};
use prompts::only_reads;
use read::schema;
use violation::Violation;
