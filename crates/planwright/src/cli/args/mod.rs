//! The flags, and the help that is made from them.

mod code;
mod keeping;
mod planning;
mod running;
mod visual;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

pub use code::{CodeCommand, FeatureArgs};
pub use keeping::{LoginArgs, PruneArgs, RunsArgs, SaveArgs};
pub use planning::{CheckArgs, Dialect, EvalArgs, Format, LearnArgs, MemoryCommand, PlanArgs, ToolsArgs};
pub use running::{
    AnswerArgs, ApproveArgs, DecideArgs, DriveArgs, OneRun, ResumeArgs, RetryArgs, RunArgs, ShowArgs, UndoArgs,
};
pub use visual::{VisualCommand, VisualRunArgs};

/// Turns a request in plain words into a checked plan over your own tools, and runs it once you approve.
#[derive(Parser)]
#[command(
    name = "planwright",
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  planwright run \"find the TODO comments in src and save them to todo.txt\"
  planwright plan \"what time is it in Tokyo and Lima\" --tools mcp.json --out times.yaml
  planwright run --plan times.yaml --tools mcp.json --yes

Exit status: 0 done; 1 a step or a service failed; 2 bad input or no match; 3 waiting for a person."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// A file, folder or URL of tools, or `builtin` (repeatable) [default: the settings' tools, else builtin]
    #[arg(long, global = true, value_name = "SOURCE")]
    pub tools: Vec<String>,
    /// Work in this folder instead of the current one
    #[arg(long, short = 'C', global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// The settings file [default: planwright.toml, once trusted]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Print only JSON on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Download nothing, plan on keywords alone, and ask no model that is not named
    #[arg(long, global = true)]
    pub offline: bool,
    /// Neither plan from past plans nor remember this one
    #[arg(long, global = true)]
    pub no_memory: bool,
    /// `builtin`, or a model of openai, anthropic, ollama, openrouter, gemini or cli [default: the settings' model]
    #[arg(long, global = true, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// The most tokens that one plan, or one run, may spend on the model
    #[arg(long, global = true, value_name = "N")]
    pub max_tokens: Option<u64>,
    /// Fail if the model does, instead of using the built-in planner
    #[arg(long, global = true)]
    pub no_fallback: bool,
    /// Keep and drive runs on this Temporal service [default: the settings' address, else this machine]
    #[arg(long, global = true, value_name = "HOST:PORT")]
    pub temporal: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show a plan, ask, and run it
    #[command(after_help = "\
Examples:
  planwright run \"replace colour with color in README.md\"
  planwright run --plan release.yaml --input version=1.2.0 --yes")]
    Run(RunArgs),
    /// Print a checked plan for a request, and run nothing
    #[command(after_help = "\
Examples:
  planwright plan \"list the files in docs and save them to index.txt\"
  planwright plan \"show the git log of .\" --tools mcp.json --out log.yaml
  planwright plan --batch requests.jsonl --json")]
    Plan(PlanArgs),
    /// Check a plan file against the tools, and report every fault
    #[command(after_help = "Examples:\n  planwright check release.yaml\n  cat plan.json | planwright check - --json")]
    Check(CheckArgs),
    /// List the tools, or rank them for a query
    #[command(
        after_help = "Examples:\n  planwright tools --tools mcp.json\n  planwright tools \"rename a file\" --limit 3"
    )]
    Tools(ToolsArgs),
    /// List the runs, newest first
    Runs(RunsArgs),
    /// Show a run, its outputs, and what it waits for
    #[command(after_help = "Examples:\n  planwright show r-4k2m9x7b\n  planwright show r-4k2 --step s1 > output.txt")]
    Show(ShowArgs),
    /// Go on with a run that was interrupted; finished steps are not repeated
    Resume(ResumeArgs),
    /// Call again only what failed, with any corrections
    #[command(after_help = "\
Examples:
  planwright retry r-4k2m9x7b
  planwright retry r-4k2m9x7b --set 'assign[1].user=ana'
  planwright retry r-4k2m9x7b --reread
  planwright retry r-4k2m9x7b --plan mended.yaml")]
    Retry(RetryArgs),
    /// Take back a run's changes to files
    Undo(UndoArgs),
    /// Approve a run or one request for consent, and go on with the run
    Approve(ApproveArgs),
    /// Reject a run or one request for consent
    Reject(DecideArgs),
    /// Stop a run, and the calls that it has in flight
    Cancel(OneRun),
    /// Answer a step's question, or settle a step that is in doubt
    #[command(after_help = "\
Examples:
  planwright answer r-4k2m9x7b s1 Oslo
  planwright answer r-4k2m9x7b send done --output '{\"id\": 7}'
  planwright answer r-4k2m9x7b 'upload[3]' retry")]
    Answer(AnswerArgs),
    /// Write a finished run's plan to a YAML file, with its values as inputs
    #[command(
        after_help = "Examples:\n  planwright save r-4k2m9x7b plans/todo.yaml\n  planwright save r-4k2 digest.yaml --only path"
    )]
    Save(SaveArgs),
    /// Print a run's whole record as JSON: who approved what, and each call
    Export(OneRun),
    /// Remove finished runs and their outputs
    #[command(
        after_help = "Examples:\n  planwright prune --older-than 30d\n  planwright prune --plan digest --keep 10 --dry-run"
    )]
    Prune(PruneArgs),
    /// Sign in to a remote MCP server
    Login(LoginArgs),
    /// Remove the tokens of a remote MCP server
    Logout {
        /// A server's name among the tool sources, or its address
        server: String,
    },
    /// Split a feature into tasks, and have coding agents build them
    #[command(subcommand)]
    Code(CodeCommand),
    /// Plan image work, and run it on ComfyUI
    #[command(subcommand)]
    Visual(VisualCommand),
    /// Serve the page, the HTTP API and MCP on one port
    #[command(
        after_help = "The tokens are PLANWRIGHT_TOKEN (an agent's) and PLANWRIGHT_APPROVER_TOKEN (a person's), or are made."
    )]
    Serve(ServeArgs),
    /// Make the calls of runs on Temporal
    #[command(
        after_help = "Example:\n  planwright worker --temporal temporal.internal:7233 --tools builtin --tools mcp.json"
    )]
    Worker {
        /// The most calls at once for each tool source
        #[arg(long, short, value_name = "N")]
        jobs: Option<NonZeroUsize>,
    },
    /// Print the completions for a shell
    #[command(
        after_help = "Example:\n  planwright completions bash > ~/.local/share/bash-completion/completions/planwright"
    )]
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
    /// Be an MCP server on standard input and output
    #[command(after_help = "`planwright init --client NAME` registers it with an agent.")]
    Mcp(McpArgs),
    /// Add past plans to the planner's memory
    #[command(after_help = r#"Each line of the file is one plan; `args` may be left out:
  {"request": "ship it", "steps": [{"tool": "shell_command", "args": {"exec": "make release"}}]}"#)]
    Learn(LearnArgs),
    /// List, export or forget what the planner has learnt
    #[command(subcommand)]
    Memory(MemoryCommand),
    /// Score the planner on your own cases
    #[command(
        after_help = "Examples:\n  planwright eval cases --tools mcp.json\n  planwright eval cases --fail-below node_f1=85\n  planwright eval everyday.jsonl --fail-below done=80 --fail-above wrong=3"
    )]
    Eval(EvalArgs),
    /// Find your MCP servers, ask which to use, and write planwright.toml
    Init(InitArgs),
    /// Trust this folder's planwright.toml and .planwright, as they now are
    Trust(TrustArgs),
    /// Check the settings and each tool source, and say how to mend them
    Doctor,
    /// Print the JSON Schema of plan files
    Schema,
}

fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number of 1 or more")
}

fn length_of_time(text: &str) -> Result<std::time::Duration, &'static str> {
    let value = text.parse::<f64>().map_or_else(|_| text.into(), serde_json::Value::from);
    planwright_core::plan::duration::read(&value).ok_or("expected a time such as 90s, 30m, 12h or 7d")
}

#[derive(Args)]
pub struct McpArgs {
    /// Serve the todo gate instead of the planner's tools
    #[arg(long)]
    pub gate: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
}

#[derive(Args)]
pub struct ServeArgs {
    /// Where to listen; port 0 takes any that is free
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8765")]
    pub listen: String,
}

#[derive(Args)]
pub struct InitArgs {
    /// Instead, register Planwright as an MCP server of this client
    #[arg(long, conflicts_with = "force")]
    pub client: Option<Client>,
    /// Instead, register `code hook` with Claude Code, which plans long prompts
    #[arg(long, conflicts_with = "force")]
    pub hook: bool,
    /// Use every server that is found, or make every change, without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Replace an existing planwright.toml
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct TrustArgs {
    /// Take the trust back
    #[arg(long)]
    pub revoke: bool,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}
