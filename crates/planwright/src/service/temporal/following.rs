//! Where the embedded driver would drive a run, this lets the workers go on with it and watches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use planwright_core::run::RunStatus;
use planwright_engine::remote::{Observation, RemoteError, Resumption};
use planwright_engine::store::RunSummary;

use super::Link;
use crate::error::{Error, Kind};
use crate::service::{Driving, Service};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// A server may follow hundreds of runs, which together must not crowd out the work. An end is heard at once anyway.
const PAUSE_FOR_EACH_RUN: Duration = Duration::from_millis(100);
const PAUSE_IN_A_CROWD: Duration = Duration::from_secs(45);

pub(super) async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::new(Kind::StoreFailed, error.to_string()))?
}

impl Service {
    /// Returns once the run ends or waits for a person. An interruption ends only the watching.
    pub(in crate::service) async fn follow(
        &self,
        link: &'static Link,
        run: &RunSummary,
        driving: &Driving<'_>,
    ) -> Result<(), Error> {
        let mut seen = link.mirror.machine(run.key)?;
        if seen.has_work() {
            // As with a run that another process drives, one that is under way keeps the approval that it began with.
            if seen.status() != RunStatus::Running {
                self.require_unchanged(link, run, &seen).await?;
            }
            // The sources' own limits are known once they are open. A machine that only approves may have none.
            let _ = self.toolbox().await;
            let mut limits = self.limits(driving.jobs);
            limits.queues.extend(seen.snapshot().limits.queues.clone());
            let (id, resumption) = (run.id.clone(), Resumption { limits, unattended: driving.unattended });
            aside(move || match link.remote.resume(&id, &resumption) {
                Err(RemoteError::Refused(_)) => Ok(()),
                resumed => Ok(resumed?),
            })
            .await?;
        }
        let followers = link.followers.clone();
        let crowd = || PAUSE_FOR_EACH_RUN * (Arc::strong_count(&followers) as u32 - 1);
        let (began, mut pause) = (Instant::now(), Duration::ZERO);
        loop {
            let id = run.id.clone();
            let look = aside(move || {
                if !pause.is_zero() {
                    link.remote.wait(&id, pause);
                }
                let asked = Instant::now();
                Ok((link.look(&id)?.1, asked.elapsed()))
            });
            let looked =
                tokio::select! { looked = look => looked, () = driving.interrupt.requested() => return Ok(()) };
            let (Observation { unserved, notes, .. }, cost) = match looked {
                Err(error) if error.kind() == Kind::StoreFailed => {
                    self.warn_once(
                        "Temporal does not answer; the run is safe there, and this goes on trying".to_owned(),
                    );
                    (Observation::default(), LONGEST_PAUSE)
                }
                looked => looked?,
            };
            for queue in unserved {
                self.warn_once(format!("no worker has taken the calls in the queue `{queue}`, so the run waits; `planwright worker` serves them"));
            }
            let machine = link.mirror.machine(run.key)?;
            let (then, now) = (&seen.snapshot().progress, &machine.snapshot().progress);
            driving.observer.changed(&machine, &(0..now.len()).filter(|at| then[*at] != now[*at]).collect::<Vec<_>>());
            notes.iter().for_each(|(call, note)| driving.observer.progress(call, note));
            if machine.status() != RunStatus::Running {
                return Ok(());
            }
            // Looking takes a worker's time, so a large or long run is looked at less often.
            (seen, pause) = (
                machine,
                (began.elapsed() / 10)
                    .clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
                    .max((cost * 10).min(LONGEST_PAUSE * 5))
                    .max(crowd().min(PAUSE_IN_A_CROWD)),
            );
        }
    }
}
