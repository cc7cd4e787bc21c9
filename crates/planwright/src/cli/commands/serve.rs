//! `serve`.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::sync::Arc;

use console::style;
use planwright_app::{Error, FrontEnd};
use planwright_core::text::count;
use planwright_frontend::cli::{Context, Exit, start_supervisor};
use planwright_frontend::view::safe;
use planwright_tools::files::cause;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::runtime::Handle;

use crate::cli::args::ServeArgs;
use crate::server::{self, Tokens};

pub async fn serve(context: &Context, args: &ServeArgs) -> Result<Exit, Error> {
    let workspace = Arc::new(context.workspace()?);
    let cannot_listen = |error| {
        Error::bad_input(format!(
            "cannot listen on {}: {}; `--listen HOST:PORT` names another place",
            args.listen,
            cause(&error)
        ))
    };
    let listener = TcpListener::bind(&args.listen).await.map_err(cannot_listen)?;
    let (address, tokens) = (listener.local_addr().map_err(cannot_listen)?, Tokens::of(&workspace)?);
    workspace.host.store()?.open_reader()?;
    workspace.tools.toolbox().await?;
    let supervisor = start_supervisor(workspace.clone())?;
    announce(context, address, &tokens, supervisor.resume_all()?);
    let (runtime, terminal) = (Handle::current(), context.terminal.clone());
    tokio::task::spawn_blocking(move || {
        runtime.block_on(workspace.planning.warm_up()).unwrap_or_else(|error| terminal.warn(&error.to_string()))
    });
    let served = server::serve(listener, address, supervisor.clone(), tokens).await;
    supervisor.stop().await;
    served.map(|()| Exit::Done).map_err(cannot_listen)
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
