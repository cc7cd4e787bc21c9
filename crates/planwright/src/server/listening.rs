//! Joins the routes, and serves them until it is told to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use axum::{Router, middleware};
use planwright_app::Supervisor;
use planwright_dialects::DIALECTS;
use planwright_frontend::http::Server;
use tokio::net::TcpListener;

use super::guard::{self, Guard};
use super::tokens::Tokens;
use super::{api, events, mcp, openapi, page};

/// How long requests that are under way get, once the server is told to stop.
const DRAINING_TIME: Duration = Duration::from_secs(3);

fn router(supervisor: Arc<Supervisor>, guard: Guard, page: String) -> Router {
    let (server, own) = (Server::new(supervisor), api::routes().merge(events::routes()));
    let (documented, document) =
        DIALECTS.iter().fold(own, |all, dialect| all.merge(dialect.routes(&server))).split_for_parts();
    documented
        .merge(openapi::routes(document))
        .merge(page::routes())
        .merge(mcp::routes(&server, page))
        .with_state(server)
        .layer(middleware::from_fn_with_state(Arc::new(guard), guard::admit))
}

/// The address to open on this machine.
pub fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip([127, 0, 0, 1].into());
    }
    format!("http://{address}")
}

/// Serves until the supervisor is interrupted.
pub async fn serve(
    listener: TcpListener,
    address: SocketAddr,
    supervisor: Arc<Supervisor>,
    tokens: Tokens,
) -> std::io::Result<()> {
    let (guard, interrupt) =
        (Guard::new(tokens, address, &supervisor.workspace.config.settings.serve), supervisor.interrupt.clone());
    // Events are small, and must not wait for a packet to fill.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let stopping = interrupt.clone();
    let serving = axum::serve(listener, router(supervisor, guard, url_of(address)))
        .with_graceful_shutdown(async move { stopping.requested().await });
    tokio::select! {
        served = serving => served,
        () = async { interrupt.requested().await; tokio::time::sleep(DRAINING_TIME).await } => Ok(()),
    }
}
