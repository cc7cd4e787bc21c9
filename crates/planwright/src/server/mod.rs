//! The HTTP server: the JSON API, the page, and the dialects' routes. It reads requests and calls the service.

mod api;
mod chat;
mod events;
mod failure;
mod gate_admin;
mod guard;
mod jarvis;
mod keys;
mod layout;
mod mcp;
mod openapi;
mod packs;
mod page;
mod tasks;
mod tokens;
mod view;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use axum::{Router, middleware};
use parking_lot::Mutex;
use planwright_engine::store::SubmissionKey;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use utoipa_axum::router::OpenApiRouter;

use crate::error::{Error, Kind};
use crate::service::{Gate, Supervisor};
use guard::Guard;

pub use tokens::Tokens;

/// Who a decision over HTTP is recorded as coming from.
const APPROVER: &str = "approver's token";
const MOST_STREAMS: usize = 256;
/// Planning keeps a thread, so more requests than this wait their turn.
const MOST_PLANNING: usize = 32;
/// How long requests that are under way get, once the server is told to stop.
const DRAINING_TIME: Duration = Duration::from_secs(3);

/// What every handler is given.
#[derive(Clone)]
struct App {
    supervisor: Arc<Supervisor>,
    gate: Arc<Gate>,
    streams: Arc<Semaphore>,
    planning: Arc<Semaphore>,
    /// Held from the look at a key until it is noted, so that a repeat waits for the first and then finds it.
    keys: Arc<Mutex<()>>,
}

impl App {
    /// Held for as long as a stream or a socket is open.
    fn stream_place(&self) -> Result<tokio::sync::OwnedSemaphorePermit, failure::Refusal> {
        self.streams
            .clone()
            .try_acquire_owned()
            .map_err(|_| failure::Refusal::busy(format!("{MOST_STREAMS} streams are open already")))
    }

    /// Blocks. See [`crate::service::Service::decide_once`].
    fn decide_once(
        &self,
        key: Option<&SubmissionKey>,
        decide: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let _alone = key.map(|_| self.keys.lock());
        self.supervisor.service.decide_once(key, decide)
    }

    /// For work on the store, which may wait for the disk.
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Supervisor>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let supervisor = self.supervisor.clone();
        let done = tokio::task::spawn_blocking(move || work(&supervisor)).await;
        done.map_err(|_| Error::new(Kind::StoreFailed, "the request broke down inside Planwright"))?
    }

    /// For work that both computes and waits. It is dropped if its client goes away.
    async fn thinking<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&Arc<Supervisor>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (_turn, gone, runtime) = (self.planning.acquire().await, CancellationToken::new(), Handle::current());
        let _while_the_client_waits = gone.clone().drop_guard();
        self.blocking(move |supervisor| {
            let done = runtime.block_on(gone.run_until_cancelled(work(supervisor)));
            done.unwrap_or_else(|| Err(Error::new(Kind::Interrupted, "the client has gone")))
        })
        .await
    }
}

fn router(supervisor: Arc<Supervisor>, guard: Guard, page: String) -> Router {
    let gate = Arc::new(Gate::new(supervisor.service.clone(), true));
    let app = App {
        supervisor,
        gate,
        streams: Arc::new(Semaphore::new(MOST_STREAMS)),
        planning: Arc::new(Semaphore::new(MOST_PLANNING)),
        keys: Arc::default(),
    };
    let (documented, document) = OpenApiRouter::new()
        .merge(api::routes())
        .merge(events::routes())
        .merge(packs::routes())
        .merge(tasks::routes())
        .merge(chat::routes())
        .split_for_parts();
    documented
        .merge(openapi::routes(document))
        .merge(page::routes())
        .merge(jarvis::routes())
        .merge(mcp::routes(&app, page))
        .merge(gate_admin::routes())
        .with_state(app)
        .layer(middleware::from_fn_with_state(Arc::new(guard), guard::admit))
}

/// The address to open on this machine.
pub fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip([127, 0, 0, 1].into());
    }
    format!("http://{address}")
}

/// Serves until the keeper is interrupted.
pub async fn serve(
    listener: TcpListener,
    address: SocketAddr,
    supervisor: Arc<Supervisor>,
    tokens: Tokens,
) -> std::io::Result<()> {
    let (guard, interrupt) =
        (Guard::new(tokens, address, &supervisor.service.settings().serve), supervisor.interrupt.clone());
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
