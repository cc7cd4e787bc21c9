//! Work on large values: it runs beside the async threads, and only so much of it at once.

use planwright_core::limits::TREE_BYTES;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

/// Less than this is done sooner than it is handed to another thread.
const LIGHT_BYTES: usize = 16 << 10;

/// In MiB, for all the runs of the process.
static BUDGET: Semaphore = Semaphore::const_new(TREE_BYTES >> 20);

/// The call was stopped while it waited.
pub struct Stopped;

/// Waits until the budget has `bytes` free, which stay taken while the permit lives.
pub async fn reserve(bytes: usize, stop: &CancellationToken) -> Result<Option<SemaphorePermit<'static>>, Stopped> {
    let Some(wanted) = Some(bytes.min(TREE_BYTES) >> 20).filter(|mebibytes| *mebibytes > 0) else { return Ok(None) };
    Ok(stop.run_until_cancelled(BUDGET.acquire_many(wanted as u32)).await.ok_or(Stopped)?.ok())
}

/// Does work whose time grows with `bytes`.
pub async fn compute<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, tokio::task::JoinError> {
    if bytes < LIGHT_BYTES {
        return Ok(work());
    }
    tokio::task::spawn_blocking(work).await
}
