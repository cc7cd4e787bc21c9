//! Drives runs in the background for a server, and tells its clients when the store has news.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use planwright_core::run::{CallId, RunStatus};
use planwright_runtime::runner::{Interrupt, Observer};
use planwright_runtime::store::news::{Item, News};
use planwright_runtime::store::{RunFilter, RunKey, RunSummary};
use planwright_runtime::system::locked;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, broadcast, watch};
use tokio_util::task::TaskTracker;

use super::{Driving, Service};
use crate::error::{Error, Kind};

/// Each holds a lock file open. More wait their turn.
const MOST_RUNS: usize = 256;
/// Other processes write to the store too, so it is looked at rather than listened to.
const LOOK_EVERY: Duration = Duration::from_millis(10);
/// A command that has recorded a decision usually drives the run itself, with flags of its own.
const HEAD_START: Duration = Duration::from_millis(400);

pub struct Keeper {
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

impl Keeper {
    /// Runs are driven on `runtime`, so that their commits hold up no other.
    pub fn start(service: Arc<Service>, runtime: Handle) -> Arc<Self> {
        let latest = watch::Sender::new(service.latest_news());
        let (active, stalled, tasks, interrupt) = Default::default();
        let keeper = Arc::new(Self {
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
        tokio::spawn(keeper.clone().watch_store());
        tokio::spawn(keeper.clone().watch_temporal());
        keeper
    }

    /// Goes on with every approved run that has not ended, oldest first. Returns how many there are.
    pub fn resume_all(self: &Arc<Self>) -> Result<usize, Error> {
        let open =
            self.service.store()?.runs(&RunFilter::of(&[RunStatus::Running, RunStatus::Waiting]), None, usize::MAX)?;
        Ok(open.into_iter().rev().map(|run| self.drive(run)).count())
    }

    /// Drives the run as far as it goes, and returns at once.
    pub fn drive(self: &Arc<Self>, run: RunSummary) {
        let mut active = locked(&self.active);
        let is_driven = active.contains_key(&run.key);
        active.insert(run.key, is_driven);
        if !is_driven {
            self.tasks.spawn_on(self.clone().keep(run), &self.runtime);
        }
    }

    async fn keep(self: Arc<Self>, run: RunSummary) {
        let _place = if self.service.is_on_temporal() { None } else { Some(self.places.acquire().await) };
        loop {
            locked(&self.stalled).remove(&run.key);
            // A run whose approval no longer holds is not stalled: it has asked again.
            if let Some(error) = self.drive_once(&run).await.err().filter(|error| error.kind() != Kind::Changed) {
                self.stall(&run, &error);
            }
            let mut active = locked(&self.active);
            if active.insert(run.key, false) != Some(true) {
                active.remove(&run.key);
                return;
            }
        }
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

    fn stall(&self, run: &RunSummary, error: &Error) {
        self.service.front.warn(&format!("the run {} cannot go on: {error}", run.id));
        locked(&self.stalled).insert(run.key, error.to_string());
        // If the store is what failed, the warning above is all that can be done.
        let _ = self
            .service
            .store()
            .map(|store| store.announce(Some(run.key), &Item::RunStalled { error: error.to_string() }));
    }

    pub fn why_stalled(&self, run: &RunSummary) -> Option<String> {
        locked(&self.stalled).get(&run.key).cloned().filter(|_| !run.status.has_ended())
    }

    pub fn is_driving(&self, run: &RunSummary) -> bool {
        locked(&self.active).contains_key(&run.key)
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
        let mut seen = *self.latest.borrow();
        while !self.interrupt.is_requested() {
            tokio::time::sleep(LOOK_EVERY).await;
            if self
                .service
                .reader()
                .ok()
                .flatten()
                .is_some_and(|store| store.overdue_consents().is_ok_and(|all| !all.is_empty()))
            {
                let service = self.service.clone();
                // If this fails, the next look tries again.
                let _ = tokio::task::spawn_blocking(move || service.refuse_overdue()).await;
            }
            let latest = self.service.latest_news();
            if latest <= seen {
                continue;
            }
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
            Item::PermissionDecided { by, .. } => by == super::COMMAND_LINE || by == planwright_runtime::store::EXPIRY,
            item => matches!(item, Item::StepAnswered { .. }),
        };
        // On Temporal, whoever has decided has also said whether the run goes on.
        if let Some(run) = news
            .run
            .filter(|_| is_decided && !self.service.is_on_temporal())
            .and_then(|id| self.service.find_run(&id).ok())
        {
            let keeper = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(HEAD_START).await;
                keeper.drive(run);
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
