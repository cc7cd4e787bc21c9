//! From the process's arguments to its exit status.

use std::process::ExitCode;
use std::sync::Arc;

use clap::{ArgMatches, FromArgMatches};
use planwright_app::{Error, FrontEnd, Kind, Silent, Workspace, notifying};
use planwright_dialects::DIALECTS;
use planwright_frontend::Invocation;
use planwright_frontend::cli::{Context, Exit, Global, Terminal};
use planwright_frontend::view::safe;
use planwright_tools::files;
use tokio::runtime::Builder;

use super::args::{Command, command};
use super::commands::dispatch;
use crate::log::{Log, Warn};

fn invocation(matches: &ArgMatches) -> Result<Invocation, clap::Error> {
    let mut edits = Vec::new();
    if let Some((name, own)) = matches.subcommand() {
        for dialect in DIALECTS {
            if let Some(invocation) = dialect.invocation(name, own)? {
                return Ok(invocation);
            }
            if name == "init"
                && let Ok(program) = std::env::current_exe()
            {
                edits.extend(dialect.client_edit(own, &safe::word(&program.to_string_lossy())));
            }
        }
    }
    let command = Command::from_arg_matches(matches)?;
    let is_server = matches!(command, Command::Serve(_) | Command::Worker { .. } | Command::Mcp);
    Ok(Invocation { is_server, ..Invocation::of(async move |context| dispatch(context, command, edits).await) })
}

fn refuse_usage(usage: &clap::Error) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    if usage.use_stderr() && DIALECTS.iter().any(|dialect| dialect.forgives(&words)) {
        let _ = usage.print();
        return ExitCode::SUCCESS;
    }
    if !usage.use_stderr() || words.iter().all(|word| word != "--json") {
        usage.exit();
    }
    let text = usage.render().to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Terminal::new(true).fail(&Error::bad_input(cause.split_whitespace().collect::<Vec<_>>().join(" ")));
    ExitCode::from(Exit::BadInput as u8)
}

/// Whatever kept a run's settings from being read has been reported already, if the command needed them.
async fn notify_of_touched_runs(context: &Context) {
    for id in context.terminal.take_touched() {
        let quiet = Workspace::without_settings(context.options(), Arc::new(Silent), &context.extensions);
        if let Ok(own) = quiet.and_then(|quiet| Workspace::of_run(&quiet.host, &quiet.runs.find(&id)?)) {
            notifying::try_notifying(&own, &id).await.iter().for_each(|failure| context.terminal.warn(failure));
        }
    }
}

fn run(context: &Context, invocation: Invocation) -> Result<Exit, Error> {
    if let Some(folder) = &context.global.project {
        let cannot =
            |error| Error::bad_input(format!("cannot use the folder {}: {}", folder.display(), files::cause(&error)));
        std::env::set_current_dir(folder).map_err(cannot)?;
    }
    // Calls wait on other processes and file work has threads of its own, so one thread drives any number of steps.
    let mut builder = if invocation.is_server { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let runtime = builder
        .enable_all()
        .build()
        .map_err(|error| Error::new(Kind::SourceFailed, format!("cannot start: {error}")))?;
    let result = runtime.block_on((invocation.run)(context));
    runtime.block_on(notify_of_touched_runs(context));
    runtime.shutdown_background();
    result
}

fn start_log(context: &Context) -> Log {
    let terminal = context.terminal.clone();
    let warn: Warn = Arc::new(move |message| terminal.warn(message));
    let log = Log::start(context.global.verbose, &context.terminal.secrets(), &warn);
    if log.writes_lines() {
        context.terminal.share_with_log();
    }
    log
}

pub fn main() -> ExitCode {
    planwright_tools::sources::jq::host_filters();
    let read = command()
        .try_get_matches()
        .and_then(|matches| Ok((Global::from_arg_matches(&matches)?, invocation(&matches)?)));
    let (global, invocation) = match read {
        Ok(read) => read,
        Err(usage) => return refuse_usage(&usage),
    };
    let (terminal, never_fails) =
        (Arc::new(Terminal::new(global.json || invocation.speaks_json)), invocation.never_fails);
    let context = Context { terminal, global, extensions: planwright_dialects::extensions() };
    let log = start_log(&context);
    let exit = run(&context, invocation).unwrap_or_else(|error| {
        context.terminal.fail(&error);
        Exit::of_error(&error)
    });
    log.finish();
    if let Some(cause) = context.terminal.output_failure() {
        context.terminal.explain(&Error::bad_input(format!("cannot write to standard output: {cause}")));
        return ExitCode::from(Exit::Failed as u8);
    }
    ExitCode::from(if never_fails { Exit::Done } else { exit } as u8)
}
