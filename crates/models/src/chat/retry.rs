//! Asks a provider again after a failure that may pass.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder, Retryable};

use super::error::{Fault, ModelError};

/// A provider that asks for a longer wait has hit a limit that waiting will not lift in time.
const LONGEST_WAIT: Duration = Duration::from_mins(1);

/// The waits of one question. Its calls share them, also when one is made with another schema or a longer reply.
pub(super) fn waits(retries: u32) -> ExponentialBackoff {
    let waits = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500));
    waits.with_max_delay(Duration::from_secs(16)).with_max_times(retries as usize).build()
}

pub(super) async fn retrying<T, Call: Future<Output = Result<T, ModelError>>>(
    waits: &mut ExponentialBackoff,
    call: impl FnMut() -> Call,
) -> Result<T, ModelError> {
    let retried = call
        .retry(waits)
        .sleep(tokio::time::sleep)
        .when(|error| matches!(error.fault, Fault::Transient(wait) if wait <= Some(LONGEST_WAIT)))
        .adjust(|error, usual| match error.fault {
            Fault::Transient(Some(named)) => usual.and(Some(named)),
            _ => usual,
        })
        .notify(|_, wait| tracing::debug!(?wait, "asking the model again"));
    retried.await.map_err(|error| match error.fault {
        Fault::Transient(Some(wait)) if wait > LONGEST_WAIT => {
            error.fault.because(format!("{error}; it asks for a wait of {} s", wait.as_secs()))
        }
        _ => error,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn calls_until_given_up(waits: &mut ExponentialBackoff, fault: Fault) -> usize {
        let mut calls = 0;
        let failing = retrying::<(), _>(waits, || {
            calls += 1;
            async move { Err(fault.because("no")) }
        });
        // Shorter than the usual first wait, so the wait that the provider names must have taken its place.
        tokio::time::timeout(Duration::from_millis(400), failing).await.unwrap().unwrap_err();
        calls
    }

    #[tokio::test]
    async fn only_a_transient_failure_with_a_short_wait_spends_the_retries() {
        let (waits, busy) = (&mut waits(2), Fault::Transient(Some(Duration::ZERO)));
        assert_eq!(calls_until_given_up(waits, Fault::Rejected).await, 1);
        assert_eq!(calls_until_given_up(waits, Fault::Transient(Some(Duration::from_hours(1)))).await, 1);
        assert_eq!(calls_until_given_up(waits, busy).await, 3);
        assert_eq!(calls_until_given_up(waits, busy).await, 1);
    }
}
