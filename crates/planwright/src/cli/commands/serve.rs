//! `serve` and `mcp`.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::sync::Arc;

use console::style;
use planwright_core::text::count;
use planwright_tools::files::cause;
use planwright_tools::process;
use rmcp::service::ServerInitializeError;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Handle};

use crate::cli::args::{McpArgs, ServeArgs};
use crate::cli::{Context, Exit};
use crate::error::{Error, Kind};
use crate::mcp::{GateServer, PlannerServer};
use crate::server::{self, Tokens};
use crate::service::{FrontEnd, Gate, Service, Supervisor};
use crate::view::safe;

/// A server of ours may stand behind another, but this many can only be one that starts itself.
const DEEPEST: u32 = 3;
/// Calls mostly wait, but one may take a while over a large reply.
const CALLING_THREADS: usize = 4;

pub async fn serve(context: &Context, args: &ServeArgs) -> Result<Exit, Error> {
    let service = Arc::new(context.service()?);
    let cannot_listen = |error| {
        Error::bad_input(format!(
            "cannot listen on {}: {}; `--listen HOST:PORT` names another place",
            args.listen,
            cause(&error)
        ))
    };
    let listener = TcpListener::bind(&args.listen).await.map_err(cannot_listen)?;
    let (address, tokens) = (listener.local_addr().map_err(cannot_listen)?, Tokens::of(&service)?);
    service.open_for_serving()?;
    service.toolbox().await?;
    let supervisor = start_supervisor(service.clone())?;
    announce(context, address, &tokens, supervisor.resume_all()?);
    let (runtime, terminal) = (Handle::current(), context.terminal.clone());
    tokio::task::spawn_blocking(move || {
        runtime.block_on(service.warm_up()).unwrap_or_else(|error| terminal.warn(&error.to_string()))
    });
    let served = server::serve(listener, address, supervisor.clone(), tokens).await;
    supervisor.stop().await;
    served.map(|()| Exit::Done).map_err(cannot_listen)
}

pub async fn mcp(context: &Context, args: &McpArgs) -> Result<Exit, Error> {
    if process::depth() >= DEEPEST {
        return Err(Error::bad_input(
            "Planwright is among its own tool sources; set `enabled = false` for that source",
        ));
    }
    context.terminal.leave_to_protocol();
    let supervisor = start_supervisor(Arc::new(context.service()?))?;
    let serving = async {
        if args.gate {
            over_stdio(GateServer::new(Arc::new(Gate::new(supervisor.service.clone(), false)))).await
        } else {
            over_stdio(PlannerServer::new(supervisor.clone(), None)).await
        }
    };
    let served = tokio::select! {
        served = serving => served,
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

/// A keeper with threads of its own for runs, which Ctrl-C and SIGTERM interrupt.
fn start_supervisor(service: Arc<Service>) -> Result<Arc<Supervisor>, Error> {
    let cannot_start = |error| Error::new(Kind::SourceFailed, format!("cannot start: {}", cause(&error)));
    let runtime =
        Builder::new_multi_thread().worker_threads(CALLING_THREADS).enable_all().build().map_err(cannot_start)?;
    let supervisor = Supervisor::start(service, runtime.handle().clone());
    // It lasts as long as the process, and could not be dropped inside another runtime.
    std::mem::forget(runtime);
    let interrupt = supervisor.interrupt.clone();
    process::on_interrupt(move || interrupt.request()).map_err(cannot_start)?;
    Ok(supervisor)
}

/// A token that was made is shown only on a terminal, since any other output may end up in a log.
fn announce(context: &Context, address: SocketAddr, tokens: &Tokens, resumed: usize) {
    if !address.ip().is_loopback() {
        context
            .terminal
            .warn("other machines can reach this address, and the tokens travel unencrypted; put TLS in front");
    }

    let (url, is_seen) = (server::url_of(address), std::io::stdout().is_terminal());
    let file = (tokens.agent.is_made || tokens.approver.is_made).then(|| tokens.file.display().to_string());
    context.terminal.result(&json!({"url": url, "tokens_file": file, "resumed": resumed}), || {
        let sign_in = if is_seen && tokens.approver.is_made {
            format!("/#token={}", tokens.approver.value)
        } else {
            String::new()
        };
        let mut text = format!("Open {}\n", style(format!("{url}{sign_in}")).bold());
        if is_seen && tokens.agent.is_made {
            text += &format!("An agent's token: {}\n", tokens.agent.value);
        }
        file.iter().for_each(|file| text += &format!("The tokens are in {}\n", safe::line(file)));
        text + &if resumed > 0 {
            format!("Going on with {}.\n", count(resumed, "unfinished run"))
        } else {
            String::new()
        }
    });
}
