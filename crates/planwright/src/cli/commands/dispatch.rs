//! Which function does each of our own commands.

use std::sync::Arc;

use planwright_app::Error;
use planwright_app::Supervisor;
use planwright_frontend::ClientEdit;
use planwright_frontend::cli::{Context, Exit, serve_mcp};

use super::{
    check, decide, doctor, eval, init, keep, login, look, manuals, memory, plan, register, repair, run, serve, tools,
    worker,
};
use crate::cli::args::Command;
use crate::mcp::PlannerServer;

/// `edits` are what the dialects' flags to `init` ask for.
pub async fn dispatch(context: &Context, command: Command, edits: Vec<ClientEdit>) -> Result<Exit, Error> {
    match command {
        Command::Plan(args) => plan::plan(context, args).await,
        Command::Check(args) => check::check(context, &args.file).await,
        Command::Run(args) => run::run(context, args).await,
        Command::Runs(args) => look::runs(context, &args),
        Command::Save(args) => keep::save(context, &args),
        Command::Export(args) => keep::export(context, &args.run),
        Command::Prune(args) => keep::prune(context, &args).await,
        Command::Login(args) => login::login(context, args).await,
        Command::Logout { server } => login::logout(context, &server).await,
        Command::Show(args) => look::show(context, &args),
        Command::Resume(args) => run::resume(context, &args).await,
        Command::Retry(args) => repair::retry(context, args).await,
        Command::Undo(args) => repair::undo(context, &args).await,
        Command::Approve(args) => decide::approve(context, &args).await,
        Command::Reject(args) => decide::reject(context, &args).await,
        Command::Cancel(args) => decide::cancel(context, &args.run).await,
        Command::Answer(args) => decide::answer(context, &args).await,
        Command::Tools(args) => tools::tools(context, args).await,
        Command::Serve(args) => serve::serve(context, &args).await,
        Command::Worker { jobs } => worker::worker(context, jobs.map(Into::into)).await,
        Command::Completions { shell } => Ok(manuals::completions(context, shell)),
        Command::Man { folder } => manuals::man(&folder),
        Command::Mcp => {
            let server = async |supervisor: &Arc<Supervisor>| {
                let server = PlannerServer::new(supervisor.clone(), None);
                server.check_exposed().await.map(|()| server)
            };
            serve_mcp(context, server).await
        }
        Command::Learn(args) => memory::learn(context, &args.file).await,
        Command::Memory(command) => memory::memory(context, &command),
        Command::Eval(args) => eval::eval(context, &args).await,
        Command::Init(args) if args.client.is_some() || !edits.is_empty() => register::register(context, &args, edits),
        Command::Init(args) => init::init(context, &args).await,
        Command::Trust(args) => init::trust(context, args.revoke),
        Command::Doctor => doctor::doctor(context).await,
        Command::Schema => check::schema(context),
    }
}
