//! What every handler is given, and how it keeps slow work off the async threads.

use std::sync::Arc;

use parking_lot::Mutex;
use planwright_app::{Error, Kind, Supervisor};
use planwright_core::approval::SubmissionKey;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::failure;

const MOST_STREAMS: usize = 256;
/// Planning keeps a thread, so more requests than this wait their turn.
const MOST_PLANNING: usize = 32;

#[derive(Clone)]
pub struct Server {
    pub supervisor: Arc<Supervisor>,
    streams: Arc<Semaphore>,
    planning: Arc<Semaphore>,
    /// Held from the look at a key until it is noted, so that a repeat waits for the first and then finds it.
    pub keys: Arc<Mutex<()>>,
}

impl Server {
    pub fn new(supervisor: Arc<Supervisor>) -> Self {
        let (streams, planning) = (Semaphore::new(MOST_STREAMS).into(), Semaphore::new(MOST_PLANNING).into());
        Self { supervisor, streams, planning, keys: Arc::default() }
    }

    /// Held for as long as a stream or a socket is open.
    pub fn stream_place(&self) -> Result<tokio::sync::OwnedSemaphorePermit, failure::Refusal> {
        self.streams
            .clone()
            .try_acquire_owned()
            .map_err(|_| failure::Refusal::busy(format!("{MOST_STREAMS} streams are open already")))
    }

    /// Blocks. See [`planwright_app::approvals::Approvals::decide_once`].
    pub fn decide_once(
        &self,
        key: Option<&SubmissionKey>,
        decide: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let _alone = key.map(|_| self.keys.lock());
        self.supervisor.workspace.approvals.decide_once(key, decide)
    }

    /// For work on the store, which may wait for the disk.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Supervisor>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let supervisor = self.supervisor.clone();
        let done = tokio::task::spawn_blocking(move || work(&supervisor)).await;
        done.map_err(|_| Error::new(Kind::StoreFailed, "the request broke down inside Planwright"))?
    }

    /// For work that both computes and waits. It is dropped if its client goes away.
    pub async fn computing<T: Send + 'static>(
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
