//! Where the embedded driver would drive a run, this lets the workers go on with it and watches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use planwright_core::run::RunStatus;
use planwright_engine::driver::{Resumption, RunError};

use crate::client::Observation;
use crate::error::failed;
use crate::link::Link;
use crate::state::ResumeUpdate;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A server may follow hundreds of runs, which together must not crowd out the work. An end is heard at once anyway.
const PAUSE_FOR_EACH_RUN: Duration = Duration::from_millis(100);
const PAUSE_IN_A_CROWD: Duration = Duration::from_secs(45);

pub type Warn = Box<dyn Fn(String) + Send + Sync>;

pub async fn aside<T: Send + 'static>(
    link: &Link,
    work: impl FnOnce(&Link) -> Result<T, RunError> + Send + 'static,
) -> Result<T, RunError> {
    let link = link.clone();
    tokio::task::spawn_blocking(move || work(&link)).await.map_err(failed)?
}

/// Returns once the run ends or waits for a person. An interruption ends only the watching.
///
/// Each who follows a run holds a clone of `followers`.
pub async fn follow(
    link: &Link,
    resumption: &Resumption<'_>,
    followers: Arc<()>,
    warn: &Warn,
) -> Result<RunStatus, RunError> {
    let Resumption { run, observer, interrupt, unattended, .. } = *resumption;
    let mut seen = link.mirror.store.machine(run.key)?;
    if seen.has_work() {
        let (id, mut limits) = (run.id.clone(), resumption.limits.clone());
        limits.queues.extend(seen.snapshot().limits.queues.clone());
        match aside(link, move |link| link.client.resume(&id, &ResumeUpdate { limits, unattended })).await {
            // It has ended meanwhile.
            Err(RunError::Refused(_)) => {}
            resumed => resumed?,
        }
    }
    let (began, mut pause) = (Instant::now(), Duration::ZERO);
    loop {
        let id = run.id.clone();
        let look = aside(link, move |link| {
            if !pause.is_zero() {
                link.client.wait(&id, pause);
            }
            let asked = Instant::now();
            Ok((link.look(&id)?.1, asked.elapsed()))
        });
        let looked =
            tokio::select! { looked = look => looked, () = interrupt.requested() => return Ok(RunStatus::Running) };
        let (Observation { unserved, notes, .. }, cost) = match looked {
            Err(RunError::Store(_)) => {
                warn("Temporal does not answer; the run is safe there, and this goes on trying".to_owned());
                (Observation::default(), LONGEST_PAUSE)
            }
            looked => looked?,
        };
        for queue in unserved {
            warn(format!(
                "no worker has taken the calls in the queue `{queue}`, so the run waits; `planwright worker` serves them"
            ));
        }
        let machine = link.mirror.store.machine(run.key)?;
        let now = machine.snapshot();
        let changed = (0..now.specs.len()).filter(|at| seen.progress(&now.specs[*at].id) != Some(&now.progress[*at]));
        observer.changed(&machine, &changed.collect::<Vec<_>>());
        notes.iter().for_each(|(call, note)| observer.progress(call, note));
        if machine.status() != RunStatus::Running {
            return Ok(machine.status());
        }
        seen = machine;
        // Looking takes a worker's time, so a large or long run is looked at less often.
        let crowd = PAUSE_FOR_EACH_RUN * (Arc::strong_count(&followers) as u32 - 1);
        pause = (began.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        pause = pause.max((cost * 10).min(LONGEST_PAUSE * 5)).max(crowd.min(PAUSE_IN_A_CROWD));
    }
}
