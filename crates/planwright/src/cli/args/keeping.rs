//! The flags for keeping plans, runs and sign-ins.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};
use planwright_core::run::RunStatus;
use planwright_engine::store::RunFilter;
use planwright_frontend::cli::length_of_time;

#[derive(Args)]
pub struct Choice {
    /// Only runs of this status (repeatable)
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(RunStatus::NAMES).try_map(|name| RunStatus::parse(&name).ok_or("no status")))]
    status: Vec<RunStatus>,
    /// Only runs of plan files with this name, in whatever folder, with or without its ending
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// Only runs that are older than this, such as 30d
    #[arg(long, value_name = "AGE", value_parser = length_of_time)]
    older_than: Option<Duration>,
}

fn ago(age: Duration) -> u64 {
    planwright_tools::system::now().saturating_sub(age.as_millis() as u64)
}

impl Choice {
    pub fn filter(&self, since: Option<Duration>) -> RunFilter {
        let stem = |name: &String| {
            let is_file = [".yaml", ".yml", ".json"].iter().any(|ending| name.to_lowercase().ends_with(ending));
            Path::new(name)
                .file_stem()
                .filter(|_| is_file)
                .map_or(name.clone(), |stem| stem.to_string_lossy().into_owned())
        };
        RunFilter {
            statuses: self.status.clone(),
            plan_name: self.plan.as_ref().map(stem),
            since: since.map(ago),
            until: self.older_than.map(ago),
            words: Vec::new(),
        }
    }
}

#[derive(Args)]
pub struct RunsArgs {
    #[command(flatten)]
    pub choice: Choice,
    /// Only runs that are newer than this, such as 12h
    #[arg(long, value_name = "AGE", value_parser = length_of_time)]
    pub since: Option<Duration>,
    /// The most runs to list
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub limit: usize,
}

#[derive(Args)]
#[command(group(ArgGroup::new("bound").required(true).multiple(true).args(["older_than", "keep"])))]
pub struct PruneArgs {
    #[command(flatten)]
    pub choice: Choice,
    /// Leave the newest N finished runs
    #[arg(long, value_name = "N")]
    pub keep: Option<usize>,
    /// Only say what would be removed
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct SaveArgs {
    /// A run's id, or the start of it
    pub run: String,
    /// Where to write the plan [default: standard output]
    pub file: Option<PathBuf>,
    /// Make inputs of only these values (repeatable) [default: ask, or with no terminal all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Keep every value as it is
    #[arg(long, conflicts_with = "only")]
    pub no_inputs: bool,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
#[command(after_help = "The secret of a client that is registered already is read from PLANWRIGHT_AUTH_CLIENT_SECRET.")]
pub struct LoginArgs {
    /// A server's name among the tool sources, or its address
    pub server: String,
    /// Open no browser: use one anywhere, and paste the address that it ends at
    #[arg(long)]
    pub no_browser: bool,
    /// The port of the loopback redirect [default: any that is free]
    #[arg(long)]
    pub port: Option<u16>,
    /// The scopes to ask for (repeatable) [default: those that the server names]
    #[arg(long)]
    pub scope: Vec<String>,
    /// A client that is registered already
    #[arg(long, value_name = "ID")]
    pub client_id: Option<String>,
    /// The address of a client metadata document, for a server that takes one
    #[arg(long, value_name = "URL", conflicts_with = "client_id")]
    pub client_metadata: Option<String>,
}
