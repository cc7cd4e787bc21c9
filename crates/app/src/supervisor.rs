//! Drives runs in the background for a server, and tells its clients of each change to the store.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwright_core::approval::Approver;
use planwright_core::run::{CallId, Millis, RunStatus};
use planwright_engine::driver::{Interrupt, Observer};
use planwright_engine::store::event_log::{Item, LoggedEvent};
use planwright_engine::store::{RunKey, RunSummary};
use planwright_tools::system;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, broadcast, oneshot, watch};
use tokio_util::task::TaskTracker;

use crate::running::{Driving, driving, revising};
use crate::{Error, Kind, Workspace, as_remembered, notifying};

/// A busy run commits thousands of times a second.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
/// While a request may expire. The system's clock may be set forward meanwhile.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// At a start, each run has this long alone, so that one which ends the process brings suspicion on few others.
const TIME_ALONE: Duration = Duration::from_millis(500);
const MOST_TIME_ALONE: Duration = Duration::from_secs(2);
/// A command that has recorded a decision usually drives the run itself, with flags of its own.
const HEAD_START: Duration = Duration::from_millis(400);

pub struct Supervisor {
    pub workspace: Arc<Workspace>,
    runtime: Handle,
    /// Each run that is being driven, with whether it was asked for again meanwhile.
    active: Mutex<HashMap<RunKey, bool>>,
    stalled: Mutex<HashMap<RunKey, String>>,
    places: Semaphore,
    tasks: TaskTracker,
    latest: watch::Sender<i64>,
    pub interrupt: Interrupt,
    pub progress: broadcast::Sender<ProgressNote>,
}

/// A tool's word on how far it is, which is not stored.
#[derive(Clone, serde::Serialize)]
pub struct ProgressNote {
    pub run: String,
    pub step: String,
    pub note: String,
}

struct Relay<'a> {
    run: &'a str,
    progress: &'a broadcast::Sender<ProgressNote>,
}

impl Observer for Relay<'_> {
    fn progress(&self, call: &CallId, note: &str) {
        // There may be no one who listens.
        let _ = self.progress.send(ProgressNote {
            run: self.run.to_owned(),
            step: call.step.clone(),
            note: note.to_owned(),
        });
    }
}

impl Supervisor {
    /// Each run is driven on a thread of its own, and makes its calls on `runtime`, which needs several threads.
    pub fn start(workspace: Arc<Workspace>, runtime: Handle) -> Arc<Self> {
        let latest = watch::Sender::new(workspace.runs.latest_event());
        let (active, stalled, tasks, interrupt) = Default::default();
        let places = Semaphore::new(workspace.host.capabilities().most_runs);
        let supervisor = Arc::new(Self {
            workspace,
            runtime,
            active,
            stalled,
            places,
            tasks,
            latest,
            interrupt,
            progress: broadcast::Sender::new(256),
        });
        tokio::spawn(supervisor.clone().watch_store());

        supervisor
    }

    /// Goes on with every approved run that has not ended, oldest first. Returns how many there are.
    ///
    /// One that cannot be read, or that a server died of, is named and left alone.
    pub fn resume_all(self: &Arc<Self>) -> Result<usize, Error> {
        let (store, mut sound) = (self.workspace.host.store()?.clone(), Vec::new());
        for run in store.unfinished_runs()? {
            match run {
                Err((id, cause)) => self.workspace.host.front.warn(&format!("the run {id} cannot be read: {cause}")),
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
        let _place = self.places.acquire().await;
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

    /// A driver blocks while it commits and while it works out values, and may need the runtime's own blocking threads.
    async fn drive_apart(self: &Arc<Self>, run: &RunSummary) -> Result<(), Error> {
        let (supervisor, own, (sender, driven)) = (self.clone(), run.clone(), oneshot::channel());
        let driving = move || sender.send(supervisor.runtime.block_on(supervisor.drive_once(&own))).is_ok();
        let broke_down = |cause: &str| Error::new(Kind::StoreFailed, format!("its driver {cause}"));
        std::thread::Builder::new().spawn(driving).map_err(|error| broke_down(&format!("cannot start: {error}")))?;
        let driven = driven.await;
        self.workspace.host.store()?.forget_resumption(run.key);
        driven.unwrap_or_else(|_| Err(broke_down("broke down inside Planwright")))
    }

    async fn drive_once(&self, run: &RunSummary) -> Result<(), Error> {
        let status = self.workspace.host.store()?.summary(run.key)?.status;
        if self.interrupt.is_requested() || status.has_ended() || status == RunStatus::AwaitingApproval {
            return Ok(());
        }
        let observer = Relay { run: &run.id, progress: &self.progress };
        let options = Driving { observer: &observer, interrupt: self.interrupt.clone(), ..Driving::default() };
        as_remembered(&self.workspace, run, async |own| driving::drive(own, run, &options).await.map(drop)).await
    }

    /// Has the model plan another way for a failed run.
    pub async fn replan(self: &Arc<Self>, run: RunSummary, by_agent: bool) -> Result<(), Error> {
        as_remembered(&self.workspace, &run, async |own| {
            revising::revise_after_failure(own, &run, by_agent, &()).await
        })
        .await?;
        self.drive(run);
        Ok(())
    }

    fn stall(&self, run: &RunSummary, cause: &str) {
        let error = self.workspace.host.secrets.hide(cause);
        self.workspace.host.front.warn(&format!("the run {} cannot go on: {error}", run.id));
        self.stalled.lock().insert(run.key, error.clone());
        // If the store is what failed, the warning above is all that can be done.
        let _ = self.workspace.host.store().map(|store| store.announce(Some(run.key), &Item::RunStalled { error }));
    }

    pub fn why_stalled(&self, run: &RunSummary) -> Option<String> {
        self.stalled.lock().get(&run.key).cloned().filter(|_| !run.status.has_ended())
    }

    pub fn is_driving(&self, run: &RunSummary) -> bool {
        self.active.lock().contains_key(&run.key)
    }

    /// The key of the latest logged event, as it changes.
    pub fn latest(&self) -> watch::Receiver<i64> {
        self.latest.subscribe()
    }

    async fn watch_store(self: Arc<Self>) {
        let watching = async {
            let driver = self.workspace.host.eventual_driver().await;
            tokio::join!(driver.keep_up(), self.follow_changes(driver.store().changes()))
        };
        tokio::select! { _ = watching => {}, () = self.interrupt.requested() => {} }
    }

    /// Sleeps until something is committed or a request is due to expire.
    async fn follow_changes(self: &Arc<Self>, mut changes: watch::Receiver<()>) {
        loop {
            let (supervisor, earliest) = (self.clone(), Instant::now() + SHORTEST_PAUSE);
            changes.mark_unchanged();
            let pause = match tokio::task::spawn_blocking(move || supervisor.look()).await {
                Ok(Ok(expiry)) => {
                    expiry.map(|at| Duration::from_millis(at.saturating_sub(system::now())).min(LONGEST_PAUSE))
                }
                // The next look tries again.
                _ => Some(LONGEST_PAUSE),
            };
            let _ = tokio::time::timeout(pause.unwrap_or(Duration::MAX), changes.changed()).await;
            tokio::time::sleep_until(earliest.into()).await;
        }
    }

    /// Acts on what has happened since the last look, and tells when the next request expires.
    fn look(self: &Arc<Self>) -> Result<Option<Millis>, Error> {
        let runs = &self.workspace.runs;
        let expiry = self.workspace.host.store()?.reader().next_expiry()?;
        let refused = runs.refuse_overdue();
        let (mut seen, latest) = (*self.latest.borrow(), runs.latest_event());
        if latest > seen {
            self.latest.send_replace(latest);
        }
        while seen < latest {
            for event in runs.events(&mut seen, None)?.into_iter().filter(|event| event.key <= latest) {
                self.follow(event);
            }
        }
        refused.map(|()| expiry)
    }

    fn follow(self: &Arc<Self>, LoggedEvent { run, item, .. }: LoggedEvent) {
        let Some(id) = run else { return };
        let may_be_news = match &item {
            Item::RunChanged { status, .. } => status.has_ended(),
            item => matches!(item, Item::PermissionRequest { .. }),
        };
        if may_be_news && self.workspace.config.settings.notify.is_some() {
            let (workspace, id) = (self.workspace.clone(), id.clone());
            let notifying = async move {
                // A request that is decided at once, as by `--yes`, is no news.
                tokio::time::sleep(HEAD_START).await;
                notifying::notify(&workspace, &id).await
            };
            self.tasks.spawn_on(notifying, &self.runtime);
        }
        // A run that was approved at its own prompt stays with that command. One whose calls are made elsewhere goes on
        // only if whoever has decided says so.
        let is_left = matches!(
            item,
            Item::PermissionDecided { by: Approver::CommandLine | Approver::Expiry, .. } | Item::StepAnswered { .. }
        );
        if is_left
            && self.workspace.host.capabilities().calls_here
            && let Ok(run) = self.workspace.runs.find(&id)
        {
            let supervisor = self.clone();
            self.runtime.spawn(async move {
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
        self.workspace.close().await;
    }
}
