//! What a command needs in order to serve.

use std::sync::Arc;

use planwright_app::{Error, Kind, Supervisor, Workspace};
use planwright_tools::files::cause;
use planwright_tools::process;
use rmcp::service::ServerInitializeError;
use tokio::runtime::Builder;

use super::{Context, Exit};

/// A server of ours may stand behind another, but this many can only be one that starts itself.
const DEEPEST: u32 = 3;

/// Calls mostly wait, but one may take a while over a large reply.
const CALLING_THREADS: usize = 4;

/// A supervisor with threads of its own for runs, which Ctrl-C and SIGTERM interrupt.
pub fn start_supervisor(workspace: Arc<Workspace>) -> Result<Arc<Supervisor>, Error> {
    let cannot_start = |error| Error::new(Kind::SourceFailed, format!("cannot start: {}", cause(&error)));
    let runtime =
        Builder::new_multi_thread().worker_threads(CALLING_THREADS).enable_all().build().map_err(cannot_start)?;
    let supervisor = Supervisor::start(workspace, runtime.handle().clone());
    // It lasts as long as the process, and could not be dropped inside another runtime.
    std::mem::forget(runtime);
    let interrupt = supervisor.interrupt.clone();
    process::on_interrupt(move || interrupt.request()).map_err(cannot_start)?;
    Ok(supervisor)
}

/// Is an MCP server on standard input and output, until its client leaves.
pub async fn serve_mcp<S: rmcp::ServerHandler>(
    context: &Context,
    server: impl AsyncFnOnce(&Arc<Supervisor>) -> Result<S, Error>,
) -> Result<Exit, Error> {
    if process::depth() >= DEEPEST {
        return Err(Error::bad_input(
            "Planwright is among its own tool sources; set `enabled = false` for that source",
        ));
    }
    context.terminal.leave_to_protocol();
    let supervisor = start_supervisor(Arc::new(context.workspace()?))?;
    let served = tokio::select! {
    served = async { over_stdio(server(&supervisor).await?).await } => served,
    () = supervisor.interrupt.requested() => Ok(()),
    };
    supervisor.stop().await;
    served.map(|()| Exit::Done)
}

async fn over_stdio(server: impl rmcp::ServerHandler) -> Result<(), Error> {
    match rmcp::serve_server(server, rmcp::transport::stdio()).await {
        Ok(running) => drop(running.waiting().await),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(Error::bad_input(format!("the client does not speak MCP: {error}"))),
    }
    Ok(())
}
