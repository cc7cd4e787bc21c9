//! The flags that many commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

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
    /// Log what happens on standard error; -vv logs more, and RUST_LOG overrules both
    #[arg(long, short, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Args)]
pub struct DriveArgs {
    /// The most calls at once [default: 16]
    #[arg(long, short, value_name = "N", value_parser = at_least_one)]
    pub jobs: Option<NonZeroUsize>,
    /// Do not ask, except where a `confirm` rule demands it
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct RetryArgs {
    /// A run's id, or the start of it
    pub run: String,
    /// Only this failed step, by its id or title, or `ID[N]` for one element of a for_each (repeatable)
    #[arg(long, value_name = "ID")]
    pub step: Vec<String>,
    /// Correct a value; `STEP[N].ARG` is for one element, and `ARG.FIELD` lies inside an argument (repeatable)
    #[arg(long, value_name = "STEP.ARG=VALUE", value_parser = name_and_value)]
    pub set: Vec<(String, String)>,
    /// Correct one of the plan's inputs (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub input: Vec<(String, String)>,
    /// Read again what the failed steps took, or run this step again for it, and make only the calls that are left
    #[arg(long, value_name = "ID", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub reread: Vec<String>,
    /// Run this step and all that follows it again, repeating their effects (repeatable)
    #[arg(long, value_name = "ID")]
    pub from: Vec<String>,
    /// Go on with a corrected plan; finished steps that are unchanged are kept
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    pub drive: DriveArgs,
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

pub fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number of 1 or more")
}

pub fn length_of_time(text: &str) -> Result<std::time::Duration, &'static str> {
    let value = text.parse::<f64>().map_or_else(|_| text.into(), serde_json::Value::from);
    planwright_core::plan::duration::read(&value).ok_or("expected a time such as 90s, 30m, 12h or 7d")
}
