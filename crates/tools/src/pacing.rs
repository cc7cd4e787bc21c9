//! Waits for a source that is busy or restarting, and spaces all its calls until it keeps up.

use std::time::Duration;

use parking_lot::Mutex;
use reqwest::StatusCode;
use tokio::time::Instant;

use crate::call::{CallContext, CallError};

/// A server that asks for more has hit a quota, which a run does not sit out.
const LONGEST_WAIT: Duration = Duration::from_mins(2);
/// For one call that is turned away while others are served.
const LONGEST_TRYING: Duration = Duration::from_mins(5);
/// A little over the minute for which most limits hold.
const PATIENCE_WITH_LIMIT: Duration = Duration::from_secs(70);
const PATIENCE_WITH_RESTART: Duration = Duration::from_secs(30);
/// A server that has never answered is more often not running than starting.
const PATIENCE_AT_FIRST: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
const SMALLEST_GAP: Duration = Duration::from_millis(20);
const LARGEST_GAP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    TooManyCalls,
    Unavailable,
    NotListening,
}

impl Refusal {
    pub fn of(status: StatusCode) -> Option<Self> {
        match status {
            StatusCode::TOO_MANY_REQUESTS => Some(Self::TooManyCalls),
            StatusCode::SERVICE_UNAVAILABLE => Some(Self::Unavailable),
            _ => None,
        }
    }
}

/// A request that was turned away before it began, and so can be sent again whatever it does.
#[derive(Clone, Debug)]
pub struct Busy {
    pub refusal: Refusal,
    /// What the server asks for.
    pub wait: Option<Duration>,
    pub cause: String,
}

pub enum Setback {
    Busy(Busy),
    Ended(CallError),
}

impl<E: Into<CallError>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Ended(error.into())
    }
}

#[derive(Default)]
pub struct Pacer {
    state: Mutex<State>,
    /// Calls go in the order that they came.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    next_start: Option<Instant>,
    /// Between the starts of two calls.
    gap: Duration,
    has_answered: bool,
    /// Since when every request has been turned away.
    refusing_since: Option<Instant>,
    /// The latest refusal, with its time and the end of its pause.
    latest: Option<(Busy, Instant, Instant)>,
}

fn too_long(busy: &Busy, wait: Duration) -> CallError {
    CallError::Failed(format!("{}; it asks for a wait of {} s, so the call was not made", busy.cause, wait.as_secs()))
}

impl State {
    fn answered(&mut self) {
        (self.has_answered, self.refusing_since) = (true, None);
        self.gap = Some(self.gap.mul_f32(0.95)).filter(|gap| *gap > SMALLEST_GAP / 10).unwrap_or_default();
    }

    fn refused(&mut self, busy: Busy, sent: Instant, first_refusal: Instant) -> Result<(), CallError> {
        let now = Instant::now();
        if self.latest.as_ref().is_some_and(|(.., end)| now > *end + 2 * LONGEST_PAUSE) {
            self.refusing_since = None;
        }
        // Calls that were in flight together are one sign of going too fast.
        let is_news = self.refusing_since.is_none() && self.latest.as_ref().is_none_or(|(_, at, _)| sent > *at);
        if is_news && busy.refusal != Refusal::NotListening {
            self.gap = (2 * self.gap).clamp(SMALLEST_GAP, LARGEST_GAP);
        }
        let refusing_for = now - *self.refusing_since.get_or_insert(now);
        let patience = if busy.refusal == Refusal::TooManyCalls || busy.wait.is_some() {
            PATIENCE_WITH_LIMIT
        } else if self.has_answered {
            PATIENCE_WITH_RESTART
        } else {
            PATIENCE_AT_FIRST
        };
        let gives_up = refusing_for >= patience || now - first_refusal >= LONGEST_TRYING;
        let pause =
            busy.wait.unwrap_or((refusing_for / 2).min(LONGEST_PAUSE)).clamp(SHORTEST_PAUSE, Duration::from_hours(1));
        self.latest = Some((busy.clone(), now, now + pause));
        if gives_up {
            let waited = refusing_for.max(now - first_refusal).as_secs();
            return Err(CallError::Failed(format!(
                "{}; the call was not made, after {waited} s of trying",
                busy.cause
            )));
        }
        self.next_start = self.next_start.max(Some(now + pause));
        busy.wait.filter(|wait| *wait > LONGEST_WAIT).map_or(Ok(()), |wait| Err(too_long(&busy, wait)))
    }
}

impl Pacer {
    async fn take_turn(&self, context: &CallContext) -> Result<(), CallError> {
        let _turn = self.turn.lock().await;
        loop {
            let (wait, busy) = {
                let (mut state, now) = (self.state.lock(), Instant::now());
                let Some(wait) = state.next_start.filter(|at| *at > now).map(|at| at - now) else {
                    state.next_start = Some(now + state.gap);
                    return Ok(());
                };
                (wait, state.latest.clone().filter(|(.., end)| *end > now))
            };
            match busy {
                Some((busy, ..)) if wait > LONGEST_WAIT => return Err(too_long(&busy, wait)),
                Some((busy, ..)) => {
                    let note = format!("waiting {} s: {}", wait.as_secs_f32().ceil(), busy.cause);
                    context.attempt.report_progress(0.0, None, Some(note));
                }
                None => {}
            }
            tokio::time::sleep(wait).await;
        }
    }

    /// Makes the request again for as long as it is turned away, within bounds.
    pub async fn send<T, Sent: Future<Output = Result<T, Setback>>>(
        &self,
        context: &CallContext,
        request: impl Fn() -> Sent,
    ) -> Result<T, CallError> {
        let mut first_refusal = None;
        loop {
            context.stop.run_until_cancelled(self.take_turn(context)).await.ok_or(CallError::NotStarted)??;
            let sent = Instant::now();
            let answer = match request().await {
                Ok(answer) => Ok(answer),
                Err(Setback::Ended(error)) => Err(error),
                Err(Setback::Busy(busy)) => {
                    tracing::info!(refusal = ?busy.refusal, wait = ?busy.wait, "a source has turned a request away");
                    self.state.lock().refused(busy, sent, *first_refusal.get_or_insert_with(Instant::now))?;
                    continue;
                }
            };
            self.state.lock().answered();
            return answer;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn busy(refusal: Refusal, seconds: Option<u64>) -> Setback {
        Setback::Busy(Busy { refusal, wait: seconds.map(Duration::from_secs), cause: "busy".to_owned() })
    }

    /// The seconds until a call that is always turned away fails.
    async fn gives_up_after(pacer: &Pacer, refusal: Refusal, wait: Option<u64>) -> u64 {
        let (start, context) = (Instant::now(), CallContext::outside_any_run());
        let ended = pacer.send::<(), _>(&context, || async { Err(busy(refusal, wait)) }).await;
        assert!(matches!(ended, Err(CallError::Failed(_))), "{ended:?}");
        start.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn every_wait_has_a_bound_and_is_not_repeated_for_each_call() {
        let pacer = Pacer::default();
        assert!((5..8).contains(&gives_up_after(&pacer, Refusal::NotListening, None).await));
        assert_eq!(gives_up_after(&pacer, Refusal::NotListening, None).await, 0);
        pacer.send(&CallContext::outside_any_run(), || async { Ok(()) }).await.unwrap();
        assert!((30..35).contains(&gives_up_after(&pacer, Refusal::Unavailable, None).await));
        assert!((70..73).contains(&gives_up_after(&Pacer::default(), Refusal::TooManyCalls, Some(1)).await));
        assert_eq!(gives_up_after(&Pacer::default(), Refusal::TooManyCalls, Some(3600)).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn many_calls_come_through_a_limit_at_about_its_rate_with_few_refusals() {
        let (pacer, start, refusals) = (Pacer::default(), Instant::now(), AtomicUsize::new(0));
        let (context, window) = (CallContext::outside_any_run(), Mutex::new((0, 0)));
        let five_a_second = || async {
            let (mut window, second) = (window.lock(), start.elapsed().as_secs());
            *window = (second, if window.0 == second { window.1 + 1 } else { 1 });
            refusals.fetch_add(usize::from(window.1 > 5), Ordering::Relaxed);
            if window.1 > 5 { Err(busy(Refusal::TooManyCalls, Some(1))) } else { Ok(()) }
        };
        let worker = || async {
            for _ in 0..50 {
                pacer.send(&context, five_a_second).await.unwrap();
            }
        };
        futures::future::join_all((0..16).map(|_| worker())).await;
        let (seconds, refusals) = (start.elapsed().as_secs(), refusals.into_inner());
        assert!(seconds < 2 * 160 && refusals < 100, "800 calls took {seconds} s, with {refusals} refusals");
    }
}
