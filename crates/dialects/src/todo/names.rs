//! The bundled tools, and the argument that ties a call to its checklist.

pub const PLANNING_TOOL: &str = "task-planning";
pub const PLANNING_ID: &str = "planningId";

pub const SHELL: &str = "shell_command";
pub const READ: &str = "read_file";
pub const EDIT: &str = "multi_edit_file";
