//! The flags of `code`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use planwright_frontend::cli::{DriveArgs, length_of_time};

use super::steering::TaskFields;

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
    #[command(flatten)]
    OnRun(RunCommand),
    /// Split a plan's xlarge tasks, or one named task, into smaller ones
    Split {
        /// A run, or a file with a plan object. A run that awaits approval is replaced by a new one
        plan: String,
        /// A task's title or id
        task: Option<String>,
        /// A plan object with the parts, instead of planning them; for a run
        #[arg(long, value_name = "FILE", requires = "task", conflicts_with = "out")]
        into: Option<PathBuf>,
        /// Also write the plan object to a file
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        drive: DriveArgs,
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

#[derive(Subcommand)]
pub enum RunCommand {
    /// List a run's tasks, each with its attempt, time, cost and last line
    Status {
        /// A run's id, or the start of it
        run: String,
    },
    /// Print what a task's agent and check have printed; `base` and `merged` have logs too
    Logs {
        #[command(flatten)]
        task: OneTask,
        /// Go on until the task ends or waits
        #[arg(long, short)]
        follow: bool,
    },
    /// Show what a run has merged, or one task's work as it now is
    Diff {
        /// A run's id, or the start of it
        run: String,
        /// A task's id or title
        task: Option<String>,
    },
    /// Print what a finished run has changed and checked, for a pull request
    Summary {
        /// A run's id, or the start of it
        run: String,
    },
    /// Add a task to a run
    #[command(
        after_help = "Example:\n  planwright code add RUN --title \"Document it\" --prompt \"Describe the export in README.md.\" --needs t2"
    )]
    Add {
        /// A run's id, or the start of it
        run: String,
        #[command(flatten)]
        fields: TaskFields,
        #[command(flatten)]
        drive: DriveArgs,
    },
    /// Change a task that has not started, or one that has failed, which is then tried again
    Edit {
        #[command(flatten)]
        task: OneTask,
        #[command(flatten)]
        fields: TaskFields,
        #[command(flatten)]
        drive: DriveArgs,
    },
    /// Go on without a task that has not started or has failed
    Drop {
        #[command(flatten)]
        task: OneTask,
        #[command(flatten)]
        drive: DriveArgs,
    },
    /// Have tasks run one after another, in this order
    Order {
        /// A run's id, or the start of it
        run: String,
        /// Their ids or titles
        #[arg(required = true, num_args = 2.., value_name = "TASK")]
        tasks: Vec<String>,
        #[command(flatten)]
        drive: DriveArgs,
    },
    /// Check and merge a task that you have finished by hand in its worktree, and go on with the run
    Finish {
        #[command(flatten)]
        task: OneTask,
        /// You have verified the task's visual instructions in a browser
        #[arg(long)]
        seen: bool,
        #[command(flatten)]
        drive: DriveArgs,
    },
}

#[derive(Args)]
pub struct OneTask {
    /// A run's id, or the start of it
    pub run: String,
    /// A task's id or title
    pub task: String,
}

// What `retry` gains. A doc comment would replace that command's own.
#[derive(Args)]
#[command(next_help_heading = "Options for coding tasks")]
pub struct TaskRetryArgs {
    /// Words for the agent, which goes on from the kept work
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
    /// Another agent for these tasks
    #[arg(long)]
    pub agent: Option<String>,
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
    /// Hold each task for a person, who accepts it or sends it back with words
    #[arg(long)]
    pub review: bool,
}
