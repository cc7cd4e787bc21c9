//! The flags, and the help that is made from them.

mod command;
mod keeping;
mod overview;
mod planning;
mod running;

pub use command::{Client, Command, InitArgs, ServeArgs, command};
pub use keeping::{LoginArgs, PruneArgs, RunsArgs, SaveArgs};
pub use planning::{EvalArgs, Format, MemoryCommand, PlanArgs, ToolsArgs};
pub use running::{AnswerArgs, ApproveArgs, DecideArgs, ResumeArgs, RunArgs, ShowArgs, UndoArgs};
