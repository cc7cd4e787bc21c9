//! Visual plans: the Plan envelope, and the keyword router with its older shape.

mod args;
mod commands;
mod dag;
mod dialect;
mod envelope;
mod goal;
mod planning;
mod readiness;
mod router;
mod routes;
mod settings;
mod stated;
mod tools;
mod translate;
mod view;

pub use dialect::Visual;
use goal::{EXECUTE, FOLLOWS_INSTRUCTION, Goal, KEEPS_IDENTITY, KINDS, LATEST, Refusal, TaskState, is_video};
