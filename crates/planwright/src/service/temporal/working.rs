//! This process as a worker.

use planwright_engine::runner::Interrupt;
use planwright_net::secrets::Secrets;
use planwright_temporal::{Crew, Target};

use crate::error::{Error, Kind};
use crate::service::Service;
use crate::settings::TemporalSettings;

pub(super) fn target(settings: &TemporalSettings, secrets: &Secrets) -> Result<Target, Error> {
    planwright_temporal::read_settings(secrets).map_err(|cause| Error::new(Kind::BadSettings, cause))?;
    let TemporalSettings { address, task_queue, outputs } = settings.clone();
    Ok(Target {
        address: address.unwrap_or_default(),
        task_queue: task_queue.unwrap_or_else(|| "planwright".to_owned()),
        outputs,
    })
}

impl Service {
    /// Serves the calls of its sources until it is interrupted. `ready` is told their queues.
    pub async fn work(
        self,
        jobs: Option<usize>,
        interrupt: &Interrupt,
        ready: impl FnOnce(&[String]),
    ) -> Result<(), Error> {
        if !self.is_on_temporal() {
            return Err(Error::bad_input(
                "a worker needs `--temporal HOST:PORT`, or `address` under [temporal] in the settings",
            ));
        }
        // Activities are tasks that outlive any borrow, and the worker is all that this process does.
        let service: &'static Self = Box::leak(Box::new(self));
        let target = target(&service.temporal(), &service.secrets)?;
        let crew = Crew {
            warn: Box::new(|warning| service.front.warn(&service.secrets.hide(warning))),
            toolbox: service.toolbox().await?,
            policy: service.settings.policy.clone(),
            jobs: service.limits(jobs).jobs,
        };
        let served = planwright_temporal::serve(&target, crew, interrupt, ready).await;
        service.close().await;
        served.map_err(|cause| Error::new(Kind::StoreFailed, service.secrets.hide(&cause)))
    }
}
