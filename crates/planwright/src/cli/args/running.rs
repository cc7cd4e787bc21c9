//! The flags for running plans and deciding about runs.

use std::path::PathBuf;

use clap::Args;
use planwright_frontend::cli::{DriveArgs, name_and_value};

#[derive(Args)]
pub struct RunArgs {
    /// What to do, in plain words
    #[arg(required_unless_present = "plan", conflicts_with = "plan")]
    pub request: Vec<String>,
    /// Run a plan file instead (`-` is standard input)
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// The request is about the last run's results, which are not read again
    #[arg(long = "continue", conflicts_with = "plan")]
    pub continues: bool,
    /// A value for one of the plan's inputs (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub input: Vec<(String, String)>,
    /// Run even if no tool covers a part of the request
    #[arg(long)]
    pub allow_gaps: bool,
    /// Run unasked while the plan, the policy and the tools have this digest, which `check` prints
    #[arg(long, value_name = "DIGEST", requires = "plan", conflicts_with = "preview")]
    pub approved: Option<String>,
    /// Make one run of this plan and key, however often it is started
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub key: Option<String>,
    /// Call only the steps that read, show what the others would do, and wait
    #[arg(long)]
    pub preview: bool,
    #[command(flatten)]
    pub drive: DriveArgs,
}

#[derive(Args)]
pub struct ShowArgs {
    /// A run's id, or the start of it
    pub run: String,
    /// Print only this step's whole output, or its calls if it has none
    #[arg(long, value_name = "ID")]
    pub step: Option<String>,
}

#[derive(Args)]
pub struct ResumeArgs {
    /// A run's id, or the start of it
    pub run: String,
    /// Have the model plan another way for a run that failed
    #[arg(long)]
    pub replan: bool,
    #[command(flatten)]
    pub drive: DriveArgs,
}

#[derive(Args)]
pub struct UndoArgs {
    /// A run's id, or the start of it
    pub run: String,
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct DecideArgs {
    /// A run, or a single request for consent
    pub id: String,
    /// Only record the decision
    #[arg(long)]
    pub no_run: bool,
    #[command(flatten)]
    pub drive: DriveArgs,
}

#[derive(Args)]
pub struct ApproveArgs {
    #[command(flatten)]
    pub decide: DecideArgs,
    /// Make all the calls that the request shows but these, such as 1,3-5 (repeatable)
    #[arg(long, value_name = "ROWS")]
    pub leave_out: Vec<String>,
}

#[derive(Args)]
pub struct OneRun {
    /// A run's id, or the start of it
    pub run: String,
}

#[derive(Args)]
pub struct AnswerArgs {
    /// A run's id, or the start of it
    pub run: String,
    /// A step's id, or `ID[N]` for one element of a for_each
    pub step: String,
    /// The answer; for a step in doubt, `retry`, `done` or `failed`
    #[arg(allow_negative_numbers = true)]
    pub value: String,
    /// The argument that is answered, where a step asks for several [default: the first]
    #[arg(long, value_name = "NAME")]
    pub arg: Option<String>,
    /// The output of a step that is settled as `done` [default: null]
    #[arg(long, value_name = "JSON", value_parser = json_value)]
    pub output: Option<serde_json::Value>,
    /// Settle it as `done` even if a later step cannot use that output
    #[arg(long)]
    pub anyway: bool,
    /// Only record the answer
    #[arg(long)]
    pub no_run: bool,
    #[command(flatten)]
    pub drive: DriveArgs,
}

fn json_value(text: &str) -> Result<serde_json::Value, &'static str> {
    serde_json::from_str(text).map_err(|_| r#"expected JSON; a string needs its quotes, as in '"sent"'"#)
}
