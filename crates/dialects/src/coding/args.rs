//! The flags of `code`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use planwright_frontend::cli::{DriveArgs, length_of_time};

#[derive(Subcommand)]
pub enum CodeCommand {
    /// Split a feature into tasks, and store them to await approval
    #[command(
        after_help = "Examples:\n  planwright code plan \"export the orders as CSV\" --agent claude\n  planwright code plan docs/spec.md --out tasks.json"
    )]
    Plan {
        #[command(flatten)]
        feature: FeatureArgs,
        /// Also write the plan object to a file
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Show a feature's tasks, ask, and build them on a new branch
    #[command(
        after_help = "Examples:\n  planwright code run \"export the orders as CSV\" --agent codex --setup \"npm ci\"\n  planwright code run --plan tasks.json --agent ./agent.sh --check \"make test\""
    )]
    Run {
        #[command(flatten)]
        feature: FeatureArgs,
        #[command(flatten)]
        drive: DriveArgs,
    },
    /// Split a plan's xlarge tasks, or one named task, into smaller ones
    Split {
        /// A run that awaits approval, which a new one replaces; or a file with a plan object
        plan: String,
        /// A task's title or id
        task: Option<String>,
        /// Also write the plan object to a file
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Find standing instructions in coding agents' transcripts
    Mine {
        /// Transcripts, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// List the conventions that plans are to follow
    Conventions,
    /// Forget conventions, for good
    Forget {
        /// Their ids, as `code conventions` shows them
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        ids: Vec<String>,
        /// Forget every one
        #[arg(long)]
        all: bool,
    },
    /// Show the most urgent task that is ready and free
    Next {
        /// Only among this run's tasks
        #[arg(long)]
        run: Option<String>,
    },
    /// Take a ready task, with a worktree to do it in; exit status 3 if there is none
    Claim {
        /// The task's id [default: the most urgent]
        task: Option<String>,
        /// Only among this run's tasks
        #[arg(long)]
        run: Option<String>,
        /// Your name, which the run shows
        #[arg(long = "as", value_name = "NAME", default_value = "an agent")]
        holder: String,
        /// How long no one else may take it [default: 30m]
        #[arg(long, value_name = "TIME", value_parser = length_of_time)]
        lease: Option<Duration>,
    },
    /// Hand in a claimed task, which is merged if the check passes
    Done {
        /// As `code claim` gave it
        claim: String,
        /// What was done or found
        #[arg(long, value_name = "TEXT", default_value = "")]
        report: String,
        /// You have verified the task's visual instructions in a browser
        #[arg(long)]
        seen: bool,
    },
    /// Extend a claim's lease
    Renew {
        /// As `code claim` gave it
        claim: String,
        /// From now [default: 30m]
        #[arg(long, value_name = "TIME", value_parser = length_of_time)]
        lease: Option<Duration>,
    },
    /// Give a claimed task back
    Release {
        /// As `code claim` gave it
        claim: String,
    },
    /// Be Claude Code's UserPromptSubmit hook; `init --hook` registers it
    Hook,
}

#[derive(Args)]
pub struct FeatureArgs {
    /// The feature in words, or a file that specifies it (`-` is standard input)
    #[arg(required_unless_present = "plan", conflicts_with = "plan")]
    pub request: Vec<String>,
    /// A file with a plan object, instead of planning
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// claude, codex, gemini, aider, or a command that reads its task on standard input [default: tasks are claimed]
    #[arg(long, value_name = "AGENT")]
    pub agent: Option<String>,
    /// The command that prepares each worktree
    #[arg(long, value_name = "COMMAND")]
    pub setup: Option<String>,
    /// The command that must pass [default: the project's tests]
    #[arg(long, value_name = "COMMAND")]
    pub check: Option<String>,
}
