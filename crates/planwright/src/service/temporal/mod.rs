//! Runs that live on Temporal. The service reads and decides copies of them, with the code that it has for its own.

mod comparing;
mod following;
mod listing;
#[cfg(feature = "temporal")]
mod working;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use planwright_core::check::Plan;
use planwright_core::digest::digest_of;
use planwright_core::output::Output;
use planwright_core::run::{Event, Run};
use planwright_engine::remote::{DecisionUpdate, ID_CHARS, Observation, Remote, RemoteError, WorkflowState};
use planwright_engine::runner::{self, RunError};
use planwright_engine::store::{RunKey, RunSummary, Store, SubmissionKey};
use planwright_net::secrets::Secrets;
use planwright_tools::system::new_id;

use super::Service;
use crate::error::{Error, Kind};
use crate::settings::TemporalSettings;

pub(super) struct Link {
    remote: Box<dyn Remote>,
    pub mirror: Store,
    /// Whoever follows a run holds a clone.
    followers: Arc<()>,
}

/// A process connects once, however many services it opens.
static LINKS: Mutex<BTreeMap<TemporalSettings, &'static Link>> = Mutex::new(BTreeMap::new());

impl From<RemoteError> for Error {
    fn from(error: RemoteError) -> Self {
        let kind = match error {
            RemoteError::NotFound => Kind::NotFound,
            RemoteError::Refused(_) => Kind::Conflict,
            RemoteError::Failed(_) => Kind::StoreFailed,
        };
        Self::new(kind, error.to_string())
    }
}

#[cfg(feature = "temporal")]
fn connect(settings: &TemporalSettings, secrets: &Secrets) -> Result<Box<dyn Remote>, Error> {
    Ok(Box::new(planwright_temporal::Connected::to(working::target(settings, secrets)?)?))
}

#[cfg(not(feature = "temporal"))]
fn connect(_settings: &TemporalSettings, _secrets: &Secrets) -> Result<Box<dyn Remote>, Error> {
    Err(Error::bad_input("this build has no Temporal driver; install Planwright with `--features temporal`"))
}

#[cfg(not(feature = "temporal"))]
impl Service {
    pub async fn work(
        self,
        _jobs: Option<usize>,
        _interrupt: &runner::Interrupt,
        _ready: impl FnOnce(&[String]),
    ) -> Result<(), Error> {
        connect(&self.temporal(), &self.secrets).map(drop)
    }
}

/// A key makes one run, because Temporal keeps one workflow for an id.
pub(super) fn run_id(key: Option<&SubmissionKey>) -> String {
    key.map_or_else(|| new_id("r", ID_CHARS), |key| format!("r-{}", &digest_of(key.name.as_str().into())[..ID_CHARS]))
}

impl Service {
    /// Flags come before variables, and those before the settings.
    fn temporal(&self) -> TemporalSettings {
        let (set, variable) =
            (self.settings.temporal.clone(), |name| std::env::var(name).ok().filter(|value| !value.is_empty()));
        TemporalSettings {
            address: self.options.temporal.clone().or(set.address),
            task_queue: variable("TEMPORAL_TASK_QUEUE").or(set.task_queue),
            outputs: variable("PLANWRIGHT_OUTPUTS").or(set.outputs),
        }
    }

    pub fn is_on_temporal(&self) -> bool {
        self.options.temporal.is_some() || self.settings.temporal.address.is_some()
    }

    pub(super) fn link(&self) -> Result<Option<&'static Link>, Error> {
        if !self.is_on_temporal() {
            return Ok(None);
        }
        let (settings, mut links) = (self.temporal(), LINKS.lock());
        if !links.contains_key(&settings) {
            let link = Link {
                remote: connect(&settings, &self.secrets)?,
                mirror: Store::mirror()?,
                followers: Arc::default(),
            };
            links.insert(settings.clone(), Box::leak(Box::new(link)));
        }
        Ok(links.get(&settings).copied())
    }

    pub fn refuse_on_temporal(&self, what: &str, instead: &str) -> Result<(), Error> {
        (!self.is_on_temporal())
            .then_some(())
            .ok_or_else(|| Error::bad_input(format!("{what} is not available on Temporal; {instead}")))
    }

    /// Records what a person decided, wherever the run lives. See [`runner::record`].
    pub(super) fn record(
        &self,
        run: RunKey,
        decide: impl FnOnce(&Run) -> Result<Vec<Event>, Error>,
    ) -> Result<(), Error> {
        let Some(link) = self.link()? else { return runner::record(self.store()?, run, decide) };
        let (store, id) = (&link.mirror, link.mirror.summary(run)?.id);
        let update = store.rehearsing(|| {
            let (mut machine, requests) = (store.machine(run)?, store.consents(run)?);
            let events = decide(&machine)?;
            events.iter().try_for_each(|event| machine.apply(0, event).map(drop)).map_err(RunError::from)?;
            Ok::<_, Error>(store.update(run, &requests, events)?)
        })?;
        let decided = link.remote.decide(&id, &DecisionUpdate { awaits_resumption: true, ..update });
        link.refresh(&id)?;
        Ok(decided?)
    }
}

impl Link {
    /// Brings the copy up to date, and gives it with what was seen beside the image.
    fn look(&self, id: &str) -> Result<(RunKey, Observation), Error> {
        let copy = self.mirror.copy_of(id)?;
        if let Some((run, ..)) = copy
            && self.mirror.summary(run)?.status.has_ended()
        {
            return Ok((run, Observation::default()));
        }
        let mut observation = self.remote.look(id, copy.as_ref().map(|copy| copy.1))?;
        let run = observation.image.take().map(|image| self.adopt(image)).transpose()?.or(copy.map(|copy| copy.0));
        Ok((run.ok_or(RemoteError::NotFound)?, observation))
    }

    pub fn refresh(&self, id: &str) -> Result<Option<RunSummary>, Error> {
        match self.look(id) {
            Err(error) if error.kind() == Kind::NotFound => Ok(None),
            seen => Ok(Some(self.mirror.summary(seen?.0)?)),
        }
    }

    fn adopt(&self, image: WorkflowState) -> Result<RunKey, Error> {
        let copied =
            self.mirror.copy_of(&image.heading.id)?.map(|copy| self.mirror.copied_outputs(copy.0)).transpose()?;
        // A run can be followed and decided without its large outputs.
        let read = |kept| {
            self.remote.read(kept).unwrap_or_else(|cause| Output::structured(format!("[not shown: {cause}]").into()))
        };
        let outputs = image.outputs.iter().skip(copied.unwrap_or(0)).map(read).collect();
        Ok(self.mirror.adopt(image, outputs)?)
    }

    /// The run that the key has made, with its submission's fingerprint.
    pub fn submitted(&self, key: &SubmissionKey) -> Result<Option<(RunKey, String)>, Error> {
        let id = run_id(Some(key));
        self.refresh(&id)?;
        Ok(self.mirror.copy_of(&id)?.map(|(run, _, fingerprint)| (run, fingerprint.unwrap_or_default())))
    }

    /// Starts the workflow of the run that `insert` would store. `None` if the key has made one meanwhile.
    pub fn submit(
        &self,
        plan: &Plan,
        key: Option<&SubmissionKey>,
        insert: impl FnOnce() -> Result<RunSummary, Error>,
    ) -> Result<Option<RunSummary>, Error> {
        for step in plan.steps() {
            let obstacle = match step.references().iter().any(|(_, from)| from.run.is_some()) {
                true => "takes an output of another run",
                false if step.tool == planwright_core::look::TOOL => {
                    "completes the plan from what its first steps read"
                }
                false if plan.tool(step).outside => "is completed from outside, by a claim or by planning again",
                false => continue,
            };
            return Err(Error::bad_input(format!("`{}` {obstacle}, which is not available on Temporal", step.id)));
        }
        let fingerprint = key.map(|key| key.fingerprint.clone());
        let image = self.mirror.rehearsing(|| Ok::<_, Error>(self.mirror.first_state(insert()?.key, fingerprint)?))?;
        self.remote.start(&image)?.then(|| Ok(self.mirror.summary(self.adopt(image)?)?)).transpose()
    }
}
