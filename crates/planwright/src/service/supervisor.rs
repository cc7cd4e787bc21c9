//! Drives runs in the background for a server, and tells its clients when the store has news.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwright_core::run::{CallId, RunStatus};
use planwright_engine::runner::{Interrupt, Observer};
use planwright_engine::store::news::{Item, News};
use planwright_engine::store::{RunKey, RunSummary};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, broadcast, watch};
use tokio_util::task::TaskTracker;

use super::{Driving, Service};
use crate::error::{Error, Kind};

/// Each holds a lock file open. More wait their turn.
const MOST_RUNS: usize = 256;
/// This process's commits are heard at once. Those of others are looked for, less often the longer nothing happens.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// At a start, each run has this long alone, so that one which ends the process brings suspicion on few others.
const TIME_ALONE: Duration = Duration::from_millis(500);
const MOST_TIME_ALONE: Duration = Duration::from_secs(2);
/// A command that has recorded a decision usually drives the run itself, with flags of its own.
const HEAD_START: Duration = Duration::from_millis(400);

pub struct Supervisor {
    pub service: Arc<Service>,
    runtime: Handle,
    /// Each run that is being driven, with whether it was asked for again meanwhile.
    active: Mutex<HashMap<RunKey, bool>>,
    stalled: Mutex<HashMap<RunKey, String>>,
    places: Semaphore,
    tasks: TaskTracker,
    latest: watch::Sender<i64>,
    pub interrupt: Interrupt,
    /// Tools' words on how far they are, which are not stored: a run, a step and the note.
    pub progress: broadcast::Sender<[String; 3]>,
}

struct Relay<'a> {
    run: &'a str,
    progress: &'a broadcast::Sender<[String; 3]>,
}

impl Observer for Relay<'_> {
    fn progress(&self, call: &CallId, note: &str) {
        // There may be no one who listens.
        let _ = self.progress.send([self.run, &call.step, note].map(str::to_owned));
    }
}

impl Supervisor {
    /// Each run is driven on a thread of its own, and makes its calls on `runtime`, which needs several threads.
    pub fn start(service: Arc<Service>, runtime: Handle) -> Arc<Self> {
        let latest = watch::Sender::new(service.latest_news());
        let (active, stalled, tasks, interrupt) = Default::default();
        let supervisor = Arc::new(Self {
            service,
            runtime,
            active,
            stalled,
            places: Semaphore::new(MOST_RUNS),
            tasks,
            latest,
            interrupt,
            progress: broadcast::Sender::new(256),
        });
        tokio::spawn(supervisor.clone().watch_store());
        tokio::spawn(supervisor.clone().watch_temporal());
        supervisor
    }

    /// Goes on with every approved run that has not ended, oldest first. Returns how many there are.
    ///
    /// One that cannot be read, or that a server died of, is named and left alone.
    pub fn resume_all(self: &Arc<Self>) -> Result<usize, Error> {
        let (store, mut sound) = (self.service.store()?.clone(), Vec::new());
        for run in store.unfinished_runs()? {
            match run {
                Err((id, cause)) => self.service.front.warn(&format!("the run {id} cannot be read: {cause}")),
                Ok(run) if store.died_resuming(run.key) => {
                    let cause = format!(
                        "the server died when it last resumed it, so it is left alone; `planwright resume {0}` tries it again, and `planwright cancel {0}` ends it",
                        run.id
                    );
                    self.stall(&run, &cause);
                }
                Ok(run) => sound.push(run),
            }
        }
        let (count, supervisor, end) = (sound.len(), self.clone(), Instant::now() + MOST_TIME_ALONE);
        let resuming = async move {
            for run in sound.into_iter().take_while(|_| !supervisor.interrupt.is_requested()) {
                store.note_resumption(run.key);
                supervisor.drive(run.clone());
                let end = end.min(Instant::now() + TIME_ALONE);
                while supervisor.is_driving(&run) && Instant::now() < end {
                    tokio::time::sleep(Duration::from_millis(2)).await;
                }
            }
        };
        self.tasks.spawn_on(resuming, &self.runtime);
        Ok(count)
    }

    /// Drives the run as far as it goes, and returns at once.
    pub fn drive(self: &Arc<Self>, run: RunSummary) {
        let mut active = self.active.lock();
        let is_driven = active.contains_key(&run.key);
        active.insert(run.key, is_driven);
        if !is_driven {
            self.tasks.spawn_on(self.clone().keep(run), &self.runtime);
        }
    }

    async fn keep(self: Arc<Self>, run: RunSummary) {
        let _place = if self.service.is_on_temporal() { None } else { Some(self.places.acquire().await) };
        loop {
            self.stalled.lock().remove(&run.key);
            // A run whose approval no longer holds is not stalled: it has asked again.
            if let Some(error) = self.drive_apart(&run).await.err().filter(|error| error.kind() != Kind::Changed) {
                self.stall(&run, &error.to_string());
            }
            let mut active = self.active.lock();
            if active.insert(run.key, false) != Some(true) {
                active.remove(&run.key);
                return;
            }
        }
    }

    /// A driver blocks while it commits and while it works out values. A run on Temporal is only watched.
    async fn drive_apart(self: &Arc<Self>, run: &RunSummary) -> Result<(), Error> {
        if self.service.is_on_temporal() {
            return self.drive_once(run).await;
        }
        let (supervisor, own) = (self.clone(), run.clone());
        let driven =
            self.runtime.spawn_blocking(move || supervisor.runtime.block_on(supervisor.drive_once(&own))).await;
        self.service.store()?.forget_resumption(run.key);
        driven.unwrap_or_else(|_| Err(Error::new(Kind::StoreFailed, "its driver broke down inside Planwright")))
    }

    async fn drive_once(&self, run: &RunSummary) -> Result<(), Error> {
        let status = self.service.store()?.summary(run.key)?.status;
        if self.interrupt.is_requested() || status.has_ended() || status == RunStatus::AwaitingApproval {
            return Ok(());
        }
        let observer = Relay { run: &run.id, progress: &self.progress };
        let driving = Driving { observer: &observer, interrupt: self.interrupt.clone(), ..Driving::default() };
        let Some(own) = self.service.as_remembered(run)? else {
            return self.service.drive(run, &driving).await.map(drop);
        };
        let driven = own.drive(run, &driving).await;
        own.close().await;
        driven.map(drop)
    }

    /// Has the model plan another way for a failed run.
    pub async fn replan(self: &Arc<Self>, run: RunSummary) -> Result<(), Error> {
        let own = self.service.as_remembered(&run)?;
        own.as_ref().unwrap_or(&self.service).revise_after_failure(&run, &Driving::default()).await?;
        self.drive(run);
        Ok(())
    }

    fn stall(&self, run: &RunSummary, cause: &str) {
        let error = self.service.secrets.hide(cause);
        self.service.front.warn(&format!("the run {} cannot go on: {error}", run.id));
        self.stalled.lock().insert(run.key, error.clone());
        // If the store is what failed, the warning above is all that can be done.
        let _ = self.service.store().map(|store| store.announce(Some(run.key), &Item::RunStalled { error }));
    }

    pub fn why_stalled(&self, run: &RunSummary) -> Option<String> {
        self.stalled.lock().get(&run.key).cloned().filter(|_| !run.status.has_ended())
    }

    pub fn is_driving(&self, run: &RunSummary) -> bool {
        self.active.lock().contains_key(&run.key)
    }

    /// The key of the latest news, as it changes.
    pub fn latest(&self) -> watch::Receiver<i64> {
        self.latest.subscribe()
    }

    async fn watch_temporal(self: Arc<Self>) {
        while let Ok(Some(link)) = self.service.link()
            && !self.interrupt.is_requested()
        {
            if let Ok(Err(error)) = tokio::task::spawn_blocking(|| link.catch_up()).await {
                self.service.warn_once(error.to_string());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn watch_store(self: Arc<Self>) {
        let (mut seen, mut pause) = (*self.latest.borrow(), LONGEST_PAUSE);
        while !self.interrupt.is_requested() {
            let (due, store) = (Instant::now() + SHORTEST_PAUSE, self.service.reader().ok().flatten());
            match store {
                Some(store) if tokio::time::timeout(pause, store.committed()).await.is_ok() => {
                    // A busy run commits thousands of times a second.
                    tokio::time::sleep_until(due.into()).await
                }
                Some(_) => {}
                None => tokio::time::sleep(pause).await,
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
            if store.is_some_and(|store| store.overdue_consents().is_ok_and(|all| !all.is_empty())) {
                let service = self.service.clone();
                // If this fails, the next look tries again.
                let _ = tokio::task::spawn_blocking(move || service.refuse_overdue()).await;
            }
            let latest = self.service.latest_news();
            if latest <= seen {
                continue;
            }
            pause = SHORTEST_PAUSE;
            self.latest.send_replace(latest);
            while let Some(page) = (seen < latest).then(|| self.service.news(&mut seen, None).ok()).flatten() {
                page.into_iter().for_each(|news| self.follow(news));
            }
        }
    }

    /// Acts on what a person has decided elsewhere. A run that was approved at its own prompt stays with that command.
    fn follow(self: &Arc<Self>, news: News) {
        let may_be_news = match &news.item {
            Item::RunChanged { status, .. } => status.has_ended(),
            item => matches!(item, Item::PermissionRequest { .. }),
        };
        if let Some(run) = news.run.clone().filter(|_| may_be_news && self.service.settings.notify.is_some()) {
            let service = self.service.clone();
            // A request that is decided at once, as by `--yes`, is no news.
            self.tasks.spawn_on(
                async move {
                    tokio::time::sleep(HEAD_START).await;
                    service.notify(&run).await
                },
                &self.runtime,
            );
        }
        let is_decided = match &news.item {
            Item::PermissionDecided { by, .. } => by == super::COMMAND_LINE || by == planwright_engine::store::EXPIRY,
            item => matches!(item, Item::StepAnswered { .. }),
        };
        // On Temporal, whoever has decided has also said whether the run goes on.
        if let Some(run) = news
            .run
            .filter(|_| is_decided && !self.service.is_on_temporal())
            .and_then(|id| self.service.find_run(&id).ok())
        {
            let supervisor = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(HEAD_START).await;
                supervisor.drive(run);
            });
        }
    }

    /// Lets calls finish for a moment, leaves every run so that it can be resumed, and stops the servers.
    pub async fn stop(&self) {
        if !self.interrupt.is_requested() {
            self.interrupt.request();
        }
        self.tasks.close();
        self.tasks.wait().await;
        self.service.close().await;
    }
}
