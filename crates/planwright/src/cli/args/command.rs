//! The subcommands.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use planwright_dialects::DIALECTS;
use planwright_frontend::cli::Global;

use super::keeping::{LoginArgs, PruneArgs, RunsArgs, SaveArgs};
use super::overview::grouped;
use super::planning::{CheckArgs, EvalArgs, LearnArgs, MemoryCommand, NATIVE, PlanArgs, ToolsArgs};
use super::running::{AnswerArgs, ApproveArgs, DecideArgs, OneRun, ResumeArgs, RunArgs, ShowArgs, UndoArgs};
use planwright_frontend::cli::RetryArgs;

/// Turns a request in plain words into a checked plan over your own tools, and runs it once you approve.
#[derive(Parser)]
#[command(
    name = "planwright",
    version,
    max_term_width = 110,
    after_help = "\
`planwright COMMAND --help` has its flags and more examples.
Exit status: 0 done; 1 a step or a service failed; 2 bad input or no match; 3 waiting for a person."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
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
    #[command(after_help = "Example:\n  planwright runs --status failed")]
    Runs(RunsArgs),
    /// Show a run, its outputs, and what it waits for
    #[command(after_help = "Examples:\n  planwright show r-4k2m9x7b\n  planwright show r-4k2 --step s1 > output.txt")]
    Show(ShowArgs),
    /// Go on with a run that was interrupted; finished steps are not repeated
    #[command(after_help = "Example:\n  planwright resume r-4k2m9x7b")]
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
    #[command(after_help = "Example:\n  planwright undo r-4k2m9x7b")]
    Undo(UndoArgs),
    /// Approve a run or one request for consent, and go on with the run
    #[command(after_help = "Example:\n  planwright approve r-4k2m9x7b")]
    Approve(ApproveArgs),
    /// Reject a run or one request for consent
    #[command(after_help = "Example:\n  planwright reject r-4k2m9x7b")]
    Reject(DecideArgs),
    /// Stop a run, and the calls that it has in flight
    #[command(after_help = "Example:\n  planwright cancel r-4k2m9x7b")]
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
    #[command(after_help = "Example:\n  planwright export r-4k2m9x7b > record.json")]
    Export(OneRun),
    /// Remove finished runs and their outputs
    #[command(
        after_help = "Examples:\n  planwright prune --older-than 30d\n  planwright prune --plan digest --keep 10 --dry-run"
    )]
    Prune(PruneArgs),
    /// Sign in to a remote MCP server
    #[command(after_help = "Example:\n  planwright login tracker")]
    Login(LoginArgs),
    /// Remove the tokens of a remote MCP server
    #[command(after_help = "Example:\n  planwright logout tracker")]
    Logout {
        /// A server's name among the tool sources, or its address
        server: String,
    },

    /// Serve the page, the HTTP API and MCP on one port
    #[command(
        after_help = "The tokens are PLANWRIGHT_TOKEN (an agent's) and PLANWRIGHT_APPROVER_TOKEN (a person's), or are made.\n\nExample:\n  planwright serve --listen 127.0.0.1:0"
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
    #[command(after_help = "Example:\n  planwright man ~/.local/share/man/man1")]
    Man { folder: PathBuf },
    /// Be an MCP server on standard input and output
    #[command(
        after_help = "`planwright init --client NAME` registers it with an agent.\n\nExample:\n  planwright mcp --tools builtin --tools openapi.yaml"
    )]
    Mcp,
    /// Add past plans to the planner's memory
    #[command(after_help = r#"Each line of the file is one plan; `args` may be left out:
  {"request": "ship it", "steps": [{"tool": "shell_command", "args": {"exec": "make release"}}]}

Example:
  planwright learn lessons.jsonl"#)]
    Learn(LearnArgs),
    /// List, export or forget what the planner has learnt
    #[command(subcommand, after_help = "Examples:\n  planwright memory list overdue\n  planwright memory forget 3")]
    Memory(MemoryCommand),
    /// Score the planner on your own cases
    #[command(
        after_help = "Examples:\n  planwright eval cases --tools mcp.json\n  planwright eval cases --fail-below node_f1=85\n  planwright eval everyday.jsonl --fail-below done=80 --fail-above wrong=3"
    )]
    Eval(EvalArgs),
    /// Find your MCP servers, ask which to use, and write planwright.toml
    #[command(after_help = "Examples:\n  planwright init\n  planwright init --client claude-code")]
    Init(InitArgs),
    /// Trust this folder's planwright.toml and .planwright, as they now are
    #[command(after_help = "Example:\n  planwright trust")]
    Trust(TrustArgs),
    /// Check the settings and each tool source, and say how to mend them
    #[command(after_help = "Example:\n  planwright doctor --tools mcp.json")]
    Doctor,
    /// Print the JSON Schema of plan files
    #[command(after_help = "Example:\n  planwright schema > plan.schema.json")]
    Schema,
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

/// The whole command line, with what the dialects add.
pub fn command() -> clap::Command {
    let formats = DIALECTS.iter().filter_map(|dialect| dialect.plan_format());
    let formats = formats.map(|format| PossibleValue::new(format.name).help(format.about));
    let formats = PossibleValuesParser::new(std::iter::once(PossibleValue::new(NATIVE)).chain(formats));
    let native =
        Cli::command().mut_subcommand("plan", |plan| plan.mut_arg("dialect", |flag| flag.value_parser(formats)));
    grouped(DIALECTS.iter().fold(native, |cli, dialect| dialect.add_commands(cli)))
}
