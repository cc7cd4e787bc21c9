//! The tools behind the skills that need no service: timers, alarms, reminders, notes, lists and the time.

mod entry;
mod steps;
mod store;
mod tools;

pub use steps::step_for;
pub use store::Agenda;
pub use tools::{SAID, Tools, has_tool};
