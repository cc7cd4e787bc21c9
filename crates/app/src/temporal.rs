//! The one place that knows of Temporal: whether the flags or the settings choose it, and how it is reached.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use planwright_core::policy::Policy;
use planwright_engine::driver::{Capabilities, Driver, Interrupt};
use planwright_net::secrets::Secrets;
use planwright_tools::sources::Toolbox;

use crate::settings::TemporalSettings;
use crate::{Config, Error, Front};

pub(crate) struct Remote {
    settings: TemporalSettings,
    is_named_by_flag: bool,
    connecting: Mutex<()>,
    driver: OnceLock<Box<dyn Driver>>,
}

impl Remote {
    /// Flags come before variables, and those before the settings.
    pub fn of(config: &Config) -> Option<Self> {
        let (set, flag) = (config.settings.temporal.clone(), config.options.temporal.clone());
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_named_by_flag = flag.is_some();
        let settings = TemporalSettings {
            address: Some(flag.or(set.address)?),
            task_queue: variable("TEMPORAL_TASK_QUEUE").or(set.task_queue),
            outputs: variable("PLANWRIGHT_OUTPUTS").or(set.outputs),
        };
        Some(Self { settings, is_named_by_flag, connecting: Mutex::default(), driver: OnceLock::new() })
    }

    pub fn flag(&self) -> Option<String> {
        let address = self.settings.address.as_ref().filter(|_| self.is_named_by_flag)?;
        Some(format!("--temporal {}", shlex::try_quote(address).ok()?))
    }

    pub fn driver(&self, front: &Arc<Front>, secrets: &Secrets) -> Result<&dyn Driver, Error> {
        let _one_at_a_time = self.connecting.lock();
        if let Some(driver) = self.driver.get() {
            return Ok(&**driver);
        }
        let driver = self.connect(front.clone(), secrets)?;
        Ok(&**self.driver.get_or_init(|| driver))
    }
}

/// What a worker serves, and how it is stopped.
#[cfg_attr(not(feature = "temporal"), expect(dead_code, reason = "no worker reads it in such a build"))]
pub(crate) struct Work<'a> {
    pub toolbox: Arc<Toolbox>,
    pub policy: Policy,
    pub jobs: usize,
    pub interrupt: &'a Interrupt,
    /// Is told the queues.
    pub ready: &'a dyn Fn(&[String]),
}

#[cfg(feature = "temporal")]
impl Remote {
    pub fn capabilities(&self) -> Capabilities {
        planwright_temporal::Temporal::CAPABILITIES
    }

    fn target(&self, secrets: &Secrets) -> Result<planwright_temporal::Target, Error> {
        planwright_temporal::read_settings(secrets).map_err(|cause| Error::new(crate::Kind::BadSettings, cause))?;
        let TemporalSettings { address, task_queue, outputs } = self.settings.clone();
        let (address, task_queue) =
            (address.unwrap_or_default(), task_queue.unwrap_or_else(|| "planwright".to_owned()));
        Ok(planwright_temporal::Target { address, task_queue, outputs })
    }

    fn connect(&self, front: Arc<Front>, secrets: &Secrets) -> Result<Box<dyn Driver>, Error> {
        let warn = Box::new(move |warning| front.warn_once(warning));
        Ok(Box::new(planwright_temporal::Temporal::connect(self.target(secrets)?, warn)?))
    }

    pub async fn work(
        &self,
        Work { toolbox, policy, jobs, interrupt, ready }: Work<'_>,
        front: Arc<Front>,
    ) -> Result<(), Error> {
        let secrets = toolbox.secrets().clone();
        let (target, known) = (self.target(&secrets)?, secrets.clone());
        let warn = Box::new(move |warning: &str| front.warn(&known.hide(warning)));
        let setup = planwright_temporal::WorkerSetup { toolbox, policy, jobs, warn };
        let served = planwright_temporal::serve(&target, setup, interrupt, ready).await;
        served.map_err(|cause| Error::new(crate::Kind::StoreFailed, secrets.hide(&cause.to_string())))
    }
}

#[cfg(not(feature = "temporal"))]
impl Remote {
    pub fn capabilities(&self) -> Capabilities {
        Capabilities { place: Some("Temporal"), calls_here: false, keeps_events: false, most_runs: 0 }
    }

    fn connect(&self, _front: Arc<Front>, _secrets: &Secrets) -> Result<Box<dyn Driver>, Error> {
        Err(Error::bad_input("this build has no Temporal driver; install Planwright with `--features temporal`"))
    }

    pub async fn work(&self, work: Work<'_>, front: Arc<Front>) -> Result<(), Error> {
        self.connect(front, work.toolbox.secrets()).map(drop)
    }
}
