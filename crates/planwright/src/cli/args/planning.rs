//! The flags for making, checking and scoring plans.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use planwright_frontend::cli::name_and_value;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Yaml,
    Mermaid,
    Dot,
    Markdown,
}

/// What `--dialect` calls our own format.
pub const NATIVE: &str = "native";

#[derive(Args)]
pub struct PlanArgs {
    /// What to do, in plain words
    #[arg(required_unless_present = "batch", conflicts_with = "batch")]
    pub request: Vec<String>,
    /// Also write the plan to a file, in the format that --format or the file's extension names
    #[arg(long, short, value_name = "FILE", conflicts_with = "batch")]
    pub out: Option<PathBuf>,
    /// How to print the plan [default: text]
    #[arg(long, conflicts_with = "batch")]
    pub format: Option<Format>,
    /// Plan by another product's rules, and print its shape
    #[arg(long, default_value = NATIVE, conflicts_with_all = ["format", "explain"])]
    pub dialect: String,
    /// Show for each step the words it came from, the confidence and the runners-up
    #[arg(long)]
    pub explain: bool,
    /// Plan each of the JSON Lines of {"request", "tools"?}, and print one result or error a line
    #[arg(long, value_name = "FILE")]
    pub batch: Option<PathBuf>,
}

#[derive(Args)]
pub struct CheckArgs {
    /// A plan in JSON or YAML (`-` is standard input)
    pub file: PathBuf,
}

#[derive(Args)]
pub struct ToolsArgs {
    /// Rank the tools for these words
    #[arg(conflicts_with = "batch")]
    pub query: Vec<String>,
    /// The most tools to print [default: 10 for a query, else all]
    #[arg(long, value_name = "K")]
    pub limit: Option<usize>,
    /// Rank for each of the JSON Lines of {"request", "tools"?}, and print one result or error a line
    #[arg(long, value_name = "FILE")]
    pub batch: Option<PathBuf>,
    /// Ask the servers again instead of using their cached lists
    #[arg(long)]
    pub refresh: bool,
}

#[derive(Args)]
pub struct LearnArgs {
    /// JSON Lines of {"request", "steps"} (`-` is standard input)
    pub file: PathBuf,
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// List the remembered plans, newest first
    List {
        /// Only those whose request holds these words
        containing: Vec<String>,
        /// The most entries to list
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: usize,
    },
    /// Print every remembered plan, in the form that `learn` reads
    Export,
    /// Remove entries
    Forget {
        /// The entries' numbers, as `memory list` shows them
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        ids: Vec<i64>,
        /// Remove every entry
        #[arg(long)]
        all: bool,
    },
}

#[derive(Args)]
pub struct EvalArgs {
    /// Files of cases, which are run and judged by their outcomes; or one folder with labelled plans in cases.jsonl
    #[arg(required = true)]
    pub suite: Vec<PathBuf>,
    /// Exit with 1 if a metric is below this percentage (repeatable)
    #[arg(long, value_name = "METRIC=PERCENT", value_parser = threshold)]
    pub fail_below: Vec<(String, f64)>,
    /// Exit with 1 if a metric is above this percentage (repeatable)
    #[arg(long, value_name = "METRIC=PERCENT", value_parser = threshold)]
    pub fail_above: Vec<(String, f64)>,
    /// Run and approve this request before each case, so that the memory holds it (repeatable)
    #[arg(long, value_name = "REQUEST")]
    pub remember: Vec<String>,
    /// How many cases to run side by side [default: one for each core, and at least 2]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// How many of the worst misses to show
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub misses: usize,
    /// Plan from the first N plans of history.jsonl, or `all`, instead of from your memory
    #[arg(long, value_name = "N", value_parser = |text: &str| if text == "all" { Ok(usize::MAX) } else { text.parse() })]
    pub learn: Option<usize>,
    /// Score `tools --limit K` instead of `plan`
    #[arg(long, value_name = "K")]
    pub shortlist: Option<usize>,
    /// Score only every Nth case
    #[arg(long, value_name = "N", default_value = "1")]
    pub every: NonZeroUsize,
    /// Pass over the first N cases
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: usize,
}

fn threshold(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = name_and_value(text)
        .ok()
        .and_then(|(metric, percent)| Some((metric, percent.trim_end_matches('%').parse().ok()?)));
    parsed
        .filter(|(_, percent)| (0.0..=100.0).contains(percent))
        .ok_or("expected a metric and a percentage, such as node_f1=85")
}
