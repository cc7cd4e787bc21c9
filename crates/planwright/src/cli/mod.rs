//! The command line. It reads flags, calls the service and renders; it decides nothing.

mod args;
mod commands;
mod progress;
mod terminal;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use planwright_core::run::RunStatus;
use tokio::runtime::Builder;

use crate::error::{Error, Kind};
use crate::service::{Options, Service, Silent};
use args::{Cli, Command, Global, McpArgs};
use terminal::Terminal;

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Waiting = 3,
    Interrupted = 130,
}

impl Exit {
    fn of_run(status: RunStatus) -> Self {
        match status {
            RunStatus::Succeeded => Self::Done,
            ended if ended.has_ended() => Self::Failed,
            _ => Self::Waiting,
        }
    }

    fn of_error(error: &Error) -> Self {
        match error.kind() {
            Kind::ModelFailed | Kind::NotDone | Kind::SourceFailed | Kind::StoreFailed => Self::Failed,
            Kind::Changed => Self::Waiting,
            Kind::Interrupted => Self::Interrupted,
            _ => Self::BadInput,
        }
    }
}

/// What every command is given.
struct Context {
    global: Global,
    terminal: Arc<Terminal>,
}

impl Context {
    fn options(&self) -> Options {
        let Global { tools, config, offline, no_memory, model, max_tokens, no_fallback, temporal, .. } =
            self.global.clone();
        let state = std::env::var_os("PLANWRIGHT_STATE").filter(|state| !state.is_empty()).map(Into::into);
        Options {
            tools,
            config,
            offline,
            state,
            memory: !no_memory,
            model,
            max_tokens,
            fallback: !no_fallback,
            temporal,
            ..Options::new(".")
        }
    }

    fn service(&self) -> Result<Service, Error> {
        Service::open(self.options(), self.terminal.clone())
    }

    fn service_without_settings(&self) -> Result<Service, Error> {
        Service::without_settings(self.options(), self.terminal.clone())
    }

    /// Whatever kept a run's settings from being read has been reported already, if the command needed them.
    async fn notify(&self) {
        for id in self.terminal.take_touched() {
            let own = Service::without_settings(self.options(), Arc::new(Silent))
                .and_then(|service| service.for_run(&service.find_run(&id)?));
            if let Ok(own) = own {
                own.heard_by(self.terminal.clone()).notify(&id).await;
            }
        }
    }

    async fn dispatch(&self, command: Command) -> Result<Exit, Error> {
        use commands::{
            check, code, decide, doctor, eval, init, keep, login, look, manuals, memory, plan, register, repair, run,
            serve, tools, visual, worker,
        };
        if let Some(folder) = &self.global.project {
            let cannot = |error| {
                Error::bad_input(format!(
                    "cannot use the folder {}: {}",
                    folder.display(),
                    planwright_tools::files::cause(&error)
                ))
            };
            std::env::set_current_dir(folder).map_err(cannot)?;
        }
        match command {
            Command::Plan(args) => plan::plan(self, args).await,
            Command::Check(args) => check::check(self, &args.file).await,
            Command::Run(args) => run::run(self, args).await,
            Command::Runs(args) => look::runs(self, &args),
            Command::Save(args) => keep::save(self, &args),
            Command::Export(args) => keep::export(self, &args.run),
            Command::Prune(args) => keep::prune(self, &args).await,
            Command::Login(args) => login::login(self, args).await,
            Command::Logout { server } => login::logout(self, &server).await,
            Command::Show(args) => look::show(self, &args),
            Command::Resume(args) => run::resume(self, &args).await,
            Command::Retry(args) => repair::retry(self, args).await,
            Command::Undo(args) => repair::undo(self, &args).await,
            Command::Approve(args) => decide::approve(self, &args).await,
            Command::Reject(args) => decide::reject(self, &args).await,
            Command::Cancel(args) => decide::cancel(self, &args.run).await,
            Command::Answer(args) => decide::answer(self, &args).await,
            Command::Tools(args) => tools::tools(self, args).await,
            Command::Code(command) => code::code(self, command).await,
            Command::Visual(command) => visual::visual(self, command).await,
            Command::Serve(args) => serve::serve(self, &args).await,
            Command::Worker { jobs } => worker::worker(self, jobs.map(Into::into)).await,
            Command::Completions { shell } => Ok(manuals::completions(self, shell)),
            Command::Man { folder } => manuals::man(&folder),
            Command::Mcp(args) => serve::mcp(self, &args).await,
            Command::Learn(args) => memory::learn(self, &args.file).await,
            Command::Memory(command) => memory::memory(self, &command),
            Command::Eval(args) => eval::eval(self, &args).await,
            Command::Init(args) if args.client.is_some() || args.hook => register::register(self, &args),
            Command::Init(args) => init::init(self, &args).await,
            Command::Trust(args) => init::trust(self, args.revoke),
            Command::Doctor => doctor::doctor(self).await,
            Command::Schema => check::schema(self),
        }
    }
}

pub fn main() -> ExitCode {
    crate::host_filters();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // To its client, exit status 2 from a hook means that the prompt is blocked.
        Err(usage) if usage.use_stderr() && commands::hook::is_called() => {
            let _ = usage.print();
            return ExitCode::SUCCESS;
        }
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let text = usage.render().to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            Terminal::new(true).fail(&Error::bad_input(cause.split_whitespace().collect::<Vec<_>>().join(" ")));
            return ExitCode::from(Exit::BadInput as u8);
        }
        Err(usage) => usage.exit(),
    };
    let speaks_json = cli.global.json
        || matches!(&cli.command, Command::Visual(command) if !matches!(command, args::VisualCommand::Run(_)));
    let context = Context { terminal: Arc::new(Terminal::new(speaks_json)), global: cli.global };
    // Calls wait on other processes and file work has threads of its own, so one thread drives any number of steps.
    let mut builder =
        if matches!(cli.command, Command::Serve(_) | Command::Worker { .. } | Command::Mcp(McpArgs { gate: false })) {
            Builder::new_multi_thread()
        } else {
            Builder::new_current_thread()
        };
    let is_hook = matches!(cli.command, Command::Code(args::CodeCommand::Hook));
    let runtime = builder.enable_all().build();
    let result =
        runtime.map_err(|error| Error::new(Kind::SourceFailed, format!("cannot start: {error}"))).and_then(|runtime| {
            let result = runtime.block_on(context.dispatch(cli.command));
            runtime.block_on(context.notify());
            runtime.shutdown_background();
            result
        });
    let exit = result.unwrap_or_else(|error| {
        context.terminal.fail(&error);
        Exit::of_error(&error)
    });
    if let Some(cause) = context.terminal.output_failure() {
        context.terminal.explain(&Error::bad_input(format!("cannot write to standard output: {cause}")));
        return ExitCode::from(Exit::Failed as u8);
    }
    ExitCode::from(if is_hook { Exit::Done } else { exit } as u8)
}
