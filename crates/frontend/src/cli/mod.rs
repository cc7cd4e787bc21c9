//! The terminal, and the parts of commands that any of them may need.

mod args;
mod context;
pub mod driving;
mod launching;
pub mod progress;
pub mod repairing;
pub mod review;
pub mod settings_edit;
mod supervising;
mod terminal;

pub use args::{DriveArgs, Global, RetryArgs, at_least_one, length_of_time, name_and_value};
pub use context::{Context, Exit, read_file, read_text, write_file};
pub use launching::{launch, offer};
pub use supervising::{serve_mcp, start_supervisor};
pub use terminal::{Terminal, is_yes};
