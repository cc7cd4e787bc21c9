//! `login` and `logout`.

use std::process::Stdio;
use std::time::Duration;

use axum::http::Uri;
use planwright_app::{Error, FrontEnd, Kind, Workspace};
use planwright_core::text::suggest;
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::safe;
use planwright_tools::sources::Location;
use planwright_tools::sources::mcp::login::{self, Identity, SignIn};
use planwright_tools::{files, process};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::cli::args::LoginArgs;

const PATIENCE: Duration = Duration::from_mins(10);

async fn address_of(workspace: &Workspace, server: &str) -> Result<String, Error> {
    if Location::of(server).is_url() {
        return Ok(server.to_owned());
    }
    let remote = workspace.tools.toolbox().await?.remote_servers();
    remote.iter().find(|(name, _)| *name == server).map(|(_, url)| (*url).to_owned()).ok_or_else(|| {
        let help = if remote.is_empty() {
            "give its address, or its configuration with --tools".to_owned()
        } else {
            suggest(server, "remote servers", remote.iter().map(|(name, _)| *name))
        };
        Error::new(Kind::NotFound, format!("no tool source is a remote server `{server}`; {help}"))
    })
}

fn open_browser(address: &str) -> bool {
    let named = std::env::var("BROWSER").ok().and_then(|line| shlex::split(&line)).filter(|words| !words.is_empty());
    let words = named.unwrap_or_else(|| vec![process::OPENER.to_owned()]);
    let mut browser = process::command(&words[0], &[]);
    address.starts_with("http")
        && process::detach(
            browser.args(&words[1..]).arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()),
        )
        .is_ok()
}

pub async fn login(context: &Context, args: LoginArgs) -> Result<Exit, Error> {
    let (workspace, terminal) = (context.workspace()?, &context.terminal);
    let url = address_of(&workspace, &args.server).await?;
    let failed = |cause: String| {
        Error::new(
            Kind::SourceFailed,
            workspace.host.secrets.hide(&format!("cannot sign in to {}: {cause}", args.server)),
        )
    };
    let listening = TcpListener::bind(("127.0.0.1", args.port.unwrap_or(0)))
        .await
        .and_then(|listener| Ok((listener.local_addr()?, listener)));
    let (place, listener) =
        listening.map_err(|error| failed(format!("cannot listen for the redirect: {}", files::cause(&error))))?;
    let client_secret = args.client_id.as_ref().and_then(|_| std::env::var("PLANWRIGHT_AUTH_CLIENT_SECRET").ok());
    let identity =
        Identity { client_id: args.client_id, client_secret, metadata_url: args.client_metadata, scopes: args.scope };
    let sign_in = SignIn::begin(&url, &format!("http://{place}/callback"), identity, &workspace.host.secrets)
        .await
        .map_err(|error| failed(error.to_string()))?;

    // Each address comes with whether it was pasted.
    let (pasted, mut arrivals) = mpsc::unbounded_channel();
    let redirected = pasted.clone();
    let page = async move |target: Uri| {
        let _ = redirected.send((format!("http://{place}{target}"), false));
        "You can close this tab, and see at the terminal whether you are signed in."
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/callback", axum::routing::get(page))).into_future());
    std::thread::spawn(move || {
        std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .filter(|line| !line.trim().is_empty())
            .try_for_each(|line| pasted.send((line.trim().to_owned(), true)))
    });
    let lead = if !args.no_browser && open_browser(sign_in.address()) {
        "If no browser opens, open"
    } else {
        "In a browser on any machine, open"
    };
    terminal.note(&format!(
        "{lead}:\n\n  {}\n\nIf it ends at a page that does not load, paste that page's address here.\n",
        safe::line(sign_in.address())
    ));
    let ending = async {
        while let Some((address, is_pasted)) = arrivals.recv().await {
            if sign_in.ends_at(&address) {
                return sign_in.finish(&address).await.map_err(|error| error.to_string());
            } else if is_pasted {
                terminal.warn("that is not the address that this sign-in ended at");
            }
        }
        Err("no redirect arrived".to_owned())
    };
    tokio::time::timeout(PATIENCE, ending)
        .await
        .unwrap_or(Err("no one signed in within ten minutes".to_owned()))
        .map_err(failed)?;
    terminal.result(&json!({"signed_in": args.server}), || {
        format!(
            "Signed in to {}. `planwright resume RUN` goes on with a run that waited for this.\n",
            safe::line(&args.server)
        )
    });
    Ok(Exit::Done)
}

pub async fn logout(context: &Context, server: &str) -> Result<Exit, Error> {
    let url = address_of(&context.workspace()?, server).await?;
    let revoked = login::sign_out(&url).await.map_err(|cause| Error::new(Kind::StoreFailed, cause))?;
    context.terminal.result(&json!({"removed": revoked.is_some(), "revoked": revoked == Some(true)}), || {
        match revoked {
            None => "You were not signed in there.\n",
            Some(true) => "The tokens are removed, and the server has revoked them.\n",
            Some(false) => "The tokens are removed from this machine. The server has not revoked them.\n",
        }
        .to_owned()
    });
    Ok(Exit::Done)
}
