//! The flags of `visual`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use planwright_frontend::cli::DriveArgs;

#[derive(Subcommand)]
pub enum VisualCommand {
    /// Show the plan for an instruction, ask, and run it
    #[command(after_help = "\
Examples:
  planwright visual run \"draw a lighthouse, then make it a watercolour\"
  planwright visual run \"remove the car\" --image street.png --mask car.png")]
    Run(VisualRunArgs),
    /// Check the bundled templates and your workflows against your ComfyUI's nodes and models
    Check,
    /// Read {instruction, task_state?, available_tools?} on standard input, and write a Plan envelope
    Propose,
    /// Read {}, and write {tools, models, templates, mcp_tools}
    Discover,
    /// Read a Plan envelope, and write {ok, errors}
    Validate {
        /// Accept references of the form $sgN.field
        #[arg(long)]
        allow_legacy_refs: bool,
    },
    /// Read {instruction, project_state?, search_candidates?}, and write the keyword router's steps
    Decompose,
    /// Read the router's steps, and write {steps, execution_order, created_at}
    EmitDag,
    /// Print the JSON Schema of the Plan envelope
    Schema,
}

#[derive(Args)]
pub struct VisualRunArgs {
    /// What to make or change, in plain words
    #[arg(required_unless_present = "plan", conflicts_with = "plan")]
    pub instruction: Vec<String>,
    /// Run a Plan envelope instead (`-` is standard input)
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// The picture to start from; twice, for two to compose [default: the task's latest result]
    #[arg(long, value_name = "FILE", conflicts_with = "plan")]
    pub image: Vec<String>,
    /// The mask for the first step that needs one
    #[arg(long, value_name = "FILE", conflicts_with = "plan")]
    pub mask: Option<String>,
    /// The conversation whose results this one may use [default: default]
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    #[command(flatten)]
    pub drive: DriveArgs,
}
